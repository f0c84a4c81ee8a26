"""Gather what a check needs from a fit: y, x on the fit's transform, levels and other terms."""

from dataclasses import dataclass

import numpy as np

from funcform.data.aliases import Bools, Floats, Ints
from funcform.data.columns import (
    as_predictor_factor,
    column_kind,
    finite_numbers,
    level_name,
)
from funcform.data.tables import get_column
from funcform.errors import FuncformError
from funcform.formula.evaluation import evaluate, factor_variable
from funcform.formula.expression import Call, Column, Expression
from funcform.formula.frame import missing_note
from funcform.formula.functions import is_basis
from funcform.formula.matrix import Matrix
from funcform.formula.parsing import Term, term_columns
from funcform.model.fit import Fit, require_fit
from funcform.text import listing


@dataclass(frozen=True, eq=False)
class CheckRows:
    """The fit's rows that have a value of x and a level. Without a factor, all share one level."""

    fit: Fit
    along: str | None
    variable: Expression | None
    """x as a formula spells it. Without one, x is 0 in every row."""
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
    """A numeric column on the fit's transform of it, which for a basis is what lies inside."""
    for variable in fit.parsed.variables:
        if variable.columns == (column,) and variable not in fit.design.levels:
            return (
                variable.arguments[0]
                if isinstance(variable, Call) and is_basis(variable)
                else variable
            )
    return Column(column)


def gather_rows(fit: Fit, along: str | None, by: str | None = None) -> CheckRows:
    """The rows for checking `along`, within the levels of `by` if there is one."""
    _require_predictors(fit, along, by)
    fit, notes = _where_present(fit, [name for name in (along, by) if name is not None])
    variable = None if along is None else variable_along(fit, along)
    factor, codes, levels = None, np.zeros(fit.n, dtype=np.intp), [""]
    if by is not None:
        factor = fit.design.factor_of(by)
        groups = fit.values(factor) if factor else as_predictor_factor(fit.column(by))
        codes, levels = (
            groups.codes.astype(np.intp),
            list(map(level_name, groups.categories.tolist())),
        )
        factor = factor or factor_variable(fit.spec.table, by)
        if len(levels) < 2:
            raise FuncformError(
                f"{by} has only the level {levels[0]!r} in the rows used, so there is nothing to "
                "compare. Use check_continuous."
            )
    others, terms = _other_terms(fit, variable, by)
    return CheckRows(
        fit,
        along,
        variable,
        factor,
        np.zeros(fit.n) if variable is None else _numbers(fit, variable),
        fit.y,
        fit.weights,
        codes,
        levels,
        others,
        np.array([along in term_columns(term) for term in terms], dtype=bool),
        np.array([by in term_columns(term) for term in terms], dtype=bool),
        tuple(notes),
    )


def _where_present(fit: Fit, names: list[str]) -> tuple[Fit, list[str]]:
    """The fit on the rows that have these columns too, and a note on each row left out."""
    others = (name for name in names if name not in fit.parsed.predictors)
    gaps = {name: fit.spec.table[name].isna().to_numpy() & fit.used for name in others}
    if not (incomplete := tuple(name for name, rows in gaps.items() if rows.any())):
        return fit, fit.notes
    if not (kept := fit.used & ~np.any(list(gaps.values()), axis=0)).any():
        raise FuncformError(f"no row has both {listing(names)}. Check another column.")
    return fit.update(rows=kept), [*fit.notes, missing_note(fit.n - int(kept.sum()), incomplete)]


def _require_predictors(fit: Fit, along: str | None, by: str | None) -> None:
    require_fit(fit, "a check")
    for name in (name for name in (along, by) if name is not None):
        get_column(fit.spec.table, name)
        if name in fit.parsed.response.columns and name not in fit.parsed.predictors:
            raise FuncformError(f"{name} is the response. Check one of its predictors.")
    if along == by:
        raise FuncformError(f"{by} cannot be checked along itself. Name another numeric column.")
    if along is not None and column_kind(get_column(fit.spec.table, along)) == "factor":
        raise FuncformError(
            f"{along} is a factor, and a numeric column is needed here. To check a factor, use "
            f"check_factor(fit, {along!r}, along=...) with a numeric column for along."
        )


def _numbers(fit: Fit, variable: Expression) -> Floats:
    if variable in fit.coded.values:
        return fit.values(variable)
    (name,) = variable.columns
    return evaluate(variable, {name: finite_numbers(fit.column(name))}, fit.coded.learned)


def _other_terms(
    fit: Fit, variable: Expression | None, by: str | None
) -> tuple[Matrix, list[Term]]:
    """The columns that the check does not fit for itself, and the term of each."""

    def is_replaced(term: Term) -> bool:
        x_is_factor = variable is not None and fit.design.factor_of(variable.columns[0]) in term
        return x_is_factor or all(v == variable or v.columns == (by,) for v in term)

    terms = [term for term in fit.design.terms if not is_replaced(term.variables)]
    kept = np.array([place for term in terms for place in term.span], dtype=np.intp)
    matrix = fit.matrix.select(kept).centred()
    return matrix, [term.variables for term in terms for _ in term.span]
