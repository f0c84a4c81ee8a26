"""Choose a loess span for a picture: the usual one, unless it clearly misses the shape."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from funcform.analysis.smoothing.local_regression import LocalRegression
from funcform.analysis.smoothing.pooling import Sample

USUAL_SPAN = 0.75
_NARROWER = (0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05)
_LEAST_GAIN = 0.1
"""A narrower span must explain this share of what the usual one leaves,"""
_LEAST_SHARE = 0.01
"""and this share of the variance of y."""
_CLOSE_TO_BEST = 1.02
_PENALTY = 4.0
"""Deviance for each degree of freedom, which keeps noise from narrowing the span."""
_FEWEST_ROWS_IN_REACH = 10
_FEW_POINTS = 100


def fitting_span(
    samples: Sequence[Sample], loess: Callable[[Sample, float], LocalRegression]
) -> float:
    """One span for all the samples: the widest that fits them about as well as any."""
    n = sum(sample.n_rows for sample in samples)

    def variance(span: float) -> float:
        return sum(sample.n_rows * loess(sample, span).sigma ** 2 for sample in samples) / n

    def score(span: float) -> float:
        used = n - sum(loess(sample, span).df_residual for sample in samples)
        return n * math.log(variance(span) + 1e-300) + _PENALTY * used

    if not samples:
        return USUAL_SPAN
    noise, total = np.average(
        [_noise_and_total(sample) for sample in samples], 0, [sample.n_rows for sample in samples]
    )
    usual = variance(USUAL_SPAN)
    wanted = usual - max(_LEAST_GAIN * usual, _LEAST_SHARE * total)
    # No smooth can beat the noise, so most views are settled without fitting another.
    if not noise < wanted < usual:
        return USUAL_SPAN
    spans = [USUAL_SPAN]
    for span in _NARROWER:
        if not all(_bears(sample, span, loess) for sample in samples):
            break
        spans.append(span)
    best = min(spans, key=score)
    if variance(best) > wanted:
        return USUAL_SPAN
    return next(span for span in spans if variance(span) <= _CLOSE_TO_BEST * variance(best))


def _bears(sample: Sample, span: float, loess: Callable[[Sample, float], LocalRegression]) -> bool:
    """Whether every neighbourhood has enough rows, and enough distinct x for its degree."""
    if span * sample.n_rows < _FEWEST_ROWS_IN_REACH or math.isnan(loess(sample, span).sigma):
        return False
    return not loess(sample, span).is_lowered


def _noise_and_total(sample: Sample) -> tuple[float, float]:
    """The variance about the true curve, whatever its shape, and the variance about the mean.

    The first adds Rice's (1984) differences to the pure error, which alone would miss a sparse and
    noisy tail. Between a few much-repeated x, the differences would be the curve's own.
    """
    points, n = sample.points(USUAL_SPAN), sample.n_rows
    between = points.weight @ (points.y - np.average(points.y, weights=points.weight)) ** 2
    if len(points.x) <= min(n / 2, _FEW_POINTS):
        noise = points.scatter / (n - len(points.x))
    else:
        steps = np.diff(points.y) ** 2 / (1 / points.weight[1:] + 1 / points.weight[:-1])
        noise = (points.scatter + steps.sum()) / (n - 1)
    return noise, float(points.scatter + between) / (n - 1)
