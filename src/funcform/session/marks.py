"""Recognise a row, or a table, without holding any of its values."""

from typing import Annotated, Any, TypeAlias

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from funcform.data.columns import Kind, as_numbers, column_kind
from funcform.errors import FuncformError
from funcform.session.record import Record
from funcform.text import listing

Mark: TypeAlias = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{16}$")]
_ROWS_AT_EACH_END = 100
_MARKS_KEPT = 8
_KIND_WORDS = {"numeric": "numbers", "date": "dates", "factor": "text or levels"}


def row_marks(table: pd.DataFrame) -> NDArray[np.uint64]:
    """A hash of each row's values. It does not change with the other rows or the columns' order."""
    marks = np.zeros(len(table), dtype=np.uint64)
    for name in sorted(table.columns):
        marks = pd.util.hash_array(marks + _cell_marks(table[name]))
    return marks


def as_text(mark: Any) -> str:
    return f"{mark:016x}"


def _cell_marks(column: pd.Series) -> NDArray[np.uint64]:
    # Whole numbers become floats when a missing value joins them, and must hash the same.
    if column.dtype.kind in "fiuMm":
        marks = pd.util.hash_array(as_numbers(column) + 0.0)
    else:
        marks = pd.util.hash_array(np.array(list(map(str, column.tolist())), dtype=object))
    return np.where(column.isna(), np.uint64(0), marks)


class Signature(Record, frozen=True):
    """What a session remembers of its table."""

    columns: dict[str, Kind]
    n_rows: int
    marks: tuple[Mark, ...]
    """The lowest marks among the first and last rows, of which some outlast a change of rows."""

    @staticmethod
    def of(table: pd.DataFrame) -> "Signature":
        kinds = {name: column_kind(column) for name, column in table.items()}
        places = np.arange(len(table))
        ends = np.union1d(places[:_ROWS_AT_EACH_END], places[-_ROWS_AT_EACH_END:])
        lowest = np.unique(row_marks(table.iloc[ends]))[:_MARKS_KEPT]
        return Signature(kinds, len(table), tuple(map(as_text, lowest)))

    def shares_rows_with(self, other: "Signature") -> bool:
        return self.columns.keys() == other.columns.keys() and bool({*self.marks} & {*other.marks})

    def require_columns(self, now: "Signature", used: set[str]) -> None:
        """Refuse a table with other columns, or in which a `used` one has another kind."""
        changes = [
            f"it {verb} {listing(map(repr, names))}"
            for verb, names in (
                ("lacks", [name for name in self.columns if name not in now.columns]),
                ("has gained", [name for name in now.columns if name not in self.columns]),
            )
            if names
        ]
        changes += [
            f"{name!r} held {_KIND_WORDS[kind]} and now holds {_KIND_WORDS[now.columns[name]]}"
            for name, kind in self.columns.items()
            if name in used and now.columns.get(name, kind) != kind
        ]
        if changes:
            raise FuncformError(f"the table's columns have changed: {'; '.join(changes[:5])}.")
