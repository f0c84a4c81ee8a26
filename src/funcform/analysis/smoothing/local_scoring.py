"""Smooths of yes and no, or of counts, on the link's scale, so that they stay in range.

Each is the ordinary smoother, applied to the working response until that settles: Hastie and
Tibshirani's (1990) local scoring. The rows are first pooled into narrow bins.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from funcform.analysis.smoothing.curves import METHODS, Curve, fewest_for_a_curve, parted, x_grid
from funcform.analysis.smoothing.local_fits import local_fits
from funcform.analysis.smoothing.loess import require_settings
from funcform.analysis.smoothing.neighbours import reach, span_radius
from funcform.analysis.smoothing.pooling import Points, Sample
from funcform.analysis.smoothing.spans import USUAL_SPAN
from funcform.analysis.smoothing.splines import PenalisedSpline
from funcform.data.aliases import Floats
from funcform.errors import require_choice
from funcform.model.cross_products import weighted
from funcform.model.family import Family
from funcform.model.inference import t_quantile

_CUTS = 48
"""Bins end at this many quantiles of x, and at as many even steps."""
_OFFSET_STEP = 0.2
_MOST_ROUNDS, _LONGEST_STEP, _FARTHEST = 12, 3.0, 10.0
# A step leaves an error near half its square, which for this one is too small to see.
_SETTLED = 0.12
_FEWEST_CASES = 10
"""A curve needs this many of the rarer outcome, or of counts above 0."""
_NARROWER = (0.5, 0.3, 0.2, 0.1)
_STRAIGHT = ("loess", 1e12, 1)
"""So wide a span that every row counts the same."""
_PENALTY, _LEAST_GAIN = 4.0, 0.03


@dataclass(frozen=True)
class _Smooth:
    """On the link's scale, at the bins."""

    eta: Floats
    variances: Floats
    df: float


