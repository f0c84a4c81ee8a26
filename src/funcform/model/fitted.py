"""What a fitted model holds: its rows, its solution, and what is amiss with either."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Bools, Floats
from funcform.data.columns import as_numbers
from funcform.data.tables import get_column
from funcform.formula.design import Design
from funcform.formula.expression import Expression
from funcform.formula.frame import ModelFrame
from funcform.formula.matrix import Matrix
from funcform.formula.parsing import Formula, term_columns
from funcform.model.response import Smearing, Transform, find_transform
from funcform.model.solution import Solution, deviance
from funcform.model.unequal_variance import find_disagreement
from funcform.text import counted, listing


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """The state of a `Fit`, which adds the reports and predictions."""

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
        found, solution = [], self.solution
        redundant = np.flatnonzero(self.is_redundant).tolist()
        flat = [
            i for i in redundant if i in self.matrix.plain and np.ptp(self.matrix.plain[i]) == 0
        ]
        for places, reason in (
            (flat, "constant"),
            (sorted(set(redundant) - set(flat)), "fixed by the other terms in these rows"),
        ):
            if places:
                names = listing(self.design.names[place] for place in places)
                found.append(f"Redundant, so not estimated: {names} ({reason}).")
        if not solution.df_residual:
            found.append(
                "No residual degrees of freedom: there are as many coefficients as rows, so there "
                "are no errors, tests or R². Drop terms or add rows."
            )
        elif self.has_constant_response:
            found.append(
                f"{self.parsed.response} is constant, so there is nothing to explain or test."
            )
        elif not solution.rss:
            found.append("A perfect fit: every residual is 0, so there are no tests.")
        return found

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

    @property
    def explained_squares(self) -> float:
        return float(np.square(self.solution.effects[int(self.design.intercept) :]).sum())

    @property
    def r_squared(self) -> float:
        """NaN where there is nothing to explain, or no residual degree of freedom."""
        solution, explained = self.solution, self.explained_squares
        if self.has_constant_response or not solution.df_residual or not explained + solution.rss:
            return np.nan
        return explained / (explained + solution.rss)

    def information_criterion(self, penalty: float) -> float:
        """−2 log-likelihood, plus `penalty` for each coefficient and for σ, as R counts them."""
        if not self.solution.rss:
            return -np.inf if self.solution.df_residual else np.nan
        misfit = deviance(np.asarray(self.solution.rss), self.n, self.weights)
        return float(misfit + penalty * (self.solution.rank + 1))
