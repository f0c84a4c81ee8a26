"""Get close to a large problem's maximum without forming X'WX, which is most of a step's cost.

A sample of the rows gives a start and the likelihood's curvature. Steps by BFGS then need only the
gradient, which all the rows give in one pass. The result is never more than a start for `estimate`.
"""

from collections.abc import Callable

import numpy as np

from funcform.data.aliases import Floats, Ints
from funcform.data.chunks import chunks
from funcform.data.tables import spread_rows
from funcform.formula.matrix import Matrix
from funcform.model.family import Family
from funcform.model.problem import Problem
from funcform.model.solution import Solution

_ONE_ROW_IN = 32
_ROWS_FOR_A_COEFFICIENT = 100
_LEAST_ROWS = 2_000
_MOST_PASSES = 12
# In standard errors. θ is refitted when near, and again when nearer if that moved the coefficients.
_NEAR, _NEARER = 0.5, 0.03
# The row that a step moves furthest may move this many times as far as the average one.
_TAIL = 25


class _RoughMatrix:
    """A design with its plain columns centred and in 32 bits, which makes a pass twice as fast."""

    def __init__(self, matrix: Matrix, shifts: dict[int, float]) -> None:
        self._matrix, self._places = matrix, np.array(list(matrix.plain), dtype=np.intp)
        self._block = np.empty((len(self._places), matrix.n_rows), np.float32)
        for out, (place, column) in zip(self._block, matrix.plain.items(), strict=True):
            np.subtract(column, shifts.get(place, 0.0), out=out, casting="same_kind")

    def round_trip(
        self, coefficients: Floats, turn: Callable[[slice, Floats], Floats]
    ) -> tuple[Floats, Floats]:
        """X b, and X' v for the v that `turn` makes of it, in one pass."""
        padded, products = np.append(coefficients, 0.0), np.empty(self._matrix.n_rows)
        plain, result = padded[self._places].astype(np.float32), np.zeros(len(padded))
        for rows in chunks(len(products)):
            block, total = self._block[:, rows], products[rows]
            dummies = [each.indexed(rows) for each in self._matrix.dummies]
            total[:] = plain @ block
            for each in dummies:
                total += each.product(padded)
            values = turn(rows, total)
            result[self._places] += block @ values.astype(np.float32)
            for each in dummies:
                result[each.places] += each.sums(each.times(values))
        return products, result[:-1]


def sample_rows(problem: Problem) -> Ints | None:
    """Rows spread over the table, or None if it is too small to gain by them."""
    n, width = problem.matrix.n_rows, problem.matrix.n_columns
    count = max(n // _ONE_ROW_IN, _ROWS_FOR_A_COEFFICIENT * width, _LEAST_ROWS)
    return spread_rows(n, count) if 4 * count <= n else None


# A column past the range of 32 bits leaves the gradient NaN, and the sample is then given up.
@np.errstate(all="ignore")
def approach(
    problem: Problem, sample: Solution, family: Family, refit_family: bool, settled: float
) -> tuple[Floats | None, Floats | None, Family]:
    """Coefficients whose `eta` is nearly `settled`; None for both if the sample is a poor guide."""
    y, weights, n = problem.y, problem.weights, problem.matrix.n_rows

    def scores(rows: slice, products: Floats) -> Floats:
        if problem.offset is not None:
            products += problem.offset[rows]
        own = None if weights is None else weights[rows]
        return family.scores(y[rows], family.inverse(products), own)

    shifts, n_sampled = sample.centred.shifts or {}, sample.centred.n_rows
    matrix, centred = _RoughMatrix(problem.matrix, shifts), sample.coef.copy()
    centred[0] += sum(shift * sample.coef[place] for place, shift in shifts.items())
    # Steps are in coordinates in which a standard error has length 1.
    unit = np.sqrt(n_sampled / n)
    root, inverse = unit * sample.centred_root, np.eye(sample.rank)
    close = settled / _TAIL * np.sqrt(sample.weighted(np.ones(n_sampled)).sum()) / unit
    moved = step = before = np.zeros(sample.rank)
    last, since_refit, is_refitted = np.inf, np.inf, False
    for done in range(_MOST_PASSES):
        eta, products = matrix.round_trip(centred + root @ moved, scores)
        gradient = root.T @ products
        is_comparable = done > 0 and not is_refitted
        if not gradient @ gradient < (4 * (before @ before) if is_comparable else np.inf):
            return None, None, family
        if is_comparable:
            inverse = _updated(inverse, step, before - gradient)
        step, before = inverse @ gradient, gradient
        moved, distance = moved + step, np.sqrt(step @ gradient)
        since_refit += distance
        is_due = refit_family and close < _NEAR and family.n_extra > 0 and since_refit > _NEARER
        if is_refitted := is_due and distance < (_NEAR if np.isinf(since_refit) else _NEARER):
            family, since_refit = family.refitted(y, eta, weights, n - sample.rank), 0.0
        # Each step leaves about the same share of the distance as the last one did.
        if not is_due and distance * (np.clip(distance / last, 0.1, 1) if done else 1) < close:
            break
        last = distance
    coef = sample.coef + unit * sample.root @ moved
    return coef, problem.eta_at(coef), family


def _updated(inverse: Floats, step: Floats, fall: Floats) -> Floats:
    """BFGS's inverse curvature, after a step over which the gradient fell by so much."""
    if not (curvature := step @ fall) > 0:
        return inverse
    turned = inverse @ fall / curvature
    along = np.outer(step, (1 + fall @ turned) / (2 * curvature) * step - turned)
    return inverse + along + along.T
