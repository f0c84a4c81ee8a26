import io

import numpy as np
import pandas as pd
import plotnine as p9
import polars
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose
from PIL import Image

import funcform as ff
from funcform.plots.render import to_png
from tests.awkward import LEVELS, awkward_table
from tests.reference import from_r


def words(figure):
    """All the text that a drawn figure shows, as a reader sees it."""
    figure.canvas.draw()
    shown = [text for text in figure.findobj(Text) if text.get_visible()]
    assert not any(text._preprocess_math(text.get_text())[1] for text in shown)
    return [text.get_text().replace(r"\$", "$") for text in shown]


def curves(axes):
    return [line.get_xydata() for line in axes.lines if len(line.get_xydata()) > 10]


def test_log_axes_have_ticks_in_original_units_at_the_right_places(diamonds):
    axes = ff.plot_loglog(diamonds, "carat", "price").draw().axes[0]
    values = [float(label.get_text().replace(",", "")) for label in axes.get_yticklabels()]
    assert {1000, 10_000} <= set(values)
    assert_allclose(np.exp(axes.get_yticks()), values)


@pytest.mark.parametrize("power", [-2, -1, -0.5, "log", 1 / 3, 0.5, 1, 2, 3])
def test_an_added_layer_takes_original_units_on_every_power(cars, power):
    plot = ff.plot_scatter(cars, "speed", "dist", y_power=power, smooth=False)
    axes = (plot + p9.geom_point()).draw().axes[0]
    own, added = (layer.get_offsets() for layer in axes.collections[:2])
    assert_allclose(np.sort(own[:, 1])[[0, -1]], np.sort(added[:, 1])[[0, -1]])
    assert added[cars.dist.argmax(), 1] == added[:, 1].max()


def test_levels_open_on_log_axes_with_a_legend_in_stacking_order(diamonds):
    figure = ff.plot_smooth(diamonds, "carat", "price", "clarity").draw()
    entries = [word for word in words(figure) if word.endswith("%)")]
    assert [entry.split()[0] for entry in entries] == list(diamonds.clarity.cat.categories[::-1])
    assert "I1 (1.3%)" in entries
    assert "carat (log scale)" in words(figure)
    assert len(curves(figure.axes[0])) == 8


def test_a_lone_outlier_shows_in_a_density():
    x, y = np.random.default_rng(0).normal(size=(2, 200_000))
    x[0], y[0] = 9, 9
    figure = ff.plot_scatter(pd.DataFrame({"x": x, "y": y}), "x", "y", smooth=False).draw()
    figure.savefig(buffer := io.BytesIO(), format="png")
    assert not figure.axes[0].collections
    pixels = np.asarray(Image.open(buffer).convert("L"))[::-1]
    across, up = figure.axes[0].transData.transform((9, 9)).astype(int)
    assert pixels[up - 4 : up + 4, across - 4 : across + 4].min() < 190


def test_rows_that_a_log_rules_out_are_reported_on_the_plot(cars):
    plot = ff.plot_loglog(cars.assign(dist=cars.dist - 2), "speed", "dist")
    assert "1 row left out: dist is 0 or less." in words(plot.draw())


def test_thin_levels_are_labelled_and_the_rest_are_drawn(cars):
    data = cars.assign(g=["many"] * 44 + ["four"] * 4 + ["two"] * 2)
    data.loc[44:47, "speed"] = [20, 21, 22, 23]
    shown = words(ff.plot_smooth(data, "speed", "dist", "g").draw())
    assert {"many (88%)", "four (8%, straight line only)", "two (4%, points only)"} <= set(shown)


def test_a_note_that_holds_of_every_level_is_given_once(cars):
    shown = words(ff.plot_smooth(cars.assign(g=list("abcde") * 10), "speed", "dist", "g").draw())
    assert "a (20%)" in shown
    assert sum("straight line only" in each for each in shown) == 1


def test_of_500_levels_the_commonest_are_drawn_and_it_says_so():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.random(9000), "y": rng.random(9000), "g": np.arange(9000) % 500})
    figure = ff.plot_smooth(data, "x", "y", "g").draw()
    assert any("12 commonest of 500 levels" in word for word in words(figure))
    assert len(curves(figure.axes[0])) == 12


