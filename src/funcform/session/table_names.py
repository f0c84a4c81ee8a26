"""How generated code reaches a table: by its name in the notebook, or as a checked `df`."""

import textwrap
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pandas as pd
from IPython.core.getipython import get_ipython

from funcform.data.checksums import checksum
from funcform.data.tables import as_frame
from funcform.errors import FuncformError
from funcform.session.code import Name, call, is_plain_frame


def table_code(
    table: pd.DataFrame, columns: Sequence[str], steps: Sequence[str]
) -> tuple[list[str], Name]:
    """Statements that copy the table and take `steps` on it, and what they call the result.

    Steps change `data`. `columns` are those that the script reads.
    """
    columns = [name for name in dict.fromkeys(columns) if name in table.columns]
    digest = checksum(table, columns)
    if (found := _find_in_notebook(table, columns, digest)) is None:
        checked = call("data = ff.same_table", Name("df"), columns, len(table), digest)
        return ["# df must be the table that the explorer showed.", checked, *steps], Name("data")
    name, value = found
    copy = f"{name}.copy()" if is_plain_frame(value) else f"ff.as_frame({name})"
    if name != "data":
        return [f"data = {copy}", *steps], Name("data")
    if not steps:
        return [], Name("data")
    # Inside a function the steps leave the user's own `data` as it is.
    body = textwrap.indent("\n".join([*steps, "return data"]), "    ")
    return [f"def prepared(data):\n    data = {copy}\n{body}"], Name("prepared(data)")


def _find_in_notebook(
    table: pd.DataFrame, columns: Sequence[str], digest: str
) -> tuple[str, Any] | None:
    """A variable that holds the same rows now. `data`, which our scripts assign, comes last."""
    shell = get_ipython()
    variables = list(shell.user_ns.items()) if shell else []
    tables = [
        (name, value)
        for name, value in variables
        if not name.startswith("_") and name.isidentifier() and _has_rows(value, len(table))
    ]
    tables.sort(key=lambda each: (each[0] == "data", each[1].shape != table.shape))
    for name, value in tables:
        with suppress(FuncformError):
            frame = as_frame(value)
            # A checksum passes over types and the order of levels, which change a fit.
            is_alike = checksum(frame, columns) == digest
            if is_alike and all(_coding(frame[c]) == _coding(table[c]) for c in columns):
                return name, value
    return None


def _has_rows(value: Any, n_rows: int) -> bool:
    """Asks the type, since any attribute of a lazy or remote object may set off work."""
    kind = type(value)
    is_table = issubclass(kind, pd.DataFrame) or (
        kind.__module__.startswith(("polars", "pyarrow"))
        and kind.__name__ in ("DataFrame", "Table")
    )
    return is_table and len(value) == n_rows


def _coding(column: pd.Series) -> object:
    dtype = column.dtype
    is_factor = isinstance(dtype, pd.CategoricalDtype)
    return (dtype.categories.tolist(), dtype.ordered) if is_factor else str(dtype)
