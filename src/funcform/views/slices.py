"""A fit seen along one of its columns, with the others held still."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Floats, Ints
from funcform.data.columns import as_numbers, level_name
from funcform.errors import FuncformError
from funcform.formula.expression import Expression
from funcform.formula.steps import Line
from funcform.model.along import design_along
from funcform.model.chosen_values import read_point
from funcform.model.coded_rows import rows_with
from funcform.model.covariance import Covariance
from funcform.model.fit import Fit
from funcform.model.inference import t_quantile
from funcform.views.binned import Binned
from funcform.views.density import Cloud, Range, count_points, finite_range
from funcform.views.effect_curves import Drawing, held_note, partial_residuals
from funcform.views.measures import Measure
from funcform.views.response_axis import ResponseAxis, response_axis
from funcform.views.tracks import LevelTrack, track_of

# Reaching back to the intercept must leave the data at least this share of the axis.
_LEAST_ROOM = 0.3


@dataclass(frozen=True, eq=False)
class Slice:
    """All is in positions along the two axes. NaN in `grid` parts one level from the next."""

    fit: Fit
    x: Measure
    held: dict[str, Any]
    grid: Floats
    rows: Floats
    """The design's row at each point of the grid."""
    axis: ResponseAxis
    points: tuple[Floats, Floats]
    """Each fitted row's partial residual: its residual, plus the slice's height at its x.

    NaN where bins stand in for the rows.
    """
    cloud: Cloud | None
    intercept_at: float | None
    """Where the height is the intercept, if that is on the slice."""
    notes: tuple[str, ...]
    offset: Floats | float
    binned: Binned | None = None
    """For yes or no, and for counts, what stands in for the points."""

    @property
    def y(self) -> Measure:
        return self.axis.measure

    @property
    def corners(self) -> Ints:
        """Enough of the grid's points to draw a curve by: only the ends, if it must be straight."""
        if (
            self.x.levels
            or np.isnan(self.rows).any()
            or np.ptp(self.offset)
            or not isinstance(self.axis.way, Line)
        ):
            return np.arange(len(self.grid))
        bend = np.abs(np.diff(self.rows, 2, axis=0)).max(axis=0)
        is_straight = (bend <= 1e-7 * np.ptp(self.rows, axis=0)).all()
        return np.arange(0, len(self.grid), len(self.grid) - 1 if is_straight else 1)

    def heights(self, coef: Floats) -> Floats:
        """The curve for some coefficients, or one curve for each row of them."""
        return self.axis.place(coef @ self.rows.T + self.offset)

    def band(self, covariance: Covariance, level: float, simultaneous: bool = False) -> Floats:
        """A row of lower ends and a row of upper ones: pointwise, or Scheffé's."""
        reach = t_quantile(level, covariance.df)
        if simultaneous:
            reach = covariance.joint_radius(level, self.fit.rank)
        margins = np.outer([-reach, reach], covariance.errors_of(self.rows))
        return np.sort(self.axis.place(self.rows @ self.fit.estimates + self.offset + margins), 0)

    def place(self, rows: pd.DataFrame) -> tuple[Floats, Floats]:
        """Positions for rows that the fit did not use. NaN for one that it cannot predict."""
        if self.cloud is None:
            return np.full(len(rows), np.nan), np.full(len(rows), np.nan)
        values, heights = rows[self.x.name], self.fit.predictor.heights
        if self.x.levels:
            places = pd.Index(self.x.levels).get_indexer(values.astype(object).map(level_name))
            x = np.where(places < 0, np.nan, places)
        else:
            x = self.x.power.to_axis(as_numbers(values))
        on_slice = heights(rows_with(self.held, {self.x.name: values.array}))
        return x, self.axis.place(self.fit.coded.response_in(rows) - heights(rows) + on_slice)


