"""Find the rows of a `glm` that the fit to all the others makes next to impossible.

Working residuals are far from normal, so rows are judged by their deviance residuals. The
suspects are those of most influence or leverage, and any that the refit can explain are given back.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from funcform.data.aliases import Floats, Ints
from funcform.model.estimation import Estimation, estimate
from funcform.model.family import BINOMIAL, NEGBIN
from funcform.model.findings.evidence import Evidence
from funcform.model.problem import Problem
from funcform.model.solution import row_variances

_MOST_ROWS, _MOST_SHARE, _FEWEST_SPARE, _MOST_ROUNDS = 20, 0.25, 10, 5
_CHANCE, _GAP_RATIO = 0.02, 1.4
# In standard errors: a shift that makes a row a suspect, and the doubt that the refit is allowed.
_SUSPECT, _DOUBT = 0.4, 2.0
_STILL_APART, _FAR_OUT = 3.5, 3.0
# In ranges of the other rows.
_ISOLATED = 2


@dataclass(frozen=True, eq=False)
class Improbable:
    rows: Ints
    """The least probable first."""
    without: Estimation


def find_improbable(evidence: Evidence) -> Improbable | None:
    whole, n = evidence.estimation, evidence.coded.n
    problem, rows = whole.problem, _suspects(whole)
    cutoff = -special.stdtrit(whole.solution.df_residual, _CHANCE / (2 * n))
    # Judged as Poisson, counts that merely vary more would all seem wild. A case weight repeats a
    # row, and does not make it less probable; trials do.
    lenient = replace(
        problem,
        family=BINOMIAL if problem.family == BINOMIAL else NEGBIN,
        weights=evidence.coded.binomial_trials,
    )
    if not len(rows) or not _may_be_apart(evidence, rows, cutoff):
        return None
    for _ in range(_MOST_ROUNDS):
        if not len(rows):
            return None
        others = np.delete(np.arange(n), rows)
        judge = estimate(lenient.take(others))
        if not judge.is_finite or judge.solution.rank < whole.solution.rank:
            # Some of them are a level's only rows, or its only yeses.
            rows = rows[: len(rows) // 2]
            continue
        deviates = _deviates(lenient.take(rows), judge)
        sizes, least_expected = np.abs(deviates), np.argsort(np.abs(judge.residuals))[-_MOST_ROWS:]
        usual = np.abs(_deviates(judge.problem.take(least_expected), judge)).max()
        if (is_apart := sizes > max(cutoff, _GAP_RATIO * usual)).all():
            if _may_be_a_bend(evidence.directions, lenient, rows, np.sign(deviates)):
                return None
            without = estimate(problem.take(others), judge.eta)
            return Improbable(rows[np.argsort(-sizes)], without) if without.is_finite else None
        # The plainly ordinary ones are given back before the gap is looked for again.
        rows = rows[sizes > cutoff] if (sizes <= cutoff).any() else rows[is_apart]
    return None


def _suspects(whole: Estimation) -> Ints:
    """By Cook's distance, or by leverage, which rows that mask one another still have."""
    solution, n = whole.solution, len(whole.eta)
    most = min(_MOST_ROWS, max(int(_MOST_SHARE * n), 1), solution.df_residual - _FEWEST_SPARE)
    slack = np.where(solution.leverage < 1, 1 - solution.leverage, np.inf)
    squares = np.maximum(np.square(solution.weighted_residuals) / solution.variance, 1.0)
    shifts = squares * solution.leverage / np.square(slack)
    rows = np.flatnonzero(shifts > _SUSPECT**2 * max(1, 20 * solution.rank / n))
    return rows[np.argsort(-shifts[rows])[: max(most, 0)]]


def _may_be_apart(evidence: Evidence, rows: Ints, cutoff: float) -> bool:
    """A look that spares the refits: is one far off the fit without it, or far out in a number?"""
    whole, taken = evidence.estimation, evidence.estimation.problem.take(rows)
    leverage = whole.solution.leverage[rows]
    eta = whole.eta[rows] - whole.solution.residuals[rows] * leverage / (1 - leverage)
    sizes = np.abs(whole.family.deviance_residuals(taken.y, eta, taken.weights))
    return bool(sizes.max() > 0.75 * cutoff) or any(
        np.abs(along[rows] - along.mean()).max() > _FAR_OUT * along.std()
        for along in evidence.directions
    )


def _deviates(taken: Problem, judge: Estimation) -> Floats:
    """Each row's deviance residual, from the nearest mean that the judge allows."""
    family, solution, spread = judge.family, judge.solution, 1.0
    if family == BINOMIAL and taken.weights is not None:
        # Counts of yes and no often vary more than the family allows.
        spread = np.sqrt(max(solution.rss / solution.df_residual, 1.0))
    eta = taken.eta_at(solution.coef)
    doubt = _DOUBT * spread * np.sqrt(row_variances(taken.matrix, solution.root))
    above, below = (
        family.deviance_residuals(taken.y, at, taken.weights) for at in (eta + doubt, eta - doubt)
    )
    return (np.maximum(above, 0) + np.minimum(below, 0)) / spread


def _may_be_a_bend(directions: list[Floats], problem: Problem, rows: Ints, signs: Floats) -> bool:
    """Whether a parabola through the other rows could reach the worst of these.

    Rows that lie far beyond all the others are no end of a bend.
    """
    others, squares = np.delete(np.arange(len(problem.y)), rows), []
    for direction in directions:
        out, rest = direction[rows], direction[others]
        if np.maximum(out - rest.max(), rest.min() - out).min() > _ISOLATED * np.ptp(rest):
            return False
        squares.append(np.square((direction - rest.mean()) / (rest.std() or 1.0)))
    curved = replace(problem, matrix=problem.matrix.with_columns(squares), rounding=None)
    judge = estimate(curved.take(others))
    if not judge.is_finite or judge.solution.df_residual < _FEWEST_SPARE:
        return True
    return bool((_deviates(curved.take(rows), judge) * signs).max() < _STILL_APART)