def test_names_and_levels_are_shown_as_typed():
    data = awkward_table()
    fit = ff.lm("log(`unit price`) ~ log(`2020`) + class", data)
    for plot in (
        ff.plot_smooth(data, 2020, "unit price", "class"),
        ff.plot_effect(fit, "class"),
        ff.plot_merge_path(ff.merge_path(fit, "class")),
    ):
        shown = " ".join(words(plot.draw()))
        assert all(level in shown for level in LEVELS)
    assert "class[$5-$9]" in words(ff.plot_density_3d(fit, ["class[$5-$9]", "(Intercept)"]))


def test_dates_get_dates_for_ticks_and_polars_tables_work():
    days = pd.date_range("2021-01-01", periods=1500)
    data = polars.DataFrame({"day": days.to_numpy(), "y": np.sin(np.arange(1500) / 200)})
    assert {"2022", "2024"} <= set(words(ff.plot_scatter(data, "day", "y").draw()))


def test_each_point_of_the_ellipse_gives_a_parabola_from_zero(cars):
    fit = ff.lm("dist ~ I(speed^2)", cars)
    figure = ff.plot_lines(fit).draw()
    drawn = curves(figure.axes[0])[:50]
    for (intercept, slope), curve in zip(ff.confidence_ellipse(fit).to_numpy(), drawn, strict=True):
        assert curve[0, 0] == 0
        assert_allclose(curve[:, 1], intercept + slope * curve[:, 0] ** 2)
    assert "intercept 8.86" in words(figure)


def test_the_ellipse_plot_spans_r_s_slopes(cars):
    figure = ff.plot_ellipse(ff.lm("dist ~ speed", cars)).draw()
    slopes = curves(figure.axes[0])[0][:, 1]
    assert_allclose([slopes.min(), slopes.max()], [2.88276, 4.98206], atol=1e-3)
    assert "Parameter space: ρ = −0.947" in words(figure)


def test_both_regions_are_drawn_where_the_variance_is_unequal(diamonds):
    figure = ff.plot_ellipse(ff.lm("price ~ carat", diamonds)).draw()
    assert len(curves(figure.axes[0])) == 2
    assert "robust (HC3)" in words(figure)


def test_composed_plots_have_their_panels(cars):
    fit = ff.lm("dist ~ speed", cars)
    assert len(ff.plot_parameter_space(fit, cloud=ff.bootstrap(fit, 50)).draw().axes) == 2
    diagnostics = ff.plot_diagnostics(fit).draw()
    assert len(diagnostics.axes) == 4
    assert sum(word.startswith(("Hope", "Rows past")) for word in words(diagnostics)) == 4


def test_the_ranking_is_drawn_strongest_on_top(diamonds):
    ranking = ff.rank_predictors(
        ff.lm("log(price) ~ log(carat)", diamonds), ["cut", "color", "clarity"]
    )
    labels = ff.plot_ranking(ranking).draw().axes[0].get_yticklabels()
    assert [label.get_text() for label in labels] == ["cut", "color", "clarity"]


def test_geom_loess_smooths_each_facet_on_the_scales_transforms(diamonds):
    plot = p9.ggplot(diamonds, p9.aes("carat", "price")) + ff.geom_loess() + p9.facet_wrap("cut")
    (fair,) = curves((plot + p9.scale_x_log10() + p9.scale_y_log10()).draw().axes[0])
    assert_allclose(10**fair.T, list(from_r("views")["fair"].values()), rtol=1e-8)


def test_geom_loess_takes_weights_and_warns_of_a_thin_group(cars):
    data = cars.assign(g=["a"] * 48 + ["b"] * 2, w=1 / cars.speed)
    plot = p9.ggplot(data, p9.aes("speed", "dist", color="g", weight="w")) + ff.geom_loess(span=0.9)
    with pytest.warns(ff.FuncformWarning, match="2 rows has points only"):
        (curve,) = curves(plot.draw().axes[0])
    rows = data[:48]
    assert_allclose(
        curve[:, 1],
        ff.loess(rows.speed, rows.dist, 0.9, weights=rows.w).predict(curve[:, 0])["fit"],
    )


def test_plots_leave_the_table_as_it_was(cars):
    data = cars.copy()
    assert to_png(ff.plot_loglog(data, "speed", "dist")).startswith(b"\x89PNG")
    pd.testing.assert_frame_equal(data, cars)
