"""Read `at`: the values that a user has chosen for some of a fit's predictors."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from funcform.data.columns import as_numbers, level_name
from funcform.errors import FuncformError, did_you_mean
from funcform.formula.evaluation import evaluate
from funcform.model.coded_rows import CodedRows


def read_choices(coded: CodedRows, at: Mapping[str, Any] | None) -> dict[str, list[Any]]:
    """One value or several for each column: the fit's levels, or numbers and dates as floats."""
    if at is None:
        return {}
    if not isinstance(at, Mapping):
        raise FuncformError(f"at must map columns to values, as in {{'age': 40}}, not {at!r}.")
    chosen = {}
    for key, given in at.items():
        if (name := str(key)) not in coded.typical:
            coded.require_predictor(name)
        levels = _levels(coded, name)
        # A tuple may be one level, and not several.
        is_several = pd.api.types.is_list_like(given) and level_name(given) not in levels
        values = [_read(coded, name, each, levels) for each in (given if is_several else [given])]
        if not values:
            raise FuncformError(f"at gives no value for {name}. Give one, or leave it out.")
        chosen[name] = list(dict.fromkeys(values))
        if not levels:
            _require_defined(coded, name, values)
    return chosen


def read_point(coded: CodedRows, at: Mapping[str, Any] | None) -> dict[str, Any]:
    """A value for every predictor: the one chosen, or else its median or commonest level."""
    chosen = read_choices(coded, at)
    for name, values in chosen.items():
        if len(values) > 1:
            raise FuncformError(
                f"at gives {len(values)} values for {name}, which can be held at only one. "
                f"For a curve at each, use plot_effect with by={name!r}."
            )
    return coded.typical | {name: values[0] for name, values in chosen.items()}


def _require_defined(coded: CodedRows, name: str, values: list[float]) -> None:
    """Refuse a value at which a term has none, such as 0 under a logarithm."""
    for variable, value in product([*coded.formula.variables, *coded.formula.offsets], values):
        if variable.columns == (name,):
            computed = evaluate(variable, {name: np.array([value])}, coded.learned)
            if not np.isfinite(computed).all():
                shown = coded.show_value(name, value)
                raise FuncformError(f"{variable} has no value at {name} {shown}. Choose another.")


def _levels(coded: CodedRows, name: str) -> dict[str, Any]:
    factor = coded.design.factor_of(name)
    levels = coded.design.levels[factor].categories.tolist() if factor else []
    return {level_name(level): level for level in levels}


def _read(coded: CodedRows, name: str, value: Any, levels: Mapping[str, Any]) -> Any:
    if levels:
        if (text := level_name(value)) not in levels:
            raise FuncformError(
                f"the fit never saw {text!r} as a level of {name}. {did_you_mean(text, levels)}"
            )
        return levels[text]
    given = coded.with_fitted_kinds(pd.DataFrame({name: [value]}))
    if not np.isfinite(number := float(as_numbers(given[name])[0])):
        raise FuncformError(f"at needs a finite value for {name}, not {value!r}.")
    return number
