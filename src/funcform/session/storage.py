"""Read and write session files. docs/sessions.md gives the format."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from funcform.data.uploads import numbered_paths
from funcform.errors import FuncformError
from funcform.session.history import Session
from funcform.session.sources import FileSource, relative_path

FORMAT = "funcform session"
VERSION = 1
MOST_BYTES = 100_000_000


class _Envelope(msgspec.Struct):
    """The keys that every version has."""

    format: str
    version: int
    session: msgspec.Raw = msgspec.Raw(b"null")


class SessionFile:
    """One workbench's file. It replaces only what it last read or wrote there itself.

    A `private` file is for its owner alone, and holds whole paths, since it is far from the data.
    """

    def __init__(self, path: str | os.PathLike[str], private: bool = False) -> None:
        self.path, self.private = Path(path).expanduser().resolve(), private
        self.content: bytes | None = None

    def read(self) -> Session | None:
        """The saved session, or None if there is no file yet."""
        try:
            if self.path.stat().st_size > MOST_BYTES:
                raise FuncformError(f"it is over {MOST_BYTES // 10**6} MB, so it is no session.")
            self.content = self.path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise FuncformError(f"{error.strerror}.") from None
        session = _decode(self.content)
        if isinstance(source := session.source, FileSource):
            whole = os.path.normpath(self.path.parent / source.path)
            return replace(session, source=replace(source, path=whole))
        return session

    def write(self, session: Session) -> None:
        """Save it whole or not at all. If another has written here, `path` moves to a new name."""
        if isinstance(source := session.source, FileSource) and not self.private:
            near = relative_path(source.path, self.path.parent)
            session = replace(session, source=replace(source, path=near))
        envelope = {"format": FORMAT, "version": VERSION, "session": session}
        content = msgspec.json.format(msgspec.json.encode(envelope), indent=1) + b"\n"
        self.path.parent.mkdir(0o700 if self.private else 0o777, parents=True, exist_ok=True)
        if self.path.exists() and self.path.read_bytes() not in (self.content, content):
            self.path = next(path for path in numbered_paths(self.path) if not path.exists())
        mode = 0o600 if self.private else 0o666
        with suppress(FileNotFoundError):
            mode = self.path.stat().st_mode
        _replace(self.path, content, mode)
        self.content = content


def _decode(content: bytes) -> Session:
    try:
        envelope = msgspec.json.decode(content, type=_Envelope)
        if envelope.format != FORMAT or envelope.version < 1:
            raise FuncformError("it is not a funcform session.")
        if envelope.version > VERSION:
            raise FuncformError(
                f"it has version {envelope.version} of the format, from a later funcform than "
                f"this one, which reads up to version {VERSION}. Upgrade funcform to open it."
            )
        return msgspec.json.decode(envelope.session, type=Session)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        is_unknown = "unknown field" in str(error) or str(error).endswith((".step`", ".from`"))
        other = "from a later funcform" if is_unknown else "not a funcform session"
        raise FuncformError(f"it is damaged, or {other} ({error}).") from None


def _replace(path: Path, content: bytes, mode: int) -> None:
    """Write beside the file and then rename, so that a crash leaves the old one or the new."""
    draft = path.with_name(f".funcform-{secrets.token_hex(4)}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
