import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas import Timedelta, Timestamp

from funcform import FuncformError, FuncformWarning

MANY = [f"{number}.5" for number in range(3000)]


@pytest.mark.parametrize(
    ("cells", "sep", "numbers"),
    [
        (["1,234.5", "12", "1,000,000"], ",", [1234.5, 12, 1e6]),
        (["1,200", "15"], ",", [1200, 15]),
        (["12,34,567", "15"], ",", [1234567, 15]),
        (["1,5", "2,25"], ",", [1.5, 2.25]),
        (["1.234,5", "1.200"], ";", [1234.5, 1200]),
        (["1\u202f234,5", "1 200"], ";", [1234.5, 1200]),
        (["1'234.5", "0.125"], ";", [1234.5, 0.125]),
        (["1.234", "2.345"], "\t", [1.234, 2.345]),
        (["−1.5", "(2)", "3-", "+4", "１２", "1E+3"], ",", [-1.5, -2, -3, 4, 12, 1000]),
        (["$1,200", "-$5", "($7)"], ",", [1200, -5, -7]),
        (["12,5 %", "3%"], ";", [12.5, 3]),
        (["1", "NA", "?", "-", "#DIV/0!", "inf"], ",", [1, None, None, None, None, math.inf]),
    ],
)
def test_numbers_are_read_as_people_write_them(read, cells, sep, numbers):
    text = "\n".join([f"label{sep}x", *(f'row{sep}"{cell}"' for cell in cells)])
    assert read(text)["x"] == numbers


def test_every_float_is_read_exactly(read_cells):
    @given(st.lists(st.floats(allow_nan=False), min_size=1))
    def check(numbers):
        assert read_cells(*map(repr, numbers)) == numbers

    check()


@pytest.mark.parametrize(("cell", "sep"), [("1.200", ";"), ("1,200", ";"), ("1,200", "\t")])
def test_a_mark_that_could_be_either_is_refused_until_named(read_cells, cell, sep):
    with pytest.raises(FuncformError, match=f"column 'x', '{cell}' on line 3 .*decimal="):
        read_cells("7", cell, sep=sep)
    assert read_cells("7", cell, sep=sep, decimal=cell[1]) == [7, 1.2]


def test_another_column_can_settle_the_decimal_mark(read):
    assert read("a;b\n1.200;0,5")["a"] == [1200]
    assert read("a;b\n1.200;0.5")["a"] == [1.2]


@pytest.mark.parametrize(
    "cells",
    [
        ["01067", "80331"],
        ["01", "02", "2A"],
        [*map(str, range(3000)), "007"],
        ["9007199254740993", "1"],
        ["123456789012345678901234567890", "1"],
        ["0x1F", "0x20"],
        ["None", "Some", "-", "?"],
        ["$5-$9", "$$", "<b>x</b>"],
        ["1.2.10", "1.3.11"],
        ["12:30", "13:45"],
        ["true", "false", "maybe"],
    ],
    ids=lambda cells: cells[-1],
)
def test_codes_and_levels_stay_as_typed(read_cells, cells):
    assert read_cells(*cells) == cells


def test_levels_that_look_the_same_are_the_same(read_cells):
    assert set(read_cells("é a", "e\u0301 a", " é\xa0a ")) == {"é a"}


def test_true_and_false_are_read_in_any_case(read_cells):
    assert read_cells("TRUE", "false", "") == [True, False, None]


@pytest.mark.parametrize("word", ["refused", "10²", "<0.5"])
def test_a_few_words_among_numbers_become_missing_and_are_reported(read_cells, word):
    with pytest.warns(FuncformWarning, match=f"'{word}' on line 3002.*read as missing"):
        assert read_cells(*MANY, word)[-2:] == [2999.5, None]
    assert read_cells(*MANY, word, missing=word)[-2:] == [2999.5, None]
    assert read_cells(*MANY, word, text="x")[-2:] == ["2999.5", word]


@pytest.mark.parametrize(
    "cells",
    [
        [*MANY, *["unknown"] * 4000],
        ["1", "2", "3"] * 20 + ["4+"],
        [f"{number} kg" for number in range(20)],
        [f"{'$€'[number % 2]}{number}" for number in range(20)],
    ],
    ids=lambda cells: cells[-1],
)
def test_numbers_never_become_text_silently(read_cells, cells):
    with pytest.warns(FuncformWarning, match="looks like numbers.*kept as text"):
        assert read_cells(*cells) == cells


def test_a_rare_number_among_dashes_is_found(read_cells):
    assert read_cells(*["-"] * 100, "2.5", *["-"] * 3000)[100] == 2.5


def test_options_can_add_a_missing_code_and_keep_na_as_a_level(read_cells):
    assert read_cells("1", "-999", missing=[-999]) == [1, None]
    assert read_cells("EU", "NA") == ["EU", None]
    assert read_cells("EU", "NA", text=["x"]) == ["EU", "NA"]


