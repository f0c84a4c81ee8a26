"""Estimate the errors' variance from a fit's residuals, without taking it to be constant.

HC2 and HC3 are those of MacKinnon and White (1985).
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from funcform.analysis.checking.broken_lines import BrokenLines
from funcform.data.aliases import Floats, Ints

_FULL_LEVERAGE = 1 - 1e-6
_MOST_MEAN_LEVERAGE = 0.75
_LEAST_DISPERSION = 0.75


class ErrorVariance:
    """For each cell, the 2×2 sums of its rows' estimated variances times 1, u and u²."""

    def __init__(self, fitted: BrokenLines) -> None:
        self.fitted, cells, form = fitted, fitted.cells, fitted.leverage
        n = len(cells.y)
        self.df = n - fitted.rank
        squares = cells.weighted(np.square(fitted.residuals))
        leverage = cells.at_rows(form[..., 0, 0], 2 * form[..., 0, 1], form[..., 1, 1])
        complement = np.subtract(1, cells.weighted(leverage), out=leverage)
        if complement.min() < 1 - _FULL_LEVERAGE:
            # A row that the fit passes through says nothing about its own variance.
            alone = complement < 1 - _FULL_LEVERAGE
            squares[alone], complement[alone] = fitted.rss / max(n - fitted.own_rank, 1), 1.0
        self.hc2 = cells.moments_of(cells.weighted(np.divide(squares, complement, out=squares)))
        # The other terms' leverage is spread evenly, which saves a pass for each pair of them.
        self.hc2 *= max(n - fitted.own_rank, 1) / max(self.df, 1)
        if cells.rows.eta is not None:
            # Rows that are all no, or all 0, have no residuals to speak of, yet are not certain.
            is_low = self.hc2[..., 0, 0] < _LEAST_DISPERSION * cells.moments[..., 0, 0]
            self.hc2[is_low] = _LEAST_DISPERSION * cells.moments[is_low]

        # HC3 divides once more by 1 − leverage. A cell's mean keeps one far row from ruling it.
        leverages = (form * cells.moments).sum(axis=(2, 3))
        mean_leverage = np.minimum(leverages / np.maximum(cells.counts, 1), _MOST_MEAN_LEVERAGE)
        self.hc3 = self.hc2 / (1 - mean_leverage)[..., None, None]
        self.level_df = np.round((cells.counts - leverages).sum(axis=1))

    @cached_property
    def clustered(self) -> "ClusteredErrors | None":
        clusters = self.fitted.cells.rows.clusters
        return None if clusters is None else ClusteredErrors(self.fitted, clusters)


class ClusteredErrors:
    """The cluster-robust variance of a comparison between two fits.

    A fit absorbs part of each cluster's mean error. That is made good as Bell and McCaffrey's
    CR2 does when a cluster's rows are equally correlated.
    """

    def __init__(self, fitted: BrokenLines, clusters: Ints) -> None:
        self.cells = cells = fitted.cells
        self.clusters, self.count = clusters, int(clusters.max()) + 1
        weights = cells.weighted(np.ones(len(clusters)))
        totals = np.bincount(clusters, weights)
        means = np.bincount(clusters, weights * fitted.residuals) / totals
        complement = 1 - self._explained(fitted, weights) / totals
        is_free = complement > 1 - _FULL_LEVERAGE
        # With a term for every cluster, all that is left to compare lies within them.
        self.df = max(round(complement.sum()), 1) if is_free.any() else self.count - 1
        within = (fitted.residuals - means[clusters]) * np.sqrt(self.count / max(self.count - 1, 1))
        between = means / np.sqrt(np.where(is_free, complement, np.inf))
        self.scores = weights * (within + between[clusters])

    def between(self, small: BrokenLines, large: BrokenLines) -> tuple[float, float]:
        """The extra sum of squares' mean under noise alone, and the variance along the gap."""
        added = self._explained(large, self.scores) - self._explained(small, self.scores)
        gap = small.residuals - large.residuals
        along = np.square(np.bincount(self.clusters, self.scores * gap)).sum()
        return max(float(added.sum()), 0.0), float(along / (gap @ self.cells.weighted(gap) or 1.0))

    def _explained(self, fitted: BrokenLines, scores: Floats) -> Floats:
        """For each cluster, the sum of squares that a fit would explain of its `scores` alone."""
        cells, n_others = self.cells, self.cells.rows.others.n_columns
        places = np.tile(self.clusters, 2), np.concatenate([2 * cells.cell, 2 * cells.cell + 1])
        sums = sparse.csr_array(
            (np.concatenate([scores, scores * cells.u]), places),
            (self.count, 2 * cells.counts.size),
        )
        explained = np.zeros(self.count)
        left = cells.rows.others.sums_by(self.clusters, self.count, scores)
        for basis in fitted.bases:
            blocks = basis.functions.reshape(cells.grid[0], 2 * cells.grid[1], -1)
            functions = np.concatenate(blocks) if basis.shared else sparse.block_diag(blocks, "csr")
            coordinates = sums @ functions
            explained += (coordinates * coordinates).sum(axis=1)
            others = basis.coordinates(cells.sums).reshape(-1, n_others + 1)[:, :-1]
            left -= (coordinates @ others).T
        return explained + fitted.others.explained(left)
