"""Gather what a check needs from a fit: y, x on the fit's transform, levels and other terms."""

from dataclasses import dataclass, replace

import numpy as np

from funcform.data.aliases import Bools, Floats, Ints
from funcform.data.columns import (
    as_predictor_factor,
    column_kind,
    drop_unused_levels,
    finite_numbers,
    level_name,
)
from funcform.data.tables import get_column
from funcform.errors import FuncformError
from funcform.formula.expression import Call, Column, Expression, is_call
from funcform.formula.frame import missing_note
from funcform.formula.matrix import Matrix
from funcform.formula.parsing import Term, term_columns
from funcform.formula.variables import evaluate, factor_variable
from funcform.model.fit import Fit, require_fit
from funcform.text import listing


@dataclass(frozen=True, eq=False)
class CheckRows:
    """The fit's rows that have a value of x and a level. Without a factor, all share one level."""

    fit: Fit
    variable: Expression
    """x as a formula spells it."""
    factor: Expression | None
    x: Floats
    y: Floats
    weights: Floats | None
    codes: Ints
    levels: list[str]
    others: Matrix
    """The fit's columns, less those of a straight line for each level."""
    uses_x: Bools
    """For each column of `others`, whether its term involves x."""
    uses_factor: Bools
    notes: tuple[str, ...]


def variable_along(fit: Fit, column: str) -> Expression:
    """A numeric column on the fit's transform of it, which for `poly` is what lies inside."""
    for variable in fit.parsed.variables:
        if variable.columns == (column,) and variable not in fit.design.levels:
            match variable:
                case Call("poly", (inside, *_)):
                    return inside
            return variable
    return Column(column)


def gather_rows(fit: Fit, along: str, by: str | None = None) -> CheckRows:
    """The rows for checking `along`, within the levels of `by` if there is one."""
    _require_predictors(fit, along, by)
    variable = variable_along(fit, along)
    x = _numbers(fit, variable)
    missing = {along: np.isnan(x)}
    groups, held = None, [v for v in fit.design.levels if v.columns == (by,)]
    if by is not None:
        groups = fit.values(held[0]) if held else as_predictor_factor(fit.column(by))
        missing[by] = groups.codes < 0

    others, terms = _other_terms(fit, variable, by)
    y, weights, notes = fit.y, fit.weights, fit.notes
    if incomplete := tuple(name for name, rows in missing.items() if rows.any()):
        kept = ~np.any(list(missing.values()), axis=0)
        if not kept.any():
            raise FuncformError(f"no row has both {listing(missing)}. Check another column.")
        x, y, others = x[kept], y[kept], others.take(kept)
        weights = None if weights is None else weights[kept]
        groups = None if groups is None else groups[kept]
        notes = [*notes, missing_note(fit.n - len(y), incomplete)]

    # Missing values and weights of 0 can each take all of a level's rows.
    groups = None if groups is None else drop_unused_levels(groups)
    levels = [""] if groups is None else list(map(level_name, groups.categories.tolist()))
    if by is not None and len(levels) < 2:
        raise FuncformError(
            f"{by} has only the level {levels[0]!r} in the rows used, so there is nothing to "
            "compare. Use check_continuous."
        )
    return CheckRows(
        fit,
        variable,
        None if by is None else next(iter(held), factor_variable(fit.table, by)),
        x,
        y,
        weights,
        np.zeros(len(y), dtype=np.intp) if groups is None else groups.codes.astype(np.intp),
        levels,
        others,
        np.array([along in term_columns(term) for term in terms], dtype=bool),
        np.array([by in term_columns(term) for term in terms], dtype=bool),
        tuple(notes),
    )


def _require_predictors(fit: Fit, along: str, by: str | None) -> None:
    require_fit(fit, "a check")
    for name in (along, by):
        if name in fit.parsed.response.columns and name not in fit.parsed.predictors:
            raise FuncformError(f"{name} is the response. Check one of its predictors.")
    if along == by:
        raise FuncformError(f"{by} cannot be checked along itself. Name another numeric column.")
    if column_kind(get_column(fit.table, along)) == "factor":
        raise FuncformError(
            f"{along} is a factor, and a numeric column is needed here. To check a factor, use "
            f"check_factor(fit, {along!r}, along=...) with a numeric column for along."
        )


def _numbers(fit: Fit, variable: Expression) -> Floats:
    if variable in fit.frame.values:
        return fit.values(variable)
    (name,) = variable.columns
    return evaluate(variable, {name: finite_numbers(fit.column(name))}, fit.frame.learned)


def _other_terms(fit: Fit, variable: Expression, by: str | None) -> tuple[Matrix, list[Term]]:
    """The columns that the check does not fit for itself, and the term of each."""

    def is_replaced(term: Term) -> bool:
        x_is_factor = any(is_call(v, "factor") and v.columns == variable.columns for v in term)
        return x_is_factor or all(v == variable or v.columns == (by,) for v in term)

    terms = [term for term in fit.design.terms if not is_replaced(term.variables)]
    kept = [place for term in terms for place in term.span.tolist()]
    moved = np.full(fit.matrix.n_columns + 1, -1)
    moved[kept] = np.arange(len(kept))
    source = fit.solution.centred
    dummies = (replace(each, places=moved[each.places]) for each in source.dummies)
    matrix = Matrix(
        fit.n,
        len(kept),
        {int(moved[place]): column for place, column in source.plain.items() if moved[place] >= 0},
        tuple(each for each in dummies if each.places.max() >= 0),
        {int(moved[place]): shift for place, shift in (source.shifts or {}).items()},
    )
    return matrix, [term.variables for term in terms for _ in term.span]
