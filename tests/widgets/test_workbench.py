import ipywidgets
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import funcform as ff
from tests.awkward import LEVELS, ODD_NAME, awkward_table
from tests.widgets.helpers import control, markup, open_widgets, parts, point, run_code, text

pytestmark = pytest.mark.usefixtures("folder")


def test_the_cleaning_of_diamonds_can_be_done_with_the_controls(diamonds):
    raw = ff.datasets.diamonds()
    bench = ff.explore(raw)
    assert "near-duplicate of carat" in text(bench)
    rules = [(name, ">", "0") for name in "xyz"] + [("y", "<", "20"), ("z", "<", "10")]
    for column, rule, value in [*rules, ("carat", "<= quantile", "0.99")]:
        control(bench, "Column").value, control(bench, "Keep rows").value = column, rule
        next(p for p in parts(bench, ipywidgets.Text) if p.placeholder == "value").value = value
        control(bench, "Filter").click()
    control(bench, "Column").value = "color"
    control(bench, "Reverse").click()
    assert "Keep x > 0 (8 rows lost)" in text(bench)
    for data in (bench.data, run_code(bench, raw)["data"]):
        pd.testing.assert_frame_equal(data.reset_index(drop=True), diamonds)


def test_building_goes_strongest_first_and_every_step_undoes(diamonds):
    bench = ff.explore(diamonds.drop(columns=["x", "y", "z"]), "price")
    assert (bench.formula, control(bench, "Predictor").value) == ("price ~ 1", "carat")
    control(bench, "Straighten").click()
    control(bench, "Add").click()
    assert bench.formula == "log(price) ~ log(carat)"
    assert control(bench, "Predictor").options[:3] == ("clarity", "color", "cut")
    assert "Parallel" in text(bench)
    control(bench, "Merges").value = 1
    control(bench, "Add").click()
    assert len(bench.fit.coef) == 8
    control(bench, "Interact with").click()
    assert bench.formula.endswith("clarity + log(carat):clarity")
    bench.drop("clarity")
    assert bench.formula == "log(price) ~ log(carat)"
    for _ in range(4):
        control(bench, "Undo").click()
    assert (bench.formula, bench.data.clarity.nunique()) == ("price ~ 1", 8)
    bench.redo()
    assert bench.formula == "log(price) ~ log(carat)"


def test_a_typed_formula_moves_the_controls_and_a_bad_one_loses_nothing(diamonds):
    bench = ff.explore(diamonds, "price")
    box = control(bench, "Formula")
    box.value = "log(carat) ~ cut"
    assert control(bench, "Response").value == "carat"
    assert "cut" not in control(bench, "Predictor").options
    box.value = "carat ~ Color"
    assert "Did you mean 'color'" in text(bench)
    assert (bench.formula, box.value) == ("log(carat) ~ cut", "carat ~ Color")
    assert "The model is still log(carat) ~ cut" in text(bench)
    box.value = "log(carat)~cut"
    assert (box.value, bench.message) == ("log(carat) ~ cut", "")


def test_code_gives_the_same_coefficients_with_awkward_names():
    data = awkward_table().assign(
        day=pd.date_range("2024-01-01", periods=240), code=np.arange(240) % 3
    )
    bench = ff.explore(data, "unit price", weights="log")
    bench.filter("day", ">=", "2024-01-20")
    bench.filter("class", "not in", LEVELS[:1])
    bench.merge("class", {"it's": LEVELS[2:]})
    bench.set_kind("code", "factor")
    bench.relevel("code", [2])
    for term in ("log(`2020`)", "class", ODD_NAME, "code"):
        bench.add(term)
    bench.pin()
    pd.testing.assert_series_equal(run_code(bench, data)["fit"].coef, bench.fit.coef)
    assert bench.fit.n == ((data.day >= "2024-01-20") & (data["class"] != LEVELS[0])).sum()
    assert bench.fit.coef.index[-2:].tolist() == ["code[0]", "code[1]"]


def test_every_view_keeps_users_text_as_text():
    bench = ff.explore(awkward_table().rename(columns={"log": "<i>"}), "unit price")
    bench.formula = "log(`unit price`) ~ class + `<i>`"
    for bench.tab in ("Data", "Build", "Code", "Judge"):
        assert bench.message == ""
    choice = parts(bench, ipywidgets.ToggleButtons)[0]
    for view in choice.options:
        choice.value = view
        assert bench.message == ""
        assert "<b>x" not in markup(bench)
        assert "<i>" not in markup(bench)


def test_pinned_models_are_compared_on_the_original_scale(cars):
    bench = ff.explore(cars, "dist")
    bench.add("speed")
    bench.pin()
    bench.formula = "sqrt(dist) ~ speed"
    assert_allclose(bench.comparison().aic, [419.157, 401.712], atol=1e-3)


def test_a_suggestion_loads_as_one_step(diamonds):
    bench = ff.explore(diamonds, "price")
    control(bench, "Suggest").click()
    assert set(bench.fit.parsed.predictors) == {"carat", "cut", "color", "clarity"}
    assert "optimistic" in text(bench)
    bench.tab = "Data"
    assert markup(bench).count("<li>") > 5
    bench.undo()
    assert bench.formula == "price ~ 1"


def test_a_filter_that_leaves_nothing_is_refused(cars):
    bench = ff.explore(cars, "dist")
    with pytest.raises(ff.FuncformError, match="no row would be left"):
        bench.filter("speed", ">", 100)
    assert len(bench.data) == 50


