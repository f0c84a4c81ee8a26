import pytest

from funcform import FuncformError, FuncformWarning

CLEAN = "name,x,y\nAnn,1,2.5\nNone,2,3.5\nBo,4,1.5\n"
TABLE = {"name": ["Ann", "None", "Bo"], "x": [1, 2, 4], "y": [2.5, 3.5, 1.5]}
FORMS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces around cells": CLEAN.replace(",", " , "),
    "spaces around quotes": '"' + CLEAN.rstrip().replace(",", '" , "').replace("\n", '"\n"') + '"',
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "title": "Sales, by name\n\n" + CLEAN,
    "title with many commas": "Sales, by name, day, shop\n" + CLEAN,
    "padded title": "Sales,,\n,,\n" + CLEAN,
    "export details": "Exported,today\nBy,Ann\n" + CLEAN,
    "group names": ",Sizes,\n" + CLEAN,
    "separator ends each line": CLEAN.replace("\n", ",\n"),
    "separator ends each data row": CLEAN.replace("5\n", "5,\n"),
    "separator ends some rows": CLEAN.replace("3.5\n", "3.5,\n"),
    "separator ends the header": CLEAN.replace("y\n", "y,\n"),
    "empty first column": "," + CLEAN.rstrip().replace("\n", "\n,"),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_ordinary_file_reads_as_a_clean_one(read, form):
    assert read(FORMS[form]) == TABLE


@pytest.mark.parametrize(
    ("ending", "reason"), [("Total,7,7.5", "total.*line 5"), ("\nSource: us", "footnote.*line 6")]
)
def test_a_last_row_that_is_not_data_is_left_out_and_reported(read, ending, reason):
    with pytest.warns(FuncformWarning, match=f"1 row left out.*{reason}"):
        assert read(CLEAN + ending) == TABLE


def test_a_row_of_units_is_left_out_and_reported(read):
    with pytest.warns(FuncformWarning, match="left out, as units.*line 2.*'cm kg'"):
        assert read(CLEAN.replace("y\n", "y\n,cm,kg\n")) == TABLE


def test_a_company_called_total_stays(read):
    assert read(CLEAN + "Total,3,9.5")["x"] == [1, 2, 4, 3]


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("x\n1\n2", [1, 2]),
        ("x\n1,5\n2,25", [1.5, 2.25]),
        ("x\nred\nred, dark\nblue\ngreen", ["red", "red, dark", "blue", "green"]),
    ],
)
def test_one_column_is_not_cut_at_its_commas(read, text, cells):
    assert read(text) == {"x": cells}


def test_columns_may_be_aligned_with_spaces(read):
    assert read("  x   y\n  1  20\n 10   2") == {"x": [1, 10], "y": [20, 2]}
    assert read("home address\n12 Elm\n3 Oak") == {"home address": ["12 Elm", "3 Oak"]}


def test_quoted_cells_keep_separators_quotes_and_line_breaks(read):
    assert read('a,b\n"x, ""y""\nz",1\n5" pipe,2')["a"] == ['x, "y"\nz', '5" pipe']


def test_a_column_without_a_name_does_not_cost_the_header(read):
    assert read(",a\n0,5\n1,6") == {"column_1": [0, 1], "a": [5, 6]}
    assert read("a,,c\nNA,2,3\n4,5,6\n7,8,9")["column_2"] == [2, 5, 8]


def test_years_may_name_columns(read):
    assert read("2020,2021\n1,2") == {"2020": [1], "2021": [2]}


def test_a_repeated_name_is_made_distinct_and_reported(read):
    with pytest.warns(FuncformWarning, match="two columns are named 'x'"):
        assert read("x,x,x_2\n1,2,3") == {"x": [1], "x_2_2": [2], "x_2": [3]}


def test_a_header_that_looks_like_data_is_questioned(read):
    with pytest.warns(FuncformWarning, match="line 1 .*header=False"):
        read("4,2\n7,4")
    assert read("4,2\n7,4", header=False) == {"column_1": [4, 7], "column_2": [2, 4]}
    assert read("4,2\n7,4", skip=0) == {"4": [7], "2": [4]}


def test_skip_counts_the_lines_above_the_header(read):
    assert read("a,b,c\n" * 100 + CLEAN, skip=100) == TABLE


def test_a_short_row_is_reported(read):
    with pytest.warns(FuncformWarning, match="fewer cells.*line 5"):
        assert read(CLEAN + "Cy,3")["y"][-1] is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (" \n,,\n", "is empty"),
        ("a,b\n", "no rows"),
        (CLEAN + "Cy, Jr,3,4\n", "line 5 has 4 cells"),
        ('a,b\n1,"x\n2,y\n3,z\n', "line 2 opens a quote"),
        ('a,b\n1,"x\n2,y\n3,"z\n', "line 2 opens a quote"),
        ('a,"b\n1,x\n2,y\n', "line 1 opens a quote"),
        ("a\0,\0b\0\n\0001\0,\0002\0", "encoding="),
        ("x," * 20_001 + "\n" + "1," * 20_001, "limit is 20,000"),
    ],
    ids=lambda value: repr(value[:16]),
)
def test_a_broken_file_is_refused_with_its_cause(read, text, message):
    with pytest.raises(FuncformError, match=message):
        read(text)
