import numpy as np
import pytest
from numpy.testing import assert_allclose

import funcform as ff
from tests.analysis.smoother_cases import case_name, make_rows
from tests.reference import from_r

R = from_r("smoothers")


def assert_matches_mgcv(expected, x, y, weights=None):
    smooth = ff.gam(x, y, weights)
    found = smooth.predict(expected["at"])
    assert_allclose(found["fit"], expected["fit"], rtol=0, atol=0.005 * np.std(y))
    # mgcv counts rows of no weight among the residual degrees of freedom.
    counted_share = smooth.df_residual / (smooth.df_residual + smooth.n_left_out)
    assert_allclose(found["se"] * counted_share**0.5, expected["se"], rtol=0.01)
    assert smooth.effective_df == pytest.approx(expected["edf"], abs=0.05)


@pytest.mark.parametrize("expected", R["gam"], ids=case_name)
def test_the_curve_and_its_errors_match_mgcv(expected):
    assert_matches_mgcv(expected, *make_rows(**expected["case"]))


def test_the_bundled_data_match_mgcv(cars, diamonds):
    assert_matches_mgcv(R["cars"]["gam"], cars["speed"], cars["dist"])
    assert_matches_mgcv(R["diamonds"]["gam"], np.log(diamonds["carat"]), np.log(diamonds["price"]))


def test_the_band_covers_the_truth_about_as_often_as_it_says():
    rng, at = np.random.default_rng(0), np.linspace(0.05, 0.95, 19)
    covered = []
    for _ in range(100):
        x = rng.random(200)
        found = ff.gam(x, np.sin(5 * x) + rng.normal(0, 0.3, 200)).predict(at)
        covered.append((found["lower"] < np.sin(5 * at)) & (np.sin(5 * at) < found["upper"]))
    assert 0.93 < np.mean(covered) < 0.99


def test_an_exact_line_is_reproduced_and_goes_on_straight():
    x, at = np.arange(30.0), np.array([-50, 3.5, 100])
    assert_allclose(ff.gam(x, 2 * x + 1).predict(at)["fit"], 2 * at + 1, rtol=1e-6)


def test_few_distinct_x_get_a_knot_each():
    x = np.repeat([1.0, 2, 3, 4], 50)
    smooth = ff.gam(x, x**2 + np.tile([-0.1, 0.1], 100))
    assert smooth.n_knots == 4
    assert_allclose(smooth.predict([1, 2, 3, 4])["fit"], [1, 4, 9, 16], atol=0.01)


def test_two_distinct_x_are_refused():
    with pytest.raises(ff.FuncformError, match="3 or more distinct values of x"):
        ff.gam([0, 0, 1, 1], [1, 2, 3, 4])