@pytest.mark.parametrize(
    "form",
    [
        *["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%d-%m-%Y"],
        *["%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%d %B %Y", "%Y-%m-%dT%H:%M:%S.%f"],
        *["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%Y-%m-%d %H:%M%z"],
    ],
)
def test_dates_are_read_in_their_common_spellings(read_cells, form):
    clock, zone = ("15:04" if "%M" in form else ""), ("+02:00" if "%z" in form else "")
    dates = [Timestamp(f"{day} {clock}{zone}") for day in ("2024-01-02", "2023-12-31")]
    assert read_cells(*(date.strftime(form) for date in dates), "-") == [*dates, None]


def test_a_date_that_could_be_either_is_refused_until_the_order_is_named(read_cells):
    cells = ["01/01/2024", "01/01/2024", "01/02/2024"]
    with pytest.raises(FuncformError, match=r"'01/02/2024' on line 4 .*dayfirst="):
        read_cells(*cells)
    assert read_cells(*cells, dayfirst=True)[2] == Timestamp("2024-02-01")
    assert read_cells(*cells, dayfirst=False)[2] == Timestamp("2024-01-02")


def test_dates_in_both_orders_are_not_guessed_one_by_one(read_cells):
    with pytest.raises(FuncformError, match="dayfirst="):
        read_cells("13/01/2024", "01/13/2024", "01/02/2024")


def test_a_day_that_does_not_exist_is_reported(read_cells):
    with pytest.warns(FuncformWarning, match="looks like dates.*'2023-02-31' on line 4"):
        assert read_cells("2023-01-05", "2023-01-06", "2023-02-31")[2] is None


@pytest.mark.parametrize("code", [-999, -999.0, "-999", "-999.00"])
def test_a_missing_code_is_found_however_it_is_spelled(read_cells, code):
    cells = ["1.5", "-999", "-999.0", "-9.99e2", "−999", "999"]
    assert read_cells(*cells, missing=[code]) == [1.5, None, None, None, None, 999]
    assert read_cells("1,5", "-999,0", sep=";", missing=[code]) == [1.5, None]
    assert read_cells("a", "b", "c", "-999.0", missing=[code]) == ["a", "b", "c", None]


def test_a_missing_code_may_be_a_date_and_spares_other_codes(read_cells):
    assert read_cells("13/01/2024", "01/01/1900", missing="1900-01-01")[1] is None
    assert read_cells("0", "00", "1", missing="00") == [0, None, 1]
    assert read_cells("099", "99", "012", missing=99) == ["099", None, "012"]


@pytest.mark.parametrize("form", ["%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%B %Y", "%YM%m"])
def test_a_month_is_its_first_day(read_cells, form):
    months = [Timestamp("2008-09-01"), Timestamp("2008-10-01")]
    assert read_cells(*(month.strftime(form) for month in months)) == months


@pytest.mark.parametrize(
    "cells",
    [
        ["2008-09", "2009-10"],
        ["1999/00", "2010/11", "2011/12", "2012/13"],
        [f"2020-{week:02}" for week in range(1, 15)],
        ["4501-01", "4502-03"],
        ["Spring 2020", "Autumn 2020"],
        ["2024-03-13 14:05 EST", "2024-03-13 14:05 PST"],
        ["4758E590003", "4758590004"],
        ["4758E59", "1234E12"],
        ["1E999", "12"],
    ],
    ids=lambda cells: cells[-1],
)
def test_what_only_looks_like_a_date_or_a_number_stays_as_typed(read_cells, cells):
    assert read_cells(*cells) == cells


def test_powers_of_ten_stay_numbers(read_cells):
    assert read_cells("1E1", "1E2", "1E3", "1E20", "250E3") == [10, 100, 1000, 1e20, 250_000]


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024/03/13 2:05:11 PM GMT+1", "2024-03-13 13:05:11Z"),
        ("2024/03/13 12:05:11\u202fAM GMT-5:30", "2024-03-13 05:35:11Z"),
        ("2024-03-13 14:05:11 UTC", "2024-03-13 14:05:11Z"),
        ("Wed, 13 Mar 2024 14:05:11 +0100", "2024-03-13 13:05:11Z"),
        ("2024-03-13T14:05:11.1234560Z", "2024-03-13 14:05:11.123456Z"),
        ("3/13/2024 12:05 p.m. EST", "2024-03-13 12:05"),
    ],
)
def test_times_may_carry_a_zone(read_cells, cell, moment):
    assert read_cells(cell, "") == [Timestamp(moment), None]


def test_times_of_day_are_durations(read_cells):
    times = [Timedelta("14:05:11"), Timedelta("00:30:00"), Timedelta("26:00:00"), None]
    assert read_cells("14:05:11", "12:30 AM", "26:00:00", "-") == times
