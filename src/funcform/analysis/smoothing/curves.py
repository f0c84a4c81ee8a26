"""One smooth for each group, ready to draw, and quick enough to follow a slider.

The work is split by how often it changes: `SortedRows` once for a predictor and a factor,
`pool` for each response or power, and `curves` for each span, method or level.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from funcform.analysis.smoothing.local_regression import LocalRegression
from funcform.analysis.smoothing.loess import require_settings
from funcform.analysis.smoothing.pooling import Sample
from funcform.analysis.smoothing.smooth import Estimate, Smoother, band
from funcform.analysis.smoothing.spans import USUAL_SPAN, fitting_span
from funcform.analysis.smoothing.splines import PenalisedSpline
from funcform.data.aliases import Bools, Floats, Ints
from funcform.errors import require_choice, require_level

METHODS = ("loess", "gam")

_FEWEST_ROWS_FOR_A_LINE = 3
_FEWEST_ROWS_FOR_A_CURVE = 7
_FEWEST_ROWS_FOR_A_CURVE_AMONG_OTHERS = 20
"""Several curves through few rows each make a tangle."""
_FEWEST_DISTINCT_FOR_A_CURVE = 5
_EMPTY_SHARE, _EMPTY_GAPS = 0.15, 8
"""A stretch with no rows is empty past this share of the range, and this many median gaps."""
_MOST_DISTINCT_JOINED = 12
"""Between so few values of x a smooth jumps, so it is drawn through them alone."""
_MOST_OVERSHOOT = 0.5
"""A curve is wild if it leaves the range of y by more than this share of that range."""
_ENDLESS_SPAN = 1e12
"""So wide that every row counts the same, which turns loess into least squares."""
_LINE_ONLY = "straight line only"


@dataclass(frozen=True)
class Curve:
    """A smooth and its band, evenly spaced over its group's range of x.

    The arrays are empty if only points can be drawn. The band is NaN if there is none. Where a
    stretch of x has no rows, one point that is NaN in all but x parts the curve.
    """

    x: Floats
    fit: Floats
    lower: Floats
    upper: Floats
    n_rows: int
    note: str
    """Empty, or a short label that says what was drawn in place of the smooth asked for."""


class SortedRows:
    """Rows in order of group and then x. It never changes, so threads may share it.

    Rows are skipped if x is missing, the group's code is -1, or the weight is missing or 0.

    >>> x = np.arange(1.0, 35.0)
    >>> rows = SortedRows(x, groups=(x > 30).astype(int), n_groups=2)
    >>> [(curve.n_rows, curve.note) for curve in rows.pool(x**2, np.log).curves()]
    [(30, ''), (4, 'straight line only')]
    """

    def __init__(
        self,
        x: Floats,
        groups: Ints | None = None,
        n_groups: int = 1,
        weights: Floats | None = None,
    ) -> None:
        usable = np.isfinite(x)
        if groups is not None:
            usable &= groups >= 0
        if weights is not None:
            usable &= weights > 0
        self._orders: list[Ints] = []
        self._x: list[Floats] = []
        for rows in _split(usable, groups, n_groups):
            own = x.take(rows).astype(float, copy=False)
            order = own.argsort()
            self._orders.append(rows.take(order))
            self._x.append(own.take(order))
        self._weights = [
            None if weights is None else weights[order].astype(float, copy=False)
            for order in self._orders
        ]

    def pool(
        self, y: Floats, transform: Callable[[Floats], Floats] | None = None
    ) -> "PooledGroups":
        """Pair the rows with `y`, which is in the original row order and on its plotted scale.

        `transform` is applied to x and must be increasing, so that the order holds. Rows are
        skipped where it or `y` is not finite.
        """
        return PooledGroups(self.samples(y, transform))

    def samples(self, y: Floats, transform: Callable[[Floats], Floats] | None) -> list[Sample]:
        """Each group's rows, as `pool` pairs them."""
        y = np.asarray(y, dtype=float)
        return [
            _finite_sample(x if transform is None else transform(x), y.take(order), weights)
            for order, x, weights in zip(self._orders, self._x, self._weights, strict=True)
        ]


class PooledGroups:
    """Each group's rows on the plotted scales, from `SortedRows.pool`."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples = samples
        self._limits = [_tame_limits(sample.y) for sample in samples]
        self._fewest = fewest_for_a_curve(len(samples))
        self._loess = lru_cache(10 * len(samples))(LocalRegression)

    @cached_property
    def extremes(self) -> Floats:
        """Rows of x and of y that hold the least and greatest of each."""
        filled = [sample for sample in self._samples if sample.n_rows]
        return np.hstack([[each.x[[0, -1]], [each.y.min(), each.y.max()]] for each in filled])

    @cached_property
    def fitting_span(self) -> float:
        """The usual span of 0.75, or a narrower one if that misses the groups' shape."""
        curved = [
            sample
            for sample in self._samples
            if sample.n_rows >= _FEWEST_ROWS_FOR_A_CURVE_AMONG_OTHERS
            and sample.n_distinct >= _FEWEST_DISTINCT_FOR_A_CURVE
        ]
        return fitting_span(curved, lambda sample, span: self._loess(sample, span, 2))

    def curves(
        self,
        method: str = "loess",
        span: float = USUAL_SPAN,
        level: float = 0.95,
        n_points: int = 80,
        degree: int = 2,
    ) -> tuple[Curve, ...]:
        """One curve a group. A group that cannot bear the smooth gets a simpler one, and a note."""
        require_choice("method", method, METHODS)
        require_settings(span, degree)
        require_level(level)
        return tuple(
            _first_tame(self._attempts(rows, method, span, degree), rows, limits, level, n_points)
            for rows, limits in zip(self._samples, self._limits, strict=True)
        )

    def _attempts(
        self, sample: Sample, method: str, span: float, degree: int
    ) -> Iterator[tuple[Smoother, str]]:
        """Ever simpler smooths that the sample has enough rows for, each with its note."""
        if sample.n_rows < _FEWEST_ROWS_FOR_A_LINE or sample.n_distinct < 2:
            return
        if sample.n_rows >= self._fewest and sample.n_distinct > 2:
            if sample.n_distinct >= _FEWEST_DISTINCT_FOR_A_CURVE:
                is_gam = method == "gam"
                yield PenalisedSpline(sample) if is_gam else self._loess(sample, span, degree), ""
            note = "lower degree" if degree == 2 or method == "gam" else "wider span"
            yield LocalRegression(sample, span, min(degree, 1), widen=True), note
        yield LocalRegression(sample, _ENDLESS_SPAN, 1), _LINE_ONLY


