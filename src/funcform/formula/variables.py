"""Compute a formula's variables from a table's columns."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from funcform.data.aliases import Bools, Floats
from funcform.data.columns import column_kind
from funcform.data.tables import describe_rows, get_column
from funcform.errors import FuncformError
from funcform.formula.expression import Call, Column, Expression, Number, is_call

MAX_DEGREE = 25

Learned: TypeAlias = dict[Expression, Any]
"""What `center`, `scale` and `poly` took from the fitted table, to be reused on new rows."""

_ARITHMETIC: dict[tuple[str, int], Any] = {
    ("+", 2): np.add,
    ("-", 2): np.subtract,
    ("*", 2): np.multiply,
    ("/", 2): np.divide,
    ("^", 2): lambda base, exponent: base**exponent,
    ("-", 1): np.negative,
    **{(name, 1): lambda values: values for name in ("", "I", "+")},
    **{(name, 1): getattr(np, name) for name in ("log", "log2", "log10", "log1p", "sqrt", "exp")},
}


def is_factor(variable: Expression, frame: pd.DataFrame) -> bool:
    """Whether the variable enters a model as one constant for each level."""
    if isinstance(variable, Column):
        return column_kind(get_column(frame, variable.name)) == "factor"
    return is_call(variable, "factor")


def factor_variable(table: pd.DataFrame, column: str) -> Expression:
    """A column as a formula's factor: itself or, if it holds numbers, `factor(column)`."""
    plain = Column(column)
    return plain if is_factor(plain, table) else Call("factor", (plain,))


def evaluate(variable: Expression, columns: Mapping[str, Floats], learned: Learned) -> Floats:
    """A numeric variable's values, not finite where undefined. `poly` gives one row a degree."""
    with np.errstate(all="ignore"):
        return _evaluate(variable, columns, learned)


def constant(expression: Expression) -> float:
    """The value of an expression that uses no column."""
    return float(evaluate(expression, {}, {}))


def width(variable: Expression) -> int:
    """How many columns of numbers a numeric variable stands for: one, or a polynomial's degree."""
    if not isinstance(variable, Call) or variable.function != "poly":
        return 1
    degree = constant(variable.options.get("degree", Number(1)))
    if not degree.is_integer() or not 1 <= degree <= MAX_DEGREE:
        raise FuncformError(
            f"the degree in {variable} must be a whole number from 1 to {MAX_DEGREE}."
        )
    return int(degree)


def _evaluate(node: Expression, columns: Mapping[str, Floats], learned: Learned) -> Any:
    if isinstance(node, Column):
        return columns[node.name]
    if isinstance(node, Number):
        return np.float64(node.value)
    values = [_evaluate(argument, columns, learned) for argument in node.arguments]
    if node.function == "poly":
        return _polynomial(node, values[0], learned)
    if node.function in ("center", "scale"):
        if node not in learned:
            finite = values[0][np.isfinite(values[0])]
            spread = finite.std(ddof=1) if node.function == "scale" and len(finite) > 1 else 1.0
            learned[node] = (finite.mean() if len(finite) else 0.0, spread)
        mean, spread = learned[node]
        return (values[0] - mean) / spread
    if "base" in node.options:
        return np.log(values[0]) / np.log(constant(node.options["base"]))
    return _ARITHMETIC[node.function, len(values)](*values)


def _polynomial(node: Call, values: Floats, learned: Learned) -> Floats:
    from formulaic.transforms import poly

    degree = width(node)
    if str(node.options.get("raw", "F")).startswith("T"):
        return np.array([values**power for power in range(1, degree + 1)])
    finite = np.isfinite(values)
    if node not in learned:
        if (distinct := len(pd.unique(values[finite]))) <= degree:
            raise FuncformError(
                f"{node} needs more than {degree} distinct values, but {node.arguments[0]} has "
                f"{distinct}. Lower the degree."
            )
        # Standardising first changes no result, and keeps timestamps from losing their digits.
        learned[node] = (values[finite].mean(), values[finite].std(), {})
    mean, spread, state = learned[node]
    standard = np.where(finite, (values - mean) / spread, np.nan)
    return np.ascontiguousarray(np.asarray(poly(standard, degree, _state=state)).T)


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
    for argument in variable.arguments:
        if error := explain_undefined(argument, columns, learned, used, labels):
            return error
    finite = np.atleast_2d(np.isfinite(evaluate(variable, columns, learned))).all(axis=0)
    if not (undefined := used & ~finite).any():
        return None
    rows, inner = describe_rows(undefined, labels), variable.arguments[0]
    if variable.function == "scale":
        return FuncformError(f"{variable} is undefined, because {inner} is constant. Drop it.")
    if variable.function in ("log", "log2", "log10") and len(variable.options) == 0:
        only_zeros = not (used & (evaluate(inner, columns, learned) < 0)).any()
        return FuncformError(
            f"{variable} needs positive values, but {inner} is 0 or less in {rows}. "
            f"Filter those rows{f', or use log1p({inner})' if only_zeros else ''}."
        )
    cause = {
        "sqrt": f"{inner} is negative",
        "log1p": f"{inner} is −1 or less",
        "exp": f"{inner} is too large",
        "/": f"{variable.arguments[-1]} is 0",
    }.get(variable.function, f"{inner} is out of its range")
    return FuncformError(
        f"{variable} has no finite value, because {cause} in {rows}. "
        "Filter those rows, or choose another transform."
    )
