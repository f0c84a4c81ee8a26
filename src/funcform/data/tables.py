"""Accept a user's table and find its columns by name."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Bools, Table
from funcform.errors import FuncformError, did_you_mean


def as_frame(data: Table) -> pd.DataFrame:
    """A pandas frame of `data` with text column names. Later edits to `data` do not reach it.

    >>> as_frame(pd.DataFrame({2020: [1]})).columns.tolist()
    ['2020']
    """
    if isinstance(data, pd.DataFrame):
        frame = data.copy(deep=False)
    elif isinstance(data, dict):
        frame = pd.DataFrame(data)
    elif hasattr(data, "to_pandas") and hasattr(data, "schema"):
        frame = data.to_pandas()
    else:
        raise FuncformError(
            f"data must be a pandas, Polars or PyArrow table, not {type(data).__name__}. "
            "To load a file use read_table(path); to run a lazy query, its collect()."
        )
    if frame.columns.inferred_type != "string":
        frame.columns = pd.Index([str(name) for name in frame.columns])
    return frame


def get_column(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    """The one column called `name` in a frame from `as_frame`."""
    name = str(name)
    if name not in frame.columns:
        raise FuncformError(f"no column named {name!r}. {did_you_mean(name, frame.columns)}")
    column = frame[name]
    if isinstance(column, pd.DataFrame):
        raise FuncformError(
            f"{column.shape[1]} columns are named {name!r}. Rename or drop all but one."
        )
    return column


def as_series(values: Any, name: str) -> pd.Series:
    """A pandas Series of any one-dimensional input, called `name` if it has no name."""
    if not isinstance(values, pd.Series):
        if hasattr(values, "to_pandas"):
            values = values.to_pandas()
        if np.ndim(values) != 1:
            raise FuncformError(f"{name} must be one column of values, such as a Series or a list.")
        values = pd.Series(values, copy=False)
    return values.rename(name) if values.name is None else values


def describe_rows(flagged: Bools, labels: pd.Index) -> str:
    """Say how many rows are flagged, and which comes first.

    >>> describe_rows(np.array([False, True, True]), pd.RangeIndex(3))
    '2 of 3 rows (first: row 1)'
    """
    first = labels[int(np.argmax(flagged))]
    return f"{np.count_nonzero(flagged):,} of {len(flagged):,} rows (first: row {first})"
