"""`lm`, and the fitted model that it returns."""

import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Bools, Floats, Table
from funcform.data.columns import as_numbers, as_weights
from funcform.data.tables import as_frame, get_column
from funcform.errors import FuncformError, FuncformWarning, counted, listing
from funcform.model import display, prediction, summary
from funcform.model.covariance import Covariance, as_table, estimate_covariance, from_table
from funcform.model.design import Design, plan_design
from funcform.model.effects import describe_effects
from funcform.model.equation import Equation, write_equation
from funcform.model.expression import Expression
from funcform.model.formula import Formula, parse_formula, term_columns
from funcform.model.frame import ModelFrame, read_variables
from funcform.model.influence import influence_measures
from funcform.model.least_squares import Solution, solve
from funcform.model.matrix import Matrix
from funcform.model.response import Smearing, Transform, find_transform
from funcform.model.robustness import find_disagreement


def lm(formula: str, data: Table, weights: Any = None) -> "Fit":
    """Fit a linear model from an R formula. `weights` is a column's name or one number a row.

    >>> from funcform import datasets
    >>> lm("dist ~ speed", datasets.cars()).coef.round(4).to_dict()
    {'(Intercept)': -17.5791, 'speed': 3.9324}
    """
    table = as_frame(data)
    parsed = parse_formula(formula, table.columns)
    name = str(weights) if isinstance(weights, str | int) else None
    fit = fit_formula(parsed, table, as_weights(weights, table), formula.strip(), name)
    for problem in fit.problems:
        warnings.warn(problem, FuncformWarning, stacklevel=2)
    return fit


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
class Fit:
    """A fitted linear model.

    Methods that take `vcov` accept "classical", "HC0" to "HC3", or a frame from `Fit.vcov`; and
    `cluster`, the name of a column whose groups of rows are not independent.
    """

    formula: str
    parsed: Formula
    table: pd.DataFrame
    """The table as given; `data` has only the rows used."""
    table_weights: Floats | None
    weights_column: str | None
    used: Bools
    """For each row of `table`, whether it is complete and has a positive weight."""
    frame: ModelFrame
    design: Design
    matrix: Matrix
    y: Floats
    solution: Solution
    _covariances: dict[tuple[str, str | None], Covariance] = field(default_factory=dict)

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def weights(self) -> Floats | None:
        return self.solution.weights

    @cached_property
    def data(self) -> pd.DataFrame:
        return self.table if self.n == len(self.table) else self.table[self.used]

    def column(self, name: str) -> pd.Series:
        """Any column of the table, on the rows used."""
        column = get_column(self.table, name)
        return column if self.n == len(column) else column[self.used]

    def values(self, variable: Expression) -> Any:
        """One of the formula's variables on the rows used: numbers, or a Categorical."""
        values = self.frame.values[variable]
        return values if values.shape[-1] == self.n else values[..., self.used[self.frame.complete]]

    def refit(self, parsed: Formula) -> "Fit":
        """Another formula on the rows that this fit used, with their weights."""
        return fit_formula(parsed, self.data, self.weights, weights_column=self.weights_column)

    @cached_property
    def is_redundant(self) -> Bools:
        return np.bincount(self.solution.kept, minlength=len(self.design.names)) == 0

    @cached_property
    def has_constant_response(self) -> bool:
        return self.solution.rss == 0 and self.y.min() == self.y.max()

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The least and greatest value of each numeric predictor."""
        numeric = tuple(v for v in self.parsed.variables if v not in self.design.levels)
        columns = ((name, as_numbers(self.column(name))) for name in term_columns(numeric))
        return {name: (values.min(), values.max()) for name, values in columns}

    @cached_property
    def transform(self) -> Transform:
        """The response's transform. Refused if it cannot be undone."""
        original = as_numbers(self.column(self.parsed.response.columns[0]))
        return find_transform(self.parsed.response, self.frame.learned, original)

    @cached_property
    def smearing(self) -> Smearing:
        return self.transform.smearing(self.solution.residuals, self.weights)

    @property
    def problems(self) -> list[str]:
        """What is degenerate about the fit."""
        return summary.problems(self)

    @property
    def notes(self) -> list[str]:
        """The rows left out, with the reasons, then any problems."""
        weightless = int(self.frame.complete.sum()) - self.n
        zero_weights = [f"{counted(weightless, 'row')} left out: weight 0."] if weightless else []
        return self.frame.notes + zero_weights + self.problems

    @cached_property
    def variance_notice(self) -> str:
        """A sentence if classical and robust errors differ, beyond chance and enough to matter."""
        found = find_disagreement(self.solution)
        return found.sentence(self.design.names[found.place]) if found else ""

    @property
    def coef(self) -> pd.Series:
        """The coefficients. A redundant one is NaN."""
        return pd.Series(np.where(self.is_redundant, np.nan, self.solution.coef), self.design.names)

    @property
    def residuals(self) -> pd.Series:
        """The response less the fitted values. As in R, rows of weight 0 are included."""
        values, residuals = self.frame.values, self.solution.residuals
        y = values[self.parsed.response]
        if len(y) > self.n:
            residuals = y - self.design.matrix(values, len(y)).times(self.solution.coef)
        index = self.table.index
        index = index if len(y) == len(index) else index[self.frame.complete]
        return pd.Series(residuals, index, name="residual", copy=True)

    @property
    def fitted(self) -> pd.Series:
        """The fitted values, on the model's scale."""
        return (self.frame.values[self.parsed.response] - self.residuals).rename("fitted")

    def information_criterion(self, penalty: float) -> float:
        """−2 log-likelihood, plus `penalty` for each coefficient and for σ, as R counts them."""
        if not self.solution.rss:
            return -np.inf if self.solution.df_residual else np.nan
        deviance = self.n * (np.log(2 * np.pi * self.solution.rss / self.n) + 1)
        deviance -= 0 if self.weights is None else np.log(self.weights).sum()
        return float(deviance + penalty * (self.solution.rank + 1))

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

    def tidy(self, level: float = 0.95, vcov: Any = None, cluster: str | None = None) -> Any:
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

    def effects(self, level: float = 0.95, vcov: Any = None, cluster: str | None = None) -> Any:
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
        from funcform.model.handover import to_statsmodels

        return to_statsmodels(self)

    def __repr__(self) -> str:
        rows = [(term, display.number(value, 6)) for term, value in self.coef.items()]
        table = display.text_table(("term", "estimate"), rows)
        return "\n".join([f"{self.formula}, on {counted(self.n, 'row')}", table, *self.notes])
