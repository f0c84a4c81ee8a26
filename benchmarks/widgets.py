"""Every widget control in real JupyterLab: from a key press to the last change in the picture."""

from functools import partial
from statistics import median

from benchmarks.timing import report
from tests.browser.lab import dropdown, evaluate, jupyterlab, run_in_cell, slider

PEER = "plotnine PNG slider"
N_DIAMONDS, N_LARGE = 53_405, 1_000_000
SETUP = """
import io, ipywidgets, numpy as np, pandas as pd, plotnine as p9
import funcform as ff
from funcform.widgets.framed import FramedExplorer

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

def png_slider():
    picture, control = ipywidgets.Image(), ipywidgets.IntSlider(description="Step", max=8)
    def draw(curves):
        plot = p9.ggplot(curves, p9.aes("x", "y", color="level", ymin="y - 0.1", ymax="y + 0.1"))
        (plot + p9.geom_smooth(stat="identity")).save(buffer := io.BytesIO(), "png", verbose=False)
        picture.value = buffer.getvalue()
    control.observe(lambda change: draw(ready[change.new]), "value")
    draw(ready[0])
    return ipywidgets.VBox([control, picture.add_class("png")])

def bare_slider():
    label, control = ipywidgets.HTML("0"), ipywidgets.IntSlider(description="Step", max=8)
    control.observe(lambda change: setattr(label, "value", str(change.new)), "value")
    return ipywidgets.VBox([control, label.add_class("png")])

# Sends nothing ahead, as when a slider is swept through views faster than they can be.
usual_moves, no_moves = FramedExplorer._likely_moves, lambda explorer: []
"""
WATCH = """() => {
    const begin = () => { window.began = performance.now(); window.changed = {} };
    for (const type of ["keydown", "pointermove", "click", "change"])
        addEventListener(type, begin, true);
    new MutationObserver(changes => {
        const now = performance.now();
        for (const {target, attributeName} of changes) {
            const element = target.closest ? target : target.parentElement;
            if (attributeName == "data-lm-suppress-shortcuts" || !window.changed) continue;
            if (element?.closest(".ff-picture, .png")) window.changed.picture = now;
            if (element?.closest(".ff-figures")) window.changed.chart ??= now;
        }
        const isChecking = document.querySelector(".ff-text")?.textContent.includes("Checking…");
        if (window.changed?.chart && !isChecking) window.changed.verdicts ??= now;
    }).observe(document.body, {subtree: 1, childList: 1, attributes: 1, characterData: 1});
}"""
SETTLED = """pause => {
    const {picture} = window.changed, now = performance.now();
    const isChecking = document.querySelector(".ff-text")?.textContent.includes("Checking…");
    return !isChecking && (picture ? now - picture > pause : now - window.began > 3000);
}"""

SCATTER = 'ff.ScatterExplorer(df, "carat", "price")'
LEVELS = 'ff.LevelExplorer(df, "carat", "price", by="cut")'
PARAMETERS = 'ff.ParameterExplorer(ff.lm("log(price) ~ log(carat)", df))'
EFFECTS = 'ff.EffectExplorer(ff.lm("log(price) ~ ns(log(carat), 4) * cut + color + clarity", df))'
BENCH = 'ff.explore(df, "price"); w.formula = "log(price) ~ log(carat)"'


def press(label, keys):
    arrows = {"<": "ArrowLeft", ">": "ArrowRight"}
    return [lambda page, key=key: slider(page, label).press(arrows[key]) for key in keys]


def click(label):
    return 3 * [lambda page: page.get_by_role("button", name=label, exact=True).click()]


def choose(label, *values):
    return [
        lambda page, value=value: dropdown(page, label).select_option(value) for value in values
    ]


def drag():
    def step(page, index):
        box = page.locator(".ff-handle").first.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        if index == 0:
            page.mouse.move(x, y)
            page.mouse.down()
            page.wait_for_timeout(200)
        page.mouse.move(x + 6, y + 6)

    return [lambda page, index=index: step(page, index) for index in range(7)]


