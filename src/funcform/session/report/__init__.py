"""The report: one HTML page that needs no kernel and no network."""

from os import PathLike
from pathlib import Path

from funcform.data.aliases import Progress
from funcform.errors import FuncformError
from funcform.session.history import Session
from funcform.session.project import Project
from funcform.session.report.page import report_page


def write_report(
    path: str | PathLike[str],
    project: Project,
    session: Session,
    overwrite: bool,
    progress: Progress,
) -> Path:
    """Write the page. An existing file is replaced only with `overwrite`."""
    path = Path(path).expanduser()
    exists = FuncformError(f"{path} exists. Choose another name, or pass overwrite=True.")
    if path.exists() and not overwrite:
        raise exists
    page = report_page(project, session, progress)
    try:
        with path.open("w" if overwrite else "x", encoding="utf-8") as file:
            file.write(page)
    except FileExistsError:
        raise exists from None
    except OSError as error:
        raise FuncformError(
            f"cannot write {path}: {error.strerror}. Choose another place."
        ) from None
    return path
