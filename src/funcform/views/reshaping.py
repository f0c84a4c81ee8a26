"""One of a model's predictors on another power, or centred."""

from dataclasses import dataclass

import numpy as np

from funcform.errors import FuncformError
from funcform.formula.expression import Expression, at_value, call, unwrapped
from funcform.formula.powers import Power
from funcform.formula.transforms import power_of
from funcform.model.fit import Fit


@dataclass(frozen=True)
class Predictor:
    """A numeric column that enters a fit once, on a rung of the ladder."""

    column: str
    variable: Expression
    power: Power

    @staticmethod
    def of(fit: Fit, column: str) -> "Predictor | None":
        variables = fit.parsed.using(column)
        if column not in fit.ranges or len(variables) != 1 or fit.coded.is_date(column):
            return None
        power = power_of(variables[0])
        return None if power is None else Predictor(column, variables[0], power)

    def reshaped(self, power: Power, center: float | None) -> Expression:
        """The variable on `power`, less its value at `center`."""
        variable = self.variable if power == self.power else power.variable(self.column)
        if center is None:
            return variable
        if not np.isfinite(power.forward(np.array([center]))).all():
            raise FuncformError(f"{variable} has no value at {center:g}. Centre it elsewhere.")
        inner = unwrapped(variable)
        return call("I", call("-", inner, at_value(inner, center)))
