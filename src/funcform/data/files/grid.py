"""Cells that have no type yet, and the few operations on them that every step shares."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Self, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from funcform.data.aliases import Bools, Ints

Cells: TypeAlias = pa.ChunkedArray
"""One column: text, or what a workbook stored. An empty cell is null."""

NO_TEXT = pa.scalar(None, pa.large_string())
_PADDING = " \t\r\n\0\xa0\u2009\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True)
class Grid:
    """The cells below a header, the line that each row is on, and what to tell the user."""

    names: list[str]
    columns: list[Cells]
    lines: Ints
    sep: str | None = None
    notes: list[str] = field(default_factory=list)
    short_lines: list[int] = field(default_factory=list)
    extra_cells: dict[int, list[str]] = field(default_factory=dict)

    def on(self, lines: Collection[int]) -> Bools:
        """Which rows start on one of these lines."""
        return np.isin(self.lines, list(lines)) if lines else np.zeros(len(self.lines), bool)

    def take(self, positions: Ints) -> Self:
        columns = [column.take(positions) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[positions])

    def without(self, rows: Bools) -> Self:
        return self.take(np.flatnonzero(~rows)) if rows.any() else self

    def noting(self, note: str) -> Self:
        return replace(self, notes=[*self.notes, note])

    def rows(self, start: int, count: int) -> list[list[str]]:
        return as_rows([column.slice(start, count) for column in self.columns])


def as_rows(columns: list[Cells]) -> list[list[str]]:
    cells = zip(*(column.to_pylist() for column in columns), strict=True)
    return [["" if cell is None else str(cell).strip() for cell in row] for row in cells]


def is_text(cells: Cells) -> bool:
    return cells.type == NO_TEXT.type


def stored_bytes(text: Cells) -> Iterator[Ints]:
    """A column's bytes, negative outside ASCII. A look at them often spares a slow search."""
    stored = (chunk.buffers()[2] for chunk in text.chunks)
    return (np.frombuffer(part, np.int8) for part in stored if part)


def has_letters(text: Cells) -> bool:
    """Whether a column may hold more than plain numbers, dates and NA."""
    return any(b[b > ord(":")].tobytes().translate(None, b"eENATZ") for b in stored_bytes(text))


def trimmed(cells: Cells) -> Cells:
    """The cells as text, with no space around them."""
    text = cells if is_text(cells) else cells.cast(NO_TEXT.type)
    spaced = any(part.min() <= ord(" ") for part in stored_bytes(text))
    return pc.utf8_trim(text, _PADDING) if spaced else text


def is_empty(cells: Cells) -> Bools:
    return pc.equal(pc.binary_length(trimmed(cells)).fill_null(0), 0).to_numpy()


def blanked(cells: Cells, where: Cells) -> Cells:
    """The cells, with null wherever `where` is true."""
    return pc.if_else(where, pa.scalar(None, cells.type), cells) if some(where) else cells


def matches(text: Cells, pattern: str) -> Cells:
    """Whether each whole cell fits a regular expression."""
    return pc.match_substring_regex(text, f"^(?:{pattern})$")


def some(flags: Cells) -> bool:
    return bool(pc.any(flags).as_py())


def first(flags: Cells) -> int:
    return pc.index(flags, True).as_py()


def sample(cells: Cells) -> set[str]:
    """Distinct cells from all over the column, to choose which readings are worth a full try."""
    filled = cells.drop_null()
    starts = range(0, len(filled), max(20, len(filled) // 10))
    return {cell for start in starts for cell in filled.slice(start, 20).to_pylist()}


def cast_all(cells: Cells, target: pa.DataType) -> Cells | None:
    """The cells as `target`, or None unless every one of them converts."""
    try:
        # Arrow goes on after a failure, slowly, so a few cells are tried first.
        if len(cells) > 100:
            cells.slice(0, 16).cast(target)
        return cells.cast(target)
    except pa.ArrowInvalid:
        return None


class AmbiguousCell(Exception):
    """A cell that reads in two ways. Whoever catches it knows its line and column."""

    def __init__(self, position: int, problem: str) -> None:
        self.position, self.problem = position, problem
