from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import funcform as ff
from funcform.analysis.smoothing.curves import METHODS, SortedRows
from tests.analysis.smoother_cases import make_rows
from tests.reference import from_r


def one_curve(x, y, **settings):
    return SortedRows(np.asarray(x, dtype=float)).pool(np.asarray(y)).curves(**settings)[0]


def log_or_nan(x):
    return np.log(np.where(x > 0, x, np.nan))


def test_a_level_of_the_diamonds_matches_r(diamonds):
    rows = SortedRows(diamonds["carat"].to_numpy(), diamonds["cut"].cat.codes.to_numpy(), 5)
    curves = rows.pool(np.log(diamonds["price"].to_numpy()), np.log).curves(n_points=101)
    assert [curve.n_rows for curve in curves] == diamonds["cut"].value_counts(sort=False).tolist()
    assert {curve.note for curve in curves} == {""}
    expected = from_r("smoothers")["fair_diamonds"]
    assert_allclose(curves[0].x[[31, 57]], expected["at"][7:9])
    assert_allclose(curves[0].fit[[31, 57]], expected["fit"][7:9], atol=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_each_group_is_smoothed_on_its_own_usable_rows(method):
    x, y, weights = make_rows("skewed", 6000, weights="zeros")
    groups = np.arange(6000) % 3 - 1
    x[:10], x[10:20], y[20:30], weights[30:40] = np.nan, -1, np.nan, np.nan
    curves = SortedRows(x, groups, 3, weights).pool(y, log_or_nan).curves(method, level=0.8)
    assert (curves[2].n_rows, curves[2].note) == (0, "points only")
    for code in (0, 1):
        used = (groups == code) & (np.arange(6000) >= 40) & (weights > 0)
        log_x, curve = np.log(x[used]), curves[code]
        expected = getattr(ff, method)(log_x, y[used], weights=weights[used]).predict(
            np.linspace(log_x.min(), log_x.max(), 80), level=0.8
        )
        assert curve.n_rows == used.sum()
        for column in ("x", "fit", "lower", "upper"):
            assert_allclose(getattr(curve, column), expected[column], atol=1e-5)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("x", "note"),
    [
        ([], "points only"),
        ([1], "points only"),
        ([1, 2], "points only"),
        ([3] * 20, "points only"),
        ([1, 2, 4], "straight line only"),
        (range(6), "straight line only"),
        ([1, 2] * 20, "straight line only"),
        ([1, 2, 3] * 20, "lower degree"),
        ([1, 2, 3, 9] * 20, "lower degree"),
    ],
)
def test_a_thin_group_says_what_it_got(method, x, note):
    curve = one_curve(x, np.cos(np.arange(len(x))), method=method)
    assert (curve.note, curve.n_rows) == (note, len(x))
    assert len(curve.x) == len(curve.fit) == (0 if note == "points only" else 80)


def test_the_straight_line_and_its_band_are_those_of_least_squares():
    x, y = np.arange(1.0, 7), np.array([2.0, 3, 5, 4, 7, 9])
    curve, line = one_curve(x, y, n_points=6), 0.4 + 9.2 / 7 * x
    se = np.sqrt(np.sum((y - line) ** 2) / 4 * (1 / 6 + (x - 3.5) ** 2 / 17.5))
    assert_allclose(curve.fit, line)
    assert_allclose(curve.upper - curve.fit, 2.776445 * se, rtol=1e-6)


def test_mostly_equal_x_still_follow_the_trend():
    x = np.r_[np.zeros(40), 1:11]
    curve = one_curve(x, 2 * x + np.tile([-0.1, 0.1], 25))
    assert curve.note == "lower degree"
    assert_allclose(curve.fit, 2 * curve.x, atol=0.15)


def test_three_values_of_x_still_show_a_bend():
    x = np.tile([-1.0, 0, 1], 30)
    left, middle, right = one_curve(x, x**2, n_points=3).fit
    assert min(left, right) > middle + 0.5


def test_a_span_too_small_for_the_rows_is_widened():
    x, y, _ = make_rows("even", 30)
    curve = one_curve(x, y, span=0.01, degree=1)
    assert curve.note == "wider span"
    assert np.isfinite(curve.lower).all()


