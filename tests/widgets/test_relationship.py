import ipywidgets
import numpy as np
import pandas as pd
import polars
import pytest
from numpy.testing import assert_allclose

import funcform as ff
from funcform.plots.render import to_png
from funcform.widgets.picture import Picture
from tests.awkward import LEVELS, awkward_table
from tests.reference import from_r
from tests.widgets.helpers import control, markup, open_widgets, parts, point, run_code, text


def test_predictor_steps_through_numeric_columns_in_table_order(diamonds):
    explorer = ff.ScatterExplorer(diamonds, "carat", "price")
    slider = control(explorer, "Predictor")
    assert slider.options == ("carat", "depth", "table", "x", "y", "z")
    slider.index = 1
    assert (explorer.x, explorer.formula) == ("depth", "price ~ depth")
    explorer.set(x="carat", x_power="log", y_power=1 / 3)
    assert (slider.value, control(explorer, "y power").label) == ("carat", "⅓")
    assert "I(price^(1/3)) ~ log(carat)" in text(explorer)


def test_straighten_turns_a_failed_check_into_a_pass(diamonds):
    explorer = ff.ScatterExplorer(diamonds, "carat", "price")
    assert explorer.verdicts[0].status == "fail"
    control(explorer, "Straighten").click()
    assert explorer.formula == "log(price) ~ log(carat)"
    assert explorer.verdicts[0].status == "pass"
    assert str(explorer.verdicts[0]) in text(explorer)


def test_an_impossible_choice_is_explained_and_the_next_one_works(cars):
    explorer = ff.ScatterExplorer(cars.assign(loss=-cars.speed), "speed", "dist", x_power=0)
    control(explorer, "Predictor").value = "loss"
    assert "needs positive values" in text(explorer)
    assert "ff-stale" in explorer._dom_classes
    control(explorer, "x power").value = 1.0
    assert (explorer.message, explorer.formula) == ("", "dist ~ loss")
    assert "ff-stale" not in explorer._dom_classes


@pytest.mark.parametrize(
    "change",
    [
        {"x": "Speed"},
        {"x_power": 7},
        {"span": 0},
        {"method": "lm"},
        {"left_out": [50]},
        {"colour": 1},
    ],
)
def test_a_bad_setting_from_python_is_refused_and_changes_nothing(cars, change):
    explorer = ff.ScatterExplorer(cars, "speed", "dist")
    before = explorer.state
    with pytest.raises(ff.FuncformError):
        explorer.set(y_power=0.5, **change)
    assert explorer.state == before


def test_clicking_a_point_leaves_its_row_out_of_the_fit_and_the_code(cars):
    explorer = ff.ScatterExplorer(cars, "speed", "dist")
    point(explorer, "click", (24, 120))
    assert explorer.left_out == (48,)
    assert_allclose(run_code(explorer, cars)["fit"].coef, from_r("views")["without_49"])
    point(explorer, "click", (24, 120))
    assert explorer.left_out == ()


def test_levels_open_on_the_first_factor_in_logs(diamonds):
    explorer = ff.LevelExplorer(diamonds, "carat", "price")
    assert control(explorer, "Predictor").options == ("cut", "color", "clarity")
    assert explorer.formula == "log(price) ~ log(carat) + cut"
    assert [verdict.status for verdict in explorer.verdicts] == ["pass"] * 3
    assert "Ideal (40%)" in text(explorer)


def test_straight_data_opens_on_plain_axes():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 100, 500)
    data = pd.DataFrame(
        {"x": x, "y": 50 + x + rng.normal(0, 3, 500), "g": rng.choice(list("ab"), 500)}
    )
    assert ff.LevelExplorer(data, "x", "y").formula == "y ~ x + g"


def test_colour_warns_unasked_that_adjusting_changes_the_picture(diamonds):
    explorer = ff.LevelExplorer(diamonds, "carat", "price", by="color")
    assert "Press Adjust" in text(explorer)
    control(explorer, "Adjust").value = True
    assert set(explorer.formula.split(" + ")[1:]) == {"color", "cut", "clarity"}
    assert "Press Adjust" not in text(explorer)


