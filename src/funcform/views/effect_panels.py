"""The whole model at a glance: a panel for each column, all through one point and on one y axis."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from funcform.data.aliases import Floats
from funcform.errors import FuncformError
from funcform.formula.matrix import Matrix
from funcform.formula.parsing import term_columns
from funcform.model.along import design_along
from funcform.model.covariance import Covariance
from funcform.model.fit import Fit
from funcform.text import listing
from funcform.views import palette
from funcform.views.axes import Axis, shorten
from funcform.views.density import Range, finite_range
from funcform.views.effect_curves import Departures, Drawing, EffectCurve, held_note
from funcform.views.outside import Coverage
from funcform.views.prediction_text import say_prediction
from funcform.views.response_axis import response_axis
from funcform.views.scene import Path, Scene
from funcform.views.scenes.effect import with_curves, y_axis
from funcform.views.tracks import Track, track_of

MOST_PANELS = 24
_MOST_BINS = 10

Point = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Panels:
    scenes: dict[str, Scene]
    marks: dict[str, tuple[float, float]]
    """Where the point is in each."""
    prediction: str
    outside: str
    notes: tuple[str, ...]


class EffectPanels:
    """What can be kept of a fit's panels while the point moves. Threads may share it."""

    def __init__(self, fit: Fit, covariance: Covariance) -> None:
        if not fit.parsed.predictors:
            raise FuncformError(f"{fit.formula} has no predictor to draw. Add one to the formula.")
        self.fit, self._covariance, self._coverage = fit, covariance, Coverage(fit)
        self.columns = fit.parsed.predictors[:MOST_PANELS]
        self._track = lru_cache(4 * MOST_PANELS)(self._make_track)
        self._own_part = lru_cache(4 * MOST_PANELS)(self._make_own_part)
        self._opening = lru_cache(20)(self._make_opening)
        self._departures = lru_cache(4 * MOST_PANELS)(self._make_departures)

    def track(self, column: str, point: Point) -> Track:
        """A column's axis, which reaches the point's value however rare or far it is."""
        usual, value = self._track(column, None), point[column]
        if usual.measure.levels:
            return usual if value in usual.stops[1] else self._track(column, value)
        is_within = usual.ends[0] <= usual.place(value) <= usual.ends[1]
        return usual if is_within else self._track(column, value)

    def at(
        self,
        point: Point,
        level: float = 0.95,
        scale: str | None = None,
        points: bool | None = None,
        is_steady: bool = False,
    ) -> Panels:
        """With `is_steady`, the y axis leaves room for the point to move about the data."""
        fit, tracks = self.fit, {column: self.track(column, point) for column in self.columns}
        drawing = self._drawing(level, scale)
        points = not fit.fitted_family.is_gaussian if points is None else points
        row, offset = self._row_at(point)
        curves = [
            self._curve(drawing, each, point, row, offset, points) for each in tracks.values()
        ]
        heights = drawing.heights(self._determined(row), offset)[:, 0]
        empty = [
            c for c, each in zip(tracks, curves, strict=True) if np.isnan(each.values[0]).all()
        ]
        if len(empty) == len(curves) and not is_steady:
            raise FuncformError(f"the fit has no prediction there. {held_note(fit, point)}")
        y = (
            self._steady_axis(drawing, scale, points, curves)
            if is_steady
            else y_axis(drawing, curves)
        )
        height = float(drawing.axis.place(heights[:1])[0])
        across = np.array([height, height])
        scenes, marks = {}, {}
        for (column, track), curve in zip(tracks.items(), curves, strict=True):
            x = Axis.around(track.measure, track.ends)
            value = fit.coded.show_value(column, point[column])
            title = f"{shorten(column, 36 - min(len(value), 19))} = {shorten(value, 19)}"
            scene = with_curves(Scene(x, y, title=title), [curve])
            guide = Path(np.array([x.low, x.high]), across, palette.MUTED, "thin")
            scenes[column] = replace(scene, paths=(guide, *scene.paths))
            marks[column] = (track.place(point[column]), height if np.isfinite(height) else y.low)
        exposures = {name: point[name] for name in point if name not in fit.parsed.predictors}
        notes = [
            held_note(fit, exposures),
            drawing.band_note(curves),
            drawing.bins_note if points else "",
        ]
        if empty:
            notes.append(f"The data cannot single out {listing(empty)} here, so there is no curve.")
        if others := fit.parsed.predictors[MOST_PANELS:]:
            notes.append(
                f"No panels for {listing(others)}: only the first {MOST_PANELS} are drawn."
            )
        notes += [*(note for t in tracks.values() for note in t.notes), *fit.notes]
        return Panels(
            scenes,
            marks,
            say_prediction(drawing, heights),
            self._coverage.outside(point),
            tuple(filter(None, [*notes, *self._covariance.notes])),
        )

    def _curve(
        self, drawing: Drawing, track: Track, point: Point, row: Floats, offset: Any, points: bool
    ) -> EffectCurve:
        """Only the terms that use the column vary along it, and they are kept from move to move."""
        partners = tuple((name, point[name]) for name in self._partners[track.column])
        x, own, own_offset = self._own_part(track, partners)
        rows = np.where(self._uses[track.column], own, row)
        is_in_offset = track.column in term_columns(self.fit.parsed.offsets)
        heights = drawing.heights(self._determined(rows), own_offset if is_in_offset else offset)
        return drawing.curve(x, heights, self._departures(track, drawing.level) if points else None)

    def _steady_axis(
        self, drawing: Drawing, scale: str | None, points: bool, curves: list[EffectCurve]
    ) -> Axis:
        """The axis that the panels open with, and more only if the curves need it."""
        usual, opening, fitted = self._opening(drawing.level, scale, points)
        low, high = finite_range(*(c.values[0][np.isfinite(c.values[0])] for c in curves))
        is_enough = usual.low <= low and high <= usual.high
        return usual if is_enough else y_axis(drawing, [*opening, *curves], fitted)

    def _make_opening(
        self, level: float, scale: str | None, points: bool
    ) -> tuple[Axis, list[EffectCurve], Range]:
        """An axis with room for the curves at typical values and for the fit at its own rows."""
        fit, typical = self.fit, self.fit.coded.typical
        drawing, (row, offset) = self._drawing(level, scale), self._row_at(typical)
        tracks = (self._track(column, None) for column in self.columns)
        curves = [self._curve(drawing, each, typical, row, offset, points) for each in tracks]
        # The panels hold the exposure still, so the rows' own exposures need no room.
        eta = fit.problem.less_offset(fit.eta) + offset
        fitted = finite_range(drawing.axis.place(eta[fit.scale.transform.reaches(eta)]))
        return y_axis(drawing, curves, fitted), curves, fitted

    def _drawing(self, level: float, scale: str | None = None) -> Drawing:
        return Drawing(self.fit, self._covariance, level, response_axis(self.fit, scale))

    def _row_at(self, point: Point) -> tuple[Floats, Any]:
        first = self.columns[0]
        return design_along(self.fit.coded, point, first, [point[first]])

    @cached_property
    def _partners(self) -> dict[str, list[str]]:
        """For each column, the others that share a term or the offset with it."""
        terms = [*map(term_columns, self.fit.parsed.terms), term_columns(self.fit.parsed.offsets)]
        return {
            column: sorted({name for term in terms if column in term for name in term} - {column})
            for column in self.columns
        }

    @cached_property
    def _uses(self) -> dict[str, Any]:
        """For each column, which of the design's columns use it."""
        design = self.fit.design
        uses = {column: np.zeros(len(design.names), bool) for column in self.fit.parsed.predictors}
        for term in design.terms:
            for column in term_columns(term.variables):
                uses[column][term.span] = True
        return uses

    def _make_track(self, column: str, reached: Any) -> Track:
        if reached is None:
            return track_of(self.fit, column)
        if factor := self.fit.design.factor_of(column):
            levels = self.fit.design.levels[factor].categories.tolist()
            return track_of(self.fit, column, [levels.index(reached)])
        usual = self._track(column, None)
        return replace(usual, ends=finite_range(np.array([*usual.ends, usual.place(reached)])))

    def _make_own_part(
        self, track: Track, partners: tuple[tuple[str, Any], ...]
    ) -> tuple[Floats, Floats, Any]:
        held = self.fit.coded.typical | dict(partners)
        x, values = track.grid(held)
        return x, *design_along(self.fit.coded, held, track.column, values)

    def _make_departures(self, track: Track, level: float) -> Departures:
        return self._drawing(level).departures(track, most=_MOST_BINS)

    def _determined(self, rows: Floats) -> Floats:
        if self.fit.rank == rows.shape[1]:
            return rows
        return np.where(
            self.fit.predictor.undetermined(Matrix.of_rows(rows))[:, None], np.nan, rows
        )
