"""MM estimation (Yohai, 1987) with Tukey's bisquare, tuned as robustbase's `lmrob` is.

An S-estimate, which half the rows cannot overturn, fixes the scale. An M-estimate from there is
95% as efficient as least squares on normal errors.
"""

from dataclasses import replace

import numpy as np

from funcform.data.aliases import Floats
from funcform.data.tables import spread_rows
from funcform.errors import FuncformError
from funcform.model.estimation import Estimation
from funcform.model.problem import Problem
from funcform.model.solution import Downweighting, Solution
from funcform.model.trimming import starting_steps, weighted_steps

_S_REACH, _M_REACH = 1.54764, 4.685061
_MOST_STARTS, _FINALISTS, _MOST_STEPS = 500, 5, 500
# The starts are tried on this many rows, and the best of them refined on ten times as many.
_SEARCHED_ROWS = 400
_SEARCH_WORK = 2e8
MAX_COEFFICIENTS = 500
_RIDGE = 1e-10


def estimate_robustly(problem: Problem) -> Estimation:
    plain = problem.least_squares(problem.y, problem.weights)
    if not plain.rss or not plain.rank:
        return Estimation(problem, problem.family, plain)
    n, residuals = len(problem.y), plain.weighted_residuals
    if plain.rank > min(MAX_COEFFICIENTS, n / 2):
        raise FuncformError(
            f"rlm needs two rows for each coefficient, and takes up to {MAX_COEFFICIENTS}. "
            f"This model has {plain.rank:,} on {n:,} rows. Drop terms, or use lm."
        )
    share, floor = 0.5 * plain.df_residual / n, 1e-10 * np.sqrt(plain.variance)
    step = _search(plain, share, floor)
    left = residuals - plain.column_along(step)
    scale = _scales(left[None], share, floor, 40)[0]
    # The scale is least at the S-estimate, so it settles long before the coefficients do.
    for _ in range(_MOST_STEPS):
        step, left = _reweighted(plain, step, left, _S_REACH * scale)
        before, scale = scale, _scales(left[None], share, floor, 3, np.array([scale]))[0]
        if abs(before - scale) <= (1e-9 if n < 10 * _SEARCHED_ROWS else 1e-5) * scale:
            break
    if scale <= 100 * floor:
        exact = _moved(plain, step, left, 0.0)
        weights, meat = (np.abs(left) < 1e4 * floor).astype(float), np.zeros((plain.rank,) * 2)
        exact = replace(exact, robust=Downweighting(weights, exact, meat))
        return Estimation(problem, problem.family, exact)
    first, has_converged = left / scale, False
    for _ in range(_MOST_STEPS):
        before, (step, left) = step, _reweighted(plain, step, left, _M_REACH * scale)
        if has_converged := bool(np.linalg.norm(step - before) < 1e-6 * scale):
            break
    solution = _moved(plain, step, left, scale)
    solution = replace(solution, robust=_downweighting(solution, first, left / scale, scale))
    return Estimation(problem, problem.family, solution, None, has_converged)


def _moved(plain: Solution, step: Floats, left: Floats, scale: float) -> Solution:
    coef, rss = plain.coef + plain.root @ step, scale**2 * plain.df_residual
    residuals = left if plain.weights is None else left / np.sqrt(plain.weights)
    return replace(plain, coef=coef, residuals=residuals, rss=rss)


def _search(plain: Solution, share: float, floor: float) -> Floats:
    """The step from least squares with the least scale, by Salibián-Barrera and Yohai's fast-S."""
    n, rank = len(plain.residuals), plain.rank
    few, more = (spread_rows(n, max(k * _SEARCHED_ROWS, 10 * rank)) for k in (1, 10))
    n_random = int(min(_MOST_STARTS, 25 << min(rank, 5), _SEARCH_WORK / (len(few) * rank**2)))
    steps = None
    for rows, rounds, kept in (few, 2, _FINALISTS), (more, 12, 1):
        weights = None if plain.weights is None else plain.weights[rows]
        basis = replace(plain, centred=plain.centred.take(rows), weights=weights).orthonormal_rows()
        residuals = plain.weighted_residuals[rows]
        steps = starting_steps(basis, residuals, n_random) if steps is None else steps
        scales = None
        for _ in range(rounds):
            left = residuals - steps @ basis
            scales = _scales(left, share, floor, 2, scales)
            steps = weighted_steps(basis, residuals, _weights(left / (_S_REACH * scales[:, None])))
        steps = steps[
            np.argsort(_scales(residuals - steps @ basis, share, floor, 6, scales))[:kept]
        ]
    assert steps is not None
    return steps[0]


def _reweighted(plain: Solution, step: Floats, left: Floats, reach: float) -> tuple[Floats, Floats]:
    """One round of reweighted least squares: the new step, and its weighted residuals."""
    weights = _weights(left / reach)
    products = weights * left if plain.weights is None else weights * left * np.sqrt(plain.weights)
    gram = plain.meat(weights) + _RIDGE * np.eye(plain.rank)
    change = np.linalg.solve(gram, plain.rotated(products)).astype(float)
    return step + change, left - plain.column_along(change)


def _inside(ratios: Floats) -> Floats:
    inside = np.square(ratios)
    return np.maximum(np.subtract(1, inside, out=inside), 0, out=inside)


def _weights(ratios: Floats) -> Floats:
    inside = _inside(ratios)
    return np.square(inside, out=inside)


def _scales(
    residuals: Floats, share: float, floor: float, rounds: int, scales: Floats | None = None
) -> Floats:
    """For each row of residuals, the scale at which the bisquare's ρ averages `share`."""
    if scales is None:
        scales = np.median(np.abs(residuals[:, :: residuals.shape[1] // 999 + 1]), axis=1) / 0.6745
    for _ in range(rounds):
        inside = _inside(residuals / (_S_REACH * np.maximum(scales, floor)[:, None]))
        cubes = np.vecdot(inside * inside, inside) / residuals.shape[1]
        # Newton's step in the scale's log, held to a factor of e.
        slopes = 6 * (np.vecdot(inside, inside) / residuals.shape[1] - cubes)
        steps = np.clip((1 - cubes - share) / np.maximum(slopes, 1e-9), -1, 1)
        scales = np.maximum(scales * np.exp(steps), floor)
        if np.abs(steps).max() < 1e-7:
            break
    return scales


def _downweighting(solution: Solution, first: Floats, last: Floats, scale: float) -> Downweighting:
    """The sandwich of Croux, Dhaene and Hoorelbeke (2003), from both stages' scaled residuals."""
    roots = 1.0 if solution.weights is None else np.sqrt(solution.weights)
    inside, before = _inside(last / _M_REACH), _inside(first / _S_REACH)
    scores, slopes = last * inside**2, inside * (5 * inside - 4)
    bread = np.linalg.pinv(solution.meat(slopes), hermitian=True)
    losses = 1 - before**3
    # An error in the scale moves the estimate, unless the residuals are symmetric.
    shift = solution.rotated(slopes * last * roots) / (6 * before**2 @ (1 - before) or np.inf)
    cross = np.outer(shift, solution.rotated(scores * losses * roots))
    spread = max(float(losses @ losses) - len(losses) / 4, 0.0)
    meat = solution.meat(scores**2) - cross - cross.T + spread * np.outer(shift, shift)
    working = replace(solution, residuals=scale * scores / roots, root=solution.root @ bread)
    return Downweighting(inside**2, working, meat * scale**2)
