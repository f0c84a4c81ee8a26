import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from funcform import FuncformError, FuncformWarning

XY = {"x": [1, 3, 5], "y": [2.5, 4.5, 6.5]}
SPACED = "  x    y\n  1  2.5\n  3  4.5\n  5  6.5\n"


@pytest.mark.parametrize("sep", " \t,;")
def test_row_labels_that_the_header_leaves_out_do_not_shift_the_columns(read, sep):
    def written(*lines):
        return read("\n".join(lines).replace(" ", sep).replace("_", " "))

    assert written('"x" "y"', '"1" 1 2') == {"x": [1], "y": [2]}
    assert written('"x" "y"', '"1" 1 2.5', '"2" 3 4.5', '"3" 5 6.5') == XY
    assert written('"a" "b"', '"1" "p_q" "r"', '"2" "s" "t"') == {
        "a": ["p q", "s"],
        "b": ["r", "t"],
    }
    assert written('"x"', '"1" 7', '"2" 8') == {"x": [7, 8]}
    assert written('"x"', '"Fiat_128" 7', '"Ka" NA') == {
        "column_1": ["Fiat 128", "Ka"],
        "x": [7, None],
    }
    assert written('"x" "y"', '"3" 1 2', '"9" 3 4')["column_1"] == [3, 9]
    assert written("x y", "1 5 2", "2 5 2", "3 5 2", "4 5 2") == {"x": [5] * 4, "y": [2] * 4}


@pytest.mark.parametrize("text", ["name,x\nAnn,1,5\nBo,2,5", "a,b\n7,2,3\n4,5,6", "a,b\n1,2,3"])
def test_one_cell_too_many_is_not_taken_for_a_row_label(read, text):
    with pytest.raises(FuncformError, match="line 2 has 3 cells"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        SPACED,
        SPACED.replace("\n", "\r\n"),
        "x y\n1 2.5\n3 4.5\n5 6.5",
        "x y\n1 2,5\n3 4,5\n5 6,5",
        "x y\n1\t2.5\n3 \t 4.5\n5\t6.5",
        '# Source: us, 2024; "raw\n#\n' + SPACED,
        "# a, b, c\n" * 100 + SPACED,
        "# two words\n" + SPACED,
        "# Source: us\n#" + SPACED,
        SPACED.replace("4.5\n", "4.5\n# moved to 2 sites\n") + "# end\n",
        "Oxford\nAt 51.7, 63 metres up, by the river\nTwo words\nSome days are gaps\n" + SPACED,
    ],
)
def test_columns_may_be_apart_by_spaces(read, text):
    assert read(text) == XY
    assert read(text, sep=" ") == XY


def test_comments_above_a_table_with_separators_are_not_its_header(read):
    assert read("# one, two\nx,y\n1,2.5\n3,4.5\n5,6.5") == XY
    assert read("# one, two, 3\n1,2\n3,4", header=False) == {"column_1": [1, 3], "column_2": [2, 4]}
    assert read("# of items,y\n1,2") == {"# of items": [1], "y": [2]}
    assert read("#,a\n#1,b") == {"#": ["#1"], "a": ["b"]}
    assert read("#id\tname\nA1\tAnn\nB2\tBo") == {"#id": ["A1", "B2"], "name": ["Ann", "Bo"]}


@pytest.mark.parametrize("remark", ["Provisional", "# 2 days, not 3", "(checked twice)", "*"])
def test_a_remark_that_ends_a_row_is_left_out_and_reported(read, remark):
    with pytest.warns(FuncformWarning, match="remark.*line 3"):
        assert read(SPACED.replace("4.5", f"4.5  {remark}")) == XY


@pytest.mark.parametrize("row", ["Cy Jr 3 4", "Cy 3 4 5"])
def test_a_row_that_may_have_shifted_is_refused(read, row):
    with pytest.raises(FuncformError, match="line 5 has 4 cells"):
        read(f"name x y\nAnn 1 2\nBo 2 3\nDi 2 3\n{row}\nEd 4 5")


