"""Find how far a point must reach to take in its nearest rows."""

import numpy as np

from funcform.data.aliases import Floats

_COARSE_STEPS = 8192


def reach(ordered: Floats, at: Floats, count: int) -> Floats:
    """The distance from each of `at` to its `count`-th nearest value in ascending `ordered`.

    >>> reach(np.array([0.0, 1.0, 3.0, 7.0]), np.array([0.0, 6.0]), 2).tolist()
    [1.0, 3.0]
    """
    # The nearest values are a run, which moves right for as long as the value that it would
    # gain is nearer than the one it would lose.
    moves = len(ordered) - count
    lost, gained, twice = ordered[:moves], ordered[count:], 2 * at
    stride = 1 << (moves // _COARSE_STEPS).bit_length()
    sampled = slice(stride - 1, None, stride)
    start = (lost[sampled] + gained[sampled]).searchsorted(twice) * stride
    while stride := stride // 2:
        further = np.minimum(start + stride, moves)
        start = np.where(lost[further - 1] + gained[further - 1] < twice, further, start)
    return np.maximum(at - ordered[start], ordered[count - 1 :][start] - at)


def nearest(ordered: Floats, at: Floats) -> Floats:
    """The value in ascending `ordered` that is closest to each of `at`."""
    return ordered[((ordered[1:] + ordered[:-1]) / 2).searchsorted(at)]


def span_radius(ordered: Floats, at: Floats, span: float) -> Floats:
    """The radius of loess's neighbourhood around each of `at`, as R defines it."""
    if span > 1:
        return reach(ordered, at, len(ordered)) * span**0.5
    # The allowance keeps 0.29 of 100 rows from rounding down to 28.
    return reach(ordered, at, max(1, int(len(ordered) * span + 1e-5)))
