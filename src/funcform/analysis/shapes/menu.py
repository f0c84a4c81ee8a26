"""The shapes that a column allows, as functions on its cells."""

from functools import cached_property

import numpy as np

from funcform.analysis.shapes.rungs import defensible_powers, unasked_price
from funcform.analysis.shapes.shape import SURCHARGES, Shape, roundest
from funcform.analysis.shapes.source import MOST_CODES, Source
from funcform.data.aliases import Floats
from funcform.formula.bases import spline_knots
from funcform.formula.expression import Date, Expression, call
from funcform.formula.parsing import Term
from funcform.formula.powers import IDENTITY, LOG, Power

SPLINE_DFS = (2, 3, 4, 5, 6, 7, 8, 10)
# Splines with no knots, and their surcharges. They swing more than `ns` does past the data.
_POLYNOMIALS = {2: 4.0, 3: 7.0}
_SHORT_TAIL = 2.7
# How much evener the values must lie on a log or a root scale, for a spline to be laid along it.
_SCALE_COSTS = {1.0: 0.0, 0.0: 2.0, 0.5: 2.3}
_GENTLE_DF = 4
_FEW_VALUES = 7
_ROWS_FOR_A_LEVEL = 3
_ROWS_FOR_A_DF = 6


class Menu:
    def __init__(self, source: Source) -> None:
        self.source, n_cells = source, len(source.counts)
        self.is_measured = not source.is_factor and not source.is_label
        """Whether the distances between its values mean anything."""
        is_whole = (
            self.is_measured and not source.is_date and n_cells <= MOST_CODES and source.is_whole
        )
        self._is_count = is_whole and source.high - source.low < 1.25 * n_cells
        """Whether it runs through a few whole numbers, as codes do."""
        self.has_levels = not self.is_measured or (
            (self._is_count or (is_whole and n_cells <= _FEW_VALUES))
            and n_cells > 2
            and source.counts.min() >= _ROWS_FOR_A_LEVEL
        )
        self.has_curves = self.is_measured and n_cells > 4

    @cached_property
    def levels(self) -> Shape:
        if self.source.is_factor:
            return Shape("levels", (self.source.column,))
        return Shape("levels", (call("factor", self.source.column),), SURCHARGES["levels"])

    @cached_property
    def line(self) -> Shape:
        return Shape("line", (self.source.column,), trend=self.source.column)

    @property
    def plain(self) -> Shape:
        """The column as it stands: a line, or its levels."""
        return self.line if self.is_measured else self.levels

    @cached_property
    def powers(self) -> list[Power]:
        source = self.source
        if source.is_date or source.period or len(source.counts) < 3:
            return [IDENTITY]
        powers = defensible_powers(source.low, source.high)
        if len(source.counts) > _FEW_VALUES:
            return powers
        # Any power would pass through so few values. Doses that double are the one usual case.
        return [p for p in powers if p == IDENTITY or (p == LOG and not self._is_count)]

    @cached_property
    def simple(self) -> list[Shape]:
        raised = (
            (power.variable(self.source.name), unasked_price(power)) for power in self.powers[1:]
        )
        return [self.line, *(Shape("power", (each,), cost, each) for each, cost in raised)]

    @cached_property
    def trends(self) -> Floats:
        """The line, then each other power."""
        return _standardised(np.array([p.forward(self.source.centres) for p in self.powers]))

    @cached_property
    def splines(self) -> tuple[dict[Shape, int], Floats]:
        """Each spline with its df, and the columns of all of them, padded to one width."""
        source, (power, tail) = self.source, self._evenest_scale()
        ordered, inner = power.forward(source.ordered), power.variable(source.name)
        most = min(len(source.counts) // 2, max(len(ordered) // _ROWS_FOR_A_DF, 2))
        dfs = [df for df in SPLINE_DFS if df <= most]
        # Truncated powers span what `ns` does, and are far quicker to write out.
        x = (power.forward(source.centres) - ordered[0]) / (ordered[-1] - ordered[0])
        knots = np.ones((len(dfs), max(dfs, default=1)))
        for row, df in zip(knots, dfs, strict=True):
            inside = (spline_knots(ordered, df) - ordered[0]) / (ordered[-1] - ordered[0])
            row[:df] = [inside[-1], 0.0, *inside[:-1]]
        cubes = np.maximum(x - knots[..., None], 0.0)
        cubes *= cubes * cubes / np.maximum(1 - knots, 1e-12)[..., None]
        cubes[:, 1:] -= cubes[:, :1] * (knots[:, 1:, None] < 1)
        cubes[:, 0] = x
        # Past two coefficients a spline is harder to explain than a hinge, and must lose a tie.
        cost = SURCHARGES["spline"]
        curves = [(call("ns", inner, df), df, cost + (df if df > 2 else 0)) for df in dfs]
        degrees = [
            degree
            for degree in _POLYNOMIALS
            if degree <= most and power == IDENTITY and tail < _SHORT_TAIL
        ]
        polynomials = np.zeros((len(degrees), *cubes.shape[1:]))
        for columns, degree in zip(polynomials, degrees, strict=True):
            columns[:degree] = np.cumprod(np.broadcast_to(x - 0.5, (degree, len(x))), axis=0)
            curves.append((call("poly", inner, degree), degree, _POLYNOMIALS[degree]))
        shapes = {Shape("spline", (curve,), cost, inner): df for curve, df, cost in curves}
        return shapes, _standardised(np.concatenate([cubes, polynomials]))

    def _evenest_scale(self) -> tuple[Power, float]:
        """The scale to lay a spline along, and how many sds from the mean the values reach on it.

        A curve is least sure in a long tail, and there it runs on past the data.
        """
        shares = self.source.counts / self.source.counts.sum()
        centred = self.trends - (self.trends @ shares)[:, None]
        centred /= np.sqrt(np.square(centred) @ shares)[:, None]
        tails, skews = np.abs(centred).max(axis=1), np.abs((centred * centred * centred) @ shares)
        costs = [_SCALE_COSTS.get(power.exponent, np.inf) for power in self.powers]
        best = int(np.argmin(tails + 1.5 * skews + costs))
        return self.powers[best], tails[best]

    def bends(self) -> dict[Term, Floats]:
        """Columns that would let a line follow any gentle curve."""
        shapes, columns = self.splines
        gentle = [
            (at, shape, df) for at, (shape, df) in enumerate(shapes.items()) if df == _GENTLE_DF
        ]
        return {
            s.variables: columns[at, :df].take(self.source.cells, axis=1) for at, s, df in gentle
        }

    def place(self, low: float, high: float, near: float) -> Expression | float:
        """A round place for a break."""
        if self.source.is_date and high - low >= 1:
            first, last = np.array([np.ceil(low), np.floor(high)]).astype("datetime64[D]")
            starts = (last.astype(f"datetime64[{unit}]").astype(last.dtype) for unit in "YM")
            return Date(
                float(next((day.astype(int) for day in starts if day >= first), round(near)))
            )
        return Date(near) if self.source.is_date else roundest(low, high, near)


def _standardised(columns: Floats) -> Floats:
    columns = columns - columns.mean(axis=-1, keepdims=True)
    sizes = np.abs(columns).max(axis=-1, keepdims=True)
    return columns / np.where(sizes > 0, sizes, 1.0)
