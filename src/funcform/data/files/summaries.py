"""Find the rows that total or average others. A label only suggests one: the numbers decide."""

import re
from collections.abc import Callable
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from funcform.data.aliases import Bools, Floats
from funcform.data.files.grid import Grid, has_letters, is_text, trimmed
from funcform.data.files.numerals import numbers_among, to_numbers
from funcform.data.files.options import Options

_SUM = r"(?:sub-?|grand)?tota(?:l[es]?|al|ux)|(?:zwischen)?summe|sum|somme|(?:ins)?gesamt"
_MEAN = r"averages?|avg|mean|mittelwert|durchschnitt|moyenne|media|promedio"
_LABEL = rf"(?i:\W*(?:(?:{_SUM}|{_MEAN}|all|overall)\b.{{0,40}}|.{{0,40}}\b(?:{_SUM}|{_MEAN})\W*))"
# These count only among several last rows: Max is also a name.
_STATISTICS: dict[str, Callable[[Floats], Any]] = {
    "median": np.median,
    "min(imum)?": np.min,
    "max(imum)?": np.max,
    "count|n": len,
    r"sd|st(an)?d(ard)?\.? ?(dev\w*)?": partial(np.std, ddof=1),
}
_ANY_LABEL = re.compile(rf"{_LABEL}|(?i:({'|'.join(_STATISTICS)})\W*)")
_MOST_LEVELS = 20


def find_summaries(grid: Grid, options: Options) -> tuple[Bools, list[str]]:
    """Which rows summarise others, and a note on any that is labelled so and does not add up."""
    count = len(grid.lines)
    found = np.zeros(count, dtype=bool)
    labels, end = _labels(grid)
    if count < 3 or not labels:
        return found, []
    numbers = _measurements(grid, options)
    plain = np.delete(numbers, list(labels), axis=0)
    # The less there is to compare, the more rows a total must have to show for itself.
    fewest = 1 if len(labels) > 2 and end < count else 2 if len(labels) > 1 or end < count else 3
    levels: set[str] = set()
    starts = [0]
    for (at, label), following in zip(labels.items(), [*list(labels)[1:], count], strict=True):
        is_sum = not _is_average(label)
        if (label in levels or len(levels) > _MOST_LEVELS) and not (at >= end and is_sum):
            continue
        above = filter(len, (numbers[s:at][~found[s:at]] for s in [*starts[:-50:-1], 0]))
        others = [numbers[at + 1 : following], plain]
        # An average agrees by accident too easily to be tried on any run but its own group's.
        runs = chain(above, others) if is_sum else islice(above, None if at >= end else 1)
        agrees = (len(run) >= fewest and _summarises(numbers[at], label, run) for run in runs)
        found[at] = (is_sum or labels.get(at - 1) != label) and any(agrees)
        starts.append(at + 1)
        if not found[at] and label not in levels:  # One row that is data makes its label a level.
            levels.add(label)
            found[[row for row in labels if labels[row] == label]] = False
    most = np.fmax.reduce(plain, initial=-np.inf)
    for at in [at for at in labels if not found[at] and _says(_SUM, labels[at])][-3:]:
        if (numbers[at] > most).any() and not (numbers[at] <= most).any():
            return found, [
                f"line {grid.lines[at]}, {labels[at]!r}, looks like a total but does not add up, "
                "so it was kept. Delete it if it is one, or pass all_rows=True."
            ]
    return found, []


def _labels(grid: Grid) -> tuple[dict[int, str], int]:
    """The rows that are labelled as summaries, and where the run of them at the end starts."""
    end = len(grid.lines)
    labels: dict[int, str] = {}
    while end > 1:
        label = next(filter(_ANY_LABEL.fullmatch, grid.rows(end - 1, 1)[0]), None)
        if label is None or label in labels.values() or len(labels) > 10:
            break
        end -= 1
        labels[end] = label
    if len(labels) == 1 and not re.fullmatch(f"{_LABEL}|(?i:median)", labels[end]):
        end, labels = end + 1, {}
    if not labels and grid.columns[0].null_count == 1 and not grid.columns[0][-1].is_valid:
        labels[end - 1] = ""  # A sum is often left without a label.
    # Averages of groups go on to the end of the table. Elsewhere, "Average" is a grade.
    wanted = f"{_SUM}|all|{_MEAN}" if any(map(_is_average, labels.values())) else f"{_SUM}|all"
    for column in filter(has_letters, filter(is_text, grid.columns)):
        words = column.unique()
        words = words.filter(pc.match_substring_regex(pc.ascii_lower(words), wanted)).to_pylist()
        if words := [word for word in words if re.fullmatch(_LABEL, word)]:
            at = np.flatnonzero(pc.is_in(column, pa.array(words)).to_numpy())
            labels = dict(zip(at.tolist(), column.take(at).to_pylist(), strict=True)) | labels
    return dict(sorted(labels.items())), end


def _measurements(grid: Grid, options: Options) -> Floats:
    """The columns as numbers, but for counters and constants, which add up by accident."""
    mark = options.decimal or ("," if grid.sep == ";" else ".")
    columns = [to_numbers(trimmed(column), mark, grid.sep) for column in grid.columns]
    numbers = np.column_stack([column.to_numpy() for column in columns]).astype(float)
    numbers[np.isin(numbers, numbers_among(options.missing))] = np.nan
    steps = np.diff(numbers, axis=0)
    return numbers[:, ~((steps == 0).all(axis=0) | (steps == 1).all(axis=0))]


def _summarises(row: Floats, label: str, run: Floats) -> bool:
    """Whether enough of a row's numbers are what its label says of the rows in `run`."""
    if len(run) == 1:
        filled = ~np.isnan(row)
        return bool(row[filled].any() and (row == np.nan_to_num(run[0]))[filled].all())
    named = (f for word, f in _STATISTICS.items() if re.fullmatch(rf"(?i:{word})\W*", label))
    statistic = next(named, np.mean if _is_average(label) else np.sum)
    hits = []
    for value, column in zip(row, run.T, strict=True):
        cells = column[np.isfinite(column)]
        # A key, such as the year, is the same all through its group and proves nothing.
        if np.isfinite(value) and len(cells) > 1 and (cells != value).any():
            exact = statistic(cells)
            rounding = 0.501 / 10 ** len(np.format_float_positional(value).partition(".")[2])
            drift = abs(exact) * (1e-3 if statistic is np.sum else 1e-6)  # Parts are rounded too.
            slack = max(min(rounding, cells.std() / 10), drift)
            hits.append(value != 0 and abs(value - exact) <= slack)
            # One sum far above its parts is enough: the other cells may be rates.
            if hits[-1] and statistic is np.sum and value > max(1.5 * cells.max(), 15):
                return True
    return 2 * sum(hits) > len(hits)


def _is_average(label: str) -> bool:
    return _says(_MEAN, label) and not _says(_SUM, label)


def _says(words: str, label: str) -> bool:
    return bool(re.search(rf"\b(?:{words})\b", label, re.IGNORECASE))