PREDICTORS = {
    SCATTER: {"Predictor": press("Predictor", ">>>>>")},
    LEVELS: {"Predictor": press("Predictor", ">>")},
}
SLIDERS = {
    SCATTER: PREDICTORS[SCATTER]
    | {name: press(name, "<<<") for name in ("x power", "y power", "Span")},
    LEVELS: PREDICTORS[LEVELS] | {name: press(name, ">>>") for name in ("x power", "Merges")},
    PARAMETERS: {name: press(name, ">>>") for name in ("Level", "Power", "Centre", "Turn")},
    EFFECTS: {"Level": press("Level", "<<<")},
    BENCH: {"Predictor": press("Predictor", ">>>>>")},
}
OTHERS = {
    EFFECTS: {"dragging": drag(), "Points": click("Points")},
    SCATTER: {"smoother": choose("Smoother", "gam", "loess", "gam"), "Adjust": click("Adjust")},
    LEVELS: {"Points": click("Points")},
    PARAMETERS: {
        "Errors": choose("Errors", "HC0", "HC1", "HC3"),
        "dragging": drag(),
        "Across": choose("Across", "log(carat)", "(Intercept)", "log(carat)"),
    },
}
SHAPES = {
    SCATTER: {"Shape": press("Shape", ">>>>>>")},
    'ff.explore(df[["price", "carat", "depth"]], "price")': {"Shape": press("Shape", "<<<<")},
}
SWEPT = {
    SCATTER: {"Span": press("Span", "<<<")},
    LEVELS: {"Span": press("Span", "<<<")},
    PARAMETERS: {name: press(name, ">>>") for name in ("Level", "Turn")},
}
REFITTED = {
    SCATTER: {"x power": press("x power", "<<<")},
    LEVELS: {"Merges": press("Merges", ">>>")},
    PARAMETERS: {name: press(name, ">>>") for name in ("Power", "Centre")},
}


def time_steps(page, steps, pause, part="picture"):
    """The median over steps, each of which follows a pause, as a reader's would."""
    times = []
    for step in steps:
        step(page)
        page.wait_for_function(SETTLED, arg=pause, timeout=120_000, polling=100)
        ended = f"window.changed.{part} ?? window.changed.picture ?? 0"
        times.append(page.evaluate(f"({ended}) - window.began") / 1000)
    page.mouse.up()
    # A step that changes nothing in the page has no time.
    return median(time for time in times if time > 0)


def show(page, source, pause):
    run_in_cell(page, 1, f"w = {source}\nw")
    page.locator(".ff-chart, .png").first.wait_for(timeout=60_000)
    page.locator(".jp-OutputArea").nth(1).evaluate("output => output.scrollIntoView()")
    page.wait_for_timeout(pause + 700)


def open_page(lab, n_rows, delay_ms=0):
    page = lab.run(SETUP.format(n_rows=n_rows), "", delay_ms=delay_ms)
    page.evaluate(WATCH)
    return page


def time_peer(page, source="png_slider()"):
    show(page, source, 0)
    return time_steps(page, press("Step", ">>>>>>>"), 200)


def measure(page, n_rows, peer, explorers, about, target, is_ahead=True, part="picture"):
    moves = "usual_moves" if is_ahead else "no_moves"
    evaluate(page, f"setattr(FramedExplorer, '_likely_moves', {moves})")
    pause = (1500 if n_rows == N_LARGE else 550) if is_ahead else 250
    for source, controls in explorers.items():
        show(page, source, pause)
        for label, steps in controls.items():
            name = f"`{source[3:].split('(')[0]}`: {label}{about}"
            report(name, n_rows, time_steps(page, steps, pause, part), PEER, peer, target)


def run():
    with jupyterlab() as lab:
        page = open_page(lab, N_DIAMONDS)
        peer = time_peer(page)
        floor = time_peer(page, "bare_slider()")
        report("The floor: a slider that sets one character", N_DIAMONDS, floor, PEER, peer, 8)
        measure(page, N_DIAMONDS, peer, SLIDERS, ", sent ahead", 25)
        measure(page, N_DIAMONDS, peer, OTHERS, "", 8)
        measure(page, N_DIAMONDS, peer, SHAPES, ", sent ahead", 8)
        unprepared = partial(measure, page, N_DIAMONDS, peer, is_ahead=False)
        unprepared(SWEPT, ", not sent ahead", 8)
        for explorers in (PREDICTORS, REFITTED, SHAPES):
            unprepared(explorers, ", not computed ahead, to the verdicts", 5, part="verdicts")
        unprepared(PREDICTORS, ", not computed ahead, to any mend or notice", 5)
        lab.close(page)

        # The peer's time is the one with no delay, since these steps are to stay as quick.
        page = open_page(lab, N_DIAMONDS, delay_ms=100)
        measure(page, N_DIAMONDS, peer, PREDICTORS, ", sent ahead, 100 ms from the kernel", 25)
        lab.close(page)

        page = open_page(lab, N_LARGE)
        peer, about = time_peer(page), ", not computed ahead, to the chart"
        measure(page, N_LARGE, peer, PREDICTORS, about, 1.5, is_ahead=False, part="chart")
        measure(page, N_LARGE, peer, PREDICTORS, ", sent ahead", 25)
        lab.close(page)
