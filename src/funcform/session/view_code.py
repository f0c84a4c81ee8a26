"""Write the Python that rebuilds an explorer's view from the user's table, `df`."""

from typing import Any

import numpy as np

from funcform.formula.parsing import term_text
from funcform.formula.powers import IDENTITY, Power
from funcform.session.code import Name, call, weights_code, write_script
from funcform.session.steps import Collapse, Filter
from funcform.session.steps.leave_out import drop_rows_code
from funcform.views.parameter_space import N_DRAWS, ParameterSpace, ParameterView
from funcform.views.view import View
from funcform.views.workspace import Workspace


def power_argument(power: Power) -> Any:
    """A power as the plot helpers take it, or None for the default."""
    if power == IDENTITY:
        return None
    return {0.0: "log", 1 / 3: Name("1 / 3")}.get(power.exponent, Name(f"{power.exponent:g}"))


def view_plot_call(view: View, weights: str | None = None) -> str:
    """The call that draws a view of `data`, once its merges are made and its rows left out."""
    powers = {"x_power": power_argument(view.x_power), "y_power": power_argument(view.y_power)}
    if view.by is not None and not any(powers.values()):
        powers = {"x_power": 1, "y_power": 1}
    return call(
        "plot = ff.plot_scatter" if view.by is None else "plot = ff.plot_smooth",
        Name("data"),
        view.x,
        view.y,
        by=view.by,
        **powers,
        method=None if view.method == View.method else view.method,
        span=None if view.span == View.span else view.span,
        points=None if view.points == (view.by is None) else view.points,
        line=True if view.by is None else None,
        adjust=" + ".join(map(term_text, view.adjust)) or None,
        weights=weights,
    )


def view_script(space: Workspace, view: View, plain: bool) -> str:
    """The script for an explorer's view: its steps, the model that it stands for, and its plot."""
    steps = [drop_rows_code(space.table, view.left_out)] if view.left_out else []
    steps += [Collapse(view.grouping, view.merges).code()] if view.merges else []
    for name, power in ((view.x, view.x_power), (view.y, view.y_power)):
        if power != IDENTITY:
            values = space.numbers(name)
            if (~power.allows(values) & ~np.isnan(values)).any():
                positive = Filter(name, ">=" if power.exponent > 0 else ">", "0")
                steps.append(positive.select(space.table).code)
    weights, setup = weights_code(space.table, space.weights, space.weights_column)
    formula = space.formula(view)
    if view.merges and len(space.factor(view.grouping, view.merges).categories) == 1:
        formula = formula.without(view.grouping)
    model = call("fit = ff.lm", str(formula), Name("data"), weights=weights)
    return write_script([*setup, *steps], [model, view_plot_call(view, weights), "plot"], plain)


def parameter_script(space: ParameterSpace, view: ParameterView) -> str:
    """The script for a view of the parameter space."""
    fit, found = space.fit, space.refitted(view)
    steps = [drop_rows_code(fit.spec.table, view.left_out)] if view.left_out else []
    weights, setup = weights_code(fit.spec.table, fit.spec.weights, fit.spec.weights_column)
    lines = [call("fit = ff.lm", str(found.fit.parsed), Name("data"), weights=weights)]
    if view.overlay == "bootstrap":
        lines.append(call("cloud = ff.bootstrap", Name("fit"), N_DRAWS, cluster=view.cluster))
    elif view.overlay == "new samples":
        settings = found.terms, N_DRAWS, view.level, view.unequal
        lines.append(call("cloud = ff.simulate_coverage", Name("fit"), *settings) + ".estimates")
    plot = call(
        "plot = ff.plot_parameter_space",
        Name("fit"),
        found.terms,
        view.level,
        vcov=None if view.vcov == "classical" else view.vcov,
        cluster=view.cluster,
        cloud=Name("cloud") if len(lines) > 1 else None,
    )
    # A fit does not remember what sort of table it came from, so the script takes any.
    return write_script([*setup, *steps], [*lines, plot, "plot"], False)
