"""The notebook that the command writes for a file, and finds again the next day."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from funcform.data.uploads import create_file, numbered_paths
from funcform.session.code import Name, call
from funcform.session.sources import relative_path

_INTRODUCTION = """\
# Your table

Run both cells with Shift+Enter. The first reads the file, and the second opens the workbench.

Every step is saved as you go. Run the cells again another day, and your work is as you left it."""


def find_notebook(
    table: Path, folder: Path, options: dict[str, Any]
) -> tuple[Path, dict[str, Any]] | None:
    """The latest notebook that reads `table` with these options, and the options that it uses.

    When none are given, and no notebook does without, one with any will do.
    """
    found = [
        (notebook, used)
        for notebook in folder.glob("*.ipynb")
        for path, used in _reading_calls(notebook)
        if (folder / Path(path).expanduser()).resolve() == table.resolve()
    ]
    fitting = [each for each in found if each[1] == options] or ([] if options else found)
    return max(fitting, key=lambda each: each[0].stat().st_mtime, default=None)


def write_notebook(table: Path, folder: Path, options: dict[str, Any]) -> Path:
    """Write a notebook under the first name that is free for both it and its session."""
    stem = re.sub(r"\W+", "-", table.stem).strip("-")[:50] or "table"
    reading = call("df = ff.read_table", relative_path(table, folder), **options)
    return next(
        notebook
        for notebook in numbered_paths(folder / f"{stem}.ipynb")
        if not (session := notebook.with_suffix(".funcform.json")).exists()
        and create_file(notebook, _notebook(reading, session.name).encode())
    )


def _notebook(reading: str, session: str) -> str:
    from nbformat import v4, writes  # Slow to import, and a refusal should come at once.

    exploring = call("workbench = ff.explore", Name("df"), session=session)
    cells = [
        v4.new_markdown_cell(_INTRODUCTION),
        v4.new_code_cell(f"import funcform as ff\n\n{reading}"),
        v4.new_code_cell(f"{exploring}\nworkbench"),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return writes(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}))


def _reading_calls(notebook: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """The path and options of each plain call to `read_table`, as the user has left it."""
    sources: list[str] = []
    with suppress(OSError, ValueError, LookupError, TypeError):
        cells = json.loads(notebook.read_bytes())["cells"]
        sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    for source in sources:
        with suppress(SyntaxError, ValueError):
            python = re.sub(r"(?m)^[%!].*", "", source)
            for node in ast.walk(ast.parse(python)) if "read_table" in source else ():
                match node:
                    case ast.Call(
                        ast.Attribute(ast.Name("ff"), "read_table"), [ast.Constant(str(path))]
                    ):
                        yield path, {str(k.arg): ast.literal_eval(k.value) for k in node.keywords}
