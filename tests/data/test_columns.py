import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from funcform import FuncformError
from funcform.data.columns import as_factor, as_numbers, as_weights, column_kind, finite_numbers
from funcform.data.tables import as_series

DECIMALS = [Decimal(1), None, Decimal(3)]
DAYS = [datetime.date(1970, 1, 2), None, datetime.date(1970, 1, 4)]
NUMBERS = {
    "nullable": pd.Series([1, None, 3], dtype="Int64"),
    "Arrow-backed": pd.Series([1, None, 3], dtype="int32[pyarrow]"),
    "objects": pd.Series([1, pd.NA, 3.0], dtype=object),
    "Decimal": pd.Series(DECIMALS),
    "Decimal and int": pd.Series([Decimal(1), None, 3]),
    "Arrow decimal": pd.Series(DECIMALS, dtype=pd.ArrowDtype(pa.decimal128(5, 2))),
    "Polars decimal": pl.Series(DECIMALS),
    "PyArrow": pa.chunked_array([[1, None], [3]]),
    "durations": pd.Series(pd.to_timedelta([24, None, 72], unit="h")),
}
DATES = {
    "date objects": pd.Series(DAYS),
    "seconds": pd.Series(DAYS, dtype="datetime64[s]"),
    "zoned": pd.Series(pd.to_datetime(DAYS, utc=True)).dt.tz_convert("Asia/Tokyo"),
    "periods": pd.Series(pd.to_datetime(DAYS)).dt.to_period("D"),
    "Arrow-backed": pd.Series(DAYS, dtype="date32[pyarrow]"),
    "Polars": pl.Series(DAYS),
}


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        pytest.param(kind, values, id=f"{kind}, {name}")
        for kind, columns in {"numeric": NUMBERS, "date": DATES}.items()
        for name, values in columns.items()
    ],
)
def test_numbers_and_dates_of_any_storage_become_floats(kind, values):
    assert column_kind(as_series(values, "x")) == kind
    assert_array_equal(as_numbers(values), [1, np.nan, 3])


@pytest.mark.parametrize("dtype", [object, "boolean", "bool[pyarrow]"])
def test_booleans_are_a_factor_that_can_serve_as_numbers(dtype):
    column = pd.Series([True, None, False], dtype=dtype)
    assert column_kind(column) == "factor"
    assert as_factor(column).categories.tolist() == [False, True]
    assert_array_equal(as_numbers(column), [1, np.nan, 0])


@pytest.mark.parametrize("dtype", [object, "str", "string", pd.ArrowDtype(pa.string())])
def test_text_is_a_factor_in_alphabetical_order_whatever_its_case(dtype):
    factor = as_factor(pd.Series(["b", None, "C", "a", "10"], dtype=dtype))
    assert factor.categories.tolist() == ["10", "a", "b", "C"]
    assert factor.codes.tolist() == [2, -1, 3, 1, 0]


@pytest.mark.parametrize("count", [127, 128, 129, 40_000])
def test_numeric_levels_are_in_numeric_order_however_many(count):
    assert_array_equal(as_factor(np.arange(count)[::-1]).codes, np.arange(count)[::-1])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["1", "2"], "x must be numeric"),
        ([1, np.inf], r"infinite in 1 of 2 rows \(first: row 1\)"),
        ([None, None], "missing in every row"),
        ([], "no rows"),
    ],
)
def test_unusable_numbers_are_refused_with_the_cause(values, message):
    with pytest.raises(FuncformError, match=message):
        finite_numbers(values, "x")


def test_weights_are_a_name_an_array_or_a_series_matched_by_label():
    frame = pd.DataFrame({"w": [2, 0, 1]})
    for weights in ("w", [2, 0, 1], frame.w.sort_values()):
        assert_array_equal(as_weights(weights, frame), [2, 0, 1])


@pytest.mark.parametrize(
    ("weights", "message"), [([1], "1 values?"), ([1, -1], "negative"), ([0, 0], "every weight")]
)
def test_unusable_weights_are_refused(weights, message):
    with pytest.raises(FuncformError, match=message):
        as_weights(weights, pd.DataFrame({"x": [1, 2]}))


@pytest.mark.parametrize("dtype", ["float16", "halffloat[pyarrow]"])
def test_half_precision_numbers_serve_as_a_factor(dtype):
    factor = as_factor(pd.Series(np.array([2, 0.5, np.nan, 2], dtype="float16")).astype(dtype))
    assert (factor.categories.tolist(), factor.codes.tolist()) == ([0.5, 2], [1, 0, -1, 1])
