"""Merging, keys, names and layout, as a user meets them in JupyterLab."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.charts import curves, eventually, show
from tests.browser.lab import dropdown, evaluate, slider

COLOURS = 'w = ff.LevelExplorer(diamonds, "carat", "price", by="color"); w'
EXPLORERS = [
    'ff.ScatterExplorer(diamonds, "carat", "price")',
    COLOURS,
    'ff.ParameterExplorer(ff.lm("dist ~ speed", cars))',
]


def merge(explorer, levels):
    explorer.get_by_label("Levels to merge").select_option(list(levels))
    explorer.get_by_role("button", name="Merge").click()


def test_undo_shows_the_factor_whose_merge_it_undoes(page):
    explorer = show(page, COLOURS)
    merge(explorer, "DEFG")
    expect(explorer.locator(".ff-legend")).to_contain_text("DEFG")
    slider(explorer, "Predictor").press("ArrowLeft")
    expect(explorer.locator(".ff-legend")).to_contain_text("Ideal")
    explorer.get_by_role("button", name="Undo").click()
    expect(explorer.locator(".ff-legend")).to_contain_text("color")
    assert len(curves(explorer)) == 7


def test_merges_made_by_hand_stay_as_the_slider_moves(page):
    explorer = show(page, COLOURS)
    merge(explorer, "IJ")
    eventually(page, lambda: len(curves(explorer)) == 6)
    for key, n_curves in (("ArrowRight", 5), ("ArrowLeft", 6)):
        slider(explorer, "Merges").press(key)
        eventually(page, lambda n=n_curves: len(curves(explorer)) == n)
        expect(explorer.locator(".ff-legend")).to_contain_text("IJ")


def test_keys_stay_in_the_widget(page):
    explorer, cells = show(page, COLOURS), page.locator(".jp-Cell")
    n_cells = cells.count()
    for control in (explorer.get_by_label("Levels to merge"), dropdown(explorer, "Smoother")):
        control.focus()
        for key in ("ArrowDown", "d", "d", "x", "b"):
            page.keyboard.press(key)
        expect(control).to_be_focused()
    expect(dropdown(explorer, "Smoother")).to_have_value("gam")
    assert cells.count() == n_cells


@pytest.mark.parametrize("source", EXPLORERS)
def test_controls_have_names_and_room_in_a_small_window(page, source):
    page.set_viewport_size({"width": 1024, "height": 1100})
    try:
        explorer = show(page, source)
        for role in ("slider", "combobox", "listbox", "button", "application"):
            for control in explorer.get_by_role(role).all():
                expect(control).to_have_accessible_name(re.compile(r"\w"))
        tracks = [each.bounding_box() for each in explorer.locator(".slider-container").all()]
        assert min(track["width"] for track in tracks) >= 80
        hidden = explorer.locator(".ff-row, .ff-text, .ff-status, .ff-legend").evaluate_all(
            """all => all.filter(e => e.scrollWidth > e.clientWidth + 1
                                   || e.scrollHeight > e.clientHeight + 1)
                         .map(e => e.textContent)"""
        )
        assert not hidden
    finally:
        page.set_viewport_size({"width": 1280, "height": 1100})


def test_many_thin_levels_stay_readable_and_pointing_brings_one_forward(page):
    table = "diamonds[::400].assign(maker=lambda d: (np.arange(len(d)) % 12).astype(str))"
    table += '[["maker", "carat", "price", "clarity"]]'
    explorer = show(page, f'w = ff.LevelExplorer({table}, "carat", "price"); w')
    expect(explorer.locator("code")).to_contain_text("clarity")
    slider(explorer, "Predictor").press("ArrowLeft")
    expect(explorer.locator(".ff-legend [data-key]")).to_have_count(12)
    expect(explorer.get_by_text("straight line only")).to_have_count(1)
    bands = explorer.locator(".ff-area:visible")
    expect(bands).to_have_count(0)
    explorer.locator('.ff-legend [data-key="3"]').hover()
    expect(bands).to_have_attribute("data-key", "3")
    expect(explorer.locator('.ff-solid[data-key="3"]')).to_have_css("opacity", "1")
    expect(explorer.locator('.ff-solid[data-key="4"]')).to_have_css("opacity", "0.15")


def test_the_smooth_stops_short_of_two_far_rows(page):
    table = "pd.concat([cars, pd.DataFrame({'speed': [300, 700], 'dist': [9, 8]})])"
    explorer = show(page, f'ff.ScatterExplorer({table}, "speed", "dist")')
    (smooth,), chart = curves(explorer), explorer.locator(".ff-chart").bounding_box()
    assert np.ptp(smooth[:, 0]) < 0.04 * chart["width"]


def test_a_factor_given_as_x_can_be_stepped_back_to(page):
    explorer = show(page, 'w = ff.ScatterExplorer(diamonds, "cut", "price"); w')
    for key, name in (("ArrowRight", "depth"), ("ArrowLeft", "cut")):
        slider(explorer, "Predictor").press(key)
        eventually(page, lambda name=name: evaluate(page, "w.x") == repr(name))
        expect(explorer.locator(".ff-x-title")).to_have_text(name)


@pytest.mark.parametrize("scale", ["* 7000", "* -7000", "+ 123_456_000"])
def test_long_ticks_keep_clear_of_the_title(page, scale):
    explorer = show(page, f'ff.ScatterExplorer(cars.assign(y=cars.dist {scale}), "speed", "y")')
    title, ticks = (explorer.locator(c).bounding_box() for c in (".ff-y-title", ".ff-y-ticks"))
    assert explorer.bounding_box()["x"] <= title["x"] < title["x"] + title["width"] <= ticks["x"]
