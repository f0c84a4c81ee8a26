"""Refit a model with one predictor on another power, centred, or without some rows."""

from dataclasses import dataclass

import numpy as np

from funcform.data.aliases import Ints
from funcform.data.columns import as_numbers, column_kind
from funcform.errors import FuncformError
from funcform.formula.expression import Expression
from funcform.formula.parsing import Formula, parse_formula
from funcform.formula.powers import IDENTITY, Power, power_of
from funcform.formula.tokens import quote_name
from funcform.model.fit import Fit, fit_formula


@dataclass(frozen=True)
class Predictor:
    """A numeric column that enters a fit once, on a rung of the ladder."""

    column: str
    variable: Expression
    power: Power

    @staticmethod
    def of(fit: Fit, column: str) -> "Predictor | None":
        variables = [v for v in fit.parsed.variables if column in v.columns]
        if (
            column not in fit.ranges
            or len(variables) != 1
            or column_kind(fit.column(column)) == "date"
        ):
            return None
        power = power_of(variables[0])
        return None if power is None else Predictor(column, variables[0], power)

    def centers(self, fit: Fit, power: Power, n: int) -> list[float]:
        """About `n` round values to centre on, and the one that takes ρ to 0."""
        values = as_numbers(fit.column(self.column))
        low, high = fit.ranges[self.column]
        if low == high or not power.allows(np.array([low, high])).all():
            return []
        balance = power.inverse(np.asarray(np.average(power.forward(values), weights=fit.weights)))
        # Starting near 0, where that is close, lets the ellipse turn smoothly from uncentred.
        start = 0.0 if 0 < low < high - low else low
        decimals = int(-np.floor(np.log10((high - start) / n)))
        steps = np.linspace(start, high, n + 1)[1:].round(decimals)
        return sorted({*steps[power.allows(steps)].tolist(), round(float(balance), decimals + 3)})

    def reshaped(self, power: Power, center: float | None) -> Expression:
        """The variable on `power`, less its value at `center`."""
        if center is None:
            return self.variable if power == self.power else power.variable(self.column)
        if not np.isfinite(power.forward(np.array([center]))).all():
            raise FuncformError(
                f"{power.text(self.column)} has no value at {center:g}. Centre it elsewhere."
            )
        pattern = power.text("_").replace("_", "{}")
        pattern = pattern[2:-1] if pattern.startswith("I(") else pattern
        number = f"({center:.12g})" if center < 0 and power != IDENTITY else f"{center:.12g}"
        text = f"I({pattern.format(quote_name(self.column))} - {pattern.format(number)})"
        return parse_formula(f"{text} ~ 1").response


def refit(fit: Fit, parsed: Formula, kept: Ints | None = None) -> Fit:
    """A formula on the fit's table, or on its rows at the positions `kept`."""
    if parsed == fit.parsed and kept is None:
        return fit
    table, weights = fit.table, fit.table_weights
    if kept is not None:
        table, weights = table.iloc[kept], None if weights is None else weights[kept]
    return fit_formula(parsed, table, weights, weights_column=fit.weights_column)
