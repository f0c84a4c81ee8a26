"""A fit seen along one of its columns, with the others held still."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Floats, Ints
from funcform.data.columns import as_numbers, column_kind, level_name
from funcform.errors import FuncformError, did_you_mean
from funcform.formula.expression import Expression, is_call
from funcform.formula.powers import IDENTITY, LOG, power_of
from funcform.formula.variables import evaluate
from funcform.model.covariance import Covariance
from funcform.model.fit import Fit
from funcform.model.inference import t_quantile
from funcform.model.prediction import code_rows, undetermined_rows, with_fitted_kinds
from funcform.model.typical import rows_with, show_value, typical_values
from funcform.text import listing
from funcform.views.density import Cloud, Range, count_points, finite_range
from funcform.views.measures import Measure, commonest_levels, spread_out

_N_POINTS = 60
# Reaching back to the intercept must leave the data at least this share of the axis.
_LEAST_ROOM = 0.3


@dataclass(frozen=True, eq=False)
class Slice:
    """All is in positions along the two axes. NaN in `grid` parts one level from the next."""

    fit: Fit
    x: Measure
    y: Measure
    held: dict[str, Any]
    grid: Floats
    rows: Floats
    """The design's row at each point of the grid, signed so that larger responses are higher."""
    points: tuple[Floats, Floats]
    """Each fitted row's partial residual: its residual, plus the slice's height at its x."""
    cloud: Cloud
    intercept_at: float | None
    """Where the height is the intercept, if that is on the slice."""
    notes: tuple[str, ...]

    @property
    def sign(self) -> int:
        return 1 if self.y.power.increasing else -1

    @property
    def corners(self) -> Ints:
        """Enough of the grid's points to draw a curve by: only the ends, if it must be straight."""
        if self.x.levels or np.isnan(self.rows).any():
            return np.arange(len(self.grid))
        bend = np.abs(np.diff(self.rows, 2, axis=0)).max(axis=0)
        is_straight = (bend <= 1e-7 * np.ptp(self.rows, axis=0)).all()
        return np.arange(0, len(self.grid), len(self.grid) - 1 if is_straight else 1)

    def heights(self, coef: Floats) -> Floats:
        """The curve for some coefficients, or one curve for each row of them."""
        return coef @ self.rows.T

    def band(self, covariance: Covariance, level: float, simultaneous: bool = False) -> Floats:
        """A row of lower ends and a row of upper ones: pointwise, or Scheffé's."""
        reach = t_quantile(level, covariance.df)
        if simultaneous:
            reach = covariance.joint_radius(level, self.fit.solution.rank)
        margin = reach * np.linalg.norm(self.rows @ covariance.root, axis=1)
        return self.heights(self.fit.solution.coef) + np.outer([-1, 1], margin)

    def place(self, rows: pd.DataFrame) -> tuple[Floats, Floats]:
        """Positions for rows that the fit did not use. NaN for one that it cannot predict."""
        fit, x, y = self.fit, np.full(len(rows), np.nan), np.full(len(rows), np.nan)
        known = np.ones(len(rows), dtype=bool)
        for variable in fit.design.levels:
            names = rows[variable.columns[0]].astype(object).map(level_name)
            known &= names.isin(fit.design.level_names(variable)).to_numpy()
        rows, column = rows[known], self.x.name
        if self.x.levels:
            x[known] = pd.Index(self.x.levels).get_indexer(
                rows[column].astype(object).map(level_name)
            )
        else:
            x[known] = self.x.power.to_axis(as_numbers(rows[column]))
        own = _heights_at(fit, rows)
        on_slice = _heights_at(fit, rows_with(self.held, {column: rows[column].array}))
        y[known] = self.sign * (_response(fit, rows) - own + on_slice)
        return x, y