def fewest_for_a_curve(n_groups: int) -> int:
    return _FEWEST_ROWS_FOR_A_CURVE if n_groups == 1 else _FEWEST_ROWS_FOR_A_CURVE_AMONG_OTHERS


def x_grid(sample: Sample, n_points: int, is_line: bool) -> tuple[Floats, Floats]:
    """Where to draw a curve, and the ends of the stretches that it covers."""
    ends = sample.x[None, [0, -1]] if is_line else _occupied(sample)
    return _spread_over(ends, n_points), ends


def parted(x: Floats, ends: Floats, *values: Floats) -> Floats:
    """Rows of x and of the values, with a point between stretches that is NaN in all but x."""
    breaks = x.searchsorted(ends[1:, 0])
    x = np.insert(x, breaks, (ends[1:, 0] + ends[:-1, 1]) / 2)
    return np.vstack([x, np.insert(values, breaks, np.nan, axis=1)])


def _split(usable: Bools, groups: Ints | None, n_groups: int) -> list[Ints]:
    """The positions of each group's usable rows."""
    if groups is None:
        return [usable.nonzero()[0]]
    # NumPy sorts integers of up to 16 bits in linear time. The other rows sort last.
    codes = groups.astype(np.min_scalar_type(n_groups))
    codes[~usable] = n_groups
    rows = codes.argsort(kind="stable")
    ends = codes.take(rows).searchsorted(np.arange(n_groups + 1, dtype=codes.dtype))
    return [rows[start:end] for start, end in pairwise(ends)]


def _finite_sample(x: Floats, y: Floats, weights: Floats | None) -> Sample:
    finite = np.isfinite(x) & np.isfinite(y)
    if finite.all():
        return Sample(x, y, weights)
    return Sample(x[finite], y[finite], None if weights is None else weights[finite])


def _tame_limits(y: Floats) -> tuple[float, float]:
    if not len(y):
        return math.nan, math.nan
    low, high = y.min(), y.max()
    return low - _MOST_OVERSHOOT * (high - low), high + _MOST_OVERSHOOT * (high - low)


def _first_tame(
    attempts: Iterator[tuple[Smoother, str]],
    sample: Sample,
    limits: tuple[float, float],
    level: float,
    n_points: int,
) -> Curve:
    low, high = limits
    for smoother, note in attempts:
        if math.isnan(smoother.sigma):
            continue
        x, ends = x_grid(sample, n_points, note == _LINE_ONLY)
        is_coarse = sample.n_distinct <= _MOST_DISTINCT_JOINED
        fit, se, is_lowered = (
            _across_gaps(smoother, sample.x, x) if is_coarse else smoother.estimate(x)
        )
        if not is_lowered and (fit.min() < low or fit.max() > high):
            fit, se, is_lowered = _across_gaps(smoother, sample.x, x)
            note = note or "straight across gaps"
        if not is_lowered and low <= fit.min() and fit.max() <= high:
            x, fit, se = parted(x, ends, fit, se)
            lower, upper = band(fit, se, smoother.df_residual, level)
            return Curve(x, fit, lower, upper, sample.n_rows, "constant" if low == high else note)
    nothing = np.empty(0)
    return Curve(nothing, nothing, nothing, nothing, sample.n_rows, "points only")


def _occupied(sample: Sample) -> Floats:
    """The two ends of each stretch of x that has rows, between the empty ones."""
    x = sample.x
    width = x[-1] - x[0]
    # Any gap that is wide enough holds one of these marks, so the rows need not all be read.
    after = np.unique(x.searchsorted(x[0] + width * np.arange(0.1, 1, 0.1)).clip(1, len(x) - 1))
    after = after[x[after] - x[after - 1] > _EMPTY_SHARE * width]
    if len(after):
        usual = np.median(np.diff(x[sample.run_starts]))
        after = after[x[after] - x[after - 1] > _EMPTY_GAPS * usual]
    ends = np.column_stack([x[np.append(0, after)], x[np.append(after - 1, -1)]])
    return ends[ends[:, 0] < ends[:, 1]]


def _spread_over(ends: Floats, n_points: int) -> Floats:
    """About `n_points` values, evenly spaced within each stretch."""
    widths = ends[:, 1] - ends[:, 0]
    counts = np.maximum(np.rint(n_points * widths / widths.sum()), 2).astype(int)
    return np.concatenate(list(map(np.linspace, ends[:, 0], ends[:, 1], counts)))


def _across_gaps(smoother: Smoother, rows: Floats, x: Floats) -> Estimate:
    """Evaluate only where there are rows, and join up: a smooth runs wild where there are none."""
    after = rows.searchsorted(x).clip(1, len(rows) - 1)
    anchors = np.union1d(rows[after - 1], rows[after])
    return smoother.estimate(anchors).interpolated(anchors, x)
