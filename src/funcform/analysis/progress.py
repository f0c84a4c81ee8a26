"""Report a long computation's progress: in stages, and on a bar if no callback is given."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from funcform.data.aliases import Progress

DELAY_SECONDS = 1.0
_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


@contextmanager
def progress_or_bar(progress: Progress | None, label: str) -> Iterator[Progress]:
    """The caller's callback or, failing that, a bar that appears after a second.

    >>> with progress_or_bar(print, "Counting") as report:
    ...     report(0.5)
    0.5
    """
    if progress is not None:
        yield progress
        return
    # Jupyter paints stderr as an error, and keeps the paint when the bar has gone.
    stream = sys.stdout if type(sys.stdout).__module__.startswith("ipykernel") else sys.stderr
    with tqdm(
        total=1.0, desc=label, file=stream, delay=DELAY_SECONDS, leave=False, bar_format=_FORMAT
    ) as bar:
        yield lambda share: bar.update(share - bar.n)


def stage(progress: Progress | None, start: float = 0.0, end: float = 1.0) -> Progress:
    """A callback for the stage that runs from `start` to `end` of the whole. It never goes back.

    >>> stage(print, 0.5, 1.0)(0.5)
    0.75
    """
    reached = -1.0

    def report(share: float) -> None:
        nonlocal reached
        if progress is not None and share > reached:
            reached = share
            progress(start + (end - start) * share)

    return report
