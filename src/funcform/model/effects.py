"""Read a model in the data's own units: each term as a sentence and a number with an interval.

Every effect is the difference between the predictions for two rows that differ in one column.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from funcform import display
from funcform.data.columns import level_name
from funcform.errors import FuncformError
from funcform.formula.matrix import Matrix
from funcform.formula.parsing import term_columns
from funcform.model.coded_rows import CodedRows
from funcform.model.covariance import Covariance
from funcform.model.inference import t_quantile
from funcform.model.prediction import Predictor
from funcform.model.response_scale import ResponseScale
from funcform.text import digits_apart, listing, percent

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


def describe_effects(predictor: Predictor, covariance: Covariance, level: float) -> pd.DataFrame:
    """See `Fit.effects`. A column in an interaction is described at values of its partners."""
    coded, scale = predictor.coded, predictor.scale
    reach, held = t_quantile(level, covariance.df), coded.typical
    cases = [
        (comparison, context)
        for column in coded.formula.predictors
        for comparisons in [list(_comparisons(coded, column, held[column]))]
        for context in _contexts(coded, column, len(comparisons))
        for comparison in comparisons
    ]
    if not cases:
        return Effects(columns=_COLUMNS)
    rows = [held | at | {c.column: value} for c, at in cases for value in (c.start, c.end)]
    new = coded.code(pd.DataFrame(rows), strict=False)
    block = new.matrix.dense()
    contrasts = (block[:, 1::2] - block[:, ::2]).T
    change = contrasts @ predictor.estimates
    # A difference can be determined though neither of its rows is.
    differences = Matrix.of_rows(contrasts)
    unknown = new.missing | (predictor.undetermined(new.matrix) & (not scale.is_uniform))
    change[unknown[::2] | unknown[1::2] | predictor.undetermined(differences)] = np.nan
    half_width = reach * covariance.errors_of(contrasts)
    changes = np.array([change, change - half_width, change + half_width])

    estimate, *bounds = scale.change(predictor.estimates @ block[:, ::2], changes)
    table = []
    for (comparison, at), value, low, high in zip(
        cases, estimate, *np.sort(bounds, 0), strict=True
    ):
        stated = ({} if scale.is_uniform else held) | at
        stated.pop(comparison.column, None)
        least = 2 if comparison.baseline is not None and scale.unit == "%" else 3
        digits = digits_apart(low, high, least=least)
        sentence = _sentence(scale, comparison, value, digits)
        if np.isfinite([value, low, high]).all() and low < high:
            # After "less" or "below", the interval too counts downwards.
            ends = (-high, -low) if value < 0 else (low, high)
            interval = " to ".join(scale.amount(end, digits) for end in ends)
            sentence += f" ({percent(level)} interval {interval})"
        if stated:
            places = (f"{name} is {coded.show_value(name, v)}" for name, v in stated.items())
            sentence += f", where {listing(places)}"
        table.append((comparison.term, sentence + ".", value, low, high, scale.unit))
    return Effects(table, columns=_COLUMNS)


def _quartiles(coded: CodedRows, column: str) -> list[float]:
    """The distinct quartiles or, where ties leave only one, the ends of the range."""
    quartiles = np.quantile(coded.numbers(column), [0.25, 0.5, 0.75], method="nearest")
    distinct = np.unique(quartiles).tolist()
    return distinct if len(distinct) > 1 else np.unique(coded.ranges[column]).tolist()


def _comparisons(coded: CodedRows, column: str, middle: Any) -> Iterator[_Comparison]:
    variables = coded.formula.using(column)
    term = " + ".join(map(str, variables))
    if factors := [variable for variable in variables if variable in coded.design.levels]:
        first, *others = coded.design.levels[factors[0]].categories
        for level in others:
            name = level_name(level)
            yield _Comparison(
                f"{factors[0]}[{name}]", column, first, level, name, level_name(first)
            )
        return
    transform = coded.transform(variables[0]) if len(variables) == 1 else None
    if transform and transform.log_unit:
        yield _Comparison(term, column, middle, middle * 1.01, f"1% more {column}")
    elif transform and transform.is_linear:
        step, subject = _step(coded, column)
        yield _Comparison(term, column, middle, middle + step, subject)
    else:
        quartiles = _quartiles(coded, column)
        for start, end in zip(quartiles, quartiles[1:] or quartiles, strict=False):
            ends = (coded.show_value(column, value) for value in (end, start))
            yield _Comparison(
                term, column, start, end, "{} at {} rather than {}".format(column, *ends)
            )


def _step(coded: CodedRows, column: str) -> tuple[float, str]:
    """One unit, unless the data span less: then the largest round step that they do span."""
    span = np.ptp(coded.ranges[column]) or 1.0
    if coded.is_date(column):
        unit = next((unit for unit, days in _DAYS.items() if days <= span), "second")
        return _DAYS[unit], f"{column} later by 1 {unit}"
    step = min(1.0, 10 ** np.floor(np.log10(span)))
    return step, f"{step:g} more {column}"


def _contexts(coded: CodedRows, column: str, n_comparisons: int) -> list[dict[str, Any]]:
    """Each combination of values of the columns that share a term with `column`."""
    shared = [term_columns(t) for t in coded.formula.terms if any(column in v.columns for v in t)]
    levels = {v.columns[0]: dtype.categories for v, dtype in coded.design.levels.items()}
    partners = {
        name: levels[name].tolist() if name in levels else _quartiles(coded, name)
        for name in dict.fromkeys(name for names in shared for name in names if name != column)
    }
    if n_comparisons * prod(map(len, partners.values())) > MAX_EFFECTS:
        raise FuncformError(
            f"{column} interacts with {listing(partners)}, which would take more than "
            f"{MAX_EFFECTS:,} sentences. Use plot_effect, or predict for the rows that you need."
        )
    return [dict(zip(partners, values, strict=True)) for values in product(*partners.values())]


def _sentence(scale: ResponseScale, comparison: _Comparison, value: float, digits: int) -> str:
    subject, baseline = comparison.subject, comparison.baseline
    if not np.isfinite(value):
        return f"The data cannot single out {subject}" + (f" from {baseline}" if baseline else "")
    name = scale.name if scale.is_uniform else f"median {scale.name}"
    size = scale.amount(abs(value), digits)
    if baseline is None:
        return f"{subject} goes with {size} {'less' if value < 0 else 'more'} {name}"
    side = "below" if value < 0 else "above"
    return f"{comparison.column} {subject} is {size} {side} {baseline} in {name}"
