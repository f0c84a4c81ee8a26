import pytest

import funcform as ff
from funcform.session.sources import BundledSource
from tests.session.helpers import edit, run


def test_a_new_edit_ends_redo_and_one_that_changes_nothing_is_no_step(six):
    editor = edit(six, "y")
    editor.add("x")
    editor.undo()
    editor.add("log(x)")
    editor.add("log(x)")
    editor.redo()
    assert (editor.formula, len(editor.session.edits)) == ("y ~ log(x)", 1)


def test_a_step_that_would_break_the_model_is_refused(mpg):
    editor = edit(mpg, "hwy")
    editor.add("drv")
    with pytest.raises(ff.FuncformError, match="drv is constant"):
        editor.filter("drv", "in", "f")
    assert editor.fit.n == len(editor.data) == 234


def test_dropping_the_last_term_brings_the_intercept_back(six):
    editor = edit(six, "y")
    editor.formula = "y ~ 0 + x"
    editor.drop("x")
    assert editor.formula == "y ~ 1"


def test_the_weights_are_not_taken_for_the_response(six):
    assert edit(six.assign(w=[3.5, 1, 2, 1, 4, 1]), weights="w").formula == "y ~ 1"


def test_an_order_outlasts_the_loss_of_one_of_its_levels(mpg):
    editor = edit(mpg, "hwy")
    editor.relevel("drv", ["r", "f"])
    editor.filter("drv", "not in", "r")
    assert editor.data.drv.cat.categories.tolist() == ["f", "4"]


def test_the_code_for_bundled_data_loads_and_filters_it():
    editor = edit()
    editor.open_source(BundledSource("cars"))
    editor.filter("speed", ">", 4)
    assert run(editor)["fit"].n == 48


def test_a_merge_can_be_taken_back_without_the_steps_after_it(mpg):
    editor = edit(mpg, "hwy")
    editor.merge("drv", {"two": ["f", "r"]})
    editor.add("drv")
    editor.unmerge("drv")
    assert editor.fit.coef.index.tolist() == ["(Intercept)", "drv[f]", "drv[r]"]
    with pytest.raises(ff.FuncformError, match="no merged levels"):
        editor.unmerge("drv")


def test_a_link_takes_the_place_of_the_responses_power(mpg):
    editor = edit(mpg, "hwy")
    editor.formula = "log1p(hwy) ~ displ"
    editor.family = "negbin"
    assert (editor.formula, editor.fit.family) == ("hwy ~ displ", "negbin")
