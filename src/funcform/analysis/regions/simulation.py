"""What the bootstrap and the coverage simulator share: seeds and batches."""

from collections.abc import Iterator

import numpy as np

from funcform.analysis.progress import progress_or_bar
from funcform.data.aliases import Progress
from funcform.errors import FuncformError

MAX_DRAWS = 1_000_000
_BATCH_CELLS = 1 << 19


def seeded_generator(n: int, seed: int) -> np.random.Generator:
    """A generator for `n` draws, once both arguments are known to be usable."""
    if not isinstance(n, int | np.integer) or not 1 <= n <= MAX_DRAWS:
        raise FuncformError(f"n must be a whole number from 1 to {MAX_DRAWS:,}, not {n!r}.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise FuncformError(f"seed must be a whole number, 0 or more, not {seed!r}.")
    return np.random.default_rng(seed)


def batches(n: int, cells_each: int, progress: Progress | None, label: str) -> Iterator[int]:
    """The sizes of batches that make up `n` draws in bounded memory, reporting after each."""
    size = max(_BATCH_CELLS // cells_each, 1)
    with progress_or_bar(progress, label) as report:
        for done in range(0, n, size):
            yield min(size, n - done)
            report(min(done + size, n) / n)
