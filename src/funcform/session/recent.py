"""The sessions that were given no file, kept in the user's own Jupyter data folder."""

import datetime
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from jupyter_core.paths import jupyter_data_dir

from funcform.data.uploads import notebook_folder
from funcform.errors import FuncformError
from funcform.session.history import Session
from funcform.session.marks import Signature
from funcform.session.sources import FileSource
from funcform.session.storage import SessionFile
from funcform.text import counted

MOST_KEPT = 48


@dataclass(frozen=True)
class Earlier:
    """A session that can be resumed."""

    path: Path
    session: Session
    saved: datetime.datetime

    def __str__(self) -> str:
        model, source = self.session.state.model, self.session.source
        parts = [source.name if source else "", counted(len(self.session.edits), "step")]
        about = ", ".join(filter(None, [f"{self.saved:%d %b %H:%M}", *parts]))
        return f"{about}: {model.formula}" if model else about


def new_file() -> SessionFile:
    name = f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(4)}.json"
    return SessionFile(_folder() / name, private=True)


def earlier_work(table: Signature | None, others_too: bool = False) -> list[Earlier]:
    """The sessions on a table, latest first; with `others_too`, any that can load their own."""
    found = []
    for path, modified, _ in _files():
        with suppress(FuncformError):
            session = SessionFile(path).read()
            if session is None or not session.edits + session.undone:
                continue
            if (table and table.shares_rows_with(session.table)) or (
                others_too and _is_near(session)
            ):
                found.append(Earlier(path, session, datetime.datetime.fromtimestamp(modified)))
    return found


def prune(latest: SessionFile) -> None:
    """Keep the newest files. Copies of the latest go too: a cell that is run again leaves one."""
    n_kept = 1
    for path, _, size in (each for each in _files() if each[0] != latest.path):
        with suppress(OSError):
            is_copy = size == len(latest.content or b"") and path.read_bytes() == latest.content
            if is_copy or n_kept == MOST_KEPT:
                path.unlink()
            else:
                n_kept += 1


def _folder() -> Path:
    return Path(jupyter_data_dir(), "funcform", "sessions").resolve()


def _files() -> list[tuple[Path, float, int]]:
    """Each file with its time and size, latest first. Another kernel may be removing some."""
    found = []
    with suppress(OSError):
        for path in _folder().glob("*.json"):
            with suppress(OSError):
                status = path.stat()
                found.append((path, status.st_mtime, status.st_size))
    return sorted(found, key=lambda each: each[1], reverse=True)


def _is_near(session: Session) -> bool:
    """Whether its table is bundled, or is a file beside this notebook."""
    if not isinstance(session.source, FileSource):
        return session.source is not None
    path = Path(session.source.path)
    return path.parent == notebook_folder() and path.is_file()
