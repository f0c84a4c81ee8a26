"""Say when a combination of values lies outside the rows that a fit saw."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Any

import numpy as np

from funcform.data.aliases import Floats, Ints
from funcform.model.along import natural_power
from funcform.model.fit import Fit
from funcform.text import listing

# A number's range is cut into cells, and values in the same or the next cell count as near.
_N_CELLS = 20
_MOST_PAIRED = 24


class Coverage:
    """Where a fit's rows are: each column, each pair, and the numeric columns all together."""

    def __init__(self, fit: Fit) -> None:
        self._fit, columns = fit, fit.parsed.predictors
        self._factors = {c: factor for c in columns if (factor := fit.design.factor_of(c))}
        self._powers = {c: natural_power(fit.coded, c) for c in columns if c not in self._factors}
        self._occupied = lru_cache(None)(self._count_pairs)

    def outside(self, point: Mapping[str, Any]) -> str:
        """The plainest reason why the point lies outside the data, or an empty string."""
        reason = next(self._reasons(point), "")
        return reason and f"This lies outside the data: {reason}."

    def _reasons(self, point: Mapping[str, Any]) -> Iterator[str]:
        show = self._fit.coded.show_value
        for name in self._powers:
            low, high = self._fit.ranges[name]
            if not low <= point[name] <= high:
                yield f"{name} runs only from {show(name, low)} to {show(name, high)}"

        def having(name: str) -> str:
            return f"{name} {'near ' if name in self._powers else ''}{show(name, point[name])}"

        near = {name: self._near(name, point[name]) for name in self._cells}
        for name in near:
            if not self._occupied(name, name)[near[name]].any():
                yield f"no row has {having(name)}"
        for first, second in combinations(near, 2):
            if not self._occupied(first, second)[near[first], near[second]].any():
                yield f"no row has both {having(first)} and {having(second)}"
        if len(self._powers) > 2:
            middle, whitening, farthest = self._ellipsoid
            places = np.array(
                [self._place(name, np.array([point[name]]))[0] for name in self._powers]
            )
            if np.square((places - middle) @ whitening).sum() > farthest * (1 + 1e-6):
                yield f"no row has so unusual a mix of {listing(self._powers)}"

    def _place(self, name: str, values: Floats) -> Floats:
        """Shares of the way along a column's range."""
        power = self._powers[name]
        low, high = power.to_axis(np.array(self._fit.ranges[name], dtype=float))
        return (power.to_axis(values) - low) / ((high - low) or 1.0)

    def _cell(self, name: str, values: Floats) -> Ints:
        return (self._place(name, values) * _N_CELLS).clip(0, _N_CELLS - 1).astype(np.int8)

    def _near(self, name: str, value: Any) -> slice:
        if name in self._factors:
            code = self._fit.design.levels[self._factors[name]].categories.tolist().index(value)
            return slice(code, code + 1)
        cell = int(self._cell(name, np.array([value]))[0])
        return slice(max(cell - 1, 0), cell + 2)

    @cached_property
    def _cells(self) -> dict[str, Ints]:
        fit = self._fit
        return {
            name: fit.values(self._factors[name]).codes
            if name in self._factors
            else self._cell(name, fit.coded.numbers(name))
            for name in fit.parsed.predictors[:_MOST_PAIRED]
        }

    def _count_pairs(self, first: str, second: str) -> Any:
        rows, columns = self._cells[first], self._cells[second]
        occupied = np.zeros((int(rows.max()) + 1, int(columns.max()) + 1), dtype=bool)
        occupied[rows, columns] = True
        return occupied

    @cached_property
    def _ellipsoid(self) -> tuple[Floats, Floats, float]:
        """The least ellipsoid of Mahalanobis's distance that holds every row."""
        rows = np.array([self._place(name, self._fit.coded.numbers(name)) for name in self._powers])
        middle = rows.mean(axis=1)
        rows -= middle[:, None]
        variances, directions = np.linalg.eigh(rows @ rows.T)
        whitening = directions / np.sqrt(np.maximum(variances, 1e-6 * variances.max()) + 1e-300)
        return middle, whitening, float(np.square(whitening.T @ rows).sum(axis=0).max())
