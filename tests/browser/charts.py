"""Show an explorer in a page, and read its charts as they are drawn there."""

import time

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.lab import run_in_cell

SETUP = (
    "import funcform as ff, numpy as np, pandas as pd\n"
    "diamonds, cars = ff.datasets.diamonds(clean=True), ff.datasets.cars()"
)
_IN_PIXELS = """paths => paths.map(path => {
    const {a, d, e, f} = path.getScreenCTM();
    const numbers = path.getAttribute("d").replaceAll("h.1", "").match(/-?\\d+/g) ?? [];
    return numbers.map((n, i) => i % 2 ? d * n + f : a * n + e);
})"""


def show(page, source):
    """Run `source` in the second cell, and return the explorer that it shows."""
    run_in_cell(page, 1, source)
    explorer = page.locator(".ff-explorer").first
    expect(explorer.locator(".ff-picture").first).to_be_attached()
    expect(explorer).to_have_css("max-width", "1000px")
    return explorer


def pixels(paths):
    return [np.reshape(each, (-1, 2)) for each in paths.evaluate_all(_IN_PIXELS) if each]


def curves(chart):
    """The solid lines that are drawn, in pixels."""
    return pixels(chart.locator("path.ff-solid"))


def dots(chart):
    return np.vstack(pixels(chart.locator("path.ff-dots")))


def eventually(page, condition):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        if condition():
            return
        page.wait_for_timeout(50)
    pytest.fail("the page never reached the expected state")


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=6)
    page.mouse.up()
