"""Measure how far one shape departs from a simpler one, with bounds that allow unequal variance."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from funcform.analysis.checking.broken_lines import Cells, Shape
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
    """Each cell's error variance, estimated from the residuals of one shape."""

    def __init__(self, cells: Cells, shape: Shape) -> None:
        self.cells, n = cells, len(cells.y)
        self.df = n - shape.rank
        self.sd_y = float(np.sqrt(cells.total / cells.level_weights.sum()))
        squares = cells.y - cells.at_rows(shape.lines(cells.adjusted_sums(shape.coef)))
        if len(shape.coef):
            squares -= cells.rows.others.times(shape.coef)
        squares = cells.weighted(np.square(squares, out=squares))

        form = shape.leverage
        quadratic = np.stack([form[..., 0, 0], 2 * form[..., 0, 1], form[..., 1, 1]], axis=-1)
        slack = 1 - cells.weighted(cells.at_rows(quadratic))
        # The other terms' leverage is spread evenly, which saves a pass for each pair of them.
        slack *= max(self.df, 1) / max(n - shape.own_rank, 1)
        # A row that the shape passes through says nothing about its own variance.
        alone = slack < 1e-6
        squares[alone], slack[alone] = shape.rss / max(self.df, 1), 1.0
        self.unbiased = cells.moments_of(cells.weighted(np.divide(squares, slack, out=squares)))

        # HC3 divides once more by 1 − leverage. A cell's mean keeps one far row from ruling it.
        leverages = (form * cells.moments).sum(axis=(2, 3))
        mean_slack = np.maximum(1 - leverages / np.maximum(cells.counts, 1), 0.25)
        self.cautious = self.unbiased / mean_slack[..., None, None]
        self.level_df = np.round((cells.counts - leverages).sum(axis=1))


def measure(
    small: Shape, large: Shape, noise: Noise, doubt: Noise, confidence: float, lean: float = 1.0
) -> Departure:
    """Compare two nested shapes. The levels' bounds hold for all the levels at once.

    The flexible shape behind `noise` follows a few noisy rows and hides their noise, and the stiff
    one behind `doubt` takes a real departure for noise. Lower bounds use a geometric mean of the
    two, which gives the weight `lean` to `doubt`; sizes and upper bounds use `noise`.
    """
    cells = noise.cells
    sums = cells.adjusted_sums(small.coef)
    lines = large.lines(sums) - small.lines(sums)
    squared, added = lines[..., None] * lines[..., None, :], large.leverage - small.leverage
    squares, df = _by_level(squared, cells.moments), _by_level(added, cells.moments)
    chance = np.array([_by_level(added, each.unbiased) for each in (doubt, noise)])
    along = np.array([_by_level(squared, each.cautious) for each in (doubt, noise)])
    for pair in (chance, along):
        pair[0] = np.maximum(pair[0] ** lean * pair[1] ** (1 - lean), pair[1])

    totals = cells.total * cells.level_weights / cells.level_weights.sum()
    strict = 1 - (1 - confidence) / len(df)
    levels = _bound(squares, df, chance, _ratio(along, squares), noise.level_df, totals, strict)

    gain, rank = max(small.rss - large.rss, 0.0), large.rank - small.rank
    chance, variance = _ratio(chance.sum(1), df.sum()) * rank, _ratio(along.sum(1), squares.sum())
    overall = _bound(gain, rank, chance, variance, noise.df, cells.total, confidence)
    if gain <= _ROUNDING * cells.total:
        return Departure(overall, levels, 0.0, 0.0)
    typical = float(np.sqrt(gain / cells.level_weights.sum()))
    return Departure(overall, levels, typical, max(cells.largest(lines), typical))


def _by_level(forms: Floats, moments: Floats) -> Floats:
    return np.maximum((forms * moments).sum(axis=(1, 2, 3)), 0.0)


def _ratio(top: Any, bottom: Any) -> Any:
    return top / np.where(bottom > 0, bottom, np.inf)


def _bound(
    squares: Any, df: Any, chance: Any, variance: Any, df_error: Any, total: Any, confidence: float
) -> Sizes:
    """Bound the true part of a sum of `squares`, to which noise adds `chance` on average.

    `chance`, and the `variance` along the departure, are given for the lower bound, then the
    upper. Over its variance the sum is near a noncentral χ², whose root is near normal. That
    root's spread depends a little on the bound, which a few rounds settle.
    """
    total = np.where((df > 1e-6) & (df_error > 0) & (total > 0), total, np.nan)
    squares, df_error = np.where(squares > _ROUNDING * total, squares, 0.0), np.maximum(df_error, 1)
    variance = np.maximum(np.maximum(variance, _ratio(chance, df)), _ROUNDING**2 * total)
    estimate, reach = np.maximum(squares - chance[1], 0.0), special.stdtrit(df_error, confidence)
    # A sum that luck has put below what noise alone gives is no extra evidence of nothing.
    roots = np.sqrt(np.array([squares, np.maximum(squares, chance[1])]) / variance)
    bounds, expected = estimate / variance, np.maximum(chance / variance, _ROUNDING)
    for _ in range(3):
        spread = (bounds + expected * (1 + expected / df_error) / 2) / (bounds + expected)
        moved = np.maximum(roots + np.array([-reach, reach]) * np.sqrt(spread), 0.0)
        bounds = np.maximum(np.square(moved) - expected + np.minimum(spread, expected), 0.0)
    lower, upper = bounds * variance
    sizes = [estimate, np.minimum(lower, estimate), np.maximum(upper, estimate)]
    return Sizes(*np.sqrt(np.array(sizes) / total))
