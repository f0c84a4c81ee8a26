"""A solved least-squares problem, and the per-row quantities that follow from it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from funcform.data.aliases import Bools, Floats, Ints
from funcform.formula.matrix import Matrix
from funcform.model.cross_products import weighted

MAX_KEPT_CELLS = 1 << 22
"""The most numbers that are worked out once and kept for every resample or draw."""
_FULL_LEVERAGE = 1 - 1e-10


@dataclass(frozen=True, eq=False)
class Downweighting:
    """What a robust fit adds to its solution."""

    weights: Floats
    """Each row's, from 0 to 1."""
    working: "Solution"
    """With the residuals and root that make a sandwich right, were the scale known."""
    meat: Floats
    """For that root, allowing for the error in the scale too."""


@dataclass(frozen=True, eq=False)
class Solution:
    """A solved problem. Square arrays cover every column, with zeros for the redundant ones."""

    centred: Matrix
    weights: Floats | None
    coef: Floats
    """Zero for a redundant column."""
    kept: Ints
    """The columns that are not redundant."""
    residuals: Floats
    rss: float
    triangle: Floats
    """R, with R'R = X'WX: a row for each kept column, a column for every column."""
    centred_root: Floats
    """Turns a row of the centred matrix into orthonormal coordinates."""
    root: Floats
    """The same for a row as given, so root @ root.T is the inverse of X'WX."""
    tolerances: Floats
    """The share of each column that was taken to be rounding."""
    well_conditioned: bool
    dispersion: float | None = None
    """The variance of a row of weight 1, where the family fixes it."""
    unbounded: Floats | None = None
    """Under separation, a column for each direction in which the coefficients have no limit."""
    robust: Downweighting | None = None
    """In a robust fit, whose `variance` is the square of its scale."""

    @property
    def for_sandwich(self) -> "Solution":
        return self.robust.working if self.robust else self

    @property
    def rank(self) -> int:
        return len(self.kept)

    @cached_property
    def is_redundant(self) -> Bools:
        return np.bincount(self.kept, minlength=len(self.coef)) == 0

    @property
    def df_residual(self) -> int:
        return len(self.residuals) - self.rank

    @property
    def variance(self) -> float:
        """The estimate of σ², or NaN with no residual degrees of freedom."""
        return self.dispersion or (self.rss / self.df_residual if self.df_residual else np.nan)

    @property
    def df_tests(self) -> float:
        """The degrees of freedom of t and F: infinite, for z and χ², if the dispersion is known."""
        return np.inf if self.dispersion else self.df_residual

    @property
    def effects(self) -> Floats:
        """The response in orthonormal coordinates; their squares are sequential sums of squares."""
        return self.triangle @ self.coef

    @property
    def weighted_residuals(self) -> Floats:
        return self.residuals if self.weights is None else self.residuals * np.sqrt(self.weights)

    def weighted(self, values: Floats) -> Floats:
        """Each row's value times its weight."""
        return weighted(values, self.weights)

    def rotated(self, values: Floats) -> Floats:
        """X' v, in orthonormal coordinates."""
        return self.centred_root.T @ self.centred.transposed_times(values)

    def column_along(self, coordinates: Floats) -> Floats:
        """The blend of the weighted design's columns that has these orthonormal coordinates."""
        column = self.centred.times(self.centred_root @ coordinates)
        return column if self.weights is None else column * np.sqrt(self.weights)

    def orthonormal_rows(self, rows: slice | None = None) -> Floats:
        """Rows of the weighted design, as columns, in coordinates where X'WX is the identity."""
        block = self.centred_root.T @ self.centred.dense(rows)
        return block if self.weights is None else block * np.sqrt(self.weights[rows or slice(None)])

    def share_of(self, rows: Ints) -> tuple[Floats, Floats]:
        """What some rows add to Q'Q and to Q'r, for the orthonormal design Q and the residuals r.

        Over all the rows these are the identity and zero, so subtracting gives the others' share.
        """
        weights = None if self.weights is None else self.weights[rows]
        part = replace(self, centred=self.centred.take(rows), weights=weights)
        return part.meat(np.ones(len(rows))), part.rotated(part.weighted(self.residuals[rows]))

    def null_space(self) -> Floats:
        """For each redundant column, a change of coefficients that changes no fitted value."""
        return (np.eye(len(self.coef)) - self.root @ self.triangle)[:, self.is_redundant]

    def undetermined(self, matrix: Matrix) -> Bools:
        """Rows whose prediction would change with the choice of which redundant column to drop."""
        found = np.zeros(matrix.n_rows, dtype=bool)
        if self.is_redundant.any():
            null = self.null_space()
            total = len(self.residuals) if self.weights is None else self.weights.sum()
            typical = np.linalg.norm(self.triangle, axis=0)[self.is_redundant] / np.sqrt(total)
            share = max(1e-9, 10 * self.tolerances.max())
            for rows in matrix.chunks():
                block = matrix.dense(rows)
                rounding = share * (np.abs(null.T) @ np.abs(block) + typical[:, None])
                found[rows] = (np.abs(null.T @ block) > rounding).any(axis=0)
        return found

    def variances_at(self, matrix: Matrix, root: Floats) -> Floats:
        """As `row_variances`, at a cost that does not grow with the levels where that is safe."""
        if not self.well_conditioned:
            return row_variances(matrix, root)
        shifts, centred_root = self.centred.shifts or {}, root.copy()
        centred_root[0] += np.array(list(shifts.values())) @ root[list(shifts)]
        forms = replace(matrix, shifts=shifts).quadratic_forms(centred_root @ centred_root.T)
        return np.maximum(forms, 0.0, out=forms)

    @cached_property
    def leverage(self) -> Floats:
        """The diagonal of the hat matrix."""
        if self.well_conditioned:
            leverage = self.centred.quadratic_forms(self.centred_root @ self.centred_root.T)
        else:
            leverage = row_variances(self.centred, self.centred_root)
        if self.weights is not None:
            leverage *= self.weights
        leverage[leverage > _FULL_LEVERAGE] = 1.0
        return leverage

    def influence(self, deviance_residuals: Floats | None = None) -> dict[str, Floats]:
        """R's `rstandard`, `hatvalues` and `cooks.distance`. A row with leverage 1 gets NaN."""
        slack = np.where(self.leverage < 1, 1 - self.leverage, np.nan)
        spreads = np.sqrt((self.variance or np.nan) * slack)
        standardised = self.weighted_residuals / spreads
        return {
            "std_residual": standardised
            if deviance_residuals is None
            else deviance_residuals / spreads,
            "leverage": self.leverage,
            "cooks_distance": standardised**2 * self.leverage / (slack * max(self.rank, 1)),
        }

    def row_variances(self, power: int) -> Floats:
        """Each row's squared weighted residual over (1 − leverage) to `power`: HC0, HC2 or HC3.

        A row with leverage 1 says nothing about its own variance, and gets σ².
        """
        variances = np.square(self.weighted_residuals)
        if power:
            slack = 1 - self.leverage
            alone = slack == 0
            slack[alone], variances[alone] = 1.0, self.variance
            slack **= power
            variances /= slack
        return variances

    def clustered_meat(self, clusters: Ints, n_clusters: int) -> Floats:
        """The covariance of `effects`, from the residuals summed within independent clusters."""
        matrix, products = self.centred, self.weighted(self.residuals)
        stored = matrix.n_rows * (len(matrix.plain) + len(matrix.dummies))
        if self.well_conditioned and n_clusters * matrix.n_columns > 4 * stored:
            sums = matrix.sparse_sums_by(clusters, n_clusters, products)
            return self.centred_root.T @ (sums @ sums.T).toarray() @ self.centred_root
        scores = self.centred_root.T @ matrix.sums_by(clusters, n_clusters, products)
        return scores @ scores.T

    def meat(self, variances: Floats) -> Floats:
        """The covariance of `effects`, given each weighted residual's variance."""
        weights = self.weighted(variances)
        if self.well_conditioned:
            return self.centred_root.T @ self.centred.gram(weights) @ self.centred_root
        meat = np.zeros((self.rank, self.rank))
        for rows in self.centred.chunks():
            block = self.centred_root.T @ self.centred.dense(rows)
            meat += (block * weights[rows]) @ block.T
        return meat


def row_variances(matrix: Matrix, root: Floats) -> Floats:
    """The variance of each row times coefficients whose covariance is root @ root.T."""
    variances = np.empty(matrix.n_rows)
    for rows in matrix.chunks():
        block = root.T @ matrix.dense(rows)
        np.einsum("ij,ij->j", block, block, out=variances[rows])
    return variances
