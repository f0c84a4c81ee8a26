"""`lm`, and the fitted model that it returns."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from funcform import display
from funcform.data.aliases import Floats, Table
from funcform.data.columns import as_weights, weights_name
from funcform.data.tables import as_frame
from funcform.errors import FuncformError, FuncformWarning
from funcform.formula.design import plan_design
from funcform.formula.frame import read_variables
from funcform.formula.parsing import Formula, parse_formula, require_formula
from funcform.model import prediction, summary
from funcform.model.covariance import Covariance, as_table, estimate_covariance, from_table
from funcform.model.effects import describe_effects
from funcform.model.equation import Equation, write_equation
from funcform.model.fitted import FittedModel
from funcform.model.influence import influence_measures
from funcform.model.least_squares import solve
from funcform.text import counted, listing, number


def lm(formula: str, data: Table, weights: Any = None) -> "Fit":
    """Fit a linear model from an R formula. `weights` is a column's name or one number a row.

    >>> from funcform import datasets
    >>> lm("dist ~ speed", datasets.cars()).coef.round(4).to_dict()
    {'(Intercept)': -17.5791, 'speed': 3.9324}
    """
    require_formula(formula)
    table = as_frame(data)
    parsed = parse_formula(formula, table.columns)
    name = weights_name(weights)
    fit = fit_formula(parsed, table, as_weights(weights, table), formula.strip(), name)
    for problem in fit.problems:
        warnings.warn(problem, FuncformWarning, stacklevel=2)
    return fit


def require_fit(fit: object, needed_by: str) -> None:
    """Refuse anything but a fitted model, such as a table or a formula."""
    if not isinstance(fit, Fit):
        raise FuncformError(f"{needed_by} needs a fit from lm(), not {type(fit).__name__}.")


def fit_formula(
    parsed: Formula,
    table: pd.DataFrame,
    weights: Floats | None = None,
    text: str | None = None,
    weights_column: str | None = None,
) -> "Fit":
    """As `lm`, for input that is already read, and without warnings."""
    frame = read_variables(parsed, table, weights)
    used = frame.complete if weights is None else frame.complete & (weights > 0)
    if not used.any():
        raise FuncformError("every complete row has weight 0. Give some a positive weight.")
    n_complete, n_used = int(frame.complete.sum()), int(used.sum())
    design = plan_design(parsed, frame.values, n_complete)
    matrix, y = design.matrix(frame.values, n_complete), frame.values[parsed.response]
    if n_used < n_complete:
        matrix, y = matrix.take(used[frame.complete]), y[used[frame.complete]]
    solution = solve(matrix, y, None if weights is None else weights[used], parsed.intercept)
    return Fit(
        text or str(parsed), parsed, table, weights, weights_column, used, frame, design, matrix, y,
        solution,
    )  # fmt: skip


@dataclass(frozen=True, eq=False, repr=False)
class Fit(FittedModel):
    """A fitted linear model.

    Methods that take `vcov` accept "classical", "HC0" to "HC3", or a frame from `Fit.vcov`; and
    `cluster`, the name of a column whose groups of rows are not independent.
    """

    _covariances: dict[tuple[str, str | None], Covariance] = field(default_factory=dict)

    def refit(self, parsed: Formula) -> "Fit":
        """Another formula on the rows that this fit used, with their weights."""
        return fit_formula(parsed, self.data, self.weights, weights_column=self.weights_column)

    def covariance(self, vcov: Any = None, cluster: str | None = None) -> Covariance:
        """The covariance that a choice of `vcov` and `cluster` stands for."""
        if not isinstance(vcov, str | None):
            if cluster is not None:
                raise FuncformError("give a covariance matrix or a cluster, not both.")
            return vcov if isinstance(vcov, Covariance) else from_table(self, vcov)
        if not isinstance(cluster, str | int | None):
            raise FuncformError("cluster must be a column's name. Add the labels to the table.")
        choice = (vcov or "classical", cluster)
        if choice not in self._covariances:
            self._covariances[choice] = estimate_covariance(self, *choice)
        return self._covariances[choice]

    def warned_covariance(self, vcov: Any, cluster: str | None) -> Covariance:
        """As `covariance`, for results that have no room for a note."""
        covariance = self.covariance(vcov, cluster)
        for note in covariance.notes:
            warnings.warn(note, FuncformWarning, stacklevel=3)
        return covariance

    def vcov(self, kind: str = "classical", cluster: str | None = None) -> pd.DataFrame:
        """The coefficients' covariance matrix. `cluster` implies HC1."""
        return as_table(self, self.warned_covariance(kind, cluster))

    def correlation(self, vcov: Any = None, cluster: str | None = None) -> pd.DataFrame:
        """The correlations between the coefficients' estimates."""
        table = as_table(self, self.warned_covariance(vcov, cluster))
        errors = np.sqrt(np.diag(table))
        return pd.DataFrame(table / np.outer(errors, errors))

    def tidy(
        self, level: float = 0.95, vcov: Any = None, cluster: str | None = None
    ) -> pd.DataFrame:
        """A frame with each coefficient's estimate, test and interval."""
        return summary.tidy(self, self.warned_covariance(vcov, cluster), level)

    def glance(self) -> pd.Series:
        """The statistics of the whole fit."""
        return summary.glance(self, self.covariance())

    def summary(self, vcov: Any = None, cluster: str | None = None) -> summary.Summary:
        """All that R's `summary` holds."""
        return summary.summarise(self, self.covariance(vcov, cluster))

    def augment(self) -> pd.DataFrame:
        """The rows used, with each one's fitted value, residual and influence."""
        residuals = self.solution.residuals
        added = {"fitted": self.y - residuals, "residual": residuals}
        added |= influence_measures(self.solution)
        if taken := [name for name in added if name in self.table.columns]:
            raise FuncformError(
                f"augment adds columns named {listing(taken)}, which the table already has. "
                "Rename yours before fitting."
            )
        return self.data.assign(**{name: values.copy() for name, values in added.items()})

    def equation(self) -> Equation:
        """The fitted function, typeset."""
        return write_equation(self)

    def effects(
        self, level: float = 0.95, vcov: Any = None, cluster: str | None = None
    ) -> pd.DataFrame:
        """A frame with each term as a sentence, and as a number with its interval."""
        return describe_effects(self, self.warned_covariance(vcov, cluster), level)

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
        """Predict for new rows, or for the fitted ones.

        `interval` is "confidence", "prediction" or "simultaneous" (Scheffé's). With
        `scale="original"`, `average` is the "mean", by smearing, or the "median". `weights` are
        the new rows' own, for prediction intervals. A `note` column appears when a row is
        flagged, such as one outside the fitted range.
        """
        if new is None:
            new, weights = self.data, self.weights if weights is None else weights
        covariance = self.warned_covariance(vcov, cluster)
        return prediction.predict(
            self, as_frame(new), covariance, interval, level, scale, average, weights
        )

    def to_statsmodels(self) -> Any:
        """The same model as statsmodels' results, without its redundant columns."""
        from funcform.model.statsmodels_results import to_statsmodels

        return to_statsmodels(self)

    def __repr__(self) -> str:
        rows = [(term, number(value, 6)) for term, value in self.coef.items()]
        table = display.text_table(("term", "estimate"), rows)
        return "\n".join([f"{self.formula}, on {counted(self.n, 'row')}", table, *self.notes])
