"""Find columns that say the same thing as another. Long tables are screened on spread rows."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from funcform.analysis.columns.screening import is_time, screen
from funcform.data.aliases import Bools, Floats, Ints
from funcform.data.columns import as_numbers, column_kind
from funcform.data.tables import get_column

AGREEMENT = 0.98
# In fewer rows than these, unrelated or merely strong columns fall into the same order by chance.
_FEWEST_TO_AGREE = 10
_FEWEST_TO_RESTATE = 30
_NEIGHBOURS = 5


def near_duplicates(frame: pd.DataFrame, names: Sequence[str]) -> tuple[tuple[str, ...], ...]:
    """Groups of two or more columns that agree with their first, in the order of `names`.

    Numbers agree when their ranks do; factors, when each recodes the other.

    >>> from funcform import datasets
    >>> near_duplicates(datasets.diamonds(), ["carat", "cut", "price", "x", "y", "z"])
    (('carat', 'x', 'y', 'z'),)
    """
    columns = [screen(get_column(frame, name)) for name in names]
    is_factor = np.array([column_kind(column) == "factor" for column in columns], dtype=bool)
    codes = [_codes(column) for column in columns]
    agree = np.zeros((len(names), len(names)), dtype=bool)
    if len(numeric := np.flatnonzero(~is_factor)):
        agree[np.ix_(numeric, numeric)] = _ranks_agree([codes[i] for i in numeric])
    shares = {i: each for i, code in enumerate(codes) if len(each := _level_shares(code))}
    for i, j in combinations(shares, 2):
        if (is_factor[i] or is_factor[j]) and _shares_match(shares[i], shares[j]):
            agree[i, j] = _recode_each_other(codes[i], codes[j])
    groups, free = [], np.ones(len(names), dtype=bool)
    for first in range(len(names)):
        rest = first + 1 + np.flatnonzero((agree[first] & free)[first + 1 :])
        if free[first] and len(rest):
            groups.append(tuple(names[i] for i in (first, *rest)))
            free[rest] = False
    return tuple(groups)


def restates(frame: pd.DataFrame, response: str, name: str) -> bool:
    """Whether a column is the response again: a monotone copy, a rounding or a binning of it.

    >>> from funcform import datasets
    >>> cars = datasets.cars().assign(far=lambda cars: cars.dist > 40)
    >>> restates(cars, "dist", "far"), restates(cars, "dist", "speed")
    (True, False)
    """
    column, y = screen(get_column(frame, name)), as_numbers(screen(get_column(frame, response)))
    is_factor = column_kind(column) == "factor"
    x = _codes(column) if is_factor else as_numbers(column)
    present = np.isfinite(y) & (x >= 0 if is_factor else np.isfinite(x))
    x, y = x[present], y[present]
    if len(y) < 3 or x.min() == x.max() or y.min() == y.max():
        return False
    if is_factor:
        codes = x.astype(np.intp)
        counts = np.bincount(codes)
        if np.count_nonzero(counts) > len(x) / 2:
            return False
        x = (np.bincount(codes, y) / np.maximum(counts, 1))[codes]
    elif abs(np.corrcoef(x, y)[0, 1]) > 1 - 1e-12:
        return True
    direction = np.sign(x[y.argmax()] - x[y.argmin()])
    if len(y) < _FEWEST_TO_RESTATE or not direction or not _rise_together(direction * x, y):
        return False
    # Whatever grows steadily is in the order of time, without being time.
    return not is_time(column) and _cuts_through(direction * x, y)


def _codes(column: pd.Series) -> Ints:
    """A code for each distinct value, in order for numbers, and -1 where it is missing."""
    if column_kind(column) != "factor":
        numbers = as_numbers(column)
        return np.where(np.isnan(numbers), -1, np.unique(numbers, return_inverse=True)[1])
    is_nested = column.dtype == object or column.dtype.type in (list, dict)
    return pd.factorize(column.map(str, na_action="ignore") if is_nested else column)[0]


def _ranks_agree(codes: list[Ints]) -> Bools:
    """Spearman's correlation against `AGREEMENT`, for each pair on the rows that both have."""
    present = (np.array(codes) >= 0).astype(float)
    ranks = np.zeros(present.shape)
    for rank, code in zip(ranks, codes, strict=True):
        counts = np.bincount(code + 1, minlength=1)
        counts[0] = 0
        rank[:] = (counts.cumsum() - counts / 2)[code + 1]
    n, sums = present @ present.T, ranks @ present.T
    spread = n * (np.square(ranks) @ present.T) - np.square(sums)
    covariance = n * (ranks @ ranks.T) - sums * sums.T
    varies = (n >= _FEWEST_TO_AGREE) & (spread > n**3 / 100)
    return varies & varies.T & (np.square(covariance) >= AGREEMENT**2 * spread * spread.T)


def _level_shares(codes: Ints) -> Floats:
    """The levels' shares in order of size, or none where too few rows share a level."""
    counts = np.sort(np.bincount(codes[codes >= 0]))
    return counts / counts.sum() if 2 <= len(counts) <= counts.sum() / 3 else np.empty(0)


def _shares_match(first: Floats, second: Floats) -> bool:
    n = min(len(first), len(second))
    return bool(np.minimum(first[-n:], second[-n:]).sum() > 0.9)


def _recode_each_other(first: Ints, second: Ints) -> bool:
    """Whether each factor removes nearly all the errors of guessing the other's commonest level."""
    present = (first >= 0) & (second >= 0)
    if (n := np.count_nonzero(present)) < _FEWEST_TO_AGREE:
        return False
    shape = first.max() + 1, second.max() + 1
    cells = (first * shape[1] + second)[present]
    table = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    return all(
        n - each.max(axis=1).sum() < (1 - AGREEMENT) * (n - each.sum(axis=0).max())
        for each in (table, table.T)
    )


def _rise_together(x: Floats, y: Floats) -> bool:
    """Whether no two rows are in one order by x and the other by y."""
    # A few rows rule out nearly every column, before all are sorted.
    if len(y) > 200 and not _rise_together(x[:: len(y) // 100], y[:: len(y) // 100]):
        return False
    return bool((np.diff(x[np.lexsort((x, y))]) >= 0).all())


def _cuts_through(x: Floats, y: Floats) -> bool:
    """Whether x steps up amid the values of y, as a binning does, not in gaps between groups."""
    values, first = np.unique(y, return_index=True)
    steps = np.flatnonzero(np.diff(x[first]))
    if len(steps) > len(values) / 2:
        return True
    gaps = values[steps + 1] - values[steps]
    around = values.take(steps + 1 + _NEIGHBOURS, mode="clip")
    around -= values.take(steps - _NEIGHBOURS, mode="clip")
    return bool(np.mean(gaps <= around / 2) > 0.5)