def slice_fit(
    fit: Fit, column: str, at: Mapping[str, Any] | None = None, reach_intercept: bool = False
) -> Slice:
    """Slice along `column`. Others are held as `at` says, or at their median or commonest level."""
    column, at = str(column), {str(name): value for name, value in (at or {}).items()}
    for name in (column, *at):
        if name not in fit.parsed.predictors:
            raise FuncformError(
                f"{name!r} is not a predictor in {fit.formula}. "
                + did_you_mean(name, fit.parsed.predictors)
            )
    given = with_fitted_kinds(fit, pd.DataFrame([at]))
    at |= {name: float(as_numbers(given[name])[0]) for name in at if name in fit.ranges}
    held = typical_values(fit) | at if len(fit.parsed.predictors) > 1 else {}
    held.pop(column, None)
    notes, intercept_at = list(fit.notes), None
    if factor := next((v for v in fit.design.levels if v.columns[0] == column), None):
        shown = commonest_levels(fit.values(factor), column)
        measure, x, values = (
            Measure(column, levels=shown.names),
            spread_out(shown.codes),
            fit.values(factor),
        )
        grid = (
            np.arange(len(shown.names), dtype=np.float64)[:, None] + [-0.4, 0.4, np.nan]
        ).ravel()
        levels = values.categories[
            pd.Index(fit.design.level_names(factor)).get_indexer(shown.names)
        ]
        grid_values = levels.repeat(3)
        if column in fit.ranges:  # It enters as a number too, as in k + factor(k):x.
            values = np.asarray(values)
        notes += shown.notes
    else:
        logged = all(_is_logged(v) for v in fit.parsed.variables if column in v.columns)
        power = LOG if logged and fit.ranges[column][0] > 0 else IDENTITY
        measure = Measure(column, power, column_kind(fit.column(column)) == "date")
        values = as_numbers(fit.column(column))
        x = power.to_axis(values)
        ends = finite_range(x)
        if reach_intercept:
            intercept_at = _intercept_position(fit, measure, held, ends)
        grid = np.linspace(*finite_range(np.array([*ends, intercept_at], dtype=float)), _N_POINTS)
        grid_values = power.from_axis(grid)

    y_power = power_of(fit.parsed.response)
    if y_power is None or not y_power.allows(as_numbers(fit.column(fit.parsed.columns[0]))).all():
        y_measure = Measure(str(fit.parsed.response))
    else:
        y_measure = Measure(fit.parsed.columns[0], y_power)
    sign = 1 if y_measure.power.increasing else -1
    y = fit.y
    if held:
        y = fit.solution.residuals + _heights_at(fit, rows_with(held, {column: values}))
        stated = (f"{name} = {show_value(fit, name, value)}" for name, value in held.items())
        notes.insert(0, f"Held at {listing(stated)}. Points are partial residuals.")
    y = y if sign > 0 else -y
    new = code_rows(fit, rows_with(held, {column: grid_values}), strict=False)
    rows = sign * new.matrix.dense().T
    rows[new.missing | undetermined_rows(fit, new.matrix) | np.isnan(grid)] = np.nan
    drawn = ~(np.isnan(x) | np.isnan(y))
    if not drawn.any():
        raise FuncformError(f"the fit has no prediction there. {notes[0]} Choose other values.")
    cloud = count_points(x, y) if drawn.all() else count_points(x[drawn], y[drawn])
    return Slice(
        fit, measure, y_measure, held, grid, rows, (x, y), cloud, intercept_at, tuple(notes)
    )


def slice_for_terms(fit: Fit, terms: tuple[str, str]) -> Slice:
    """The slice on which a pair of coefficients shows, reaching back to the intercept."""
    return slice_fit(fit, *slice_column(fit, terms), reach_intercept=True)


def slice_column(fit: Fit, terms: tuple[str, str]) -> tuple[str, dict[str, Any]]:
    """The column along which a pair of coefficients shows, and the levels that they belong to."""
    columns: list[str] = []
    at = {}
    for place in map(fit.design.names.index, reversed(terms)):
        for term in fit.design.terms:
            for cell in np.argwhere(term.places == place):
                for variable, index in zip(term.variables, cell, strict=True):
                    columns += variable.columns
                    if variable in fit.design.levels:
                        at[variable.columns[0]] = fit.design.levels[variable].categories[index]
    return next((name for name in columns if name not in at), columns[0]), at


def _is_logged(variable: Expression) -> bool:
    """Whether the variable is a logarithm, perhaps shifted, and so straight on a log axis."""
    while is_call(variable, "I", "-", "center", "scale"):
        variable = variable.arguments[0]  # type: ignore[union-attr]
    return is_call(variable, "log", "log2", "log10")


def _heights_at(fit: Fit, rows: pd.DataFrame) -> Floats:
    new = code_rows(fit, rows, strict=False)
    return np.where(new.missing, np.nan, new.matrix.times(fit.solution.coef))


def _response(fit: Fit, rows: pd.DataFrame) -> Floats:
    columns = {name: as_numbers(rows[name]) for name in fit.parsed.response.columns}
    return evaluate(fit.parsed.response, columns, fit.frame.learned)


def _intercept_position(fit: Fit, x: Measure, held: dict[str, Any], ends: Range) -> float | None:
    """Where all the design's columns but the first are 0, unless that would crush the data."""
    if not fit.design.intercept:
        return None

    def others(positions: Floats) -> Floats:
        rows = rows_with(held, {x.name: x.power.from_axis(positions)})
        new = code_rows(fit, rows, strict=False)
        return np.where(new.missing, np.nan, new.matrix.dense()[1:])

    # A centred predictor vanishes somewhere among the data; any other, at the axis's origin.
    grid = np.linspace(
        min(ends[0], 0.0) if ends[0] < 3 * (ends[1] - ends[0]) else ends[0], ends[1], 2001
    )
    along = others(grid)
    widest = along[np.argmax(np.nan_to_num(np.nanmax(along, 1) - np.nanmin(along, 1)))]
    crossings = np.flatnonzero(widest[:-1] * widest[1:] <= 0)
    candidates = np.array([0.0, *(
        grid[i] + (grid[i + 1] - grid[i]) * widest[i] / ((widest[i] - widest[i + 1]) or 1.0)
        for i in crossings[:1]
    )])  # fmt: skip
    vanishes = (np.abs(others(candidates)) <= 1e-5 * np.nanmax(np.abs(along), 1)[:, None]).all(0)
    for position in candidates[vanishes]:
        if ends[1] - ends[0] >= _LEAST_ROOM * (max(ends[1], position) - min(ends[0], position)):
            return float(position)
    return None
