"""Predict from a fit, on the model's scale or in the response's own units."""

from typing import Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Bools, Floats
from funcform.data.columns import as_weights
from funcform.errors import FuncformError, require_choice, require_level
from funcform.model.coded_rows import CodedRows, NewRows
from funcform.model.covariance import Covariance
from funcform.model.inference import t_quantile
from funcform.model.response_scale import ResponseScale
from funcform.model.smearing import Smearing, spread_sources
from funcform.model.solution import Solution, row_variances


class Predictor:
    """A fit as a function of new rows."""

    def __init__(self, coded: CodedRows, solution: Solution, scale: ResponseScale) -> None:
        self.coded, self.scale, self.estimates = coded, scale, solution.coef
        self._solution, self._smearings = solution, dict[bool, Smearing]()
        self.undetermined = solution.undetermined

    def heights(self, frame: pd.DataFrame) -> Floats:
        """Predictions on the model's scale; NaN for a row that the model has no columns for."""
        new, offset = self.coded.code(frame, strict=False), self.coded.offset_in(frame)
        return np.where(new.missing, np.nan, new.matrix.times(self.estimates) + offset)

    def design_rows(self, frame: pd.DataFrame) -> Floats:
        """The design's row for each of a few new ones; NaN where there is no prediction."""
        new = self.coded.code(frame, strict=False)
        rows = new.matrix.dense().T
        rows[new.missing | self.undetermined(new.matrix)] = np.nan
        return rows

    def smearing(self, by_weight: bool) -> Smearing:
        """For rows whose weights are known, or for those whose spread must follow from the rest."""
        weights = self.coded.weights if by_weight else None
        if (key := weights is not None) not in self._smearings:
            coded, residuals = self.coded, self._solution.residuals
            values = {variable: coded.values[variable] for variable in coded.formula.variables}
            # Unlike y less the residuals, this gives like rows the same rounding.
            fitted = coded.matrix.times(self.estimates) + (
                0 if coded.offset is None else coded.offset
            )
            sources = spread_sources(fitted, values, weights)
            self._smearings[key] = Smearing.of(
                self.scale.transform, residuals, coded.weights, sources
            )
        return self._smearings[key]

    def table(
        self,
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
        if not (is_gaussian := self.coded.spec.family.is_gaussian):
            self._require_mean(interval, average)
        new, weights = (
            self.coded.code(self.coded.with_fitted_kinds(frame)),
            as_weights(weights, frame),
        )
        offset = self.coded.offset_in(frame, strict=True)
        flags = {
            "missing input": new.missing | np.isnan(offset),
            "not determined by the data": self.undetermined(new.matrix) & ~new.missing,
        }
        centre = new.matrix.times(self.estimates)
        centre += offset
        centre[np.logical_or(*flags.values())] = np.nan
        flags["outside the fitted range"] = new.outside
        columns = {"fit": centre}
        if interval:
            half_width = self._half_widths(new, covariance, interval, level, weights)
            columns |= {"lower": centre - half_width, "upper": centre + half_width}
        if (unbounded := self._solution.unbounded) is not None:
            reach = row_variances(new.matrix, unbounded)
            flags["separated"] = reach > 1e-9 * row_variances(new.matrix, self._solution.root)
        if scale == "original":
            self.scale.require_undone()
        if scale == "original" and not is_gaussian:
            columns = {name: self.scale.mean_at(values) for name, values in columns.items()}
        elif scale == "original" and (transform := self.scale.transform).steps:
            is_mean = average == "mean" and transform.has_mean
            flags["beyond the transform's range"] = ~transform.reaches(centre) & ~np.isnan(centre)
            flags["median"] = np.full(len(frame), not is_mean)
            smeared = ["fit"] if interval == "prediction" else list(columns)
            columns = self._in_original_units(columns, smeared if is_mean else [], new, weights)
        return _with_notes(pd.DataFrame(columns, index=frame.index, copy=False), flags)

    def _require_mean(self, interval: str | None, average: str) -> None:
        title = self.coded.spec.family.title
        if interval == "prediction":
            raise FuncformError(
                f"a {title} fit has no prediction interval, since a new row can take only some "
                'values. Use interval="confidence", for its mean.'
            )
        if average != "mean":
            raise FuncformError(f"a {title} fit predicts the mean, not the median. Drop average.")

    def _half_widths(
        self, new: NewRows, covariance: Covariance, kind: str, level: float, weights: Floats | None
    ) -> Floats:
        variances = covariance.variances(lambda root: self._solution.variances_at(new.matrix, root))
        if kind == "prediction":
            with np.errstate(divide="ignore"):
                variances += self._solution.variance / (1.0 if weights is None else weights)
        reach = t_quantile(level, covariance.df)
        if kind == "simultaneous":
            reach = covariance.joint_radius(level, self._solution.rank)
        return reach * np.sqrt(variances, out=variances)

    def _in_original_units(
        self, columns: dict[str, Floats], smeared: list[str], new: NewRows, weights: Floats | None
    ) -> dict[str, Floats]:
        transform = self.scale.transform
        undone = {name: transform.inverse(values) for name, values in columns.items()}
        if smeared and not transform.is_linear and new.matrix.n_rows:
            smearing = self.smearing(by_weight=weights is not None)
            spreads = smearing.spread.at(
                spread_sources(np.nan_to_num(columns["fit"]), new.values, weights)
            )
            values = np.array([columns[name] for name in smeared])
            for name, means in zip(smeared, smearing.means(values, spreads), strict=True):
                undone[name] = np.where(transform.reaches(columns[name]), means, undone[name])
        undone["fit"] = np.where(
            transform.reaches(columns["fit"]) | np.isfinite(undone["fit"]), undone["fit"], np.nan
        )
        if "lower" in undone and not transform.increasing:
            undone["lower"], undone["upper"] = undone["upper"], undone["lower"]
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
