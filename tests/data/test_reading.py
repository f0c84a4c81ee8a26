import datetime
import io
import zipfile

import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import funcform as ff
from funcform.data.bundled import bundled_folder
from funcform.data.files import formats

TABLE = pd.DataFrame(
    {
        "name": ["Zoë", "None", "a, b"],
        "zip": ["01067", "80331", "00501"],
        "count": [1, 20, 300],
        "price": [1.125, None, -3.0],
        "day": pd.to_datetime(["2024-01-02", None, "2024-03-25"]).as_unit("us"),
        "paid": [True, False, True],
    }
)
WRITERS = {
    "t.csv": lambda path: TABLE.to_csv(path, index=False),
    "t.TSV": lambda path: TABLE.to_csv(path, index=False, sep="\t"),
    "t.xlsx": lambda path: TABLE.to_excel(path, index=False, startrow=2, startcol=1),
    **{f"t.csv.{end}": lambda path: TABLE.to_csv(path, index=False) for end in ("gz", "bz2", "xz")},
    "t.zip": lambda path: TABLE.to_csv(path, index=False),
    "t.feather": TABLE.to_feather,
    "t.parquet": lambda path: TABLE.set_index("name").to_parquet(path),
}


def workbook(edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    file = io.BytesIO()
    book.save(file)
    file.name = "book.xlsx"
    return file


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_table_from_a_path_or_an_upload(tmp_path, name):
    WRITERS[name](tmp_path / name)
    upload = io.BytesIO((tmp_path / name).read_bytes())
    upload.name = name
    assert_frame_equal(ff.read_table(tmp_path / name), TABLE)
    assert_frame_equal(ff.read_table(upload), TABLE)


def test_a_large_clean_file_reads_as_pandas_reads_it():
    path = bundled_folder("data") / "diamonds.csv"
    assert_frame_equal(ff.read_table(path), pd.read_csv(path), check_exact=True)


def test_the_table_can_be_edited():
    table = ff.read_table(io.BytesIO(b"x,y,day\n1,2.5,2024-01-02"))
    table.loc[0, "x"], table.loc[0, "y"], table.loc[0, "day"] = 5, 6.5, pd.NaT
    assert table.iloc[0].tolist() == [5, 6.5, pd.NaT]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(encoding):
    file = io.BytesIO("name,x\nZoë,1".encode(encoding))
    with pytest.raises(ff.FuncformError, match="encoding="):
        ff.read_table(file)
    assert ff.read_table(file, encoding=encoding).name.tolist() == ["Zoë"]


def test_the_first_sheet_with_a_table_is_read_and_the_others_are_named():
    file = workbook(notes=[["Read me"]], a=[["x", "y"], [1, 2]], b=[["x", "y"], [3, 4]])
    with pytest.warns(ff.FuncformWarning, match="sheet 'a' was read. For 'b', pass sheet="):
        assert ff.read_table(file).x.tolist() == [1]
    assert ff.read_table(file, sheet="b").x.tolist() == [3]
    with pytest.raises(ff.FuncformError, match="Did you mean 'notes'"):
        ff.read_table(file, sheet="Notes")


def test_cells_that_a_sheet_stores_as_text_join_those_it_stores_as_values():
    rows = [["x", "day"], [1.234, datetime.date(2024, 1, 2)], ["2.5", "2024-01-03"]]
    table = ff.read_table(workbook(a=rows))
    assert table.x.tolist() == [1.234, 2.5]
    assert table.day.dt.day.tolist() == [2, 3]


def test_a_sheet_reports_lines_by_its_own_row_numbers():
    file = workbook(a=[["Title"], [], ["x", "y"], [1, 2], [2, 3], [3, "lost"]])
    with pytest.warns(ff.FuncformWarning, match="'lost' on line 6"):
        source = ff.read_table(file).attrs["source"]
    assert source["file"] == "book.xlsx"
    assert "'lost' on line 6" in source["notes"][0]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("t.xlsx", {}, "not a .xlsx file"),
        ("t.parquet", {}, "not a .parquet file"),
        ("t.dta", {}, "not a .dta file"),
        ("t.csv.gz", {}, "not a .gz file"),
        ("t.zip", {}, "not a .zip file"),
        ("t.sav", {"sep": ","}, "SPSS files are not read. Save the table as CSV"),
        ("t.json", {}, "must end in .csv"),
        ("t.csv", {"encoding": "utf-9"}, "encoding="),
        ("t.csv", {"sep": ", "}, "one character"),
        ("t.csv", {"decimal": ";"}, "decimal must be"),
        ("t.csv", {"header": 0}, "skip="),
        ("t.csv", {"skip": -1}, "skip must be"),
        ("t.csv", {"skip": 9}, "empty after skip=9"),
        ("t.csv", {"text": "Size"}, "Did you mean 'size'"),
    ],
)
def test_a_wrong_format_or_option_is_refused(tmp_path, name, options, message):
    (tmp_path / name).write_text("size,y\n1,2\n")
    with pytest.raises(ff.FuncformError, match=message):
        ff.read_table(tmp_path / name, **options)


