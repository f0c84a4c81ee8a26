"""Findings and their cures, with the mouse."""

from playwright.sync_api import expect

from tests.browser.charts import show
from tests.browser.lab import evaluate
from tests.classics import classic


def table(name):
    return f"ff.as_frame({classic(name).reset_index().to_dict('list')}).set_index('index')"


def test_a_finding_marks_its_rows_and_a_click_leaves_them_out(page):
    source = f"w = ff.ScatterExplorer({table('animals')}, 'body', 'brain', x_power=0, y_power=0); w"
    explorer = show(page, source)
    expect(explorer.locator(".ff-finding")).to_contain_text("Triceratops")
    explorer.get_by_role("button", name="Robust").click()
    expect(explorer).to_contain_text("robust fit (rlm)")
    explorer.get_by_role("button", name="Leave out 3 rows").dblclick()
    expect(explorer.locator(".ff-finding")).to_have_count(0)
    assert evaluate(page, "w.left_out") == "(5, 15, 25)"


def test_a_click_clusters_the_bands_and_another_goes_back(page):
    options = "'Time', 'weight', 'Diet', x_power=1, y_power=0"
    explorer = show(page, f"w = ff.LevelExplorer({table('chicks')}, {options}); w")
    explorer.get_by_role("button", name="Cluster by Chick").click()
    expect(explorer).to_contain_text("The bands allow for the 50 clusters of Chick")
    explorer.get_by_role("button", name="Clustered by Chick").click()
    expect(explorer.locator(".ff-finding").first).to_contain_text("alike within Chick")


def test_a_click_gives_the_ellipse_hac_errors(page):
    explorer = show(page, f"w = ff.ParameterExplorer(ff.lm('level ~ year', {table('lake')})); w")
    explorer.get_by_role("button", name="Use HAC errors").click()
    expect(explorer).to_contain_text("95% region, HAC")
    assert evaluate(page, "w.vcov") == "'HAC'"


def test_the_workbench_shows_findings_over_its_tabs(page):
    explorer = show(page, f"w = ff.explore(ff.lm('weight ~ Time', {table('chicks')})); w")
    explorer.get_by_role("button", name="Cluster by Chick").click()
    expect(explorer.get_by_role("button", name="Clustered by Chick")).to_be_visible()
    explorer.get_by_role("button", name="Undo").first.click()
    expect(explorer.get_by_role("button", name="Cluster by Chick")).to_be_visible()


def test_the_effect_explorer_takes_a_cure_and_undoes_it(page):
    fit = f"ff.lm('log(brain) ~ log(body)', {table('animals')})"
    show(page, f"w = ff.EffectExplorer({fit}, at={{'body': 50}}); w")
    page.get_by_role("button", name="Leave out 3 rows", exact=True).click()
    undo = page.get_by_role("button", name="Undo: Leave out 3 rows")
    expect(undo).to_be_visible()
    assert evaluate(page, "[w.fit.n, w.at]") == "[25, {'body': 50.0}]"
    undo.click()
    expect(page.get_by_role("button", name="Leave out 3 rows", exact=True)).to_be_visible()
    assert evaluate(page, "w.fit.n") == "28"
