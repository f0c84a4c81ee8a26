"""`ParameterExplorer`'s point and controls, with the mouse and keyboard."""

import numpy as np
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from tests.browser.charts import curves, drag, eventually, middle, show
from tests.browser.lab import dropdown, evaluate, run_in_cell, slider
from tests.reference import from_r

CARS = 'w = ff.ParameterExplorer(ff.lm("dist ~ speed", cars){}); w'


def readout(explorer, label):
    return slider(explorer, label).locator("xpath=ancestor::*[contains(@class, 'widget-slider')]")


def test_the_point_stops_at_the_edge_and_arrow_keys_move_it(page):
    explorer = show(page, CARS.format(""))
    handle, plotted = explorer.locator(".ff-handle"), explorer.locator("[data-drags] > svg")
    box = plotted.evaluate("svg => svg.getBoundingClientRect().toJSON()")
    drag(page, middle(handle), (box["right"] + 40, box["top"] - 70))
    eventually(page, lambda: np.allclose(middle(handle), (box["right"], box["top"]), atol=1))
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Shift+ArrowDown")
    moved = box["right"] - 0.01 * box["width"], box["top"] + 0.1 * box["height"]
    eventually(page, lambda: np.allclose(middle(handle), moved, atol=1))


def test_centring_keeps_the_dragged_line(page):
    explorer = show(page, CARS.format(", point=(-25, 4.5)"))
    for _ in range(12):
        slider(explorer, "Centre").press("ArrowRight")
    expect(explorer.locator("code")).to_have_text("dist ~ I(speed - 7.5)")
    expect(explorer).to_contain_text("(Intercept) = 8.8, I(speed - 7.5) = 4.50")
    assert_allclose(eval(evaluate(page, "w.point")), (-25 + 7.5 * 4.5, 4.5))


def test_another_pair_keeps_the_power_and_centre(page):
    fit = 'ff.lm("price ~ carat + depth", diamonds[::50])'
    explorer = show(page, f"w = ff.ParameterExplorer({fit}, power=2, center=1); w")
    dropdown(explorer, "Up").select_option("depth")
    expect(explorer.locator(".ff-x-title").first).to_have_text("depth")
    slider(explorer, "Power").press("ArrowRight")
    expect(explorer.locator("code")).to_have_text("price ~ I(carat^2 - 1^2) + I(depth^2)")
    dropdown(explorer, "Up").select_option("I(carat^2 - 1^2)")
    expect(explorer.locator(".ff-x-title").first).to_have_text("carat")
    expect(readout(explorer, "Power")).to_have_text("Power2")
    expect(explorer.locator("code")).to_have_text("price ~ I(carat^2 - 1^2) + I(depth^2)")


def test_the_fit_and_the_uncorrelated_stop_follow_the_rows_and_errors(page):
    years = "cars.assign(speed=2007 + cars.speed / 12)"
    source = f'w = ff.ParameterExplorer(ff.lm("dist ~ speed", {years}), left_out=[48]); w'
    explorer = show(page, source)
    expect(explorer).to_contain_text(f"speed = {12 * from_r('views')['without_49'][1]:.1f}.")
    dropdown(explorer, "Errors").select_option("HC3")
    expect(explorer).to_contain_text("95% region, HC3")
    seen = []
    while not seen or "ρ = 0" not in seen[-1]:
        slider(explorer, "Centre").press("ArrowRight")
        seen.append(readout(explorer, "Centre").inner_text())
        assert len(set(seen)) == len(seen)
    expect(explorer).to_contain_text("Parameter space: ρ = 0.000")


def test_the_sentence_on_intervals_is_true_when_the_box_is_inside(page):
    explorer = show(page, CARS.format(", level=0.5, center=15.4"))
    expect(explorer).to_contain_text("It holds every pair that the two intervals allow")
    slider(explorer, "Level").press("End")
    expect(explorer).to_contain_text("it leaves out pairs")


def test_errors_and_new_samples_follow_the_clusters(page):
    explorer = show(page, CARS.format(', overlay="new samples"'))
    dropdown(explorer, "Cluster by").select_option("speed")
    expect(dropdown(explorer, "Errors")).to_have_value("HC1, clustered")
    expect(explorer).to_contain_text("samples of the 19 clusters of speed")


def test_two_rare_levels_of_forty_are_drawn(page):
    table = "diamonds[:820].assign(g=[f'g{n}' for n in range(40) for _ in range(40 - n)])"
    explorer = show(page, f'w = ff.ParameterExplorer(ff.lm("price ~ g", {table})); w')
    run_in_cell(page, 2, 'w.terms = ("g[g37]", "g[g38]")')
    ticks = explorer.locator(".ff-x-ticks").first
    expect(ticks).to_contain_text("g37")
    expect(ticks).to_contain_text("g38")
    assert len(curves(explorer.locator(".ff-chart").first)) == 2
