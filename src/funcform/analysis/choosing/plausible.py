"""Choose the few other predictors that a raw view should allow for."""

from contextlib import suppress

import numpy as np

from funcform.analysis.checking.overturn import contrasts
from funcform.analysis.checking.verdicts import DEFAULT_THRESHOLDS
from funcform.analysis.choosing.selection import Selection
from funcform.analysis.columns.duplicates import near_duplicates
from funcform.analysis.columns.profile import unusable_reason
from funcform.analysis.columns.restating import restates
from funcform.analysis.shapes.ground import Ground
from funcform.errors import FuncformError
from funcform.formula.parsing import Term
from funcform.model.fit import Fit
from funcform.model.gains import gain_between

MOST_TERMS = 5
MOST_MISSING = 0.1
LEAST_PARTIAL = 0.02
_ROWS = 10_000


def plausible_terms(base: Fit, x: str | None, by: str | None) -> tuple[Term, ...]:
    """The other columns that improve a raw view's fit or confound it, in the table's order.

    >>> from funcform import datasets, lm
    >>> base = lm("log(price) ~ log(carat) + color", datasets.diamonds(clean=True))
    >>> [str(variable) for (variable,) in plausible_terms(base, "carat", "color")]
    ['cut', 'clarity']
    """
    ground, shown = Ground(base, _ROWS), [name for name in (x, by) if name is not None]
    fit = _on_searched_rows(ground)
    search = Selection(ground, _candidates(fit, shown), with_powers=False, most=MOST_TERMS)
    search.add_columns(lambda share: None)
    chosen: dict[str, list[Term]] = {}
    for name in search.sketch.columns:
        terms: list[Term] = [(variable,) for variable in search.sketch.shapes[name].variables]
        larger = _with_terms(fit, terms)
        if larger and _matters(fit, larger, shown) and not unusable_reason(base.column(name)):
            fit, chosen[name] = larger, terms
    return tuple(term for name in base.spec.table.columns for term in chosen.get(name, ()))


def _on_searched_rows(ground: Ground) -> Fit:
    base = ground.fit
    if ground.rows is not None:
        rows = np.zeros(len(base.used), dtype=bool)
        rows[np.flatnonzero(base.used)[ground.rows]] = True
        # A factor whose other levels are very rare may be constant on these rows.
        with suppress(FuncformError):
            return base.update(rows=rows)
    return base


def _candidates(fit: Fit, shown: list[str]) -> list[str]:
    """The usable columns that repeat neither the response, a shown column nor an earlier one."""
    table, taken = fit.data, {*fit.parsed.columns, fit.spec.weights_column}
    names = [
        name
        for name in table.columns[~table.columns.duplicated(keep=False)]
        if name not in taken
        and table[name].isna().mean() <= MOST_MISSING
        and not unusable_reason(table[name])
        and not restates(fit.y, table[name])
    ]
    repeats = {name for group in near_duplicates(table, shown + names) for name in group[1:]}
    return [name for name in names if name not in repeats]


def _with_terms(fit: Fit, terms: list[Term]) -> Fit | None:
    """The larger fit, unless the term fixes or removes a shown level, or leaves no error."""
    with suppress(FuncformError):
        larger = fit.update(fit.parsed.plus(*terms))
        same_levels = all(larger.design.levels[v] == kept for v, kept in fit.design.levels.items())
        if same_levels and larger.df_residual and not larger.is_redundant.any():
            return larger
    return None


def _matters(fit: Fit, larger: Fit, shown: list[str]) -> bool:
    """Whether the term explains enough, or visibly moves a slope or a gap that is on show."""
    gain, limits = (
        gain_between(fit if larger.n == fit.n else fit.update(rows=larger.used), larger),
        DEFAULT_THRESHOLDS,
    )
    if gain.partial_r_squared >= LEAST_PARTIAL and gain.r_squared_gain >= limits.matters**2:
        return True
    shifts = (contrasts(larger, name).values - contrasts(fit, name).values for name in shown)
    return any((np.abs(shift) > limits.parallel * fit.scale.sd).any() for shift in shifts)
