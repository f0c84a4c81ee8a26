"""The workbench and its report, where a fault shows only in a browser."""

import pandas as pd
import pytest
from playwright.sync_api import expect

import funcform as ff
from tests.browser.charts import dots, drag, eventually, middle, show
from tests.browser.lab import command, dropdown, evaluate, run_all, slider

MPG = "from plotnine.data import mpg\nw = ff.explore(mpg.drop(columns=['cty', 'model']), 'hwy')\n"


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def readout(bench):
    return bench.locator(".ff-predictor .widget-readout")


def formula(bench):
    return bench.get_by_placeholder("y ~ x")


def upload(page, bench, path):
    with page.expect_file_chooser() as chooser:
        bench.get_by_role("button", name="Upload a file").click()
    chooser.value.set_files(path)


def test_the_slider_and_add_agree_after_a_search_an_add_and_a_drag(page):
    bench = show(page, MPG + "w")
    search, handle = bench.get_by_placeholder("search"), slider(bench, "Predictor")
    for text, count in (("yea", "1 of 1"), ("zzz", "No usable"), ("r", " of 4"), ("", " of 8")):
        search.fill(text)
        expect(bench).to_contain_text(count)
    for n_left in (8, 7):
        drag(page, middle(handle), (1250, middle(handle)[1]))
        expect(bench).to_contain_text(f"{n_left} of {n_left}: ")
        name = readout(bench).inner_text()
        expect(bench).to_contain_text(f"{n_left} of {n_left}: {name} adds")
        button(bench, "Add").dblclick()
        expect(bench).to_contain_text(f"Last step: Add {name}")
        expect(bench).to_contain_text(f"1 of {n_left - 1}: ")
    assert evaluate(page, "len(w.fit.parsed.predictors)") == "2"
    expect(bench).to_contain_text(f"1 of 6: {readout(bench).inner_text()} adds")


def test_a_click_in_build_or_judge_takes_the_row_out_of_the_model(page):
    table = "cars.assign(noise=np.cos(np.arange(50)))"
    bench = show(page, f"w = ff.explore({table}, 'dist'); w")
    slider(bench, "Predictor").press("ArrowRight")
    expect(bench.locator(".ff-x-title")).to_have_text("noise")
    page.mouse.click(*min(dots(bench), key=lambda place: place[1]))
    expect(bench).to_contain_text("Last step: Leave out row 48")
    expect(readout(bench)).to_have_text("noise")

    formula(bench).fill("dist ~ speed")
    formula(bench).press("Enter")
    bench.get_by_role("tab", name="Judge").click()
    button(bench, "Parameter space").click()
    chart = bench.locator(".ff-judged [data-name=rows]")
    expect(chart).to_be_visible()
    page.wait_for_timeout(300)
    page.mouse.click(*min(dots(chart), key=lambda place: place[1]))
    expect(bench).to_contain_text("48 rows, 2 coefficients")


def test_on_a_laptop_a_result_is_in_view_and_a_refused_menu_goes_back(page):
    page.set_viewport_size({"width": 1280, "height": 620})
    try:
        bench = show(page, MPG + "w.add('displ + drv'); w")
        formula(bench).scroll_into_view_if_needed()
        button(bench, "Interact with").click()
        expect(bench.get_by_text("Last step: Add displ:drv")).to_be_in_viewport()
        expect(formula(bench)).to_be_in_viewport()
        bench.get_by_role("tab", name="Data").click()
        dropdown(bench, "Kind").select_option("numeric")
        expect(bench.get_by_text("manufacturer cannot be numeric")).to_be_in_viewport()
        expect(dropdown(bench, "Kind")).to_have_value("factor")
    finally:
        page.set_viewport_size({"width": 1280, "height": 1100})


def test_pins_are_restored_and_removed_by_their_buttons(page):
    pins = "for w.formula in ('hwy ~ drv', 'hwy ~ fl', 'hwy ~ displ'): w.pin()\n"
    bench = show(page, f"{MPG}{pins}w.tab = 'Judge'; w")
    button(bench, "Compare").click()
    button(bench, "Restore hwy ~ fl").click()
    expect(bench).to_contain_text("hwy ~ fl (current)")
    button(bench, "Remove hwy ~ drv").dblclick(delay=100)
    expect(bench.locator(".ff-judged tr")).to_have_count(3)
    assert evaluate(page, "len(w.current.pins)") == "2"


def test_an_awkward_upload_is_opened_with_options_and_resumed_after_a_restart(lab, tmp_path):
    days = pd.date_range("2024-02-01", periods=12).strftime("%d/%m/%Y")
    table = pd.DataFrame({"día": days, "y": [n + n % 3 for n in range(12)]})
    table.to_csv(tmp_path / "días.csv", index=False, encoding="cp1252")
    page = lab.run("import funcform as ff\nw = ff.explore(); w")
    bench = page.locator(".ff-explorer").first
    upload(page, bench, tmp_path / "días.csv")
    expect(bench.locator("pre")).to_contain_text("01/02/2024,0")
    dropdown(bench, "Encoding").select_option("cp1252 (Western)")
    expect(bench).to_contain_text("dayfirst")
    dropdown(bench, "Date order").select_option("day first")
    expect(bench).to_contain_text("2024-02-01")
    button(bench, "Open").click()
    bench.get_by_role("tab", name="Build").click()
    button(bench, "Add").click()
    expect(formula(bench)).to_have_value("y ~ día")
    with page.expect_download() as download:
        button(bench, "Report").click()
        bench.get_by_text("Download it").click()
    assert download.value.path().read_bytes() == (lab.folder / "días-report.html").read_bytes()

    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    command(page, "notebook:clear-all-cell-outputs")
    run_all(page)
    expect(dropdown(bench, "Earlier work")).to_contain_text("días.csv, 1 step: y ~ día")
    button(bench, "Resume").click()
    expect(formula(bench)).to_have_value("y ~ día")
    lab.close(page)


@pytest.mark.parametrize("runs_scripts", [True, False])
def test_the_report_works_on_a_phone_with_no_network(lab, diamonds, tmp_path, runs_scripts):
    bench = ff.explore(ff.lm("log(price) ~ log(carat) + clarity", diamonds[::50]))
    bench.pin()
    bench.add("color")
    phone = lab.browser.new_context(
        viewport={"width": 375, "height": 700},
        is_mobile=True,
        offline=True,
        java_script_enabled=runs_scripts,
    )
    page, requests = phone.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address := bench.report(tmp_path / "model.html").as_uri())
    frames = page.locator(".frames > section:visible")
    if runs_scripts:
        expect(frames.locator(".ff-x-title")).to_contain_text("carat")
        page.get_by_label("Predictor", exact=True).press("ArrowRight")
        expect(page.locator("output")).to_have_text("clarity")
        expect(frames).to_contain_text("VVS1")
        eventually(page, lambda: page.evaluate("document.documentElement.scrollWidth") == 375)
    else:
        expect(frames).to_have_count(9)
    assert [url for url in requests if not url.startswith("data:")] == [address]
    phone.close()
