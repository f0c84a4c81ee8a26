"""An axis: its limits, its title, and ticks that read in the column's original units."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from funcform.data.aliases import Floats
from funcform.formula.powers import IDENTITY
from funcform.text import with_minus
from funcform.views.density import Range
from funcform.views.measures import LOG_ODDS, Measure

MARGIN = 0.04
_LEADING_DIGITS = (1, 5, 2, 3, 1.5, 2.5, 4, 6, 8, 7, 9)
_DAY = 86_400
_MONTH = 30.4 * _DAY
_DATE_STEPS = (
    *((n, f"{n}s", "%H:%M:%S") for n in (1, 2, 5, 10, 15, 30)),
    *((60 * n, f"{n}min", "%d %b %H:%M") for n in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)),
    *((_DAY * n, f"{n}D", "%Y-%m-%d") for n in (1, 2, 4, 7, 14)),
    (_MONTH, "MS", "%b %Y"),
    (3 * _MONTH, "QS", "%b %Y"),
    (6 * _MONTH, "2QS", "%b %Y"),
)
"""Seconds between ticks, pandas' name for that step, and how its ticks are written."""


@dataclass(frozen=True)
class Axis:
    """Limits are positions: values on the measure's scale."""

    measure: Measure
    low: float
    high: float

    @staticmethod
    def around(measure: Measure, span: Range) -> "Axis":
        """An axis with a little room on both sides of `span`."""
        if measure.levels:
            return Axis(measure, -0.6, len(measure.levels) - 0.4)
        margin = MARGIN * (span[1] - span[0]) or 0.05 * abs(span[0]) or 1.0
        return Axis(measure, span[0] - margin, span[1] + margin)

    @property
    def title(self) -> str:
        name = self.measure.name
        return (
            name if self.measure.power == IDENTITY else f"{name} ({self.measure.scale_name} scale)"
        )

    def title_within(self, most: int) -> str:
        """The title in so many characters. A log-odds scale, which the ticks show, goes first."""
        is_cut = len(self.title) > most and self.measure.power == LOG_ODDS
        return shorten(self.measure.name if is_cut else self.title, most)

    def shares(self, positions: Floats) -> Floats:
        """How far along the axis each position is, from 0 to 1."""
        return (np.asarray(positions, dtype=float) - self.low) / (self.high - self.low)

    def at(self, share: float) -> float:
        return self.low + share * (self.high - self.low)

    def is_crowded(self, most: int) -> bool:
        """Whether its levels' names would run together, with room for `most` ordinary ticks."""
        levels = self.measure.levels
        return len(levels) * (max(map(len, levels), default=0) + 1) > 9 * most

    def ticks(self, most: int = 8) -> tuple[Floats, list[str]]:
        """Positions and labels."""
        return _ticks(self, most)


@lru_cache(maxsize=256)
def _ticks(axis: Axis, most: int) -> tuple[Floats, list[str]]:
    measure = axis.measure
    if measure.levels:
        return np.arange(len(measure.levels), dtype=float), [shorten(n, 16) for n in measure.levels]
    if measure.is_date:
        return _date_ticks(axis, most)
    # Stay clear of the margins, where a negative power's scale runs off to infinity.
    inset = MARGIN / (1 + 2 * MARGIN)
    low, high = measure.power.from_axis(np.array([axis.at(inset), axis.at(1 - inset)]))
    high = high if np.isfinite(high) else 50 * low
    if measure.power == LOG_ODDS and axis.high - axis.low > 1.5:
        rare = np.outer((1, 5, 2, 3), 10.0 ** -np.arange(1, 5)).ravel()
        candidates = np.append(0.5, np.c_[rare, 1 - rare]).round(6)
    elif measure.power in (IDENTITY, LOG_ODDS) or 0 < high < 2.5 * low:
        # Steps of 2.5 would put halves on an axis of whole numbers.
        steps = [1, 2, 5, 10] if 10 <= high - low < 25 else [1, 2, 2.5, 5, 10]
        for gaps in range(most - 1, most + 3):
            candidates = _round_values(low, high, gaps, steps)
            if np.count_nonzero((candidates >= low) & (candidates <= high)) > 1:  # One is no scale.
                break
    else:
        top = np.ceil(np.log10(max(abs(low), abs(high), 1e-290)))
        bottom = np.floor(np.log10(low)) if low > 0 else top - 4
        decades = 10.0 ** np.arange(top, bottom - 1, -1)
        candidates = np.append(0.0, np.outer(np.outer(_LEADING_DIGITS, decades), [1, -1]))
    if not measure.power.increasing:
        candidates = candidates[candidates <= 1.1 * high]
    shares, gap = axis.shares(measure.power.to_axis(candidates)), 0.9 / most
    taken: list[int] = []
    for index in np.flatnonzero((shares >= 0) & (shares <= 1)).tolist():
        if all(abs(shares[index] - shares[other]) >= gap for other in taken):
            taken.append(index)
    values = np.sort(candidates[taken])
    largest = np.abs(values).max(initial=0)
    return measure.power.to_axis(values), [_tick_label(value, largest) for value in values]


def _round_values(low: float, high: float, most_gaps: int, steps: Sequence[float]) -> Floats:
    """Multiples of the least round step that covers the range in `most_gaps` steps."""
    least = max(high - low, 1e-12 * abs(high), 1e-290) / max(most_gaps, 1)
    decade = 10.0 ** np.floor(np.log10(least))
    step = next(step * decade for step in steps if step * decade >= least * (1 - 1e-9))
    return np.arange(np.floor(low / step), np.ceil(high / step) + 1) * step


def _date_ticks(axis: Axis, most: int) -> tuple[Floats, list[str]]:
    """Positions are days since 1970."""
    low, high = (pd.Timestamp(np.datetime64(int(_DAY * day), "s")) for day in (axis.low, axis.high))
    least = (axis.high - axis.low) * _DAY / max(most - 2, 4)
    if fitting := [step for step in _DATE_STEPS if step[0] >= least]:
        seconds, step, pattern = fitting[0]
        start = low.floor(step) if seconds < _MONTH else low.normalize().replace(month=1, day=1)
        moments = pd.date_range(start, high, freq=step, unit="s")
    else:
        years = _round_values(low.year, max(high.year, low.year + most), most - 1, [1, 2, 5, 10])
        moments, pattern = pd.DatetimeIndex((years - 1970).astype(int).astype("M8[Y]")), "%Y"
    moments = moments[(moments >= low) & (moments <= high)]
    return moments.as_unit("s").to_numpy().astype(float) / _DAY, list(moments.strftime(pattern))


def _tick_label(value: float, largest: float) -> str:
    """Years get no comma, and millions get a letter where that loses no digit.

    >>> _tick_label(2005, 2010), _tick_label(5000, 20000), _tick_label(-2.5e6, 5e6)
    ('2005', '5,000', '−2.5M')
    """
    text = f"{value + 0.0:,.12g}" if largest >= 1e4 else f"{value + 0.0:.12g}"
    for size, letter in ((1e6, "M"), (1e9, "B")):
        if size <= abs(value) < 1000 * size and len(short := f"{value / size:.12g}") <= 5:
            text = short + letter
    return with_minus(text)


def shorten(text: str, most: int) -> str:
    """Cut a long label in the middle, since labels often differ only at one end."""
    if len(text) <= most:
        return text
    return f"{text[: most - most // 3 - 1]}…{text[len(text) - most // 3 :]}"
