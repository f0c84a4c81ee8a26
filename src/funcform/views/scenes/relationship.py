"""One column against another, as shapes."""

from dataclasses import replace

import numpy as np

from funcform.text import percent
from funcform.views import palette
from funcform.views.axes import MARGIN, Axis, shorten
from funcform.views.density import Range, finite_range
from funcform.views.relationship import Group, Relationship
from funcform.views.scene import (
    Key,
    Path,
    Scene,
    band_areas,
    cloud_dots,
    keys_of,
    left_out_dots,
)
from funcform.views.shapes import DrawnShape

_FEW_BANDS = 3
_MOST_COVERED = 0.25
"""The share of the chart that more than a few bands may add up to."""


def relationship_scene(found: Relationship, smooth: bool = True, line: bool = False) -> Scene:
    """The shapes of a relationship, for a still plot or a live one."""
    groups = found.groups
    colors = [palette.VERMILION] * len(groups)
    if found.by is not None:
        colors = palette.level_colors(len(groups), found.is_ordered)
    areas, paths, dots, shared = [], [], [], _shared_note(groups)
    for group, color in zip(groups, colors, strict=True):
        curve, key = group.curve, group.name if found.by else ""
        if smooth:
            areas += band_areas(curve.x, curve.lower, curve.upper, color, key)
            paths.append(Path(curve.x, curve.fit, color, key=key or ("smooth" if line else "")))
        dots += cloud_dots(group.points, color, key)
    if found.robust_line is not None:
        paths.append(Path(*found.robust_line, palette.BLUE, key="robust fit (rlm)"))
    if found.by is not None:
        legend = tuple(
            Key(groups[i].name, _label(groups[i], shared), colors[i]) for i in found.stacking
        )
    elif found.shape is not None:
        paths.append(_shape_path(found.shape))
        legend = keys_of(*paths)
    elif line and found.line is not None:
        paths.append(Path(*found.line, palette.INK, "dashed", "straight fit"))
        legend = keys_of(*paths)
    else:
        legend = keys_of(*paths) if found.robust_line else ()
    x_axis, y_axis = Axis.around(found.x, found.x_range), Axis.around(found.y, _y_range(found))
    bins = [
        (found.binned, palette.POINTS, ""),
        *((g.binned, c, g.name) for g, c in zip(groups, colors, strict=True)),
    ]
    for binned, color, key in bins:
        if binned is not None:
            bars, means = binned.shapes(y_axis, color, key)
            paths.insert(0, bars)
            dots.append(means)
    notes = found.notes
    if found.by is not None and shared:
        notes += (f"No level's rows bear a full smooth: {shared}.",)
    if found.by is not None and smooth and _bands_flood(groups, x_axis, y_axis):
        areas = [replace(area, on_demand=True) for area in areas]
        notes += ("Together the levels' bands would cover the chart, so they are hidden.",)
    return Scene(
        x_axis,
        y_axis,
        found.cloud,
        pale_cloud=found.by is not None,
        areas=tuple(areas),
        paths=tuple(paths),
        dots=(*dots, left_out_dots(*found.left_out)),
        legend=legend,
        legend_title=found.by,
        notes=notes,
    )


def _shape_path(drawn: DrawnShape) -> Path:
    """Each level is a flat mark, which stops short of its neighbours."""
    x, y = drawn.x, drawn.y
    if drawn.shape.kind == "levels":
        reach = np.clip(0.35 * np.diff(x).min(), 0.008 * np.ptp(x), 0.03 * np.ptp(x))
        x, y = np.add.outer(x, [-reach, reach, np.nan]).ravel(), y.repeat(3)
    return Path(x, y, palette.INK, key=shorten(drawn.shape.text or "no term", 60))


def _bands_flood(groups: tuple[Group, ...], x: Axis, y: Axis) -> bool:
    covered = 0.0
    for curve in (group.curve for group in groups):
        widths = y.shares(curve.upper).clip(0, 1) - y.shares(curve.lower).clip(0, 1)
        covered += np.nansum((widths[1:] + widths[:-1]) / 2 * np.diff(x.shares(curve.x)))
    return len(groups) > _FEW_BANDS and covered > _MOST_COVERED


def _shared_note(groups: tuple[Group, ...]) -> str:
    """What holds of every level's curve is said once, and not in each line of the legend."""
    notes = {group.curve.note for group in groups}
    return notes.pop() if len(notes) == 1 else ""


def _label(group: Group, shared: str) -> str:
    details = [percent(group.share, 2 if group.share < 0.995 else 3)]
    details += [] if shared else [group.curve.note]
    return f"{shorten(group.name, 22)} ({', '.join(filter(None, details))})"


def _y_range(found: Relationship) -> Range:
    """The data's range, unless no points are drawn and the curves would be lost in it."""
    if found.is_binned:
        return found.y_range
    low, high = found.y_range
    fits = [group.curve.fit for group in found.groups] + ([found.shape.y] if found.shape else [])
    curves = finite_range(*fits, np.array([low, high]))
    # Curves that overshoot into the margin alone leave the axis still from one view to the next.
    if np.abs(np.subtract(curves, found.y_range)).max() < MARGIN * (high - low):
        curves = found.y_range
    if found.cloud is not None:
        return curves
    parts = [(g.curve.lower, g.curve.fit, g.curve.upper) for g in found.groups]
    dotted = [np.array(group.points.y_range) for group in found.groups if group.points]
    drawn = finite_range(
        *(each for part in parts for each in part), *fits, *dotted, found.left_out[1]
    )
    drawn = max(drawn[0], curves[0]), min(drawn[1], curves[1])
    return drawn if drawn[1] - drawn[0] < 0.6 * (high - low) else curves
