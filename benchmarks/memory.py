"""Whether long use levels off: the kernel's memory and open widgets, in real JupyterLab."""

from benchmarks.timing import note
from tests.browser.lab import evaluate, jupyterlab, run_all, run_in_cell, slider

SETUP = """
import gc, ipywidgets, psutil
import funcform as ff
df = ff.datasets.diamonds(clean=True)
def usage():
    gc.collect()
    return psutil.Process().memory_info().rss >> 20, len(ipywidgets.widgets.widget._instances)
"""
EXPLORER = 'ff.LevelExplorer(df, "carat", "price", points=True)'


def usage(page):
    page.wait_for_timeout(1500)
    return "{} MB and {} widgets".format(*evaluate(page, "usage()").strip("()").split(", "))


def run():
    with jupyterlab() as lab:
        page = lab.run(SETUP, EXPLORER)
        readings = []
        for move in range(1, 501):
            label = ("x power", "y power", "Span", "Predictor")[move % 4]
            slider(page, label).press(
                "ArrowLeft" if move // (20 + 8 * (move % 4)) % 2 else "ArrowRight"
            )
            page.wait_for_timeout(40)
            if move in (100, 300, 500):
                readings.append(usage(page))
        note(f"After 100, 300 and 500 slider moves: {'; '.join(readings)}")
        readings = []
        for repeat in range(1, 51):
            run_in_cell(page, 1, EXPLORER)
            if repeat in (10, 30, 50):
                readings.append(usage(page))
        note(f"After a cell is run 10, 30 and 50 times: {'; '.join(readings)}")
        lab.close(page)

        page = lab.open("01-diamonds.ipynb", height=10_000)
        run_all(page)
        for handle in slider(page, "Predictor").all() + slider(page, "x power").all():
            for key in ("ArrowRight", "ArrowRight", "Home"):
                handle.press(key)
                page.wait_for_timeout(400)
        peak = evaluate(page, "__import__('resource').getrusage(0).ru_maxrss >> 10")
        note(f"The diamonds notebook's kernel, sliders moved, peaks at {peak} MB (target: 400)")
        lab.close(page)
