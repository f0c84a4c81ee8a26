import numpy as np
import pytest
from numpy.testing import assert_allclose

import funcform as ff
from tests.session.helpers import assert_code_agrees, edit, run


def bic(formula, data):
    """From the definition, with NumPy's least squares."""
    y, columns = data.hwy.to_numpy(), [np.ones(len(data))]
    for name in formula:
        values = data[name]
        is_number = values.dtype.kind in "if"
        columns += [values] if is_number else [values == v for v in values.unique()[1:]]
    x = np.column_stack(columns).astype(float)
    rss, n = np.linalg.lstsq(x, y)[1][0], len(y)
    return n * (np.log(2 * np.pi * rss / n) + 1) + np.log(n) * (x.shape[1] + 1)


def pinned(data, *formulas):
    editor = edit(data, "hwy")
    for editor.formula in formulas:
        editor.pin()
    return editor


def test_later_merges_leave_a_pins_score_alone(mpg):
    editor = pinned(mpg, "hwy ~ drv + fl", "hwy ~ displ")
    editor.suggest()
    assert editor.data.drv.nunique() + editor.data.fl.nunique() < 3 + 5
    table = editor.comparison()
    assert_allclose(table.bic[:2], [bic(["drv", "fl"], mpg), bic(["displ"], mpg)])
    assert table.current.tolist() == [False, False, True]
    assert table.pinned.tolist() == [True, True, False]


def test_a_column_is_compared_as_a_number_and_as_a_factor(mpg):
    editor = pinned(mpg, "hwy ~ cyl")
    editor.set_kind("cyl", "factor")
    editor.pin()
    editor.filter("displ", "<", 6)
    rows, table = mpg[mpg.displ < 6], editor.comparison()
    expected = [bic(["cyl"], rows), bic(["cyl"], rows.astype({"cyl": str}))]
    assert_allclose(table.bic, expected)
    assert table.recoded.tolist() == ["", "Treat cyl as a factor"]
    assert_allclose(ff.compare(run(editor, mpg)["pinned"]).bic, expected)
    with pytest.raises(ff.FuncformError, match="several pins"):
        editor.restore("hwy ~ cyl")


def test_a_pin_that_cannot_take_part_gets_a_note(mpg):
    data = mpg.assign(gappy=mpg.displ.where(mpg.drv == "r"))
    editor = pinned(data, "hwy ~ gappy", "displ ~ cyl", "hwy ~ year", "hwy ~ displ")
    editor.filter("drv", "not in", "r")
    table = editor.comparison()
    assert table.bic.isna().tolist() == [True, True, False, False]
    assert "gappy is missing in every row" in table.note[0]
    assert table.note[1] == "Not compared: its response is displ."
    rows = mpg[mpg.drv != "r"]
    assert_allclose(table.bic[2:], [bic(["year"], rows), bic(["displ"], rows)])
    assert len(run(editor, data)["pinned"]) == 3


def test_a_restored_pin_has_its_own_merges_and_the_later_filters(mpg):
    editor = edit(mpg, "hwy")
    editor.merge("fl", {"petrol": ["p", "r"]})
    editor.add("fl")
    editor.pin()
    editor.merge("fl", {"rare": ["c", "e"]})
    editor.filter("fl", "not in", "rare")
    editor.formula = "hwy ~ displ"
    editor.restore(0)
    assert editor.fit.coef.index.tolist() == ["(Intercept)", "fl[petrol]"]
    assert editor.fit.n == mpg.fl.isin(["d", "p", "r"]).sum()
    assert editor.comparison().current.tolist() == [True]
    assert_code_agrees(editor, mpg)
    editor.undo()
    assert editor.formula == "hwy ~ displ"


def test_a_removed_pin_comes_back_with_undo(mpg):
    editor = pinned(mpg, "hwy ~ drv", "hwy ~ displ", "hwy ~ displ")
    editor.unpin("hwy~drv")
    assert editor.comparison().formula.tolist() == ["hwy ~ displ"]
    editor.undo()
    assert editor.comparison().formula.tolist() == ["hwy ~ drv", "hwy ~ displ"]
    with pytest.raises(ff.FuncformError, match="no pin 2"):
        editor.unpin(2)


def test_a_pin_takes_no_part_in_the_other_columns_recodings(mpg):
    editor = pinned(mpg, "hwy ~ displ")
    editor.set_kind("cyl", "factor")
    assert editor.comparison().current.tolist() == [True]
    editor.add("cyl")
    editor.restore(0)
    assert editor.data.cyl.dtype == "category"


def test_a_pin_whose_numbers_now_hold_a_word_is_not_fitted_as_a_factor(mpg):
    data = mpg.astype({"cyl": str})
    editor = edit(data, "hwy", "work.json")
    editor.set_kind("cyl", "numeric")
    editor.add("cyl")
    editor.pin()
    editor.formula = "hwy ~ displ"
    table = edit(data.replace({"cyl": {"5": "five"}}), "hwy", "work.json").comparison()
    assert np.isnan(table.bic[0])
    assert "holds 'five'" in table.note[0]
