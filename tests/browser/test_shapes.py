"""The Shape and Form sliders under real keys and a real pointer."""

import numpy as np
from playwright.sync_api import expect

from tests.browser.charts import curves, drag, eventually, middle, show
from tests.browser.lab import evaluate, slider

JUMP = (
    "rng = np.random.default_rng(0)\n"
    "x, z = rng.uniform(1, 100, 600).round(1), rng.normal(size=600)\n"
    "df = pd.DataFrame({'x': x, 'z': z, 'y': x / 10 + 12 * (x >= 60) + z + rng.normal(size=600)})\n"
)


def test_the_shape_slider_reaches_the_chosen_jump_and_draws_it_upright(page):
    explorer = show(page, JUMP + "w = ff.ScatterExplorer(df, 'x', 'y'); w")
    handle, readout = slider(explorer, "Shape"), explorer.locator(".ff-shape .widget-readout")
    for stop in ("none", "line", "power", "hinge", "step ★"):
        handle.press("ArrowRight")
        expect(readout).to_have_text(stop)
        eventually(page, lambda stop=stop: evaluate(page, "w.shape") == repr(stop.strip(" ★")))
    expect(explorer).to_contain_text("y ~ x + I(x >= 60)")
    moves = np.abs(np.diff(curves(explorer)[-1], axis=0))
    across, up = moves[moves[:, 1].argmax()]
    assert across < 0.5
    assert up > 80

    # The slider loses the kinds that the search lacks as it leaves "off", in the midst of a drag.
    drag(page, middle(handle), (0, middle(handle)[1]))
    expect(explorer).to_contain_text("straight fit")
    drag(page, middle(handle), (1270, middle(handle)[1]))
    eventually(page, lambda: evaluate(page, "w.shape") == repr(readout.inner_text()))
    expect(explorer).to_contain_text("chooses ★ step")


def test_a_drag_of_the_form_slider_is_one_step_to_undo(page):
    bench = show(page, JUMP + "w = ff.explore(df, 'y'); w")
    formula, handle = bench.get_by_placeholder("y ~ x"), slider(bench, "Form")
    expect(handle).to_be_hidden()
    bench.get_by_role("button", name="Suggest", exact=True).click()
    expect(formula).to_have_value("y ~ x + I(x >= 60) + z")
    expect(bench).to_contain_text("Last step: Take the suggestion")
    drag(page, middle(handle), (0, middle(handle)[1]))
    expect(formula).to_have_value("y ~ 1")
    expect(bench.locator(".ff-forms .widget-readout")).to_contain_text("1 coefficient, error")
    bench.get_by_role("button", name="Undo", exact=True).first.click()
    expect(formula).to_have_value("y ~ x + I(x >= 60) + z")
    handle.press("ArrowLeft")
    expect(formula).to_have_value("y ~ x + I(x >= 60)")
