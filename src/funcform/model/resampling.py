"""A fit's coefficients on resamples of its rows or clusters.

A resample is the same rows with counts for weights. In the fit's orthonormal coordinates its
normal equations are close to the identity, so solving them loses no digits, however the columns
are scaled.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from funcform.data.aliases import Floats, Ints
from funcform.model.cross_products import inverse_roots, weighted
from funcform.model.estimation import estimate
from funcform.model.fit import Fit
from funcform.model.solution import MAX_KEPT_CELLS

# A resample that keeps less than this of the fit's information in some direction is refitted.
_NEARLY_SINGULAR = 1e-5
# Past this many coefficients, sums by level beat products of every pair of columns.
_MOST_PAIRED = 30
# Newton's method squares its error, so what a step this short leaves is lost among the resamples.
_SETTLED = 0.01


@dataclass(frozen=True)
class Resampler:
    """Turns counts of units, which are rows or clusters, into coefficients."""

    fit: Fit
    clusters: Ints | None
    n_units: int

    def estimates(self, counts: Floats) -> Floats:
        """A row of coefficients for each row of counts, NaN where they cannot all be estimated."""
        solution = self.fit._solution
        if not self.fit.fitted_family.is_gaussian:
            blank = np.zeros(len(solution.coef))
            return np.array([blank + self._refit(self._by_row(each)) for each in counts])
        grams, scores = self._normal_equations(counts)
        roots = inverse_roots(grams, _NEARLY_SINGULAR)
        steps = (roots @ (roots.mT @ scores[..., None]))[..., 0]
        estimates = solution.coef + steps @ solution.root.T
        for index in np.flatnonzero(~roots[:, :, 0].any(axis=1)):
            estimates[index] = self._refit(self._by_row(counts[index]))
        return estimates

    def _by_row(self, counts: Floats) -> Floats:
        return counts if self.clusters is None else counts[self.clusters]

    def _normal_equations(self, counts: Floats) -> tuple[Floats, Floats]:
        solution, rank = self.fit._solution, self.fit.rank
        first, second = np.triu_indices(rank, m=rank + 1)
        sums = np.empty((len(counts), rank + 1, rank + 1))
        if rank <= _MOST_PAIRED and self.n_units * len(first) <= MAX_KEPT_CELLS:
            sums[:, first, second] = sums[:, second, first] = counts @ self._unit_products
        else:
            products = solution.weighted(solution.residuals)
            for out, by_row in zip(sums, map(self._by_row, counts), strict=True):
                out[:-1, :-1] = solution.meat(by_row)
                out[-1, :-1] = solution.rotated(by_row * products)
        return sums[:, :-1, :-1], sums[:, -1, :-1]

    @cached_property
    def _unit_products(self) -> Floats:
        """What each unit adds to the normal equations: products of coordinates and residuals."""
        solution = self.fit._solution
        first, second = np.triu_indices(solution.rank, m=solution.rank + 1)
        totals, residuals = np.zeros((self.n_units, len(first))), solution.weighted_residuals
        for rows in solution.centred.chunks(len(first)):
            block = np.vstack([solution.orthonormal_rows(rows), residuals[rows]])
            products = (block[first] * block[second]).T
            if self.clusters is None:
                totals[rows] = products
            else:
                present, codes = np.unique(self.clusters[rows], return_inverse=True)
                members = sparse.coo_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
                totals[present] += members @ products
        return totals

    def _refit(self, counts: Floats) -> Floats | float:
        fit, drawn = self.fit, counts > 0
        for variable, levels in fit.design.levels.items():
            if not np.bincount(fit.values(variable).codes, counts, len(levels.categories)).all():
                return np.nan
        problem = replace(
            fit.problem, weights=weighted(counts, fit.weights), family=fit.fitted_family
        )
        found = estimate(problem.take(np.flatnonzero(drawn)), fit.eta[drawn], settled=_SETTLED)
        is_whole = found.is_finite and np.array_equal(found.solution.kept, fit._solution.kept)
        return found.solution.coef if is_whole else np.nan
