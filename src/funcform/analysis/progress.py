"""The progress bar that a long computation shows when its caller gives no callback."""

from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from funcform.data.aliases import Progress

DELAY_SECONDS = 1.0
_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


@contextmanager
def progress_or_bar(progress: Progress | None, label: str) -> Iterator[Progress]:
    """The caller's callback or, failing that, a bar on stderr that appears after a second.

    >>> with progress_or_bar(print, "Counting") as report:
    ...     report(0.5)
    0.5
    """
    if progress is not None:
        yield progress
        return
    with tqdm(total=1.0, desc=label, delay=DELAY_SECONDS, leave=False, bar_format=_FORMAT) as bar:
        yield lambda share: bar.update(share - bar.n)
