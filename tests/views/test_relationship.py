from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import funcform as ff
from funcform.formula.powers import LOG, Power
from funcform.views.density import COLUMNS, ROWS, DrawnRows, count_points
from funcform.views.diagnostics import diagnose
from funcform.views.judgement import judge_view
from funcform.views.linked_rows import relate
from funcform.views.slices import slice_fit
from funcform.views.view import View
from funcform.views.workspace import Workspace
from tests.reference import from_r


@given(st.integers(0, 100), st.integers(2, 5000))
def test_every_point_is_counted_once_in_its_own_cell(seed, n):
    x, y = np.random.default_rng(seed).lognormal(size=(2, n))
    assert_array_equal(count_points(x, y).counts, np.histogram2d(y, x, (ROWS, COLUMNS))[0])


def test_coinciding_points_become_one_dot_with_their_count():
    x, y, counts = count_points(np.array([1.0, 1, 1, 2]), np.array([5.0, 5, 5, 7])).dots
    assert (x.tolist(), y.tolist(), counts.tolist()) == ([1, 2], [5, 7], [3, 1])


def test_rows_within_reach_come_nearest_first_after_any_that_are_crossed():
    drawn = DrawnRows(np.array([0.0, 1, 1.2, 1]), np.array([0.0, 1, 1, np.nan]))
    assert drawn.near((1.15, 1), (0.3, 0.3)) == (2, 1)
    assert drawn.near((1.15, 1), (0.3, 0.3), crossed=[1]) == (1, 2)
    assert drawn.near((0.5, 0.5), (0.3, 0.3)) == ()


def test_a_levels_curve_is_r_s_loess_of_its_rows(diamonds):
    fair = relate(Workspace(diamonds), View("carat", "price", "cut", LOG, LOG)).groups[0]
    assert (fair.name, fair.share) == ("Fair", (diamonds.cut == "Fair").mean())
    assert_allclose(np.exp(fair.curve.fit), from_r("views")["fair"]["price"], rtol=1e-8)


def test_the_straight_fit_is_the_views_formula_with_its_weights(cars):
    space, view = Workspace(cars, 1 / cars.speed), View("speed", "dist", None, Power(2), Power(-1))
    fit = ff.lm(str(space.formula(view)), cars, weights=1 / cars.speed)
    assert_allclose(-relate(space, view).line[1], fit.predict({"speed": [4, 25]})["fit"])


def test_each_row_that_is_not_drawn_is_counted_with_its_reason():
    data = pd.DataFrame({"x": [0, -1, np.nan, *range(1, 21)], "y": 1.0 + np.arange(23)})
    found = relate(Workspace(data), View("x", "y", x_power=LOG, left_out=(5,)))
    assert found.notes == (
        "1 row left out: missing x.",
        "2 rows left out: x is 0 or less.",
        "1 row left out: by your choice.",
    )
    assert found.cloud.counts.sum() == 19


def test_curves_stack_by_height_where_they_overlap_not_by_their_means():
    x = np.r_[np.linspace(0, 6, 50), np.linspace(4, 10, 50)]
    data = pd.DataFrame({"x": x, "g": ["high"] * 50 + ["low"] * 50})
    data["y"] = x + (data.g == "high") + 0.01 * np.cos(np.arange(100))
    found = relate(Workspace(data), View("x", "y", "g"))
    assert [found.groups[index].name for index in found.stacking] == ["high", "low"]


def test_a_factor_on_x_gets_each_levels_mean_and_t_interval(diamonds):
    curve = relate(Workspace(diamonds), View("cut", "price")).groups[0].curve
    alone = ff.lm("price ~ 1", diamonds[diamonds.cut == "Fair"]).tidy().iloc[0]
    assert_allclose([curve.fit[0], curve.lower[0]], [alone.estimate, alone.conf_low])


def test_a_slice_holds_the_other_columns_as_told(diamonds):
    fit = ff.lm("log(price) ~ log(carat) * cut", diamonds)
    section = slice_fit(fit, "carat", {"cut": "Good"})
    expected = fit.predict(pd.DataFrame({"carat": np.exp(section.grid), "cut": "Good"}))["fit"]
    assert_allclose(section.heights(fit.coef.to_numpy()), expected)
    good = (diamonds.cut == "Good").to_numpy()
    assert_allclose(section.points[1][good], np.log(diamonds.price[good]))


def test_the_q_q_plot_and_its_named_rows_are_r_s(cars):
    found = diagnose(ff.lm("dist ~ speed", cars))
    x, y, counts = found.quantiles.cloud.dots
    assert counts.sum() == 50
    assert_allclose(np.sort(x), from_r("views")["quantiles"])
    assert_allclose(np.sort(y), from_r("views")["standardised"])
    assert [label for _, _, label in found.residuals.named] == ["48", "22", "34"]


def test_diagnostics_leave_out_a_row_with_leverage_one_and_say_so(cars):
    found = diagnose(ff.lm("dist ~ speed + g", cars.assign(g=["a"] + ["b"] * 49)))
    assert found.notes == ("1 row left out: leverage 1.",)
    assert found.leverage.cloud.counts.sum() == 49


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"x": [np.nan] * 3, "y": [1, 2, 3]}, "x is missing in every row"),
        ({"x": [1, 2, np.inf], "y": [1, 2, 3]}, "x is infinite"),
        ({"x": np.empty(0), "y": np.empty(0)}, "no rows"),
        ({"x": [1, 2, 3], "y": list("abc")}, "y must be numeric"),
        ({"x": [1, np.nan], "y": [np.nan, 1]}, "no row is left"),
    ],
)
def test_a_table_with_nothing_to_draw_is_refused(data, message):
    with pytest.raises(ff.FuncformError, match=message):
        relate(Workspace(pd.DataFrame(data)), View("x", "y"))


def test_a_factor_alone_is_judged_on_separation(diamonds):
    shuffled = diamonds.assign(noise=np.random.default_rng(0).permutation(diamonds.cut))
    for column, status in (("cut", "pass"), ("noise", "fail")):
        (verdict,) = judge_view(Workspace(shuffled), View(column, "price"), False).verdicts
        assert (verdict.name, verdict.status) == ("separated", status)


def test_a_view_with_a_row_left_out_learns_from_the_other_rows_alone(cars):
    data = cars.assign(z=np.arange(50.0) ** 3)
    space, view = Workspace(data), View("speed", "dist", left_out=(49,))
    found = space.fit(replace(view, adjust=space.read_terms(view, "scale(z)")))
    assert found.coef.equals(ff.lm("dist ~ speed + scale(z)", data[:49]).coef)


def test_numbered_steps_and_months_are_drawn_in_their_own_order():
    for levels in (["<25", "25-29", "30-35", ">35"], ["Feb", "Apr", "Aug"]):
        space = Workspace({"g": levels * 5, "y": np.sqrt(np.arange(5 * len(levels)))})
        assert space.shown_levels(View("g", "y")).names == tuple(levels)


def test_an_infinite_value_in_a_row_of_no_weight_is_passed_over(cars):
    table = cars.astype(float).assign(w=1.0)
    table.loc[0, ["speed", "w"]] = np.inf, 0
    assert Workspace(table, "w").fit(View("speed", "dist")).n == 49
    assert relate(Workspace(table, "w"), View("speed", "dist")).x_range == (4, 25)
    assert ff.loess(table.speed, table.dist, weights=table.w).n_rows == 49
