"""A result beside the Python that computes it, so that the two are written together."""

from typing import Any, NamedTuple

import pandas as pd

from funcform.data.tables import get_column
from funcform.session.code import literal


class Coded(NamedTuple):
    value: Any
    code: str


def coded_column(table: pd.DataFrame, name: str, variable: str = "data") -> Coded:
    """A column of the table that a script calls `variable`."""
    return Coded(get_column(table, name), column_code(name, variable))


def column_code(name: str, variable: str = "data") -> str:
    return f"{variable}[{literal(name)}]"
