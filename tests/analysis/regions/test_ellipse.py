import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import funcform as ff
from funcform.analysis.regions.ellipse import find_region
from funcform.views.slices import slice_for_terms
from tests.reference import from_r

FOUR_CS = "log(price) ~ log(carat) + cut + color + clarity"


def region_of(fit, terms=None, level=0.95):
    return find_region(fit, terms, level, fit.covariance())


def test_the_ellipse_has_the_points_that_r_gives(cars):
    ellipse = ff.confidence_ellipse(ff.lm("dist ~ speed", cars))
    assert ellipse.columns.tolist() == ["(Intercept)", "speed"]
    assert_allclose(ellipse, from_r("views")["ellipse"], rtol=1e-10)


def test_weights_the_level_and_any_pair_carry_through(cars, diamonds):
    weighted = ff.lm("dist ~ speed", cars, weights=1 / cars.speed)
    assert_allclose(
        ff.confidence_ellipse(weighted, level=0.8, n=20), from_r("views")["weighted_ellipse"]
    )
    pair = ff.confidence_ellipse(ff.lm(FOUR_CS, diamonds), ["log(carat)", "cut[Ideal]"], n=20)
    assert_allclose(pair, from_r("views")["pair_ellipse"], rtol=1e-9)


def test_a_clustered_ellipse_uses_the_number_of_clusters(cars):
    fit = ff.lm("dist ~ speed", cars.assign(batch=np.arange(50) % 35))
    vcov = fit.vcov(cluster="batch")
    for ellipse in (
        ff.confidence_ellipse(fit, cluster="batch"),
        ff.confidence_ellipse(fit, vcov=vcov),
    ):
        offsets = (ellipse - fit.coef).to_numpy()
        squared = np.einsum("ij,ij->i", offsets @ np.linalg.inv(vcov), offsets)
        assert_allclose(squared, 2 * 34 / 33 * stats.f.ppf(0.95, 2, 33))


@given(st.integers(0, 1000), st.floats(0.05, 0.995))
def test_the_edge_is_where_the_f_test_of_the_pair_starts_to_reject(seed, level):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(15, 4)) + rng.normal(size=(15, 1)), columns=list("abcy"))
    fit = ff.lm("y ~ a + b + c", data)
    region = region_of(fit, ("a", "c"), level)
    point = region.outline(7)[seed % 7]
    # Fixing the pair and refitting the rest is the definition of "their best values".
    rest = ff.lm("y ~ b", data.assign(y=data.y - data[["a", "c"]] @ point))
    assert_allclose(
        region.completed(point), [rest.coef.iloc[0], point[0], rest.coef["b"], point[1]], atol=1e-9
    )
    rss, rest_rss = (np.square(each.residuals).sum() for each in (fit, rest))
    assert stats.f.cdf((rest_rss - rss) / 2 / (rss / 11), 2, 11) == pytest.approx(level)
    assert region.holds(region.centre + 0.99 * (point - region.centre))
    assert not region.holds(region.centre + 1.01 * (point - region.centre))


@pytest.mark.parametrize(
    ("formula", "sweeps"), [("dist ~ speed", True), ("dist ~ poly(speed, 3)", False)]
)
def test_the_curves_sweep_out_scheffes_band_only_with_two_coefficients(cars, formula, sweeps):
    fit = ff.lm(formula, cars)
    region = region_of(fit)
    section = slice_for_terms(fit, region.terms)
    envelope = section.heights(region.completed(region.outline(5000))).max(axis=0)
    upper = section.band(fit.covariance(), 0.95, simultaneous=True)[1]
    assert np.allclose(envelope, upper, atol=1e-3) == sweeps
    assert (envelope <= upper + 1e-9).all()


def test_the_pointwise_band_is_r_s_and_reaches_back_to_zero(cars):
    fit = ff.lm("dist ~ speed", cars)
    section = slice_for_terms(fit, ("(Intercept)", "speed"))
    assert section.intercept_at == 0
    assert_allclose(
        section.band(fit.covariance(), 0.95).T, np.array(from_r("views")["band"])[:, 1:]
    )


@pytest.mark.parametrize(
    ("formula", "shift", "expected"),
    [
        ("dist ~ speed", 2000, None),
        ("dist ~ center(speed)", 0, 15.4),
        ("dist ~ I(1/speed)", 0, None),
        ("dist ~ 0 + speed + I(speed^2)", 0, None),
    ],
)
def test_the_intercept_is_marked_only_where_it_is_near_the_data(cars, formula, shift, expected):
    fit = ff.lm(formula, cars.assign(speed=cars.speed + shift))
    section = slice_for_terms(fit, tuple(fit.coef.index))
    assert section.intercept_at == (expected and pytest.approx(expected))
    assert section.grid[0] == pytest.approx(4 + shift)


def test_the_density_is_the_bivariate_normal(cars):
    fit = ff.lm("dist ~ speed", cars)
    x, y, heights = region_of(fit).density_surface()
    assert_allclose(heights, stats.multivariate_normal(fit.coef, fit.vcov()).pdf(np.dstack([x, y])))


@pytest.mark.filterwarnings("ignore::funcform.errors.FuncformWarning")
@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("dist ~ 1", {}, "fewer than two coefficients"),
        ("dist ~ speed", {"level": 95}, "between 0 and 1"),
        ("dist ~ speed", {"terms": ["speed", "Speed"]}, "Did you mean 'speed'"),
        ("dist ~ speed", {"terms": ["speed", "speed"]}, "two different"),
        ("dist ~ speed + twice", {"terms": ["speed", "twice"]}, "twice is redundant"),
        ("twice ~ speed", {}, "perfect fit"),
        ("dist ~ speed", {"cluster": "half"}, "more clusters"),
    ],
)
def test_a_region_that_does_not_exist_is_refused_with_the_cause(cars, formula, options, message):
    fit = ff.lm(formula, cars.assign(twice=2 * cars.speed, half=np.arange(50) % 2))
    with pytest.raises(ff.FuncformError, match=message):
        ff.confidence_ellipse(fit, **options)
