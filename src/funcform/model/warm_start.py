"""Get close to a large problem's maximum without forming X'WX, which is most of a step's cost.

A sample of the rows gives a start and the likelihood's curvature. Steps by BFGS then need only the
gradient, which all the rows give in one pass. The result is never more than a start for `estimate`.
"""

import numpy as np

from funcform.data.aliases import Floats, Ints
from funcform.data.tables import spread_rows
from funcform.model.family import Family
from funcform.model.problem import Problem
from funcform.model.solution import Solution

_ONE_ROW_IN = 16
_ROWS_FOR_A_COEFFICIENT = 100
_LEAST_ROWS = 2_000
_MOST_PASSES = 12
# In standard errors. The exact step that follows leaves nothing of this in the estimates.
_CLOSE = 1.5e-3


def sample_rows(problem: Problem) -> Ints | None:
    """Rows spread over the table, or None if it is too small to gain by them."""
    n, width = problem.matrix.n_rows, problem.matrix.n_columns
    count = max(n // _ONE_ROW_IN, _ROWS_FOR_A_COEFFICIENT * width, _LEAST_ROWS)
    return spread_rows(n, count) if 4 * count <= n else None


def approach(
    problem: Problem, sample: Solution, family: Family, refit_family: bool
) -> tuple[Floats | None, Floats | None, Family]:
    """Better coefficients with their `eta`, or None for both if the sample proves a poor guide."""
    y, weights, n = problem.y, problem.weights, problem.matrix.n_rows

    def scores(rows: slice, products: Floats) -> Floats:
        if problem.offset is not None:
            products += problem.offset[rows]
        own = None if weights is None else weights[rows]
        return family.scores(y[rows], family.inverse(products), own)

    root = sample.root * np.sqrt(sample.centred.n_rows / n)
    coef, inverse = sample.coef.copy(), np.eye(sample.rank)
    step = before = np.zeros(sample.rank)
    for done in range(_MOST_PASSES):
        coef += root @ step
        eta, products = problem.matrix.round_trip(coef, scores)
        gradient = root.T @ products
        if done and not gradient @ gradient < 4 * (before @ before):
            return None, None, family
        if done and (curvature := step @ (before - gradient)) > 0:
            turn = np.eye(sample.rank) - np.outer(step, before - gradient) / curvature
            inverse = turn @ inverse @ turn.T + np.outer(step, step) / curvature
        if done == 1 and refit_family:
            family = family.refitted(y, eta, weights, n - sample.rank)
        step, before = inverse @ gradient, gradient
        if step @ gradient < _CLOSE**2:
            break
    return coef, eta, family
