"""Loess on pooled rows: the curve, its residual variance and its degrees of freedom."""

import math

import numpy as np

from funcform.analysis.smoothing.local_fits import local_fits
from funcform.analysis.smoothing.neighbours import nearest, reach, span_radius
from funcform.analysis.smoothing.pooling import Points, Sample
from funcform.analysis.smoothing.smooth import Estimate
from funcform.data.aliases import Floats, Ints

_FEW_POINTS = 64
_NODES_PER_RADIUS = 12
_MANY_TARGETS = 4000
_MOST_CELLS_HELD = 1 << 20


class LocalRegression:
    """A fitted loess. With `widen`, every neighbourhood holds `degree + 2` distinct x or more."""

    def __init__(self, sample: Sample, span: float, degree: int, widen: bool = False) -> None:
        self._sample, self._span, self._degree, self._widen = sample, span, degree, widen
        self._points = sample.points(span)
        self.is_lowered = False
        """Whether some row's neighbourhood holds too few distinct x for the degree."""
        self.sigma, self.df_residual = self._residual_scale()

    def estimate(self, at: Floats) -> Estimate:
        """Evaluate at finite, ascending x, closely enough to draw."""
        return self._solve(self._points, at, self._radius(at))

    def estimate_precisely(self, at: Floats) -> Estimate:
        """As `estimate`, but to full accuracy away from the rows too, and fit for millions of x."""
        if self._sample.is_exact:
            return self.estimate(at)
        radius = self._radius(at)
        if len(at) <= _MANY_TARGETS:
            return self._solve_across_gaps(at, radius)
        # The curve has kinks, which are sharper the wider the span, so the nodes must be close.
        nodes = _choose_nodes(at, radius, min(max(10_000 * self._span, 1000), 10_000))
        return self._solve_across_gaps(at[nodes], radius[nodes]).interpolated(at[nodes], at)

    def _solve_across_gaps(self, at: Floats, radius: Floats) -> Estimate:
        """A fit far from any row magnifies the error of pooling, so it gets finer points."""
        fit, se, is_lowered = self._solve(self._points, at, radius)
        remote = np.abs(at - nearest(self._points.x, at)) > radius / 4
        if remote.any():
            finer = self._sample.points(self._span / 16)
            fit[remote], se[remote], _ = self._solve(finer, at[remote], radius[remote])
        return Estimate(fit, se, is_lowered)

    def _radius(self, at: Floats) -> Floats:
        radius = span_radius(self._sample.all_x, at, self._span)
        if not self._widen:
            return radius
        x = self._points.x
        return np.maximum(radius, 1.25 * reach(x, at, min(self._degree + 2, len(x))))

    def _solve(self, points: Points, at: Floats, radius: Floats) -> Estimate:
        fit, variance = np.empty((2, len(at)))
        weighted_y, is_lowered = points.weight * points.y, False
        for targets, columns, influence, lowered in local_fits(points, at, radius, self._degree):
            fit[targets] = np.vecdot(influence, weighted_y[columns])
            influence *= influence
            variance[targets] = np.vecdot(influence, points.weight[columns])
            is_lowered |= lowered
        return Estimate(fit + points.baseline, self.sigma * np.sqrt(variance), is_lowered)

    def _residual_scale(self) -> tuple[float, float]:
        """σ and the band's degrees of freedom, as Cleveland and Grosse (1991) define them.

        With L the map from y to the fitted values and M = (I - L)(I - L)', σ² is RSS / tr M
        and the degrees of freedom are (tr M)² / tr M². All are sums of smooth functions of x,
        so they are worked out at some of the points, the nodes, and interpolated to the rest.
        """
        points, n = self._points, self._sample.n_rows
        x, radius = points.x, self._radius(points.x)
        nodes = _choose_nodes(x, radius, _NODES_PER_RADIUS)
        at, weighted_y = x[nodes], points.weight * points.y
        # Only few rows or uneven weights set tr M² far enough from tr M to move the band.
        needs_square = n < 150 or self._sample.weights is not None
        is_held = needs_square and len(at) * len(x) <= _MOST_CELLS_HELD
        held = np.zeros((len(at), len(x)) if is_held else 0)
        fit, own, squares = np.empty((3, len(at)))
        fits = local_fits(points, at, radius[nodes], self._degree)
        for targets, columns, influence, is_lowered in fits:
            self.is_lowered |= is_lowered
            if is_held:
                held[targets, columns] = influence
            fit[targets] = np.vecdot(influence, weighted_y[columns])
            own[targets] = influence[:, nodes[targets] - (columns.start or 0)].diagonal()
            influence *= influence
            squares[targets] = np.vecdot(influence, points.squared_weight[columns])

        weight, count = points.weight, points.count
        if len(at) < len(x):
            fit = _interpolate(x, at, fit)
            weight, count = _gather(x, at, weight, count)
        trace = n - 2 * own @ weight + squares @ count
        if trace < 1e-6:
            return math.nan, math.nan
        sigma = math.sqrt((points.scatter + points.weight @ (points.y - fit) ** 2) / trace)
        if not is_held:
            return sigma, float(trace)
        hat, gram = held[:, nodes] * weight, (held * points.squared_weight) @ held.T * count
        excess = np.vdot(hat.T, 2 * hat - 4 * gram) + np.vdot(gram.T, gram) + 2 * gram.trace()
        # tr M² cannot be under (tr M)² / n, nor over (tr M)², whatever rounding says.
        square = min(max(2 * trace - n + excess, trace**2 / n), trace**2)
        return sigma, float(trace**2 / square)


def _choose_nodes(x: Floats, radius: Floats, per_radius: float) -> Ints:
    """Pick enough of ascending `x` to interpolate from, both sides of every gap among them."""
    if len(x) <= _FEW_POINTS:
        return np.arange(len(x))
    gaps = x[1:] - x[:-1]
    narrower = np.maximum(np.minimum(radius[1:], radius[:-1]), gaps)
    steps = per_radius * (gaps / narrower + 1 / len(x))
    passed = np.floor(steps.cumsum())
    is_node = np.ones(len(x), dtype=bool)
    is_node[2:-1] = (passed[1:-1] > passed[:-2]) | (steps[2:] > 1)
    return is_node.nonzero()[0]


def _interpolate(x: Floats, nodes: Floats, values: Floats) -> Floats:
    """Join the values by arcs. Straight lines would add their own error to precise data's σ."""
    slopes = (values[1:] - values[:-1]) / (nodes[1:] - nodes[:-1])
    bends = (slopes[1:] - slopes[:-1]) / (nodes[2:] - nodes[:-2])
    left = nodes[1:-1].searchsorted(x)
    before, after = x - nodes[left], x - nodes[left + 1]
    return values[left] + before * (slopes[left] + after * np.interp(x, nodes[1:-1], bends))


def _gather(x: Floats, nodes: Floats, *amounts: Floats) -> list[Floats]:
    """Share each point's amounts between the nodes on either side, the nearer getting more."""
    left = nodes[1:-1].searchsorted(x)
    share = (x - nodes[left]) / (nodes[left + 1] - nodes[left])
    sides, shares = np.concatenate((left, left + 1)), np.array([1 - share, share])
    return [np.bincount(sides, (shares * amount).ravel()).astype(float) for amount in amounts]
