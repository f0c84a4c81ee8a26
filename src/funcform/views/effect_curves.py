"""A fit's predictions along one column, and its rows as departures from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from funcform.data.aliases import Bools, Floats
from funcform.model.coded_rows import rows_with
from funcform.model.covariance import Covariance
from funcform.model.fit import Fit
from funcform.model.inference import t_quantile
from funcform.text import listing, percent
from funcform.views.binned import Binned, Bins, bin_codes
from funcform.views.response_axis import ResponseAxis
from funcform.views.tracks import LevelTrack, Track


@dataclass(frozen=True, eq=False)
class EffectCurve:
    """In positions along the axes."""

    x: Floats
    values: Floats
    """Three rows: the predictions, and their band's lower and upper edges."""
    binned: Binned | None = None


@dataclass(frozen=True, eq=False)
class Departures:
    """How far each bin of rows lies from the fit, on the model's scale."""

    binned: Binned
    observed: Binned | None
    """The bins' own means, where there is nothing else in the model to allow for."""


@dataclass(frozen=True, eq=False)
class Drawing:
    """What all the curves of one picture share."""

    fit: Fit
    covariance: Covariance
    level: float
    axis: ResponseAxis

    def heights(self, rows: Floats, offset: Any) -> Floats:
        """Predictions and their bounds, on the model's scale."""
        margins = t_quantile(self.level, self.covariance.df) * self.covariance.errors_of(rows)
        heights = rows @ self.fit.estimates + offset
        return np.array([heights, heights - margins, heights + margins])

    def curve(self, x: Floats, heights: Floats, departures: Departures | None) -> EffectCurve:
        heights = np.where(np.isnan(x), np.nan, heights)
        binned = None
        if departures and (is_drawn := ~np.isnan(heights[0])).any():
            binned = departures.observed
            if binned is None:
                binned, gaps = departures.binned, np.isnan(heights[0]) & ~np.isnan(x)
                on_curve = np.interp(binned.x, x[is_drawn | gaps], heights[0, is_drawn | gaps])
                binned = binned.placed(binned.values + on_curve)
            binned = binned.placed(self.axis.place(binned.values))
        values = self.axis.place(heights)
        return EffectCurve(x, np.array([values[0], *np.sort(values[1:], axis=0)]), binned)

    def along(
        self, track: Track, held: Mapping[str, Any], departures: Departures | None = None
    ) -> EffectCurve:
        x, values = track.grid(held)
        frame = rows_with(held, {track.column: values})
        rows, offset = self.fit.predictor.design_rows(frame), self.fit.coded.offset_in(frame)
        return self.curve(x, self.heights(rows, offset), departures)

    def departures(self, track: Track, among: Bools | None = None, most: int = 20) -> Departures:
        fit, family = self.fit, self.fit.fitted_family
        x = track.row_places if among is None else np.where(among, track.row_places, np.nan)
        if isinstance(track, LevelTrack):
            codes = np.where(np.isnan(x), -1, track.codes.astype(np.intp))
        else:
            codes = bin_codes(x, most)
        bins = Bins(codes, fit.weights)
        if family.is_gaussian:
            return Departures(bins.binned(x, fit.y - fit.eta, family, self.level), None)
        fitted = family.inverse(fit.eta)
        observed = bins.binned(x, fit.y, family, self.level, fitted)
        with np.errstate(divide="ignore", invalid="ignore"):
            linked = family.link(observed.values)
            expected = family.link(bins.means(fitted))
            departures = observed.placed(linked - expected)
        is_alone = fit.coded.has_one_column
        return Departures(departures, observed.placed(linked) if is_alone else None)

    def band_note(self, curves: Iterable[EffectCurve]) -> str:
        if all(np.isnan(curve.values[1]).all() for curve in curves):
            return "There is no band, since the predictions have no errors."
        return f"The band is the {percent(self.level)} confidence band ({self.covariance.label})."

    @property
    def bins_note(self) -> str:
        what = "shares of yes" if self.fit.family == "binomial" else "means"
        allowed = "" if self.fit.coded.has_one_column else ", allowing for the other columns"
        return f"Points are {what} in bins of rows, with {percent(self.level)} intervals{allowed}."


def held_note(fit: Fit, held: Mapping[str, Any]) -> str:
    stated = [f"{name} = {fit.coded.show_value(name, value)}" for name, value in held.items()]
    return f"Held at {listing(stated, 24)}." if stated else ""


def partial_residuals(fit: Fit, held: Mapping[str, Any], varied: Mapping[str, Any]) -> Floats:
    """Each row's residual, plus the prediction at its own `varied` values. On the model's scale."""
    if not held and len(varied) == 1 and fit.offset is None:
        return fit.working_y
    residuals = fit.working_y - fit.matrix.times(fit.estimates)
    return residuals + fit.predictor.heights(rows_with(held, varied))
