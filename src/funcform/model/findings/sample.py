"""Some of a fit's rows, on which findings are sought and rival explanations are tried.

A small fit gives all its rows. What is found here is measured again on all of them.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from funcform.data.aliases import Bools, Floats, Ints
from funcform.data.tables import spread_rows
from funcform.formula.matrix import Dummies, Matrix
from funcform.model.cross_products import find_basis
from funcform.model.least_squares import solve
from funcform.model.solution import Solution

_FEWEST_ROWS, _RUN = 2_000, 4
_MOST_BENT = 3
# A bend counts when it is beyond this chance, and explains this share of the residuals.
_CHANCE_OF_BEND, _SHARE_OF_BEND = 1e-4, 0.05


def screened_rows(n: int, rank: int) -> Ints:
    """Short runs of rows, spread over the table.

    Their number grows as √n, which keeps the number of pairs that share a small group.
    """
    wanted = max(_FEWEST_ROWS, int(10 * np.sqrt(n)), 6 * rank)
    if n <= 2 * wanted:
        return np.arange(n)
    return (spread_rows(n // _RUN, wanted // _RUN)[:, None] * _RUN + np.arange(_RUN)).ravel()


@dataclass(frozen=True, eq=False)
class Sample:
    """A least-squares problem whose response is a fit's residuals."""

    rows: Ints
    """Among those that the fit used."""
    matrix: Matrix
    residuals: Floats
    weights: Floats | None
    intercept: bool

    @staticmethod
    def of(solution: Solution, rows: Ints, intercept: bool) -> "Sample":
        whole = Sample(rows, solution.centred, solution.residuals, solution.weights, intercept)
        return whole if len(rows) == len(solution.residuals) else whole._take(rows, rows)

    def _take(self, chosen: Ints | Bools, rows: Ints) -> "Sample":
        weights = None if self.weights is None else self.weights[chosen]
        return Sample(
            rows, self.matrix.take(chosen), self.residuals[chosen], weights, self.intercept
        )

    @property
    def weighted_residuals(self) -> Floats:
        return self.residuals if self.weights is None else self.residuals * np.sqrt(self.weights)

    @cached_property
    def solution(self) -> Solution:
        return solve(self.matrix, self.residuals, self.weights, self.intercept)

    def refitted(self) -> "Sample":
        """With the residuals of a fit to these rows and columns."""
        return replace(self, residuals=self.solution.residuals)

    def without(self, rows: Ints) -> "Sample":
        """Refitted without some of the fit's rows."""
        if not len(rows):
            return self
        kept = ~np.isin(self.rows, rows)
        return self._take(kept, self.rows[kept]).refitted()

    def plus_factor(self, column: pd.Series) -> "Sample":
        """With a column, given on all the fit's rows, as a factor."""
        codes = column.array.take(self.rows).factorize(use_na_sentinel=False)[0]
        matrix, start, added = self.matrix, self.matrix.n_columns, int(codes.max())
        dummies = (*matrix.dummies, Dummies(codes, np.append(-1, start + np.arange(added))))
        return replace(self, matrix=replace(matrix, n_columns=start + added, dummies=dummies))

    def straightened(self, directions: list[Floats]) -> "Sample":
        """With a curve along each direction, given on all the fit's rows, that plainly has one."""
        matrix, curves = self.matrix, [_curve(direction[self.rows]) for direction in directions]
        residuals = self.weighted_residuals
        for _ in range(_MOST_BENT):
            trials = [self._fit_curve(curve, residuals) for curve in curves]
            if not (bends := [(share, at) for at, (share, _) in enumerate(trials) if share]):
                break
            best = max(bends)[1]
            matrix, residuals = matrix.with_columns(curves.pop(best)[2:]), trials[best][1]
        return self if matrix is self.matrix else replace(self, matrix=matrix)

    def _fit_curve(self, curve: Floats, residuals: Floats) -> tuple[float, Floats]:
        """The share of the weighted residuals that a curve explains, if it counts, and the rest."""
        curve = curve if self.weights is None else curve * np.sqrt(self.weights)
        gram, products = curve @ curve.T, curve @ residuals
        basis, line = find_basis(gram), find_basis(gram[:2, :2])
        df, straight = basis.rank - line.rank, line.explained(products)
        spare, total = len(residuals) - self.matrix.n_columns - df, residuals @ residuals - straight
        if df < 1 or spare < 3 or total <= 0:
            return 0.0, residuals
        gain = float(basis.explained(products) - straight)
        if gain < _SHARE_OF_BEND * total:
            return 0.0, residuals
        rest = residuals - basis.coefficients(products) @ curve
        # The rows that fix the curve say how large chance would make it, as in HC3.
        leverage = basis.explained(curve)
        own = leverage - line.explained(curve)
        robust = own @ np.square(rest / np.maximum(1 - leverage, 0.03)) / df
        variance = max(float(rest @ rest) / spare, float(robust), 1e-300)
        if special.fdtrc(df, spare, gain / df / variance) > _CHANCE_OF_BEND:
            return 0.0, residuals
        return gain / float(total), rest


def _curve(values: Floats) -> Floats:
    """A constant, a line and a square; and, as the rows allow, a cube and its changes at knots."""
    n, ordered = len(values), np.sort(values)
    low, span = ordered[0], ordered[-1] - ordered[0] or 1.0
    n_knots = 0 if n < 60 else 2 if n < 300 else 4
    # Knots crowd where the rows do, which lets the curve follow a log of a skewed column.
    knots = (ordered[np.arange(1, n_knots + 1) * n // (n_knots + 1)] - low) / span
    z = (values - low) / span
    below = np.maximum(knots[:, None] - z, 0)
    powers = [np.ones(n), z, z * z, z * z * z][: 4 if n >= 15 else 3]
    return np.vstack([*powers, below * below * below])
