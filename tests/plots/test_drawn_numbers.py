"""What the plots draw, read back from the figure and set beside the textbook's formulas."""

import numpy as np
import pandas as pd
import plotnine as p9
import pytest
from matplotlib.collections import PathCollection, PolyCollection
from numpy.testing import assert_allclose
from scipy import stats

import funcform as ff

ERRORS = [{}, {"vcov": "HC3"}, {"cluster": "g"}]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x, g = np.append(rng.uniform(0, 10, 39), 20), np.arange(40) % 32
    y = 2 + x + rng.normal(size=32)[g] + rng.normal(size=40)
    return pd.DataFrame({"x": x, "y": y, "g": g, "z": rng.random(40), "w": rng.uniform(1, 4, 40)})


def least_squares(table, vcov=None, cluster=None, weights=1.0):
    """y ~ x: coefficients, covariance, its degrees of freedom, residuals and leverages."""
    n, roots = len(table), np.sqrt(np.broadcast_to(weights, len(table)))
    design, y = np.c_[roots, roots * table.x], roots * table.y.to_numpy()
    bread = np.linalg.inv(design.T @ design)
    coef, leverage = bread @ design.T @ y, np.diag(design @ bread @ design.T)
    residuals = y - design @ coef
    covariance, df = bread * (residuals @ residuals) / (n - 2), n - 2
    if vcov:
        scores = design * (residuals / (1 - leverage))[:, None]
        covariance = bread @ scores.T @ scores @ bread
    if cluster:
        scores = pd.DataFrame(design * residuals[:, None]).groupby(table[cluster]).sum().to_numpy()
        df = len(scores) - 1
        covariance = bread @ scores.T @ scores @ bread * len(scores) / df * (n - 1) / (n - 2)
    return coef, covariance, df, residuals, leverage


def outlines(axes):
    areas = (each for each in axes.collections if isinstance(each, PolyCollection))
    return [path.vertices for area in areas for path in area.get_paths()]


def dots(axes):
    return next(c for c in axes.collections if isinstance(c, PathCollection)).get_offsets().data


def lines(axes, fewest=10):
    return [line.get_xydata() for line in axes.lines if len(line.get_xydata()) >= fewest]


@pytest.mark.parametrize("errors", ERRORS, ids=str)
@pytest.mark.parametrize("level", [0.5, 0.99])
def test_an_effect_s_band_follows_the_level_and_the_errors(table, level, errors):
    coef, covariance, df, *_ = least_squares(table, **errors)
    axes = ff.plot_effect(ff.lm("y ~ x", table), "x", level=level, **errors).draw().axes[0]
    x, y = outlines(axes)[0].T
    rows = np.c_[np.ones(len(x)), x]
    margins = stats.t.ppf((1 + level) / 2, df) * np.sqrt(np.diag(rows @ covariance @ rows.T))
    assert_allclose(np.abs(y - rows @ coef), margins)
    assert set(np.sign(y - rows @ coef)) == {-1, 1}


def test_an_effect_holds_the_other_columns_where_it_is_told(table):
    coef = np.linalg.lstsq(np.c_[np.ones(40), table.x, table.z], table.y)[0]
    axes = ff.plot_effect(ff.lm("y ~ x + z", table), "x", at={"z": 0.9}).draw().axes[0]
    x, y = lines(axes)[0].T
    assert_allclose(y, coef[0] + coef[1] * x + coef[2] * 0.9)


@pytest.fixture(scope="module")
def diagnosed(table):
    """The four panels of a weighted fit, and its residuals, standardised ones and leverages."""
    *_, residuals, leverage = least_squares(table, weights=table.w)
    standard = residuals / np.sqrt(residuals @ residuals / 38 * (1 - leverage))
    panels = ff.plot_diagnostics(ff.lm("y ~ x", table, weights="w")).draw().axes
    return panels, residuals, standard, leverage


def test_the_diagnostics_draw_weighted_and_standardised_residuals(diagnosed):
    panels, residuals, standard, _ = diagnosed
    expected = residuals, standard, np.sqrt(np.abs(standard)), standard
    for panel, heights in zip(panels, expected, strict=True):
        assert_allclose(np.sort(dots(panel)[:, 1]), np.sort(heights))


