"""Fit flat, straight and bent lines to each level, beside a fit's other terms.

Each level's x is cut into a few segments. Every shape is straight within such a cell, so a few
sums for each cell stand for all the rows, and the work grows only in step with the levels.
Arrays run over levels, then segments, then the two coefficients of a line in standardised x.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcform.analysis.checking.check_rows import CheckRows
from funcform.data.aliases import Bools, Floats, Ints
from funcform.model.cross_products import find_basis, inverse_roots, weighted

ROWS_BESIDE_KNOT = 4
# Knots are evenly spaced within this many standard deviations of each level's mean.
_REACH = 2.2


@dataclass(frozen=True, eq=False)
class Basis:
    """Orthonormal functions of x: a set for each level, or one set that all the levels share."""

    functions: Floats
    shared: bool

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(self.functions.any(axis=(0, 1, 2) if self.shared else (1, 2))))

    def effects(self, sums: Floats) -> Floats:
        """The coordinates of columns, given their weighted sums with 1 and x in each cell."""
        n_levels, _, _, width = self.functions.shape
        n_sets = 1 if self.shared else n_levels
        functions = self.functions.reshape(n_sets, -1, width)
        return functions.mT @ sums.reshape(n_sets, functions.shape[1], -1)


@dataclass(frozen=True, eq=False)
class Shape:
    """A form for the levels' lines, fitted together with some of the other terms."""

    bases: tuple[Basis, ...]
    coef: Floats
    """The coefficients of the other terms."""
    rss: float
    rank: int

    @property
    def own_rank(self) -> int:
        return sum(basis.rank for basis in self.bases)

    @cached_property
    def leverage(self) -> Floats:
        """Each cell's quadratic form in (1, x) for a row's leverage over its weight."""
        return np.sum([basis.functions @ basis.functions.mT for basis in self.bases], axis=0)

    def lines(self, sums: Floats) -> Floats:
        """The line in each cell, when this shape is fitted to the column that has these sums."""
        parts = [basis.functions @ basis.effects(sums)[:, None] for basis in self.bases]
        return np.sum(parts, axis=0)[..., 0]


