"""Least squares from cross-products, so that many models can be scored without refitting."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from funcform.data.aliases import Floats, Ints
from funcform.model.solution import Solution

# Cross-products keep about 13 digits, so a smaller share of a sum of squares may be rounding.
NEGLIGIBLE = 1e-10


@dataclass(frozen=True)
class Basis:
    """Orthonormal coordinates for the span of some columns."""

    kept: Ints
    """The columns that are not redundant."""
    inverse: Floats
    """Turns products with the kept columns into products with orthonormal ones."""

    @property
    def rank(self) -> int:
        return len(self.kept)

    def coordinates(self, products: Floats) -> Floats:
        """Other columns in this basis, given their products with its columns, one row each."""
        return self.inverse @ products[self.kept]


def find_basis(gram: Floats, sizes: Floats | None = None) -> Basis:
    """The basis of columns with these cross-products.

    `sizes` are their sums of squares before anything was projected out, which set the level of
    rounding.
    """
    sizes = gram.diagonal() if sizes is None else sizes
    scales = 1 / np.sqrt(np.where(sizes > 0, sizes, np.inf))
    scaled = gram * scales * scales[:, None]
    # LAPACK takes the first pivot however small it is.
    if not scaled.diagonal().max(initial=0.0) > NEGLIGIBLE:
        return Basis(np.zeros(0, dtype=np.intp), np.zeros((0, 0)))
    lower, pivots, rank, _ = lapack.dpstrf(scaled, NEGLIGIBLE, lower=True)
    kept = pivots[:rank] - 1
    return Basis(kept, np.tril(lapack.dtrtri(lower[:rank, :rank], lower=True)[0]) * scales[kept])


def share_of_rows(solution: Solution, rows: Ints) -> tuple[Floats, Floats]:
    """What some rows add to Q'Q and to Q'r, for a fit's orthonormal design Q and residuals r.

    Over all the rows these are the identity and zero, so subtracting gives the other rows' share.
    """
    matrix, residuals = solution.centred.take(rows), solution.residuals[rows]
    weights = None if solution.weights is None else solution.weights[rows]
    gram = replace(solution, centred=matrix, weights=weights).meat(np.ones(len(rows)))
    return gram, solution.centred_root.T @ matrix.transposed_times(weighted(residuals, weights))


def weighted(values: Floats, weights: Floats | None) -> Floats:
    """Values times their weights, where None stands for all ones."""
    return values if weights is None else values * weights


def total_squares(y: Floats, weights: Floats | None, intercept: bool) -> float:
    """The sum of squares that R² is a share of."""
    spread = y - np.average(y, weights=weights) if intercept else y
    return float(spread @ weighted(spread, weights))
