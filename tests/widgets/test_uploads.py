import datetime
import gzip
import io
import os

import pandas as pd
import pytest

import funcform as ff
from tests.widgets.helpers import control, markup, open_widgets, run_code, text

pytestmark = pytest.mark.usefixtures("folder")

AWKWARD = "día,y\n01/02/2024,1\n02/02/2024,-9\n03/02/2024,4\n".encode("cp1252")


def upload(bench, name, content):
    chooser = control(bench, "Upload a file")
    file = {"name": name, "type": "", "size": len(content), "content": memoryview(content)}
    if isinstance(chooser.value, dict):  # ipywidgets 7
        chooser.set_trait("value", {name: {"metadata": file, "content": content}})
    else:
        chooser.value = [file | {"last_modified": datetime.datetime.now()}]


def test_an_upload_that_fails_says_why_and_the_next_one_opens(cars):
    before, bench = open_widgets(), ff.explore()
    upload(bench, "empty.csv", b"")
    assert ("empty.csv" in bench.message, os.listdir()) == (True, [])
    upload(bench, "a\nb.csv", cars.to_csv(index=False, sep=";").encode())
    assert (bench.formula, bench.message) == ("dist ~ 1", "")
    bench.close()
    assert open_widgets() == before
    assert run_code(bench, None)["fit"].coef.iloc[0] == pytest.approx(cars.dist.mean())


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", AWKWARD), ("a.csv.gz", gzip.compress(AWKWARD))],
    ids=["plain", "packed"],
)
def test_options_beside_the_first_rows_settle_an_encoding_and_a_date_order(name, content):
    bench = ff.explore()
    upload(bench, name, content)
    assert "01/02/2024,1" in text(bench)
    assert ("encoding" in bench.message, control(bench, "Open").disabled) == (True, True)
    control(bench, "Encoding").value = "cp1252"
    assert ("día,y" in text(bench), "dayfirst" in bench.message) == (True, True)
    control(bench, "Date order").value = True
    control(bench, "Missing").value = "-9, none"
    assert ("2024-02-03" in text(bench), bench.message) == (True, "")
    control(bench, "Open").click()
    for data in (bench.data, run_code(bench, None)["data"]):
        assert (data["día"].dt.month.tolist(), data.y.count()) == ([2, 2, 2], 2)


def test_another_sheet_is_chosen_and_then_another_file(six, cars):
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        six.to_excel(writer, sheet_name="<six>", index=False)
        cars.assign(day="01/02/2024").to_excel(writer, sheet_name="cars", index=False)
    bench = ff.explore(six, "y", weights="x")
    control(bench, "File").click()
    upload(bench, "book.xlsx", book.getvalue())
    assert "sheet '<six>' was read" in text(bench)
    assert "<six>" not in markup(bench)
    control(bench, "Sheet").value = "cars"
    assert "dayfirst" in bench.message
    assert "01/02/2024" in text(bench)
    control(bench, "Date order").value = False
    control(bench, "Open").click()
    assert (bench.formula, bench.fit.n, os.listdir()) == ("dist ~ 1", 50, ["book.xlsx"])
    upload(bench, "six.csv", six.to_csv(index=False).encode())
    assert (bench.formula, bench.message) == ("y ~ 1", "")


def test_an_upload_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setenv("FUNCFORM_UPLOAD_MB", "1")
    upload(bench := ff.explore(), "big.csv", b"1\n" * 500_001)
    assert 'over 1 MB. Use ff.explore(ff.read_table("big.csv"))' in bench.message
