"""The fitted model that `lm`, `glm` and `rlm` return."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from funcform import display
from funcform.data.aliases import Bools, Floats, Table
from funcform.data.tables import as_rows
from funcform.errors import FuncformError, FuncformWarning
from funcform.formula.expression import Expression
from funcform.formula.parsing import Formula
from funcform.model import summary
from funcform.model.coded_rows import CodedRows
from funcform.model.covariance import Covariance, as_table, estimate_covariance, from_table
from funcform.model.effects.describe import Effects, describe_effects
from funcform.model.equation import Equation, write_equation
from funcform.model.errors_choice import Errors
from funcform.model.estimation import estimate
from funcform.model.findings.evidence import Evidence
from funcform.model.findings.finding import Findings
from funcform.model.findings.kinds import FINDERS
from funcform.model.link_scale import scale_of
from funcform.model.prediction import Predictor
from funcform.model.problem import Problem
from funcform.model.response_scale import ResponseScale
from funcform.model.robust import estimate_robustly
from funcform.model.spec import Spec
from funcform.text import counted, listing, number


def require_fit(fit: object, needed_by: str, takes_robust: bool = False) -> None:
    """Refuse anything but a fitted model, such as a table or a formula."""
    if not isinstance(fit, Fit):
        raise FuncformError(
            f"{needed_by} needs a fit from lm() or glm(), not {type(fit).__name__}."
        )
    if fit.spec.is_robust and not takes_robust:
        raise FuncformError(
            f"{needed_by} needs a fit from lm() or glm(), not rlm(). Use lm, without the rows that "
            "its findings name."
        )


def warn_of(notes: list[str], depth: int = 3) -> None:
    for note in notes:
        warnings.warn(note, FuncformWarning, stacklevel=depth)


class Fit:
    """A fitted model. It never changes, so threads may share it.

    Methods that take `vcov` accept "classical", "HC0" to "HC3", "HAC" or a frame from `Fit.vcov`;
    and `cluster`, the name of a column whose groups of rows are not independent. Both default to
    the fit's own.
    """

    def __init__(self, spec: Spec) -> None:
        self.spec, self.parsed, self.family = spec, spec.formula, spec.family.name
        self.coded = coded = CodedRows(spec)
        self.n, self.y, self.weights, self.used = coded.n, coded.y, coded.weights, coded.used
        self.design, self.matrix, self.column = coded.design, coded.matrix, coded.column
        self.response, self.offset = coded.response, coded.offset
        self.problem = Problem(
            coded.matrix, coded.y, coded.weights, coded.offset, spec.family,
            spec.formula.intercept, coded.rounding,
        )  # fmt: skip
        self._estimation = estimation = (estimate_robustly if spec.is_robust else estimate)(
            self.problem
        )
        self._solution = solution = estimation.solution
        if estimation.separated is not None and not estimation.separated.all():
            # Where the outcome is certain, no other column would seem to matter.
            coded.typical = coded.typical_among(~estimation.separated)
        self.fitted_family = estimation.family
        """The `Family`, with any θ or dispersion as estimated."""
        self.working_weights = solution.weights
        self.rank, self.df_residual = solution.rank, solution.df_residual
        self.dispersion = solution.variance
        self.estimates = solution.coef
        """The coefficients as an array, in which a redundant one is 0."""
        self._covariances: dict[Errors, Covariance] = {}
        self._evidence = Evidence(coded, estimation, FINDERS)

    def update(self, formula: str | Formula | None = None, rows: Any = None) -> "Fit":
        """Fit again with another formula, or on some of the table's rows.

        In `formula`, a `.` stands for that side of this fit's. `rows` is True or False for each
        row, or the labels of those to keep.

        >>> from funcform import datasets, lm
        >>> cars = datasets.cars()
        >>> lm("dist ~ speed", cars).update("log(.) ~ . + I(speed^2)", cars.speed > 10).formula
        'log(dist) ~ speed + I(speed^2)'
        """
        return Fit(self.spec.changed(formula, rows))

    @cached_property
    def formula(self) -> str:
        return self.spec.text or str(self.parsed)

    @property
    def data(self) -> pd.DataFrame:
        """The rows used. `spec.table` has them all."""
        return self.coded.data

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The least and greatest value of each numeric predictor."""
        return self.coded.ranges

    def values(self, variable: Expression) -> Any:
        """One of the formula's variables on the rows used: numbers, or a Categorical."""
        return self.coded.values[variable]

    @cached_property
    def scale(self) -> ResponseScale:
        return scale_of(self.coded, self._estimation)

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.coded, self._solution, self.scale)

    @property
    def eta(self) -> Floats:
        """The fitted values on the link's scale, with any offset, on the rows used."""
        return self._estimation.eta

    @property
    def working_y(self) -> Floats:
        """What the coefficients are the least-squares fit of, with `working_weights`."""
        return self._estimation.working_y

    @property
    def deviance(self) -> float:
        """For `lm`, the residual sum of squares."""
        return self._estimation.deviance

    @property
    def null_deviance(self) -> float:
        """With no terms: for `lm`, the total sum of squares."""
        return self._estimation.null_deviance

    @property
    def is_exact(self) -> bool:
        """Whether there are no residuals, and they are needed to say how much rows vary."""
        return not self._solution.rss and not self._solution.dispersion

    @property
    def is_separated(self) -> bool:
        return self._estimation.separated is not None

    @property
    def is_redundant(self) -> Bools:
        return self._solution.is_redundant

    @property
    def coef(self) -> pd.Series:
        """The coefficients. A redundant one is NaN."""
        return pd.Series(np.where(self.is_redundant, np.nan, self.estimates), self.design.names)

    @property
    def residuals(self) -> pd.Series:
        """The response less the fitted values; for `glm`, deviance residuals. Both are as R's."""
        return self._by_complete_row()[1]

    @property
    def fitted(self) -> pd.Series:
        """The fitted means of the formula's response. As in R, rows of weight 0 are included."""
        return self._by_complete_row()[0]

    def _by_complete_row(self) -> tuple[pd.Series, pd.Series]:
        table, complete = self.spec.table, self.coded.complete
        fitted, residuals = self._estimation.means, self._estimation.residuals
        if np.count_nonzero(complete) > self.n:
            fitted = self.fitted_family.inverse(self.predictor.heights(table[complete]))
            residuals = np.zeros(len(fitted))
            residuals[self.used[complete]] = self._estimation.residuals
            if self.fitted_family.is_gaussian:
                residuals = self.coded.response_in(table[complete]) - fitted
        index = table.index if len(fitted) == len(table) else table.index[complete]
        return (
            pd.Series(fitted, index, name="fitted", copy=True),
            pd.Series(residuals, index, name="residual", copy=True),
        )

    @property
    def r_squared(self) -> float:
        """For `glm`, the share of the deviance explained. NaN where it would mean nothing."""
        return summary.r_squared(self.coded, self._estimation)

    def criterion(
        self, penalty: float | None = None, deviance: Any = None, rank: Any = None
    ) -> Any:
        """BIC or, with a `penalty` of 2, AIC: this fit's, or that of other models of its rows."""
        if deviance is None:
            deviance, rank = self.deviance if self._solution.df_tests else np.nan, self.rank
        return self.fitted_family.criterion(deviance, rank, self.n, penalty) + self._constant

    def profile_deviance(self, places: tuple[int, ...], near: Floats) -> float:
        """The least deviance with some coefficients held as in `near`, where the rest start."""
        free = np.setdiff1d(np.flatnonzero(~self.is_redundant), places)
        return self._estimation.restricted(free, near)[0]

    def criterion_of(self, other: "Fit", penalty: float | None = None) -> float:
        """That of another fit to these rows; with no likelihood, QAIC at this one's dispersion."""
        if self.fitted_family.has_likelihood:
            return other.criterion(penalty)
        return self.criterion(penalty, other.deviance, other.rank)

    @cached_property
    def _constant(self) -> float:
        return self.fitted_family.constant(self.y, self.weights, self.coded.trials)

    @property
    def problems(self) -> list[str]:
        """What is degenerate about the fit."""
        found = summary.problems(self.coded, self._solution)
        if self._estimation.is_finite:
            return found
        return found + [finding.sentence for finding in self.find("separation", "convergence")]

    @property
    def notes(self) -> list[str]:
        """How `glm` took the response; the rows left out, with the reasons; any problems."""
        taken = [] if self.fitted_family.is_gaussian else [self.response.sentence]
        return (
            taken
            + summary.robust_notes(self.coded, self._solution)
            + self.coded.notes
            + self.problems
        )

    @property
    def findings(self) -> Findings:
        """What is wrong with the fit, worst first, each as a sentence that names its cure."""
        return self.find()

    def find(self, *kinds: str) -> Findings:
        """The findings of only some kinds, which takes less time."""
        return self._evidence.find(*kinds)

    @property
    def variance_notice(self) -> str:
        """A sentence if classical and robust errors differ, beyond chance and enough to matter."""
        return next((finding.sentence for finding in self.find("variance")), "")

    def covariance(self, vcov: Any = None, cluster: str | None = None) -> Covariance:
        """The covariance that a choice of `vcov` and `cluster` stands for."""
        if not isinstance(vcov, str | None):
            if cluster is not None:
                raise FuncformError("give a covariance matrix or a cluster, not both.")
            is_ready = isinstance(vcov, Covariance)
            return (
                vcov if is_ready else from_table(vcov, self.design.names, self._solution.df_tests)
            )
        choice = self.spec.errors.changed(vcov, cluster)
        if choice not in self._covariances:
            self._covariances[choice] = estimate_covariance(self.coded, self._solution, choice)
        return self._covariances[choice]

    def warned_covariance(self, vcov: Any, cluster: str | None) -> Covariance:
        """As `covariance`, for results that have no room for a note."""
        covariance = self.covariance(vcov, cluster)
        warn_of(covariance.notes, depth=4)
        return covariance

    def vcov(self, kind: str | None = None, cluster: str | None = None) -> pd.DataFrame:
        """The coefficients' covariance matrix. `cluster` implies HC1."""
        return as_table(self.warned_covariance(kind, cluster), self.design.names, self.is_redundant)

    def correlation(self, vcov: Any = None, cluster: str | None = None) -> pd.DataFrame:
        """The correlations between the coefficients' estimates."""
        covariance = self.warned_covariance(vcov, cluster)
        table = as_table(covariance, self.design.names, self.is_redundant)
        errors = np.sqrt(np.diag(table))
        return pd.DataFrame(table / np.outer(errors, errors))

    def tidy(
        self, level: float = 0.95, vcov: Any = None, cluster: str | None = None
    ) -> pd.DataFrame:
        """A frame with each coefficient's estimate, test and interval."""
        covariance = self.warned_covariance(vcov, cluster)
        return summary.tidy(self.design.names, self._solution, covariance, level)

    def glance(self) -> pd.Series:
        """The statistics of the whole fit."""
        return self._statistics(self.covariance())

    def _statistics(self, covariance: Covariance) -> pd.Series:
        criteria = {"aic": self.criterion(2), "bic": self.criterion()}
        if self.spec.is_robust or not self.fitted_family.has_likelihood:
            criteria = dict.fromkeys(criteria, np.nan)
        return pd.Series(summary.glance(self.coded, self._estimation, covariance) | criteria)

    def summary(self, vcov: Any = None, cluster: str | None = None) -> summary.Summary:
        """All that R's `summary` holds, with the findings that its errors do not allow for."""
        covariance = self.covariance(vcov, cluster)
        notes = [*self.notes, *covariance.notes]
        notes += map(str, self._evidence.under(covariance.errors).find())
        return summary.Summary(
            self.formula,
            summary.residual_quartiles(self._estimation),
            summary.tidy(self.design.names, self._solution, covariance),
            self._statistics(covariance),
            (self.rank - self.design.intercept, covariance.df),
            covariance.label,
            tuple(dict.fromkeys(notes)),
        )

    def influence(self) -> dict[str, Floats]:
        """The columns that `augment` adds, as arrays. A row with leverage 1 gets NaN in some."""
        return self._estimation.influence()

    def augment(self) -> pd.DataFrame:
        """The rows used, with each one's fitted value, residual and influence."""
        added = self.influence()
        if taken := [name for name in added if name in self.spec.table.columns]:
            raise FuncformError(
                f"augment adds columns named {listing(taken)}, which the table already has. "
                "Rename yours before fitting."
            )
        return self.data.assign(**{name: values.copy() for name, values in added.items()})

    def equation(self) -> Equation:
        """The fitted function, typeset."""
        return write_equation(self.coded, self._solution, self.notes)

    def effects(
        self,
        level: float = 0.95,
        vcov: Any = None,
        cluster: str | None = None,
        *,
        at: Mapping[str, Any] | None = None,
    ) -> Effects:
        """A frame with each term as sentences, and as numbers with their intervals.

        `at` gives a column several values to compare, or one to be held at.
        """
        return describe_effects(self.predictor, self.warned_covariance(vcov, cluster), level, at)

    def predict(
        self,
        new: Table = None,
        interval: str | None = None,
        level: float = 0.95,
        scale: str = "model",
        *,
        average: str = "mean",
        weights: Any = None,
        vcov: Any = None,
        cluster: str | None = None,
    ) -> pd.DataFrame:
        """Predict for new rows, for one row given as a mapping, or for the fitted ones.

        `interval` is "confidence", "prediction" or "simultaneous" (Scheffé's). With
        `scale="original"`, `average` is the "mean", by smearing, or the "median". `weights` are
        the new rows' own, for their spread. A `note` column appears when a row is flagged, such
        as one outside the fitted range.
        """
        if new is None:
            new, weights = self.data, self.weights if weights is None else weights
        covariance = self.warned_covariance(vcov, cluster)
        return self.predictor.table(
            as_rows(new), covariance, interval, level, scale, average, weights
        )

    def to_statsmodels(self) -> Any:
        """The same model as statsmodels' results, without its redundant columns."""
        from funcform.model.statsmodels_results import to_statsmodels

        require_fit(self, "to_statsmodels")
        if not self.rank:
            raise FuncformError(f"there is no coefficient to hand over. {self.problems[0]}")
        return to_statsmodels(self.coded, self._estimation)

    def __repr__(self) -> str:
        rows = [(term, number(value, 6)) for term, value in self.coef.items()]
        table = display.text_table(("term", "estimate"), rows)
        return "\n".join([f"{self.formula}, on {counted(self.n, 'row')}", table, *self.notes])
