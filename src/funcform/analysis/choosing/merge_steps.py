"""Find the cheapest merges of a factor's levels from a fit's coefficients alone."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import blas

from funcform.data.aliases import Floats
from funcform.errors import FuncformError
from funcform.formula.design import CodedTerm
from funcform.formula.expression import Expression
from funcform.formula.matrix import Matrix
from funcform.model.fit import Fit
from funcform.model.level_ties import finite_estimates

# Among more groups than this, only those whose constants lie side by side are tried as pairs.
_MOST_FOR_ALL_PAIRS = 100


def level_effects(fit: Fit, variable: Expression) -> tuple[Floats, Floats]:
    """Each level's coefficient, and a root of their covariance."""
    if fit.is_exact:
        raise FuncformError(
            f"{fit.formula} fits every row exactly, so nothing tells which levels are close. "
            "Drop a term, or lump rare levels with fct_lump."
        )
    term = fit.design.main_term(variable)
    assert term is not None
    if fit.is_redundant.any() and _any_undetermined(fit, term):
        raise FuncformError(
            f"the model's other terms already tell some levels of {variable.columns[0]} apart, so "
            "their constants cannot be compared. Drop the term that overlaps it."
        )
    coef, root = finite_estimates(fit, variable)
    return term.by_level(coef), term.by_level(root)


def _any_undetermined(fit: Fit, term: CodedTerm) -> bool:
    """Whether some level's difference from the first depends on which column was dropped."""
    rows = term.by_level(np.eye(len(fit.estimates)))
    return bool(fit.predictor.undetermined(Matrix.of_rows(rows - rows[0])).any())


def closest_merges(
    effects: Floats, root: Floats, order: Sequence[int] | None
) -> Iterator[tuple[int, int, float, Floats]]:
    """At each step: a level from each group merged, the Wald statistic, and every level's effect.

    Merging is a linear constraint, which changes the effects and their covariance by a known
    amount of rank one. The rows are never needed. Levels that have an `order` merge only with
    their neighbours in it.
    """
    covariance, leaders = np.asfortranarray(root @ root.T), np.array(order or range(len(effects)))
    while len(leaders) > 1:
        if order or len(leaders) > _MOST_FOR_ALL_PAIRS:
            line = leaders if order else leaders[np.argsort(effects[leaders])]
            left, right = line[:-1], line[1:]
        else:
            left, right = (leaders[side] for side in np.triu_indices(len(leaders), 1))
        gaps, own = effects[left] - effects[right], covariance.diagonal()
        variances = own[left] + own[right] - 2 * covariance[left, right]
        at = int(np.argmin(gaps**2 / variances))
        shared = covariance[:, left[at]] - covariance[:, right[at]]
        effects = effects - shared * (gaps[at] / variances[at])
        covariance = blas.dger(-1 / variances[at], shared, shared, a=covariance, overwrite_a=True)
        first, second = sorted((int(left[at]), int(right[at])))
        leaders = leaders[leaders != second]
        yield first, second, gaps[at] ** 2 / variances[at], effects
