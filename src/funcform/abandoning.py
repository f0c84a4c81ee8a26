"""Let one thread stop another's calculation, which would otherwise slow it several times over."""

import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar

_UNWANTED: ContextVar[threading.Event | None] = ContextVar("unwanted", default=None)


class _Abandoned(BaseException):
    """Like an interrupt, it passes every handler of errors, and no cache keeps a result."""


def run_until(unwanted: threading.Event, task: Callable[[], object]) -> None:
    """Run a task, which ends at its next `stop_if_unwanted` once the event is set."""
    token = _UNWANTED.set(unwanted)
    try:
        with suppress(_Abandoned):
            task()
    finally:
        _UNWANTED.reset(token)


def stop_if_unwanted() -> None:
    """Called wherever a long calculation often passes: reading a column, solving, smoothing."""
    if (unwanted := _UNWANTED.get()) and unwanted.is_set():
        raise _Abandoned
