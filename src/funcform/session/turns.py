"""Take turns: a control can move on one thread while a cell runs on another."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Explorers and the workbench hold and call each other, so they share one lock.
TURN = threading.RLock()


@contextmanager
def in_turn() -> Iterator[None]:
    """As a decorator, it keeps others out from an edit's first look at the state to its last."""
    with TURN:
        yield
