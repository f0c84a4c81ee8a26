import datetime
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import funcform as ff
from tests.session.helpers import assert_code_agrees, edit, run

BIG = 2**53
DAYS = pd.date_range("2024-01-17", periods=6)
HOURS = pd.date_range("2024-01-19 12:00", periods=6, freq="12h")
MONTHS = pd.period_range("2023-10", periods=6, freq="M")
DURATIONS = pd.to_timedelta([30, 60, 90, 120, 1440, 3000], unit="min")
TENTHS = [Decimal(n) / 10 for n in range(1, 7)]
THOUSANDS = [500, 1500, 2000, 2500, 3000, 3500]


@pytest.mark.parametrize(
    ("values", "rule", "value", "kept"),
    [
        (THOUSANDS, ">", "2,000", [3, 4, 5]),
        (THOUSANDS, ">=", " $2,000.00", [2, 3, 4, 5]),
        (THOUSANDS, "<", "2 000", [0, 1]),
        (THOUSANDS, "<=", "2e3", [0, 1, 2]),
        ([-2, -1, 0, 1, 2, 3], "<", "1,5", [0, 1, 2, 3]),
        ([-2, -1, 0, 1, 2, 3], ">", "−1", [2, 3, 4, 5]),
        ([1, 2, 3, np.inf, np.nan, 4], "<", np.inf, [0, 1, 2, 5]),
        ([1, 2, 3, 4, np.nan, 6], "present", None, [0, 1, 2, 3, 5]),
        (pd.array([1, 2, None, 4, 5, 6]), ">", 1, [1, 3, 4, 5]),
        (np.float32([0.1, 0.2, 0.3, 0.4, 0.5, 0.6]), "<=", "0.3", [0, 1, 2]),
        (THOUSANDS, "<= quantile", "50%", [0, 1, 2]),
        (BIG + np.arange(6), ">", BIG + 3, [4, 5]),
        (BIG + np.arange(6), "<=", f"{BIG + 1:,}", [0, 1]),
        (4 * BIG + np.arange(6), ">= quantile", 0.5, [3, 4, 5]),
        (BIG + np.arange(6), "in", [str(BIG + 1), BIG + 3], [1, 3]),
        (TENTHS, "<= quantile", 0.5, [0, 1, 2]),
        (TENTHS, ">=", "0.2", [1, 2, 3, 4, 5]),
        (TENTHS, "in", ["0.2", Decimal("0.4")], [1, 3]),
        (pd.array(TENTHS, pd.ArrowDtype(pa.decimal128(3, 1))), ">= quantile", 0.5, [3, 4, 5]),
        (DAYS, ">=", "20/01/2024", [3, 4, 5]),
        (DAYS, ">", "Jan 20, 2024", [4, 5]),
        (DAYS, "<", pd.Timestamp("2024-01-20"), [0, 1, 2]),
        (DAYS, "<=", 2024, [0, 1, 2, 3, 4, 5]),
        (DAYS, "<= quantile", 0.5, [0, 1, 2]),
        (DAYS, "not in", ["2024-01-18"], [0, 2, 3, 4, 5]),
        (DAYS.date, "<=", datetime.date(2024, 1, 19), [0, 1, 2]),
        (DAYS.date, ">= quantile", 0.5, [3, 4, 5]),
        (pd.array(DAYS.date, pd.ArrowDtype(pa.date32())), "<", "20.01.2024", [0, 1, 2]),
        (HOURS, "<=", "2024-01-20", [0, 1, 2]),
        (HOURS, "<=", "2024-01-20 00:00", [0, 1]),
        (HOURS.tz_localize("Asia/Tokyo"), ">", "2024-01-20", [3, 4, 5]),
        (HOURS.tz_localize("Asia/Tokyo"), ">=", "2024-01-20T03:00Z", [2, 3, 4, 5]),
        (pd.array(HOURS, pd.ArrowDtype(pa.timestamp("us"))), ">", "2024-01-20", [3, 4, 5]),
        (MONTHS, ">=", "2024-01", [3, 4, 5]),
        (MONTHS, "<=", "2023", [0, 1, 2]),
        (MONTHS, ">", pd.Period("2023-11"), [2, 3, 4, 5]),
        (MONTHS, ">=", "20/01/2024", [3, 4, 5]),
        (MONTHS, "<= quantile", 0.5, [0, 1, 2]),
        (MONTHS, "in", ["2023-10", "2024-01"], [0, 3]),
        (pd.period_range("2023Q3", periods=6, freq="Q-MAR"), ">", "2024Q1", [3, 4, 5]),
        (pd.period_range("2024-01-01", periods=6, freq="W"), "<", "2024-01-17", [0, 1]),
        (DURATIONS, ">", "90 min", [3, 4, 5]),
        (DURATIONS, ">=", "1:30", [2, 3, 4, 5]),
        (DURATIONS, "<", 1, [0, 1, 2, 3]),
        (DURATIONS, "<=", datetime.timedelta(days=1), [0, 1, 2, 3, 4]),
        (DURATIONS, "<= quantile", 0.5, [0, 1, 2]),
        (pd.Series(DURATIONS.to_pytimedelta(), dtype=object), ">", "2h", [4, 5]),
        ([1, "1", 2, "b", 1, None], "in", "1", [0, 1, 4]),
        ([1, "1", 2, "b", 1, None], "not in", 1, [2, 3, 5]),
        ([True, False] * 3, "in", "True", [0, 2, 4]),
    ],
    ids=lambda each: str(each) if isinstance(each, str | int | float) else "",
)
def test_a_filter_keeps_the_right_rows_here_in_code_and_when_resumed(
    six, values, rule, value, kept
):
    data = six.assign(v=values)
    editor = edit(data, "y", "work.json")
    editor.filter("v", rule, value)
    assert editor.data.index.tolist() == kept
    assert run(editor, data)["data"].index.tolist() == kept
    assert edit(data, "y", "work.json").data.index.tolist() == kept


