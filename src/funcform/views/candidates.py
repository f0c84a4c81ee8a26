"""How a column that is not yet in a model is best shown beside it, and how it joins."""

import math
from typing import NamedTuple

from funcform.analysis.choosing.ranking import rank_predictors
from funcform.analysis.columns.profile import profile_columns
from funcform.analysis.columns.restating import restates
from funcform.data.aliases import Progress, Table
from funcform.data.columns import column_kind
from funcform.data.tables import get_column
from funcform.formula.expression import Column, Expression
from funcform.formula.parsing import Formula, term_columns
from funcform.formula.powers import IDENTITY, Power, as_power
from funcform.formula.transforms import power_of
from funcform.model.fit import Fit
from funcform.text import number
from funcform.views.view import View

_MOST_SUSPECTS = 5


class Candidate(NamedTuple):
    view: View
    """The view that it opens on."""
    sentence: str
    """What it would add."""


def rank_candidates(fit: Fit, progress: Progress) -> dict[str, Candidate]:
    """The columns that could join a fit, strongest first."""
    ranking = rank_predictors(fit, straighten=True, progress=progress)
    ranked = {}
    for row in ranking[ranking["bic_change"].notna()].itertuples():
        power = None if math.isnan(row.power) else as_power(row.power)
        verb = "improves" if row.bic_change < 0 else "worsens"
        ranked[row.predictor] = Candidate(
            candidate_view(fit, row.predictor, power),
            f"{row.predictor} adds {number(row.r_squared_gain, 3)} to R² and {verb} BIC by "
            f"{number(abs(row.bic_change), 3)}. {row.note}",
        )
    # A copy of the response tops any ranking, and is no predictor.
    for name in list(ranked)[:_MOST_SUSPECTS]:
        if restates(fit.column(fit.parsed.columns[0]), fit.column(name)):
            warning = f"{name} restates the response, so it explains nothing."
            ranked[name] = Candidate(ranked.pop(name).view, warning)
    return ranked


def likely_response(data: Table) -> str | None:
    """The last numeric column that is not flagged, since tables tend to end in their outcome."""
    numeric = [profile for profile in profile_columns(data) if profile.kind == "numeric"]
    plain = [profile for profile in numeric if not profile.flag]
    usable = plain or [profile for profile in numeric if profile.flag.startswith("near")]
    return usable[-1].name if usable else None


def candidate_view(fit: Fit, column: str, power: Power | None) -> View:
    """The candidate, adjusted for the model.

    A factor is drawn along the model's first numeric term, if it has one on the ladder.
    """
    formula = fit.parsed
    y, y_power = formula.response.columns[0], power_of(formula.response) or IDENTITY
    if column_kind(get_column(fit.spec.table, column)) != "factor":
        return View(column, y, None, power or IDENTITY, y_power, adjust=formula.terms)
    for term in formula.terms:
        along = term_columns(term)[0]
        is_alone = sum(along in variable.columns for variable in formula.variables) == 1
        if len(term) == 1 and along in fit.ranges and is_alone and (rung := power_of(term[0])):
            others = tuple(other for other in formula.terms if other != term)
            return View(along, y, column, rung, y_power, adjust=others)
    return View(column, y, None, IDENTITY, y_power, adjust=formula.terms)


def with_powers(formula: Formula, opened: View, chosen: View) -> Formula:
    """The model, with any power that was moved since the view opened."""
    if chosen.y_power != opened.y_power:
        formula = formula.substitute(formula.response, chosen.y_power.variable(chosen.y))
    if chosen.by is not None and chosen.x_power != opened.x_power:
        old = next(v for v in formula.variables if v.columns == (chosen.x,))
        formula = formula.substitute(old, chosen.x_power.variable(chosen.x))
    return formula


def candidate_variable(view: View) -> Expression:
    """The candidate of a view from `candidate_view`, as a formula's variable."""
    return view.x_power.variable(view.x) if view.by is None else Column(view.by)