def test_gaps_and_marks_among_spaced_numbers(read):
    assert read(SPACED.replace("6.5", "---"))["y"] == [2.5, 4.5, None]
    with pytest.warns(FuncformWarning, match=r"marks were ignored.*'6.5\*' on line 4"):
        assert read(SPACED.replace("6.5", "6.5*")) == XY


def test_several_odd_rows_do_not_hide_the_columns(read):
    with pytest.warns(FuncformWarning):
        assert read("# c\nx y\n1 2\n3 4 est\n5 ---\n7 11.0*\n9 10")["y"] == [2, 4, None, 11, 10]


def test_a_weather_record_with_every_oddity(read):
    text = """Oxford
Location: 450900E 207200N, Lat 51.761 Lon -1.262, 63 metres
Estimates have a * after them, and gaps are marked by ---.
   yyyy  mm   tmax     sun
              degC   hours
   1853   1    8.4     ---
   1853   2    3.2     ---
   1853   3   11.0*   50.1
   1853   4   12.6    60.2#  Provisional
"""
    with pytest.warns(FuncformWarning):
        table = read(text)
    assert table["tmax"] == [8.4, 3.2, 11, 12.6]
    assert table["sun"] == [None, None, 50.1, 60.2]


def test_names_among_spaced_columns_may_hold_spaces(read):
    cars = '18.0   8\t"ford  pinto"\n15.0   6\t"vw, red"\n'
    table = {"mpg": [18, 15], "cyl": [8, 6], "car": ["ford  pinto", "vw, red"]}
    assert read("mpg cyl car\n" + cars) == read("mpg cyl\tcar\n" + cars) == table
    assert list(read(cars, header=False).values()) == list(table.values())
    assert read("city      x\nNew York  1\nRome      2")["city"] == ["New York", "Rome"]
    assert read("name x\nAnn 1\nBo 2") == {"name": ["Ann", "Bo"], "x": [1, 2]}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("x\n1 234\n2 345", ["x"]),
        ("date of birth\n13 Jan 2024\n14 Jan 2024", ["date of birth"]),
        ("car\nModel 3\nFiat 500", ["car"]),
        ("full name\nAnn Lee\nBo Yu", ["full name"]),
        ("id\tplace\n1\t12.5 13.5\n2\t11.5 10.5", ["id", "place"]),
        ("car name\tx\nModel 3\t5\nFiat 500\t6", ["car name", "x"]),
        ("a, b, c\n1, 2, 3\n4, 5, 6", ["a", "b", "c"]),
        ("the car name,x\nModel 3 S,5\nFiat 500 L,6", ["the car name", "x"]),
    ],
)
def test_spaces_inside_cells_do_not_cut_them(read, text, names):
    assert list(read(text)) == names


def test_lines_are_counted_across_cells_of_several_lines(read):
    with pytest.warns(FuncformWarning, match="fewer cells.*line 6"):
        assert read('"a\nb",x\n"p\r\nq\nr",1\ns\nt,3')["x"] == [1, None, 3]


def test_uneven_rows_keep_their_place_in_a_large_file(read):
    rows = [f"{i},{i}" + ("," if i % 50_000 == 7 else "") for i in range(120_000)]
    assert read("\n".join(["a,b", *rows]))["b"] == list(range(120_000))
    with pytest.raises(FuncformError, match="line 3 opens a quote"):
        read("\n".join(["a,b", "1,2", '3,"4', *rows]))


def test_whatever_a_csv_writer_writes_is_read_back(read):
    cell = st.text('ab ,;"\n\t', max_size=6).map("p{}q".format)

    @settings(derandomize=True, deadline=None)
    @given(st.lists(st.tuples(cell, cell), min_size=1), st.sampled_from(",;\t"), st.booleans())
    def check(rows, sep, quote_all):
        file = io.StringIO()
        csv.writer(file, delimiter=sep, quoting=int(quote_all)).writerows([("x", "y"), *rows])
        table = read(file.getvalue(), sep=sep)
        assert list(zip(table["x"], table["y"], strict=True)) == rows

    check()
