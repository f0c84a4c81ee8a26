import os

import pytest
from playwright.sync_api import expect

from funcform.server import can_show_widgets
from tests.browser.charts import SETUP
from tests.browser.lab import find_browser, jupyterlab

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def lab():
    if find_browser() is None:
        reason = "the browser tests need Chromium or Chrome on the PATH"
        pytest.fail(reason) if os.environ.get("FUNCFORM_REQUIRE_BROWSER") else pytest.skip(reason)
    if not can_show_widgets():
        pytest.skip("JupyterLab cannot show ipywidgets 7")
    with jupyterlab() as running:
        yield running


@pytest.fixture(scope="session")
def page(lab):
    """A notebook with the tables loaded, and a second cell to `show` things in."""
    opened = lab.run(SETUP, "", "")
    yield opened
    lab.close(opened)
