"""Plots of one column against another."""

from dataclasses import replace
from typing import Any

import pandas as pd
import plotnine as p9

from funcform.data.aliases import Table
from funcform.data.tables import as_frame
from funcform.errors import FuncformError, require_choice
from funcform.formula.powers import as_power
from funcform.model.errors_choice import Errors
from funcform.model.family import BINOMIAL, as_family
from funcform.model.responses import take_response
from funcform.plots.render import draw
from funcform.views.linked_rows import relate
from funcform.views.response_axis import SCALES
from funcform.views.scenes.relationship import relationship_scene
from funcform.views.shapes import read_shape, with_shape_drawn
from funcform.views.view import View
from funcform.views.workspace import Workspace


def plot_scatter(
    data: Table,
    x: str,
    y: str,
    *,
    by: str | None = None,
    x_power: float | str = 1,
    y_power: float | str = 1,
    method: str = "loess",
    span: float | None = None,
    points: bool = True,
    smooth: bool = True,
    line: bool = False,
    shape: str | None = None,
    adjust: Any = None,
    weights: Any = None,
    family: str | None = None,
    scale: str = "original",
    cluster: str | None = None,
    robust: bool = False,
) -> p9.ggplot:
    """The rows, as dots or as a density, with a smooth and its 95% band.

    The powers are rungs of the ladder, with 0 or "log" for the logarithm. `method` is "loess" or
    "gam". With no `span` it is 0.75, or less where that misses the shape. `line` adds the straight
    fit, and `shape` a fitted one: a kind of `find_shape`'s such as "hinge", or terms in x.
    `adjust` shows the relationship after allowing for other terms:
    formula text, a list of columns, or True for those that seem to matter. The bands allow for
    any `cluster`, and `robust` adds the line that `rlm` fits.

    Two values of `y` are taken as yes and no, and small counts as counts, unless `family` or
    `y_power` says otherwise. For those, `scale="model"` puts the link's scale on the y axis.
    """
    space = Workspace(data, weights)
    powers = as_power(x_power), as_power(y_power)
    view = View(str(x), str(y), None if by is None else str(by), *powers, method, span, points)
    require_choice("scale", scale, SCALES)
    view = replace(view, family=family and as_family(family).name, scale=scale)
    view = replace(view, errors=Errors.read(cluster=cluster), robust=bool(robust))
    view = replace(view, adjust=space.read_terms(view, adjust))
    view = with_shape_drawn(space, view, read_shape(shape, view.x, view.y))
    if shape is not None and view.shape is None:
        raise FuncformError(
            f"the search offers no {shape} for {x}. See what find_shape has, or give the terms."
        )
    return plot_view(space, view, smooth, line)


def plot_loglog(data: Table, x: str, y: str, **options: Any) -> p9.ggplot:
    """`plot_scatter` on log scales, where a power law is a straight line.

    With yes or no, or with a `family` of counts, the y axis is the link's.
    """
    family = take_response(str(y), as_frame(data), options.get("family")).family
    is_linked = family == BINOMIAL or (options.get("family") and not family.is_gaussian)
    y_axis: dict[str, Any] = {"scale": "model"} if is_linked else {"y_power": 0}
    return plot_scatter(data, x, y, **{"x_power": 0, **y_axis, **options})


def plot_smooth(data: Table, x: str, y: str, by: str, **options: Any) -> p9.ggplot:
    """One smooth with its band for each level of `by`. Takes the options of `plot_scatter`.

    Unless a power is given, the scales are log-log where that is straighter.
    """
    if "x_power" not in options and "y_power" not in options:
        power = Workspace(data, options.get("weights")).opening_power(
            str(x), str(y), options.get("family")
        )
        options |= {"x_power": power, "y_power": power}
    return plot_scatter(data, x, y, by=by, **{"points": False, **options})


def plot_view(space: Workspace, view: View, smooth: bool = True, line: bool = False) -> p9.ggplot:
    """A view as a plot, which carries its rows for any layer that is added to it."""
    scene = relationship_scene(relate(space, view), smooth, line)
    x, y = space.points(view)
    rows = {
        view.x: x if scene.x.measure.levels else space.numbers(view.x),
        view.y: y,
    }
    if space.response(view).family.is_gaussian:
        rows[view.y] = view.y_power.from_axis(y) if view.adjust else space.numbers(view.y)
    if view.by is not None:
        shown = space.shown_levels(view)
        rows[view.by] = pd.Categorical.from_codes(shown.codes, shown.names, validate=False)
    return draw(scene, rows=pd.DataFrame(rows, copy=False))
