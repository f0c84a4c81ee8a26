"""A fit's parameter space under an explorer's choices, with each step remembered."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from funcform.analysis.regions.bootstrap import bootstrap
from funcform.analysis.regions.coverage import simulate_coverage
from funcform.analysis.regions.ellipse import Region, choose_terms, find_region
from funcform.data.aliases import Floats, Ints, Progress
from funcform.formula.parsing import Formula
from funcform.formula.powers import Power
from funcform.model.errors_choice import Errors
from funcform.model.fit import Fit
from funcform.text import counted
from funcform.views.reshaping import Predictor
from funcform.views.slices import Slice, slice_column, slice_for_terms

OVERLAYS = ("nothing", "bootstrap", "new samples")
N_DRAWS = 500


@dataclass(frozen=True)
class ParameterView:
    """`terms` are named as in the original fit, whatever the power and centre make of them."""

    terms: tuple[str, str]
    level: float
    power: Power | None
    center: float | None
    errors: Errors
    overlay: str
    unequal: float
    left_out: tuple[int, ...]
    others: tuple[tuple[str, float, float | None], ...] = ()
    """The exponent and centre that each other column was left on."""
    scale: str = "original"


@dataclass(frozen=True, eq=False)
class Refitted:
    fit: Fit
    terms: tuple[str, str]
    section: Slice
    rows: Ints
    """The position in the original table of each row of the fit."""
    left_out: tuple[Floats, Floats]


class ParameterSpace:
    """Threads may share it."""

    def __init__(self, fit: Fit, progress: Progress | None = None) -> None:
        self.fit, self._progress = fit, progress
        self.region = lru_cache(8)(self._region)
        self.predictor = lru_cache(8)(self._predictor)
        remember = lru_cache(min(max(2_000_000 // fit.n, 3), 8))
        self._refits, self._fits = remember(self._refit), remember(self._fit)
        self._resamples = lru_cache(4)(lambda fit: bootstrap(fit, N_DRAWS, progress=progress))

    def formula(self, view: ParameterView) -> Formula:
        shapes = [(Predictor.of(self.fit, c), Power(p), center) for c, p, center in view.others]
        if view.power is not None:
            shapes.append((self.predictor(view.terms), view.power, view.center))
        formula = self.fit.parsed
        for predictor, power, center in shapes:
            if predictor and (reshaped := predictor.reshaped(power, center)) != predictor.variable:
                formula = formula.substitute(predictor.variable, reshaped)
        return formula

    def refitted(self, view: ParameterView) -> Refitted:
        return self._refits(self.formula(view), view.terms, view.left_out, view.errors, view.scale)

    def _region(self, view: ParameterView) -> Region:
        found = self.refitted(view)
        covariance = found.fit.covariance()
        return find_region(found.fit, found.terms, view.level, covariance)

    def overlay(self, view: ParameterView) -> tuple[pd.DataFrame | None, str]:
        """The estimates to lay over the region, and a sentence about them."""
        found = self.refitted(view)
        if view.overlay == "bootstrap":
            resamples = self._resamples(found.fit)
            cluster = view.errors.cluster
            unit = "the rows" if cluster is None else f"the clusters of {cluster}"
            return resamples, f"The dots are {counted(len(resamples), 'resample')} of {unit}."
        if view.overlay == "new samples":
            coverage = simulate_coverage(
                found.fit,
                found.terms,
                N_DRAWS,
                view.level,
                view.unequal,
                progress=self._progress,
            )
            return coverage.estimates, repr(coverage)
        return None, ""

    def _predictor(self, terms: tuple[str, str]) -> Predictor | None:
        return Predictor.of(self.fit, slice_column(self.fit, terms)[0])

    def _fit(self, formula: Formula, left_out: tuple[int, ...], errors: Errors) -> Fit:
        if not left_out and (formula, errors) == (self.fit.parsed, self.fit.spec.errors):
            return self.fit
        rows = self.fit.spec.rows
        kept = np.ones(len(self.fit.used), dtype=bool) if rows is None else rows.copy()
        kept[list(left_out)] = False
        return Fit(replace(self.fit.spec.changed(formula, kept), errors=errors))

    def _refit(
        self,
        formula: Formula,
        terms: tuple[str, str],
        left_out: tuple[int, ...],
        errors: Errors,
        scale: str,
    ) -> Refitted:
        names, fit = (
            self._fits(formula, (), errors).design.names,
            self._fits(formula, left_out, errors),
        )
        first, second = (names[place] for place in choose_terms(self.fit, terms))
        choose_terms(fit, (first, second))
        section = slice_for_terms(fit, (first, second), scale)
        nowhere = np.empty(0), np.empty(0)
        places = section.place(self.fit.spec.table.iloc[list(left_out)]) if left_out else nowhere
        return Refitted(fit, (first, second), section, np.flatnonzero(fit.used), places)
