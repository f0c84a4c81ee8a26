"""Quick looks at a column: a few of its rows, and what its name says."""

import re

import numpy as np
import pandas as pd

from funcform.data.aliases import Bools, Floats
from funcform.data.columns import as_numbers, column_kind
from funcform.data.tables import SCREENED_ROWS, spread_rows

_FAR_ROWS_ONE_IN, _FAR_GAP = 10, 4
_TIME_WORDS = {"t", "time", "year", "yr", "quarter", "month", "week", "day", "date", "hour"}
_TIME_WORDS |= {"minute", "second", "period", "trend", "age", "step", "epoch"}


def screen(column: pd.Series, most: int = SCREENED_ROWS) -> pd.Series:
    """The column on `spread_rows`."""
    return column if len(column) <= most else column.take(spread_rows(len(column), most))


def name_words(column: pd.Series) -> list[str]:
    """The words of a column's name, in lower case.

    >>> name_words(pd.Series(name="PassengerId"))
    ['passenger', 'id']
    """
    return [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(column.name))]


def is_time(column: pd.Series) -> bool:
    """Whether a column holds dates or years, or is named as a count of time."""
    kind = column_kind(column)
    if kind == "factor":
        return False
    if kind == "date" or _TIME_WORDS & {word.removesuffix("s") for word in name_words(column)}:
        return True
    numbers = as_numbers(screen(column).dropna())
    return bool(((numbers >= 1500) & (numbers <= 2200) & (numbers == numbers.round())).all())


def far_rows(values: Floats) -> Bools:
    """The few values that lie far from all the others, as a code such as 9999 does.

    The gap to them is several times the range of the rest, which a long tail's never is.

    >>> far_rows(np.append(np.arange(40.0), 9999)).nonzero()[0].tolist()
    [40]
    """
    ordered = np.sort(values[~np.isnan(values)])
    far, most = np.zeros(len(values), dtype=bool), len(ordered) // _FAR_ROWS_ONE_IN
    for sign, line in (1, ordered), (-1, -ordered[::-1]):
        last, beyond = line[-most - 1 : -1], line[len(line) - most :]
        is_gap = (last > line[most]) & (beyond - last > _FAR_GAP * (last - line[most]))
        if is_gap.any():
            far |= sign * values > last[is_gap.argmax()]
    return far
