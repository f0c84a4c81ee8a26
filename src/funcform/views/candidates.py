"""How a column that is not yet in a model is best shown beside it, and how it joins."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from funcform.analysis.choosing import ranking
from funcform.analysis.columns.profile import profile_columns, unusable_reason
from funcform.analysis.columns.restating import restates
from funcform.analysis.shapes.shape import Shape
from funcform.data.aliases import Progress, Table
from funcform.data.columns import as_numbers, column_kind
from funcform.data.tables import get_column
from funcform.errors import FuncformError
from funcform.formula.expression import Call, Column, is_call
from funcform.formula.parsing import Formula, Term
from funcform.formula.powers import IDENTITY, LOG1P, Power
from funcform.formula.transforms import power_of
from funcform.model.fit import Fit
from funcform.model.gains import Gain
from funcform.text import number
from funcform.views.density import finite_range
from funcform.views.shapes import shape_of
from funcform.views.view import View

_MOST_SUSPECTS = 5


class Candidate(NamedTuple):
    view: View
    """The view that it opens on."""
    sentence: str
    """What it would add."""


def ranked_views(fit: Fit, progress: Progress) -> dict[str, Candidate]:
    """The columns that could join a fit, strongest first."""
    taken, ranked = {*fit.parsed.columns, fit.spec.weights_column, fit.spec.cluster}, {}
    others = (name for name in fit.spec.table.columns if name not in taken)
    names = [name for name in others if not unusable_reason(fit.column(name))]
    for each in ranking.rank_candidates(fit, names, True, progress):
        if each.gain is not None:
            view = candidate_view(fit, each.name, each.shape)
            ranked[each.name] = Candidate(view, _sentence(each, each.gain, fit.family))
    # A copy of the response tops any ranking, and is no predictor.
    for name in list(ranked)[:_MOST_SUSPECTS]:
        if restates(fit.y, fit.column(name)):
            warning = f"{name} restates the response, so it explains nothing."
            ranked[name] = Candidate(ranked.pop(name).view, warning)
    return ranked


def _sentence(candidate: ranking.Candidate, gain: Gain, family: str) -> str:
    shape, verb = candidate.shape, "improves" if gain.bic_change < 0 else "worsens"
    form, share = "", "R²" if gain.likelihood_ratio is None else "the share of deviance explained"
    if shape is not None and shape.kind == "none":
        form = ", as a line. The search would leave it out"
    elif shape is not None and shape.variables:
        kind = "levels" if shape.kind == "levels" else f"a {shape.kind}"
        form = f", as {kind}" if shape.kind == "line" else f", as {kind}: {shape.text}"
    # Adding the column changes θ, and with it both figures.
    held = "With θ held as it is, " if family == "negbin" else ""
    return (
        f"{held}{candidate.name} adds {number(gain.r_squared_gain, 3)} to {share} and {verb} "
        f"BIC by {number(abs(gain.bic_change), 3)}{form}. {candidate.note}"
    )


def likely_response(data: Table) -> str | None:
    """The last numeric column that is not flagged, since tables tend to end in their outcome."""
    numeric = [profile for profile in profile_columns(data) if profile.kind == "numeric"]
    plain = [profile for profile in numeric if not profile.flag]
    usable = plain or [profile for profile in numeric if profile.flag.startswith("near")]
    return usable[-1].name if usable else None


def candidate_view(fit: Fit, column: str, shape: Shape | None) -> View:
    """The candidate in a shape, adjusted for the model. One with no shape worth having is a line.

    A factor is drawn along the model's first numeric column, in the shape that the model gives it.
    """
    formula = fit.parsed
    y = formula.response.columns[0]
    y_power = LOG1P if formula.response == LOG1P.variable(y) else power_of(formula.response)
    if not fit.fitted_family.is_gaussian:
        y, y_power = fit.response.name, IDENTITY
    view = View(column, y, y_power=y_power or IDENTITY, adjust=formula.parts, family=fit.family)
    view = replace(view, errors=fit.spec.errors)
    if column_kind(get_column(fit.spec.table, column)) != "factor":
        if shape is None or not shape.variables:
            shape = shape_of([Column(column)])
        return replace(view, x_power=_axis(fit, column, shape), shape=shape)
    # Two values show no bend, so such a column comes last.
    for along in sorted(fit.ranges, key=partial(_has_two_values, fit)):
        variables = formula.using(along)
        own = [(variable,) for variable in variables if variable.columns == (along,)]
        is_apart = len(own) == len(variables) and set(own) <= set(formula.terms)
        if is_apart and not fit.design.factor_of(along):
            shape = shape_of(variables)
            power = _axis(fit, along, shape)
            is_straight = len(variables) == 1 and power_of(variables[0]) == power
            others = tuple(term for term in formula.parts if term not in own)
            view = replace(view, x=along, by=column, x_power=power, adjust=others)
            return view if is_straight else replace(view, shape=shape)
    return view


def _has_two_values(fit: Fit, column: str) -> bool:
    values, (low, high) = fit.coded.numbers(column), fit.ranges[column]
    return not ((values > low) & (values < high)).any()


def _axis(fit: Fit, column: str, shape: Shape) -> Power:
    """The power on which a shape's trend is straight, unless that axis would lose rows."""
    (first, *_), values = shape.variables, as_numbers(get_column(fit.spec.table, column))
    if isinstance(first, Call) and is_call(first, "ns", "poly"):
        first = first.arguments[0]
    power = power_of(first) or IDENTITY
    return (
        power
        if power == IDENTITY or power.allows(np.array(finite_range(values))).all()
        else IDENTITY
    )


def with_powers(formula: Formula, opened: View, chosen: View) -> Formula:
    """The model, with any power that was moved since the view opened."""
    if chosen.y_power != opened.y_power:
        formula = formula.substitute(formula.response, chosen.y_power.variable(chosen.y))
    if chosen.by is not None and chosen.shape is None and chosen.x_power != opened.x_power:
        old = formula.forms_of(chosen.x)[0]
        formula = formula.substitute(old, chosen.x_power.variable(chosen.x))
    return formula


def candidate_terms(view: View) -> list[Term]:
    """The candidate of a view from `candidate_view`, as it is drawn there."""
    if view.by is not None:
        return [(Column(view.by),)]
    if view.shape is None:
        return [(view.x_power.variable(view.x),)]
    if not view.shape.variables:
        raise FuncformError(f"the shape on show is none, so {view.x} would add no term. Pick one.")
    return [(variable,) for variable in view.shape.variables]
