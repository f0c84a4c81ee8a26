from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import funcform as ff
from funcform.cores import ONE_CORE
from funcform.formula.matrix import Matrix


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


def test_any_thread_can_set_the_limit_and_another_can_lift_it():
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as other:
        with ONE_CORE:
            other.submit(ONE_CORE.__enter__).result()
        other.submit(ONE_CORE.__exit__).result()
        assert threads() == {2}
        assert other.submit(ONE_CORE(threads)).result() == {1}
        assert threads() == {2}


def test_the_users_other_threads_can_still_set_their_own_limit():
    def limited():
        with threadpool_limits(1, "blas"):
            return threads()

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as other:
        with ONE_CORE:
            pass
        assert other.submit(limited).result() == {1}


@pytest.mark.parametrize("product", ["times", "transposed_times", "gram"])
def test_a_matrix_takes_its_many_short_products_on_one_core(product, monkeypatch):
    seen = []
    monkeypatch.setattr("funcform.data.chunks.stop_if_unwanted", lambda: seen.append(threads()))
    with threadpool_limits(2, "blas"):
        getattr(Matrix.of_rows(np.eye(3)), product)(np.ones(3))
    assert seen == [{1}]
