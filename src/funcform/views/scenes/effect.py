"""A fit's predictions along one column, as shapes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from funcform.data.aliases import Floats
from funcform.errors import FuncformError
from funcform.model.chosen_values import read_choices, read_point
from funcform.views import palette
from funcform.views.axes import Axis, shorten
from funcform.views.density import MOST_DOTS, Range, count_points, finite_range
from funcform.views.effect_curves import Drawing, EffectCurve, held_note, partial_residuals
from funcform.views.effect_groups import Groups, groups_of
from funcform.views.measures import LOG_ODDS
from funcform.views.scene import Area, Dots, Key, Path, Scene, band_areas, cloud_dots
from funcform.views.tracks import Track, track_of

_LONGEST_ODDS = 14.0


def effect_scene(
    drawing: Drawing, column: str, at: Mapping[str, Any] | None = None, by: str | None = None
) -> Scene:
    """The predictions and their band, over the rows; with `by`, for each of its values."""
    fit, track = drawing.fit, track_of(drawing.fit, column)
    chosen, groups = read_choices(fit.coded, at), None
    if by is not None:
        if (by := str(by)) == track.column:
            raise FuncformError(f"{by} is along the axis already. Give by another predictor.")
        groups = groups_of(fit, by, chosen.get(by))
    held = read_point(fit.coded, {k: v for k, v in (at or {}).items() if str(k) != by})
    held = {name: value for name, value in held.items() if name not in (track.column, by)}
    is_binned = not fit.fitted_family.is_gaussian
    curves = _curves(drawing, track, held, groups, is_binned)
    if all(np.isnan(curve.values[0]).all() for curve in curves):
        advice = f"{held_note(fit, held)} Choose other values." if held else " ".join(fit.problems)
        raise FuncformError(f"the fit has no prediction there. {advice}")
    about_rows = drawing.bins_note if is_binned else "Points are partial residuals." if held else ""
    notes = [f"{held_note(fit, held)} {about_rows}".strip(), *fit.notes, *track.notes]
    notes += [
        *(groups.notes if groups else ()),
        drawing.band_note(curves),
        *drawing.covariance.notes,
    ]
    scene = Scene(Axis.around(track.measure, track.ends), y_axis(drawing, curves))
    keys: list[Key] = []
    if groups:
        names = [fit.coded.show_value(groups.column, value) for value in groups.values.tolist()]
        keys = [Key(n, shorten(n, 22), c) for n, c in zip(names, groups.colors, strict=True)]
    scene = replace(scene, legend=tuple(keys), legend_title=by, notes=tuple(filter(None, notes)))
    if not is_binned:
        scene = _with_rows(scene, drawing, track, held, groups, curves)
    return with_curves(scene, curves)


def y_axis(drawing: Drawing, curves: Sequence[EffectCurve], rows: Range | None = None) -> Axis:
    """Room for the curves, the rows and the bands, unless a band would crush the rest."""

    def extent(parts: Sequence[Floats]) -> Range:
        return finite_range(*(part[np.isfinite(part)] for part in parts))

    drawn = [each for curve in curves for each in (curve, curve.binned) if each is not None]
    low, high = extent([*(each.values[0] for each in drawn), np.array(rows or ())])
    least, most = extent([np.array([low, high]), *(each.values for each in drawn)])
    widths = np.concatenate([curve.values[2] - curve.values[1] for curve in curves])
    room = high - low + (np.median(widths[np.isfinite(widths)]) if np.isfinite(widths).any() else 0)
    span = np.array([max(least, low - room), min(most, high + room)])
    if drawing.axis.measure.power == LOG_ODDS:
        span = span.clip(-_LONGEST_ODDS, _LONGEST_ODDS)
    return Axis.around(drawing.axis.measure, (float(span[0]), float(span[1])))


def with_curves(scene: Scene, curves: Sequence[EffectCurve]) -> Scene:
    """A scene with a curve for each entry of its legend, or with one."""
    styles = [(key.color, key.name) for key in scene.legend] or [(palette.VERMILION, "")]
    areas: list[Area] = []
    paths: list[Path] = []
    dots: list[Dots] = []
    for curve, (color, key) in zip(curves, styles, strict=True):
        heights, lower, upper = curve.values.clip(scene.y.at(-1), scene.y.at(2))
        areas += band_areas(curve.x, lower, upper, color, key)
        paths.append(Path(curve.x, heights, color, key=key))
        if scene.x.measure.levels and key:
            # Lines that are not parallel show an interaction.
            middles = (curve.x[::3] + curve.x[1::3]) / 2
            paths.append(Path(middles, heights[::3], color, "thin", key))
        if curve.binned:
            bars, means = curve.binned.shapes(scene.y, color if key else palette.POINTS, key)
            paths.append(bars)
            dots.append(means)
    return replace(scene, areas=tuple(areas), paths=tuple(paths), dots=(*scene.dots, *dots))


def _curves(
    drawing: Drawing, track: Track, held: Mapping[str, Any], groups: Groups | None, is_binned: bool
) -> list[EffectCurve]:
    if groups is None:
        return [drawing.along(track, held, drawing.departures(track) if is_binned else None)]
    curves, n_groups = [], len(groups.values)
    for code, value in enumerate(groups.values.tolist()):
        among, most = groups.codes == code, max(24 // n_groups, 5)
        departures = drawing.departures(track, among, most) if is_binned else None
        curve = drawing.along(track, {**held, groups.column: value}, departures)
        if track.measure.levels:
            shift, middles = _shifts(n_groups)[code], np.rint(curve.x)
            binned = curve.binned and replace(curve.binned, x=curve.binned.x + shift)
            x = middles + shift + 0.85 * (curve.x - middles) / n_groups
            curve = replace(curve, x=x, binned=binned)
        curves.append(curve)
    return curves


def _shifts(n_groups: int) -> Floats:
    """Where each group stands within a level's room."""
    return 0.8 * ((np.arange(n_groups) + 0.5) / n_groups - 0.5)


def _with_rows(
    scene: Scene,
    drawing: Drawing,
    track: Track,
    held: Mapping[str, Any],
    groups: Groups | None,
    curves: Sequence[EffectCurve],
) -> Scene:
    """The scene with partial residuals, in their groups' colours while they are few."""
    x, varied = track.row_places, {track.column: track.row_values}
    if groups:
        varied[groups.column] = groups.values.take(groups.codes)
        x = np.where(groups.codes < 0, np.nan, x)
    if groups and track.measure.levels:
        x = track.spread(x + _shifts(len(curves))[groups.codes], 1 / len(curves))
    else:
        x = track.spread(x)
    y = drawing.axis.place(partial_residuals(drawing.fit, held, varied))
    if not (drawn := np.isfinite(x + y)).any():
        return scene
    cloud = count_points(x, y) if drawn.all() else count_points(x[drawn], y[drawn])
    scene = replace(scene, y=y_axis(drawing, curves, cloud.y_range))
    if groups is None:
        return replace(scene, cloud=cloud)
    if len(x) > MOST_DOTS and cloud.dots is None:
        return replace(scene, cloud=cloud, pale_cloud=True)
    dots = []
    for code, key in enumerate(scene.legend):
        if (own := drawn & (groups.codes == code)).any():
            dots += cloud_dots(count_points(x[own], y[own]), key.color, key.name)
    return replace(scene, dots=tuple(dots))
