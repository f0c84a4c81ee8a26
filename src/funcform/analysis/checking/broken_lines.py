"""Fit flat lines, straight lines and linear splines to a check's cells, beside the other terms.

A function of x is held as its line in each cell, so a set of functions is an array over levels,
segments, the line's two coefficients, and the functions.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcform.analysis.checking.cells import Cells
from funcform.data.aliases import Bools, Floats
from funcform.model.cross_products import find_basis, inverse_roots

ROWS_BESIDE_KNOT = 4


@dataclass(frozen=True, eq=False)
class LineBasis:
    """Orthonormal functions of x: a set for each level, or one set that all the levels share."""

    functions: Floats
    shared: bool = False

    @cached_property
    def rank(self) -> int:
        return int(np.count_nonzero(self.functions.any(axis=(0, 1, 2) if self.shared else (1, 2))))

    def coordinates(self, sums: Floats) -> Floats:
        """The coordinates of columns, given their weighted sums with 1 and u in each cell."""
        n_levels, _, _, width = self.functions.shape
        n_sets = 1 if self.shared else n_levels
        functions = self.functions.reshape(n_sets, -1, width)
        return functions.mT @ sums.reshape(n_sets, functions.shape[1], -1)

    def project(self, sums: Floats) -> Floats:
        """Those columns' least-squares lines in each cell."""
        return self.functions @ self.coordinates(sums)[:, None]


class BrokenLines:
    """The least-squares fit of y on some orthogonal bases, and on the `chosen` other columns.

    Those columns are fitted to what the bases leave (the Frisch–Waugh–Lovell theorem).
    """

    def __init__(self, cells: Cells, bases: list[LineBasis], chosen: Bools | None) -> None:
        self.cells, self.bases, left = cells, bases, cells.gram
        for basis in bases:
            coordinates = basis.coordinates(cells.sums).reshape(-1, len(left))
            left = left - coordinates.T @ coordinates
        # A column with a size of 0 is never taken into a basis.
        sizes = cells.gram.diagonal()[:-1]
        self.others = find_basis(left[:-1, :-1], sizes if chosen is None else sizes * chosen)
        self.coef = self.others.coefficients(left[:-1, -1])
        self.rss = max(float(left[-1, -1] - left[-1, :-1] @ self.coef), 0.0)
        self.own_rank = sum(basis.rank for basis in bases)
        self.rank = self.own_rank + self.others.rank

    @cached_property
    def leverage(self) -> Floats:
        """Each cell's quadratic form in (1, u) for the bases' leverage over a row's weight."""
        return sum((basis.functions @ basis.functions.mT for basis in self.bases), np.zeros(1))

    def lines(self, coef: Floats) -> Floats:
        """The line in each cell, when the bases are fitted to y less the other terms at `coef`."""
        sums = self.cells.adjusted_sums(coef)
        return sum((basis.project(sums)[..., 0] for basis in self.bases), np.zeros(1))

    @cached_property
    def residuals(self) -> Floats:
        cells, lines = self.cells, self.lines(self.coef)
        fitted = cells.at_rows(lines[..., 0], lines[..., 1])
        if self.others.rank:
            fitted += cells.rows.others.times(self.coef)
        return np.subtract(cells.y, fitted, out=fitted)


def flat(cells: Cells, chosen: Bools | None = None) -> BrokenLines:
    """A constant for each level."""
    return BrokenLines(cells, [LineBasis(_own_lines(cells)[..., :1])], chosen)


def straight(cells: Cells) -> BrokenLines:
    """A line for each level."""
    return BrokenLines(cells, [LineBasis(_own_lines(cells))], None)


def bent(cells: Cells) -> BrokenLines:
    """A linear spline for each level."""
    bases = [_own_splines(cells)]
    if cells.shares_knots and cells.compared.any():
        # A level may have too few rows for a knot that the levels together can use.
        bases.append(_shared_basis(cells, bases[0], curved=True))
    return BrokenLines(cells, bases, None)