def test_search_narrows_200_columns():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 200))).add_prefix("v")
    bench = ff.explore(data, "v0")
    next(p for p in parts(bench, ipywidgets.Text) if p.placeholder == "search").value = "V19"
    assert set(control(bench, "Predictor").options) == {"v19", *(f"v19{i}" for i in range(10))}


def test_closing_frees_every_tab(cars):
    before = open_widgets()
    bench = ff.explore(cars.assign(g=list("ab") * 25), "dist")
    bench.add("speed")
    for bench.tab in ("Data", "Code", "Judge"):
        pass
    choice = parts(bench, ipywidgets.ToggleButtons)[0]
    for view in choice.options:
        choice.value = view
        if view == "Parameter space":
            bench.add("g")
    bench.close()
    assert open_widgets() == before


def test_a_year_given_for_a_date_is_a_year_or_is_refused():
    days = pd.date_range("1999-12-01", periods=60)
    data = pd.DataFrame({"day": days, "x": np.cos(np.arange(60)), "y": np.arange(60.0) ** 1.1})
    bench = ff.explore(data, "y")
    bench.filter("day", ">=", 2000)
    assert len(bench.data) == 29
    with pytest.raises(ff.FuncformError, match="such as 2024-01-31"):
        bench.filter("day", ">=", "01/02/2000")
    bench.add(["x", "day"])
    with pytest.raises(ff.FuncformError, match="day held dates"):
        ff.plot_effect(bench.fit, "x", at={"day": 2000})
    assert (
        "day = 2000-01-05" in ff.plot_effect(bench.fit, "x", {"day": "2000-01-05"}).labels.caption
    )


def test_a_copy_of_the_response_is_offered_last_with_a_warning(cars):
    bench = ff.explore(cars.assign(metres=0.3048 * cars.dist), "dist")
    assert control(bench, "Predictor").options == ("speed", "metres")
    control(bench, "Predictor").value = "metres"
    assert "restates the response" in text(bench)


def test_a_refused_response_goes_back(cars):
    bench = ff.explore(cars.assign(endless=np.inf), "dist")
    control(bench, "Response").value = "endless"
    assert (control(bench, "Response").value, "infinite" in bench.message) == ("dist", True)


def test_leaving_out_a_row_keeps_the_candidate_its_powers_and_the_parameter_controls(cars):
    bench = ff.explore(cars.assign(slow=1 + np.arange(50) % 7), "dist")
    control(bench, "Predictor").value = "slow"
    control(bench, "x power").value = 2.0
    point(bench, "click", (cars.index[48] % 7 * 8 + 1, 120))
    assert (bench.fit.n, bench.data.dist.max()) == (49, 93)
    control(bench, "Add").click()
    assert bench.formula == "dist ~ I(slow^2)"

    bench.formula, bench.tab = "dist ~ speed", "Judge"
    judge = parts(bench, ipywidgets.Tab)[0].children[2]
    parts(judge, ipywidgets.ToggleButtons)[0].value = "Parameter space"
    control(judge, "Level").value = 0.8
    point(judge, "click", (25, 85))
    assert bench.data.index.tolist() == list(range(48))
    assert bench.message == ""
    assert control(judge, "Level").value == 0.8


def test_compare_marks_the_current_model_and_notes_a_pin_that_cannot_be_fitted(cars):
    bench = ff.explore(cars.assign(fast=cars.speed > 20), "dist")
    for bench.formula in ("dist ~ fast", "dist ~ speed"):
        bench.pin()
    bench.filter("speed", "<", 20)
    bench.tab = "Judge"
    parts(bench, ipywidgets.ToggleButtons)[0].value = "Compare"
    assert "Cannot be fitted to these rows: fast is constant" in text(bench)
    assert "<b>dist ~ speed</b> (current)" in markup(bench)
    assert "nan" not in text(bench).lower()


def test_the_same_table_starts_afresh_and_resume_brings_the_work_back(cars):
    first = ff.explore(cars, "dist")
    assert "ff-hidden" in first.children[0]._dom_classes
    first.add("speed")
    again = ff.explore(cars, "dist")
    assert (again.formula, "ff-hidden" in again.children[0]._dom_classes) == ("dist ~ 1", False)
    control(again, "Resume").click()
    assert control(again, "Formula").value == "dist ~ speed"
    control(again, "Undo").click()
    assert again.formula == "dist ~ 1"


def test_the_report_button_replaces_nothing(cars, folder):
    (folder / "model-report.html").write_text("mine")
    bench = ff.explore(cars, "dist")
    control(bench, "Report").click()
    assert "Wrote model-report-2.html" in text(bench)
    assert (folder / "model-report.html").read_text() == "mine"
    assert "<h1>dist ~ 1</h1>" in (folder / "model-report-2.html").read_text("utf-8")


def test_with_every_column_in_the_model_build_says_how_to_see_shapes(cars):
    bench = ff.explore(cars, "dist")
    bench.add("speed")
    assert "Drop one to try its shapes." in text(bench)
    bench.drop("speed")
    assert control(bench, "Shape").options


def test_suggests_reasons_outlast_a_change_of_tab_and_say_when_they_are_old(cars):
    bench = ff.explore(cars, "dist")
    control(bench, "Suggest").click()
    bench.tab = "Data"
    bench.tab = "Judge"
    assert "Take sqrt(dist)" in text(bench)
    assert "changed since" not in text(bench)
    bench.formula = "dist ~ speed"
    assert "changed since" in text(bench)
