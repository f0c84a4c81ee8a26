import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import stdtrit

import funcform as ff
from tests.analysis.smoother_cases import case_name, loess_operator, make_rows
from tests.reference import from_r

R = from_r("smoothers")


def assert_matches_r(expected, x, y, **settings):
    smooth = ff.loess(x, y, **settings)
    found = smooth.predict(expected["at"])
    tolerance = 1e-8 if len(np.unique(x)) <= 1000 else 1e-4
    assert_allclose(found["fit"], expected["fit"], rtol=0, atol=tolerance * np.std(y))
    if "se" in expected:
        margin = expected["quantile"] * np.array(expected["se"])
        assert smooth.sigma == pytest.approx(expected["sigma"], rel=0.01)
        assert_allclose(found["se"], expected["se"], rtol=0.01)
        assert_allclose(found["upper"] - found["fit"], margin, rtol=0.01)
        assert_allclose(found["fit"] - found["lower"], margin, rtol=0.01)


@pytest.mark.parametrize("expected", R["loess"], ids=case_name)
def test_the_curve_and_band_match_r(expected):
    case = expected["case"]
    x, y, weights = make_rows(**case)
    assert_matches_r(expected, x, y, span=case["span"], degree=case["degree"], weights=weights)


def test_the_bundled_data_match_r(cars, diamonds):
    assert_matches_r(R["cars"]["loess"], cars["speed"], cars["dist"])
    assert_matches_r(R["diamonds"]["loess"], np.log(diamonds["carat"]), np.log(diamonds["price"]))


def test_few_rows_get_exactly_the_sigma_and_degrees_of_freedom_of_r(cars):
    smooth, expected = ff.loess(cars["speed"], cars["dist"]), R["cars"]["loess"]
    assert (smooth.sigma, smooth.df_residual) == pytest.approx((expected["sigma"], expected["df"]))


@given(
    seed=st.integers(0, 10**6),
    n=st.integers(25, 160),
    span=st.floats(0.3, 1),
    degree=st.sampled_from([0, 1, 2]),
    skew=st.floats(0.1, 1.2),
    unevenness=st.floats(0, 1.5),
)
def test_random_rows_follow_the_definition(seed, n, span, degree, skew, unevenness):
    rng = np.random.default_rng(seed)
    x, weights = rng.lognormal(0, skew, n), rng.lognormal(0, unevenness, n)
    y = np.sin(3 * x) + rng.normal(0, 0.2, n)
    hat = loess_operator(x, x, span, degree, weights)
    residual_form = (np.eye(n) - hat) @ (np.eye(n) - hat).T
    trace = residual_form.trace()
    se = np.sqrt(weights @ (y - hat @ y) ** 2 / trace * (hat**2 @ (1 / weights)))
    margin = se * stdtrit(trace**2 / (residual_form**2).sum(), 0.95)

    found = ff.loess(x, y, span, degree, weights).predict(x, level=0.9)
    assert_allclose(found["fit"], hat @ y, atol=1e-9)
    assert_allclose(found["upper"] - found["fit"], margin, rtol=0.01)


@pytest.mark.parametrize("n", [200, 5000])
def test_a_parabola_is_reproduced_even_outside_the_data(n):
    x = make_rows("skewed", n)[0]
    at = np.array([-5, 0.1, 3, 40, 2 * x.max()])
    assert_allclose(ff.loess(x, 3 - x + x**2).predict(at)["fit"], 3 - at + at**2, rtol=1e-6)


def test_rows_of_no_weight_do_not_make_the_noise_look_smaller():
    x, y, weights = make_rows("even", 2000, noise=0.3, weights="zeros")
    assert ff.loess(x, y, 0.3, weights=weights > 0).sigma == pytest.approx(0.3, rel=0.05)


def test_many_targets_get_the_values_that_a_few_would_in_little_memory():
    x, y, _ = make_rows("skewed", 20000)
    smooth, at = ff.loess(x, y), np.random.default_rng(0).lognormal(0, 1.5, 300_000)
    tracemalloc.start()
    found = smooth.predict(at)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * at.nbytes
    expected = loess_operator(x, at[:30], 0.75, 2, 1) @ y
    assert_allclose(found["fit"][:30], expected, rtol=0, atol=1e-4 * y.std())


def test_a_neighbourhood_of_ties_gives_their_mean_and_a_warning():
    x, y = np.r_[np.zeros(40), 1:11], np.arange(50.0)
    with pytest.warns(ff.FuncformWarning, match="lower degree") as caught:
        found = ff.loess(x, y).predict(np.linspace(0, 10, 41))
    assert caught[0].filename == __file__
    assert found["fit"][0] == pytest.approx(y[:40].mean())
    assert found["fit"].between(0, 50).all()


def test_two_distinct_x_give_the_line_through_their_means():
    with pytest.warns(ff.FuncformWarning):
        found = ff.loess([0, 0, 1, 1], [1, 3, 5, 7], span=2).predict([0, 0.25, 1])
    assert_allclose(found["fit"], [2, 3, 6])


def test_a_curve_through_every_row_has_no_band():
    smooth = ff.loess([1, 2, 4], [1, 4, 16], span=2)
    found = smooth.predict(3).iloc[0]
    assert found["fit"] == pytest.approx(9)
    assert pd.isna(found[["se", "lower", "upper"]]).all()
    assert "no band" in repr(smooth)


@pytest.mark.parametrize("span", [0, -1, np.nan, np.inf, "wide", None])
def test_an_impossible_span_is_refused(span):
    with pytest.raises(ff.FuncformError, match="span must be a positive number"):
        ff.loess([1, 2, 3], [1, 2, 3], span=span)


def test_an_impossible_degree_is_refused():
    with pytest.raises(ff.FuncformError, match="degree must be 0, 1 or 2, not 3"):
        ff.loess([1, 2, 3], [1, 2, 3], degree=3)
