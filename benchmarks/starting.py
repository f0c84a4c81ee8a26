"""Cold starts: a new Python to its first summary, and the command to its first chart."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.tables import sales
from benchmarks.timing import report, seconds
from tests.browser.lab import dropdown, jupyterlab, run_all

ROWS = 5_000
OURS = """import funcform as ff
print(ff.lm("price ~ size + kind", ff.read_table("sales.csv")).summary())"""
THEIRS = """import pandas as pd, statsmodels.formula.api as smf
print(smf.ols("price ~ size + kind", pd.read_csv("sales.csv")).fit().summary())"""


def in_new_python(script, folder):
    command = [sys.executable, "-c", script]
    return seconds(partial(subprocess.run, command, cwd=folder, check=True, capture_output=True), 8)


def stages(path):
    """Seconds until the server answers, the page shows and the first chart shows."""
    with jupyterlab(str(path)) as lab:
        start = time.perf_counter()
        page = lab.open("sales.ipynb")
        opened = time.perf_counter()
        run_all(page)
        dropdown(page, "Response").select_option("price")
        page.get_by_role("tab", name="Build").click()
        page.locator(".ff-chart").first.wait_for()
        return lab.seconds_to_start, opened - start, time.perf_counter() - opened


def run():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sales.csv")
        sales(ROWS).to_csv(path, index=False)
        ours, theirs = (in_new_python(script, folder) for script in (OURS, THEIRS))
        report("A new Python, to a file's first summary", ROWS, ours, "statsmodels", theirs)
        times = [median(each) for each in zip(*(stages(path) for _ in range(3)), strict=True)]
    report("`funcform sales.csv`, to the first chart", ROWS, sum(times))
    parts = "the server starts", "the page loads", "both cells run, and a response is chosen"
    for part, taken in zip(parts, times, strict=True):
        report(f"Of which, {part}", ROWS, taken)
