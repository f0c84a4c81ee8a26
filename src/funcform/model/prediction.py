"""Predict from a fit, on the model's scale or in the response's own units."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Bools, Floats
from funcform.data.columns import as_factor, as_numbers, as_weights, column_kind, level_name
from funcform.data.tables import get_column
from funcform.errors import FuncformError, did_you_mean, require_choice, require_level
from funcform.formula.expression import Expression
from funcform.formula.matrix import Matrix
from funcform.formula.parsing import term_columns
from funcform.formula.variables import evaluate, explain_undefined
from funcform.model.covariance import Covariance
from funcform.model.inference import t_quantile
from funcform.text import listing

if TYPE_CHECKING:
    from funcform.model.fit import Fit


@dataclass(frozen=True)
class NewRows:
    """New rows coded as the fit's were."""

    matrix: Matrix
    missing: Bools
    outside: Bools
    """Rows with a numeric predictor beyond the range that the fit saw."""


def code_rows(fit: "Fit", frame: pd.DataFrame, strict: bool = True) -> NewRows:
    """Code new rows. Unless `strict`, one where a term is undefined counts as missing."""
    numeric = tuple(v for v in fit.parsed.variables if v not in fit.design.levels)
    columns = {name: as_numbers(get_column(frame, name)) for name in term_columns(numeric)}
    missing, outside = np.zeros(len(frame), dtype=bool), np.zeros(len(frame), dtype=bool)
    for name, column in columns.items():
        low, high = fit.ranges[name]
        missing |= ~np.isfinite(column)
        outside |= (column < low) | (column > high)
    values: dict[Expression, Any] = {}
    for variable in fit.design.levels:
        values[variable], absent = _known_levels(fit, variable, frame)
        missing |= absent
    for variable in numeric:
        computed = evaluate(variable, columns, fit.frame.learned)
        if not (finite := np.isfinite(computed)).all():
            error = explain_undefined(variable, columns, fit.frame.learned, ~missing, frame.index)
            if strict and error:
                raise error
            missing |= ~np.atleast_2d(finite).all(axis=0)
            computed = np.where(finite, computed, 0.0)
        values[variable] = computed
    return NewRows(fit.design.matrix(values, len(frame)), missing, outside)


def with_fitted_kinds(fit: "Fit", frame: pd.DataFrame) -> pd.DataFrame:
    """Read ISO text as dates. Refuse a year given for a date, which would count as days."""
    frame = frame.copy(deep=False)
    for name in fit.ranges.keys() & set(frame.columns):
        given, fitted = get_column(frame, name), column_kind(get_column(fit.table, name))
        if fitted == "date" and column_kind(given) == "factor":
            with suppress(ValueError):
                frame[name] = given = pd.to_datetime(given, format="ISO8601")
        if (fitted == "date") != (column_kind(given) == "date") and given.notna().any():
            wanted = "dates, such as '2024-01-31'" if fitted == "date" else "numbers"
            raise FuncformError(f"{name} held {wanted} in the fit. Give it the same here.")
    return frame


def _known_levels(
    fit: "Fit", variable: Expression, frame: pd.DataFrame
) -> tuple[pd.Categorical, Bools]:
    given = as_factor(get_column(frame, variable.columns[0]))
    known = {name: code for code, name in enumerate(fit.design.level_names(variable))}
    names = [level_name(level) for level in given.categories.tolist()]
    codes = np.array([*(known.get(name, -1) for name in names), 0], dtype=np.int16)[given.codes]
    if (codes < 0).any():
        unseen = [names[code] for code in pd.unique(given.codes[codes < 0])]
        raise FuncformError(
            f"the fit never saw {listing(map(repr, unseen))} as a level of {variable.columns[0]}, "
            f"so it cannot predict there. {did_you_mean(unseen[0], known)}"
        )
    return pd.Categorical.from_codes(codes, dtype=fit.design.levels[variable]), given.codes < 0


