"""Fit several models of one response to the rows that all of them can use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Bools, Floats, Ints, Table
from funcform.data.columns import as_weights
from funcform.data.tables import as_frame, get_column
from funcform.errors import FuncformError
from funcform.formula.parsing import Formula, parse_formula
from funcform.model.family import GAUSSIAN, Family
from funcform.model.fit import Fit
from funcform.model.responses import take_response
from funcform.model.spec import Spec
from funcform.text import counted, listing


@dataclass(frozen=True)
class _Model:
    """A formula and its table. A `Fit` keeps its own, where levels may have been merged."""

    text: str
    parsed: Formula
    table: pd.DataFrame
    family: Family
    places: Ints | None = None
    """Where each row of the data stands in `table`, or -1. None if they have the same rows."""
    fit: Fit | None = None

    def on_data(self, values: Any, absent: Any) -> Any:
        """Values for the rows of `table`, rearranged for those of the data."""
        return values if self.places is None else np.append(values, absent)[self.places]

    def fit_to(self, shared: Bools, weights: Floats | None) -> Fit:
        same_rows = self.places is None and self.fit and np.array_equal(self.fit.used, shared)
        if self.fit and same_rows and _same(self.fit.weights, weights):
            return self.fit
        rows = np.flatnonzero(shared) if self.places is None else self.places[shared]
        table = self.table if self.places is None and shared.all() else self.table.iloc[rows]
        return Fit(Spec(self.parsed, table, weights, family=self.family, text=self.text))


def fit_on_common_rows(
    formulas: Sequence[str | Fit], data: Table, weights: Any, family: str | None = None
) -> tuple[list[Fit], list[str]]:
    """The fits, and a note on any rows that were left out."""
    given = [each for each in formulas if isinstance(each, Fit)]
    if data is None and not given:
        raise FuncformError("formulas need data, as in compare(['y ~ x', 'y ~ x + z'], data).")
    table = given[0].spec.table if data is None else as_frame(data)
    models = [_read_model(each, table) for each in formulas]
    _require_one_response(models)
    models = _with_families(models, family)

    gaps: dict[str, Bools] = {}
    for model in models:
        for name in model.parsed.columns:
            missing = model.on_data(get_column(model.table, name).isna().to_numpy(), False)
            gaps[f"missing {name}"] = gaps.get(f"missing {name}", False) | missing
        if model.fit and model.fit.spec.rows is not None:
            gaps[f"not among the rows of {model.text}"] = model.on_data(~model.fit.spec.rows, False)
        if model.places is not None:
            gaps[f"not in the table of {model.text}"] = model.places < 0
    # Without weights of its own, the comparison takes those of the fits.
    carried = [
        None if m.fit.spec.weights is None else m.on_data(m.fit.spec.weights, np.nan)
        for m in models
        if m.fit
    ]
    choices = carried if weights is None and carried else [as_weights(weights, table)]
    if choices[0] is not None:
        gaps["weight 0 or missing"] = ~(choices[0] > 0)
    shared = ~np.logical_or.reduce(list(gaps.values()))
    reasons = listing((why for why, rows in gaps.items() if rows.any()), last="or")
    if not shared.any():
        why = f"each is {reasons}" if reasons else "the table has none"
        raise FuncformError(f"no row can be used by every model: {why}. Compare fewer models.")
    choices = [None if each is None else each[shared] for each in choices]
    if not all(_same(each, choices[0]) for each in choices):
        raise FuncformError("the fits have different weights. Give weights= to use for them all.")

    fits = [model.fit_to(shared, choices[0]) for model in models]
    if given:
        _require_same_values(fits)
    lost = len(table) - fits[0].n
    note = f"Compared on the {counted(fits[0].n, 'row')} that every model can use; "
    return fits, [f"{note}{counted(lost, 'row')} left out: {reasons}."] if lost else []


def _read_model(formula: str | Fit, table: pd.DataFrame) -> _Model:
    if not isinstance(formula, Fit):
        parsed = parse_formula(formula, table.columns)
        return _Model(formula.strip(), parsed, table, GAUSSIAN)
    places, own = None, formula.spec.table.index
    if not own.equals(table.index):
        if not own.is_unique:
            raise FuncformError(
                f"{formula.formula} was fitted to other rows, whose labels repeat, so they cannot "
                "be matched. Give its formula as text."
            )
        places = own.get_indexer(table.index)
    return _Model(
        formula.formula, formula.parsed, formula.spec.table, formula.spec.family, places, formula
    )


def _with_families(models: Sequence[_Model], family: str | None) -> list[_Model]:
    """Formulas take the family asked for, or the first fit's; among transforms, they mean `lm`."""
    first = next((model for model in models if model.fit), None)
    is_mixed = len({model.parsed.response for model in models}) > 1

    def family_of(model: _Model) -> Family:
        response, asked = model.parsed.response, family or (GAUSSIAN if is_mixed else None)
        if not family and first and first.parsed.response == response:
            asked = first.family
        return take_response(response, model.table, asked).family

    return [model if model.fit else replace(model, family=family_of(model)) for model in models]


def _require_one_response(models: Sequence[_Model]) -> None:
    responses = {frozenset(m.parsed.response.columns): m.parsed.response for m in models}
    if len(responses) > 1:
        raise FuncformError(
            f"the models have different responses, {listing(responses.values())}, so their errors "
            "cannot be compared. Give models of one column, transformed or not."
        )


def _require_same_values(fits: Sequence[Fit]) -> None:
    for name in fits[0].parsed.response.columns:
        first, *others = (fit.response.columns(fit.spec.table)[name][fit.used] for fit in fits)
        if not all(np.array_equal(first, other) for other in others):
            raise FuncformError(
                f"the models have different responses: {name} differs between their tables. "
                "Give their formulas as text, with one table."
            )


def _same(first: Floats | None, second: Floats | None) -> bool:
    return first is second if first is None or second is None else np.array_equal(first, second)
