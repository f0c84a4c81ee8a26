"""Keep linear algebra to one core while views are drawn.

BLAS's threads spin between calls, and take the cores that the browser and the server need.
"""

import threading
from functools import cached_property

from threadpoolctl import ThreadpoolController


class _OneCore:
    """The limit is the whole process's: the first thread in sets it, and the last out lifts it."""

    def __init__(self) -> None:
        self._counting, self._n_inside = threading.Lock(), 0

    @cached_property
    def _blas(self) -> ThreadpoolController:
        """Found at first use, when NumPy's and SciPy's are both loaded."""
        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._counting:
            if not self._n_inside:
                self._limit = self._blas.limit(limits=1)
            self._n_inside += 1

    def __exit__(self, *error: object) -> None:
        with self._counting:
            self._n_inside -= 1
            if not self._n_inside:
                self._limit.restore_original_limits()


ONE_CORE = _OneCore()
