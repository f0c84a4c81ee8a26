"""How the residuals' spread changes with the predictors, where it does so beyond chance.

The spread is a product of a few parts, each a constant for every level of a factor or a broken
line in a number. They are fitted to the absolute residuals (Davidian and Carroll, 1987), which one
wild row sways less than it does their squares.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np

from funcform.data.aliases import Floats, Ints

MOST_PARTS = 3
_ROWS_FOR_A_KNOT = 30
_SEGMENTS = (1, 3, 9)
# Each level or knot is drawn towards the common spread as if by this many rows.
_PRIOR_ROWS = 2.0
_ROUNDS = 12


@dataclass(frozen=True)
class _Part:
    name: Any
    knots: Floats | None
    """None for a factor, whose values are its codes."""
    heights: Floats

    def __call__(self, values: Any) -> Floats:
        if self.knots is None:
            # A level that was too rare to be among the rows fitted has the common spread.
            return np.append(self.heights, 1.0).take(values, mode="clip")
        return np.interp(values, self.knots, self.heights)


@dataclass(frozen=True)
class Spread:
    """With no parts, the spread is the same everywhere."""

    parts: tuple[_Part, ...] = ()

    def at(self, sources: Mapping[Any, Any]) -> Floats | None:
        """The relative spread of rows, from the sources that it was fitted to."""
        parts = [part(sources[part.name]) for part in self.parts]
        return prod(parts[1:], start=parts[0]) if parts else None


def fit_spread(residuals: Floats, sources: Mapping[Any, Any]) -> Spread:
    """Add the part that most improves BIC while one does. Integer sources are factors' codes."""
    sizes, parts = np.abs(residuals), list[_Part]()
    grids = [_Grid.of(name, values) for name, values in sources.items()]
    bar = 4 + 2 * np.log(len(grids))
    while sizes.any() and len(parts) < MOST_PARTS:
        sizes = sizes / sizes.mean()
        gain, grid, step = max((each.best(sizes) for each in grids), key=lambda found: found[0])
        if gain < bar:
            break
        parts.append(grid.coarser(step).fit(sizes))
        sizes = sizes / parts[-1](sources[grid.name])
    return Spread(tuple(parts))


@dataclass(frozen=True)
class _Grid:
    """Where each row lies among a number's knots, or a factor's levels."""

    name: Any
    values: Any
    knots: Floats | None
    cells: Ints
    counts: Ints

    @staticmethod
    def of(name: Any, values: Any) -> "_Grid":
        if values.dtype.kind == "i":
            return _Grid(name, values, None, values, np.bincount(values))
        knots = np.sort(values)[np.linspace(0, len(values) - 1, _SEGMENTS[-1] + 1).astype(int)]
        cells = (values > knots[1:-1, None]).sum(axis=0, dtype=np.int8)
        return _Grid(name, values, knots, cells, np.bincount(cells, minlength=_SEGMENTS[-1]))

    def best(self, sizes: Floats) -> tuple[float, "_Grid", int]:
        """The greatest fall in BIC by a score test, and the number of segments that gives it."""
        n, variance = len(sizes), sizes.var() or np.inf
        excess = np.bincount(self.cells, sizes, len(self.counts)) - self.counts

        def gain(sums: Any, counts: Any, df: int) -> float:
            return float((sums**2 / np.maximum(counts, 1e-9)).sum() / variance - df * np.log(n))

        if self.knots is None:
            # A few wide levels among many pay for themselves, as they do in no one test of all.
            each = excess**2 / np.maximum(self.counts, 1) / variance - np.log(n * len(excess))
            return max(gain(excess, self.counts, len(excess) - 1), each.max()), self, 1
        trend = np.arange(len(excess)) - np.average(np.arange(len(excess)), weights=self.counts)
        gains = {1: gain(np.array([excess @ trend]), np.array([self.counts @ trend**2]), 1)}
        for segments in _SEGMENTS[1:]:
            if n >= _ROWS_FOR_A_KNOT * segments:
                pooled = (each.reshape(segments, -1).sum(axis=1) for each in (excess, self.counts))
                gains[segments] = gain(next(pooled), next(pooled), segments - 1)
        segments = max(gains, key=gains.__getitem__)
        return gains[segments], self, segments

    def coarser(self, segments: int) -> "_Grid":
        if self.knots is None:
            return self
        return replace(self, knots=np.unique(self.knots[:: _SEGMENTS[-1] // segments]))

    def fit(self, sizes: Floats) -> _Part:
        """Heights about which the sizes average 1, by multiplicative updates."""
        if self.knots is None:
            totals = np.bincount(self.cells, sizes)
            return _Part(self.name, None, (totals + _PRIOR_ROWS) / (self.counts + _PRIOR_ROWS))
        places = np.arange(len(self.knots), dtype=float)
        hats = np.maximum(
            1 - np.abs(np.interp(self.values, self.knots, places) - places[:, None]), 0
        )
        heights, counts = np.ones(len(hats)), hats.sum(axis=1)
        for _ in range(_ROUNDS):
            totals = heights * (hats @ (sizes / (heights @ hats)))
            heights = (totals + _PRIOR_ROWS) / (counts + _PRIOR_ROWS)
        return _Part(self.name, self.knots, heights)
