"""Work done in the pauses between a user's moves.

One thread does it for every explorer. Several would fight the user's own moves for the interpreter,
and each would keep the memory that its largest task had needed.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeAlias

from funcform.abandoning import run_until
from funcform.cores import ONE_CORE
from funcform.widgets.lifetime import running_kernel

_BREATH_SECONDS, _PAUSE_SECONDS = 0.012, 0.12

Task: TypeAlias = Callable[[], object]


class _Worker(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="funcform idle work", daemon=True)
        self.changed = threading.Condition()
        self.queues: dict[IdleWork, deque[tuple[float, Task]]] = {}
        """Each owner's tasks, with their earliest times. The owner that came last goes first."""
        self.working_for: IdleWork | None = None
        self.unwanted = threading.Event()

    def run(self) -> None:
        while True:
            self._do(self._next_task())

    def _do(self, task: Task) -> None:
        # If the user goes on to ask for this, they meet the same error, and see it then.
        with suppress(Exception), ONE_CORE:
            run_until(self.unwanted, task)

    def _next_task(self) -> Task:
        with self.changed:
            self.working_for = None
            self.changed.notify_all()
            while True:
                self.changed.wait_for(lambda: self.queues)
                owner, queue = next(reversed(self.queues.items()))
                if not queue:
                    del self.queues[owner]
                elif (delay := queue[0][0] - time.monotonic()) > 0:
                    self.changed.wait(delay)
                else:
                    self.working_for = owner
                    self.unwanted.clear()
                    return queue.popleft()[1]


_WORKER = _Worker()


class IdleWork:
    """One explorer's tasks, run once nothing has happened for a moment. New work cancels old."""

    @property
    def is_working_here(self) -> bool:
        """Whether the caller is a task, which no one is waiting for."""
        return threading.current_thread() is _WORKER

    def cancel(self) -> None:
        """Drop the tasks that wait, and stop the one under way as soon as it can be."""
        with _WORKER.changed:
            _WORKER.queues.pop(self, None)
            if _WORKER.working_for is self:
                _WORKER.unwanted.set()

    def finish(self) -> None:
        """Cancel, and wait for the task under way, so that nothing is remembered afterwards."""
        with _WORKER.changed:
            self.cancel()
            _WORKER.changed.wait_for(lambda: _WORKER.working_for is not self)

    def start(self, tasks: Iterable[Task], urgent: Iterable[Task] = ()) -> None:
        """`urgent` tasks wait only for what was just sent to leave.

        Outside a kernel no one is waiting, and nothing is run.
        """
        if not running_kernel():
            return
        now = time.monotonic()
        queue = deque((now + _BREATH_SECONDS, task) for task in urgent)
        queue.extend((now + _PAUSE_SECONDS, task) for task in tasks)
        with _WORKER.changed:
            self.cancel()
            _WORKER.queues[self] = queue
            if not _WORKER.is_alive():
                _WORKER.start()
            _WORKER.changed.notify_all()
