"""Find the cheapest merges of a factor's levels from a fit's coefficients alone."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.linalg import blas

from funcform.data.aliases import Floats
from funcform.errors import FuncformError
from funcform.formula.expression import Expression
from funcform.model.fit import Fit

# Among more groups than this, only those whose constants lie side by side are tried as pairs.
_MOST_FOR_ALL_PAIRS = 100


def level_effects(fit: Fit, variable: Expression) -> tuple[Floats, Floats]:
    """Each level's coefficient, and a root of their covariance in units of σ²."""
    if not fit.solution.rss:
        raise FuncformError(
            f"{fit.formula} fits every row exactly, so nothing tells which levels are close. "
            "Drop a term, or lump rare levels with fct_lump."
        )
    if fit.is_redundant.any():
        # With the factor last, its own coefficients are the ones lost to any overlap with it.
        others = fit.parsed.without(variable.columns[0]).terms
        fit = fit.refit(replace(fit.parsed, terms=(*others, (variable,))))
    term = next(term for term in fit.design.terms if term.variables == (variable,))
    if fit.is_redundant[term.span].any():
        raise FuncformError(
            f"the model's other terms already tell some levels of {variable.columns[0]} apart, so "
            "their constants cannot be compared. Drop the term that overlaps it."
        )
    # A baseline's place is -1, which picks the zeros added here.
    root = np.pad(fit.solution.root, ((0, 1), (0, 0)))
    return np.append(fit.solution.coef, 0.0)[term.places], root[term.places]


def closest_merges(
    effects: Floats, root: Floats, ordered: bool
) -> Iterator[tuple[int, int, float, Floats]]:
    """At each step: a level from each group merged, the rise in RSS, and every level's effect.

    Merging is a linear constraint, which changes the effects and their covariance by a known
    amount of rank one. The rows are never needed.
    """
    covariance, leaders = np.asfortranarray(root @ root.T), np.arange(len(effects))
    while len(leaders) > 1:
        if ordered or len(leaders) > _MOST_FOR_ALL_PAIRS:
            line = leaders if ordered else leaders[np.argsort(effects[leaders])]
            left, right = line[:-1], line[1:]
        else:
            left, right = (leaders[side] for side in np.triu_indices(len(leaders), 1))
        gaps, own = effects[left] - effects[right], covariance.diagonal()
        variances = own[left] + own[right] - 2 * covariance[left, right]
        at = int(np.argmin(gaps**2 / variances))
        pull = covariance[:, left[at]] - covariance[:, right[at]]
        effects = effects - pull * (gaps[at] / variances[at])
        covariance = blas.dger(-1 / variances[at], pull, pull, a=covariance, overwrite_a=True)
        first, second = sorted((int(left[at]), int(right[at])))
        leaders = leaders[leaders != second]
        yield first, second, gaps[at] ** 2 / variances[at], effects
