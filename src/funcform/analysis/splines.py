"""A penalised cubic regression spline on pooled rows, with its smoothness chosen by REML."""

import math

import numpy as np

from funcform.analysis.pooling import Sample, run_starts
from funcform.analysis.smooth import Estimate
from funcform.data.aliases import Floats

MOST_KNOTS = 10
_TARGETS_AT_ONCE = 1 << 13
_LINE_PENALTY = 0.1
"""The penalty on a straight line, as a share of that on the gentlest bend."""


class NaturalBasis:
    """Natural cubic splines, each given by its heights at the knots (Wood 2017, 5.3.1)."""

    def __init__(self, knots: Floats) -> None:
        self._origin, self._range = knots[0], knots[-1] - knots[0]
        self._knots = (knots - self._origin) / self._range
        self._gaps = gaps = np.diff(knots) / self._range
        self._identity = np.eye(len(knots))
        slope_changes = np.diff(np.diff(self._identity, axis=0) / gaps[:, None], axis=0)
        beside = np.diag(gaps[1:-1] / 6, 1)
        overlap = np.diag((gaps[1:] + gaps[:-1]) / 3) + beside + beside.T
        self._curvature = np.zeros_like(self._identity)
        self._curvature[1:-1] = np.linalg.solve(overlap, slope_changes)
        self.roughness = np.linalg.cholesky(overlap).T @ self._curvature[1:-1]
        """The squared length of this times the heights is the integral of squared curvature."""

    def evaluate(self, x: Floats, heights: Floats) -> Floats:
        """One column for each spline in `heights`. Past the end knots they go on straight."""
        x = (x - self._origin) / self._range
        left = self._knots[1:-1].searchsorted(x)
        gap = self._gaps[left]
        along = (x - self._knots[left]) / gap
        inside = along.clip(0, 1)
        past, rest = along - inside, 1 - inside
        left_bend = (rest**3 - rest - past * (3 * rest**2 - 1)) * gap**2 / 6
        right_bend = (inside**3 - inside + past * (3 * inside**2 - 1)) * gap**2 / 6
        curvature = self._curvature @ heights
        return (
            (1 - along)[:, None] * heights[left]
            + along[:, None] * heights[left + 1]
            + left_bend[:, None] * curvature[left]
            + right_bend[:, None] * curvature[left + 1]
        )

    def unit_penalty_splines(self, x: Floats, count: Floats) -> Floats:
        """Heights of splines that average 0 over the rows, and whose penalty is the identity."""
        _, sizes, directions = np.linalg.svd(self.roughness)
        sizes = np.append(sizes, [sizes[-1] * _LINE_PENALTY**0.5] * 2)
        heights = directions.T / sizes
        totals = count @ self.evaluate(x, heights)
        return heights @ np.linalg.svd(totals[None, :])[2][1:].T


class PenalisedSpline:
    """A fitted shrinkage spline. It needs 3 or more distinct x."""

    def __init__(self, sample: Sample) -> None:
        points, n = sample.points(), sample.n_rows
        knots = _place_knots(sample)
        self.n_knots = len(knots)
        self._basis = NaturalBasis(knots)
        heights = self._basis.unit_penalty_splines(points.x, points.count)
        design = self._basis.evaluate(points.x, heights)

        # Centring takes the intercept out. The SVD leaves one ridge regression a direction.
        self._total_weight = points.weight.sum()
        share, root = points.weight / self._total_weight, np.sqrt(points.weight)
        centre, mean = share @ design, share @ points.y
        y = root * (points.y - mean)
        left, sizes, right = np.linalg.svd(root[:, None] * (design - centre), full_matrices=False)
        effects = y @ left
        unexplained = points.scatter + np.sum((y - left @ effects) ** 2)
        penalty = _best_penalty(sizes**2, effects**2, unexplained, n)

        kept = sizes**2 / (sizes**2 + penalty)
        self.effective_df = float(1 + kept.sum())
        spare = n - self.effective_df
        self.df_residual = spare if spare > 1e-6 else math.nan
        residual_sum = unexplained + np.sum(((1 - kept) * effects) ** 2)
        self.sigma = math.sqrt(residual_sum / self.df_residual)
        # In these splines the coefficients are independent, with variance σ².
        spread = 1 / np.sqrt(sizes**2 + penalty)
        self._heights = (heights - centre) @ right.T * spread
        self._coefficients = effects * sizes * spread
        self._mean = points.baseline + mean

    def estimate(self, at: Floats) -> Estimate:
        """Evaluate the curve and its Bayesian standard error, which allows for the penalty."""
        fit, variance = np.empty((2, len(at)))
        for start in range(0, len(at), _TARGETS_AT_ONCE):
            batch = slice(start, start + _TARGETS_AT_ONCE)
            design = self._basis.evaluate(at[batch], self._heights)
            fit[batch] = design @ self._coefficients
            variance[batch] = np.einsum("ij,ij->i", design, design)
        return Estimate(fit + self._mean, self.sigma * np.sqrt(variance + 1 / self._total_weight))


def _place_knots(sample: Sample) -> Floats:
    """Knots at evenly spaced quantiles of the distinct x."""
    x = sample.all_x
    starts = sample.run_starts if x is sample.x else run_starts(x)
    ranks = np.linspace(0, len(starts) - 1, min(MOST_KNOTS, sample.n_distinct))
    below, above = x[starts[ranks.astype(int)]], x[starts[np.ceil(ranks).astype(int)]]
    return below + ranks % 1 * (above - below)


def _best_penalty(strengths: Floats, explained: Floats, unexplained: float, n: int) -> float:
    """Maximise the restricted likelihood, with σ profiled out, on ever finer grids.

    A grid cannot be caught by a local maximum, and each value costs a few sums of nine terms.
    """
    if not explained.any():
        return float(strengths[0])
    weakest = max(strengths[-1], strengths[0] * 1e-40)
    low, high = math.log(weakest) - 25, math.log(strengths[0]) + 15
    for _ in range(3):
        grid = np.linspace(low, high, 150)
        ratios = strengths * np.exp(-grid)[:, None]
        deviance = unexplained + (1 / (1 + ratios)) @ explained
        best = grid[np.argmin((n - 1) * np.log(deviance) + np.log1p(ratios).sum(axis=1))]
        step = grid[1] - grid[0]
        low, high = best - step, best + step
    return math.exp(best)
