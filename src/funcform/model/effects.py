"""Read a model in the data's own units: each term as a sentence and a number with an interval.

Every effect is the difference between the predictions for two rows that differ in one column.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from funcform import display
from funcform.data.aliases import Floats
from funcform.data.columns import as_numbers, column_kind, level_name
from funcform.errors import FuncformError
from funcform.formula.expression import Expression
from funcform.formula.matrix import Matrix
from funcform.formula.parsing import term_columns
from funcform.model.covariance import Covariance
from funcform.model.inference import t_quantile
from funcform.model.prediction import code_rows, undetermined_rows
from funcform.model.response import Transform, find_transform
from funcform.model.typical import show_value, typical_values
from funcform.text import digits_apart, listing, number, percent

if TYPE_CHECKING:
    from funcform.model.fit import Fit

MAX_EFFECTS = 20_000
_DAYS = {"day": 1.0, "hour": 1 / 24, "minute": 1 / 1440, "second": 1 / 86_400}
_COLUMNS = ["term", "sentence", "estimate", "conf_low", "conf_high", "unit"]


class Effects(pd.DataFrame):
    """A frame that shows its sentences whole."""

    def __repr__(self) -> str:
        return "\n".join(self["sentence"]) or "The model has no terms."

    def _repr_html_(self) -> str:
        rows = zip(self["term"], self["sentence"], strict=True)
        return display.html_block(display.html_table(("term", "what it says"), rows, n_left=2))


@dataclass(frozen=True)
class _Comparison:
    term: str
    column: str
    start: Any
    end: Any
    subject: str
    """What changes; for a factor, the level that is compared."""
    baseline: str | None = None
    """For a factor, the level that it is compared with."""


def describe_effects(fit: "Fit", covariance: Covariance, level: float) -> pd.DataFrame:
    """See `Fit.effects`. A column in an interaction is described at values of its partners."""
    reach, held = t_quantile(level, covariance.df), typical_values(fit)
    cases = [
        (comparison, context)
        for column in fit.parsed.predictors
        for comparisons in [list(_comparisons(fit, column, held[column]))]
        for context in _contexts(fit, column, len(comparisons))
        for comparison in comparisons
    ]
    if not cases:
        return Effects(columns=_COLUMNS)
    rows = [held | at | {c.column: value} for c, at in cases for value in (c.start, c.end)]
    new = code_rows(fit, pd.DataFrame(rows), strict=False)
    block = new.matrix.dense()
    contrasts = (block[:, 1::2] - block[:, ::2]).T
    change, response = contrasts @ fit.solution.coef, _Response.of(fit)
    # A difference can be determined though neither of its rows is.
    differences = Matrix(len(cases), len(block), dict(enumerate(contrasts.T)))
    unknown = new.missing | (undetermined_rows(fit, new.matrix) & response.depends_on_others)
    change[unknown[::2] | unknown[1::2] | undetermined_rows(fit, differences)] = np.nan
    half_width = reach * np.linalg.norm(contrasts @ covariance.root, axis=1)
    changes = np.array([change, change - half_width, change + half_width])

    estimate, *bounds = response.express(changes, fit.solution.coef @ block[:, ::2])
    table = []
    for (comparison, at), value, low, high in zip(
        cases, estimate, *np.sort(bounds, 0), strict=True
    ):
        stated = (held if response.depends_on_others else {}) | at
        stated.pop(comparison.column, None)
        least = 2 if comparison.baseline is not None and response.unit == "%" else 3
        digits = digits_apart(low, high, least=least)
        sentence = response.sentence(comparison, value, digits)
        if np.isfinite([value, low, high]).all() and low < high:
            # After "less" or "below", the interval too counts downwards.
            ends = (-high, -low) if value < 0 else (low, high)
            interval = " to ".join(response.signed(end, digits) for end in ends)
            sentence += f" ({percent(level)} interval {interval})"
        if stated:
            places = (f"{name} is {show_value(fit, name, v)}" for name, v in stated.items())
            sentence += f", where {listing(places)}"
        table.append((comparison.term, sentence + ".", value, low, high, response.unit))
    return Effects(table, columns=_COLUMNS)


def _transform_of(fit: "Fit", variable: Expression) -> Transform | None:
    with suppress(FuncformError):
        values = as_numbers(fit.column(variable.columns[0]))
        return find_transform(variable, fit.frame.learned, values)
    return None


def _quartiles(fit: "Fit", column: str) -> list[float]:
    """The distinct quartiles or, where ties leave only one, the ends of the range."""
    quartiles = np.quantile(as_numbers(fit.column(column)), [0.25, 0.5, 0.75], method="nearest")
    distinct = np.unique(quartiles).tolist()
    return distinct if len(distinct) > 1 else np.unique(fit.ranges[column]).tolist()


def _comparisons(fit: "Fit", column: str, middle: Any) -> Iterator[_Comparison]:
    variables = [variable for variable in fit.parsed.variables if column in variable.columns]
    term = " + ".join(map(str, variables))
    if factors := [variable for variable in variables if variable in fit.design.levels]:
        first, *others = fit.design.levels[factors[0]].categories
        for level in others:
            name = level_name(level)
            yield _Comparison(
                f"{factors[0]}[{name}]", column, first, level, name, level_name(first)
            )
        return
    transform = _transform_of(fit, variables[0]) if len(variables) == 1 else None
    if transform and transform.log_unit:
        yield _Comparison(term, column, middle, middle * 1.01, f"1% more {column}")
    elif transform and transform.is_linear:
        step, subject = _step(fit, column)
        yield _Comparison(term, column, middle, middle + step, subject)
    else:
        quartiles = _quartiles(fit, column)
        for start, end in zip(quartiles, quartiles[1:] or quartiles, strict=False):
            ends = (show_value(fit, column, value) for value in (end, start))
            yield _Comparison(
                term, column, start, end, "{} at {} rather than {}".format(column, *ends)
            )


def _step(fit: "Fit", column: str) -> tuple[float, str]:
    """One unit, unless the data span less: then the largest round step that they do span."""
    span = np.ptp(fit.ranges[column]) or 1.0
    if column_kind(fit.column(column)) == "date":
        unit = next((unit for unit, days in _DAYS.items() if days <= span), "second")
        return _DAYS[unit], f"{column} later by 1 {unit}"
    step = min(1.0, 10 ** np.floor(np.log10(span)))
    return step, f"{step:g} more {column}"


def _contexts(fit: "Fit", column: str, n_comparisons: int) -> list[dict[str, Any]]:
    """Each combination of values of the columns that share a term with `column`."""
    shared = [term_columns(t) for t in fit.parsed.terms if any(column in v.columns for v in t)]
    levels = {v.columns[0]: dtype.categories for v, dtype in fit.design.levels.items()}
    partners = {
        name: levels[name].tolist() if name in levels else _quartiles(fit, name)
        for name in dict.fromkeys(name for names in shared for name in names if name != column)
    }
    if n_comparisons * prod(map(len, partners.values())) > MAX_EFFECTS:
        raise FuncformError(
            f"{column} interacts with {listing(partners)}, which would take more than "
            f"{MAX_EFFECTS:,} sentences. Use plot_effect, or predict for the rows that you need."
        )
    return [dict(zip(partners, values, strict=True)) for values in product(*partners.values())]


@dataclass(frozen=True)
class _Response:
    """How a change on the model's scale is put in the response's own terms."""

    name: str
    transform: Transform

    @staticmethod
    def of(fit: "Fit") -> "_Response":
        transform = _transform_of(fit, fit.parsed.response)
        name = transform.column if transform else str(fit.parsed.response)
        return _Response(name, transform or Transform(name, ()))

    @property
    def unit(self) -> str:
        return "%" if self.transform.log_unit else self.name

    @property
    def depends_on_others(self) -> bool:
        return not self.transform.log_unit and not self.transform.is_linear

    def express(self, changes: Floats, starts: Floats) -> Floats:
        if unit := self.transform.log_unit:
            with np.errstate(over="ignore"):
                return 100 * np.expm1(changes * unit)
        if self.transform.is_linear:
            starts = np.zeros_like(starts)
        with np.errstate(invalid="ignore"):
            return self.transform.inverse(starts + changes) - self.transform.inverse(starts)

    def signed(self, value: float, digits: int) -> str:
        size = number(abs(value), digits) + ("%" if self.unit == "%" else "")
        return f"−{size}" if value < 0 else size

    def sentence(self, comparison: _Comparison, value: float, digits: int) -> str:
        subject, baseline = comparison.subject, comparison.baseline
        if not np.isfinite(value):
            return f"The data cannot single out {subject}" + (f" from {baseline}" * bool(baseline))
        name = f"median {self.name}" if self.depends_on_others else self.name
        size = self.signed(abs(value), digits)
        if baseline is None:
            return f"{subject} goes with {size} {'less' if value < 0 else 'more'} {name}"
        side = "below" if value < 0 else "above"
        return f"{comparison.column} {subject} is {size} {side} {baseline} in {name}"
