"""All that was done to a table, as plain values: what the workbench undoes, redoes and exports."""

from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from funcform.data.aliases import Floats, Table
from funcform.data.columns import as_weights
from funcform.data.tables import as_frame
from funcform.errors import FuncformError
from funcform.formula.parsing import Formula
from funcform.model.fit import Fit, fit_formula
from funcform.session.code import Name, call, is_plain_frame, write_script
from funcform.session.steps import Step, literal
from funcform.text import counted


@dataclass(frozen=True)
class Recipe:
    """The steps that prepare the table, the model, and what led to them."""

    steps: tuple[Step, ...] = ()
    formula: Formula | None = None
    pinned: tuple[Formula, ...] = ()
    story: tuple[str, ...] = ()
    """A sentence for each thing done, in order."""


class Project:
    """One table, on which recipes are carried out, remembering the latest results."""

    def __init__(self, data: Table, weights: str | None = None, source: str = "") -> None:
        if not isinstance(weights, str | int | None):
            raise FuncformError("here weights must be a column's name, so that filters carry them.")
        self._table, self._is_plain, self._source = as_frame(data), is_plain_frame(data), source
        if self._table.empty:
            raise FuncformError("the table has no rows or no columns. Check how it was made.")
        if (repeated := self._table.columns[self._table.columns.duplicated()]).size:
            raise FuncformError(f"several columns are named {repeated[0]!r}. Rename all but one.")
        self.weights_column = None if weights is None else str(weights)
        self.table = lru_cache(3)(self._prepare)
        self._fits = lru_cache(2)(self._fit)

    def weights(self, steps: tuple[Step, ...]) -> Floats | None:
        return as_weights(self.weights_column, self.table(steps))

    def fit(self, recipe: Recipe) -> Fit:
        if recipe.formula is None:
            raise FuncformError("there is no model yet. Choose a numeric response.")
        return self._fits(recipe.steps, recipe.formula)

    def describe(self, steps: tuple[Step, ...]) -> str:
        """The last of some steps, with the rows that it lost."""
        lost = len(self.table(steps[:-1])) - len(self.table(steps))
        return f"{steps[-1]}" + (f" ({counted(lost, 'row')} lost)" if lost else "")

    def code(self, recipe: Recipe) -> str:
        """Python that rebuilds the table, the model and its plot from `df`."""
        lines: list[str] = []
        if recipe.formula is not None:
            model = str(recipe.formula), Name("data")
            lines.append(call("fit = ff.lm", *model, weights=self.weights_column))
            if recipe.pinned:
                lines.append(f"pinned = {literal([str(formula) for formula in recipe.pinned])}")
            if predictors := recipe.formula.predictors:
                lines += [call("plot = ff.plot_effect", Name("fit"), predictors[0]), "plot"]
        return write_script(recipe.steps, lines, self._is_plain, source=self._source)

    def _prepare(self, steps: tuple[Step, ...]) -> pd.DataFrame:
        if not steps:
            return self._table
        table = steps[-1].apply(self.table(steps[:-1]))
        if table.empty:
            raise FuncformError(f"no row would be left after this step: {steps[-1]}. Loosen it.")
        return table

    def _fit(self, steps: tuple[Step, ...], formula: Formula) -> Fit:
        table, weights = self.table(steps), self.weights(steps)
        return fit_formula(formula, table, weights, weights_column=self.weights_column)
