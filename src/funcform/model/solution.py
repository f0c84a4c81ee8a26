"""A solved least-squares problem, and the per-row quantities that follow from it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from funcform.data.aliases import Floats, Ints
from funcform.formula.matrix import Matrix

_FULL_LEVERAGE = 1 - 1e-10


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
    well_conditioned: bool

    @property
    def rank(self) -> int:
        return len(self.kept)

    @property
    def df_residual(self) -> int:
        return len(self.residuals) - self.rank

    @property
    def variance(self) -> float:
        """The estimate of σ², or NaN with no residual degrees of freedom."""
        return self.rss / self.df_residual if self.df_residual else np.nan

    @property
    def effects(self) -> Floats:
        """The response in orthonormal coordinates; their squares are sequential sums of squares."""
        return self.triangle @ self.coef

    @property
    def weighted_residuals(self) -> Floats:
        return self.residuals if self.weights is None else self.residuals * np.sqrt(self.weights)

    def weighted(self, values: Floats) -> Floats:
        """Each row's value times its weight."""
        return values if self.weights is None else values * self.weights

    def rotated(self, values: Floats) -> Floats:
        """X' v, in orthonormal coordinates."""
        return self.centred_root.T @ self.centred.transposed_times(values)

    def column_along(self, coordinates: Floats) -> Floats:
        """The blend of the weighted design's columns that has these orthonormal coordinates."""
        column = self.centred.times(self.centred_root @ coordinates)
        return column if self.weights is None else column * np.sqrt(self.weights)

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
        matrix, pulls = self.centred, self.weighted(self.residuals)
        stored = matrix.n_rows * (len(matrix.plain) + len(matrix.dummies))
        if self.well_conditioned and n_clusters * matrix.n_columns > 4 * stored:
            sums = matrix.sparse_sums_by(clusters, n_clusters, pulls)
            return self.centred_root.T @ (sums @ sums.T).toarray() @ self.centred_root
        scores = self.centred_root.T @ matrix.sums_by(clusters, n_clusters, pulls)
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


def deviance(rss: Floats, n: int, weights: Floats | None) -> Floats:
    """−2 log-likelihood of models of the same rows, from their residual sums of squares."""
    constant = 0.0 if weights is None else np.log(weights).sum()
    return n * (np.log(2 * np.pi * rss / n) + 1) - constant
