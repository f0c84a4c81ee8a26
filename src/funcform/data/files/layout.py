"""Find the table among the titles, empty rows, totals and footnotes around it."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from funcform.data.files.grid import Cells, Grid, is_empty, trimmed
from funcform.data.files.numerals import to_numbers
from funcform.data.files.options import Options
from funcform.errors import FuncformError
from funcform.text import counted

HEAD_LINES = 60
MOST_COLUMNS = 20_000

_FIGURE = re.compile(r"[-+−$€£(]*\.?\d[-\d.,:/ ]*([eE][-+]?\d+)?[%)]?")
_YEAR = re.compile(r"(18|19|20)\d\d")
_TOTAL = re.compile(r"((grand |sub)?totals?|totale?|totaal|sum|summe|gesamt)\b.{0,20}", re.I)


def find_header(head: list[list[str]], options: Options) -> tuple[int, list[str]]:
    """The position of the table's first row among the rows of `head`, and any doubt about it."""
    rows = {i: [cell.strip() for cell in row] for i, row in enumerate(head)}
    rows = {i: row for i, row in rows.items() if any(row) and not row[0].startswith("sep=")}
    if not rows:
        raise FuncformError(
            "it is empty" + (f" after skip={options.skip}." if options.skip else ".")
        )
    if (widest := max(map(len, head))) > MOST_COLUMNS:
        raise FuncformError(
            f"it has {widest:,} columns, and the limit is {MOST_COLUMNS:,}. Save those you need."
        )
    top, last = min(rows), max(rows)
    if options.skip is not None or not options.header:
        return top, []
    start = _below_titles(rows)
    # Below a title, a row that holds figures is in doubt whatever stands beneath it.
    if start == last or (
        _names_figures(rows, start) and (start == top or not _has_figures(rows[start]))
    ):
        return start, []
    if _has_figures(rows[start]) or (start > top and start - 1 in rows):
        return start, [
            f"line {start + 1} was taken as the column names, but may be data. Pass header=False "
            "if there are no names, or the number of lines above them as skip=."
        ]
    return start, []


def _below_titles(rows: dict[int, list[str]]) -> int:
    """The first row that is wide enough to name the columns."""
    filled = {i: {j for j, cell in enumerate(row) if cell} for i, row in rows.items()}
    uses = Counter(j for columns in filled.values() for j in columns)
    used = {j for j, count in uses.items() if count > 1}
    # A first column of row labels often has no name.
    full = (i for i in rows if used - {0} <= filled[i])
    wide = next((i for i in rows if 2 * len(filled[i]) > len(used)), min(rows))
    start = next(full, wide)
    is_header = _names_figures(rows, start) and not _has_figures(rows[start])
    return start if start < wide or is_header else wide


def _has_figures(row: list[str]) -> bool:
    """Whether a row holds numbers or dates. Years do not count: they often name columns."""
    return any(_FIGURE.fullmatch(cell) and not _YEAR.fullmatch(cell) for cell in row)


def _names_figures(rows: dict[int, list[str]], start: int) -> bool:
    """Whether a word in this row stands above nothing but numbers or dates, as a name would."""
    below = [row for i, row in rows.items() if i > start][:5]
    for j, name in enumerate(rows[start]):
        cells = [row[j] for row in below if j < len(row) and row[j]]
        is_word = name not in ("", "NA", "?", "-") and not _FIGURE.fullmatch(name)
        if is_word and 2 * sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) > len(cells):
            return True
    return False


def tidy(grid: Grid) -> Grid:
    """The grid with one distinct name a column, and with only the rows that hold data."""
    empty = np.ones(len(grid.lines), dtype=bool)
    for column in grid.columns:
        if empty.any():
            empty &= is_empty(column)
    grid = grid.without(empty)
    if not len(grid.lines):
        raise FuncformError("it has a header but no rows. Check the export that made it.")
    grid = _without_total(_without_footnotes(_without_units(_named(grid))))
    if short := [line for line in grid.short_lines if line <= grid.lines[-1]]:
        note = (
            f"{counted(len(short), 'line')} had fewer cells than the header (first: line "
            f"{short[0]}). The last columns are missing there: check that nothing has shifted."
        )
        return replace(grid, notes=[*grid.notes, note])
    return grid


def _named(grid: Grid) -> Grid:
    columns: dict[str, Cells] = {}
    notes = list(grid.notes)
    given = [" ".join(name.split()) for name in grid.names]
    taken = set(given)
    for number, (name, column) in enumerate(zip(given, grid.columns, strict=True), start=1):
        if not name and is_empty(column).all():
            continue
        unique = name
        while not unique or unique in columns or (unique != name and unique in taken):
            unique = f"{unique or 'column'}_{number}"
        if name and unique != name:
            notes.append(f"two columns are named {name!r}, so the later one is now {unique!r}.")
        columns[unique] = column
    return replace(grid, names=list(columns), columns=list(columns.values()), notes=notes)


def _without_units(grid: Grid) -> Grid:
    """Leave out a first row that has no data, only words above the numbers: units, as a rule."""
    if len(grid.columns) < 2 or len(grid.lines) < 3:
        return grid
    top = grid.row(0)
    if any(map(_FIGURE.fullmatch, top)) or not set(top) - {"", "NA", "NaN", "nan"}:
        return grid
    below = [grid.row(position) for position in range(1, min(len(grid.lines), 6))]
    labelled = [[row[j] for row in below if row[j]] for j, cell in enumerate(top) if cell]
    if not all(cells and all(map(_FIGURE.fullmatch, cells)) for cells in labelled):
        return grid
    note = (
        f"line {grid.lines[0]} was left out, as units: {' '.join(top).strip()[:40]!r}. "
        f"If it holds the column names, pass skip={grid.lines[0] - 1}."
    )
    return replace(grid.without(grid.lines == grid.lines[0]), notes=[*grid.notes, note])


def _without_footnotes(grid: Grid) -> Grid:
    """Leave out a few last lines that are set apart and hold one piece of text each."""
    if len(grid.columns) < 2:
        return grid
    count = 0
    for back in range(1, min(len(grid.lines), HEAD_LINES)):
        note, *others = grid.row(-back)
        if any(others) or _FIGURE.fullmatch(note):
            break
        if grid.lines[-back] - grid.lines[-back - 1] > 1 or note.startswith(("#", "```")):
            count = back
    return _without_last(grid, count, "a footnote") if count else grid


def _without_total(grid: Grid) -> Grid:
    """Leave out a last row that is labelled as a total and is the sum of the rows above it."""
    if len(grid.lines) < 3 or not any(map(_TOTAL.fullmatch, grid.row(-1))):
        return grid
    for column in grid.columns:
        numbers = to_numbers(trimmed(column), "," if grid.sep == ";" else ".", grid.sep)
        total, rest = numbers[-1].as_py(), pc.sum(numbers[:-1]).as_py()
        if total and rest and abs(total - rest) <= 1e-3 * abs(total):
            return _without_last(grid, 1, "the total of the others")
    return grid


def _without_last(grid: Grid, count: int, reason: str) -> Grid:
    label = next(cell for cell in grid.row(-count) if cell)
    note = (
        f"{counted(count, 'row')} left out at the end, as {reason}: "
        f"line {grid.lines[-count]}, {label[:40]!r}."
    )
    return replace(grid.without(grid.lines >= grid.lines[-count]), notes=[*grid.notes, note])
