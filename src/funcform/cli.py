"""The `funcform` command: open JupyterLab on the walk-throughs, or on a table of your own."""

import argparse
import re
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from funcform.data.bundled import bundled_folder
from funcform.data.reading import SUFFIXES, read_table
from funcform.data.uploads import create_file
from funcform.errors import FuncformError, FuncformWarning
from funcform.session.notebooks import find_notebook, write_notebook


def main(argv: Sequence[str] | None = None) -> None:
    """Run the command, or exit with one line that says why not."""
    # jsonschema would spend seconds building this optional parser, for the "iri" format, which no
    # schema of Jupyter's uses. Kernels are other processes, and can still import it.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    known, rest = _parser().parse_known_args(argv)
    options = vars(known)
    folder = Path(options.pop("dir")).expanduser()
    table = _take_table(rest)
    try:
        if table is not None:
            notebook = notebook_for(table, folder, options)
        elif options:
            raise FuncformError("options for reading need a file, as in: funcform sales.csv")
        else:
            notebook = copy_walk_throughs(folder)
    except FuncformError as error:
        sys.exit(f"funcform: {_with_flags(str(error))}")
    except OSError as error:
        sys.exit(f"funcform: cannot write to {str(folder)!r}: {error.strerror}. Use another --dir.")
    # Imported late, so that a refusal above comes at once.
    from funcform.server import can_show_widgets, open_in_jupyterlab

    if not can_show_widgets():
        sys.exit('funcform: JupyterLab needs a newer ipywidgets. Run: pip install "ipywidgets>=8"')
    open_in_jupyterlab(notebook, rest)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="funcform",
        usage="funcform [FILE] [options]",
        description="Open JupyterLab on the walk-throughs or, given a CSV, TSV, Excel or Parquet "
        "FILE, on the notebook that explores it, old or new. No file is ever overwritten.",
        epilog="Other options, such as --no-browser and --port, go to JupyterLab.",
        allow_abbrev=False,
        argument_default=argparse.SUPPRESS,
    )
    parser.add_argument(
        "--dir", default="funcform-notebooks", help="the notebooks' folder (default: %(default)s)"
    )
    add = parser.add_argument_group("reading FILE").add_argument
    add("--encoding", help="such as cp1252 (default: utf-8)")
    add("--sep", type=lambda sep: sep.replace(r"\t", "\t"), help=r"the separator; \t for a tab")
    add("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    add("--dayfirst", action=argparse.BooleanOptionalAction, help="01/02/2024 is in February")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--skip", type=int, metavar="N", help="the number of lines above the header")
    add("--no-header", dest="header", action="store_false", help="the first row is data")
    add("--missing", action="append", metavar="WORD", help="a word for no value; may be repeated")
    add("--text", action="append", metavar="COLUMN", help="keep it as typed; may be repeated")
    add("--all-rows", action="store_true", help="keep rows that look like totals or notes")
    return parser


def _take_table(arguments: list[str]) -> str | None:
    """Remove the file from JupyterLab's arguments, where a bare word may be an option's value."""
    for position, word in enumerate(arguments):
        if not word.startswith("-") and (position == 0 or word.lower().endswith(SUFFIXES)):
            return arguments.pop(position)
    return None


def _with_flags(message: str) -> str:
    """A message of `read_table` on one line, its keyword arguments spelled as this command's."""
    flags = {
        "dayfirst=True": "--dayfirst",
        "dayfirst=False": "--no-dayfirst",
        "header=False": "--no-header",
        "all_rows=True": "--all-rows",
    }
    for keyword, flag in flags.items():
        message = message.replace(keyword, flag)
    message = re.sub(r"\b(missing|text)=\[(.*?['\"])\]", r"--\1=\2", message)
    message = re.sub(r"(?<= )(encoding|sep|decimal|sheet|skip)=(?![ .,])", r"--\1=", message)
    return re.sub(r"(?<= )(encoding|sep|sheet|skip)=", r"--\1", message).replace("\n", " ")


def copy_walk_throughs(folder: Path) -> Path:
    """Copy the notebooks that `folder` lacks, and return the first."""
    sources = sorted(bundled_folder("notebooks").glob("*.ipynb"))
    if not sources:
        raise FuncformError("this installation has no notebooks. Install funcform again.")
    for source in sources:
        create_file(folder / source.name, source.read_bytes())
    return folder / sources[0].name


def notebook_for(table: str, folder: Path, options: dict[str, Any]) -> Path:
    """Check that `table` can be read, and return the notebook that explores it, old or new."""
    path = Path(table).expanduser()
    notebook, options = find_notebook(path, folder, options) or (None, options)
    with warnings.catch_warnings(record=True, action="always", category=FuncformWarning) as caught:
        read_table(table, **options)
    for warning in caught:
        print(f"funcform: {_with_flags(str(warning.message))}", file=sys.stderr)
    return notebook or write_notebook(path, folder, options)