class Cells:
    """The sums of a check's rows, from which any shape can be fitted."""

    def __init__(self, rows: CheckRows) -> None:
        self.rows, codes, weights = rows, rows.codes, rows.weights
        n_levels = len(rows.levels)
        self.low, self.high = np.full(n_levels, np.inf), np.full(n_levels, -np.inf)
        np.minimum.at(self.low, codes, rows.x)
        np.maximum.at(self.high, codes, rows.x)
        self.level_weights = np.bincount(codes, weights)
        self._standardise_x()

        n_knots = _knot_count(len(codes) / n_levels)
        self.edges = np.linspace(-_REACH, _REACH, n_knots + 2)
        position = self.u * ((n_knots + 1) / (2 * _REACH))
        position += (n_knots + 1) / 2
        self.cell = position.clip(0, n_knots, out=position).astype(np.intp)
        self.cell += codes * (n_knots + 1)
        self.grid = n_levels, n_knots + 1
        self.counts = self._sum(None)
        self.moments = self.moments_of(weights)

        # Rounding must not give a constant response a spread.
        self.y = rows.y - rows.y[0]
        self.y -= np.average(self.y, weights=weights)
        self._sum_columns()

    def _standardise_x(self) -> None:
        codes, x = self.rows.codes, self.rows.x
        mean = np.bincount(codes, self.weighted(x)) / self.level_weights
        self.mean = np.where(self.low < self.high, mean, self.low)
        self.u = x - self.mean.take(codes)
        squares = np.bincount(codes, self.weighted(np.square(self.u)))
        self.sd = np.where(squares > 0, np.sqrt(squares / self.level_weights), 1.0)
        self.u /= self.sd.take(codes)

    def _sum_columns(self) -> None:
        """Sum the other terms' columns, then y, with 1 and x in each cell and with one another."""
        others, weighted_y = self.rows.others, self.weighted(self.y)
        self.total = float(weighted_y @ self.y)
        self.sums = np.empty((*self.grid, 2, others.n_columns + 1))
        self.sums[..., -1] = np.stack([self._sum(weighted_y), self._sum(weighted_y * self.u)], -1)
        self.gram = np.full((others.n_columns + 1,) * 2, self.total)
        if others.n_columns:
            for power, values in enumerate([np.ones(len(self.u)), self.u]):
                sums = others.sums_by(self.cell, self.counts.size, self.weighted(values))
                self.sums[:, :, power, :-1] = sums.T.reshape(*self.grid, -1)
            self.gram[:-1, :-1] = others.gram(self.rows.weights)
            self.gram[-1, :-1] = self.gram[:-1, -1] = others.transposed_times(weighted_y)

    def _sum(self, values: Floats | None) -> Floats:
        sums = np.bincount(self.cell, values, self.grid[0] * self.grid[1])
        return sums.reshape(self.grid).astype(float)

    def weighted(self, values: Floats) -> Floats:
        return weighted(values, self.rows.weights)

    def moments_of(self, values: Floats | None) -> Floats:
        """For each cell, the 2×2 sums of `values` times 1, x and x²."""
        once = self.u if values is None else values * self.u
        zeroth = self.counts if values is None else self._sum(values)
        first, second = self._sum(once), self._sum(once * self.u)
        return np.stack([zeroth, first, first, second], axis=-1).reshape(*self.grid, 2, 2)

    def at_rows(self, polynomials: Floats, rows: Ints | slice = slice(None)) -> Floats:
        """Each row's value of its cell's polynomial in x, whose constant comes first."""
        cell, u = self.cell[rows], self.u[rows]
        values = polynomials[..., -1].take(cell)
        for power in reversed(range(polynomials.shape[-1] - 1)):
            values *= u
            values += polynomials[..., power].take(cell)
        return values

    def largest(self, lines: Floats) -> float:
        """The largest size that the cells' lines reach where their levels have rows."""
        edges = np.concatenate([[-np.inf], self.edges[1:-1], [np.inf]])
        low, high = (((end - self.mean) / self.sd)[:, None] for end in (self.low, self.high))
        ends = np.stack([edges[:-1].clip(low, high), edges[1:].clip(low, high)])
        return float(np.abs(lines[..., 0] + lines[..., 1] * ends)[:, self.counts > 0].max())

    def adjusted_sums(self, coef: Floats) -> Floats:
        """The sums of y less the other terms, at these coefficients."""
        return self.sums @ np.append(-coef, 1.0)

    def flat(self, others: Bools) -> Shape:
        """A constant for each level."""
        return self._fit([self._basis(self._straight()[..., :1])], others)

    def straight(self, others: Bools) -> Shape:
        """A line for each level."""
        return self._fit([self._basis(self._straight())], others)

    def bent(self, others: Bools) -> Shape:
        """A line for each level, which may turn at each knot that has rows on both sides."""
        knots, below = self.edges[1:-1], self.counts.cumsum(axis=1)
        usable = np.minimum(below, below[:, -1:] - below)[:, :-1] >= ROWS_BESIDE_KNOT
        past = np.tri(len(knots) + 1, len(knots), -1)
        hinges = np.stack([-knots * past, past], axis=1) * usable[:, None, None]
        return self._fit([self._basis(np.concatenate([self._straight(), hinges], -1))], others)

    def parallel(self, others: Bools, compared: Bools) -> Shape:
        """One slope for the `compared` levels. The rest keep their own lines."""
        own, pooled = self._straight(), compared[:, None, None]
        slope = own[..., 1:] * (pooled * self.sd[:, None, None])[..., None]
        own[..., 1] *= ~pooled
        return self._fit([self._basis(own), self._basis(slope, shared=True)], others)

    def single(self, others: Bools, compared: Bools) -> Shape:
        """One line for the `compared` levels. The rest keep their own."""
        line, pooled = self._straight(), compared[:, None, None, None]
        middle = np.average(self.mean, weights=self.level_weights)
        line[:, :, 0, 1], line[:, :, 1, 1] = (self.mean - middle)[:, None], self.sd[:, None]
        own = self._basis(self._straight() * ~pooled)
        return self._fit([own, self._basis(line * pooled, shared=True)], others)

    def _straight(self) -> Floats:
        return np.tile(np.eye(2), (*self.grid, 1, 1))

    def _basis(self, functions: Floats, shared: bool = False) -> Basis:
        gram = Basis(functions, shared).effects(self.moments @ functions)
        norms = np.sqrt(gram.diagonal(axis1=1, axis2=2))
        scale = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)[..., None]
        root = scale * inverse_roots(gram * scale * scale.mT)
        return Basis(functions @ root[:, None], shared)

    def _fit(self, bases: list[Basis], others: Bools) -> Shape:
        """Fit the chosen other columns to what the bases leave of y (Frisch, Waugh and Lovell)."""
        left = self.gram.copy()
        for basis in bases:
            effects = basis.effects(self.sums).reshape(-1, len(left))
            left -= effects.T @ effects
        coef, rank = np.zeros(len(others)), sum(basis.rank for basis in bases)
        chosen = np.flatnonzero(others)
        found = find_basis(left[np.ix_(chosen, chosen)], self.gram.diagonal()[chosen])
        coef[chosen] = found.coefficients(left[chosen, -1])
        rank += found.rank
        return Shape(tuple(bases), coef, max(left[-1, -1] - left[-1, :-1] @ coef, 0.0), rank)


def _knot_count(rows_per_level: float) -> int:
    """More rows can show finer bends. An odd count keeps a knot at the mean, inside any range."""
    return 1 + 2 * int(np.searchsorted([20, 300, 3000], rows_per_level))
