"""A penalised cubic regression spline on pooled rows, with its smoothness chosen by REML."""

import math

import numpy as np

from funcform.analysis.smoothing.pooling import Points, Sample, run_starts
from funcform.analysis.smoothing.smooth import Estimate
from funcform.data.aliases import Floats

MOST_KNOTS = 10
_TARGETS_AT_ONCE = 1 << 13
_LINE_PENALTIES = np.array([0.1, 0.01])
"""The penalties on two straight lines, as shares of that on the gentlest bend."""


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
        # The squared length of this times the heights is the integral of squared curvature.
        self._roughness = np.linalg.cholesky(overlap).T @ self._curvature[1:-1]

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

    def penalty_root(self) -> Floats:
        """A square root of the penalty on the heights: curvature, and a little on lines too.

        mgcv lets rounding decide which of the two lines is penalised more. Here it is always
        the one that is 0 at the first knot, which shrinks a real trend less.
        """
        _, sizes, bends = np.linalg.svd(self._roughness, full_matrices=False)
        rising = self._knots / np.linalg.norm(self._knots)
        other = 1 - rising * rising.sum()
        lines = np.array([rising, other / np.linalg.norm(other)])
        return np.vstack(
            [sizes[:, None] * bends, sizes[-1] * _LINE_PENALTIES[:, None] ** 0.5 * lines]
        )


class PenalisedSpline:
    """A fitted shrinkage spline. It needs 3 or more distinct x."""

    def __init__(self, sample: Sample) -> None:
        points, n = sample.points(), sample.n_rows
        knots = _place_knots(sample)
        self.n_knots = len(knots)
        self._basis = NaturalBasis(knots)
        design, heights, first_guess = _ridge_form(self._basis, points)

        # Centring takes the intercept out. The SVD leaves one ridge regression a direction.
        self._total_weight = points.weight.sum()
        share, root = points.weight / self._total_weight, np.sqrt(points.weight)
        centre, mean = share @ design, share @ points.y
        y = root * (points.y - mean)
        left, sizes, right = np.linalg.svd(root[:, None] * (design - centre), full_matrices=False)
        effects = y @ left
        unexplained = points.scatter + np.sum((y - left @ effects) ** 2)
        penalty = _best_penalty(sizes**2, effects**2, unexplained, n, first_guess)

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


def _ridge_form(basis: NaturalBasis, points: Points) -> tuple[Floats, Floats, float]:
    """Splines that average 0 over the rows, and whose penalty is the identity.

    Gives their values at the points, their heights at the knots, and a penalty that weighs
    about as much as the data.
    """
    root = basis.penalty_root()
    cardinal = basis.evaluate(points.x, np.eye(len(root)))
    centred = np.linalg.qr((points.count @ cardinal)[:, None], mode="complete")[0][:, 1:]
    root, design = root @ centred, cardinal @ centred
    balances = (points.weight @ design**2) / (root**2).sum(axis=0)
    whitening = np.linalg.inv(np.linalg.qr(root, mode="r"))
    return design @ whitening, centred @ whitening, 1.5 * float(np.median(balances))


def _place_knots(sample: Sample) -> Floats:
    """Knots at evenly spaced quantiles of the distinct x."""
    x = sample.all_x
    starts = sample.run_starts if x is sample.x else run_starts(x)
    ranks = np.linspace(0, len(starts) - 1, min(MOST_KNOTS, sample.n_distinct))
    below, above = x[starts[ranks.astype(int)]], x[starts[np.ceil(ranks).astype(int)]]
    return below + ranks % 1 * (above - below)


def _best_penalty(
    strengths: Floats, explained: Floats, unexplained: float, n: int, first_guess: float
) -> float:
    """Climb the restricted likelihood, with σ profiled out, from the guess to the nearest peak.

    Far outliers in x add a second peak at a flat curve, which mgcv does not go looking for.
    """
    if not explained.any():
        return first_guess
    best, steps = math.log(first_guess), np.arange(-100, 101)
    for spacing in (0.5, 0.005):
        grid = best + spacing * steps
        ratios = strengths * np.exp(-grid)[:, None]
        deviance = unexplained + (1 / (1 + ratios)) @ explained
        loss = (n - 1) * np.log(deviance) + np.log1p(ratios).sum(axis=1)
        best = grid[_downhill(loss, len(grid) // 2)]
    return math.exp(best)


def _downhill(values: Floats, start: int) -> int:
    """The position of the first minimum on the way down from `start`."""
    direction = 1 if values[start + 1] < values[start] else -1
    path = values[start::direction]
    return start + direction * int(np.append(path[1:] >= path[:-1], True).argmax())
