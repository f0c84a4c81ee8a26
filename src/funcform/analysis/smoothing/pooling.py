"""Replace many sorted rows by a few weighted points that give the same smooth."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from funcform.analysis.smoothing.neighbours import span_radius
from funcform.data.aliases import Floats, Ints

_MOST_EXACT = 1000
"""Up to this many distinct x, only ties are pooled, which loses nothing."""

_BLOCKS_PER_SPAN = 64
_BLOCKS_PER_RADIUS = 48
_ROWS_IN_CACHE = 1 << 15


@dataclass(frozen=True)
class Points:
    """Weighted points, ascending in x, each of which stands for some rows."""

    x: Floats
    y: Floats
    """Measured from `baseline`, so that a large offset costs no digits."""
    weight: Floats
    squared_weight: Floats
    count: Floats
    baseline: float
    scatter: float
    """The weighted sum of squares of the rows about their points."""


class Sample:
    """Complete rows in ascending order of x, pooled on demand as finely as a span needs."""

    def __init__(self, x: Floats, y: Floats, weights: Floats | None = None) -> None:
        # As in R, rows of no weight still fill neighbourhoods and place knots.
        self.all_x = x
        if weights is not None and not weights.all():
            counted = weights > 0
            x, y, weights = x[counted], y[counted], weights[counted]
        self.x, self.y, self.weights = x, y, weights
        self.n_rows = len(x)
        self.run_starts = run_starts(x)
        self.n_distinct = len(self.run_starts)
        self.is_exact = self.n_distinct <= _MOST_EXACT
        self._pooled: dict[float, Points] = {}

    def points(self, span: float = 1.0) -> Points:
        """Points that serve for neighbourhoods of at least this share of the rows."""
        # Spans within a factor of two share their points, so a slider seldom reads the rows.
        finest = 0.5 if self.is_exact else min(0.5, 2.0 ** math.floor(math.log2(span)))
        if finest not in self._pooled:
            if self.is_exact or _BLOCKS_PER_SPAN / finest > self.n_distinct / 3:
                self._pooled[finest] = _pool_ties(self)
            else:
                self._pooled[finest] = _pool_blocks(self, _block_edges(self, finest))
        return self._pooled[finest]


def run_starts(ordered: Floats) -> Ints:
    """Where each distinct value first appears.

    >>> run_starts(np.array([1.0, 1.0, 2.0])).tolist()
    [0, 2]
    """
    is_new = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    return is_new.nonzero()[0]


def _pool_ties(sample: Sample) -> Points:
    starts, weights, baseline = sample.run_starts, sample.weights, float(sample.y[0])
    sizes = np.concatenate((starts[1:], [sample.n_rows])) - starts
    count = sizes.astype(float)
    y = sample.y - baseline
    weight, squared_weight = _weight_totals(weights, starts, count)
    mean = np.add.reduceat(y if weights is None else y * weights, starts) / weight
    y -= mean.repeat(sizes)
    y *= y if weights is None else y * weights
    return Points(sample.x[starts], mean, weight, squared_weight, count, baseline, float(y.sum()))


def _weight_totals(weights: Floats | None, starts: Ints, count: Floats) -> tuple[Floats, Floats]:
    if weights is None:
        return count, count
    return np.add.reduceat(weights, starts), np.add.reduceat(weights * weights, starts)


def _block_edges(sample: Sample, span: float) -> Ints:
    """Cut the rows into blocks that are narrow beside every neighbourhood that holds them."""
    x, n_blocks = sample.x, round(_BLOCKS_PER_SPAN / span)
    starts = sample.run_starts[np.arange(n_blocks) * sample.n_distinct // n_blocks]
    edges = np.append(starts, len(x))
    marks = np.append(x[starts], x[-1])
    widest = span_radius(sample.all_x, marks, span) / _BLOCKS_PER_RADIUS
    while True:
        low, high = x[edges[:-1]], x[edges[1:] - 1]
        # Where rows are sparse each one sways the curve more, so blocks are narrower still.
        fullness = np.minimum((edges[1:] - edges[:-1]) * (n_blocks / len(x)), 1) ** 0.25
        middle = (low + high) / 2
        too_wide = high - low > np.interp(middle, marks, widest) * fullness
        cuts = x.searchsorted(middle[too_wide & (middle < high)], side="right")
        if not len(cuts):
            return edges
        edges = np.sort(np.concatenate((edges, cuts)))


def _block_sums(sample: Sample, edges: Ints) -> Floats:
    """Weighted sums of x, x², x³, y, xy and y², measured from each block's first row."""
    rows, sizes = slice(edges[0], edges[-1]), edges[1:] - edges[:-1]
    firsts = edges[:-1]
    starts = firsts - edges[0]
    x = sample.x[rows] - sample.x[firsts].repeat(sizes)
    y = sample.y[rows] - sample.y[firsts].repeat(sizes)
    wx, wy = (x, y) if sample.weights is None else (v * sample.weights[rows] for v in (x, y))
    wxx = wx * x
    return np.array([np.add.reduceat(v, starts) for v in (wx, wxx, wxx * x, wy, wx * y, wy * y)])


def _pool_blocks(sample: Sample, edges: Ints) -> Points:
    """Stand two points in for each block, by Gauss's quadrature rule.

    They keep the block's weight, its first three moments of x, and its regression of y on x.
    """
    starts, count = edges[:-1], np.diff(edges).astype(float)
    weight, squared_weight = _weight_totals(sample.weights, starts, count)
    stops = np.unique(edges.searchsorted(np.r_[0 : sample.n_rows : _ROWS_IN_CACHE, sample.n_rows]))
    sums = np.hstack([_block_sums(sample, edges[a : b + 1]) for a, b in pairwise(stops)])
    x, xx, xxx, y, xy, yy = sums / weight

    variance, covariance = xx - x * x, xy - x * y
    is_spread = variance > 1e-10 * xx
    variance[~is_spread] = 1
    slope = is_spread * covariance / variance
    skew = is_spread * (xxx - 3 * x * xx + 2 * x**3) / (2 * variance)
    half_gap = np.sqrt(variance + skew * skew)
    sides = np.array([[-1.0], [1.0]])
    offset = is_spread * (skew + sides * half_gap)
    share = np.where(is_spread, (1 - sides * skew / half_gap) / 2, sides < 0)

    baseline = float(sample.y[0])
    place = np.clip(sample.x[starts] + (x + offset), sample.x[starts], sample.x[edges[1:] - 1])
    height = sample.y[starts] - baseline + y + slope * offset
    # A block of ties needs one point only, and so does one whose two points round to one x.
    coincide = place[0] == place[1]
    height[0, coincide] = (share * height).sum(axis=0)[coincide]
    share[:, coincide] = sides < 0
    kept = share.T > 0
    columns = (place, height, share * weight, share * squared_weight, share * count)
    place, height, *totals = (column.T[kept] for column in columns)
    scatter = float(weight @ np.maximum(yy - y * y - slope * covariance, 0))
    return Points(place, height, totals[0], totals[1], totals[2], baseline, scatter)