def pooled(cells: Cells, chosen: Bools, curved: bool, own_heights: bool) -> BrokenLines:
    """One line, or one spline on shared knots, for the levels that can be compared.

    The other levels keep their own.
    """
    lines = _own_lines(cells)
    own = _own_splines(cells).functions if curved and not cells.compared.all() else lines
    own = np.where(cells.compared[:, None, None, None], 0.0, own)
    if own_heights:
        own[cells.compared, ..., 0] = lines[cells.compared, ..., 0]
    return BrokenLines(
        cells, [LineBasis(own), _shared_basis(cells, LineBasis(own), curved)], chosen
    )


def _own_splines(cells: Cells) -> LineBasis:
    return _orthonormal(cells, _splines(cells, cells.counts))


def _own_lines(cells: Cells) -> Floats:
    """1 and u, which are already orthogonal within a level."""
    lines, scale = np.zeros((*cells.grid, 2, 2)), 1 / np.sqrt(cells.level_weights)
    lines[..., 0, 0] = scale[:, None]
    lines[..., 1, 1] = np.where(cells.low < cells.high, scale, 0.0)[:, None]
    return lines


def _shared_basis(cells: Cells, own: LineBasis, curved: bool) -> LineBasis:
    """What one line or spline through the compared levels adds to their `own` functions."""
    if curved:
        functions = _splines(cells, cells.counts[cells.compared].sum(axis=0, keepdims=True))
    else:
        functions = np.zeros((*cells.grid, 2, 2))
        middle = cells.mean @ cells.level_weights / cells.level_weights.sum()
        functions[..., 0, 0] = 1.0
        functions[..., 0, 1] = (cells.mean - middle)[:, None]
        functions[..., 1, 1] = cells.sd[:, None]
    functions[~cells.compared] = 0.0
    return _orthonormal(cells, functions, beside=own)


def _splines(cells: Cells, counts: Floats) -> Floats:
    """Linear B-splines on the ends, and on each knot that has rows on both sides and nearby."""
    n_levels, n_segments = cells.grid
    below = np.zeros((len(counts), n_segments + 1))
    counts.cumsum(axis=1, out=below[:, 1:])
    usable, batches = np.minimum(below, below[:, -1:] - below), below // ROWS_BESIDE_KNOT
    usable = usable >= ROWS_BESIDE_KNOT
    usable[:, 1:-1] &= batches[:, 2:] > batches[:, :-2]
    places = np.arange(n_segments + 1)
    left = np.maximum.accumulate(np.where(usable, places, 0), axis=1)[:, :-1]
    right = np.minimum.accumulate(np.where(usable, places, n_segments)[:, ::-1], axis=1)[:, -2::-1]

    level, segment = np.arange(n_levels)[:, None], places[:-1]
    start, end = cells.nodes[level, left], cells.nodes[level, right]
    slope, functions = 1 / (end - start), np.zeros((*cells.grid, 2, n_segments + 1))
    functions[level, segment, 0, left], functions[level, segment, 1, left] = end * slope, -slope
    functions[level, segment, 0, right] = -start * slope
    functions[level, segment, 1, right] = slope
    return functions


def _orthonormal(cells: Cells, functions: Floats, beside: LineBasis | None = None) -> LineBasis:
    """A basis for each level or, `beside` such a one, a shared basis for what the functions add."""
    shared, sums = beside is not None, cells.moments @ functions
    gram = LineBasis(functions, shared).coordinates(sums)
    squares = gram.diagonal(axis1=1, axis2=2)
    scale = 1 / np.sqrt(np.where(squares > 0, squares, np.inf))[..., None]
    if beside is not None:
        functions = functions - beside.project(sums)
        gram = LineBasis(functions, shared).coordinates(cells.moments @ functions)
    return LineBasis(functions @ (scale * inverse_roots(gram * scale * scale.mT))[:, None], shared)
