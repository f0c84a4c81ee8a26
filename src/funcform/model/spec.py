"""What is to be fitted."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Bools, Floats, Table
from funcform.data.columns import as_weights, weights_name
from funcform.data.tables import as_frame, choose_rows, with_own_copy
from funcform.formula.parsing import Formula, parse_formula, require_formula
from funcform.model.errors_choice import CLASSICAL, Errors
from funcform.model.family import GAUSSIAN, Family
from funcform.model.responses import Response, take_response


@dataclass(frozen=True, eq=False)
class Spec:
    """A formula, and the rows of a table that it is for."""

    formula: Formula
    table: pd.DataFrame
    weights: Floats | None = None
    """One for each row of the table."""
    weights_column: str | None = None
    rows: Bools | None = None
    """The rows to take. The fit is then as it would be had the table no others."""
    family: Family = GAUSSIAN
    text: str | None = None
    """The formula as the user wrote it."""
    errors: Errors = CLASSICAL
    """The errors that every method gives unless it is asked for others."""
    is_robust: bool = False
    """Whether it is an MM fit, in place of least squares."""
    taken: Response | None = None
    """How a response was found to be taken, which spares a refit the search for its labels."""

    @property
    def response(self) -> Response:
        wanted = self.formula.response, self.family
        if self.taken and (self.taken.variable, self.taken.family) == wanted:
            return self.taken
        return take_response(self.formula.response, self.table, self.family)

    @property
    def cluster(self) -> str | None:
        return self.errors.cluster

    @staticmethod
    def read(formula: str, data: Table, weights: Any = None, errors: Errors = CLASSICAL) -> "Spec":
        """From the arguments that users give."""
        require_formula(formula)
        table = as_frame(data)
        parsed = parse_formula(formula, table.columns)
        weighting = as_weights(weights, table), weights_name(weights)
        errors.require_columns(table)
        table = with_own_copy(table, [*parsed.columns, *errors.columns])
        return Spec(parsed, table, *weighting, text=formula.strip(), errors=errors)

    def changed(self, formula: str | Formula | None = None, rows: Any = None) -> "Spec":
        """See `Fit.update`."""
        spec = self
        if formula is not None:
            if not isinstance(formula, Formula):
                formula = parse_formula(formula, self.table.columns, previous=self.formula)
            spec = replace(spec, formula=formula, text=None)
        if rows is not None:
            chosen = choose_rows(self.table, rows)
            spec = replace(spec, rows=None if np.all(chosen) else chosen)
        return spec
