"""Measure how far one shape departs from a simpler one, with bounds that allow unequal variance."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from funcform.analysis.broken_lines import Cells, Shape
from funcform.data.aliases import Floats

# A sum of squares this small beside the response's is rounding.
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Sizes:
    """RMS departures over sd(y), with one-sided bounds. NaN where the rows cannot show one."""

    size: Floats
    lower: Floats
    upper: Floats

    def status(self, threshold: float, above: str = "fail", below: str = "pass") -> Any:
        decided = np.where(self.upper < threshold, below, "unsure")
        return np.where(self.lower > threshold, above, decided)


@dataclass(frozen=True)
class Departure:
    """What the larger of two nested shapes adds."""

    overall: Sizes
    levels: Sizes
    """Each level's departure over its own rows."""
    typical: float
    """The RMS of the fitted departure, on the model's scale."""
    worst: float


class Noise:
    """Each cell's error variance, from the residuals of the most flexible shape."""

    def __init__(self, cells: Cells, fullest: Shape) -> None:
        self.cells, n = cells, len(cells.y)
        self.df = n - fullest.rank
        self.sd_y = float(np.sqrt(cells.total / cells.level_weights.sum()))
        squares = cells.y - cells.at_rows(fullest.lines(cells.adjusted_sums(fullest.coef)))
        if len(fullest.coef):
            squares -= cells.rows.others.times(fullest.coef)
        squares = cells.weighted(np.square(squares, out=squares))

        form = fullest.leverage
        quadratic = np.stack([form[..., 0, 0], 2 * form[..., 0, 1], form[..., 1, 1]], axis=-1)
        slack = 1 - cells.weighted(cells.at_rows(quadratic))
        # The other terms' leverage is spread evenly, which saves a pass for each pair of them.
        slack *= max(self.df, 1) / max(n - fullest.own_rank, 1)
        # A row that the shape passes through says nothing about its own variance.
        alone = slack < 1e-6
        squares[alone], slack[alone] = fullest.rss / max(self.df, 1), 1.0
        self.unbiased = cells.moments_of(cells.weighted(np.divide(squares, slack, out=squares)))

        # HC3 divides once more by 1 − leverage. A cell's mean keeps one far row from ruling it.
        leverages = (form * cells.moments).sum(axis=(2, 3))
        mean_slack = np.maximum(1 - leverages / np.maximum(cells.counts, 1), 0.25)
        self.cautious = self.unbiased / mean_slack[..., None, None]
        self.level_df = np.round((cells.counts - leverages).sum(axis=1))

    def departure(self, small: Shape, large: Shape, confidence: float) -> Departure:
        """Compare two nested shapes. The levels' bounds hold for all the levels at once."""
        cells = self.cells
        sums = cells.adjusted_sums(small.coef)
        lines = large.lines(sums) - small.lines(sums)
        squared, added = lines[..., None] * lines[..., None, :], large.leverage - small.leverage
        squares, df = _by_level(squared, cells.moments), _by_level(added, cells.moments)
        chance, along = _by_level(added, self.unbiased), _by_level(squared, self.cautious)
        total = cells.total * cells.level_weights / cells.level_weights.sum()
        strict = 1 - (1 - confidence) / len(df)
        levels = _bound(squares, chance, _ratio(along, squares), df, self.level_df, total, strict)

        gain, rank = max(small.rss - large.rss, 0.0), large.rank - small.rank
        chance_each, variance = _ratio(chance.sum(), df.sum()), _ratio(along.sum(), squares.sum())
        overall = _bound(gain, chance_each * rank, variance, rank, self.df, cells.total, confidence)
        if gain <= _ROUNDING * cells.total:
            return Departure(overall, levels, 0.0, 0.0)
        typical = float(np.sqrt(gain / cells.level_weights.sum()))
        return Departure(overall, levels, typical, max(cells.largest(lines), typical))


def _by_level(forms: Floats, moments: Floats) -> Floats:
    return np.maximum((forms * moments).sum(axis=(1, 2, 3)), 0.0)


def _ratio(top: Any, bottom: Any) -> Any:
    return top / np.where(bottom > 0, bottom, np.inf)


def _bound(
    squares: Any, chance: Any, variance: Any, df: Any, df_error: Any, total: Any, confidence: float
) -> Sizes:
    """Bound the true part of a sum of `squares`, to which noise adds `chance` on average.

    Over the `variance` along the departure, the sum is near a noncentral χ², whose root is near
    normal. Its spread depends a little on the bound, which a few rounds settle.
    """
    known = (df > 1e-6) & (df_error > 0) & (total > 0)
    total, df_error = np.where(known, total, np.nan), np.maximum(df_error, 1)
    squares = np.where(squares > _ROUNDING * total, squares, 0.0)
    variance = np.maximum(np.maximum(variance, _ratio(chance, df)), _ROUNDING**2 * total)
    observed, expected = squares / variance, np.maximum(chance / variance, _ROUNDING)
    estimate = np.maximum(observed - expected, 0.0)
    # A sum that luck has put below its mean under no departure is no extra evidence of none.
    roots = np.sqrt([observed, np.maximum(observed, expected)])
    reach = special.stdtrit(df_error, confidence)
    bounds, reaches = np.array([estimate, estimate]), np.array([-reach, reach])
    for _ in range(3):
        spread = (bounds + expected * (1 + expected / df_error) / 2) / (bounds + expected)
        moved = np.maximum(roots + reaches * np.sqrt(spread), 0.0)
        bounds = np.maximum(np.square(moved) - expected + np.minimum(spread, expected), 0.0)
    sizes = np.array([estimate, np.minimum(bounds[0], estimate), np.maximum(bounds[1], estimate)])
    return Sizes(*np.sqrt(sizes * variance / total))
