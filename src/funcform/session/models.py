"""A model as it is stored, with the one way to fit it and the one way to write its code."""

import pandas as pd
from msgspec.structs import replace

from funcform.data.columns import as_weights
from funcform.formula.parsing import Formula, parse_formula
from funcform.model.family import as_family
from funcform.model.fit import Fit
from funcform.model.responses import take_response
from funcform.model.spec import Spec
from funcform.session.code import Name, fit_call
from funcform.session.record import Record
from funcform.session.steps import Recoding


class Model(Record, frozen=True):
    """What is fitted, apart from the table. A new setting is a field with a default."""

    formula: str
    weights: str | None = None
    family: str | None = None
    """None is `lm`."""

    @staticmethod
    def of(fit: Fit, weights: str | None) -> "Model":
        """A fit's model, whose weights are in the column `weights`."""
        return Model(str(fit.parsed), weights).taken_as(fit.family)

    def taken_as(self, family: str) -> "Model":
        found = as_family(family)
        return replace(self, family=None if found.is_gaussian else found.name)

    def taken_from(self, table: pd.DataFrame) -> "Model":
        """The model with the family that its response's values suggest."""
        return self.taken_as(take_response(self.parsed.response, table).family.name)

    @property
    def parsed(self) -> Formula:
        return parse_formula(self.formula)

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that the fit reads."""
        return (*self.parsed.columns, *filter(None, [self.weights]))

    def fit(self, table: pd.DataFrame) -> Fit:
        weights = as_weights(self.weights, table)
        return Fit(
            Spec(
                self.parsed,
                table,
                weights,
                self.weights,
                family=as_family(self.family or "gaussian"),
            )
        )

    def code(self, variable: str, table: str) -> str:
        """The statement that fits it to the script's `table`."""
        return fit_call(variable, self.formula, Name(table), self.family, weights=self.weights)


class Pin(Record, frozen=True):
    """A model with its own merges and kinds. Its rows follow the session's filters."""

    model: Model
    recodings: tuple[Recoding, ...] = ()

    @staticmethod
    def of(model: Model, recodings: tuple[Recoding, ...]) -> "Pin":
        """The model with the recodings of its own columns, sorted so that like pins are equal."""
        columns = set(model.columns)
        own = (step for step in recodings if step.column in columns)
        return Pin(model, tuple(sorted(own, key=lambda step: step.column)))
