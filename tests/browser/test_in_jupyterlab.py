"""Each widget, driven with the keyboard and mouse in real JupyterLab."""

import contextlib
import re

import numpy as np
from numpy.testing import assert_allclose
from playwright.sync_api import expect

import funcform as ff
from tests.browser.charts import curves, dots, eventually, middle, show
from tests.browser.lab import dropdown, evaluate, set_theme, slider
from tests.reference import from_r


def bend(curve):
    """How far a curve strays from a straight line, as a share of its height."""
    line = np.polyval(np.polyfit(*curve.T, 1), curve[:, 0])
    return np.abs(curve[:, 1] - line).std() / np.ptp(curve[:, 1])


def test_power_sliders_straighten_the_drawn_curve_without_moving_the_layout(page, diamonds):
    explorer = show(page, 'w = ff.ScatterExplorer(diamonds, "carat", "price"); w')
    eventually(page, lambda: len(curves(explorer)) == 1)
    box = explorer.bounding_box()
    expect(explorer.locator("svg image")).to_have_attribute("href", re.compile("^data:image/png"))
    for name in ("x power", "y power"):
        for _ in range(3):
            slider(explorer, name).press("ArrowLeft")
    expect(explorer.locator("code")).to_have_text("log(price) ~ log(carat)")
    x, y = np.log(diamonds.carat), np.log(diamonds.price)
    smooth = ff.loess(x, y).predict(np.linspace(x.min(), x.max(), 80))["fit"]
    # Pixels run downwards, and are a linear function of the values.
    eventually(page, lambda: np.corrcoef(curves(explorer)[0][:80, 1], smooth)[0, 1] < -0.999999)
    ticks = explorer.locator(".ff-y-ticks text")
    expect(ticks.get_by_text("500", exact=True)).to_be_visible()
    values = [float(label.replace(",", "")) for label in ticks.all_text_contents()]
    heights = [middle(tick)[1] for tick in ticks.all()]
    assert np.corrcoef(np.log(values), heights)[0, 1] < -0.9999
    assert explorer.bounding_box() == box
    assert box["x"] + box["width"] <= 1280


def test_a_held_slider_updates_and_a_fast_sweep_ends_on_the_last_position(page):
    explorer = show(page, 'w = ff.ScatterExplorer(diamonds, "carat", "price"); w')
    x, y = middle(slider(explorer, "Predictor"))
    page.mouse.move(x, y)
    page.mouse.down()
    for end in (1200, x, 1200):
        page.mouse.move(end, y, steps=12)
    expect(explorer.locator(".ff-x-title")).to_have_text("z")
    page.mouse.up()
    expect(explorer).to_contain_text("price ~ z")
    assert evaluate(page, "w.x") == "'z'"


def test_levels_are_drawn_stepped_through_merged_and_unmerged(page):
    explorer = show(page, 'w = ff.LevelExplorer(diamonds, "carat", "price"); w')
    eventually(page, lambda: len(curves(explorer)) == 5)
    slider(explorer, "Predictor").press("ArrowRight")
    eventually(page, lambda: len(curves(explorer)) == 7)
    expect(explorer).to_contain_text("Press Adjust")
    explorer.locator("select[multiple]").select_option(list("DEFG"))
    explorer.get_by_role("button", name="Merge").click()
    eventually(page, lambda: len(curves(explorer)) == 4)
    expect(explorer).to_contain_text("6,301")
    explorer.get_by_role("button", name="Undo").click()
    eventually(page, lambda: len(curves(explorer)) == 7)


def test_levels_with_dollars_and_tags_are_shown_as_typed(page):
    table = 'cars.assign(g=["$5-$9", "<b>x</b>"] * 25)'
    explorer = show(page, f'ff.LevelExplorer({table}, "speed", "dist")')
    expect(explorer.locator(".ff-legend")).to_contain_text("$5-$9 (50%)")
    expect(explorer.locator(".ff-legend")).to_contain_text("<b>x</b> (50%)")
    show(page, f'display(ff.lm("dist ~ g", {table}).equation()); ff.explore()')
    expect(page.locator(".jp-RenderedHTML td", has_text="$5-$9")).to_be_visible()
    assert page.locator(".jp-OutputArea mjx-container").count() == 0