def test_a_far_outlier_leaves_the_bend_in_the_other_rows_and_no_curve_reaches_it():
    x = np.r_[np.linspace(-1, 1, 500), 20]
    curve = one_curve(x, np.r_[x[:-1] ** 2, 0], n_points=21)
    assert_allclose(curve.x, np.linspace(-1, 1, 21))
    assert_allclose(curve.fit, curve.x**2, atol=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_no_smooth_is_drawn_across_an_empty_stretch(method):
    x = np.r_[np.linspace(0, 1, 50), np.linspace(5, 6, 50)]
    curve = one_curve(x, 2 * x + np.tile([-0.01, 0.01], 50), method=method)
    is_between = (curve.x > 1) & (curve.x < 5)
    assert is_between.sum() == 1
    assert_array_equal(np.isnan(curve.fit + curve.lower), is_between)
    assert_allclose(curve.fit[~is_between], 2 * curve.x[~is_between], atol=0.02)


def test_a_thin_level_among_others_gets_a_line():
    x, groups = np.linspace(0, 1, 60), (np.arange(60) % 4 == 0).astype(int)
    notes = [curve.note for curve in SortedRows(x, groups, 2).pool(np.sin(9 * x)).curves()]
    assert notes == ["", "straight line only"]


@pytest.mark.parametrize("n", [60, 600, 20_000])
def test_the_span_narrows_for_two_sharp_peaks_and_not_for_noise(n):
    rng = np.random.default_rng(n)
    hours = rng.integers(0, 24, n).astype(float)
    peaks = np.exp(-((hours - 8) ** 2) / 2) + np.exp(-((hours - 17) ** 2) / 2)
    pooled = SortedRows(hours).pool(peaks + rng.normal(0, 0.05, n))
    (curve,) = pooled.curves(span=pooled.fitting_span)
    assert np.interp(8, curve.x, curve.fit) > 0.7
    spans = [
        SortedRows(hours).pool(hours**2 + rng.normal(0, 80, n)).fitting_span for _ in range(20)
    ]
    assert spans.count(0.75) >= 19


@pytest.mark.parametrize("n", [2000, 50_000])
def test_the_span_narrows_for_a_wave_among_untied_rows(n):
    rng = np.random.default_rng(n)
    x = rng.uniform(0, 30, n)
    pooled = SortedRows(x).pool(5 * np.sin(x) + x + rng.normal(size=n))
    (curve,) = pooled.curves(span=pooled.fitting_span)
    assert np.abs(curve.fit - 5 * np.sin(curve.x) - curve.x).mean() < 0.3


def test_the_diamonds_keep_the_usual_span(diamonds):
    for name in ("carat", "depth", "table", "x"):
        rows, price = SortedRows(diamonds[name].to_numpy()), diamonds["price"].to_numpy()
        assert (
            rows.pool(price).fitting_span == rows.pool(np.log(price), np.log).fitting_span == 0.75
        )


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_y_is_flat_and_labelled(method):
    curve = one_curve(range(30), np.full(30, 0.1), method=method)
    assert curve.note == "constant"
    assert set(curve.fit) == set(curve.lower) == {0.1}


@settings(max_examples=300)
@given(
    x=st.lists(
        st.sampled_from([0, 0.3, 0.1 + 0.2, 1, 2, 1e9]) | st.floats(-50, 50, width=16), max_size=40
    ),
    method=st.sampled_from(METHODS),
    span=st.floats(0.01, 2),
    degree=st.sampled_from([0, 1, 2]),
    unevenness=st.sampled_from([0, 3]),
)
def test_no_group_raises_or_runs_wild(x, method, span, degree, unevenness):
    rng = np.random.default_rng(len(x))
    rows = SortedRows(np.array(x, dtype=float), weights=rng.lognormal(0, unevenness, len(x)))
    (curve,) = rows.pool(rng.uniform(-1, 1, len(x))).curves(method, span, degree=degree)
    drawn = ~np.isnan(curve.fit)
    assert not np.isin(curve.x[~drawn], x).any()
    assert (np.abs(curve.fit) <= 2)[drawn].all()
    assert ((curve.lower <= curve.fit) & (curve.fit <= curve.upper))[drawn].all()
    assert len(curve.fit) or curve.note == "points only"


def test_a_curve_does_not_depend_on_earlier_spans_or_other_threads():
    x, y, _ = make_rows("skewed", 20000)
    pooled, spans = SortedRows(x).pool(y), [0.05, 0.75, 0.2, 0.3] * 2
    with ThreadPoolExecutor(2) as threads:
        found = list(threads.map(lambda span: pooled.curves(span=span)[0], spans))
    for span, curve in zip(spans, found, strict=True):
        assert_array_equal(curve.fit, one_curve(x, y, span=span).fit)


@pytest.mark.parametrize("bad", [{"method": "lm"}, {"span": 0}, {"level": 95}, {"degree": 3}])
def test_impossible_settings_are_refused(bad):
    with pytest.raises(ff.FuncformError, match=f"{next(iter(bad))} must be"):
        one_curve(range(9), range(9), **bad)
