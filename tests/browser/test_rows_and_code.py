"""Leaving rows out with the mouse, and taking an explorer's code away."""

import numpy as np
from playwright.sync_api import expect

from tests.browser.charts import dots, eventually, middle, show
from tests.browser.lab import evaluate, run_in_cell, slider


def copied(page, explorer):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    explorer.get_by_role("button", name="Copy code").click()
    expect(explorer).to_contain_text("Copied.")
    return page.evaluate("navigator.clipboard.readText()")


def shift_click(page, place):
    page.keyboard.down("Shift")
    page.mouse.click(*place)
    page.keyboard.up("Shift")


def test_copied_code_uses_the_tables_name_and_refuses_another_df(page):
    code = copied(page, show(page, 'ff.ParameterExplorer(ff.lm("dist ~ speed", cars))'))
    assert "data = cars.copy()" in code
    ideal = 'df[df.cut == "Ideal"]'
    source = f'df = diamonds; ff.ScatterExplorer({ideal}, "carat", "price")'
    code = copied(page, show(page, source))
    assert evaluate(page, f"exec({code!r})").startswith("FuncformError: df is not the table")
    evaluate(page, f"exec({f'df = {ideal}'!r}) or exec({code!r})")
    assert evaluate(page, "fit.n == (diamonds.cut == 'Ideal').sum().item()") == "True"


def test_twins_can_each_be_left_out_and_brought_back(page):
    explorer = show(page, 'w = ff.ScatterExplorer(cars, "speed", "dist"); w')
    # Rows 16 and 17 coincide, and theirs is the one large dot.
    twins = dots(explorer.locator("path.ff-dots").last.locator(".."))[-1]
    listed = explorer.locator(".ff-actions")
    page.mouse.click(*twins)
    expect(listed).to_have_text("Left out: 16 × Reset")
    page.mouse.click(*twins)
    expect(listed).to_be_empty()
    expect(explorer).to_contain_text("2 rows are here")
    page.keyboard.press("ArrowRight")
    expect(explorer).to_contain_text("Row 17: speed 13, dist 34")
    page.keyboard.press("Enter")
    expect(listed).to_have_text("Left out: 17 × Reset")
    shift_click(page, twins)
    expect(listed).to_have_text("Left out: 16 × 17 × Reset")
    explorer.get_by_role("button", name="Bring back row 17").click()
    expect(listed).to_have_text("Left out: 16 × Reset")
    explorer.get_by_role("button", name="Reset").click()
    expect(explorer.locator(".ff-cross")).to_have_count(0)


def test_a_cross_in_a_dense_cloud_brings_its_row_back(page):
    explorer = show(page, 'w = ff.ScatterExplorer(diamonds, "carat", "price", left_out=[9000]); w')
    x, y = middle(explorer.locator(".ff-cross path"))
    page.mouse.click(x + 2, y - 2)
    expect(explorer.locator(".ff-cross")).to_have_count(0)
    assert evaluate(page, "w.left_out") == "()"


def test_a_row_that_is_not_drawn_cannot_be_clicked(page):
    table = "cars.assign(w=1.0 * (cars.index != 16))"
    explorer = show(page, f'w = ff.ScatterExplorer({table}, "speed", "dist", weights="w"); w')
    run_in_cell(page, 2, "w.left_out = [17]")
    place = middle(explorer.locator(".ff-cross path"))
    shift_click(page, place)
    expect(explorer).to_contain_text("Row 17: speed 13, dist 34")
    expect(explorer).not_to_contain_text("rows are here")
    assert evaluate(page, "w.left_out") == "(17,)"


def test_hovering_works_after_an_error(page):
    source = 'ff.ScatterExplorer(cars.assign(loss=-cars.speed), "speed", "dist", x_power=0)'
    explorer = show(page, source)
    slider(explorer, "Predictor").press("ArrowRight")
    expect(explorer.locator(".ff-error")).to_contain_text("needs positive values")
    eventually(page, lambda: len(dots(explorer)) == 49)
    places = dots(explorer)
    page.mouse.move(*places[np.argmin(places[:, 1])])
    expect(explorer).to_contain_text("Row 48: speed 24, dist 120")
    expect(explorer.locator(".ff-error")).to_be_visible()
