"""The Shape slider, in ScatterExplorer and in Build, and the workbench's Form slider."""

import numpy as np
import pandas as pd
import pytest

import funcform as ff
from tests.widgets.helpers import control, figures, run_code, text

N = 600


@pytest.fixture
def table():
    """Each response has a known shape, and owes 2 to each unit of z."""
    rng = np.random.default_rng(0)
    x, z, noise = rng.uniform(1, 100, N).round(1), rng.normal(size=N), rng.normal(size=N)
    code, rest = rng.integers(1, 6, N), 50 + 2 * z + noise
    columns = {"x": x, "z": z + x / 50, "code": code, "g": rng.choice(["a", "b", "c"], N)}
    return pd.DataFrame(columns).assign(
        bent=rest + 0.5 * np.maximum(x - 40, 0),
        jumps=rest + 0.1 * x + 12 * (x >= 60),
        humped=rest + 15 * np.sin(x / 16),
        coded=rest + np.array([0, 0, 9, -4, 12, 1])[code],
    )


def drawn(explorer):
    return figures(explorer)[0].scene.paths[-1]


def stops(explorer):
    return [label for label, _ in control(explorer, "Shape").options]


@pytest.mark.parametrize(
    "settings",
    [{}, {"adjust": "z + g"}, {"x_power": 0, "y_power": 0.5}, {"left_out": range(0, N, 2)}],
)
def test_each_stop_is_a_row_of_find_shape_and_the_code_rebuilds_it(table, settings):
    table.loc[5, "x"] = np.nan
    explorer = ff.ScatterExplorer(table, "x", "bent", **settings)
    rows = table.drop(index=list(explorer.left_out)).dropna()
    found = ff.find_shape(ff.lm(explorer.formula, rows), "x")
    for row in found.table.itertuples():
        control(explorer, "Shape").value = row.shape
        assert (explorer.shape, explorer.formula, explorer.message) == (row.shape, row.formula, "")
        assert ("The search chooses this" in text(explorer)) == row.chosen
        assert run_code(explorer, table)["fit"].glance()["aic"] == pytest.approx(row.aic)
    assert stops(explorer) == [
        "off",
        *(s + " ★" if s == found.shape else s for s in found.table["shape"]),
    ]


@pytest.mark.parametrize("y_power", [1, -1])
@pytest.mark.parametrize("shape", ["none", "line", "power", "hinge", "step", "spline"])
def test_the_curve_leaves_the_fit_s_residuals_in_the_adjusted_points(table, shape, y_power):
    options = {"x_power": 0.5, "y_power": y_power, "adjust": "z + g", "shape": shape}
    explorer = ff.ScatterExplorer(table, "x", "jumps", **options)
    path, rows = drawn(explorer), explorer.plot().data
    heights = np.interp(np.sqrt(rows["x"]), path.x, path.y)
    residuals = ff.lm(explorer.formula, table).residuals
    gaps = rows["jumps"] ** y_power - y_power * heights
    np.testing.assert_allclose(gaps, residuals, atol=0.04 * residuals.std())


def test_a_jump_is_upright_a_corner_is_sharp_and_levels_are_marks(table):
    explorer = ff.ScatterExplorer(table, "x", "jumps", shape="step")
    assert explorer.formula == "jumps ~ x + I(x >= 60)"
    path = drawn(explorer)
    at = np.diff(path.y).argmax()
    assert path.x[at : at + 2] == pytest.approx([60, 60])
    assert path.y[at + 1] - path.y[at] == pytest.approx(12, abs=1)
    explorer.set(y="bent", shape="x + hinge(x, 41.23)")
    assert 41.23 in drawn(explorer).x
    assert (explorer.shape, control(explorer, "Shape").value) == ("x + hinge(x, 41.23)", "hinge")
    explorer.set(x="code", y="coded", shape="levels")
    marks = drawn(explorer).y.reshape(-1, 3)
    np.testing.assert_allclose(marks[:, 0], table.groupby("code")["coded"].mean())


@pytest.mark.parametrize("n_days", [700, 7000])
def test_a_long_cycle_keeps_its_crests_all_along(n_days):
    day = np.arange(n_days)
    y = np.sin(2 * np.pi * day / 7) + np.random.default_rng(0).normal(0, 0.1, n_days)
    path = drawn(ff.ScatterExplorer({"day": day, "y": y}, "day", "y", shape="cycle"))
    for stretch in np.array_split(path.y, 40):
        assert (stretch.min(), stretch.max()) == pytest.approx((-1, 1), abs=0.1)


def test_a_kind_that_the_search_lacks_leaves_the_straight_fit_and_says_so(table):
    explorer = ff.ScatterExplorer(table, "x", "bent", shape="levels")
    assert explorer.formula == "bent ~ x"
    assert "The search offers no levels for x. It chooses ★ hinge" in text(explorer)
    explorer.x = "code"
    assert explorer.formula == "bent ~ factor(code)"
    explorer.x = "g"
    assert (explorer.shape, control(explorer, "Shape").disabled) == (None, True)
    with pytest.raises(ff.FuncformError, match="g is a factor"):
        explorer.shape = "hinge"
    with pytest.raises(ff.FuncformError, match="offers no levels for x"):
        ff.plot_scatter(table, "x", "bent", shape="levels")


@pytest.mark.parametrize("shape", ["hinges", "log(z)", "x:z", 3, True])
def test_a_shape_that_is_no_kind_or_term_in_x_is_refused(table, shape):
    explorer = ff.ScatterExplorer(table, "x", "bent")
    with pytest.raises(ff.FuncformError, match="shape must be one of none, line"):
        explorer.shape = shape
    assert explorer.shape is None


