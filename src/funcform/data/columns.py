"""Decide what kind a column is, and read it as numbers or as a factor."""

import datetime
from collections.abc import Hashable
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from pandas.api import types

from funcform.data.aliases import Floats, Ints
from funcform.data.tables import as_series, describe_rows, get_column
from funcform.errors import FuncformError

Kind: TypeAlias = Literal["numeric", "date", "factor"]

_NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal"}
_DATES = {"date", "datetime", "datetime64"}
_DURATIONS = {"timedelta", "timedelta64"}
_DAY = pd.Timedelta(days=1)

_GLANCE = 2_000
MAX_LEVELS = 2_000


def _content(column: pd.Series) -> str:
    """pandas' name for what the column holds, looking inside Arrow and object columns."""
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.type is Decimal:
        return "decimal"
    if column.dtype.kind in "Mm":
        return "datetime" if column.dtype.kind == "M" else "timedelta"
    content = types.infer_dtype(column, skipna=True)
    if content in ("mixed", "mixed-integer"):
        present = column.dropna()
        if all(isinstance(value, Real | Decimal) for value in present):
            return "floating"
        if all(isinstance(value, datetime.date) for value in present):
            return "date"
    return content


def column_kind(column: pd.Series) -> Kind:
    """Text, booleans and categories are factors; durations count as numbers of days.

    >>> column_kind(pd.Series([1.5])), column_kind(pd.Series(["1.5"]))
    ('numeric', 'factor')
    """
    content = _content(column)
    if content in _NUMERIC | _DURATIONS:
        return "numeric"
    return "date" if content in _DATES or content == "period" else "factor"


def is_boolean(column: pd.Series) -> bool:
    """Whether the column holds True and False, which serve as a factor or as 1 and 0."""
    return _content(column) == "boolean"


