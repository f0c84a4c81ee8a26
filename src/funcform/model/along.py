"""What a model does along one numeric column: its breaks, its cycles, and values to try it at."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Floats
from funcform.formula.evaluation import evaluate, settings_of
from funcform.formula.expression import COMPARISONS, Call, Expression, is_call, is_comparison
from funcform.formula.functions import function_of, inputs_of, options_of
from funcform.formula.parsing import term_columns
from funcform.formula.powers import IDENTITY, LOG, Power
from funcform.formula.transforms import find_transform
from funcform.model.coded_rows import CodedRows

_N_ROUND_VALUES = 161
_N_SEARCHED = 513
_HAIR = 1e-11


@dataclass(frozen=True)
class Cycle:
    variable: Expression
    period: float
    """In the column's own units."""
    pairs: int


def design_along(
    coded: CodedRows, held: Mapping[str, Any], column: str, values: Any
) -> tuple[Floats, Any]:
    """The design's rows and the offset at some of a column's values; NaN where undefined.

    Levels must be the fit's own. With no table to read, it is quick enough for a drag.
    """
    n, given = len(values), {name: [value] for name, value in held.items()} | {column: values}
    offsets = coded.formula.offsets
    numbers = {
        name: np.resize(np.array(given[name], float), n)
        for name in (*coded.ranges, *term_columns(offsets))
    }
    computed: dict[Expression, Any] = {}
    for variable in coded.formula.variables:
        if (levels := coded.design.levels.get(variable)) is None:
            computed[variable] = evaluate(variable, numbers, coded.learned)
        else:
            codes = [levels.categories.get_loc(level) for level in given[variable.columns[0]]]
            computed[variable] = pd.Categorical.from_codes(np.resize(codes, n), dtype=levels)
    with np.errstate(invalid="ignore"):
        rows = coded.design.matrix(computed, n).dense().T
    rows[~np.isfinite(rows).all(axis=1)] = np.nan
    return rows, sum(evaluate(offset, numbers, coded.learned) for offset in offsets)


def cycles_of(coded: CodedRows, column: str) -> list[Cycle]:
    """The waves that repeat evenly along a column."""
    found = []
    for variable in coded.formula.using(column):
        if isinstance(variable, Call) and is_call(variable, "cycle"):
            inner = find_transform(variable.arguments[0], coded.learned)
            if inner and inner.is_linear:
                settings = settings_of(variable, coded.learned)
                period = float(settings["period"] / abs(inner.line.slope))
                found.append(Cycle(variable, period, int(settings.get("pairs", 1))))
    return found


def natural_power(coded: CodedRows, column: str) -> Power:
    """The log if the model sees the column only through its logarithm, jumps apart."""

    def is_logged(node: Expression) -> bool:
        if transform := find_transform(node, coded.learned):
            return transform.rung == LOG
        inputs = inputs_of(node) if isinstance(node, Call) else ()
        return all(is_logged(each) for each in inputs if column in each.columns)

    smooth = [variable for variable in coded.formula.using(column) if not is_comparison(variable)]
    is_log = smooth and all(map(is_logged, smooth)) and coded.ranges[column][0] > 0
    return LOG if is_log else IDENTITY


def breaks_at(coded: CodedRows, column: str, held: Mapping[str, Any]) -> dict[float, bool]:
    """As `CodedRows.breaks`, with those that take a search, such as that of `I(x > z)`."""
    found = coded.breaks(column)
    for corner, jumps in _corners(*coded.formula.using(column)):
        if column in corner.columns and not find_transform(corner, coded.learned):
            for value in _roots(coded, corner, column, held):
                found[value] = found.get(value, False) or jumps
    return dict(sorted(found.items()))


def _corners(*nodes: Expression) -> Iterator[tuple[Expression, bool]]:
    for node in nodes:
        if isinstance(node, Call):
            if corner := function_of(node).corner:
                inputs = (*inputs_of(node), *options_of(node).values())
                yield corner(*inputs), node.function in COMPARISONS
            yield from _corners(*inputs_of(node))


def _roots(
    coded: CodedRows, corner: Expression, column: str, held: Mapping[str, Any]
) -> Iterator[float]:
    from scipy.optimize import brentq

    partners = set(corner.columns) - {column}

    def height(x: Any) -> Any:
        others = {name: np.full(np.size(x), held[name], float) for name in partners}
        return evaluate(corner, others | {column: np.atleast_1d(x)}, coded.learned)

    low, high = coded.ranges[column]
    grid = np.linspace(low, high, _N_SEARCHED)
    signs = np.sign(height(grid))
    for at in np.flatnonzero(np.abs(np.diff(signs)) > 0):
        root = brentq(lambda x: height(x)[0], grid[at], grid[at + 1], xtol=1e-15 * (high - low))
        yield float(f"{root:.13g}") + 0.0


def either_side(coded: CodedRows, column: str, value: float) -> tuple[float, float]:
    """Values just below and above a break, within the column's range."""
    low, high = coded.ranges[column]
    hair = _HAIR * (abs(value) or high - low)
    return max(value - hair, low), min(value + hair, high)


def as_said(coded: CodedRows, column: str, value: Any) -> Any:
    """A value from `either_side` of 0 is 0 in a sentence. Rounding sees to any other."""
    is_number = column in coded.ranges and isinstance(value, float)
    return 0.0 if is_number and abs(value) == _HAIR * np.ptp(coded.ranges[column]) else value


def round_values(coded: CodedRows, column: str) -> Floats:
    """Round values across a column's range, closer together where the rows are."""
    ordered, power = np.sort(coded.numbers(column)), natural_power(coded, column)
    low, high = ordered[[0, -1]]
    if low == high:
        return ordered[:1]
    shares = np.linspace(0, 1, _N_ROUND_VALUES)
    quantiles = power.to_axis(ordered[np.rint(shares * (coded.n - 1)).astype(int)])
    blend = (0.4 * shares + 0.6 * (quantiles - quantiles[0]) / np.ptp(quantiles)).clip(0, 1)
    values = power.from_axis(np.unique(np.interp(shares, blend, quantiles)))
    values = rounded(coded, column, values, np.gradient(values))
    ends = [end for end in (low, high) if end % 1 == 0 or float(f"{end:.4g}") == end]
    return np.union1d(values[(values >= low) & (values <= high)], ends)


def rounded(coded: CodedRows, column: str, values: Floats, spacing: Any) -> Floats:
    """Values with no more digits than their spacing needs, and whole if the column's are."""
    numbers = coded.numbers(column)
    if (numbers == np.rint(numbers)).all():
        spacing = np.maximum(spacing, 1.0)
    if coded.is_date(column):
        in_a_day = next((n for n in (1, 24, 1440) if np.median(spacing) * n >= 0.5), 86_400)
        return np.rint(values * in_a_day) / in_a_day
    decimals = -np.floor(np.log10(3 * np.broadcast_to(spacing, len(values)))).astype(int)
    return np.array(list(map(round, values.tolist(), decimals.tolist()))) + 0.0


def quartiles(coded: CodedRows, column: str) -> list[float]:
    """The distinct quartiles or, where ties leave only one, the ends of the range."""
    found = np.quantile(coded.numbers(column), [0.25, 0.5, 0.75], method="nearest")
    distinct = np.unique(found).tolist()
    return distinct if len(distinct) > 1 else np.unique(coded.ranges[column]).tolist()