def test_only_local_binary_files_are_read(tmp_path):
    causes = {
        tmp_path / "absent.csv": "No such file",
        f"file://{tmp_path}/t.csv": "URL",
        io.StringIO("x\n1"): "binary file",
    }
    for source, message in causes.items():
        with pytest.raises(ff.FuncformError, match=message):
            ff.read_table(source)


def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch):
    TABLE.to_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr(formats, "MOST_PARQUET_CELLS", 10)
    with pytest.raises(ff.FuncformError, match="18 cells, and the limit is 10"):
        ff.read_table(tmp_path / "t.parquet")
    monkeypatch.setattr(formats, "MOST_BYTES", 10_000)
    with pytest.raises(ff.FuncformError, match="limit"):
        ff.read_table(io.BytesIO(b"1\n" * 5001))
    with pytest.raises(ff.FuncformError, match="unpacked, and the limit"):
        ff.read_table(workbook(a=[["x", "y"]] * 200))
    TABLE.iloc[[0] * 1000].to_csv(tmp_path / "t.csv.gz")
    with pytest.raises(ff.FuncformError, match="unpacked, and the limit"):
        ff.read_table(tmp_path / "t.csv.gz")


def test_a_stata_file_keeps_its_labels(tmp_path):
    table = pd.DataFrame({"x": [1.5, 2.5], "g": pd.Categorical(["b", "a"])})
    table.to_stata(tmp_path / "t.dta", write_index=False)
    assert ff.read_table(tmp_path / "t.dta").to_dict("list") == table.to_dict("list")


def test_a_folder_of_parquet_files_is_one_table(tmp_path):
    pd.DataFrame({"x": [1, 2], "g": ["a", "b"]}).to_parquet(tmp_path / "t", partition_cols=["g"])
    (tmp_path / "t" / "_SUCCESS").touch()
    assert ff.read_table(tmp_path / "t").to_dict("list") == {"x": [1, 2], "g": ["a", "b"]}
    (tmp_path / "other").mkdir()
    with pytest.raises(ff.FuncformError, match="folder with no Parquet files"):
        ff.read_table(tmp_path / "other")


def test_an_archive_must_hold_one_table(tmp_path):
    def archive(*names):
        with zipfile.ZipFile(tmp_path / "t.zip", "w") as file:
            for name in names:
                file.writestr(name, "x\ty\n1\t2")
        return tmp_path / "t.zip"

    assert ff.read_table(archive("d/", "d/a.tsv", "__MACOSX/d/._a.tsv", "README.txt")).y[0] == 2
    with pytest.raises(ff.FuncformError, match=r"holds 'a\.csv' and 'b\.csv'"):
        ff.read_table(archive("a.csv", "b.csv"))


def test_a_binary_file_is_not_told_to_name_a_separator(tmp_path):
    (tmp_path / "t.sqlite").write_bytes(b"SQLite format 3\0")
    with pytest.raises(ff.FuncformError, match=r"Save it as CSV\.$"):
        ff.read_table(tmp_path / "t.sqlite")


def test_a_hidden_sheet_is_read_only_when_named():
    def hide(book):
        book["lists"].sheet_state = "hidden"

    file = workbook(hide, lists=[["a", "b"], [1, 2]], data=[["x", "y"], [3, 4]])
    assert list(ff.read_table(file)) == ["x", "y"]
    assert list(ff.read_table(file, sheet="lists")) == ["a", "b"]


def test_a_merged_cell_fills_its_rows_and_an_empty_one_stays_empty():
    def merge(book):
        for cells in ("B1:D1", "B3:B4", "C3:D3", "B5:B6"):
            book["a"].merge_cells(cells)

    rows = [
        ["Title"],
        [],
        ["g", "Sizes"],
        [None, "x", "y"],
        ["n", 1, 2],
        [None, 3, 4],
        [None, 5, 7],
    ]
    table = ff.read_table(workbook(merge, a=[[None, *row] for row in rows]))
    assert table.fillna("").to_dict("list") == {"g": ["n", "n", ""], "x": [1, 3, 5], "y": [2, 4, 7]}


def test_a_typed_percentage_takes_the_scale_of_the_stored_ones():
    table = ff.read_table(workbook(a=[["a", "b"], [0.12, 12], ["7%", "7%"], [0.305, 30]]))
    assert table.to_dict("list") == {"a": [0.12, 0.07, 0.305], "b": [12, 7, 30]}


def test_a_sheet_s_times_of_day_and_lengths_of_time_are_durations():
    times = [datetime.time(14, 5), datetime.timedelta(hours=26.5), "9:15"]
    table = ff.read_table(workbook(a=[["t", "x"], *([time, 1] for time in times)]))
    assert (table.t / pd.Timedelta(minutes=1)).tolist() == [845, 1590, 555]
