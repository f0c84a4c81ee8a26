"""Work through long arrays a few rows at a time, which is several times faster than all at once.

A calculation's intermediate results then stay in the processor's cache.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from funcform.abandoning import stop_if_unwanted
from funcform.data.aliases import Floats

ROWS_IN_CACHE = 1 << 14


def chunks(n_rows: int, size: int = ROWS_IN_CACHE) -> Iterator[slice]:
    """Runs of rows that cover them all.

    >>> [(rows.start, rows.stop) for rows in chunks(5, 3)]
    [(0, 3), (3, 5)]
    """
    for at in range(0, n_rows, size):
        stop_if_unwanted()
        yield slice(at, min(at + size, n_rows))


def pieces(first: Floats, *others: Floats | None) -> Iterator[tuple[Any, ...]]:
    """Each chunk of some arrays of one length. One that is None stays None."""
    for rows in chunks(len(first)):
        yield tuple(each if each is None else each[rows] for each in (first, *others))


def by_chunks(
    function: Callable[..., tuple[Floats, Floats]], first: Floats, *others: Floats | None
) -> tuple[Floats, Floats]:
    """Call a function that makes two values of each row."""
    if len(first) <= ROWS_IN_CACHE:
        return function(first, *others)
    results = np.empty(len(first)), np.empty(len(first))
    for one, other, *given in pieces(*results, first, *others):
        one[:], other[:] = function(*given)
    return results
