"""Cut each level's x at some knots, and sum the rows within each such cell.

A linear spline is straight within a cell, so a few sums for each cell stand for all the rows.
Arrays run over levels, then segments, then the two coefficients of a line in u, which is x
standardised within its level.
"""

from functools import cached_property

import numpy as np

from funcform.analysis.checking.check_rows import CheckRows
from funcform.data.aliases import Bools, Floats, Ints
from funcform.formula.matrix import sums_by
from funcform.model.cross_products import total_squares, weighted

# A level's own knots are evenly spaced within this many standard deviations of its mean.
_REACH = 2.2
_FEW_KNOTS = 16


class Cells:
    """Each level has knots of its own, unless `nodes` gives them all the same: ends included."""

    def __init__(self, rows: CheckRows, nodes: Floats | None = None) -> None:
        self.rows, self.shared_nodes, n_levels = rows, nodes, len(rows.levels)
        self.shares_knots = nodes is not None
        self._standardise_x()
        if nodes is None:
            n_segments = _segment_count(len(rows.y) / n_levels)
            edges = np.arange(n_segments + 1) * (2 * _REACH / n_segments) - _REACH
            self.nodes = edges[None].repeat(n_levels, axis=0)
            position = self.u * (n_segments / (2 * _REACH))
            position += n_segments / 2
            self.cell: Ints = position.clip(0, n_segments - 1, out=position).astype(np.intp)
        else:
            self.nodes = (nodes - self.mean[:, None]) / self.sd[:, None]
            self.cell = _segments(rows.x, nodes[1:-1])
        self.grid = n_levels, self.nodes.shape[1] - 1
        if n_levels > 1:
            self.cell += rows.codes * self.grid[1]
        self.counts = self._sum(None)
        self.moments = self.moments_of(rows.weights)

        # Rounding must not give a constant response a spread.
        self.y = rows.y - rows.y[0]
        self.y -= self.weighted(self.y).sum() / self.level_weights.sum()
        self._sum_columns()

    def _standardise_x(self) -> None:
        x, weights = self.rows.x, self.rows.weights
        self.low, self.high = self.rows.x_ends
        self.level_weights = self._by_level(weights)
        mean = self._by_level(self.weighted(x)) / self.level_weights
        self.mean = np.where(self.low < self.high, mean, self.low)
        self.u = x - self._each_row(self.mean)
        squares = self._by_level(self.weighted(np.square(self.u)))
        self.sd = np.where(squares > 0, np.sqrt(squares / self.level_weights), 1.0)
        self.u /= self._each_row(self.sd)

    def _by_level(self, values: Floats | None) -> Floats:
        if len(self.rows.levels) == 1:
            return np.array([len(self.rows.x) if values is None else values.sum()], dtype=float)
        return sums_by(self.rows.codes, values, len(self.rows.levels))

    def _each_row(self, by_level: Floats) -> Floats:
        return by_level if len(by_level) == 1 else by_level.take(self.rows.codes)

    def _sum_columns(self) -> None:
        """Sum the other terms' columns, then y, with 1 and u in each cell and with one another."""
        others, weighted_y = self.rows.others, self.weighted(self.y)
        self.sums = np.empty((*self.grid, 2, others.n_columns + 1))
        self.sums[..., 0, -1] = self._sum(weighted_y)
        self.sums[..., 1, -1] = self._sum(weighted_y * self.u)
        self.gram = np.full((others.n_columns + 1,) * 2, weighted_y @ self.y)
        if others.n_columns:
            for power, values in enumerate([np.ones(len(self.u)), self.u]):
                sums = others.sums_by(self.cell, self.counts.size, self.weighted(values))
                self.sums[:, :, power, :-1] = sums.T.reshape(*self.grid, -1)
            self.gram[:-1, :-1] = others.gram(self.rows.weights)
            self.gram[-1, :-1] = self.gram[:-1, -1] = others.transposed_times(weighted_y)

    def _sum(self, values: Floats | None) -> Floats:
        return sums_by(self.cell, values, self.grid[0] * self.grid[1]).reshape(self.grid)

    @cached_property
    def total(self) -> float:
        """The sum of squares that sizes are shares of: y's or, with a link, a latent response's."""
        rows, own = self.rows, float(self.gram[-1, -1])
        if rows.eta is None:
            return own
        # The column under check may spread the rows further than the fit's own terms do.
        terms = total_squares(rows.fit.problem.less_offset(rows.eta), rows.weights)
        return (
            max(rows.fit.scale.sd**2 * self.level_weights.sum(), terms)
            if np.ptp(rows.fit.y)
            else 0.0
        )

    @property
    def sd_y(self) -> float:
        return float(np.sqrt(self.total / self.level_weights.sum()))

    @cached_property
    def compared(self) -> Bools:
        """For each level, whether its range of x meets another's."""
        begun = np.searchsorted(np.sort(self.low), self.high, "right")
        return begun - np.searchsorted(np.sort(self.high), self.low) > 1

    def weighted(self, values: Floats) -> Floats:
        return weighted(values, self.rows.weights)

    def moments_of(self, values: Floats | None) -> Floats:
        """For each cell, the 2×2 sums of `values` times 1, u and u²."""
        once, moments = weighted(self.u, values), np.empty((*self.grid, 2, 2))
        moments[..., 0, 0] = self.counts if values is None else self._sum(values)
        moments[..., 0, 1] = moments[..., 1, 0] = self._sum(once)
        moments[..., 1, 1] = self._sum(once * self.u)
        return moments

    def at_rows(self, *coefficients: Floats) -> Floats:
        """Each row's value of its cell's polynomial in u, whose constant comes first."""
        values = coefficients[-1].take(self.cell)
        for coefficient in reversed(coefficients[:-1]):
            values *= self.u
            values += coefficient.take(self.cell)
        return values

    def adjusted_sums(self, coef: Floats) -> Floats:
        """The sums of y less the other terms, at these coefficients."""
        return self.sums[..., -1] - self.sums[..., :-1] @ coef


def _segments(x: Floats, knots: Floats) -> Ints:
    """How many knots each x has reached. For a few, comparing beats searching."""
    if len(knots) > _FEW_KNOTS:
        return np.searchsorted(knots, x, side="right")
    return np.add.reduce(x >= knots[:, None], dtype=np.uint8).astype(np.intp)


def _segment_count(rows_per_level: float) -> int:
    """More rows can show finer bends. An even count keeps a knot at the mean, inside any range."""
    return 2 + 2 * sum(rows_per_level > rows for rows in (20, 300, 3000))
