"""Work done in the pauses between a user's moves."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TypeAlias

from funcform.widgets.lifetime import running_kernel

_BREATH_SECONDS, _PAUSE_SECONDS = 0.025, 0.1
_THREAD_NAME = "funcform idle work"

Task: TypeAlias = Callable[[], object]


class IdleWork:
    """Runs tasks on a thread once nothing has happened for a moment. New work cancels old."""

    def __init__(self) -> None:
        self._cancelled = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def is_working_here(self) -> bool:
        """Whether the caller is a task, which no one is waiting for."""
        return threading.current_thread().name == _THREAD_NAME

    def cancel(self) -> None:
        self._cancelled.set()

    def finish(self) -> None:
        """Cancel, and wait for the task under way, so that nothing is remembered afterwards."""
        self.cancel()
        if self._thread is not None and self._thread is not threading.current_thread():
            self._thread.join()

    def start(self, tasks: Iterable[Task], urgent: Iterable[Task] = ()) -> None:
        """`urgent` tasks wait only for what was just sent to leave.

        Outside a kernel no one is waiting, and nothing is run.
        """
        self.cancel()
        if not running_kernel():
            return
        self._cancelled = cancelled = threading.Event()

        def work() -> None:
            breathe, pause = (partial(cancelled.wait, s) for s in (_BREATH_SECONDS, _PAUSE_SECONDS))
            queue: list[Task] = [breathe, *urgent, pause, *tasks]
            for task in queue:
                if cancelled.is_set():
                    return
                # If the user goes on to ask for this, they meet the same error, and see it then.
                with suppress(Exception):
                    task()

        self._thread = threading.Thread(target=work, name=_THREAD_NAME, daemon=True)
        self._thread.start()
