import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

import funcform as ff


@given(st.integers(0, 999), st.integers(2, 9))
def test_a_natural_spline_is_one_and_runs_straight_past_the_data(seed, df):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(size=60)
    fit = ff.lm(f"y ~ ns(x, {df})", {"x": x, "y": rng.normal(size=60)})
    knots = np.quantile(x, np.linspace(0, 1, df + 1))
    truth = CubicSpline(knots, fit.predict({"x": knots})["fit"], bc_type="natural")
    np.testing.assert_allclose(fit.fitted, truth(x), atol=1e-8)
    for end, step in (x.min(), -3), (x.max(), 3):
        beyond = fit.predict({"x": end + step})["fit"][0]
        assert beyond == pytest.approx(truth(end) + step * truth(end, 1))


def test_ties_do_not_pile_a_splines_knots_on_its_end(cars):
    fit = ff.lm("dist ~ ns(x, 3)", cars.assign(x=(cars.speed - 18).clip(0)))
    assert fit.rank == 4
    assert "knots at 0, 2, 5 and 7" in fit.equation().text


def test_enough_waves_give_each_months_mean_and_name_the_one_too_many():
    data = pd.DataFrame({"month": np.arange(48) % 12 + 1, "y": np.arange(48) * 37 % 11})
    with pytest.warns(ff.FuncformWarning, match=re.escape("cycle(month, 12, 6)[11]")):
        fit = ff.lm("y ~ cycle(month, 12, 6)", data)
    np.testing.assert_allclose(fit.fitted, data.groupby("month").y.transform("mean"))


def test_a_place_in_a_column_of_dates_is_a_date(cars):
    data = cars.assign(day=pd.date_range("2020-03-01", periods=50), count=np.arange(50))
    dated = ff.lm("dist ~ day + hinge(day, '2020-03-15') + I(day >= \"2020-04-01\")", data)
    counted = ff.lm("dist ~ count + hinge(count, 14) + I(count >= 31)", data)
    np.testing.assert_allclose(dated.coef[1:], counted.coef[1:])
    assert dated.update(str(dated.parsed)).coef.equals(dated.coef)
    assert 'hinge(day, "2020-03-15")' in dated.equation().text


@pytest.mark.parametrize(
    ("term", "written"),
    [
        ("hinge(speed, 15)", "max(speed - 15, 0)"),
        ("I(speed >= 15)", "[speed >= 15]"),
        ("speed:I(speed >= 15)", "speed · [not speed >= 15]"),
        ("cycle(speed, 12, 2)", "cos(4π · speed/12)"),
        ("ns(speed, 2)", "ns_2(speed)"),
    ],
)
def test_an_equation_writes_each_function_out(cars, term, written):
    assert written in ff.lm(f"dist ~ {term}", cars).equation().text


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("ns(speed, 30)", "more than 30 distinct values"),
        ("ns(speed, 2.5)", "whole number"),
        ("ns(speed, 3, knots = 9)", "both df and knots"),
        ("ns(speed, knots = c(9, 99))", "strictly between 4 and 25"),
        ("ns(speed, 2, Boundary.knots = 3)", "two different Boundary.knots"),
        ("cycle(speed, 0)", "period above 0"),
        ("logit(speed)", "speed is not strictly between 0 and 1 in 50 of 50 rows"),
    ],
)
def test_bad_options_are_refused_naming_the_call(cars, term, message):
    with pytest.raises(ff.FuncformError, match=f"{re.escape(term)}.*{message}"):
        ff.lm(f"dist ~ {term}", cars)


def test_a_comparison_with_a_missing_value_is_missing(cars):
    fit = ff.lm("dist ~ I(speed > 9)", cars.assign(speed=cars.speed.mask(cars.index == 0)))
    assert fit.n == 49
    assert np.isnan(fit.predict({"speed": [np.nan]})["fit"][0])
