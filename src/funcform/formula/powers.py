"""The ladder of powers, for formulas, searches, axes and sliders alike."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from funcform.data.aliases import Bools, Floats
from funcform.errors import FuncformError
from funcform.formula.expression import Column, Expression, call
from funcform.text import listing

# Each rung's exponent, its label on a slider, and its spelling in a formula.
_RUNGS: dict[float, tuple[str, Callable[[Expression], Expression]]] = {
    -2.0: ("−2", lambda x: call("I", call("/", 1, call("^", x, 2)))),
    -1.0: ("−1", lambda x: call("I", call("/", 1, x))),
    -0.5: ("−½", lambda x: call("I", call("/", 1, call("sqrt", x)))),
    0.0: ("log", lambda x: call("log", x)),
    1 / 3: ("⅓", lambda x: call("I", call("^", x, call("", call("/", 1, 3))))),
    0.5: ("½", lambda x: call("sqrt", x)),
    1.0: ("1", lambda x: x),
    2.0: ("2", lambda x: call("I", call("^", x, 2))),
    3.0: ("3", lambda x: call("I", call("^", x, 3))),
}


@dataclass(frozen=True)
class Power:
    """Raising to a power, where 0 stands for the logarithm."""

    exponent: float

    @property
    def label(self) -> str:
        return _RUNGS[self.exponent][0]

    @property
    def increasing(self) -> bool:
        return self.exponent >= 0

    @property
    def _takes_any_sign(self) -> bool:
        return self.exponent > 0 and self.exponent % 2 == 1

    def text(self, column: str) -> str:
        """The transformed column as a formula spells it.

        >>> Power(-1).text("dist"), Power(0).text("unit price")
        ('I(1/dist)', 'log(`unit price`)')
        """
        return str(self.variable(column))

    def variable(self, column: str) -> Expression:
        """The transformed column as a formula's variable."""
        return _RUNGS[self.exponent][1](Column(column))

    def allows(self, values: Floats) -> Bools:
        """Where the power is defined and can be undone, which rules out squaring negatives."""
        if self._takes_any_sign:
            return ~np.isnan(values)
        return values >= 0 if self.exponent > 0 else values > 0

    def forward(self, values: Floats) -> Floats:
        """The values as a formula computes them: not finite where they are undefined."""
        if self.exponent == 1:
            return values
        with np.errstate(all="ignore"):
            if self.exponent == 0:
                return np.log(values)
            # NumPy's general power is several times slower than roots and products.
            size = abs(self.exponent)
            raised = values * values * values if size == 3 else values**size
            return raised if self.increasing else 1 / raised

    def reaches(self, transformed: Floats) -> Bools:
        """Where a transformed value is the power of some allowed value."""
        return ~np.isnan(transformed) if self.exponent == 0 else self.allows(transformed)

    def inverse(self, transformed: Floats) -> Floats:
        """Undo the power. A value that it never reaches gives the nearest limit, 0 or infinity."""
        with np.errstate(all="ignore"):
            if self.exponent == 0:
                return np.exp(transformed)
            if self._takes_any_sign:
                return np.sign(transformed) * np.abs(transformed) ** (1 / self.exponent)
            return np.abs(np.maximum(transformed, 0.0)) ** (1 / self.exponent)

    def log_slope(self, values: Floats) -> Floats:
        """The log of the derivative's size. Its sum over the rows is the log Jacobian."""
        if self.exponent == 1:
            return np.zeros_like(values)
        with np.errstate(divide="ignore"):
            return np.log(abs(self.exponent) or 1) + (self.exponent - 1) * np.log(
                np.abs(off_zero(values))
            )

    def to_axis(self, values: Floats) -> Floats:
        """Positions along an axis, where larger stays further along. NaN where not allowed."""
        if self.exponent == 1:
            return values
        positions = self.forward(values) if self.increasing else -self.forward(values)
        allowed = self.allows(values)
        return positions if allowed.all() else np.where(allowed, positions, np.nan)

    def from_axis(self, positions: Floats) -> Floats:
        """The values that stand at positions along an axis."""
        return self.inverse(positions if self.increasing else -positions)


@dataclass(frozen=True)
class _Log1p(Power):
    """The logarithm of one more, which stands in for that rung where there are zeros."""

    @property
    def label(self) -> str:
        return "log1p"

    def variable(self, column: str) -> Expression:
        return call("log1p", Column(column))

    def allows(self, values: Floats) -> Bools:
        return values > -1

    def forward(self, values: Floats) -> Floats:
        return super().forward(values + 1)

    def inverse(self, transformed: Floats) -> Floats:
        return super().inverse(transformed) - 1

    def log_slope(self, values: Floats) -> Floats:
        return super().log_slope(values + 1)


def off_zero(values: Floats) -> Floats:
    """Zeros moved to where a square root's slope is its mean from 0 to the next value.

    A root is infinitely steep at 0 itself, which would give it an infinite likelihood.
    """
    if values.all() or not values.any():
        return values
    return np.where(values == 0, np.abs(values[values != 0]).min() / 4, values)


LOG1P = _Log1p(0.0)
LADDER = tuple(Power(exponent) for exponent in _RUNGS)
LOG, IDENTITY = Power(0.0), Power(1.0)


def as_power(value: float | str | Power) -> Power:
    """The rung of the ladder that an exponent or the word "log" names.

    >>> as_power("log").exponent, as_power(0.333).label
    (0.0, '⅓')
    """
    for rung in LADDER:
        near = isinstance(value, int | float | np.number) and abs(value - rung.exponent) < 0.005
        if near or value in (rung, rung.label):
            return rung
    raise FuncformError(
        f"{value!r} is not on the ladder of powers. Use "
        f"{listing(['-2', '-1', '-1/2', '0 (log)', '1/3', '1/2', '1', '2', '3'], 9, 'or')}."
    )
