"""`EffectExplorer`, with the mouse and keyboard."""

import numpy as np
from playwright.sync_api import expect

from tests.browser.charts import curves, drag, eventually, middle, show
from tests.browser.lab import evaluate

DIAMONDS = (
    'w = ff.EffectExplorer(ff.lm("log(price) ~ log(carat) * cut + color + x", diamonds[::20])); w'
)


def test_a_drag_moves_one_value_and_every_panel_follows(page):
    explorer = show(page, DIAMONDS)
    charts, handles = explorer.locator(".ff-chart"), explorer.locator(".ff-handle")
    expect(handles).to_have_count(4)
    before = curves(charts.nth(2))[0]
    x, y = middle(handles.first)
    drag(page, (x, y), (x + 900, y + 40))
    expect(explorer).to_contain_text("This lies outside the data: no row has both carat near")
    eventually(
        page, lambda: evaluate(page, "w.at['carat'] == float(w.fit.data.carat.max())") == "True"
    )
    assert (curves(charts.nth(2))[0][:, 1] < before[:, 1] - 10).all()
    eventually(page, lambda: abs(middle(handles.nth(0))[1] - middle(handles.nth(1))[1]) < 1)
    explorer.get_by_role("button", name="Reset").click()
    eventually(page, lambda: np.allclose(middle(handles.first), (x, y), atol=1))


def test_arrow_keys_step_through_levels_and_whole_numbers_and_stay_in_the_widget(page):
    fit = 'ff.lm("dist ~ speed + g", cars.assign(g=list("abcde") * 10))'
    explorer = show(page, f"w = ff.EffectExplorer({fit}); w")
    n_cells = page.locator(".jp-Cell").count()
    for place, keys in enumerate([["ArrowLeft"] * 2, ["ArrowRight", "d", "d", "Shift+ArrowRight"]]):
        for key in keys:
            explorer.locator(".ff-chart").nth(place).press(key)
    expect(explorer).to_contain_text("g = e")
    assert evaluate(page, "w.at") == "{'speed': 13.0, 'g': 'e'}"
    assert page.locator(".jp-Cell").count() == n_cells


def test_nothing_overflows_a_narrow_window_and_the_saved_picture_follows(page):
    size = page.viewport_size
    page.set_viewport_size({"width": 1024, "height": size["height"]})
    try:
        explorer = show(page, DIAMONDS)
        edge = explorer.evaluate("box => box.getBoundingClientRect().right")
        parts = explorer.locator(".ff-chart, .ff-row > *")
        boxes = parts.evaluate_all("all => all.map(each => each.getBoundingClientRect().toJSON())")
        assert max(box["right"] for box in boxes) <= edge + 1
        assert explorer.locator(".noUi-base").first.bounding_box()["width"] > 80
        explorer.locator(".ff-chart").nth(1).press("ArrowLeft")
        expect(page.locator(".ff-still img[alt^='cut = Premium']")).to_be_attached()
    finally:
        page.set_viewport_size(size)
