"""Yes-or-no and count responses under a real pointer."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.charts import curves, drag, eventually, middle, pixels, show
from tests.browser.lab import evaluate

OUTCOMES = (
    "rng = np.random.default_rng(0)\n"
    "x = rng.uniform(-3, 3, 300)\n"
    "sold = np.where(rng.random(300) < 1 / (1 + np.exp(-2 * x)), 'yes', 'no')\n"
    "df = pd.DataFrame({'x': x, 'sold': sold, 'calls': rng.poisson(np.exp(x / 2))})\n"
)


def bend(points):
    """How many pixels a path strays from the line between its ends."""
    x, y = points.T
    return np.abs(y - np.interp(x, x[[0, -1]], y[[0, -1]])).max()


def test_the_log_odds_axis_straightens_the_s_curve(page):
    explorer = show(page, OUTCOMES + "w = ff.ScatterExplorer(df, 'x', 'sold'); w")
    expect(explorer).to_contain_text("yes counts as yes")
    expect(explorer.get_by_text("y power")).to_be_hidden()
    assert bend(pixels(explorer.locator("path.ff-dashed"))[0]) > 30
    explorer.get_by_label("Y axis").select_option("log-odds")
    eventually(page, lambda: bend(pixels(explorer.locator("path.ff-dashed"))[0]) < 2)


def test_a_count_can_be_taken_as_a_number_and_back(page):
    explorer = show(page, OUTCOMES + "w = ff.ScatterExplorer(df, 'x', 'calls'); w")
    explorer.get_by_label("Taken as").select_option("a number")
    expect(explorer.get_by_text("y power")).to_be_visible()
    expect(explorer.get_by_label("Y axis")).to_be_hidden()
    explorer.get_by_label("Taken as").select_option("Poisson")
    expect(explorer).to_contain_text("calls is taken as a count (Poisson, log link)")


def test_dragging_moves_the_s_curve(page):
    explorer = show(page, OUTCOMES + "w = ff.ParameterExplorer(ff.glm('sold ~ x', df[:60])); w")
    expect(explorer).to_contain_text("likelihood")
    chart = explorer.locator("svg").first
    before, (x, y) = curves(chart)[-1], middle(explorer.locator(".ff-handle"))
    drag(page, (x, y), (x + 90, y + 60))
    eventually(page, lambda: np.abs(curves(chart)[-1] - before).max() > 15)
    assert bend(curves(chart)[-1]) > 20


def test_the_workbenchs_family_is_a_step_to_undo(page):
    bench = show(page, OUTCOMES + "w = ff.explore(df, 'calls'); w")
    menu = bench.get_by_label("Taken as")
    menu.select_option("Poisson")
    eventually(page, lambda: evaluate(page, "w.fit.family") == "'poisson'")
    bench.get_by_role("button", name="Undo", exact=True).first.click()
    expect(menu).to_have_value("negative binomial")
    bench.get_by_label("Response").select_option("sold")
    expect(menu).to_be_hidden()
    expect(bench).to_contain_text("yes counts as yes")


def test_the_family_menu_stays_put(page):
    for opening in "ScatterExplorer", "LevelExplorer":
        explorer = show(page, OUTCOMES + f"w = ff.{opening}(df, 'x', 'calls'); w")
        menu = explorer.get_by_label("Taken as")
        before = menu.bounding_box()
        menu.select_option("a number")
        expect(explorer.get_by_text("y power")).to_be_visible()
        assert menu.bounding_box() == pytest.approx(before, abs=1)
