"""Get close to a large problem's maximum without forming X'WX, which is most of a step's cost.

A sample of the rows gives a start and the likelihood's curvature. Steps by BFGS then need only the
gradient, which all the rows give in one pass. The result is never more than a start for `estimate`.
"""

from typing import Any

import numpy as np

from funcform.data.aliases import Floats, Ints
from funcform.data.chunks import ROWS_IN_CACHE, chunks
from funcform.data.tables import spread_rows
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


class _RoughProblem:
    """A problem in 32 bits, with its plain columns centred, which makes a pass twice as fast."""

    def __init__(self, problem: Problem, shifts: dict[int, float]) -> None:
        plain, self._dummies = problem.matrix.plain, problem.matrix.dummies
        self._places = np.array(list(plain), dtype=np.intp)
        self._block = np.empty((len(plain), len(problem.y)), np.float32)
        for out, (place, column) in zip(self._block, plain.items(), strict=True):
            np.subtract(column, shifts.get(place, 0.0), out=out, casting="same_kind")
        self.y, self.weights, self._offset = map(
            _rough, (problem.y, problem.weights, problem.offset)
        )

    def at(self, coefficients: Floats, family: Family | None = None) -> tuple[Floats, Floats]:
        """`eta` and, in the same pass if a family is given, its log-likelihood's gradient."""
        padded, eta = _rough(np.append(coefficients, 0.0)), np.empty_like(self.y)
        plain, gradient = padded[self._places], np.zeros(len(padded))
        for rows in chunks(len(eta), 2 * ROWS_IN_CACHE):
            block, dummies = self._block[:, rows], [each.indexed(rows) for each in self._dummies]
            total = np.matmul(plain, block, out=eta[rows])
            for each in dummies:
                total += each.product(padded)
            if self._offset is not None:
                total += self._offset[rows]
            if family:
                weights = None if self.weights is None else self.weights[rows]
                scores = family.scores(self.y[rows], family.inverse(total), weights)
                gradient[self._places] += block @ scores
                for each in dummies:
                    gradient[each.places] += each.sums(each.times(scores.astype(float)))
        return eta, gradient[:-1]


def _rough(values: Floats | None) -> Any:
    return None if values is None else values.astype(np.float32)


def sample_rows(problem: Problem) -> Ints | None:
    """Rows spread over the table, or None if it is too small to gain by them."""
    n, width = problem.matrix.n_rows, problem.matrix.n_columns
    count = max(n // _ONE_ROW_IN, _ROWS_FOR_A_COEFFICIENT * width, _LEAST_ROWS)
    return spread_rows(n, count) if 4 * count <= n else None


# A column past the range of 32 bits leaves the gradient NaN, and the sample is then given up.
@np.errstate(all="ignore")
def approach(
    problem: Problem, sample: Solution, family: Family, refit_family: bool, settled: float
) -> tuple[Floats | None, Family]:
    """An `eta` that is nearly `settled`, or None if the sample proves a poor guide."""
    n = len(problem.y)
    shifts, n_sampled = sample.centred.shifts or {}, sample.centred.n_rows
    rough, centred = _RoughProblem(problem, shifts), sample.coef.copy()
    centred[0] += sum(shift * sample.coef[place] for place, shift in shifts.items())
    # Steps are in coordinates in which a standard error has length 1.
    unit = np.sqrt(n_sampled / n)
    root, inverse = unit * sample.centred_root, np.eye(sample.rank)
    close = settled / _TAIL * np.sqrt(sample.weighted(np.ones(n_sampled)).sum()) / unit
    moved = step = before = np.zeros(sample.rank)
    last, since_refit, is_refitted = np.inf, np.inf, False
    for done in range(_MOST_PASSES):
        eta, products = rough.at(centred + root @ moved, family)
        gradient = root.T @ products
        is_comparable = done > 0 and not is_refitted
        if not gradient @ gradient < (4 * (before @ before) if is_comparable else np.inf):
            return None, family
        if is_comparable:
            inverse = _updated(inverse, step, before - gradient)
        step, before = inverse @ gradient, gradient
        moved, distance = moved + step, np.sqrt(step @ gradient)
        since_refit += distance
        is_due = refit_family and close < _NEAR and family.n_extra > 0 and since_refit > _NEARER
        if is_refitted := is_due and distance < (_NEAR if np.isinf(since_refit) else _NEARER):
            family, since_refit = family.refitted(rough.y, eta, rough.weights, n - sample.rank), 0.0
        # Each step leaves about the same share of the distance as the last one did.
        if not is_due and distance * (np.clip(distance / last, 0.1, 1) if done else 1) < close:
            break
        last = distance
    return rough.at(centred + root @ moved)[0].astype(float), family


def _updated(inverse: Floats, step: Floats, fall: Floats) -> Floats:
    """BFGS's inverse curvature, after a step over which the gradient fell by so much."""
    if not (curvature := step @ fall) > 0:
        return inverse
    turned = inverse @ fall / curvature
    along = np.outer(step, (1 + fall @ turned) / (2 * curvature) * step - turned)
    return inverse + along + along.T
