from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import funcform as ff
from funcform.session import table_names
from tests.session.helpers import assert_code_agrees, edit, run


@pytest.mark.parametrize(
    "formula",
    [
        "hwy ~ cyl + factor(cyl):displ",
        "hwy ~ factor(cyl) + log(cyl):displ",
        "hwy ~ 0 + drv",
        "hwy ~ 1",
    ],
)
@pytest.mark.filterwarnings("ignore::funcform.errors.FuncformWarning")
def test_the_code_runs_for_any_formula_and_ends_by_opening_the_fit(mpg, formula):
    editor = edit(mpg, "hwy")
    editor.formula = formula
    assert editor.code().endswith("\nff.explore(fit)\n")
    assert_code_agrees(editor, mpg)


@pytest.mark.parametrize("weights", ["x", [1, 2, 3, 4, 5, 6]])
def test_a_fit_opens_with_its_formula_and_weights(six, weights):
    editor = edit(ff.lm("y ~ x", six, weights))
    editor.filter("x", ">", 1)
    expected = np.polyfit(six.x[1:], six.y[1:], 1, w=six.x[1:] ** 0.5)[::-1]
    assert_allclose(editor.fit.coef, expected)
    assert_allclose(run(editor, six)["fit"].coef, expected)
    with pytest.raises(ff.FuncformError, match="its own response"):
        edit(editor.fit, "x")


def test_the_code_takes_a_polars_table_and_changes_no_table(six):
    table = pl.from_pandas(six)
    editor = edit(table, "y")
    editor.set_kind("x", "factor")
    assert run(editor, table)["data"].x.dtype == "category"
    before, editor = six.copy(), edit(six, "y")
    editor.set_kind("x", "factor")
    run(editor, six)
    pd.testing.assert_frame_equal(six, before)


@pytest.mark.parametrize("least", [5, 20])
def test_a_fit_to_some_rows_opens_on_those(cars, least):
    editor = edit(ff.lm("dist ~ speed", cars).update(rows=cars.speed > least))
    rows = cars[cars.speed > least]
    for fit in (editor.fit, run(editor, cars)["fit"]):
        assert_allclose(fit.coef, np.polyfit(rows.speed, rows.dist, 1)[::-1])


@pytest.mark.parametrize("name", ["fuel", "data"])
@pytest.mark.parametrize("filters", [False, True])
def test_the_code_uses_the_tables_name_and_can_be_run_twice(mpg, monkeypatch, name, filters):
    names = {name: mpg.copy(), "df": mpg.head(99)}
    monkeypatch.setattr(table_names, "get_ipython", lambda: SimpleNamespace(user_ns=names))
    monkeypatch.setattr(ff, "explore", lambda fit: None)
    editor = edit(names[name], "hwy")
    if filters:
        editor.filter("displ", "<= quantile", 0.9)
    editor.merge("drv", {"two": ["f", "r"]})
    editor.add("drv")
    editor.pin()
    code = editor.code()
    for _ in range(2):
        exec(code, names)
        pd.testing.assert_series_equal(names["fit"].coef, editor.fit.coef)
    pd.testing.assert_frame_equal(names[name], mpg)


def test_code_for_a_table_with_no_name_refuses_another(mpg):
    with pytest.raises(ff.FuncformError, match="not the table"):
        run(edit(mpg[mpg.drv == "f"], "hwy"), mpg)
