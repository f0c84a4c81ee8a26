"""What merging some of a factor's levels would cost, worked out from a fit's coefficients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from funcform.analysis.checking.verdicts import DEFAULT_THRESHOLDS
from funcform.data.aliases import Ints
from funcform.data.columns import as_factor
from funcform.data.factors import fct_collapse
from funcform.data.tables import get_column
from funcform.errors import FuncformError
from funcform.formula.expression import Expression
from funcform.model.anova import loss_from_ties
from funcform.model.coded_rows import rows_with
from funcform.model.cross_products import NEGLIGIBLE
from funcform.model.estimation import estimate
from funcform.model.fit import Fit
from funcform.text import listing, number


@dataclass(frozen=True)
class MergeCost:
    """`harmful` says that BIC gets worse, and that the widest gap inside a group matters."""

    bic_change: float
    harmful: bool
    sentence: str


def merge_cost(fit: Fit, column: str, groups: Mapping[str, Sequence[Any]]) -> MergeCost:
    """The cost of the merge that `fct_collapse` would make with `groups`.

    >>> from funcform import datasets, lm
    >>> fit = lm("log(price) ~ log(carat) + cut + color + clarity", datasets.diamonds(clean=True))
    >>> merge_cost(fit, "color", {"DEFG": list("DEFG")}).sentence
    'Given carat, cut and clarity, ... differ by 17.4% in price, ... BIC worse by 6,301.'
    """
    levels = as_factor(get_column(fit.spec.table, column)).categories
    if not (variable := fit.design.factor_of(column)):
        raise FuncformError(f"{column} is not a factor of {fit.formula}. Add it, then merge.")
    own = fit.design.levels[variable].categories
    merged = fct_collapse(pd.Series(pd.Categorical(levels, levels), name=column), groups)
    group = merged.array.codes[levels.get_indexer(own)]
    if len(set(group.tolist())) == len(group):
        return MergeCost(0.0, False, f"The merge joins no two levels of {column} in these rows.")

    heights = fit.predictor.heights(rows_with(fit.coded.typical, {column: own}))
    together = (group[:, None] == group) & ~np.eye(len(group), dtype=bool)
    gaps = np.where(together, heights[:, None] - heights, -np.inf)
    pair = np.unravel_index(gaps.argmax(), gaps.shape)
    change, gap = _bic_change(fit, variable, group), float(gaps[pair])
    harmful = change > 0 and gap > DEFAULT_THRESHOLDS.separated * fit.scale.sd

    names, others = fit.design.level_names(variable), fit.parsed.without(column).predictors
    direction = "worse" if change > 0 else "better"
    sentence = (
        f"{f'Given {listing(others)}' if others else 'With nothing else allowed for'}, "
        f"{column} {names[pair[0]]} and {names[pair[1]]} differ by {fit.scale.gap(gap).named}, "
        f"and the merge makes BIC {direction} by {number(abs(change), 3)}."
    )
    return MergeCost(change, harmful, sentence)


def _bic_change(fit: Fit, variable: Expression, group: Ints) -> float:
    """Merging sets coefficients equal, and such a constraint raises RSS by a known amount."""
    _, firsts, members = np.unique(group, return_index=True, return_inverse=True)
    leaders = firsts[members]
    if not fit.fitted_family.is_gaussian:
        return _bic_by_refitting(fit, variable, leaders) - float(fit.criterion())
    followers = np.flatnonzero(leaders != np.arange(len(group)))
    terms = [term for term in fit.design.terms if variable in term.variables]
    places = np.hstack(
        [
            np.moveaxis(t.places, t.variables.index(variable), 0).reshape(len(group), -1)
            for t in terms
        ]
    )
    first, second = places[followers].ravel(), places[leaders[followers]].ravel()
    rise, df = loss_from_ties(fit, first[first >= 0], second[first >= 0])
    deviance = max(fit.deviance, NEGLIGIBLE * fit.n * fit.scale.sd**2) or 1.0
    before, after = fit.criterion(None, deviance + np.array([0, rise]), np.array([df, 0]))
    return float(after - before)


def _bic_by_refitting(fit: Fit, variable: Expression, leaders: Ints) -> float:
    """A deviance rises by no known amount. Each level's rows move to its group's first level."""
    levels, family = fit.values(variable), fit.fitted_family
    merged = pd.Categorical.from_codes(leaders[levels.codes], dtype=levels.dtype)
    matrix = fit.design.matrix({**fit.coded.values, variable: merged}, fit.n)
    # Quasi-likelihoods compare only at one dispersion.
    problem = replace(fit.problem, matrix=matrix, family=family)
    found = estimate(problem, refit_family=family.has_likelihood)
    constant = found.family.constant(fit.y, fit.weights, fit.coded.trials)
    return float(found.family.criterion(found.deviance, found.solution.rank, fit.n) + constant)
