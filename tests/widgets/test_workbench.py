import datetime

import ipywidgets
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import funcform as ff
from tests.awkward import LEVELS, ODD_NAME, awkward_table
from tests.widgets.helpers import control, markup, open_widgets, parts, run_code, text


def upload(bench, name, content):
    file = {"name": name, "type": "", "size": len(content), "content": memoryview(content)}
    control(bench, "Upload a file").value = [file | {"last_modified": datetime.datetime.now()}]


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
    box = parts(bench, ipywidgets.Text)[0]
    box.value = "log(carat) ~ cut"
    assert control(bench, "Response").value == "carat"
    assert "cut" not in control(bench, "Predictor").options
    box.value = "carat ~ Color"
    assert "Did you mean 'color'" in text(bench)
    assert bench.formula == "log(carat) ~ cut"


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
    bench.undo()
    assert bench.formula == "price ~ 1"


def test_a_filter_that_leaves_nothing_is_refused(cars):
    bench = ff.explore(cars, "dist")
    with pytest.raises(ff.FuncformError, match="no row would be left"):
        bench.filter("speed", ">", 100)
    assert len(bench.data) == 50


def test_the_report_is_one_page_that_never_overwrites_unasked(tmp_path):
    bench = ff.explore(awkward_table(), "unit price")
    bench.filter(2020, ">", 1.5)
    bench.formula = "log(`unit price`) ~ log(`2020`) + class"
    path = bench.report(tmp_path / "model.html")
    page = path.read_text("utf-8")
    for expected in ("Keep 2020 &gt; 1.5", "Parallel", "&lt;b&gt;x&lt;/b&gt;", "ff.lm("):
        assert expected in page
    assert page.count('src="data:image/png') == page.count("src=") == 4
    assert "<b>x" not in page
    path.write_text("mine")
    with pytest.raises(ff.FuncformError, match="overwrite=True"):
        bench.report(path)
    assert path.read_text() == "mine"


def test_an_upload_that_fails_says_why_and_the_next_one_opens(cars, folder):
    bench = ff.explore()
    upload(bench, "empty.csv", b"")
    assert "empty.csv" in bench.message
    upload(bench, "a\nb.csv", cars.to_csv(index=False, sep=";").encode())
    assert (bench.formula, bench.message) == ("dist ~ 1", "")
    assert run_code(bench, cars)["fit"].coef.iloc[0] == pytest.approx(cars.dist.mean())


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