def undetermined_rows(fit: "Fit", matrix: Matrix) -> Bools:
    """Rows whose prediction would change with the choice of which redundant column to drop."""
    solution = fit.solution
    undetermined = np.zeros(matrix.n_rows, dtype=bool)
    if fit.is_redundant.any():
        null = (np.eye(matrix.n_columns) - solution.root @ solution.triangle)[:, fit.is_redundant]
        sizes = np.linalg.norm(solution.triangle, axis=0)
        typical = sizes[fit.is_redundant] / np.sqrt(
            fit.n if fit.weights is None else fit.weights.sum()
        )
        for rows in matrix.chunks():
            block = matrix.dense(rows)
            rounding = 1e-9 * (np.abs(null.T) @ np.abs(block) + typical[:, None])
            undetermined[rows] = (np.abs(null.T @ block) > rounding).any(axis=0)
    return undetermined


def predict(
    fit: "Fit",
    frame: pd.DataFrame,
    covariance: Covariance,
    interval: str | None,
    level: float,
    scale: str,
    average: str,
    weights: Any,
) -> pd.DataFrame:
    """See `Fit.predict`."""
    require_choice("interval", interval, (None, "confidence", "prediction", "simultaneous"))
    require_choice("scale", scale, ("model", "original"))
    require_choice("average", average, ("mean", "median"))
    require_level(level)
    frame = with_fitted_kinds(fit, frame)
    new = code_rows(fit, frame)
    flags = {
        "missing input": new.missing,
        "not determined by the data": undetermined_rows(fit, new.matrix) & ~new.missing,
    }
    centre = new.matrix.times(fit.solution.coef)
    centre[np.logical_or(*flags.values())] = np.nan
    flags["outside the fitted range"] = new.outside
    columns = {"fit": centre}
    if interval:
        variances = fit.solution.variances_at(new.matrix, covariance.root)
        if interval == "prediction":
            row_weights = as_weights(weights, frame)
            with np.errstate(divide="ignore"):
                variances += fit.solution.variance / (1.0 if row_weights is None else row_weights)
        reach = t_quantile(level, covariance.df)
        if interval == "simultaneous":
            reach = covariance.joint_radius(level, fit.solution.rank)
        half_width = reach * np.sqrt(variances, out=variances)
        columns |= {"lower": centre - half_width, "upper": centre + half_width}
    if scale == "original" and fit.transform.steps:
        is_mean = average == "mean" and fit.transform.has_mean
        flags["beyond the transform's range"] = ~fit.transform.reaches(centre) & ~np.isnan(centre)
        flags["median"] = np.full(len(frame), not is_mean)
        columns = _in_original_units(fit, columns, is_mean, smear_bounds=interval != "prediction")
    return _with_notes(pd.DataFrame(columns, index=frame.index, copy=False), flags)


def _in_original_units(
    fit: "Fit", columns: dict[str, Floats], is_mean: bool, smear_bounds: bool
) -> dict[str, Floats]:
    transform = fit.transform
    undo = fit.smearing if is_mean else transform.inverse
    undone = {"fit": np.where(transform.reaches(columns["fit"]), undo(columns["fit"]), np.nan)}
    if "lower" in columns:
        bounds = [
            np.where(transform.reaches(bound), undo(bound), transform.inverse(bound))
            if smear_bounds
            else transform.inverse(bound)
            for bound in (columns["lower"], columns["upper"])
        ]
        undone["lower"], undone["upper"] = bounds if transform.increasing else bounds[::-1]
    return undone


def _with_notes(table: pd.DataFrame, flags: dict[str, Bools]) -> pd.DataFrame:
    raised = {note: rows for note, rows in flags.items() if rows.any()}
    if raised:
        codes = sum(rows.astype(np.int8) << bit for bit, rows in enumerate(raised.values()))
        notes = [
            "; ".join(note for bit, note in enumerate(raised) if code >> bit & 1)
            for code in range(1 << len(raised))
        ]
        table["note"] = pd.Categorical.from_codes(codes, notes)
    return table
