"""The shape that a view gives its x: reading it, drawing it, and what the search says of it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from funcform.analysis.shapes.choice import ShapeChoice
from funcform.analysis.shapes.shape import Kind, Shape
from funcform.data.aliases import Floats
from funcform.errors import FuncformError, did_you_mean
from funcform.formula.expression import Column, Expression, is_call, is_comparison
from funcform.formula.functions import gives_levels
from funcform.formula.parsing import parse_formula, term_columns
from funcform.formula.tokens import quote_name
from funcform.formula.transforms import find_breaks, find_transform
from funcform.model.coded_rows import rows_with
from funcform.model.fit import Fit
from funcform.text import number
from funcform.views.density import finite_range
from funcform.views.measures import Measure
from funcform.views.tracks import Track
from funcform.views.view import View
from funcform.views.workspace import Workspace

KINDS: tuple[Kind, ...] = get_args(Kind)
_LEAST_GAP = 0.05


@dataclass(frozen=True, eq=False)
class DrawnShape:
    """In positions along the axes: a path or, for levels, a point for each."""

    shape: Shape
    x: Floats
    y: Floats


def shape_of(variables: Iterable[Expression]) -> Shape:
    """Some variables of one column, named for the most striking of them.

    >>> shape_of(parse_formula("y ~ log(x) + I(x >= 1)").variables).kind
    'step'
    """
    variables = tuple(variables)
    kinds = set(map(_kind_of, variables))
    if len(variables) > 1 and kinds <= {"line", "power"}:
        return Shape("spline", variables)
    striking: tuple[Kind, ...] = ("levels", "cycle", "step", "hinge", "spline", "power", "line")
    return Shape(next((kind for kind in striking if kind in kinds), "none"), variables)


def _kind_of(variable: Expression) -> Kind:
    if is_comparison(variable):
        return "step"
    if gives_levels(variable):
        return "levels"
    if is_call(variable, "cycle"):
        return "cycle"
    if any(find_breaks(variable, {})):
        return "hinge"
    if isinstance(variable, Column):
        return "line"
    return "power" if find_transform(variable, {}) else "spline"


def read_shape(shape: Any, x: str, y: str) -> Kind | Shape | None:
    """What a user's `shape` stands for: a kind that is yet to be sought, or terms in `x`."""
    if shape is None or isinstance(shape, Shape) or (isinstance(shape, str) and shape in KINDS):
        return shape
    terms = parse_formula(f"{quote_name(y)} ~ {shape}").terms if isinstance(shape, str) else [()]
    if any(len(term) != 1 or term[0].columns != (x,) for term in terms):
        raise FuncformError(
            f"shape must be one of {', '.join(KINDS)}, or terms in {x} alone, not {shape!r}. "
            + did_you_mean(str(shape), KINDS)
        )
    return shape_of(variable for (variable,) in terms)


def with_shape_drawn(space: Workspace, view: View, wanted: Kind | Shape | None) -> View:
    """The view with the search's best shape of a kind. If it has none, the straight fit stays."""
    if wanted is None or isinstance(wanted, Shape):
        return replace(view, shape=wanted)
    if wanted in ("none", "line"):
        return replace(view, shape=shape_of([Column(view.x)] if wanted == "line" else []))
    choice = space.shape_choice(view)
    found = () if isinstance(choice, str) else choice.shapes
    return replace(view, shape=next((shape for shape in found if shape.kind == wanted), None))


def shape_argument(shape: Shape) -> str:
    """The text that `read_shape` takes for it. A bare column might be named as a kind is."""
    return shape.kind if shape.kind in ("none", "line") else shape.text


def chosen_shape(choice: ShapeChoice) -> Shape:
    return next(shape for shape in choice.shapes if shape.kind == choice.shape)


def shape_sentence(space: Workspace, view: View, wanted: Kind | Shape) -> str:
    """How the shape on show stands beside the one that the search chooses."""
    choice = space.shape_choice(view)
    if isinstance(choice, str):
        return f"No shape was sought: {choice}"
    best = chosen_shape(choice)
    if view.shape == best:
        return f"★ The search chooses this: {view.x} {best.describe()}."
    preferred = f"{best.kind}, {best.text}" if best.variables else "none"
    if view.shape is None:
        return f"The search offers no {wanted} for {view.x}. It chooses ★ {preferred}."
    shown, rival = (space.aic(replace(view, shape=each)) for each in (view.shape, best))
    gap = shown - rival  # An exact fit has no finite AIC.
    amount = f"{number(abs(gap), 3)} " if math.isfinite(gap) else "far "
    if gap >= _LEAST_GAP:
        standing = f"is {amount}worse in AIC"
    elif gap <= -_LEAST_GAP:
        standing = f"is {amount}better in AIC, but gains too little to be worth explaining, "
        standing += "or rests on a few rows"
    else:
        standing = "fits as well"
    return f"The search chooses ★ {preferred}. The shape on show {standing}."


def drawn_shape(space: Workspace, view: View) -> DrawnShape | None:
    """The view's fitted shape among its points. Smooths by level have none drawn over them."""
    if view.shape is None or view.by is not None:
        return None
    fit, (x, y) = space.fit(view), space.points(view)
    places = x[fit.used]
    row, held = _held_row(fit, view.x)
    if view.shape.kind == "levels":
        values = np.unique(fit.coded.numbers(view.x))
        grid = view.x_power.to_axis(values)
    elif view.shape.variables:
        track = Track(fit, Measure(view.x, view.x_power), finite_range(places))
        grid, values = track.grid(held)
    else:
        grid = values = np.array(finite_range(places))
    if not fit.fitted_family.is_gaussian:
        return DrawnShape(view.shape, grid, linked_heights(space, view, values))
    sign = 1 if view.y_power.increasing else -1
    heights = fit.predictor.heights(rows_with(held, {view.x: values})) - fit.y[0]
    return DrawnShape(view.shape, grid, y[row] + sign * heights)


def linked_heights(space: Workspace, view: View, values: Floats) -> Floats:
    """Where the view's fit lies along y at some values of x, for yes or no and for counts."""
    fit = space.fit(view)
    row, held = _held_row(fit, view.x)
    eta = fit.predictor.heights(rows_with(held, {view.x: values}))
    if view.adjust:
        eta -= space.adjustment(view).removed[row]
    return eta if view.scale == "model" else fit.fitted_family.inverse(eta)


def _held_row(fit: Fit, x: str) -> tuple[int, dict[str, Any]]:
    """Any row will do to hold the other columns at, since they only move the curve up or down."""
    row, others = int(fit.used.argmax()), term_columns((*fit.parsed.variables, *fit.parsed.offsets))
    return row, {name: fit.spec.table[name].iloc[row] for name in others if name != x}
