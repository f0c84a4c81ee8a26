"""A design, a response and a family, as arrays."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from funcform.data.aliases import Bools, Floats, Ints
from funcform.formula.matrix import Matrix
from funcform.model.family import Family
from funcform.model.least_squares import solve
from funcform.model.solution import Solution


@dataclass(frozen=True, eq=False)
class Problem:
    """All that `estimate` needs."""

    matrix: Matrix
    y: Floats
    weights: Floats | None
    offset: Floats | None
    family: Family
    intercept: bool = True
    rounding: Callable[[], Floats] | None = None

    def take(self, rows: Ints | Bools) -> "Problem":
        weights, offset = (a if a is None else a[rows] for a in (self.weights, self.offset))
        matrix = self.matrix.take(rows)
        return replace(self, matrix=matrix, y=self.y[rows], weights=weights, offset=offset)

    def select(self, places: Ints) -> "Problem":
        """The problem with only some of the columns."""
        rounding = self.rounding
        return replace(
            self,
            matrix=self.matrix.select(places),
            intercept=self.intercept and 0 in places,
            rounding=rounding and (lambda: rounding()[places]),
        )

    def less_offset(self, eta: Floats) -> Floats:
        return eta if self.offset is None else eta - self.offset

    def eta_at(self, coefficients: Floats) -> Floats:
        product = self.matrix.times(coefficients)
        return product if self.offset is None else product + self.offset

    def least_squares(self, response: Floats, weights: Floats | None) -> Solution:
        return solve(
            self.matrix, self.less_offset(response), weights, self.intercept, self.rounding
        )
