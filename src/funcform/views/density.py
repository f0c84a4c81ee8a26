"""Count points on a grid, so that any number of rows can be drawn in the same time."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from funcform.data.aliases import Floats, Ints

Range: TypeAlias = tuple[float, float]

COLUMNS, ROWS = 220, 140
MOST_DOTS = 1_000
_CHUNK = 1 << 17


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points, counted in a grid that spans their ranges."""

    x_range: Range
    y_range: Range
    counts: Ints
    """One row of cells for each height, lowest first."""
    dots: tuple[Floats, Floats, Ints] | None
    """With few points, or few filled cells: each one's x, y and count. Otherwise None."""


def finite_range(*arrays: Floats) -> Range:
    """The least and greatest of some values, passing over NaN."""
    return (
        min(float(np.fmin.reduce(each, axis=None, initial=np.inf)) for each in arrays),
        max(float(np.fmax.reduce(each, axis=None, initial=-np.inf)) for each in arrays),
    )


def count_points(x: Floats, y: Floats) -> Cloud:
    """Count points, of which there is at least one and none is NaN."""
    x_range, y_range = finite_range(x), finite_range(y)
    size = COLUMNS * ROWS
    counts, sums = np.zeros(size, dtype=np.intp), np.zeros((2, size))
    for start in range(0, len(x), _CHUNK):
        part = slice(start, start + _CHUNK)
        cells = _cell(y[part], y_range, ROWS) * COLUMNS + _cell(x[part], x_range, COLUMNS)
        counts += np.bincount(cells, minlength=size)
        if np.count_nonzero(counts) <= MOST_DOTS:
            sums += [np.bincount(cells, values[part], size) for values in (x, y)]
    filled, dots = np.flatnonzero(counts), None
    if len(x) <= MOST_DOTS:
        points, repeats = np.unique(x + 1j * y, return_counts=True)
        dots = (points.real, points.imag, repeats)
    elif len(filled) <= MOST_DOTS:
        dots = (sums[0, filled] / counts[filled], sums[1, filled] / counts[filled], counts[filled])
    return Cloud(x_range, y_range, counts.astype(np.int32).reshape(ROWS, COLUMNS), dots)


@dataclass(frozen=True, eq=False)
class DrawnRows:
    """Where rows of a table are drawn. NaN for one that is not."""

    x: Floats
    y: Floats
    rows: Ints | None = None
    """Each point's position in the table, unless there is one point for every row."""

    def near(self, at: Range, reach: Range, crossed: Collection[int] = ()) -> tuple[int, ...]:
        """The rows within an ellipse whose half-axes are `reach`, nearest first.

        A cross is drawn over other rows, so `crossed` ones come before them all.
        """
        near = np.flatnonzero((self.x >= at[0] - reach[0]) & (self.x <= at[0] + reach[0]))
        distances = np.hypot((self.x[near] - at[0]) / reach[0], (self.y[near] - at[1]) / reach[1])
        near, distances = near[distances <= 1], distances[distances <= 1]
        rows = near if self.rows is None else self.rows[near]
        return tuple(rows[np.lexsort((distances, ~np.isin(rows, list(crossed))))].tolist())


def _cell(values: Floats, span: Range, n_cells: int) -> Ints:
    scaled = values - span[0]
    scaled *= n_cells * (1 - 1e-9) / ((span[1] - span[0]) or 1.0)
    return scaled.astype(np.intp)
