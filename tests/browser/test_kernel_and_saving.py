"""Explorers over a slow connection, beside running cells, and in a saved notebook."""

import subprocess
import sys

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser.charts import SETUP, eventually, show
from tests.browser.lab import command, evaluate, run_in_cell, slider

SCATTER = 'w = ff.ScatterExplorer(diamonds, "carat", "price"); w'
RECORD = """title => {
    window.titles = [];
    new MutationObserver(() => titles.push(title.textContent))
        .observe(title, {characterData: true, subtree: true});
}"""


def expect_picture(page, formula):
    still = page.locator(".ff-still").first
    expect(still).to_be_visible()
    for words in (formula, "Linear: ", "Run its cell to bring it back"):
        expect(still).to_contain_text(words)
    assert still.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)")


def test_frames_sent_ahead_show_at_once_and_late_ones_never_go_back(lab):
    page = lab.run(SETUP, "", delay_ms=400)
    explorer = show(page, SCATTER)
    title = explorer.locator(".ff-x-title")
    title.evaluate(RECORD)
    all_sent = "all(w._picture.holds(key, complete=False) for key in w._planned)"
    eventually(page, lambda: evaluate(page, all_sent) == "True")
    for name in ("depth", "table", "x", "y"):
        slider(explorer, "Predictor").press("ArrowRight")
        assert title.text_content() == name
        page.wait_for_timeout(150)
    slider(explorer, "Predictor").press("ArrowRight")
    eventually(page, lambda: evaluate(page, "w.x") == "'z'")
    page.wait_for_timeout(500)
    assert page.evaluate("titles") == ["depth", "table", "x", "y", "z"]
    lab.close(page)


def test_a_cell_and_a_control_at_the_same_moment_both_take_effect(page):
    explorer = show(page, SCATTER)
    loop = "for step in range(60): w.span = 0.3 + step / 100\nw.y_power = 0"
    page.evaluate(
        "code => void jupyterapp.shell.currentWidget.sessionContext.session.kernel"
        ".requestExecute({code})",
        loop,
    )
    for _ in range(3):
        slider(explorer, "x power").press("ArrowLeft")
        page.wait_for_timeout(40)
    expect(explorer.locator("code")).to_have_text("log(price) ~ log(carat)")
    eventually(page, lambda: evaluate(page, "w.x_power, round(w.span, 2)") == "(0.0, 0.89)")


def test_two_cells_with_the_same_text_keep_their_explorers(page):
    source = 'ff.ScatterExplorer(cars, "speed", "dist")'
    first = show(page, source)
    run_in_cell(page, 2, source)
    expect(page.locator(".ff-explorer")).to_have_count(2)
    slider(first, "y power").press("ArrowLeft")
    expect(first.locator("code")).to_have_text("sqrt(dist) ~ speed")
    run_in_cell(page, 2, "")


@pytest.mark.parametrize("is_trusted", [True, False])
def test_a_saved_notebook_shows_the_last_view(lab, is_trusted):
    page = lab.run(SETUP, SCATTER)
    slider(page, "y power").press("ArrowLeft")
    expect(page.locator(".ff-still")).to_contain_text("sqrt(price) ~ carat")
    expect(page.locator(".ff-still")).to_be_hidden()
    command(page, "docmanager:save")
    name = page.evaluate("jupyterapp.shell.currentWidget.context.path")
    lab.close(page)
    if not is_trusted:
        notebook = nbformat.read(lab.folder / name, 4)
        notebook.cells.append(nbformat.v4.new_markdown_cell("Sent by a colleague."))
        nbformat.write(notebook, lab.folder / (name := f"sent-{name}"))
    page = lab.open(name)
    expect_picture(page, "sqrt(price) ~ carat")
    lab.close(page)


def test_an_exported_notebook_shows_the_last_view_with_no_network(lab, tmp_path):
    cells = [nbformat.v4.new_code_cell(each) for each in (SETUP, SCATTER, "w.x_power = 0")]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "export.ipynb")
    arguments = ["-m", "nbconvert", "--execute", "--to", "html", tmp_path / "export.ipynb"]
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    page = lab.browser.new_page()
    page.route("**/*", lambda route: route.abort())
    page.set_content((tmp_path / "export.html").read_text("utf-8"))
    expect_picture(page, "price ~ log(carat)")
    page.close()


def test_the_users_own_tornado_settings_are_kept_beside_the_raised_message_limit(lab, page):
    assert page.request.get(f"{lab.url}/api").headers["x-from-config"] == "kept"
    send = """() => {
        const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
        const request = kernel.requestExecute({code: ""}, true, {padding: "x".repeat(11e6)});
        return request.done.then(reply => reply.content.status);
    }"""
    assert page.evaluate(send) == "ok"


def test_a_progress_bar_leaves_no_mark(page):
    source = """import time
from funcform.analysis.progress import progress_or_bar
with progress_or_bar(None, "Waiting") as report:
    for step in range(10):
        time.sleep(0.15)
        report(step / 10)
"done" """
    run_in_cell(page, 1, source)
    output = page.locator(".jp-Cell").nth(1).locator(".jp-OutputArea")
    expect(output).to_contain_text("'done'")
    expect(output).not_to_contain_text("Waiting")
    expect(output.locator("[data-mime-type$='stdout']")).to_have_count(1)
    expect(output.locator("[data-mime-type$='stderr']")).to_have_count(0)
