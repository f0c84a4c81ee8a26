"""The curves, bands and binned rows that the effect plots draw."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import funcform as ff
from funcform.model.family import BINOMIAL, NEGBIN
from funcform.views.binned import Bins, bin_codes
from funcform.views.effect_curves import Drawing
from funcform.views.response_axis import response_axis
from funcform.views.scenes.effect import effect_scene


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x, z = rng.uniform(1, 10, (2, 400))
    g, h = rng.choice(list("abc"), 400), rng.choice(list("uv"), 400)
    y = x * z + 5 * (x > 4) + 3 * (g == "b") * (h == "v") + rng.normal(size=400)
    sold = rng.random(400) < special.expit(x - 6)
    return pd.DataFrame({"x": x, "z": z, "g": g, "h": h, "y": y, "sold": sold})


def scene(fit, column, scale=None, **options):
    drawing = Drawing(fit, fit.covariance(), 0.95, response_axis(fit, scale))
    return effect_scene(drawing, column, **options)


def curves(shown):
    return [path for path in shown.paths if path.stroke == "solid"]


@pytest.mark.parametrize(
    ("by", "at", "values"), [("g", None, "abc"), ("g", ["c", "a"], "ac"), ("z", [8, 2], [2, 8])]
)
def test_by_draws_the_predictions_at_each_value(table, by, at, values):
    fit = ff.lm(f"y ~ ns(x, 3) * {by}", table)
    shown = scene(fit, "x", by=by, at=at and {by: at})
    assert [key.name for key in shown.legend] == list(map(str, values))
    for path, value in zip(curves(shown), values, strict=True):
        assert_allclose(path.y, fit.predict(pd.DataFrame({"x": path.x, by: value})).fit)


def test_a_factor_by_a_factor_has_the_cells_means_side_by_side(table):
    shown = scene(ff.lm("y ~ g * h", table), "g", by="h")
    means = table.pivot_table("y", "h", "g").to_numpy()
    assert_allclose([path.y[::3] for path in curves(shown)], means)
    first, second = curves(shown)
    assert (first.x[1::3] < second.x[::3]).all()


def test_all_of_many_numeric_codes_are_drawn(table):
    table = table.assign(hr=np.arange(400) % 24)
    (path,) = curves(scene(ff.lm("y ~ factor(hr)", table), "hr"))
    assert_allclose([path.x, path.y], [np.arange(24), table.groupby("hr").y.mean()])


@pytest.mark.parametrize(
    ("term", "at"), [("I(x > 4)", 4), ("I(x > z)", 3), ("I(abs(x - 12) < 7)", 5)]
)
def test_a_jump_is_upright(table, term, at):
    fit = ff.lm(f"y ~ x + z + {term}", table)
    (path,) = curves(scene(fit, "x", at={"z": 3}))
    near = np.abs(path.x - at) < 1e-8
    assert np.ptp(path.y[near]) == pytest.approx(abs(fit.coef.iloc[-1]))


def test_a_corner_is_one_of_the_points(table):
    assert 4.321 in curves(scene(ff.lm("y ~ hinge(x, 4.321)", table), "x"))[0].x


@pytest.mark.parametrize("n_rounds", [59, 2_400, 50_000])
def test_every_stretch_of_a_long_cycle_reaches_its_crests(n_rounds):
    t = np.r_[0, np.random.default_rng(0).uniform(0, n_rounds, 300), n_rounds]
    table = pd.DataFrame({"t": t, "y": np.sin(2 * np.pi * t) + 1e-3 * np.cos(np.arange(302))})
    (path,) = curves(scene(ff.lm("y ~ cycle(t, 1)", table), "t"))
    stretches = pd.Series(path.y).groupby((path.x * 49.99 / n_rounds).astype(int))
    assert_allclose([stretches.max(), -stretches.min()], 1, atol=0.02)
    assert len(path.x) < 2_500


def test_shares_get_wilson_s_interval(table):
    x, y = table.x.to_numpy(), table.sold.to_numpy(float)
    codes = bin_codes(x)
    expected = [
        (rows.mean(), *stats.binomtest(rows.sum(), len(rows)).proportion_ci(method="wilson"))
        for _, rows in table.sold.groupby(codes)
    ]
    assert_allclose(Bins(codes, None).binned(x, y, BINOMIAL).values.T, expected, atol=1e-12)


def test_the_intervals_of_spread_out_counts_hold_their_mean():
    y, codes = np.random.default_rng(0).negative_binomial(2, 0.2, 50_000), np.arange(50_000) // 100
    _, lower, upper = Bins(codes, None).binned(1.0 * codes, 1.0 * y, NEGBIN).values
    assert np.mean((lower < 8) & (upper > 8)) == pytest.approx(0.95, abs=0.025)


@pytest.mark.parametrize(("scale", "back"), [("original", lambda p: p), ("model", special.expit)])
def test_a_chance_is_drawn_over_binned_shares_and_labelled_in_probabilities(table, scale, back):
    fit = ff.glm("sold ~ x", table)
    shown = scene(fit, "x", scale)
    (path,), (band,), (dots,) = curves(shown), shown.areas, shown.all_dots
    expected = fit.predict({"x": path.x}, "confidence", scale="original")
    assert_allclose(back(path.y), expected.fit)
    assert_allclose(back(band.y), [*expected.lower, *expected.upper[::-1]])
    shares = table.sold.groupby(bin_codes(table.x.to_numpy())).mean().to_numpy()
    is_inside = (shares > 0) & (shares < 1)
    assert_allclose(back(dots.y)[is_inside], shares[is_inside])
    axes = ff.plot_effect(fit, "x", scale=scale).draw().axes[0]
    labels = [float(label.get_text()) for label in axes.get_yticklabels()]
    assert len(labels) > 3
    assert_allclose(back(axes.get_yticks()), labels, atol=1e-12)


def test_the_panels_share_one_y_axis_in_the_response_s_units(table):
    fit = ff.lm("log1p(z) ~ x + y + g + h + sold", table)
    panels = [axes for axes in ff.plot_effects(fit, {"g": "b"}).draw().axes if axes.lines]
    assert len(panels) == 5
    assert len({axes.get_ylim() for axes in panels}) == 1
    x, y = max((line.get_xydata() for line in panels[0].lines), key=len).T
    rows = pd.DataFrame(fit.coded.typical | {"x": x, "g": "b"})
    assert_allclose(y, np.expm1(fit.predict(rows).fit))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"by": "x"}, "along the axis"), ({"by": "h"}, "not a predictor"), ({"scale": "log"}, "scale"),
     ({"at": {"g": ["a", "b"]}}, "by='g'")],
)  # fmt: skip
def test_bad_choices_are_refused(table, options, message):
    with pytest.raises(ff.FuncformError, match=message):
        ff.plot_effect(ff.lm("y ~ x + g", table), "x", **options)