def test_a_column_may_be_named_as_a_kind_is(table):
    renamed = table.rename(columns={"x": "step"})
    explorer = ff.ScatterExplorer(renamed, "step", "jumps", shape="line")
    assert explorer.formula == "jumps ~ step"
    assert 'shape="line"' in explorer.code()


def test_an_exact_fit_is_far_ahead_and_ties_with_another(table):
    explorer = ff.ScatterExplorer(table.assign(y=2 * table["x"]), "x", "y", shape="none")
    assert "is far worse in AIC" in text(explorer)
    explorer.shape = "x + hinge(x, 50)"
    assert "fits as well" in text(explorer)


def test_a_yes_or_no_response_gets_its_shapes_as_chances(table):
    is_yes = np.random.default_rng(1).random(N) < np.where(table["x"] >= 60, 0.85, 0.15)
    table["y"] = np.where(is_yes, "yes", "no")
    explorer = ff.ScatterExplorer(table, "x", "y", shape="step")
    assert explorer.formula == ff.find_shape(ff.glm("y ~ 1", table), "x").formula
    assert drawn(explorer).y[[0, -1]] == pytest.approx([0.15, 0.85], abs=0.05)


def test_x_s_power_replaces_a_line_but_only_turns_a_curve_s_axis(table):
    explorer = ff.ScatterExplorer(table, "x", "bent", shape="line")
    explorer.x_power = 0
    assert (explorer.shape, explorer.formula) == (None, "bent ~ log(x)")
    explorer.shape = "hinge"
    explorer.x_power = 2
    assert explorer.formula == "bent ~ x + hinge(x, 40)"


def test_straighten_turns_to_a_shape_only_where_no_power_will_do(table):
    explorer = ff.ScatterExplorer(table, "x", "humped", adjust="z")
    explorer.straighten()
    assert (explorer.shape, explorer.x_power, explorer.y_power) == ("spline", 1, 1)
    assert "No power makes it straight" in text(explorer)
    explorer = ff.ScatterExplorer(ff.datasets.cars(), "speed", "dist", shape="hinge")
    explorer.straighten()
    assert (explorer.shape, explorer.formula) == (None, "sqrt(dist) ~ speed")


def test_build_opens_on_the_search_s_shape_and_adds_what_is_drawn(table):
    bench = ff.explore(table[["x", "z", "g", "bent"]], "bent")
    assert "as a hinge: x + hinge(x, 40)." in text(bench)
    assert drawn(bench).key == "x + hinge(x, 40)"
    control(bench, "Shape").value = "none"
    control(bench, "Add").click()
    assert bench.formula == "bent ~ 1"
    assert "would add no term" in text(bench)
    control(bench, "Shape").value = "spline"
    spline = drawn(bench).key
    control(bench, "Add").click()
    assert bench.formula == f"bent ~ {spline}"
    assert spline.startswith(("ns(", "poly("))


def test_build_keeps_rows_and_responses_that_are_off_the_ladder(table):
    x = table["x"] - 50
    y = np.expm1(x**2 / 600 + np.abs(table["z"] - table["x"] / 50) / 9)
    bench = ff.explore(pd.DataFrame({"x": x, "y": y}), "y")
    bench.formula = "log1p(y) ~ 1"
    assert "left out" not in text(bench)
    control(bench, "Add").click()
    assert bench.formula == "log1p(y) ~ I(x^2)"


def test_a_factor_is_judged_along_the_model_s_own_curve(table):
    table["humped"] += 8 * (table["g"] == "b")
    bench = ff.explore(table[["x", "z", "g", "humped"]].assign(odd=table.index % 2), "humped")
    bench.formula = "humped ~ odd + ns(x, 6) + z"
    assert figures(bench)[0].scene.x.measure.name == "x"
    assert "humped ~ ns(x, 6) + g + odd + z" in text(bench)
    assert "Right shape: yes" in " ".join(text(bench).split())
    assert control(bench, "Shape").disabled
    control(bench, "x power").value = 0.5
    control(bench, "Straighten").click()
    control(bench, "Add").click()
    assert bench.formula == "humped ~ odd + ns(x, 6) + z + g"


def test_the_form_slider_walks_along_a_suggestion_s_forms(table, tmp_path):
    data = table[["x", "z", "bent"]]
    forms = ff.suggest(data, "bent").forms
    bench = ff.explore(data, "bent", session=tmp_path / "s.json")
    with pytest.raises(ff.FuncformError, match="Press Suggest first"):
        bench.take_form(0)
    control(bench, "Suggest").click()
    slider = control(bench, "Form")
    assert (slider.index, len(slider.options)) == (len(forms) - 1, len(forms))
    for place in (0, 2, 1):
        slider.index = place
        assert bench.formula == forms["formula"][place]
        assert slider.label.startswith(f"{bench.fit.rank} coefficient")
        assert float(slider.label.split()[-1]) == pytest.approx(forms["cv_rmse"][place], 1e-3)
    bench.undo()
    assert (slider.index, bench.formula) == (2, forms["formula"][2])
    assert f'"{bench.formula}"' in bench.code()

    again = ff.explore(data, "bent", session=tmp_path / "s.json")
    assert control(again, "Form").index == 2
    again.pin()
    assert "Form 3 of" in text(again)
    again.filter("x", ">", 5)
    with pytest.raises(ff.FuncformError, match="Press Suggest first"):
        again.take_form(0)


def test_a_suggestion_that_changes_nothing_still_brings_its_forms():
    bench = ff.explore(ff.datasets.cars(), "dist")
    bench.formula = "sqrt(dist) ~ speed"
    bench.suggest()
    bench.suggest()
    assert len(bench.session.edits) == 2
    bench.take_form(0)
    assert bench.formula == "sqrt(dist) ~ 1"
