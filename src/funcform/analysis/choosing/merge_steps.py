"""Find the cheapest merges of a factor's levels from a fit's coefficients alone."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import blas

from funcform.data.aliases import Floats, Ints
from funcform.errors import FuncformError
from funcform.formula.design import CodedTerm
from funcform.formula.expression import Expression
from funcform.formula.matrix import Matrix
from funcform.model.fit import Fit
from funcform.model.level_ties import finite_estimates

# Among more groups than this, only those whose constants lie side by side are tried as pairs.
_MOST_FOR_ALL_PAIRS = 100
_ROUND = 32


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
    covariance, slots = root @ root.T, np.arange(len(effects))
    leaders = np.array(order or range(len(effects)))
    while len(leaders) > 1:
        # Each round keeps a row for each group, and saves its changes up for one matrix product.
        rows = slots[leaders]
        effects, covariance = effects[rows], covariance.take(rows, 0).take(rows, 1)
        renumbered = np.empty(slots.max() + 1, dtype=np.intp)
        renumbered[rows] = apart = np.arange(len(rows))
        slots, own = renumbered[slots], covariance.diagonal().copy()
        changes = np.zeros((len(rows), min(_ROUND, len(rows) - 1)))
        for change in changes.T:
            left, right = _candidates(apart, effects, is_ordered=bool(order))
            between = covariance[left, right] - _row_products(changes, left, right)
            gaps, variances = effects[left] - effects[right], own[left] + own[right] - 2 * between
            at = int(np.argmin(gaps**2 / variances))
            a, b = left[at], right[at]
            shared = covariance[a] - covariance[b] - changes @ (changes[a] - changes[b])
            effects = effects - shared * (gaps[at] / variances[at])
            change[:] = shared / np.sqrt(variances[at])
            own -= change**2
            kept, gone = (a, b) if leaders[a] < leaders[b] else (b, a)
            apart, slots[slots == gone] = apart[apart != gone], kept
            wald = gaps[at] ** 2 / variances[at]
            yield int(leaders[kept]), int(leaders[gone]), wald, effects[slots]
        leaders = leaders[apart]
        covariance = blas.dgemm(
            -1.0, changes, changes, 1.0, covariance.T, trans_b=True, overwrite_c=True
        ).T


def _candidates(groups: Ints, effects: Floats, is_ordered: bool) -> tuple[Ints, Ints]:
    """The pairs of groups that may merge next."""
    if not is_ordered and len(groups) <= _MOST_FOR_ALL_PAIRS:
        left, right = np.triu_indices(len(groups), 1)
        return groups[left], groups[right]
    line = groups if is_ordered else groups[np.argsort(effects[groups])]
    return line[:-1], line[1:]


def _row_products(rows: Floats, left: Ints, right: Ints) -> Floats:
    if len(left) > len(rows):
        return (rows @ rows.T)[left, right]
    return np.einsum("ij,ij->i", rows.take(left, 0), rows.take(right, 0))
