"""Measure how far one fit departs from a simpler one, with confidence bounds.

The measure is the extra sum of squares between the two. Over the errors' variance it is near a
noncentral χ², and the noncentrality is the part that is not noise. Bounds on it come from the
normal approximation to the root of a noncentral χ².
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from funcform.analysis.checking.broken_lines import BrokenLines
from funcform.analysis.checking.error_variance import ErrorVariance
from funcform.data.aliases import Bools, Floats

# A sum of squares this small beside the response's is rounding.
ROUNDING = 1e-13
# A departure is called real when its lower bound is above 0, and its F test's p-value below this.
_REAL = 0.01


@dataclass(frozen=True)
class Sizes:
    """RMS departures over sd(y), with one-sided bounds. NaN where the rows cannot show one."""

    size: Floats
    lower: Floats
    upper: Floats
    is_real: Bools

    def __getitem__(self, index: int | slice) -> "Sizes":
        return Sizes(self.size[index], self.lower[index], self.upper[index], self.is_real[index])

    def counts(self, if_real: float, regardless: float) -> bool:
        """Whether one departure is shown to pass a low threshold and is real, or a high one."""
        return bool(self.lower > (if_real if self.is_real else regardless))

    def status(self, threshold: float, above: str = "fail", below: str = "pass") -> Any:
        decided = np.where(self.upper < threshold, below, "unsure")
        return np.where(self.lower > threshold, above, decided)


@dataclass(frozen=True)
class Departure:
    """What the larger of two nested fits adds."""

    small: BrokenLines
    large: BrokenLines
    overall: Sizes
    levels: Sizes
    """Each level's departure over its own rows. Their bounds hold jointly (Bonferroni)."""
    design_effect: float
    """How many times larger clusters make the variance."""

    @property
    def typical(self) -> float:
        """The RMS gap between the fits, on the model's scale."""
        cells, extra = self.small.cells, self.small.rss - self.large.rss
        is_rounding = extra <= ROUNDING * cells.total
        return 0.0 if is_rounding else float(np.sqrt(extra / cells.level_weights.sum()))

    @property
    def worst(self) -> float:
        """The largest gap between the fits at any row."""
        gaps = self.small.residuals - self.large.residuals
        return float(max(gaps.max(), -gaps.min()))


def measure(
    small: BrokenLines,
    large: BrokenLines,
    unrestricted: ErrorVariance,
    restricted: ErrorVariance,
    confidence: float,
    restricted_share: float = 1.0,
) -> Departure:
    """Compare two nested fits, over all the rows and within each level.

    A flexible fit follows a few noisy rows, so its `unrestricted` residuals understate their
    noise. A stiff fit's `restricted` ones take a real departure for noise. Sizes and upper bounds
    use the first, and lower bounds a weighted geometric mean of the two, if that is larger.
    """
    cells = small.cells
    gap = large.lines(small.coef) - small.lines(small.coef)
    squared_gap, added = gap[..., None] * gap[..., None, :], large.leverage - small.leverage
    squares, df = _by_level(squared_gap, cells.moments), _by_level(added, cells.moments)
    # Each has a row for the lower bound, then one for the upper.
    null_mean = _by_level(added, np.array([restricted.hc2, unrestricted.hc2]))
    along_gap = _by_level(squared_gap, np.array([restricted.hc3, unrestricted.hc3]))
    for pair in (null_mean, along_gap):
        blend = pair[0] ** restricted_share * pair[1] ** (1 - restricted_share)
        pair[0] = np.maximum(blend, pair[1])

    # The levels' columns are followed by one for all the rows.
    rank = large.rank - small.rank
    null_mean = np.column_stack([null_mean, rank * _ratio(null_mean.sum(1), df.sum())])
    variance = np.column_stack(
        [_ratio(along_gap, squares), _ratio(along_gap.sum(1), squares.sum())]
    )
    df_error, design_effect = np.append(unrestricted.level_df, unrestricted.df), 1.0
    if clustered := unrestricted.clustered:
        cluster_mean, cluster_variance = clustered.between(small, large)
        design_effect = float(_ratio(cluster_mean, null_mean[1, -1]))
        null_mean *= design_effect
        variance *= _ratio(cluster_variance, variance[1, -1])
        df_error = np.minimum(df_error, clustered.df)
    sizes = bound_sizes(
        np.append(squares, max(small.rss - large.rss, 0.0)),
        np.append(df, rank),
        null_mean,
        variance,
        df_error,
        cells.total * np.append(cells.level_weights / cells.level_weights.sum(), 1.0),
        np.array([1 - (1 - confidence) / len(df)] * len(df) + [confidence]),
    )
    return Departure(small, large, sizes[-1], sizes[:-1], design_effect)


def bound_sizes(
    squares: Floats,
    df: Floats,
    null_mean: Floats,
    variance: Floats,
    df_error: Floats,
    total: Floats,
    confidence: Floats,
) -> Sizes:
    """The true part of extra sums of `squares`, as the root of its share of `total`.

    `null_mean` is what noise alone adds to them on average, and `variance` is the errors' in the
    direction of the departure. Each has a row for the lower bound, then one for the upper.
    """
    total = np.where((df > 1e-6) & (df_error > 0) & (total > 0), total, np.nan)
    squares, df_error = np.where(squares > ROUNDING * total, squares, 0.0), np.maximum(df_error, 1)
    variance = np.maximum(np.maximum(variance, _ratio(null_mean, df)), ROUNDING**2 * total)
    estimate = np.maximum(squares - null_mean[1], 0.0)
    # A sum that luck has put below what noise alone gives is no extra evidence of nothing.
    roots = np.sqrt(np.array([squares, np.maximum(squares, null_mean[1])]) / variance)
    quantiles = special.stdtrit(df_error, confidence) * np.array([[-1.0], [1.0]])
    noncentrality, central = estimate / variance, np.maximum(null_mean / variance, ROUNDING)
    central_spread = central * (1 + central / df_error) / 2
    # The root's variance depends a little on the noncentrality, which a few rounds settle.
    for _ in range(3):
        root_variance = (noncentrality + central_spread) / (noncentrality + central)
        root = np.maximum(roots + quantiles * np.sqrt(root_variance), 0.0)
        noncentrality = np.maximum(root * root - central + np.minimum(root_variance, central), 0.0)
    lower, upper = noncentrality * variance
    shares = np.array([estimate, np.minimum(lower, estimate), np.maximum(upper, estimate)]) / total
    sizes = np.sqrt(np.minimum(shares, 1.0))
    p_value = special.fdtrc(df, df_error, _ratio(squares, df * variance[1]))
    return Sizes(sizes[0], sizes[1], sizes[2], (p_value < _REAL) & (sizes[1] > 0))


def _by_level(forms: Floats, moments: Floats) -> Floats:
    """The sum over each level's rows of its cells' quadratic forms."""
    return np.maximum((forms * moments).sum(axis=(-3, -2, -1)), 0.0)


def _ratio(top: Any, bottom: Any) -> Any:
    return top / np.where(bottom > 0, bottom, np.inf)
