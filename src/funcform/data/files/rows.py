"""Keep the rows below the header that hold data, and report the others."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from funcform.data.aliases import Bools
from funcform.data.files.grid import Cells, Grid, is_empty, is_text, trimmed
from funcform.data.files.header import HEAD_LINES, figure_columns, has_figures, is_figure
from funcform.data.files.options import Options
from funcform.data.files.summaries import find_summaries
from funcform.data.files.values import NO_VALUE
from funcform.errors import FuncformError
from funcform.text import counted, listing

_NOTE = re.compile(r"[#*]+( |$)|```|(?i:sources?|notes?) ?:")
# What stands in for a number in a row of data, and so names no column.
_NO_ANSWER = re.compile(rf"{NO_VALUE}|[<>≤≥].*|(?i:none|missing|unknown|refused|absent)|")
_MOST_DESCRIPTIONS = 4


def tidy(grid: Grid, options: Options) -> Grid:
    """The grid with one distinct name a column, and with only the rows that hold data."""
    empty = ~grid.on(grid.extra_cells)
    for column in grid.columns:
        if empty.any():
            empty &= is_empty(column)
    grid = grid.without(empty)
    if not len(grid.lines):
        raise FuncformError("it has a header but no rows. Check the export that made it.")
    if len(grid.columns) > 1 and not options.all_rows:
        grid = _without_descriptions(_without_second_table(grid, options), options)
        grid = _without_repeated_header(_without_footnotes(grid))
        summaries, notes = find_summaries(grid, options)
        grid = _leave_out(grid, summaries, "as totals or averages of the others")
        grid = replace(grid, notes=grid.notes + notes)
    return _named(_with_even_rows(grid))


def _leave_out(grid: Grid, rows: Bools, reason: str, advice: str = "") -> Grid:
    if not rows.any():
        return grid
    at = np.flatnonzero(rows)
    cells = " ".join(filter(None, grid.rows(at[0], 1)[0]))
    lines = f"line{'s' if len(at) > 1 else ''} {listing(grid.lines[at], most=4)}"
    return grid.without(rows).noting(
        f"{counted(len(at), 'row')} left out, {reason}: {lines}, starting {cells[:40]!r}. "
        f"{advice}Pass all_rows=True to keep every row."
    )


def _headings(grid: Grid, row: list[str], figures: set[int], options: Options) -> list[str]:
    """The words in a row that stand over numbers, unless they are answers met in other rows too."""
    words = {j: row[j] for j in figures if not _NO_ANSWER.fullmatch(row[j])}
    words = {j: word for j, word in words.items() if word not in options.missing}
    for j, word in list(words.items())[:10]:
        if word != grid.names[j] and pc.sum(pc.equal(trimmed(grid.columns[j]), word)).as_py() > 1:
            return []
    return list(words.values())


def _without_descriptions(grid: Grid, options: Options) -> Grid:
    """Leave out the first rows, if they have no figures, only units or questions above them."""
    top = grid.rows(0, _MOST_DESCRIPTIONS + 5)
    worded = next((i for i, row in enumerate(top) if any(map(is_figure, row))), 0)
    if not 0 < worded <= min(_MOST_DESCRIPTIONS, len(top) - 2):
        return grid
    figures = figure_columns(top[worded:])
    count = 0
    for row in top[:worded]:
        filled = {j for j, cell in enumerate(row) if cell not in ("", "NA", "NaN", "nan")}
        words = _headings(grid, row, figures, options)
        # With a name in it and one short word for its numbers, a row is somebody's answers.
        phrase = words and (len(words[0]) > 15 or (worded > 1 and " " in words[0]))
        described = phrase or (words and (count or not row[0] or len(set(words)) > 1))
        ruled = re.fullmatch("[-=_:]{3,}", "".join(row))
        if not (described or ruled or (filled and filled <= figures)):
            break
        count += 1
    last = grid.lines[count - 1]
    advice = f"If line {last} holds the column names, pass skip={last - 1}. "
    return _leave_out(grid, grid.lines < grid.lines[count], "as units or descriptions", advice)


def _is_note(row: list[str]) -> bool:
    text, *others = [cell for cell in row if cell] or [""]
    return not is_figure(text) if not others else bool(_NOTE.match(text)) and not has_figures(row)


def _without_second_table(grid: Grid, options: Options) -> Grid:
    """Stop at an empty line or a title that is followed by another header."""
    steps = np.diff(grid.lines, prepend=grid.lines[0] - 1)
    apart = steps > steps[1:].min(initial=HEAD_LINES)
    starts = np.flatnonzero(apart | grid.on(grid.short_lines[:100]))
    if not len(starts):
        return grid
    for at, row in zip(starts.tolist(), grid.take(starts).rows(0, len(starts)), strict=True):
        if not at or has_figures(row):
            continue
        rows, before = grid.rows(at, 8), grid.rows(0, min(at, 5))
        titles = next((i for i, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
        row, below = rows[titles], rows[titles + 1 :]
        if has_figures(row) or _is_note(row) or not below or not (apart[at] or titles):
            continue
        words = _headings(grid, row, figure_columns(before) | figure_columns(below), options)
        words = [word for word in words if not is_figure(word)]
        years = titles and any(map(is_figure, row[1:])) and has_figures(before[-1])
        if row[0] == grid.names[0] != "" or years or 0 < len(words) == len(set(words)):
            advice = f"To read that one, pass skip={grid.lines[at + titles] - 1}. "
            return _leave_out(grid, grid.lines >= grid.lines[at], "as another table", advice)
    return grid


def _without_footnotes(grid: Grid) -> Grid:
    """Leave out a few last lines that are set apart and hold one piece of text each."""
    start = len(grid.lines)
    for at in range(len(grid.lines) - 1, 0, -1)[:HEAD_LINES]:
        if not _is_note(row := grid.rows(at, 1)[0]):
            break
        if grid.lines[at] - grid.lines[at - 1] > 1 or _NOTE.match(row[0]) or row[0][:1] == "#":
            start = at
    return _leave_out(grid, np.arange(len(grid.lines)) >= start, "as footnotes")


def _without_repeated_header(grid: Grid) -> Grid:
    named = [(cells, name) for cells, name in zip(grid.columns, grid.names, strict=True) if name]
    if len(named) < 2 or not all(is_text(c) and pc.index(c, name).as_py() > 0 for c, name in named):
        return grid
    repeats = np.all([pc.equal(*pair).fill_null(False).to_numpy() for pair in named], axis=0)
    return _leave_out(grid, repeats, "as the header again")


def _with_even_rows(grid: Grid) -> Grid:
    """Report short rows, and refuse long ones unless they only end in a remark."""
    long = np.flatnonzero(grid.on(grid.extra_cells))
    figures = figure_columns(grid.rows(0, HEAD_LINES)) if len(long) else set()
    for at in long.tolist():
        row, extra = grid.rows(at, 1)[0], grid.extra_cells[grid.lines[at]]
        in_place = all(is_figure(row[j]) or re.fullmatch(NO_VALUE, row[j]) for j in figures)
        after_numbers = in_place and len(row) - 1 in figures and not is_figure(extra[0])
        if grid.sep != " " or not (after_numbers or extra[0].startswith("#")):
            raise FuncformError(
                f"line {grid.lines[at]} has {len(row + extra)} cells, where {len(row)} were "
                f"expected: {(grid.sep or '').join(row + extra)[:60]!r}. Put quotes around a cell "
                f"that holds {grid.sep!r}, name every column, or pass sep= or skip= if the header "
                "was misjudged."
            )
    if len(long):
        grid = grid.noting(
            f"a remark was left out at the end of {counted(len(long), 'line')}, such as "
            f"{' '.join(extra)[:40]!r} on line {grid.lines[long[-1]]}."
        )
    if len(short := grid.lines[grid.on(grid.short_lines)]):
        grid = grid.noting(
            f"{counted(len(short), 'line')} had fewer cells than the header (first: line "
            f"{short[0]}). The last columns are missing there: check that nothing has shifted."
        )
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