def test_merging_the_best_colours_shows_the_call_and_the_cost_and_can_be_undone(diamonds):
    explorer = ff.LevelExplorer(diamonds, "carat", "price", by="color")
    parts(explorer, ipywidgets.SelectMultiple)[0].value = ("G", "F", "E", "D")
    control(explorer, "Merge").click()
    assert explorer.levels[:3] == ["J", "I", "H"]
    for expected in ("fct_collapse", '"DEFG": ["G", "F", "E", "D"]', "17.4%", "6,301"):
        assert expected in text(explorer)
    control(explorer, "Undo").click()
    assert (len(explorer.levels), explorer.merges) == (7, {})


def test_the_merges_slider_follows_the_merge_path_down_to_one_level(diamonds):
    explorer = ff.LevelExplorer(diamonds, "carat", "price")
    control(explorer, "Merges").value = 1
    assert list(explorer.merges["cut"].values()) == [["Very Good", "Premium"]]
    control(explorer, "Merges").value = 4
    assert (len(explorer.levels), explorer.message) == (1, "")


@pytest.mark.parametrize("weights", [None, "log", np.linspace(1, 2, 240)])
def test_code_rebuilds_the_view_whatever_the_names(weights):
    data = awkward_table()
    data.iloc[0, 0] = 0
    explorer = ff.LevelExplorer(data, 2020, "unit price", weights=weights, x_power=0, y_power=0)
    explorer.merge(LEVELS[1:3], "m")
    explorer.left_out = [7]
    rows = data.assign(
        w=1.0 if weights is None else data["log"] if isinstance(weights, str) else weights
    )
    rows = rows.drop(index=[0, 7])
    rows["class"] = ff.fct_collapse(rows["class"], {"m": LEVELS[1:3]})
    expected = ff.lm("log(`unit price`) ~ log(`2020`) + class", rows, weights="w")
    names = run_code(explorer, data)
    assert_allclose(names["fit"].coef, expected.coef)
    assert to_png(names["plot"]).startswith(b"\x89PNG")
    assert "<b>x" not in markup(explorer)


def test_code_works_on_a_polars_table_and_a_repeated_index(cars):
    for df in (polars.from_pandas(cars), cars.set_axis([0] * 50)):
        explorer = ff.ScatterExplorer(df, "speed", "dist", left_out=[48])
        assert_allclose(run_code(explorer, df)["fit"].coef, from_r("views")["without_49"])


def test_moving_sliders_opens_no_widgets_and_closing_frees_them_all(diamonds):
    before = open_widgets()
    explorer = ff.LevelExplorer(diamonds[:3000], "carat", "price", points=True)
    opened = open_widgets()
    for step in range(9):
        control(explorer, "x power").index = step
    assert open_widgets() == opened
    explorer.close()
    assert open_widgets() == before
    assert "carat^3" in explorer.code()


def test_an_explorer_that_cannot_open_raises_and_leaves_nothing_behind(cars):
    before = open_widgets()
    with pytest.raises(ff.FuncformError, match="no factor"):
        ff.LevelExplorer(cars, "speed", "dist")
    with pytest.raises(ff.FuncformError, match="Did you mean 'speed'"):
        ff.ScatterExplorer(cars, "Speed", "dist")
    assert open_widgets() == before


def test_merging_works_where_levels_have_no_usable_rows_and_down_to_one():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.random(60), "y": rng.random(60), "g": np.arange(60) % 6})
    data = data.assign(x=data.x.mask(data.g == 0), w=1.0 * (data.g != 1))
    explorer = ff.LevelExplorer(data, "x", "y", by="g", weights="w")
    explorer.merge_closest(1)
    assert [len(members) for members in explorer.merges["g"].values()] == [2]
    explorer.merge(explorer.levels)
    assert run_code(explorer, data)["fit"].coef.index.tolist() == ["(Intercept)", "x"]


def test_a_mend_keeps_numeric_codes_as_a_factor():
    x, g = np.linspace(-1, 1, 600), np.arange(600) % 3
    data = pd.DataFrame({"x": x, "g": g, "y": x**2 + g + 0.01 * np.cos(np.arange(600))})
    assert "factor(g)" in ff.LevelExplorer(data, "x", "y", by="g").verdicts[0].mend


def test_a_part_of_the_state_can_be_observed(cars):
    explorer, seen = ff.ScatterExplorer(cars, "speed", "dist"), []
    explorer.observe(lambda change: seen.append((change.old, change.new)), "y_power")
    control(explorer, "y power").value = 0.5
    explorer.span = 0.5
    assert seen == [(1.0, 0.5)]


