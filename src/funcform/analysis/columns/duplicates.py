"""Find columns that say the same thing as another. Long tables are screened on spread rows."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from funcform.analysis.columns.screening import screen
from funcform.data.aliases import Bools, Floats, Ints
from funcform.data.columns import as_numbers, column_kind
from funcform.data.tables import get_column, spread_rows

AGREEMENT = 0.98
# In fewer rows than these, unrelated columns fall into the same order by chance.
_FEWEST_TO_AGREE = 10
_SIGNATURE, _BLOCK, _HINT = 1000, 256, 0.7


def near_duplicates(frame: pd.DataFrame, names: Sequence[str]) -> tuple[tuple[str, ...], ...]:
    """Groups of two or more columns that agree with their first, in the order of `names`.

    Numbers agree when their ranks do; factors, when each recodes the other.

    >>> from funcform import datasets
    >>> near_duplicates(datasets.diamonds(), ["carat", "cut", "price", "x", "y", "z"])
    (('carat', 'x', 'y', 'z'),)
    """
    columns = [screen(get_column(frame, name)) for name in names]
    is_factor = [column_kind(column) == "factor" for column in columns]
    codes = [_codes(column) for column in columns]
    hints = [
        _Hints(codes, _ranks, [not each for each in is_factor]),
        _Hints(codes, _ties, [True] * len(codes)),
    ]
    groups, free = [], np.ones(len(names), dtype=bool)
    for first in range(len(names)):
        if not free[first]:
            continue
        free[first] = False
        rest = [
            other
            for other in np.flatnonzero(
                free & (hints[0].alike(first) | hints[1].alike(first))
            ).tolist()
            if (_recode_each_other if is_factor[first] or is_factor[other] else _ranks_agree)(
                codes[first], codes[other]
            )
        ]
        if rest:
            groups.append(tuple(names[i] for i in (first, *rest)))
            free[rest] = False
    return tuple(groups)


class _Hints:
    """Which columns might agree, by one product of a short signature of each."""

    def __init__(
        self, codes: list[Ints], signature: Callable[[Ints], Floats], wanted: list[bool]
    ) -> None:
        rows = np.zeros((len(codes), min(len(codes[0]), _SIGNATURE) if codes else 0), np.float32)
        for at in np.flatnonzero(wanted):
            values = signature(codes[at])[spread_rows(len(codes[at]), _SIGNATURE)]
            if (present := ~np.isnan(values)).any():
                centred = np.where(present, values - values[present].mean(), 0.0)
                # Gaps weaken the product of signatures that agree wherever both have a value.
                rows[at] = centred / (np.sqrt(centred @ centred * present.mean()) or 1.0)
        self._rows, self._block = rows, (-1, np.empty((0, 0), dtype=bool))

    def alike(self, column: int) -> Bools:
        """Says nothing of earlier columns."""
        start = column - column % _BLOCK
        if self._block[0] != start:
            part = self._rows[start : start + _BLOCK]
            self._block = start, np.zeros((len(part), len(self._rows)), dtype=bool)
            if part.any():
                self._block[1][:, start:] = np.abs(part @ self._rows[start:].T) > _HINT
        return self._block[1][column - start]


def _ranks(codes: Ints) -> Floats:
    counts = np.bincount(codes + 1, minlength=1)
    return np.where(codes < 0, np.nan, (counts.cumsum() - counts / 2)[codes + 1])


def _ties(codes: Ints) -> Floats:
    """Whether each row shares its level with the one before, which no recoding changes."""
    following = np.roll(codes, 1)
    return np.where((codes < 0) | (following < 0), np.nan, codes == following)


def _codes(column: pd.Series) -> Ints:
    """A code for each distinct value, in order for numbers, and -1 where it is missing."""
    if column_kind(column) != "factor":
        numbers = as_numbers(column)
        return np.where(np.isnan(numbers), -1, np.unique(numbers, return_inverse=True)[1])
    is_nested = column.dtype == object or column.dtype.type in (list, dict)
    return pd.factorize(column.map(str, na_action="ignore") if is_nested else column)[0]


def _ranks_agree(first: Ints, second: Ints) -> bool:
    """Spearman's correlation against `AGREEMENT`, on the rows that both have."""
    present = (first >= 0) & (second >= 0)
    ranks = [_ranks(codes[present]) for codes in (first, second)]
    if np.count_nonzero(present) < _FEWEST_TO_AGREE or not all(map(np.ptp, ranks)):
        return False
    return bool(abs(np.corrcoef(ranks[0], ranks[1])[0, 1]) >= AGREEMENT)


def _recode_each_other(first: Ints, second: Ints) -> bool:
    """Whether each factor removes nearly all the errors of guessing the other's commonest level."""
    present = (first >= 0) & (second >= 0)
    if (n := np.count_nonzero(present)) < _FEWEST_TO_AGREE:
        return False
    shape = first.max() + 1, second.max() + 1
    if min(shape) < 2 or max(shape) > n / 3:
        return False
    cells = (first * shape[1] + second)[present]
    table = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    return all(
        n - each.max(axis=1).sum() < (1 - AGREEMENT) * (n - each.sum(axis=0).max())
        for each in (table, table.T)
    )
