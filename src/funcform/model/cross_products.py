"""Least squares from cross-products, so that many models can be scored without refitting."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from funcform.abandoning import stop_if_unwanted
from funcform.cores import ONE_CORE
from funcform.data.aliases import Floats, Ints

# Cross-products keep about 13 digits, so a smaller share of a sum of squares may be rounding.
NEGLIGIBLE = 1e-10
_MANY_PRODUCTS = 5000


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
        if products.size < _MANY_PRODUCTS:
            return self.inverse @ products[self.kept]
        # Spreading the small matrix spares a copy of the large one.
        spread = np.zeros((self.rank, len(products)))
        spread[:, self.kept] = self.inverse
        return spread @ products

    def explained(self, products: Floats) -> Floats:
        """How much of those columns' sums of squares the basis accounts for."""
        return np.square(self.coordinates(products)).sum(axis=0)

    def coefficients(self, products: Floats) -> Floats:
        """Their least-squares coefficients, which are 0 for a redundant column."""
        found = np.zeros(products.shape)
        found[self.kept] = self.inverse.T @ self.coordinates(products)
        return found


@ONE_CORE
def find_basis(gram: Floats, sizes: Floats | None = None) -> Basis:
    """The basis of columns with these cross-products, by Cholesky's method with pivoting.

    `sizes` are their sums of squares before anything was projected out, which set the level of
    rounding.
    """
    stop_if_unwanted()
    sizes = gram.diagonal() if sizes is None else sizes
    scales = 1 / np.sqrt(np.where(sizes > 0, sizes, np.inf))
    scaled = gram * scales * scales[:, None]
    # LAPACK takes the first pivot however small it is.
    if not scaled.diagonal().max(initial=0.0) > NEGLIGIBLE:
        return Basis(np.zeros(0, dtype=np.intp), np.zeros((0, 0)))
    lower, pivots, rank, _ = lapack.dpstrf(scaled, NEGLIGIBLE, lower=True)
    kept = pivots[:rank] - 1
    return Basis(kept, np.tril(lapack.dtrtri(lower[:rank, :rank], lower=True)[0]) * scales[kept])


def inverse_roots(grams: Floats, negligible: float = NEGLIGIBLE) -> Floats:
    """For a stack of small problems at once, R with R R' the inverse of each.

    A direction whose eigenvalue is `negligible` gets a column of zeros.
    """
    values, vectors = np.linalg.eigh(grams)
    return vectors / np.sqrt(np.where(values > negligible, values, np.inf))[..., None, :]


def weighted(values: Floats, weights: Floats | None) -> Floats:
    """Values times their weights, where None stands for all ones."""
    return values if weights is None else values * weights


def between_squares(sums: Floats | Ints, sizes: Floats | Ints) -> float:
    """What a constant for each group explains, from the groups' sums and their total weights."""
    return float(np.square(sums) @ (1 / np.where(sizes > 0, sizes, np.inf)))


def total_squares(y: Floats, weights: Floats | None, intercept: bool = True) -> float:
    """The sum of squares that R² is a share of."""
    spread = y - np.average(y, weights=weights) if intercept else y
    return float(spread @ weighted(spread, weights))
