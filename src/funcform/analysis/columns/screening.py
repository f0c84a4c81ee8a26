"""Quick looks at a column: a few of its rows, and what its name says."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd

from funcform.data.aliases import Ints
from funcform.data.columns import as_numbers, column_kind

SCREENED_ROWS = 5_000
_GOLDEN = (5**0.5 - 1) / 2
_TIME_WORDS = {"t", "time", "year", "yr", "quarter", "month", "week", "day", "date", "hour"}
_TIME_WORDS |= {"minute", "second", "period", "trend", "age", "step", "epoch"}


@lru_cache(maxsize=8)
def spread_rows(n_rows: int, most: int = SCREENED_ROWS) -> Ints:
    """Up to `most` positions spread over a table. Unlike a fixed stride, they follow no cycle.

    >>> spread_rows(100, 4).tolist()
    [0, 40, 55, 96]
    """
    if n_rows <= most:
        return np.arange(n_rows)
    starts = np.arange(most + 1) * n_rows // most
    return starts[:-1] + (np.arange(most) * _GOLDEN % 1 * np.diff(starts)).astype(np.intp)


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
