"""Choose the few other predictors that a raw view should allow for."""

from contextlib import suppress

import numpy as np

from funcform.analysis.checking.overturn import contrasts
from funcform.analysis.checking.verdicts import DEFAULT_THRESHOLDS
from funcform.analysis.choosing.ranking import Candidate, rank_candidates
from funcform.analysis.columns.profile import near_duplicates, restates, unusable_reason
from funcform.analysis.shapes.rungs import predictor_rungs
from funcform.data.columns import as_numbers
from funcform.data.tables import spread_rows
from funcform.errors import FuncformError
from funcform.formula.expression import Column
from funcform.formula.parsing import Term
from funcform.model.fit import Fit

MOST_TERMS = 5
MOST_MISSING = 0.1
LEAST_PARTIAL = 0.02
_ROWS = 10_000
_SHORTLIST = 20
_TRIED_A_ROUND = 3


def plausible_terms(base: Fit, x: str | None, by: str | None) -> tuple[Term, ...]:
    """The other columns that improve a raw view's fit or confound it, in the table's order.

    >>> from funcform import datasets, lm
    >>> base = lm("log(price) ~ log(carat) + color", datasets.diamonds(clean=True))
    >>> [str(variable) for (variable,) in plausible_terms(base, "carat", "color")]
    ['cut', 'clarity']
    """
    fit, shown = _on_spread_rows(base), [name for name in (x, by) if name is not None]
    names, chosen = _candidates(fit, shown), dict[str, Term]()
    # The best of many useless columns improves BIC by luck, so the bar rises with their number.
    bar = -2 * np.log(max(len(names), 1))
    while names and len(chosen) < MOST_TERMS:
        ranked = rank_candidates(fit, names, straighten=True)[:_SHORTLIST]
        better = [each for each in ranked if each.gain and each.gain.bic_change < bar]
        names = [each.name for each in ranked]
        for candidate in better[:_TRIED_A_ROUND]:
            names.remove(candidate.name)
            if unusable_reason(base.spec.table[candidate.name]):
                continue
            term = _term(base, candidate)
            larger = _with_term(fit, term)
            if larger and _matters(fit, larger, candidate, shown):
                fit, chosen[candidate.name] = larger, term
                break
        else:
            break
    return tuple(chosen[name] for name in base.spec.table.columns if name in chosen)


def _on_spread_rows(base: Fit) -> Fit:
    if base.n > _ROWS:
        rows = np.zeros(len(base.used), dtype=bool)
        rows[np.flatnonzero(base.used)[spread_rows(base.n, _ROWS)]] = True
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
        and not restates(table, fit.parsed.response.columns[0], name)
    ]
    repeats = {name for group in near_duplicates(table, shown + names) for name in group[1:]}
    return [name for name in names if name not in repeats]


def _term(base: Fit, candidate: Candidate) -> Term:
    """The candidate on its best power, if that holds on the rows that were not screened too."""
    if candidate.power:
        values = as_numbers(base.column(candidate.name))
        if predictor_rungs(np.nanmin(values), np.nanmax(values), (candidate.power,)):
            return (candidate.power.variable(candidate.name),)
    return (Column(candidate.name),)


def _with_term(fit: Fit, term: Term) -> Fit | None:
    """The larger fit, unless the term fixes or removes a shown level, or leaves no error."""
    with suppress(FuncformError):
        larger = fit.update(fit.parsed.plus(term))
        same_levels = all(larger.design.levels[v] == kept for v, kept in fit.design.levels.items())
        if same_levels and larger.df_residual and not larger.is_redundant.any():
            return larger
    return None


def _matters(fit: Fit, larger: Fit, candidate: Candidate, shown: list[str]) -> bool:
    """Whether the term explains enough, or visibly moves a slope or a gap that is on show."""
    gain, limits = candidate.gain, DEFAULT_THRESHOLDS
    if (
        gain
        and gain.partial_r_squared >= LEAST_PARTIAL
        and gain.r_squared_gain >= limits.matters**2
    ):
        return True
    shifts = (contrasts(larger, name).values - contrasts(fit, name).values for name in shown)
    return any((np.abs(shift) > limits.parallel * fit.scale.sd).any() for shift in shifts)
