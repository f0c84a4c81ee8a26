"""Rows as the means of bins, with intervals: how yes-or-no and count responses can be seen."""

from dataclasses import dataclass, replace

import numpy as np

from funcform.data.aliases import Floats, Ints
from funcform.formula.matrix import sums_by
from funcform.model.cross_products import weighted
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
    low, high = finite_range(x)
    scaled = x - low
    scaled *= (_N_CELLS - 1) / ((high - low) or 1.0)
    # NaN falls in a spare last cell.
    cells = np.fmin(scaled, _N_CELLS, out=scaled).astype(np.intp)
    counts = sums_by(cells, None, _N_CELLS + 1)[:-1]
    n_rows = max(counts.sum(), 1)
    n_bins = int(np.clip(np.sqrt(n_rows) / 2, 4, most))
    if np.count_nonzero(counts) <= 1.5 * n_bins:
        bins = np.arange(_N_CELLS)
    else:
        before = (np.cumsum(counts) - counts / 2) / n_rows
        bins = (n_bins * (before + np.arange(_N_CELLS) / _N_CELLS) / 2).astype(np.intp)
    return np.append(bins, -1).take(cells)


class Bins:
    """Rows sorted into bins by their codes, with -1 for none. Empty bins are passed over."""

    def __init__(self, codes: Ints, weights: Floats | None) -> None:
        self._codes, self._weights = codes, weights
        self._size = int(codes.max(initial=0)) + 2
        totals = self._sums(weights)
        self._filled = totals > 0
        self._totals = totals[self._filled]

    def means(self, values: Floats) -> Floats:
        return self._sums(weighted(values, self._weights))[self._filled] / self._totals

    def binned(
        self,
        x: Floats,
        y: Floats,
        family: Family,
        level: float = 0.95,
        fitted: Floats | None = None,
    ) -> Binned:
        """Each bin's mean, with an interval that stays in the family's range.

        Shares get Wilson's interval, and counts the score interval at the bin's own dispersion,
        which is taken about any `fitted` means.
        """
        means, reach = self.means(y), t_quantile(level, np.inf) ** 2 / self._totals
        if np.isinf(family.limits[1]):
            counts = self._totals if self._weights is None else self._sums(None)[self._filled]
            gaps = y if fitted is None else y - fitted
            scatter = self._totals * np.maximum(self.means(gaps * gaps) - self.means(gaps) ** 2, 0)
            if family.is_gaussian:
                reach *= scatter.sum() / max((counts - 1).sum(), 1)
            else:
                reach *= np.maximum(scatter / np.maximum((counts - 1) * means, 1e-9), 1)
        values = np.vstack([means, family.score_interval(means, reach)]).clip(*family.limits)
        return Binned(self.means(x), values)

    def _sums(self, values: Floats | None) -> Floats:
        # A code of -1 falls in a spare last bin.
        return sums_by(self._codes, values, self._size)[:-1]
