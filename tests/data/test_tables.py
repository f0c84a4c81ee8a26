import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from funcform import FuncformError
from funcform.data.tables import as_frame, as_series, get_column

COLUMNS = {"x": [1.5, 2.5], "g": ["b", "a"]}


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch, dict])
def test_any_table_becomes_the_same_frame(make):
    pd.testing.assert_frame_equal(as_frame(make(COLUMNS)), pd.DataFrame(COLUMNS))


def test_a_polars_enum_keeps_its_order():
    table = pl.DataFrame({"g": pl.Series(["lo", "hi"], dtype=pl.Enum(["lo", "mid", "hi"]))})
    assert as_frame(table).g.cat.categories.tolist() == ["lo", "mid", "hi"]


def test_the_frame_and_the_users_table_do_not_change_each_other():
    table = pd.DataFrame({2020: [1, 2]})
    frame = as_frame(table)
    table.loc[0, 2020] = 9
    assert table.columns.tolist() == [2020]
    assert get_column(frame, 2020).tolist() == [1, 2]


@pytest.mark.parametrize("data", ["sales.csv", None, pl.LazyFrame(COLUMNS)])
def test_what_is_not_a_table_is_refused(data):
    with pytest.raises(FuncformError, match="must be a pandas, Polars or PyArrow table"):
        as_frame(data)


def test_a_misspelt_or_repeated_name_is_refused():
    frame = pd.DataFrame([[1, 2, 3]], columns=["carat", "x", "x"])
    with pytest.raises(FuncformError, match="Did you mean 'carat'"):
        get_column(frame, "Carat")
    with pytest.raises(FuncformError, match="2 columns are named 'x'"):
        get_column(frame, "x")


@pytest.mark.parametrize("make", [list, pd.Series, pl.Series, pa.array, pd.Index])
def test_any_column_becomes_a_series(make):
    assert as_series(make([1, 2]), "x").tolist() == [1, 2]


@pytest.mark.parametrize("values", [3, "carat", [[1, 2]]])
def test_what_is_not_one_column_is_refused(values):
    with pytest.raises(FuncformError, match="x must be one column"):
        as_series(values, "x")
