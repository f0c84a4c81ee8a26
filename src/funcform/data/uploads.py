"""How large a file the upload button can take, and where a new file goes without replacing any."""

import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path, PureWindowsPath

from funcform.errors import FuncformError

LIMIT_VARIABLE = "FUNCFORM_UPLOAD_MB"
RAISED_LIMIT_MB = 200
# A file travels as one message, and Jupyter's own limit on those is a little above this.
_USUAL_LIMIT_MB = 10


def upload_limit_mb() -> int:
    """The raised limit under the `funcform` command, and Jupyter's usual one elsewhere."""
    return int(os.environ.get(LIMIT_VARIABLE, _USUAL_LIMIT_MB))


def notebook_folder() -> Path:
    """The running notebook's folder where Jupyter tells it, and otherwise the working one."""
    notebook = Path(os.environ.get("JPY_SESSION_NAME", ""))
    is_known = notebook.is_absolute() and notebook.is_file()
    return (notebook.parent if is_known else Path.cwd()).resolve()


def numbered_paths(path: Path) -> Iterator[Path]:
    """The path, then others like it. The number goes before all the endings, which give a format.

    >>> paths = numbered_paths(Path("sales.csv.gz"))
    >>> next(paths).name, next(paths).name
    ('sales.csv.gz', 'sales-2.csv.gz')
    """
    yield path
    stem, dot, endings = path.name.partition(".")
    yield from (path.with_name(f"{stem}-{number}{dot}{endings}") for number in count(2))


def create_file(path: Path, content: bytes) -> bool:
    """Write a new file, or return False if the name is taken."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        return False
    return True


def save_upload(name: str, content: bytes) -> Path:
    """Save a file beside the notebook, under the first name that is free or holds these bytes."""
    # A Windows path parts at either slash, so no folder in the name survives.
    first = notebook_folder() / (PureWindowsPath(name).name.lstrip(".") or "upload")
    try:
        return next(
            path
            for path in numbered_paths(first)
            if create_file(path, content) or _holds(path, content)
        )
    except OSError as error:
        raise FuncformError(
            f"cannot save {first.name!r} in {str(first.parent)!r}: {error.strerror}. "
            "Move the notebook to a folder that you can write to."
        ) from None


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
