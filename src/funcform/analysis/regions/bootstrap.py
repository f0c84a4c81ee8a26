"""Refit a model on resamples of its rows or clusters.

A resample is the same rows with counts for weights. In the fit's orthonormal coordinates its
normal equations are close to the identity, so solving them loses no digits, however the columns
are scaled.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from funcform.analysis.noted import NotedFrame
from funcform.analysis.regions.simulation import (
    MAX_KEPT_CELLS,
    batches,
    orthonormal_rows,
    seeded_generator,
)
from funcform.data.aliases import Floats, Ints, Progress
from funcform.errors import FuncformError
from funcform.model.covariance import cluster_codes, few_clusters_notes
from funcform.model.fit import Fit, require_fit
from funcform.model.least_squares import solve

# A resample that keeps less than this of the fit's information in some direction is refitted.
_DOUBTFUL = 1e-5
# Past this many coefficients, sums by level beat products of every pair of columns.
_MOST_PAIRED = 30


def bootstrap(
    fit: Fit,
    n: int = 1000,
    seed: int = 0,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The coefficients on `n` resamples of the rows, or of the groups in the column `cluster`.

    Resamples that lose a level or turn singular are left out, and counted in `.attrs["n_failed"]`.

    >>> from funcform import datasets, lm
    >>> estimates = bootstrap(lm("dist ~ speed", datasets.cars()))
    >>> print(estimates.speed.std().round(1), estimates.attrs["n_failed"])
    0.4 0
    """
    require_fit(fit, "bootstrap")
    generator = seeded_generator(n, seed)
    if not fit.solution.df_residual or not fit.solution.rank:
        raise FuncformError(f"there is nothing to resample. {fit.problems[-1]}")
    clusters, n_units = (None, fit.n) if cluster is None else cluster_codes(fit, cluster)
    refitter = _Refitter(fit, clusters, n_units)
    estimates = np.concatenate(
        [
            refitter.estimates(_draw_counts(generator, size, n_units))
            for size in batches(n, n_units + fit.solution.rank**2, progress, "Resampling")
        ]
    )
    estimates = estimates[~np.isnan(estimates[:, 0])]
    estimates[:, fit.is_redundant] = np.nan
    if not len(estimates):
        raise FuncformError(
            f"all {n:,} resamples lost a level or turned singular. Merge rare levels with "
            "fct_lump, or drop any term that has a coefficient for each cluster."
        )
    table = NotedFrame(estimates, columns=fit.design.names, copy=False)
    notes = [] if cluster is None else few_clusters_notes(n_units)
    if n_failed := n - len(table):
        notes.append(f"{n_failed:,} of {n:,} resamples left out: lost a level or turned singular.")
    table.attrs = {"n_failed": n_failed, "notes": notes}
    return table


def _draw_counts(generator: np.random.Generator, size: int, n_units: int) -> Floats:
    """How often each unit is drawn, with a row for each resample."""
    drawn = generator.integers(n_units, size=(size, n_units))
    drawn += np.arange(size)[:, None] * n_units
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


@dataclass(frozen=True)
class _Refitter:
    """Turns counts of units, which are rows or clusters, into coefficients."""

    fit: Fit
    clusters: Ints | None
    n_units: int

    def estimates(self, counts: Floats) -> Floats:
        """A row of coefficients for each row of counts, NaN where they cannot all be estimated."""
        solution = self.fit.solution
        grams, scores = self._normal_equations(counts)
        doubtful = np.linalg.eigvalsh(grams)[:, 0] < _DOUBTFUL
        grams[doubtful] = np.eye(solution.rank)
        steps = np.linalg.solve(grams, scores[..., None])[..., 0]
        estimates = solution.coef + steps @ solution.root.T
        for index in np.flatnonzero(doubtful):
            estimates[index] = self._refit(self._by_row(counts[index]))
        return estimates

    def _by_row(self, counts: Floats) -> Floats:
        return counts if self.clusters is None else counts[self.clusters]

    def _normal_equations(self, counts: Floats) -> tuple[Floats, Floats]:
        solution, rank = self.fit.solution, self.fit.solution.rank
        first, second = np.triu_indices(rank, m=rank + 1)
        sums = np.empty((len(counts), rank + 1, rank + 1))
        if rank <= _MOST_PAIRED and self.n_units * len(first) <= MAX_KEPT_CELLS:
            sums[:, first, second] = sums[:, second, first] = counts @ self._unit_products
        else:
            pulls = solution.weighted(solution.residuals)
            for out, by_row in zip(sums, map(self._by_row, counts), strict=True):
                out[:-1, :-1] = solution.meat(by_row)
                out[-1, :-1] = solution.rotated(by_row * pulls)
        return sums[:, :-1, :-1], sums[:, -1, :-1]

    @cached_property
    def _unit_products(self) -> Floats:
        """What each unit adds to the normal equations: products of coordinates and residuals."""
        solution = self.fit.solution
        first, second = np.triu_indices(solution.rank, m=solution.rank + 1)
        totals, residuals = np.zeros((self.n_units, len(first))), solution.weighted_residuals
        for rows in solution.centred.chunks(len(first)):
            block = np.vstack([orthonormal_rows(solution, rows), residuals[rows]])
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
        weights = fit.solution.weighted(counts)[drawn]
        solution = solve(fit.matrix.take(drawn), fit.y[drawn], weights, fit.design.intercept)
        return solution.coef if np.array_equal(solution.kept, fit.solution.kept) else np.nan
