"""What merging some of a factor's levels would cost, worked out from a fit's coefficients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from funcform.analysis.checking.gaps import describe_gap, response_spread
from funcform.analysis.checking.verdicts import DEFAULT_THRESHOLDS
from funcform.analysis.choosing.projection import NEGLIGIBLE, find_basis
from funcform.data.aliases import Ints
from funcform.data.columns import as_factor
from funcform.data.factors import fct_collapse
from funcform.data.tables import get_column
from funcform.errors import FuncformError
from funcform.formula.expression import Expression
from funcform.model.fit import Fit
from funcform.model.prediction import code_rows
from funcform.model.typical import rows_with, typical_values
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
    factors = [v for v in fit.design.levels if v.columns == (column,)]
    levels = as_factor(get_column(fit.table, column)).categories
    if not factors:
        raise FuncformError(f"{column} is not a factor of {fit.formula}. Add it, then merge.")
    variable, own = factors[0], fit.design.levels[factors[0]].categories
    merged = fct_collapse(pd.Series(pd.Categorical(levels, levels), name=column), groups)
    group = merged.array.codes[levels.get_indexer(own)]
    if len(set(group.tolist())) == len(group):
        return MergeCost(0.0, False, f"The merge joins no two levels of {column} in these rows.")

    rows = rows_with(typical_values(fit), {column: own})
    heights = code_rows(fit, rows, strict=False).matrix.times(fit.solution.coef)
    together = (group[:, None] == group) & ~np.eye(len(group), dtype=bool)
    gaps = np.where(together, heights[:, None] - heights, -np.inf)
    pair = np.unravel_index(gaps.argmax(), gaps.shape)
    change, gap = _bic_change(fit, variable, group), float(gaps[pair])
    harmful = change > 0 and gap > DEFAULT_THRESHOLDS.separated * response_spread(fit)

    names, others = fit.design.level_names(variable), fit.parsed.without(column).predictors
    direction = "worse" if change > 0 else "better"
    sentence = (
        f"{f'Given {listing(others)}' if others else 'With nothing else allowed for'}, "
        f"{names[pair[0]]} and {names[pair[1]]} differ by {describe_gap(fit, gap, named=True)}, "
        f"and the merge makes BIC {direction} by {number(abs(change), 3)}."
    )
    return MergeCost(change, harmful, sentence)


def _bic_change(fit: Fit, variable: Expression, group: Ints) -> float:
    """Merging sets coefficients equal, and such a constraint raises RSS by a known amount."""
    _, firsts, members = np.unique(group, return_index=True, return_inverse=True)
    leaders = firsts[members]
    followers = np.flatnonzero(leaders != np.arange(len(group)))
    terms = [term for term in fit.design.terms if variable in term.variables]
    places = np.hstack(
        [
            np.moveaxis(t.places, t.variables.index(variable), 0).reshape(len(group), -1)
            for t in terms
        ]
    )
    first, second = places[followers].ravel(), places[leaders[followers]].ravel()
    # A baseline's place is -1, which picks the zeros added here.
    coef, root = np.append(fit.solution.coef, 0.0), np.pad(fit.solution.root, ((0, 1), (0, 0)))
    moved = root[first] - root[second]
    basis = find_basis(moved @ moved.T)
    rise = np.square(basis.coordinates(coef[first] - coef[second])).sum()
    rss = max(fit.solution.rss, NEGLIGIBLE * fit.n * response_spread(fit) ** 2) or np.inf
    return float(fit.n * np.log1p(rise / rss) - basis.rank * np.log(fit.n))
