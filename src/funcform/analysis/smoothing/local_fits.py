"""Fit a polynomial around each of many targets at once, with tricube weights."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from funcform.abandoning import stop_if_unwanted
from funcform.analysis.smoothing.neighbours import nearest
from funcform.analysis.smoothing.pooling import Points
from funcform.data.aliases import Floats

_CELLS_IN_CACHE = 1 << 14


class LocalFits(NamedTuple):
    """The fits at a run of targets, as a linear map from the rows' weighted y."""

    targets: slice
    columns: slice
    """The points that these targets reach."""
    influence: Floats
    """One row a target and one column a point: the equivalent kernel, for a unit of weight."""
    is_lowered: bool
    """Whether some neighbourhood held too few distinct x for the degree."""


def local_fits(points: Points, at: Floats, radius: Floats, degree: int) -> Iterator[LocalFits]:
    """Fit around each of ascending `at`, in batches small enough to stay in the cache."""
    x = points.x
    origin = nearest(x, at)
    # Ties can put a whole neighbourhood on its rim, where the weight is 0. Reach the nearest x.
    least = np.maximum(np.abs(at - origin) * (1 + 1e-9), (x[1:] - x[:-1]).min() / 2)
    # Shrinking by a hair keeps rounding from letting in a point that lies on the rim.
    radius = np.maximum(radius * (1 - 2e-15), least)
    for targets, columns in _batches(x, at, radius):
        stop_if_unwanted()
        scale = 1 / radius[targets]
        # Measuring from the heaviest point keeps digits when far points weigh next to nothing.
        offsets = x[columns] - origin[targets, None]
        offsets *= scale[:, None]
        target = (at[targets] - origin[targets]) * scale
        influence, is_lowered = _influence(offsets, target, points.weight[columns], degree)
        yield LocalFits(targets, columns, influence, is_lowered)


def _batches(x: Floats, at: Floats, radius: Floats) -> Iterator[tuple[slice, slice]]:
    if len(at) * len(x) <= _CELLS_IN_CACHE:
        yield slice(None), slice(None)
        return
    first, last = x.searchsorted(at - radius), x.searchsorted(at + radius, side="right")
    start = 0
    while start < len(at):
        size = max(4, _CELLS_IN_CACHE // max(last[start] - first[start], 128))
        while size > 4 and size * (last[start : start + size][-1] - first[start]) > (
            2 * _CELLS_IN_CACHE
        ):
            size //= 2
        targets = slice(start, start + size)
        yield targets, slice(first[targets].min(), last[targets].max())
        start += size


def _tricube(distance: Floats) -> Floats:
    """(1 - |d|³)³ inside the unit interval and 0 outside. Overwrites its argument."""
    np.abs(distance, out=distance)
    distance[distance > 1] = 1
    kernel = distance * distance
    kernel *= distance
    np.subtract(1, kernel, out=kernel)
    np.multiply(kernel, kernel, out=distance)
    kernel *= distance
    return kernel


def _influence(x: Floats, target: Floats, weight: Floats, degree: int) -> tuple[Floats, bool]:
    """Solve each row's least squares with polynomials that are orthogonal under its weights.

    That needs no matrix solve, stays accurate where the normal equations do not, and lets a
    term that the neighbourhood cannot support be left out alone. Overwrites `x`.
    """
    # `@` would wake BLAS's threads, which stall for longer than this takes on a busy machine.
    kernel = _tricube(x - target[:, None])
    total = np.vecdot(kernel, weight)
    if degree == 0:
        return kernel / total[:, None], False

    moment = kernel * x
    mean = np.vecdot(moment, weight) / total
    x -= mean[:, None]
    target = target - mean
    np.multiply(kernel, x, out=moment)
    moment *= x
    spread = np.vecdot(moment, weight)
    is_supported = spread > 0
    spread[~is_supported] = np.inf
    polynomial = x * (target / spread)[:, None]
    polynomial += (1 / total)[:, None]

    if degree == 2:
        moment *= x
        skew = np.vecdot(moment, weight) / spread
        variance = np.where(is_supported, spread, 0) / total
        bend = x - skew[:, None]
        bend *= x
        bend -= variance[:, None]
        np.multiply(kernel, bend, out=moment)
        moment *= bend
        bend_spread = np.vecdot(moment, weight)
        # With two distinct x, what is left of x² beside a line is rounding error.
        is_supported = bend_spread > 1e-18 * total * variance * (skew * skew + variance)
        bend_spread[~is_supported] = np.inf
        bend *= ((target * (target - skew) - variance) / bend_spread)[:, None]
        polynomial += bend

    polynomial *= kernel
    return polynomial, not is_supported.all()