def as_numbers(values: Any, name: str = "values") -> Floats:
    """Read values as floats, with NaN where one is missing. Dates become days since 1970.

    The result may share memory with `values`: never write to it.
    """
    column = as_series(values, name)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiub":
        return column.to_numpy(dtype=np.float64)
    content = _content(column)
    if content == "period":
        column, content = pd.Series(pd.PeriodIndex(column).to_timestamp()), "date"
    if content in _DATES:
        column = (pd.to_datetime(column, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")) / _DAY
    elif content in _DURATIONS:
        column = pd.to_timedelta(column) / _DAY
    elif content not in _NUMERIC | {"boolean"} and column.notna().any():
        raise FuncformError(
            f"{column.name} must be numeric here, but it is a factor, with values such as "
            f"{str(column.dropna().iloc[0])!r}. If they stand for numbers, convert them with "
            "pandas.to_numeric."
        )
    try:
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    except OverflowError:
        # Python's whole numbers can pass the largest float, where Decimal gives infinity.
        return as_numbers(column.map(lambda v: Decimal(v) if isinstance(v, int) else v))


def finite_numbers(values: Any, name: str = "values", weights: Floats | None = None) -> Floats:
    """As `as_numbers`, refusing a column with no value, or infinite in a row that has weight.

    In any other row, infinity is read as missing.
    """
    column = as_series(values, name)
    numbers = as_numbers(column)
    if len(numbers) and np.isfinite(numbers).all():
        return numbers
    if (infinite := np.isinf(numbers) & (True if weights is None else weights > 0)).any():
        raise FuncformError(
            f"{column.name} is infinite in {describe_rows(infinite, column.index)}. "
            "Filter those rows, or replace the values with NaN."
        )
    require_values(column)
    return numbers if weights is None else np.where(np.isinf(numbers), np.nan, numbers)


def largest_size(values: Floats) -> float:
    """The largest absolute value, or NaN if any is missing or there is none."""
    return max(values.max(), -values.min()) if values.size else np.nan


def require_values(column: pd.Series) -> None:
    """Refuse a column with no rows, or with every value missing."""
    if column.empty:
        raise FuncformError(f"{column.name} has no rows. Check the filters that made the table.")
    if pd.isna(column.array[:1])[0] and column.isna().all():
        raise FuncformError(f"{column.name} is missing in every row. Leave that column out.")


def as_factor(values: Any, name: str = "values") -> pd.Categorical:
    """Read values as a factor. Text levels go in alphabetical order, whatever their case.

    >>> as_factor(["b", "C", "a"]).categories.tolist()
    ['a', 'b', 'C']
    """
    column = as_series(values, name)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array
    codes, found = factorized(column)
    levels = found.tolist()
    if column_kind(column) == "factor":
        names = [str(level) for level in levels]
        if len(set(names)) < len(names):
            # Values that read alike, such as 1 and "1", are one level.
            return as_factor(column.astype("str").where(codes >= 0))
        order = sorted(range(len(names)), key=lambda i: (names[i].casefold(), names[i].swapcase()))
    else:
        order = found.argsort().tolist()
    in_order = pd.Index([levels[i] for i in order], tupleize_cols=False)
    return recoded(codes, np.argsort(order), in_order)


def factorized(column: pd.Series) -> tuple[Ints, pd.Index]:
    """A code for each row, -1 where it is missing, and the distinct values as they first appear."""
    if column.dtype.kind == "f" and column.dtype.itemsize == 2:
        # Neither pandas nor Arrow can index or sort half-precision floats.
        column = column.astype(np.float32)
    try:
        return pd.factorize(column)
    except (TypeError, NotImplementedError, OverflowError):
        raise FuncformError(
            f"{column.name} holds lists or other odd values. Give it one plain value a row."
        ) from None


def recoded(
    codes: Ints, new_codes: Ints, levels: pd.Index, ordered: bool = False
) -> pd.Categorical:
    """A factor in which each old code gives way to its entry in `new_codes`."""
    # One slot more than there are levels, so that the missing code, -1, maps to itself.
    lookup = np.append(new_codes, -1).astype(np.min_scalar_type(-len(levels) - 1))
    return pd.Categorical.from_codes(lookup.take(codes), levels, ordered, validate=False)


def as_predictor_factor(column: pd.Series) -> pd.Categorical:
    """As `as_factor`, without unused levels, and refusing more than a model or plot can use."""
    require_values(column)
    if column.dtype.kind == "c":
        raise FuncformError(f"{column.name} holds complex numbers. Use their real part or size.")
    # Some rows of an identifier give it away, long before all of it could be sorted.
    if (step := len(column) // (5 * MAX_LEVELS)) > 5:
        sample = column.iloc[::step]
        if sample.notna().any():
            as_predictor_factor(sample)
    factor = drop_unused_levels(as_factor(column))
    if len(factor.categories) > MAX_LEVELS:
        raise FuncformError(
            f"{column.name} has more than {MAX_LEVELS:,} levels, the limit for a factor. Leave it "
            "out if it is an identifier, or keep its commonest levels with fct_lump."
        )
    return factor


def drop_unused_levels(factor: pd.Categorical) -> pd.Categorical:
    """The factor with only the levels that occur. Unlike pandas' method, this does not sort."""
    used = np.zeros(len(factor.categories) + 1, dtype=bool)
    # A few rows usually show every level.
    for codes in (factor.codes[:: len(factor) // _GLANCE + 1], factor.codes):
        used[codes] = True
        if used[:-1].all():
            return factor
    return factor.set_categories(factor.categories[used[:-1]])


def level_name(level: Hashable) -> str:
    """A level as text. Whole numbers lose the ".0" that a missing value gives their column.

    >>> level_name(4.0), level_name("4.0")
    ('4', '4.0')
    """
    if isinstance(level, float) and level.is_integer():
        return str(int(level))
    return str(level).removesuffix(" 00:00:00") if isinstance(level, pd.Timestamp) else str(level)


def show_date(days: float) -> str:
    """A number from `as_numbers` as the date that it was.

    >>> show_date(18262.0), show_date(18262.25)
    ('2020-01-01', '2020-01-01 06:00:00')
    """
    return level_name(pd.Timestamp(round(days * 86_400), unit="s"))


def weights_name(weights: Any) -> str | None:
    """The column that `weights` names, or None if they are given as numbers or not at all."""
    return str(weights) if isinstance(weights, str | int) else None


def as_weights(weights: Any, frame: pd.DataFrame) -> Floats | None:
    """Read weights, given as a column's name or as one number a row. NaN marks a missing one."""
    if weights is None:
        return None
    named = weights_name(weights) is not None
    column = get_column(frame, weights) if named else as_series(weights, "weights")
    if len(column) != len(frame):
        raise FuncformError(
            f"weights has {len(column):,} values, but the data has {len(frame):,} rows. "
            "Give one weight a row."
        )
    if isinstance(weights, pd.Series) and same_labels_reordered(column.index, frame.index):
        column = column.reindex(frame.index)
    numbers = finite_numbers(column)
    if (negative := numbers < 0).any():
        raise FuncformError(
            f"weights must be 0 or more, but are negative in "
            f"{describe_rows(negative, frame.index)}. Correct or filter those rows."
        )
    if not (numbers > 0).any():
        raise FuncformError("every weight is 0. Give at least some rows a positive weight.")
    return numbers.copy()


def same_labels_reordered(first: pd.Index, second: pd.Index) -> bool:
    """Whether two indexes of one length label the same rows, but in another order."""
    return not first.equals(second) and second.is_unique and bool(second.isin(first).all())