def test_dragging_the_point_moves_its_line_and_says_where_it_is(page):
    explorer = show(page, 'w = ff.ParameterExplorer(ff.lm("dist ~ speed", cars)); w')
    data, region, surface = (explorer.locator(".ff-chart").nth(i) for i in range(3))
    expect(explorer).to_contain_text("is inside the 95% region")
    eventually(page, lambda: len(curves(data)) == 2)
    before, (x, y) = curves(data)[-1], middle(region.locator(".ff-handle"))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 110, y, steps=8)
    expect(explorer).to_contain_text("is outside the 95% region")
    page.mouse.up()
    # A larger intercept with the same slope lifts the line evenly.
    eventually(page, lambda: (before - curves(data)[-1])[:, 1].min() > 20)
    assert np.ptp((before - curves(data)[-1])[:, 1]) < 3

    slider(explorer, "Power").press("ArrowRight")
    expect(explorer).to_contain_text("dist ~ I(speed^2)")
    eventually(page, lambda: bend(curves(data)[0]) > 0.02)
    ridge = surface.locator("path.ff-area").last
    unturned = ridge.get_attribute("d")
    slider(explorer, "Turn").press("ArrowRight")
    expect(ridge).not_to_have_attribute("d", unturned)


def test_hovering_names_a_row_and_clicking_leaves_it_out(page):
    explorer = show(page, 'w = ff.ParameterExplorer(ff.lm("dist ~ speed", cars)); w')
    chart = explorer.locator(".ff-chart").first
    highest = min(dots(chart).tolist(), key=lambda place: place[1])
    page.mouse.move(*highest)
    expect(explorer).to_contain_text("Row 48: dist 120, speed 24")
    page.mouse.click(*highest)
    expect(explorer).not_to_contain_text("3.10 to 4.77")
    assert_allclose(eval(evaluate(page, "w.fit.coef.tolist()")), from_r("views")["without_49"])
    expect(chart.locator(".ff-cross")).to_have_count(1)


def test_running_a_cell_again_closes_what_it_made_before(page):
    count = "len(__import__('ipywidgets').widgets.widget._instances)"
    counts = []
    for _ in range(3):
        show(page, 'ff.ScatterExplorer(cars, "speed", "dist")')
        counts.append(evaluate(page, count))
    assert len(set(counts)) == 1
    expect(page.locator(".ff-explorer")).to_have_count(1)


def test_from_an_uploaded_file_to_code_that_gives_the_same_fit(page, diamonds, tmp_path):
    rows = diamonds[["carat", "clarity", "price"]].iloc[::20]
    rows.to_csv(tmp_path / "stones.csv", index=False, sep=";", decimal=",")
    bench = show(page, "w = ff.explore(); w")
    with page.expect_file_chooser() as chooser:
        bench.get_by_role("button", name="Upload a file").click()
    chooser.value.set_files(tmp_path / "stones.csv")
    expect(dropdown(bench, "Response")).to_have_value("price")
    bench.get_by_role("tab", name="Build").click()
    bench.get_by_role("button", name="Straighten").click()
    expect(bench).to_contain_text("log(price) ~ log(carat)")
    bench.get_by_role("button", name="Add", exact=True).click()
    eventually(page, lambda: len(curves(bench)) == 8)
    bench.get_by_role("button", name="Add", exact=True).click()
    expect(bench).to_contain_text("9 coefficients")
    bench.get_by_role("tab", name="Code").click()
    with contextlib.chdir(tmp_path):
        exec(bench.locator("pre").inner_text(), names := {})
    expected = ff.lm("log(price) ~ log(carat) + clarity", rows)
    assert_allclose(names["fit"].fitted, expected.fitted)


def test_charts_follow_the_dark_theme(page):
    explorer = show(page, 'ff.ScatterExplorer(cars, "speed", "dist")')
    set_theme(page, "Dark")
    expect(explorer.locator(".ff-figure")).to_have_css("filter", re.compile("invert"))


def test_a_walk_through_shows_pictures_before_it_is_run(lab):
    page = lab.open("02-cars.ipynb")
    expect(page.locator(".jp-RenderedImage img").first).to_be_visible()
    assert "model not found" not in page.content()
    lab.close(page)
