"""A model as it is stored, with the one way to fit it and the one way to write its code."""

import pandas as pd
from msgspec.structs import replace

from funcform.data.columns import as_weights
from funcform.formula.parsing import Formula, parse_formula
from funcform.model.errors_choice import Errors
from funcform.model.family import as_family
from funcform.model.fit import Fit, require_fit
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
    vcov: str | None = None
    cluster: str | None = None
    time: str | None = None

    @staticmethod
    def of(fit: Fit, weights: str | None) -> "Model":
        """A fit's model, whose weights are in the column `weights`."""
        require_fit(fit, "explore")
        return Model(str(fit.parsed), weights).taken_as(fit.family).with_errors(fit.spec.errors)

    @property
    def errors(self) -> Errors:
        return Errors.read(self.vcov, self.cluster, self.time)

    def with_errors(self, errors: Errors) -> "Model":
        return replace(self, **dict.fromkeys(["vcov", "cluster", "time"]) | errors.arguments)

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
        return (*self.parsed.columns, *filter(None, [self.weights, self.cluster, self.time]))

    def fit(self, table: pd.DataFrame) -> Fit:
        weights = as_weights(self.weights, table)
        family, errors = as_family(self.family or "gaussian"), self.errors
        fit = Fit(Spec(self.parsed, table, weights, self.weights, family=family, errors=errors))
        fit.covariance()  # This refuses errors that the rows cannot give.
        return fit

    def code(self, variable: str, table: str) -> str:
        """The statement that fits it to the script's `table`."""
        return fit_call(
            variable,
            self.formula,
            Name(table),
            self.family,
            weights=self.weights,
            **self.errors.arguments,
        )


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
