"""Saving, resuming and reporting a workbench's session. No peer keeps one."""

import tempfile
from pathlib import Path

from benchmarks.tables import sales
from benchmarks.timing import report, seconds
from funcform.session.editor import Editor


def run():
    for n_rows in (50, 50_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            time_session(sales(n_rows), Path(folder))


def time_session(data, folder):
    def opened():
        editor = Editor()
        editor.begin(data, "price", path=folder / "work.json")
        return editor

    editor = opened()
    editor.filter("size", "<= quantile", 0.99)
    editor.leave_out(3)
    editor.merge("kind", {"rare": ["kind 3", "kind 4"]})
    for editor.formula in ("price ~ size", "log(price) ~ log(size) + age + kind"):
        editor.pin()
    for what, action in (
        ("Undo and redo a pin, saving each", lambda: (editor.undo(), editor.redo())),
        ("Resume 7 steps and fit", lambda: opened().fit),
        ("Write the report", lambda: editor.report(folder / "report.html", overwrite=True)),
    ):
        report(what, len(data), seconds(action))