class _Bins:
    """One group's rows, in cells of nearly one x and nearly one offset."""

    def __init__(self, sample: Sample, offset: Floats | None, family: Family, scale: float) -> None:
        self.sample, self._family, self._scale = sample, family, scale
        x, n, starts = sample.x, sample.n_rows, sample.run_starts
        if len(starts) > 2 * _CUTS:
            marks = np.r_[x[np.arange(_CUTS) * n // _CUTS], np.linspace(x[0], x[-1], _CUTS)]
            starts = np.unique(x.searchsorted(marks))
        sizes = np.diff(starts, append=n)
        self.x = (np.add.reduceat(x - x[0], starts) / sizes + x[0]).clip(x[0], x[-1])
        add: Callable[[Floats], Any] = partial(np.add.reduceat, indices=starts)
        width = 1
        if offset is not None:
            steps = ((offset - offset.min()) / max(_OFFSET_STEP, np.ptp(offset) / 100)).astype(int)
            width = steps.max() + 1
            add = partial(np.bincount, np.arange(len(starts)).repeat(sizes) * width + steps)
        totals = add(np.ones(n) if sample.weights is None else sample.weights)
        filled = np.flatnonzero(totals)

        def means(values: Floats) -> Floats:
            return add(weighted(values, sample.weights))[filled] / totals[filled]

        self._bin, self._weights = filled // width, totals[filled]
        self._offset = np.zeros(len(filled)) if offset is None else means(offset)
        # Half a case of each outcome keeps the smooth finite where one of them never occurs.
        y, top = means(sample.y), family.limits[1]
        self._y = y + (0.5 - y * np.isfinite(top)) / (totals.sum() + 1)
        self.n_cases = min(np.count_nonzero(sample.y > 0), np.count_nonzero(sample.y < top))
        self._smooths: dict[tuple[str, float, int], _Smooth] = {}

    def smooth(self, method: str, span: float, degree: int) -> _Smooth:
        if (key := (method, span, degree)) not in self._smooths:
            self._smooths[key] = self._scored(*key)
        return self._smooths[key]

    def flat(self) -> Floats:
        """The constant at which the means add up to the rows', as nearly as one step finds it."""
        family, weights = self._family, self._weights
        own = family.link(np.average(self._y, weights=weights))
        shifted = family.link(np.average(family.inverse(own + self._offset), weights=weights))
        return np.full(len(self.x), 2 * own - shifted)

    def _scored(self, method: str, span: float, degree: int) -> _Smooth:
        x = self.x
        least = 1.25 * reach(x, x, min(degree + 3, len(x)))
        radius = np.maximum(span_radius(self.sample.x, x, span), least)
        is_first = degree < 2 or (method, span) == ("loess", USUAL_SPAN)
        eta = self.flat() if is_first else self.smooth("loess", USUAL_SPAN, 2).eta
        for _ in range(_MOST_ROUNDS):
            z, weights = self.working(eta)
            # A bin far from the curve would throw it about. Brought nearer and made heavier, it
            # has the same score.
            excess = np.maximum(np.abs(z - eta) / _FARTHEST, 1.0)
            z, weights = eta + (z - eta) / excess, weights * excess
            found = (
                _spline(x, z, weights) if method == "gam" else _loess(x, z, weights, radius, degree)
            )
            step = (found.eta - eta).clip(-_LONGEST_STEP, _LONGEST_STEP)
            eta = eta + step
            if np.abs(step).max() < _SETTLED:
                break
        return _Smooth(eta, found.variances * self._scale, found.df)

    def working(self, eta: Floats) -> tuple[Floats, Floats]:
        """Each bin's working response and weight."""
        z, weights = self._family.working(self._y, eta[self._bin] + self._offset, self._weights)
        totals = np.bincount(self._bin, weights).astype(float)
        return np.bincount(self._bin, weights * (z - self._offset)) / totals, totals

    def deviance(self, eta: Floats) -> float:
        at = eta[self._bin] + self._offset
        return self._family.deviance(self._y, at, self._weights) / self._scale

    def misfit(self, smooth: _Smooth) -> float:
        """How far Pearson's statistic, on runs of bins, is above what chance gives."""
        z, weights = self.working(smooth.eta)
        starts = np.arange(0, len(z), -(-len(z) // 24))
        scores, totals = (np.add.reduceat(v, starts) for v in (weights * (z - smooth.eta), weights))
        return float((scores**2 / totals).sum() / self._scale - len(starts))


def _loess(x: Floats, z: Floats, weights: Floats, radius: Floats, degree: int) -> _Smooth:
    points = Points(x, z, weights, weights, weights, 0.0, 0.0)
    hat = np.zeros((len(x), len(x)))
    for targets, columns, influence, _ in local_fits(points, x, radius, degree):
        hat[targets, columns] = influence
    return _Smooth(hat @ (weights * z), np.square(hat) @ weights, float(hat.diagonal() @ weights))


def _spline(x: Floats, z: Floats, weights: Floats) -> _Smooth:
    spline = PenalisedSpline(Sample(x, z, weights))
    fit, errors, _ = spline.estimate(x)
    return _Smooth(fit, np.nan_to_num(np.square(errors / (spline.sigma or 1))), spline.effective_df)


class ScoredGroups:
    """As `PooledGroups`. Curves are on the link's scale, at an offset of 0.

    `scale` is the dispersion.
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        offsets: Sequence[Floats | None],
        family: Family,
        scale: float,
    ) -> None:
        self._samples, self._family = samples, family
        self._fewest = fewest_for_a_curve(len(samples))
        self._bins = [
            _Bins(sample, offset, family, scale) if sample.n_distinct > 1 else None
            for sample, offset in zip(samples, offsets, strict=True)
        ]

    @cached_property
    def fitting_span(self) -> float:
        """The usual span, unless the rows stray from it and a narrower one gains clearly."""
        curved = [bins for bins in self._bins if bins and self._degree(bins) == 2]

        def fits(span: float) -> bool:
            return sum(bins.misfit(bins.smooth("loess", span, 2)) for bins in curved) <= 8

        if fits(USUAL_SPAN):
            return USUAL_SPAN

        def score(span: float) -> float:
            smooths = [(bins, bins.smooth("loess", span, 2)) for bins in curved]
            return sum(bins.deviance(each.eta) + _PENALTY * each.df for bins, each in smooths)

        scores = {USUAL_SPAN: score(USUAL_SPAN)}
        for span in _NARROWER:
            scores[span] = score(span)
            if fits(span):
                break
        flat = sum(bins.deviance(bins.flat()) for bins in curved)
        best = min(scores.values())
        enough = best + max(_PENALTY, _LEAST_GAIN * (flat - best))
        return next(span for span in scores if scores[span] <= enough)

    def curves(self, method: str, span: float, level: float = 0.95) -> tuple[Curve, ...]:
        require_choice("method", method, METHODS)
        require_settings(span, 2)
        none = np.empty(0)
        return tuple(
            self._curve(bins, method, span, level)
            if bins and bins.n_cases
            else Curve(
                none, none, none, none, sample.n_rows, "one outcome" if bins else "points only"
            )
            for sample, bins in zip(self._samples, self._bins, strict=True)
        )

    def line(self, x: Floats) -> Floats | None:
        """The first group's straight fit."""
        if (bins := self._bins[0]) is None:
            return None
        first, last = bins.smooth(*_STRAIGHT).eta[[0, -1]]
        return first + (last - first) * (x - bins.x[0]) / (bins.x[-1] - bins.x[0])

    def _degree(self, bins: _Bins) -> int:
        """0 stands for a straight line."""
        if bins.sample.n_rows < self._fewest or bins.n_cases < _FEWEST_CASES or len(bins.x) < 3:
            return 0
        return 2 if len(bins.x) >= 5 else 1

    def _curve(self, bins: _Bins, method: str, span: float, level: float) -> Curve:
        degree = self._degree(bins)
        settings = [_STRAIGHT, ("loess", span, 1), (method, span, 2)][degree]
        smooth, (x, ends) = bins.smooth(*settings), x_grid(bins.sample, 80, not degree)
        eta, errors = (np.interp(x, bins.x, v) for v in (smooth.eta, np.sqrt(smooth.variances)))
        family, means = self._family, self._family.inverse(eta).clip(1e-12, None)
        reaches = np.square(t_quantile(level, np.inf) * errors) * family.slope(means)
        lower, upper = family.link(
            family.score_interval(means, reaches).clip(1e-12, family.limits[1] - 1e-12)
        )
        x, eta, lower, upper = parted(x, ends, eta, lower, upper)
        note = ("straight line only", "lower degree", "")[degree]
        return Curve(x, eta, lower, upper, bins.sample.n_rows, note)
