"""Quick looks at a column: a few of its rows, and what its name says."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from funcform.data.aliases import Bools, Floats
from funcform.data.columns import as_numbers, column_kind
from funcform.data.names import is_named_as_time, name_words
from funcform.data.tables import SCREENED_ROWS, spread_rows

_FAR_ROWS_ONE_IN, _FAR_GAP = 10, 4
_CALENDAR: tuple[tuple[float, set[str]], ...] = (
    (7, {"weekday", "wday", "dow", "dayofweek"}),
    (12, {"month", "mnth", "mon", "mo"}),
    (24, {"hour", "hr"}),
    (52, {"week", "wk", "weekofyear"}),
    (360, {"direction", "dir", "bearing", "azimuth", "aspect", "angle"}),
    (365, {"doy", "yday", "dayofyear", "day"}),
)
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_STEP = re.compile(
    r"(?i:(?P<below>[<≤]=?|under|below|less than|up to)|over|above|more than)?"
    r"\W{0,3}?(?P<number>-?\d+\.?\d*)"
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def screen(column: pd.Series, most: int = SCREENED_ROWS) -> pd.Series:
    """The column on `spread_rows`."""
    return column if len(column) <= most else column.take(spread_rows(len(column), most))


def calendar_period(name: object, low: float, high: float) -> float | None:
    """The length after which a column such as the hour wraps, if it covers most of that.

    >>> calendar_period("hr", 0, 23), calendar_period("month", 5, 9)
    (24, None)
    """
    words = set(name_words(name))
    for period, names in _CALENDAR:
        if (
            not words.isdisjoint(names)
            and 0 <= low <= high <= period + 1
            and high - low >= 0.7 * period
        ):
            return period
    return None


def natural_order(levels: Sequence[str]) -> list[int] | None:
    """The places of levels that name months, weekdays or numbered steps, in their own order.

    >>> natural_order(["Aug", "Feb", "June"]), natural_order(["10-19", "5-9"]), natural_order("ab")
    ([1, 2, 0], [1, 0], None)
    >>> natural_order(["25-29", "<25", "over 29"])
    [1, 0, 2]
    """
    for names in _MONTHS, _WEEKDAYS:
        found = [
            next(
                (i for i, name in enumerate(names) if len(text) > 2 and name.startswith(text)), None
            )
            for text in (level.strip(" .").casefold() for level in levels)
        ]
        if None not in found:
            return np.argsort(np.array(found), kind="stable").tolist()
    steps = [_STEP.match(level.replace(",", "")) for level in levels]
    if not all(steps):
        return None
    keys = [(float(step["number"]), not step["below"]) for step in steps if step]
    return sorted(range(len(keys)), key=keys.__getitem__)


def is_time(column: pd.Series) -> bool:
    """Whether a column holds dates or years, or is named as a count of time."""
    kind = column_kind(column)
    if kind == "factor":
        return False
    if kind == "date" or is_named_as_time(column.name):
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
