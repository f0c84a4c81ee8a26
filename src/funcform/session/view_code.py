"""Write the Python that rebuilds an explorer's view from the user's table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from funcform.analysis.shapes.shape import NOTHING
from funcform.formula.parsing import term_text
from funcform.formula.powers import IDENTITY, Power
from funcform.model.fit import Fit
from funcform.session.code import Name, call, fit_call, weights_code, write_script
from funcform.session.steps import Collapse, Filter
from funcform.session.steps.leave_out import drop_rows_code
from funcform.session.table_names import table_code
from funcform.views.parameter_space import N_DRAWS, ParameterSpace, ParameterView
from funcform.views.shapes import shape_argument
from funcform.views.view import View
from funcform.views.workspace import Workspace


def power_argument(power: Power) -> Any:
    """A power as the plot helpers take it, or None for the default."""
    if power == IDENTITY:
        return None
    return {0.0: "log", 1 / 3: Name("1 / 3")}.get(power.exponent, Name(f"{power.exponent:g}"))


def view_plot_call(view: View, data: Name, weights: str | None) -> str:
    """The call that draws a view of `data`, once its merges are made and its rows left out."""
    powers = {"x_power": power_argument(view.x_power), "y_power": power_argument(view.y_power)}
    if view.by is not None and not any(powers.values()):
        powers = {"x_power": 1, "y_power": 1}
    return call(
        "plot = ff.plot_scatter" if view.by is None else "plot = ff.plot_smooth",
        data,
        view.x,
        view.y,
        by=view.by,
        **powers,
        method=None if view.method == View.method else view.method,
        span=None if view.span == View.span else view.span,
        points=None if view.points == (view.by is None) else view.points,
        line=True if view.by is None and view.shape is None else None,
        shape=view.shape and shape_argument(view.shape),
        adjust=" + ".join(map(term_text, view.adjust)) or None,
        weights=weights,
        family=view.family,
        cluster=view.errors.cluster,
        robust=view.robust or None,
        scale=None if view.scale == View.scale else view.scale,
    )


def view_script(space: Workspace, view: View) -> str:
    """The script for an explorer's view: its steps, the model that it stands for, and its plot."""
    steps = [drop_rows_code(space.table, view.left_out)] if view.left_out else []
    steps += [Collapse(view.grouping, view.merges).code()] if view.merges else []
    for name, power in ((view.x, view.x_power), (view.y, view.y_power)):
        if power != IDENTITY:
            values = space.numbers(name)
            if (~power.allows(values) & ~np.isnan(values)).any():
                positive = Filter(name, ">=" if power.exponent > 0 else ">", "0")
                steps.append(positive.select(space.table).code)
    if view.shape == NOTHING and np.isnan(space.numbers(view.x)).any():
        steps.append(Filter(view.x, "present").select(space.table).code)
    weights, setup = weights_code(space.table, space.weights, space.weights_column)
    formula = space.formula(view)
    if view.merges and len(space.factor(view.grouping, view.merges).categories) == 1:
        formula = formula.without(view.grouping)
    columns = [
        *space.formula(replace(view, shape=None)).columns,
        *filter(None, [space.weights_column]),
        *view.errors.columns,
    ]
    steps, data = table_code(space.table, columns, [*setup, *steps])
    family = space.response(view).family
    model = fit_call(
        "fit", str(formula), data, family.name, weights=weights, **view.errors.arguments
    )
    if view.robust and family.is_gaussian:
        options = {"weights": weights, **view.errors.arguments}
        model += "\n" + call("robust_fit = ff.rlm", str(formula), data, **options)
    # With some rows gone, the response might be taken in another way.
    view = (
        replace(view, scale=View.scale) if family.is_gaussian else replace(view, family=family.name)
    )
    return write_script(steps, [model, view_plot_call(view, data, weights), "plot"])


def _fit_code(fit: Fit) -> tuple[list[str], str]:
    """The statements that prepare a fit's table, and the one that fits its model."""
    spec, formula = fit.spec, str(fit.parsed)
    dropped = [] if spec.rows is None else np.flatnonzero(~spec.rows).tolist()
    steps = [drop_rows_code(spec.table, dropped)] if dropped else []
    weights, setup = weights_code(spec.table, spec.weights, spec.weights_column)
    columns = [*fit.parsed.columns, *spec.errors.columns, *filter(None, [weights])]
    steps, data = table_code(spec.table, columns, [*setup, *steps])
    options = {"weights": weights, **spec.errors.arguments}
    if spec.is_robust:
        return steps, call("fit = ff.rlm", formula, data, **options)
    return steps, fit_call("fit", formula, data, fit.family, **options)


def effects_script(fit: Fit, options: Mapping[str, Any]) -> str:
    """The script for a fit's effect panels."""
    steps, model = _fit_code(fit)
    plot = call("plot = ff.plot_effects", Name("fit"), **options)
    return write_script(steps, [model, plot, "plot"])


def parameter_script(space: ParameterSpace, view: ParameterView) -> str:
    """The script for a view of the parameter space."""
    found = space.refitted(view)
    steps, model = _fit_code(found.fit)
    lines = [model]
    if view.overlay == "bootstrap":
        lines.append(call("cloud = ff.bootstrap", Name("fit"), N_DRAWS))
    elif view.overlay == "new samples":
        settings = found.terms, N_DRAWS, view.level, view.unequal
        simulate = call("cloud = ff.simulate_coverage", Name("fit"), *settings)
        lines.append(f"{simulate}.estimates")
    plot = call(
        "plot = ff.plot_parameter_space",
        Name("fit"),
        found.terms,
        view.level,
        scale=None if view.scale == "original" else view.scale,
        cloud=Name("cloud") if len(lines) > 1 else None,
    )
    return write_script(steps, [*lines, plot, "plot"])