def slice_fit(
    fit: Fit,
    column: str,
    at: Mapping[str, Any] | None = None,
    reach_intercept: bool = False,
    levels_wanted: Collection[int] = (),
    scale: str = "original",
) -> Slice:
    """Slice along `column`. Others are held as `at` says, or at their median or commonest level.

    `scale` is that of the y axis for a fit by `glm`. For one by `lm` it is always the model's.
    """
    track = whole = track_of(fit, column, levels_wanted)
    held = read_point(fit.coded, at) if at or not fit.coded.has_one_column else {}
    held.pop(track.column, None)
    notes, intercept_at = [*fit.notes, *track.notes], None
    if reach_intercept and not isinstance(track, LevelTrack) and fit.offset is None:
        intercept_at = _intercept_position(fit, track.measure, held, track.ends)
        track = replace(
            track, ends=finite_range(np.array([*track.ends, intercept_at], dtype=float))
        )
    grid, grid_values = track.grid(held)
    frame = rows_with(held, {track.column: grid_values})
    rows, offset = fit.predictor.design_rows(frame), fit.coded.offset_in(frame)
    rows[np.isnan(grid)] = np.nan
    is_linked = not fit.fitted_family.is_gaussian
    axis = response_axis(fit, scale if is_linked else "model")
    cloud, binned = None, None
    if is_linked:
        x = y = np.broadcast_to(np.nan, fit.n)
        drawing = Drawing(fit, fit.covariance("classical"), 0.95, axis)
        binned = drawing.curve(
            grid, drawing.heights(rows, offset), drawing.departures(whole)
        ).binned
        notes.insert(0, f"{held_note(fit, held)} {drawing.bins_note}".strip())
    else:
        x = track.spread(track.row_places)
        y = partial_residuals(fit, held, {track.column: track.row_values})
        y = y if axis.way == Line() else axis.place(y)
        if held:
            notes.insert(0, f"{held_note(fit, held)} Points are partial residuals.")
        if (drawn := ~(np.isnan(x) | np.isnan(y))).any():
            cloud = count_points(x, y) if drawn.all() else count_points(x[drawn], y[drawn])
    if cloud is None and binned is None:
        raise FuncformError(f"the fit has no prediction there. {notes[0]} Choose other values.")
    return Slice(
        fit, track.measure, held, grid, rows, axis, (x, y), cloud, intercept_at, tuple(notes),
        offset, binned,
    )  # fmt: skip


def slice_for_terms(fit: Fit, terms: tuple[str, str], scale: str = "original") -> Slice:
    """The slice on which a pair of coefficients shows, reaching back to the intercept."""
    column, at = slice_column(fit, terms)
    factor = fit.design.factor_of(column)
    own = [index for variable, index in _variables_of(fit, terms) if variable == factor]
    # Their coefficients are measured from the first level.
    return slice_fit(fit, column, at, reach_intercept=True, levels_wanted=[0, *own], scale=scale)


def slice_column(fit: Fit, terms: tuple[str, str]) -> tuple[str, dict[str, Any]]:
    """The column along which a pair of coefficients shows, and the levels that they belong to."""
    columns: list[str] = []
    at = {}
    for variable, index in _variables_of(fit, terms):
        columns += variable.columns
        if variable in fit.design.levels:
            at[variable.columns[0]] = fit.design.levels[variable].categories[index]
    return next((name for name in columns if name not in at), columns[0]), at


def _variables_of(fit: Fit, terms: tuple[str, str]) -> Iterator[tuple[Expression, int]]:
    """The variables behind two coefficients, the second's first, each with its level or column."""
    for place in map(fit.design.names.index, reversed(terms)):
        for term in fit.design.terms:
            for cell in np.argwhere(term.places == place).tolist():
                yield from zip(term.variables, cell, strict=True)


def _intercept_position(fit: Fit, x: Measure, held: dict[str, Any], ends: Range) -> float | None:
    """Where all the design's columns but the first are 0, unless that would crush the data."""
    if not fit.design.intercept:
        return None

    def others(positions: Floats) -> Floats:
        return design_along(fit.coded, held, x.name, x.power.from_axis(positions))[0].T[1:]

    # A centred predictor vanishes somewhere among the data; any other, at the axis's origin.
    grid = np.linspace(
        min(ends[0], 0.0) if ends[0] < 3 * (ends[1] - ends[0]) else ends[0], ends[1], 2001
    )
    along = others(grid)
    widest = along[np.argmax(np.nan_to_num(np.nanmax(along, 1) - np.nanmin(along, 1)))]
    crossings = np.flatnonzero(widest[:-1] * widest[1:] <= 0)
    candidates = np.zeros(1)
    for i in crossings[:1]:
        share = widest[i] / ((widest[i] - widest[i + 1]) or 1.0)
        candidates = np.append(candidates, grid[i] + (grid[i + 1] - grid[i]) * share)
    vanishes = (np.abs(others(candidates)) <= 1e-5 * np.nanmax(np.abs(along), 1)[:, None]).all(0)
    for position in candidates[vanishes]:
        if ends[1] - ends[0] >= _LEAST_ROOM * (max(ends[1], position) - min(ends[0], position)):
            return float(position)
    return None
