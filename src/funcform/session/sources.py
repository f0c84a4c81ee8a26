"""Where a table came from, when the workbench opened it: a file, or the bundled data."""

import os
import warnings
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from funcform.data import datasets
from funcform.data.reading import read_table
from funcform.errors import FuncformWarning
from funcform.session.code import call
from funcform.session.record import Record


class ReadingOptions(Record, frozen=True):
    """The keyword arguments of `read_table` that were given."""

    encoding: str | None = None
    sep: str | None = None
    decimal: str | None = None
    dayfirst: bool | None = None
    sheet: str | None = None
    skip: int | None = None
    header: bool | None = None
    missing: tuple[str, ...] | None = None
    text: tuple[str, ...] | None = None
    all_rows: bool | None = None

    @property
    def given(self) -> dict[str, object]:
        values = {name: getattr(self, name) for name in self.__struct_fields__}
        return {name: value for name, value in values.items() if value is not None}

    def read(self, file: object) -> pd.DataFrame:
        """The table, whose `attrs` hold what would have been warnings."""
        with warnings.catch_warnings(action="ignore", category=FuncformWarning):
            return read_table(file, **self.given)  # type: ignore[arg-type]


class FileSource(Record, frozen=True, tag="file", tag_field="from"):
    path: str
    """Absolute, except inside a session file."""
    options: ReadingOptions = ReadingOptions()

    @property
    def name(self) -> str:
        return Path(self.path).name

    def load(self) -> pd.DataFrame:
        return self.options.read(self.path)

    def code(self) -> str:
        return call("data = ff.read_table", relative_path(self.path, "."), **self.options.given)


class BundledSource(Record, frozen=True, tag="bundled", tag_field="from"):
    name: Literal["cars", "diamonds"]

    def load(self) -> pd.DataFrame:
        return getattr(datasets, self.name)()

    def code(self) -> str:
        return f"data = ff.datasets.{self.name}()"


Source = FileSource | BundledSource


def reading_notes(table: pd.DataFrame) -> list[str]:
    """What `read_table` warned of, if the table comes from it."""
    return [f"On reading the file: {note}" for note in _provenance(table).get("notes", [])]


def file_name(table: pd.DataFrame) -> str:
    return _provenance(table).get("file", "")


def _provenance(table: pd.DataFrame) -> dict[str, Any]:
    source = table.attrs.get("source")
    return source if isinstance(source, dict) else {}


def relative_path(path: str | Path, folder: str | Path) -> str:
    """The way from `folder` to `path`, with forward slashes. Across drives there is none."""
    # The file's own name stays, even if it is a link: its ending gives the format.
    whole = Path(path).parent.resolve() / Path(path).name
    try:
        return Path(os.path.relpath(whole, Path(folder).resolve())).as_posix()
    except ValueError:
        return whole.as_posix()
