"""The step that drops single rows, and finds them again after the table has changed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from funcform.data.aliases import Bools
from funcform.errors import FuncformError
from funcform.session.code import literal
from funcform.session.marks import Mark, as_text, row_marks
from funcform.session.record import Record
from funcform.session.steps.coded import Coded
from funcform.text import counted

_MOST_ROWS_WRITTEN = 2_000


class LeaveOut(Record, frozen=True, tag="leave out", tag_field="step"):
    """Where each row stood after the earlier filters, and its mark from `row_marks`."""

    rows: tuple[tuple[int, Mark], ...]

    @staticmethod
    def of(table: pd.DataFrame, positions: Sequence[int]) -> "LeaveOut":
        marks = map(as_text, row_marks(table.iloc[list(positions)]))
        return LeaveOut(tuple(zip(map(int, positions), marks, strict=True)))

    def select(self, table: pd.DataFrame) -> Coded:
        """Which rows are kept, and the line that keeps them."""
        positions = [position for position, _ in self.rows]
        if not all(0 <= p < len(table) for p in positions) or self != self.of(table, positions):
            positions = self._search(table)
        kept = np.ones(len(table), dtype=bool)
        kept[positions] = False
        return Coded(kept, drop_rows_code(table, positions))

    def _search(self, table: pd.DataFrame) -> list[int]:
        marks = row_marks(table)
        found: list[int] = []
        for _, mark in self.rows:
            # Of rows that are alike in every column, any one will do.
            twins = np.setdiff1d(np.flatnonzero(marks == np.uint64(int(mark, 16))), found)
            found += twins[:1].tolist()
        if not found:
            raise FuncformError("the table no longer has such a row.")
        return found

    def __str__(self) -> str:
        return f"Leave out {counted(len(self.rows), 'row')}"


def drop_rows_code(table: pd.DataFrame, positions: Sequence[int]) -> str:
    """The line that drops some rows from `data`: by label, if labels identify them."""
    labels = table.index[list(positions)].tolist()
    if table.index.is_unique and all(type(label) in (int, str) for label in labels):
        return f"data = data.drop(index={literal(labels)})"
    return f"data = data[~pd.RangeIndex(len(data)).isin({literal(list(positions))})]"


def taken_rows_code(table: pd.DataFrame, rows: Bools) -> str:
    """The line that keeps the rows that a fit was given."""
    taken, left = np.flatnonzero(rows).tolist(), np.flatnonzero(~rows).tolist()
    if min(len(taken), len(left)) > _MOST_ROWS_WRITTEN:
        return "data = data[rows]  # True for each row that you fitted"
    return drop_rows_code(table, left) if len(left) < len(taken) else f"data = data.iloc[{taken}]"
