from threadpoolctl import threadpool_info, threadpool_limits

import funcform as ff
from funcform.cores import ONE_CORE


def threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_views_are_drawn_on_one_core_and_the_users_threads_come_back(monkeypatch):
    explorer, seen = ff.ScatterExplorer(ff.datasets.cars(), "speed", "dist"), []

    def draw():
        with ONE_CORE:
            pass
        seen.append(threads())
        raise ff.FuncformError("no view")

    monkeypatch.setattr(explorer, "_draw", draw)
    with threadpool_limits(2, "blas"):
        explorer.x_power = 2
        assert seen == [{1}]
        assert threads() == {2}
