"""Compute a formula's variables from a table's columns."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from funcform.data.aliases import Bools, Floats
from funcform.data.columns import column_kind
from funcform.data.tables import describe_rows, get_column
from funcform.errors import FuncformError
from funcform.formula.expression import Call, Column, Expression, Number, call
from funcform.formula.functions import Settings, function_of, gives_levels, inputs_of, options_of
from funcform.formula.powers import LOG

Learned: TypeAlias = dict[Expression, Settings]
"""What functions such as `scale` took from the fitted table, to be reused on new rows."""


def is_factor(variable: Expression, column: pd.Series) -> bool:
    """Whether a variable of this column enters a model as one constant for each level."""
    if isinstance(variable, Column):
        return column_kind(column) == "factor"
    return gives_levels(variable)


def factor_variable(table: pd.DataFrame, column: str) -> Expression:
    """A column as a formula's factor: itself or, if it holds numbers, `factor(column)`."""
    plain = Column(column)
    return plain if is_factor(plain, get_column(table, column)) else call("factor", plain)


def evaluate(variable: Expression, columns: Mapping[str, Floats], learned: Learned) -> Floats:
    """A numeric variable's values, not finite where undefined. A basis gives one row a column."""
    with np.errstate(all="ignore"):
        return _evaluate(variable, columns, learned)


def constant(expression: Expression) -> Any:
    """The value of an expression that uses no column."""
    return expression.value if isinstance(expression, Number) else evaluate(expression, {}, {})


def settings_of(node: Call, learned: Learned) -> Settings:
    """What a call learned or, failing that, its options' values."""
    return learned.get(node) or {name: constant(each) for name, each in options_of(node).items()}


def width(variable: Expression) -> int:
    """How many columns of numbers a numeric variable stands for."""
    if isinstance(variable, Call) and (count := function_of(variable).width):
        return _on_behalf_of(variable, count)
    return 1


def _evaluate(node: Expression, columns: Mapping[str, Floats], learned: Learned) -> Any:
    if isinstance(node, Column):
        return columns[node.name]
    if isinstance(node, Number):
        return np.float64(node.value)
    function, values = function_of(node), [_evaluate(a, columns, learned) for a in inputs_of(node)]
    if function.learn and node not in learned:
        learned[node] = _on_behalf_of(node, function.learn, values[0][np.isfinite(values[0])])
    return function.compute(*values, **settings_of(node, learned))


def _on_behalf_of(node: Call, action: Callable[..., Any], *inputs: Floats) -> Any:
    """Run part of a function with the call's options, and name the call in any refusal."""
    try:
        return action(*inputs, **settings_of(node, {}))
    except FuncformError as error:
        raise FuncformError(f"{node} {error}") from None


def explain_undefined(
    variable: Expression,
    columns: Mapping[str, Floats],
    learned: Learned,
    used: Bools,
    labels: pd.Index,
) -> FuncformError | None:
    """The error for the innermost step of `variable` that has no value in a row that is used."""
    if not isinstance(variable, Call):
        return None
    function, inputs = function_of(variable), inputs_of(variable)
    for argument in inputs:
        if error := explain_undefined(argument, columns, learned, used, labels):
            return error
    finite = np.atleast_2d(np.isfinite(evaluate(variable, columns, learned))).all(axis=0)
    if not (undefined := used & ~finite).any():
        return None
    rows, inner = describe_rows(undefined, labels), inputs[0]
    with np.errstate(all="ignore"):
        steps = function.steps(**settings_of(variable, learned)) if function.steps else []
    least = np.broadcast_to(evaluate(inner, columns, learned), len(used))[undefined].min()
    if steps[:1] == [LOG] and least <= 0:
        return FuncformError(
            f"{variable} needs positive values, but {inner} is 0 or less in {rows}. "
            f"Filter those rows{f', or use log1p({inner})' if least == 0 else ''}."
        )
    return FuncformError(
        f"{variable} has no finite value, because {function.undefined.format(*inputs)} in {rows}. "
        "Filter those rows, or choose another transform."
    )
