"""The diamonds' controls in real JupyterLab, with a yes-or-no and a count in place of the price."""

from functools import partial
from pathlib import Path

from benchmarks import widgets
from benchmarks.widgets import N_DIAMONDS, measure, open_page, time_peer
from tests.browser.lab import jupyterlab, run_in_cell

TABLES = """
import sys; sys.path.append({root!r})
from benchmarks.tables import with_outcomes
outcomes = with_outcomes(diamonds.assign(price=diamonds.price / 20))
df = diamonds if {y!r} == "price" else outcomes.drop(columns=list({{"sold", "visits"}} - {{{y!r}}}))
"""
KINDS = {"price": "a number", "sold": "yes or no", "visits": "a count"}


def with_response(explorers, y):
    """The same moves. A link takes the place of the logarithm, and of y's power; x starts at 1."""
    if y == "price":
        return explorers
    return {
        source.replace('lm("log(price)', f'glm("{y}')
        .replace("log(price)", y)
        .replace("price", y): {
            label: widgets.press(label, "<<<") if label == "x power" else steps
            for label, steps in controls.items()
            if label != "y power"
        }
        for source, controls in explorers.items()
    }


def run():
    with jupyterlab() as lab:
        for y, kind in KINDS.items():
            page = open_page(lab, N_DIAMONDS)
            run_in_cell(page, 1, TABLES.format(root=str(Path(__file__).parents[1]), y=y))
            timed = partial(measure, page, N_DIAMONDS, time_peer(page))
            if y != "price":
                timed(with_response(widgets.SLIDERS, y), f", {kind}, sent ahead", 25)
                timed(with_response(widgets.OTHERS, y), f", {kind}", 8)
                timed(with_response(widgets.SWEPT, y), f", {kind}, not sent ahead", 8, False)
            for explorers in (widgets.PREDICTORS, widgets.REFITTED):
                about = f", {kind}, not computed ahead, to the verdicts"
                timed(with_response(explorers, y), about, 5, is_ahead=False, part="verdicts")
            lab.close(page)
