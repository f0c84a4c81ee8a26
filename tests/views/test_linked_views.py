import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import funcform as ff
from funcform.analysis.regions.contour import likelihood_contour
from funcform.analysis.regions.ellipse import find_region
from funcform.formula.powers import Power
from funcform.views.linked_rows import relate
from funcform.views.scenes.relationship import relationship_scene
from funcform.views.view import View
from funcform.views.workspace import Workspace


def outcomes(n, truth, seed=0, other=0.0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-3, 3, n)
    z = x / 2 + rng.normal(size=n)
    eta = truth(x) + other * z
    sold = np.where(rng.random(n) < special.expit(eta), "yes", "no")
    calls = rng.poisson(rng.gamma(3, np.exp(eta / 2) / 3))
    return pd.DataFrame(
        {"x": x, "z": z, "g": rng.choice(list("ab"), n), "sold": sold, "calls": calls}
    )


def related(data, y="sold", x="x", adjust=None, **options):
    space = Workspace(data)
    return relate(space, View(x, y, adjust=space.read_terms(View(x, y), adjust), **options))


@pytest.mark.parametrize("method", ["loess", "gam"])
@pytest.mark.parametrize(("y", "share"), [("sold", 1), ("calls", 0.5)])
def test_the_smooth_finds_a_bend_on_the_links_scale(method, y, share):
    def truth(x):
        return 1.5 - 0.5 * x**2

    curve = related(outcomes(20_000, truth), y, method=method, scale="model").groups[0].curve
    assert_allclose(curve.fit, share * truth(curve.x), atol=0.25)


@pytest.mark.parametrize("y", ["sold", "calls"])
def test_the_band_holds_the_truth_about_as_often_as_it_says(y):
    held = []
    for seed in range(60):
        curve = related(outcomes(400, lambda x: 0.7 * x, seed), y, scale="model").groups[0].curve
        truth = 0.7 * curve.x / (1 if y == "sold" else 2)
        held.append(np.mean((curve.lower < truth) & (truth < curve.upper)))
    assert 0.91 < np.mean(held) < 0.985


@pytest.mark.parametrize("method", ["loess", "gam"])
@pytest.mark.parametrize("by", [None, "g"])
@pytest.mark.parametrize("n", [6, 25, 300, 5000])
@pytest.mark.parametrize("truth", [lambda x: 3 * x - 6, lambda x: 500 * x, np.sign])
def test_smooths_stay_in_range_and_bins_stand_in_for_rows(truth, n, by, method):
    data = outcomes(n, lambda x: truth(x).clip(-30, 30))
    data.loc[data.x.idxmax(), "sold"] = "yes"
    found = related(data, by=by, method=method)
    scene = relationship_scene(found, line=True)
    for shape in (*scene.paths, *scene.areas, *scene.dots):
        assert ((shape.y >= 0) & (shape.y <= 1))[~np.isnan(shape.y)].all()
    assert scene.cloud is None
    assert "yes counts as yes" in scene.notes[0]


def test_the_span_narrows_only_for_a_wiggle():
    assert related(outcomes(8000, lambda x: 2 * np.sin(4 * x))).span <= 0.3
    assert related(outcomes(8000, lambda x: x)).span == 0.75


def test_adjusting_takes_out_the_other_term_on_the_links_scale():
    data = outcomes(30_000, lambda x: -0.5 * x, other=1.5)
    found = related(data, adjust="z", scale="model")
    curve, (x, line) = found.groups[0].curve, found.line
    for at, heights in (curve.x, curve.fit), (x, line), (found.binned.x, found.binned.values[0]):
        assert_allclose(heights, -0.5 * at, atol=0.25)
    assert np.polyfit(x, line, 1)[0] == pytest.approx(ff.glm("sold ~ x + z", data).coef["x"])


def test_an_offset_can_be_adjusted_for():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 2, 5000)
    data = pd.DataFrame({"x": x, "t": np.exp(x), "calls": rng.poisson(np.exp(x))})
    curve = related(data, "calls", adjust="offset(log(t))", scale="model").groups[0].curve
    assert np.ptp(curve.fit) < 0.15


def test_levels_get_wilsons_interval():
    data = outcomes(200, np.sign)
    curve = related(data, x="g").groups[0].curve
    own = data.sold[data.g == "a"] == "yes"
    wilson = stats.binomtest(own.sum(), len(own)).proportion_ci(method="wilson")
    assert_allclose([curve.fit[0], curve.lower[0], curve.upper[0]], [own.mean(), *wilson])


def test_a_power_of_the_response_means_lm():
    space = Workspace(outcomes(100, np.sign))
    assert space.fit(View("x", "calls")).family == "negbin"
    assert space.fit(View("x", "calls", y_power=Power(0.5))).family == "gaussian"


@pytest.mark.parametrize("formula", ["sold ~ x", "sold ~ x + z"])
@pytest.mark.parametrize(("n", "is_poor"), [(40, True), (6000, False), (40_000, False)])
def test_the_contour_is_where_the_profile_deviance_has_risen_by_chi_squared(formula, n, is_poor):
    data = outcomes(n, lambda x: 1.2 * x, 2)
    fit = ff.glm(formula, data)
    contour = likelihood_contour(fit, find_region(fit, None, 0.95, fit.covariance()))

    def deviance(a, b, c=0.0):
        eta = a + b * data.x + c * data.z
        return 2 * np.logaddexp(0, np.where(data.sold == "yes", -eta, eta)).sum()

    for a, b in contour.outline[::13]:
        least = deviance(a, b)
        if "z" in formula:
            least = optimize.minimize_scalar(lambda c, a=a, b=b: deviance(a, b, c)).fun
        assert least - fit.deviance == pytest.approx(stats.chi2.ppf(0.95, 2), rel=0.05)
    assert bool(contour.sentence) == is_poor


@pytest.mark.parametrize("y", ["sold", "calls"])
def test_a_large_tables_line_and_band_agree_with_the_exact_fits(y, monkeypatch):
    data = outcomes(30_000, lambda x: 0.8 * x)
    exact = related(data, y, scale="model")
    monkeypatch.setattr("funcform.views.linked_rows._MOST_ROWS_FITTED", 20_000)
    quick = related(data, y, scale="model")
    assert_allclose(quick.line, exact.line, atol=0.01)
    widths = [each.groups[0].curve.upper - each.groups[0].curve.lower for each in (quick, exact)]
    assert_allclose(*widths, rtol=0.05)


@pytest.mark.parametrize("seed", [14, 25, 38, 50])
def test_a_few_counts_far_above_the_curve_do_not_throw_it_off_the_rest(seed):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(0, 0.7, 2000)

    def truth(at):
        return np.exp(3 * np.sin(2 * (at - x.mean()) / x.std()))

    data = pd.DataFrame({"x": x, "calls": rng.poisson(truth(x))})
    curve = related(data, "calls", method="gam", family="poisson").groups[0].curve
    is_crowded = curve.x < 3
    assert np.abs(curve.fit - truth(curve.x))[is_crowded].max() < 6


def test_among_many_levels_points_shows_bins_without_bars():
    data = outcomes(3000, lambda x: x).assign(g=np.arange(3000) % 6)
    hidden, shown = (related(data, by="g", points=points).groups for points in (False, True))
    assert all(group.binned is None for group in hidden)
    for level, group in enumerate(shown):
        means, lower, upper = group.binned.values
        assert_allclose([lower, upper], [means, means])
        assert means.min() < (data.sold[data.g == level] == "yes").mean() < means.max()
