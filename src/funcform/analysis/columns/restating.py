"""Tell a column that is the response again from one that merely predicts it well."""

from itertools import pairwise

import numpy as np
import pandas as pd

from funcform.analysis.columns.screening import is_time
from funcform.data.aliases import Floats
from funcform.data.columns import as_numbers, column_kind, factorized
from funcform.formula.powers import LADDER, LOG1P

# In fewer rows than these, a strong predictor can pass for a rounding or a binning.
_FEWEST_ROWS = 30
_EXACT = 1e-8
_GLANCE = 100


def restates(y: Floats, column: pd.Series) -> bool:
    """Whether a column is an exact transform, a rounding, a ranking or a binning of the response.

    >>> from funcform import datasets
    >>> cars = datasets.cars()
    >>> dist = cars.dist.to_numpy(float)
    >>> restates(dist, cars.dist > 40), restates(dist, cars.speed)
    (True, False)
    """
    if column.dtype.kind in "fiu" and _is_mostly_a_line(
        as_numbers(column.iloc[:_GLANCE]), y[:_GLANCE]
    ):
        return _is_mostly_a_line(as_numbers(column), y)
    # A few rows rule out nearly every column, before all are sorted.
    if not _in_one_order(y[:_GLANCE], column.iloc[:_GLANCE], if_flat=True):
        return False
    if not (found := _in_one_order(y, column, if_flat=False)):
        return False
    is_factor, (x, rising, y) = column_kind(column) == "factor", found
    if len(np.unique(x)) == len(np.unique(y)) == 2 or (not is_factor and _is_transform(x, y)):
        return True
    # Whatever grows steadily is in the order of time, without being time.
    if len(y) < _FEWEST_ROWS or is_time(column):
        return False
    return _is_binning(rising, y) or (not is_factor and (_is_rounding(x, y) or _is_ranking(x, y)))


def _codes(column: pd.Series) -> Floats:
    codes, _ = factorized(column)
    return np.where(codes < 0, np.nan, codes)


def _in_one_order(
    y: Floats, column: pd.Series, if_flat: bool
) -> tuple[Floats, Floats, Floats] | None:
    """The column, the same turned to rise, and the response, if no rows put them out of order."""
    is_factor = column_kind(column) == "factor"
    x = _codes(column) if is_factor else as_numbers(column)
    if not (present := np.isfinite(y + x)).all():
        x, y = x[present], y[present]
    if len(y) < 3 or x.min() == x.max() or y.min() == y.max():
        return (x, x, y) if if_flat else None
    if is_factor:
        codes = x.astype(np.intp)
        x = (np.bincount(codes, y) / np.maximum(np.bincount(codes), 1))[codes]
    rising = np.sign(x[y.argmax()] - x[y.argmin()]) * x
    return (
        (x, rising, y)
        if rising.any() and (np.diff(rising[np.lexsort((rising, y))]) >= 0).all()
        else None
    )


def _is_mostly_a_line(x: Floats, y: Floats) -> bool:
    """Whether nearly all rows lie exactly on one line, as a copy with a few slips does."""
    across, up = np.diff(x), np.diff(y)
    moves = (across != 0) & (up != 0) & np.isfinite(across)
    if np.count_nonzero(moves) < max(_FEWEST_ROWS, len(x) / 2):
        return False
    slopes = np.sort(up[moves] / across[moves])
    low, high = slopes[[len(slopes) // 10, -len(slopes) // 10]]
    return bool(high - low < 1e-6 * abs(high))


def _is_transform(x: Floats, y: Floats) -> bool:
    """Whether either is a line in a power of the other, to the digits that files keep."""
    for first, second in (x, y), (y, x):
        for power in (*LADDER, LOG1P):
            if power.allows(second).all() and (power.exponent == 1 or len(np.unique(second)) > 4):
                raised = power.forward(second)
                if np.ptp(raised) and 1 - np.corrcoef(first, raised)[0, 1] ** 2 < _EXACT:
                    return True
    return False


def _is_rounding(x: Floats, y: Floats) -> bool:
    """Whether x is y to the nearest step, or the one below or above, with errors spread evenly."""
    step, errors = np.diff(np.unique(x)).min(), x - y
    return bool(
        np.abs(errors).max() <= step
        and 0.8 * step <= np.ptp(errors) <= step
        and errors.std() > step / 4.5
    )


def _is_ranking(x: Floats, y: Floats) -> bool:
    """Whether x counts off values of y that are as unevenly spaced as a sample's are."""
    gaps = np.diff(np.unique(y))
    counts_off = np.array_equal(np.sort(x), np.sort(pd.Series(x).rank().to_numpy()))
    return counts_off and bool(np.median(np.abs(np.diff(gaps)) / (gaps[1:] + gaps[:-1])) > 0.35)


def _is_binning(x: Floats, y: Floats) -> bool:
    """Whether x steps up amid the values of y, and not in gaps between groups of them."""
    values, first = np.unique(y, return_index=True)
    gaps, steps = np.diff(values), np.flatnonzero(np.diff(x[first]))
    if not 0 < len(steps) < len(values) / 4:
        return False
    bins = np.split(gaps, steps)
    inside = [bins[0], *(each[1:] for each in bins[1:])]
    usual = [np.concatenate(pair) for pair in pairwise(inside)]
    ratios = [
        gap / np.median(each) for gap, each in zip(gaps[steps], usual, strict=True) if len(each) > 3
    ]
    # A cut falls in a gap about twice the usual size, give or take a factor of 2.3.
    return bool(ratios) and bool(np.log(ratios).mean() < 0.8 + 1.7 / np.sqrt(len(ratios)))
