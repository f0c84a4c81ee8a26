"""Real JupyterLab in a real browser, for the tests, the benchmarks and the README's pictures."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import nbformat
from playwright.sync_api import sync_playwright

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_BROWSER_FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
# Timers of one length fire in the order that they were set, so messages keep theirs.
_DELAY = """{
    const {send} = WebSocket.prototype;
    const {set} = Object.getOwnPropertyDescriptor(WebSocket.prototype, "onmessage");
    WebSocket.prototype.send = function (data) { setTimeout(() => send.call(this, data), HALF) };
    Object.defineProperty(WebSocket.prototype, "onmessage", {
        set(listener) { set.call(this, event => setTimeout(listener, HALF, event)) },
    });
}"""


def find_browser():
    return next(filter(None, map(shutil.which, BROWSERS)), None)


class Lab:
    """Opens notebooks, each in a page of its own with a kernel of its own."""

    def __init__(self, browser, folder, url, token, seconds_to_start):
        self.browser, self.folder, self.url, self.token = browser, folder, url, token
        self.seconds_to_start, self._numbers = seconds_to_start, count()

    def open(self, name, height=1100, width=1280, delay_ms=0):
        """`delay_ms` is added to each round trip between the page and its kernel."""
        page = self.browser.new_page(viewport={"width": width, "height": height})
        if delay_ms:
            page.add_init_script(_DELAY.replace("HALF", str(delay_ms / 2)))
        workspace = f"w{next(self._numbers)}"
        page.goto(f"{self.url}/lab/workspaces/{workspace}/tree/{name}?token={self.token}")
        page.locator(".jp-Notebook .jp-Cell").first.wait_for(timeout=90_000)
        return page

    def run(self, *sources, **window):
        """A page on a new notebook of these cells, once they have all run."""
        name = f"notebook{next(self._numbers)}.ipynb"
        kernel = {"name": "python3", "display_name": "Python 3"}
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        nbformat.write(notebook, self.folder / name)
        page = self.open(name, **window)
        run_all(page)
        return page

    def close(self, page):
        """Close a page, and shut its kernel down."""
        headers = {"Authorization": f"token {self.token}"}
        name = page.url.split("?")[0].rsplit("/", 1)[-1]
        for session in page.request.get(f"{self.url}/api/sessions", headers=headers).json():
            if session["name"] == name:
                page.request.delete(f"{self.url}/api/sessions/{session['id']}", headers=headers)
        page.close()


def command(page, name, arguments=None):
    """Run one of JupyterLab's commands, and wait for it."""
    script = "([name, args]) => jupyterapp.commands.execute(name, args).then(() => null)"
    page.evaluate(script, [name, arguments or {}])


def run_all(page):
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'",
        timeout=90_000,
    )
    command(page, "notebook:run-all-cells")


def run_in_cell(page, index, source):
    """Replace a cell's source, and run it."""
    script = """([index, source]) => {
        const notebook = jupyterapp.shell.currentWidget.content;
        notebook.widgets[index].model.sharedModel.setSource(source);
        notebook.activeCellIndex = index;
    }"""
    page.evaluate(script, [index, source])
    command(page, "notebook:run-cell")


def evaluate(page, expression):
    """The text of a Python expression's value in the page's kernel."""
    script = """async (expression) => {
        const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
        const request = {code: "", silent: true, user_expressions: {value: expression}};
        const value = (await kernel.requestExecute(request).done).content.user_expressions.value;
        return value.data ? value.data["text/plain"] : `${value.ename}: ${value.evalue}`;
    }"""
    return page.evaluate(script, expression)


def set_theme(page, theme):
    command(page, "apputils:change-theme", {"theme": f"JupyterLab {theme}"})
    page.wait_for_selector(f"body[data-jp-theme-name='JupyterLab {theme}']", state="attached")
    page.wait_for_selector("#jupyterlab-splash", state="detached")


def slider(scope, label):
    """The handle of the slider with this description."""
    return scope.locator(f".widget-slider:has(> .widget-label:text-is('{label}')) .noUi-handle")


def dropdown(scope, label):
    return scope.locator(f".widget-dropdown:has(> .widget-label:text-is('{label}')) select")


@contextmanager
def serve(module, *arguments):
    """A Jupyter server on loopback in a scratch folder, with a browser beside it."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url, token = f"http://127.0.0.1:{port}", secrets.token_hex(16)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder, home = Path(scratch, "notebooks"), Path(scratch, "jupyter")
        folder.mkdir()
        settings = home / "CONFIG/lab/user-settings/@jupyterlab/apputils-extension"
        settings.mkdir(parents=True)
        (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
        own = {"ServerApp": {"tornado_settings": {"headers": {"X-From-Config": "kept"}}}}
        (home / "CONFIG/jupyter_server_config.json").write_text(json.dumps(own))
        places = {f"JUPYTER_{name}_DIR": str(home / name) for name in ("CONFIG", "DATA", "RUNTIME")}
        server = subprocess.Popen(
            [sys.executable, "-m", module, *arguments, "--no-browser", f"--port={port}"],
            cwd=folder,
            env=os.environ | places | {"JUPYTER_TOKEN": token},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            waited = _wait_until_up(url, server)
            browser = playwright.chromium.launch(
                executable_path=find_browser(), args=_BROWSER_FLAGS
            )
            yield Lab(browser, folder, url, token, waited)
        finally:
            server.terminate()
            server.wait(60)


def jupyterlab(*arguments):
    """JupyterLab as the `funcform` command starts it, kept from looking for news and updates."""
    return serve(
        "funcform",
        *arguments,
        "--dir=.",
        "--ip=127.0.0.1",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    )


def _wait_until_up(url, server):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    start = time.monotonic()
    while time.monotonic() < start + 90 and server.poll() is None:
        with suppress(OSError), direct.open(f"{url}/api", timeout=2):
            return time.monotonic() - start
        time.sleep(0.05)
    raise RuntimeError("the Jupyter server did not start")
