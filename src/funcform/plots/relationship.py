"""Plots of one column against another."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import plotnine as p9

from funcform.data.aliases import Table
from funcform.formula.powers import as_power
from funcform.plots import palette
from funcform.plots.axes import MARGIN, Axis, shorten
from funcform.plots.render import draw
from funcform.plots.scene import (
    Key,
    Path,
    Scene,
    band_areas,
    cloud_dots,
    keys_of,
    left_out_dots,
)
from funcform.text import percent
from funcform.views.density import Range, finite_range
from funcform.views.relationship import Group, Relationship, relate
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
    span: float = 0.75,
    points: bool = True,
    smooth: bool = True,
    line: bool = False,
    adjust: Any = None,
    weights: Any = None,
) -> p9.ggplot:
    """The rows, as dots or as a density, with a smooth and its 95% band.

    The powers are rungs of the ladder, with 0 or "log" for the logarithm. `method` is "loess" or
    "gam", and `line` adds the straight fit. `adjust` shows the relationship after allowing for
    other terms: formula text, a list of columns, or True for those that seem to matter.
    """
    space = Workspace(data, weights)
    powers = as_power(x_power), as_power(y_power)
    view = View(str(x), str(y), None if by is None else str(by), *powers, method, span, points)
    return plot_view(space, replace(view, adjust=space.read_terms(view, adjust)), smooth, line)


def plot_loglog(data: Table, x: str, y: str, **options: Any) -> p9.ggplot:
    """`plot_scatter` on log scales, where a power law is a straight line."""
    return plot_scatter(data, x, y, **{"x_power": 0, "y_power": 0, **options})


def plot_smooth(data: Table, x: str, y: str, by: str, **options: Any) -> p9.ggplot:
    """One smooth with its band for each level of `by`. Takes the options of `plot_scatter`.

    Unless a power is given, the scales are log-log where that is straighter.
    """
    if "x_power" not in options and "y_power" not in options:
        power = Workspace(data, options.get("weights")).opening_power(str(x), str(y))
        options |= {"x_power": power, "y_power": power}
    return plot_scatter(data, x, y, by=by, **{"points": False, **options})


def plot_view(space: Workspace, view: View, smooth: bool = True, line: bool = False) -> p9.ggplot:
    """A view as a plot, which carries its rows for any layer that is added to it."""
    scene = relationship_scene(relate(space, view), smooth, line)
    x, y = space.points(view)
    rows = {
        view.x: x if scene.x.measure.levels else space.numbers(view.x),
        view.y: view.y_power.from_axis(y) if view.adjust else space.numbers(view.y),
    }
    if view.by is not None:
        shown = space.shown_levels(view)
        rows[view.by] = pd.Categorical.from_codes(shown.codes, shown.names, validate=False)
    return draw(scene, rows=pd.DataFrame(rows, copy=False))


def relationship_scene(found: Relationship, smooth: bool = True, line: bool = False) -> Scene:
    """The shapes of a relationship, for a still plot or a live one."""
    groups = found.groups
    colors = [palette.VERMILION] * len(groups)
    if found.by is not None:
        colors = palette.level_colors(len(groups), found.is_ordered)
    areas, paths, dots = [], [], []
    for group, color in zip(groups, colors, strict=True):
        curve, key = group.curve, group.name if found.by else ""
        if smooth:
            areas += band_areas(curve.x, curve.lower, curve.upper, color, key)
            paths.append(Path(curve.x, curve.fit, color, key=key or ("smooth" if line else "")))
        dots += cloud_dots(group.points, color, key)
    if found.by is not None:
        legend = tuple(Key(groups[i].name, _label(groups[i]), colors[i]) for i in found.stacking)
    elif line and found.line is not None:
        x = np.array(found.x_range)
        paths.append(Path(x, found.line, palette.INK, "dashed", "straight fit"))
        legend = keys_of(*paths)
    else:
        legend = ()
    return Scene(
        Axis.around(found.x, found.x_range),
        Axis.around(found.y, _y_range(found)),
        found.cloud,
        pale_cloud=found.by is not None,
        areas=tuple(areas),
        paths=tuple(paths),
        dots=(*dots, left_out_dots(*found.left_out)),
        legend=legend,
        legend_title=found.by,
        notes=found.notes,
    )


def _label(group: Group) -> str:
    details = [percent(group.share, 2 if group.share < 0.995 else 3), group.curve.note]
    return f"{shorten(group.name, 22)} ({', '.join(filter(None, details))})"


def _y_range(found: Relationship) -> Range:
    """The data's range, unless no points are drawn and the curves would be lost in it."""
    low, high = found.y_range
    curves = finite_range(*(group.curve.fit for group in found.groups), np.array([low, high]))
    # Curves that overshoot into the margin alone leave the axis still from one view to the next.
    if np.abs(np.subtract(curves, found.y_range)).max() < MARGIN * (high - low):
        curves = found.y_range
    if found.cloud is not None:
        return curves
    parts = [(g.curve.lower, g.curve.fit, g.curve.upper) for g in found.groups]
    dotted = [np.array(group.points.y_range) for group in found.groups if group.points]
    drawn = finite_range(*(each for part in parts for each in part), *dotted, found.left_out[1])
    drawn = max(drawn[0], curves[0]), min(drawn[1], curves[1])
    return drawn if drawn[1] - drawn[0] < 0.6 * (high - low) else curves
