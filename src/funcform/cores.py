"""Keep each call of linear algebra to one core, and share out large jobs in parts instead.

NumPy and SciPy each bring a BLAS whose threads spin between calls. In a run of short calls they
fight one another, and a browser, for the cores.
"""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ContextDecorator
from functools import cached_property
from typing import TypeVar

from threadpoolctl import LibController, ThreadpoolController

_Part = TypeVar("_Part")
_Result = TypeVar("_Result")


class _OneCore(ContextDecorator):
    """The limit is the whole process's: the first thread in sets it, and the last out lifts it."""

    def __init__(self) -> None:
        self._counting, self._n_inside = threading.Lock(), 0
        self._usual: list[int] = []

    @cached_property
    def _libraries(self) -> list[LibController]:
        """Found at first use, when both are loaded."""
        return ThreadpoolController().select(user_api="blas").lib_controllers

    @property
    def n_allowed(self) -> int:
        """From inside the limit, the threads that BLAS has outside it."""
        return min(self._usual, default=1)

    def __enter__(self) -> None:
        with self._counting:
            if not self._n_inside:
                self._usual = [library.num_threads for library in self._libraries]
                self._allow([1] * len(self._usual))
            self._n_inside += 1

    def __exit__(self, *error: object) -> None:
        with self._counting:
            self._n_inside -= 1
            if not self._n_inside:
                self._allow(self._usual)

    def _allow(self, counts: list[int]) -> None:
        # The controller's own `limit` takes several times as long as a small solve.
        for library, count in zip(self._libraries, counts, strict=True):
            library.set_num_threads(count)
            # From threadpoolctl 3.8, other threads' limits are ignored until this one lets go.
            if let_go := getattr(library, "clear_controlling_thread", None):
                let_go()


ONE_CORE = _OneCore()


def share_out(work: Callable[[_Part], _Result], parts: Iterable[_Part]) -> list[_Result]:
    """Each part's result, in order. It uses no more cores than BLAS was allowed."""
    with ONE_CORE, ThreadPoolExecutor(ONE_CORE.n_allowed) as pool:
        return list(pool.map(work, parts))
