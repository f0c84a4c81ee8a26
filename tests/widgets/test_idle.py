import threading

import numpy as np
import pandas as pd

import funcform as ff
from funcform.widgets.idle import IdleWork


def test_the_latest_owner_goes_first_and_new_work_cancels_old(monkeypatch):
    monkeypatch.setattr("funcform.widgets.idle.running_kernel", lambda: True)
    first, second, done, finished = IdleWork(), IdleWork(), [], threading.Event()
    first.start([lambda: done.append("first"), finished.set])
    second.start([lambda: done.append("cancelled")])
    second.start([lambda: 1 / 0, lambda: done.append("second")], [lambda: done.append("urgent")])
    assert finished.wait(10)
    assert done == ["urgent", "second", "first"]


def test_a_move_stops_the_task_under_way_and_spoils_no_result(monkeypatch):
    monkeypatch.setattr("funcform.widgets.idle.running_kernel", lambda: True)
    fit = ff.lm("dist ~ speed", ff.datasets.cars())
    work, began, moved, done = IdleWork(), threading.Event(), threading.Event(), []

    def slow():
        began.set()
        moved.wait(10)
        done.append(fit.findings)

    work.start([], [slow])
    assert began.wait(10)
    work.cancel()
    moved.set()
    work.finish()
    assert not done

    finished = threading.Event()
    work.start([], [slow, finished.set])
    assert finished.wait(10)
    assert list(map(str, done[0])) == list(map(str, fit.update().findings))


def test_on_many_rows_the_contour_follows_the_chart_and_nothing_else_moves(monkeypatch):
    monkeypatch.setattr("funcform.widgets.parameters.running_kernel", lambda: True)
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, 12_000)
    table = pd.DataFrame({"x": x, "sold": rng.random(len(x)) < x / 6})
    explorer = ff.ParameterExplorer(ff.glm("sold ~ x", table))
    explorer.power = 2
    first = explorer._picture.shown.figure("region").scene
    explorer._complete()
    last = explorer._picture.shown.figure("region").scene
    drawn = [[p.key for p in scene.paths if len(p.x)] for scene in (first, last)]
    assert drawn[1] == [*drawn[0], "likelihood"]
    assert first.legend == last.legend
    assert (first.x.low, first.y.high) == (last.x.low, last.y.high)


def test_under_a_link_the_verdicts_come_with_the_chart(monkeypatch):
    monkeypatch.setattr("funcform.widgets.relationship.running_kernel", lambda: True)
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, 40_000)
    table = pd.DataFrame({"x": x, "g": rng.choice(["a", "b"], len(x))})
    table["sold"] = rng.random(len(x)) < x / 6
    assert "Linear" in ff.ScatterExplorer(table, "x", "sold")._picture.shown.text
    assert "Linear" in ff.LevelExplorer(table, "x", "sold", "g")._picture.shown.text
