"""A shape for one column, and what it costs to explain."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from funcform.formula.expression import Expression

Kind: TypeAlias = Literal["none", "line", "power", "hinge", "step", "cycle", "spline", "levels"]

_DESCRIPTIONS: dict[Kind, str] = {
    "none": "adds too little to tell from luck, or to matter",
    "line": "is a straight line",
    "power": "is straight on another scale",
    "hinge": "changes slope",
    "step": "jumps",
    "cycle": "repeats",
    "spline": "follows a curve",
    "levels": "has a constant for each level",
}
_MOST_FOR_USUAL_POWER = 4.0

SURCHARGES: dict[Kind, float] = {
    "hinge": 5.0,
    "step": 12.0,
    "cycle": 2.0,
    "spline": 3.0,
    "levels": 2.0,
}
"""Deviance beyond the coefficients' price: for the search for a place, and for the explaining."""


@dataclass(frozen=True)
class Shape:
    kind: Kind
    variables: tuple[Expression, ...] = ()
    surcharge: float = field(default=0.0, compare=False)
    trend: Expression | None = field(default=None, compare=False)
    """The line or power that is part of it, which an interaction may take alone."""
    is_seasonal: bool = field(default=False, compare=False)
    """Whether it has waves of the calendar, or too many for a wandering series to mimic."""

    @property
    def text(self) -> str:
        return " + ".join(map(str, self.variables))

    def describe(self) -> str:
        """What a column of this shape does, to follow its name."""
        has_trend = self.kind in ("step", "cycle") and len(self.variables) > 1
        return _DESCRIPTIONS[self.kind] + (" on top of a trend" if has_trend else "")

    @property
    def is_simple(self) -> bool:
        """Whether it takes one coefficient at most, and no place to be found."""
        return self.kind in ("none", "line", "power")

    @property
    def is_odd(self) -> bool:
        """Whether it is a power other than a logarithm or a square root."""
        return self.kind == "power" and self.surcharge > _MOST_FOR_USUAL_POWER

    @property
    def is_plain(self) -> bool:
        """Whether it can be the side of an interaction by which a curve on the other changes."""
        return self.is_simple or self.kind == "levels"

    @property
    def has_baseline(self) -> bool:
        """Whether R codes some of it as a factor."""
        return self.kind in ("levels", "step")

    def side(self, whole: bool, against_baseline: bool) -> tuple[Expression, ...]:
        """Its variables in an interaction; none if it cannot take that part.

        A factor's coding needs the other side to be a term, and not merely within one.
        """
        if whole:
            # A jump that changes from row to row is past explaining.
            return () if self.kind == "step" and self.trend else self.variables
        is_usable = self.trend in self.variables or not against_baseline
        return (self.trend,) if self.trend is not None and is_usable else ()


NOTHING = Shape("none")


def roundest(low: float, high: float, near: float) -> float:
    """The number with fewest digits from `low` to `high`; of several, the nearest to `near`.

    >>> roundest(0.96, 1.03, 0.97), roundest(33, 47, 46), roundest(3.41, 3.58, 3.45)
    (1.0, 40.0, 3.5)
    """
    top = int(np.ceil(np.log10(max(abs(low), abs(high), 1e-300))))
    for power in range(top + 1, top - 13, -1):
        for step in 10.0**power, 5 * 10.0 ** (power - 1):
            first, last = np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9)
            if first <= last:
                return float(f"{min(max(round(near / step), first), last) * step + 0.0:.13g}")
    return near
