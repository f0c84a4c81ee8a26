"""Accept a user's table and find its columns by name."""

from collections.abc import Collection, Hashable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from funcform.abandoning import stop_if_unwanted
from funcform.data.aliases import Bools, Ints, Table
from funcform.errors import FuncformError, did_you_mean

SCREENED_ROWS = 5_000
_MOST_CELLS_COPIED = 1_000_000
_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3
_GOLDEN = (5**0.5 - 1) / 2


def as_frame(data: Table) -> pd.DataFrame:
    """A pandas frame of `data` with text column names. Later edits to `data` do not reach it.

    >>> as_frame(pd.DataFrame({2020: [1]})).columns.tolist()
    ['2020']
    """
    if isinstance(data, pd.DataFrame):
        frame = data.copy(deep=not _COPIES_ON_WRITE)
    elif isinstance(data, Mapping):
        try:
            frame = pd.DataFrame(dict(data))
        except (TypeError, ValueError) as error:
            raise FuncformError(
                f"cannot make a table of this mapping ({error}). Give each name a list of values, "
                "all of one length."
            ) from None
    elif hasattr(data, "to_pandas") and hasattr(data, "schema"):
        frame = _from_columnar(data)
    else:
        raise FuncformError(
            f"data must be a pandas, Polars or PyArrow table, not {type(data).__name__}. "
            "To load a file use read_table(path); to run a lazy query, its collect()."
        )
    if frame.columns.inferred_type != "string":
        frame.columns = pd.Index([str(name) for name in frame.columns])
    return frame


def as_rows(data: Table) -> pd.DataFrame:
    """As `as_frame`, but also taking one row, as a mapping or a Series, and a list of rows."""
    if isinstance(data, pd.Series):
        # A column of a table has the column's name; a row of one has its label.
        data = data.to_dict() if data.index.inferred_type == "string" else data.to_frame()
    if isinstance(data, Mapping) and not any(map(pd.api.types.is_list_like, data.values())):
        data = [{name: v[()] if isinstance(v, np.ndarray) else v for name, v in data.items()}]
    is_records = isinstance(data, list) and all(isinstance(row, Mapping) for row in data)
    return as_frame(pd.DataFrame(data) if is_records else data)


def _from_columnar(data: Any) -> pd.DataFrame:
    """A Polars or PyArrow table, with what pandas would misread or refuse put right."""
    kinds = {name: str(kind) for name, kind in getattr(data.schema, "items", tuple)()}
    if wide := {name: float for name, kind in kinds.items() if kind.endswith("Int128")}:
        data = data.cast(wide)
    frame = data.to_pandas()
    for name in (name for name, kind in kinds.items() if kind.startswith("Categorical")):
        # Polars orders these levels lexically, but hands them over in order of appearance.
        frame[name] = frame[name].cat.reorder_categories(sorted(frame[name].cat.categories))
    return frame


def with_own_copy(frame: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """A frame that no later change to an array under it can reach.

    Of a large table only the named columns are copied, since a model may use very few of them.
    """
    if frame.size <= _MOST_CELLS_COPIED or frame.shape[1] <= 1.5 * len(names):
        return frame.copy()
    frame = frame.copy(deep=False)
    for place in np.flatnonzero(frame.columns.isin(names)).tolist():
        frame.isetitem(place, frame.iloc[:, place].copy())
    return frame


def choose_rows(frame: pd.DataFrame, rows: Any) -> Bools:
    """Read a choice of rows: True or False for each, or the labels of those chosen."""
    given = as_series(list(rows) if isinstance(rows, set) else rows, "rows")
    if not pd.api.types.is_bool_dtype(given):
        if len(unknown := given[~given.isin(frame.index)]):
            raise FuncformError(
                f"the table has no row labelled {unknown.tolist()[0]!r}. Give labels from its "
                "index, or True or False for each row."
            )
        chosen = frame.index.isin(given)
    elif isinstance(rows, pd.Series) and not rows.index.equals(frame.index):
        return choose_rows(frame, rows.index[given.to_numpy(bool, na_value=False)])
    elif len(chosen := given.to_numpy(bool, na_value=False, copy=True)) != len(frame):
        raise FuncformError(
            f"rows has {len(chosen):,} values, but the table has {len(frame):,} rows. "
            "Give one a row."
        )
    if not chosen.any():
        raise FuncformError("rows keeps no row. Loosen the choice.")
    return chosen


def get_column(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    """The one column called `name` in a frame from `as_frame`."""
    stop_if_unwanted()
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
            is_polars = hasattr(values, "to_frame")
            values = (
                _from_columnar(values.to_frame()).iloc[:, 0] if is_polars else values.to_pandas()
            )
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


@lru_cache(maxsize=8)
def spread_rows(n_rows: int, most: int = SCREENED_ROWS) -> Ints:
    """Up to `most` positions spread over a table. Unlike a fixed stride, they follow no cycle.

    >>> spread_rows(100, 4).tolist()
    [0, 40, 55, 96]
    """
    if n_rows <= most:
        return np.arange(n_rows)
    starts = np.arange(most + 1) * n_rows // most
    return starts[:-1] + (np.arange(most) * _GOLDEN % 1 * np.diff(starts)).astype(np.intp)
