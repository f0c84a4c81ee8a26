"""Rows as the means of bins, with intervals: how yes-or-no and count responses can be seen."""

from dataclasses import dataclass, replace

import numpy as np

from funcform.data.aliases import Floats, Ints
from funcform.model.family import Family
from funcform.model.inference import t_quantile
from funcform.views import palette
from funcform.views.axes import Axis
from funcform.views.density import finite_range
from funcform.views.scene import Dots, Path

_N_CELLS = 512


@dataclass(frozen=True, eq=False)
class Binned:
    """A point for each bin that has rows."""

    x: Floats
    values: Floats
    """Three rows: the means, and their intervals' lower and upper ends."""

    def placed(self, values: Floats) -> "Binned":
        """The same bins with their values on another scale, which may run the other way."""
        return replace(self, values=np.array([values[0], *np.sort(values[1:], axis=0)]))

    def shapes(self, y: Axis, color: str = palette.POINTS, key: str = "") -> tuple[Path, Dots]:
        """Bars and dots. What lies past the axis, as 0 does in log-odds, is at its edge."""
        means, lower, upper = self.values.clip(y.at(0.01), y.at(0.99))
        ends = np.c_[lower, upper, np.full(len(self.x), np.nan)].ravel()
        bars = Path(self.x.repeat(3), ends, color, "thin")
        return bars, Dots(self.x, means, color, opacity=0.9, key=key)


def bin_codes(x: Floats, most: int = 20) -> Ints:
    """A bin for each position, or -1 for NaN: halfway between equal counts and equal widths."""
    is_placed, (low, high) = ~np.isnan(x), finite_range(x)
    scaled = (np.where(is_placed, x, low) - low) * ((_N_CELLS - 1) / ((high - low) or 1.0))
    cells = np.nan_to_num(scaled).astype(np.intp)
    counts = np.bincount(cells, is_placed, _N_CELLS)
    n_rows = max(counts.sum(), 1)
    n_bins = int(np.clip(np.sqrt(n_rows) / 2, 4, most))
    if np.count_nonzero(counts) <= 1.5 * n_bins:
        bins = np.arange(_N_CELLS)
    else:
        before = (np.cumsum(counts) - counts / 2) / n_rows
        bins = (n_bins * (before + np.arange(_N_CELLS) / _N_CELLS) / 2).astype(np.intp)
    return np.where(is_placed, bins[cells], -1)


def bin_means(codes: Ints, values: Floats, weights: Floats | None) -> Floats:
    totals = _sums(codes, weights)
    filled = totals > 0
    return _sums(codes, values if weights is None else values * weights)[filled] / totals[filled]


def bin_rows(
    codes: Ints,
    x: Floats,
    y: Floats,
    weights: Floats | None,
    family: Family,
    level: float = 0.95,
    fitted: Floats | None = None,
) -> Binned:
    """Each bin's mean, with an interval that stays in the family's range.

    Shares get Wilson's interval, and counts the score interval at the bin's own dispersion,
    which is taken about any `fitted` means.
    """
    totals, counts = _sums(codes, weights), _sums(codes, None)
    totals, counts = totals[totals > 0], counts[totals > 0]
    means = bin_means(codes, y, weights)
    gaps = y if fitted is None else y - fitted
    spread = bin_means(codes, gaps * gaps, weights) - bin_means(codes, gaps, weights) ** 2
    scatter = totals * np.maximum(spread, 0)
    reach = t_quantile(level, np.inf) ** 2 / totals
    if family.is_gaussian:
        reach *= scatter.sum() / max((counts - 1).sum(), 1)
    elif np.isinf(family.limits[1]):
        reach *= np.maximum(scatter / np.maximum((counts - 1) * means, 1e-9), 1)
    values = np.vstack([means, family.score_interval(means, reach)]).clip(*family.limits)
    return Binned(bin_means(codes, x, weights), values)


def _sums(codes: Ints, values: Floats | None) -> Floats:
    return np.bincount(codes + 1, values)[1:].astype(float)
