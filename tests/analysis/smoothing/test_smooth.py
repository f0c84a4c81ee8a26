"""What loess and gam have in common."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import funcform as ff
from tests.analysis.smoother_cases import make_rows

pytestmark = pytest.mark.parametrize("smoother", [ff.loess, ff.gam], ids=["loess", "gam"])


def test_a_noisy_parabola_is_a_curve(smoother):
    x = np.linspace(-1, 1, 1000)
    found = smoother(x, x**2 + np.tile([-0.01, 0.01], 500)).predict([-1, 0, 1])
    assert found.columns.tolist() == ["x", "fit", "se", "lower", "upper"]
    assert_allclose(found["fit"], [1, 0, 1], atol=0.02)


@pytest.mark.parametrize("shape", ["tied", "mostly_zero", "skewed"])
def test_the_order_of_the_rows_does_not_matter(smoother, shape):
    x, y, w = make_rows(shape, 5000, weights="mild")
    order, at = np.random.default_rng(0).permutation(5000), np.linspace(x.min(), x.max(), 9)
    shuffled = smoother(x[order], y[order], weights=w[order])
    assert_allclose(shuffled.predict(at), smoother(x, y, weights=w).predict(at), atol=1e-9)


@pytest.mark.parametrize("n", [300, 5000])
@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_units_and_offsets_do_not_matter(smoother, n, unit):
    x, y, _ = make_rows("even", n)
    at = np.linspace(0, 1, 7)
    expected = smoother(x, y).predict(at)
    found = smoother((x + 1e5) * unit, y + 1e9).predict((at + 1e5) * unit)
    assert_allclose(found["fit"] - 1e9, expected["fit"], atol=1e-5)
    assert_allclose(found["se"], expected["se"], rtol=1e-4)


def test_dates_count_as_days_and_come_back_as_dates(smoother):
    dates, y = pd.date_range("2024-01-01", periods=60), make_rows("even", 60)[1]
    found = smoother(dates, y).predict(dates[::7])
    assert found["x"].tolist() == dates[::7].tolist()
    assert_allclose(found["fit"], smoother(np.arange(60), y).predict(np.arange(0, 60, 7))["fit"])


def test_rows_left_out_are_counted_and_shown(smoother, cars):
    dist, weights = cars["dist"].astype("Float64"), np.ones(50)
    dist[[3, 4]], weights[9], weights[20] = pd.NA, np.nan, 0
    smooth = smoother(cars["speed"], dist, weights=weights)
    assert (smooth.n_rows, smooth.n_left_out) == (46, 4)
    assert "Smooth of dist on speed, from 46 rows" in repr(smooth)
    assert "3 rows with a missing value" in repr(smooth)
    assert "1 row with a weight of 0" in repr(smooth)
    rest = cars.drop([3, 4, 9])
    expected = smoother(rest["speed"], rest["dist"], weights=weights[rest.index])
    assert_allclose(smooth.predict([5, 15]), expected.predict([5, 15]))


def test_predictions_keep_the_order_index_and_gaps_of_x(smoother, cars):
    smooth = smoother(cars["speed"], cars["dist"])
    found = smooth.predict(pd.Series([20, None, 10, 20], index=list("abcd")))
    assert found.loc["b"].isna().all()
    assert_allclose(found.loc[["c", "a"]], smooth.predict([10, 20]))
    assert_allclose(found.loc[["d"]], smooth.predict(20))
    assert smooth.predict([]).shape == (0, 5)


def test_polars_columns_and_lists_serve_as_well(smoother, cars):
    found = smoother(pl.Series(cars["speed"]), cars["dist"].tolist()).predict(pl.Series([10]))
    assert_allclose(found, smoother(cars["speed"], cars["dist"]).predict([10]))


@pytest.mark.parametrize("n", [20, 5000])
def test_a_constant_y_is_a_flat_line_with_no_error(smoother, n):
    found = smoother(np.arange(n), np.full(n, 0.1)).predict([1, 7.5])
    assert found[["fit", "se"]].to_numpy().tolist() == [[0.1, 0], [0.1, 0]]


def test_extra_memory_is_a_few_times_the_columns(smoother):
    x, y = np.random.default_rng(0).lognormal(size=(2, 300_000))
    y[5] = np.nan
    tracemalloc.start()
    smoother(x, y).predict(np.linspace(0, x.max(), 80))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * (x.nbytes + y.nbytes)


@pytest.mark.parametrize(
    ("x", "y", "weights", "message"),
    [
        ([1, 2, 3], [1, 2], None, "x has 3 values, but y has 2"),
        ([], [], None, "no rows"),
        ([1, 2, 3], [None] * 3, None, "y is missing in every row"),
        ([1, 2, np.inf], [1, 2, 3], None, "x is infinite"),
        (list("abc"), [1, 2, 3], None, "x must be numeric"),
        ([2, 2, 2], [1, 2, 3], None, "2 or more distinct values of x"),
        ([1, None], [None, 2], None, "0 usable rows"),
        ([1, 2, 3], [1, 2, 3], [1, -1, 1], "weights must be 0 or more"),
        ([1, 2, 3], [1, 2, 3], [1, 1], "one weight a row"),
        ([1, 2, 3], [1, 2, 3], "n", r"such as data\['n'\]"),
    ],
)
def test_unusable_rows_are_refused_with_the_cause(smoother, x, y, weights, message):
    with pytest.raises(ff.FuncformError, match=message):
        smoother(x, y, weights=weights)


@pytest.mark.parametrize(
    ("x", "level", "message"),
    [
        ([10], 95, "level must be between 0 and 1"),
        ([np.inf], 0.95, "infinite"),
        (pd.Timestamp("2024-01-01"), 0.95, "speed holds numbers"),
    ],
)
def test_impossible_predictions_are_refused(smoother, cars, x, level, message):
    with pytest.raises(ff.FuncformError, match=message):
        smoother(cars["speed"], cars["dist"]).predict(x, level)
