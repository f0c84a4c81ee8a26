"""Every widget control in real JupyterLab: from a key press to the last change in the page."""

from statistics import median

from benchmarks.timing import report
from tests.browser.lab import jupyterlab, run_in_cell, slider

PEER = "plotnine PNG slider"
SETUP = """
import io, bqplot, ipywidgets, numpy as np, pandas as pd, plotnine as p9
import funcform as ff

diamonds = ff.datasets.diamonds(clean=True)
n = {n_rows}
df = diamonds
if n != len(diamonds):
    # Unlike the diamonds: no ties in x, factors as plain text, and missing values.
    rng = np.random.default_rng(0)
    df = diamonds.sample(n, replace=True, random_state=0, ignore_index=True)
    df = df.astype(dict.fromkeys(["cut", "color", "clarity"], str))
    df["carat"] *= rng.lognormal(0, 0.02, n)
    df["price"] = (df["price"] * rng.lognormal(0, 0.02, n)).mask(rng.random(n) < 0.01)

grid = np.linspace(0.2, 2.2, 80)
ready = [
    pd.concat(
        pd.DataFrame({{"x": grid, "y": grid ** (1 + step / 9) + level, "level": str(level)}})
        for level in range(8)
    )
    for step in range(9)
]

def on_slider(draw, picture):
    control = ipywidgets.IntSlider(description="Step", max=8)
    control.observe(lambda change: draw(ready[change.new]), "value")
    draw(ready[0])
    return ipywidgets.VBox([control, picture]).add_class("ff-explorer")

def png_slider():
    picture = ipywidgets.Image()
    def draw(curves):
        plot = p9.ggplot(curves, p9.aes("x", "y", color="level", ymin="y - 0.1", ymax="y + 0.1"))
        (plot + p9.geom_smooth(stat="identity")).save(buffer := io.BytesIO(), "png", verbose=False)
        picture.value = buffer.getvalue()
    return on_slider(draw, picture)

def bare_bqplot():
    scales = {{name: bqplot.LinearScale(min=0, max=top) for name, top in zip("xy", (2.4, 13))}}
    lines = bqplot.Lines(x=grid, y=grid, scales=scales)
    def draw(curves):
        y = curves["y"].to_numpy().reshape(8, 80)
        lines.y = np.vstack([y - 0.1, y, y + 0.1])
    return on_slider(draw, bqplot.Figure(marks=[lines]))
"""
WATCH = """() => {
    for (const type of ["keydown", "mousemove", "click"])
        addEventListener(type, () => { window.began = performance.now() }, true);
    new MutationObserver(changes => {
        const element = node => node.closest ? node : node.parentElement;
        const counts = e => e?.closest(".ff-explorer") && !e.closest(".widget-slider, button");
        if (changes.some(change => counts(element(change.target)))) window.last = performance.now();
    }).observe(document.body, {subtree: true, childList: true, attributes: true});
}"""
SETTLED = """pause => {
    const quiet = performance.now() - Math.max(window.last, window.began);
    const isChecking = document.querySelector(".ff-explorer").textContent.includes("Checking…");
    return !isChecking && quiet > (window.last > window.began ? pause : 5000);
}"""

SCATTER = 'ff.ScatterExplorer(df, "carat", "price")'
LEVELS = 'ff.LevelExplorer(df, "carat", "price")'
PARAMETERS = 'ff.ParameterExplorer(ff.lm("log(price) ~ log(carat)", df))'
BENCH = 'ff.explore(df, "price"); w.formula = "log(price) ~ log(carat)"'
# As when a slider is swept through views that no pause has let it compute ahead.
UNPREPARED = "; w._nearby = tuple; w._idle.cancel()"


def press(label, keys):
    arrows = {"<": "ArrowLeft", ">": "ArrowRight"}
    return [lambda page, key=key: slider(page, label).press(arrows[key]) for key in keys]


def click(*labels):
    return [
        lambda page, name=name: page.get_by_role("button", name=name, exact=True).click()
        for name in labels
    ]


def choose(selector, *values):
    def step(page, value):
        page.evaluate("window.began = performance.now()")
        page.locator(selector).select_option(value)

    return [lambda page, value=value: step(page, value) for value in values]


def drag():
    def step(page, index):
        box = page.locator(".bqplot.figure").nth(1).locator(".dot").last.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        if index == 0:
            page.mouse.move(x, y)
            page.mouse.down()
        page.mouse.move(x + 6, y + 6)

    return [lambda page, index=index: step(page, index) for index in range(7)]


def dropdown_named(label):
    return f".widget-dropdown:has(> .widget-label:text-is('{label}')) select"


CONTROLS = {
    SCATTER: {
        "Predictor": press("Predictor", ">>>>>"),
        "x power": press("x power", "<<<<<"),
        "y power": press("y power", "<<<<<"),
        "Span": press("Span", ">>>>>"),
        "smoother": choose(".ff-row > .widget-dropdown select", "gam", "loess", "gam"),
        "Adjust": click("Adjust", "Adjust", "Adjust"),
    },
    LEVELS: {
        "Predictor": press("Predictor", ">><<>>"),
        "x power": press("x power", ">>>>>"),
        "Span": press("Span", ">>>>>"),
        "Merges": press("Merges", ">>><<<"),
        "Points": click("Points", "Points", "Points"),
    },
    PARAMETERS: {
        "Level": press("Level", "<<<<<"),
        "Power": press("Power", ">>>>>"),
        "Centre": press("Centre", ">>>>>"),
        "Turn": press("Turn", ">>>>>"),
        "Errors": choose(dropdown_named("Errors"), "HC0", "HC1", "HC3"),
        "dragging": drag(),
    },
    SCATTER + UNPREPARED: {"Predictor, not computed ahead": press("Predictor", ">>>>>")},
    LEVELS + UNPREPARED: {"Predictor, not computed ahead": press("Predictor", ">>")},
    BENCH: {"Predictor": press("Predictor", ">>>>><")},
}


def time_steps(page, steps, pause):
    """The median over steps, each of which follows a pause, as a reader's would."""
    times = []
    for step in steps:
        step(page)
        page.wait_for_function(SETTLED, arg=pause, timeout=120_000, polling=100)
        times.append(page.evaluate("window.last - window.began") / 1000)
    page.mouse.up()
    # A step that changes nothing in the page has no time.
    return median(time for time in times if time > 0)


def show(page, source):
    run_in_cell(page, 1, f"w = {source}\nw")
    page.locator(".ff-explorer").first.evaluate("explorer => explorer.scrollIntoView()")
    page.wait_for_timeout(1500)


def run(sizes=(50, 53_405, 1_000_000)):
    with jupyterlab() as lab:
        for n_rows in sizes:
            page = lab.run(SETUP.format(n_rows=n_rows), "")
            page.evaluate(WATCH)
            pause, target = (1000, 3) if n_rows > 100_000 else (400, 8)
            show(page, "png_slider()")
            peer = time_steps(page, press("Step", ">>>>>>>"), 500)
            show(page, "bare_bqplot()")
            floor = time_steps(page, press("Step", ">>>>>>>"), 500)
            report("The floor: a bare bqplot update", n_rows, floor, PEER, peer, target)
            for source, controls in CONTROLS.items():
                show(page, source)
                for label, steps in controls.items():
                    name = f"`{source[3:].split('(')[0]}`: {label}"
                    report(name, n_rows, time_steps(page, steps, pause), PEER, peer, target)
            lab.close(page)