def test_the_q_q_line_passes_through_the_quartiles(diagnosed):
    panels, _, standard, _ = diagnosed
    x, y = lines(panels[1], fewest=2)[0].T
    quartiles = [0.25, 0.75]
    assert_allclose(np.interp(stats.norm.ppf(quartiles), x, y), np.quantile(standard, quartiles))


def test_cook_s_contours_are_at_a_half_and_one(diagnosed):
    found = []
    for leverage, standard in (line.T for line in lines(diagnosed[0][3])):
        distances = standard**2 * leverage / (2 * (1 - leverage))
        assert_allclose(distances, distances[0])
        found.append(np.sign(standard[0]) * distances[0])
    assert_allclose(sorted(found), [-1, -0.5, 0.5, 1])


def test_the_leverage_panel_names_the_rows_that_sway_the_fit_most(diagnosed):
    panels, _, standard, leverage = diagnosed
    swaying = set(np.argsort(standard**2 * leverage / (1 - leverage))[-3:])
    assert swaying != set(np.argsort(np.abs(standard))[-3:])
    assert {int(text.get_text()) for text in panels[3].texts} == swaying


@pytest.mark.parametrize("errors", ERRORS, ids=str)
def test_the_ellipse_and_its_lines_follow_the_level_and_the_errors(table, errors):
    coef, covariance, df, *_ = least_squares(table, **errors)
    fit = ff.lm("y ~ x", table)
    spare = df - 1 if "cluster" in errors else df  # Hotelling's T² for clusters.

    def on_edge(points):
        offsets = np.asarray(points) - coef
        squared = np.diag(offsets @ np.linalg.solve(covariance, offsets.T))
        return np.allclose(squared, 2 * df / spare * stats.f.ppf(0.8, 2, spare))

    axes = ff.plot_ellipse(fit, level=0.8, **errors).draw().axes[0]
    assert any(map(on_edge, lines(axes)))
    drawn = lines(ff.plot_lines(fit, level=0.8, n=5, **errors).draw().axes[0], fewest=2)
    assert on_edge([np.polyfit(*line.T, 1)[::-1] for line in drawn[:5]])


def test_the_box_around_an_ellipse_is_the_two_intervals_at_its_level(table):
    coef, covariance, df, *_ = least_squares(table)
    margins = stats.t.ppf(0.9, df) * np.sqrt(np.diag(covariance))
    axes = ff.plot_ellipse(ff.lm("y ~ x", table), level=0.8).draw().axes[0]
    points = np.concatenate([*lines(axes, fewest=2), *outlines(axes)])
    for ends in (coef - margins, coef + margins):
        assert np.isclose(points, ends).any(axis=0).all()


def test_a_scatter_s_straight_line_takes_the_weights(table):
    coef, *_ = least_squares(table, weights=table.w)
    plot = ff.plot_scatter(table, "x", "y", smooth=False, line=True, weights="w")
    x, y = lines(plot.draw().axes[0], fewest=2)[0].T
    assert_allclose(y, coef[0] + coef[1] * x)


def test_geom_loess_draws_both_sides_of_r_s_band(cars):
    plot = p9.ggplot(cars, p9.aes("speed", "dist")) + ff.geom_loess(level=0.8)
    x, y = outlines(plot.draw().axes[0])[0].T
    # R: predict(loess(dist ~ speed, cars, surface = "direct", statistics = "exact"), 4, se = TRUE)
    assert_allclose([y[x == 4].min(), y[x == 4].max()], [-6.970, 18.744], atol=0.02)


def test_a_ranking_s_bars_are_the_partial_r_squared(table):
    residuals = [
        np.linalg.lstsq(np.c_[np.ones(40), table[columns]], table.y)[1][0]
        for columns in (["z"], ["z", "x"])
    ]
    ranking = ff.rank_predictors(ff.lm("y ~ z", table), ["x"])
    (bar,) = outlines(ff.plot_ranking(ranking).draw().axes[0])
    assert_allclose(bar[:, 0].max(), 1 - residuals[1] / residuals[0])