def test_a_span_from_python_gets_a_stop_of_its_own(cars):
    explorer = ff.ScatterExplorer(cars, "speed", "dist", span=0.33)
    assert control(explorer, "Span").label == "0.33"
    explorer.span = None
    assert (explorer.span, control(explorer, "Span").label) == (0.75, "0.75")


def test_a_narrowed_span_is_shown_and_one_that_is_given_is_kept():
    hours = np.arange(2400) % 24
    data = pd.DataFrame({"hour": hours, "riders": np.sin(hours) + 0.1 * np.cos(np.arange(2400))})
    explorer = ff.ScatterExplorer(data, "hour", "riders")
    assert control(explorer, "Span").value == explorer.span < 0.5
    assert f"The span is {explorer.span}" in text(explorer)
    control(explorer, "Span").value = 0.75
    assert "The span is" not in text(explorer)
    assert "span=0.75" in explorer.code()


def test_merges_along_the_path_outlast_a_change_of_power(diamonds):
    explorer = ff.LevelExplorer(diamonds[::10], "carat", "price", by="color")
    control(explorer, "Merges").value = 3
    merges = explorer.merges
    explorer.set(x_power=3, y_power=-2)
    assert (explorer.merges, len(explorer.levels)) == (merges, 4)


def test_rows_of_levels_that_are_not_shown_cannot_be_clicked():
    level = np.r_[np.arange(120) % 12, 12]
    data = pd.DataFrame({"x": np.arange(121.0), "y": np.r_[np.arange(120.0), 5], "g": level})
    explorer = ff.LevelExplorer(data, "x", "y", by="g", x_power=1)
    point(explorer, "click", (120, 5))
    explorer.points = False
    point(explorer, "click", (60, 60))
    assert explorer.left_out == ()


def test_each_frame_sent_ahead_is_the_one_that_its_move_brings(diamonds):
    explorer = ff.LevelExplorer(diamonds[::20], "carat", "price", by="color")
    (picture,), before = parts(explorer, Picture), explorer._state
    ahead = {key: explorer._frame(state, True).html for key, state in explorer._planned.items()}
    assert len(set(ahead.values())) == len(ahead) > 10
    for label in ("Predictor", "x power", "Span", "Merges"):
        control(explorer, label).index += 1
        assert picture.frame["html"] == ahead[picture.frame["key"]]
        explorer._change(before)


def test_frames_that_a_click_outdates_are_dropped(cars):
    explorer = ff.ScatterExplorer(cars, "speed", "dist")
    (picture,), first = parts(explorer, Picture), next(iter(explorer._planned))
    explorer.y_power = 0.5
    assert first in picture.frame["keep"]
    explorer.left_out = [3]
    assert picture.frame["keep"] == [picture.frame["key"]]


@pytest.mark.parametrize(
    ("levels", "ordered", "name"),
    [("GFED", True, "DEFG"), (["Feb", "Jan", "Mar"], False, "Jan+Feb+Mar")],
)
def test_a_merge_by_hand_is_named_as_the_merge_path_names_it(cars, levels, ordered, name):
    data = cars.assign(g=pd.Categorical(np.resize(list(levels), 50), list(levels), ordered))
    explorer = ff.LevelExplorer(data, "speed", "dist", by="g")
    explorer.merge(list(levels))
    assert explorer.levels == list(ff.merge_path(ff.lm("dist ~ g", data), "g").groups(1)) == [name]


def test_the_work_done_in_a_pause_sends_every_planned_frame(cars, monkeypatch):
    """The idle thread hides errors, so its tasks are run here, where they show."""
    explorer, tasks = ff.ScatterExplorer(cars, "speed", "dist"), []
    (picture,) = parts(explorer, Picture)
    monkeypatch.setattr(explorer._idle, "start", lambda *lists, urgent=(): tasks.extend(*lists))
    picture.is_open = True
    explorer._handle({"type": "opened"})
    for task in tasks:
        task()
    ahead = list(explorer._planned)[1:]
    assert len(ahead) > 3
    assert all(picture.holds(key, complete=False) for key in ahead)


def test_a_term_that_adjust_skips_is_named(cars):
    explorer = ff.ScatterExplorer(cars, "speed", "dist", adjust="speed + hinge(speed, 15)")
    assert explorer.formula == "dist ~ speed"
    assert "Not adjusted for hinge(speed, 15): " in text(explorer)
    explorer.shape = "speed + hinge(speed, 15)"
    assert "Not adjusted" not in text(explorer)