@pytest.mark.parametrize(
    ("values", "rule", "value", "message"),
    [
        (THOUSANDS, ">", "many", "Give a number"),
        (THOUSANDS, ">", "", "Give a number"),
        (THOUSANDS, ">", np.nan, "Give a number"),
        (THOUSANDS, ">", 9000, "no row would be left"),
        (THOUSANDS, "<= quantile", 99, "between 0 and 1"),
        (THOUSANDS, "==", 1, "rule must be"),
        (DAYS, ">", "01/02/2024", "such as 2024-01-31"),
        (DAYS, ">", "2024-13", "such as 2024-01-31"),
        (DAYS, ">", "2024-01-20T03:00Z", "time zone"),
        (MONTHS, ">", "soon", "such as 2024-01-31"),
        (DURATIONS, ">", "long", "90 min"),
        (list("abcabc"), ">", 1, "is a factor"),
        (list("abcabc"), "in", "A", "Did you mean 'a'"),
    ],
)
def test_a_filter_that_cannot_be_read_is_refused(six, values, rule, value, message):
    editor = edit(six.assign(v=values), "y")
    with pytest.raises(ff.FuncformError, match=message):
        editor.filter("v", rule, value)
    assert (len(editor.data), editor.session.edits) == (6, ())


@pytest.mark.parametrize("dtype", [str, "category"])
def test_text_becomes_numbers_once_its_word_is_dropped(six, dtype):
    data = six.assign(v=pd.Series(["3", "1", "lost", "20", "1", "3"], dtype=dtype))
    editor = edit(data, "y")
    editor.relevel("v", ["lost", "3"])
    with pytest.raises(ff.FuncformError, match="holds 'lost'"):
        editor.set_kind("v", "numeric")
    editor.filter("v", "not in", "lost")
    editor.set_kind("v", "numeric")
    editor.filter("v", "<", 10)
    assert editor.data.v.tolist() == [3, 1, 1, 3]
    assert_code_agrees(editor, data)


def test_a_filter_reads_merged_levels(six):
    data = six.assign(v=["1", "2", "4", "4+", "3", "1"])
    editor = edit(data, "y")
    editor.merge("v", {"4": ["4", "4+"], "0": ["1"]})
    editor.filter("v", "not in", "0")
    editor.set_kind("v", "numeric")
    editor.filter("v", ">", 2)
    assert editor.data.v.tolist() == [4, 4, 3]
    assert_code_agrees(editor, data)


@pytest.mark.parametrize(("values", "kind"), [(DAYS, "date"), (DURATIONS, "numeric")])
def test_a_column_gets_its_own_kind_back(six, values, kind):
    editor = edit(six.assign(v=values), "y")
    editor.set_kind("v", "factor")
    assert editor.data.v.dtype == "category"
    editor.set_kind("v", kind)
    assert editor.data.v.tolist() == values.tolist()
    assert editor.data.v.dtype == values.dtype


def test_one_level_is_not_split_into_letters(six):
    editor = edit(six.assign(c=["a", "b", "ab"] * 2), "y")
    editor.relevel("c", "b")
    editor.relevel("c", "ab")
    assert editor.data.c.cat.categories.tolist() == ["ab", "b", "a"]
    with pytest.raises(ff.FuncformError, match="no level 'z'"):
        editor.relevel("c", "z")
    with pytest.raises(ff.FuncformError, match="no level 'z'"):
        editor.merge("c", {"new": ["a", "z"]})


@given(st.lists(st.lists(st.sampled_from("abcd"), min_size=1, max_size=3), max_size=5))
def test_orderings_that_are_joined_give_what_each_in_turn_would(orders):
    expected = pd.Series(list("abcd"), dtype="category")
    editor = edit(pd.DataFrame({"c": expected, "y": [1, 3, 2, 5]}), "y")
    for order in orders:
        editor.relevel("c", order)
        expected = ff.fct_relevel(expected, order)
    assert editor.data.c.cat.categories.tolist() == expected.cat.categories.tolist()


@pytest.mark.parametrize("index", [list("abcdef"), [7, 7, 8, 8, 9, 9], DAYS])
def test_a_row_is_left_out_whatever_the_labels(six, index):
    data = six.set_axis(index)
    editor = edit(data, "y")
    editor.filter("x", ">", 1)
    editor.leave_out(1)
    assert editor.data.x.tolist() == [2, 4, 5, 6]
    assert_code_agrees(editor, data)


def test_600_steps_are_taken_undone_and_resumed():
    data = pd.DataFrame({"x": range(700), "c": list("abcdefg") * 100, "y": np.cos(range(700))})
    editor = edit(data, "y", "work.json")
    for step in range(600):
        editor.filter("x", ">", step) if step % 4 else editor.relevel("c", "abcdefg"[1 + step % 6])
    editor.undo()
    resumed = edit(data, "y", "work.json")
    assert resumed.data.x.tolist() == list(range(599, 700))
    assert_code_agrees(resumed, data)
    assert editor.session_path.stat().st_size < 100_000


def test_edits_from_two_threads_all_take_effect():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 21))).add_prefix("v")
    editor = edit(data, "v0")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(editor.add, data.columns[1:]))
    assert len(editor.fit.coef) == 21
