"""Many small least-squares problems at once, for searches that wild rows must not sway.

`basis` has an orthonormal row for each coefficient and a column for each row of data. A fit is a
step in those coordinates, from the one that left the `residuals`.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy import special

from funcform.data.aliases import Floats, Ints

# This leaves a direction that the rows in use lack, such as a rare level, as it was.
_RIDGE = 1e-10
_MOST_PAIRED = 12
_CONCENTRATIONS, _FINALISTS = 2, 16


def weighted_steps(basis: Floats, residuals: Floats, weights: Floats) -> Floats:
    """The least-squares fit under each row of `weights`."""
    rank = len(basis)
    if rank <= _MOST_PAIRED:
        grams = (weights @ (basis * basis[:, None]).reshape(rank * rank, -1).T).reshape(
            -1, rank, rank
        )
    else:
        grams = np.array([(basis * each) @ basis.T for each in weights])
    return _solved(grams, weights @ (basis * residuals).T)


def starting_steps(basis: Floats, residuals: Floats, n_random: int) -> Floats:
    """Fits to all the rows, to those of least leverage, and through a few taken at random."""
    rank, n = basis.shape
    leverage = np.square(basis).sum(axis=0)
    kept = leverage <= np.sort(leverage)[[n - 1, 3 * n // 4, (n + rank) // 2 - 1], None]
    rows = _random_rows(n, rank, n_random)
    few = basis.T[rows]
    exact = _solved(few.mT @ few, np.einsum("sij,si->sj", few, residuals[rows]))
    return np.vstack([weighted_steps(basis, residuals, kept.astype(float)), exact])


def trimmed_step(basis: Floats, residuals: Floats, n_random: int) -> tuple[Floats, float]:
    """Reweighted least trimmed squares, and its scale (Rousseeuw and Van Driessen, 2006)."""
    rank, n = basis.shape
    n_kept, steps = (
        min((13 * n + 7 * rank) // 20 + 1, n),
        starting_steps(basis, residuals, n_random),
    )
    for done in range(_CONCENTRATIONS + 1):
        squares = np.square(residuals - steps @ basis)
        ordered = np.sort(squares, axis=1)
        n_best = 1 if done == _CONCENTRATIONS else min(len(steps) // 3, _FINALISTS) or 1
        best = np.argsort(ordered[:, :n_kept].sum(axis=1))[:n_best]
        kept = squares[best] <= ordered[best, n_kept - 1, None]
        if done == _CONCENTRATIONS:
            reach = special.ndtri(0.5 + (n_kept - rank / 2) / (2 * n - rank + 1))
            kept = squares[best] <= ordered[best, n_kept - 1, None] * max((2.5 / reach) ** 2, 1)
        steps = weighted_steps(basis, residuals, kept.astype(float))
    left = (residuals - steps[0] @ basis)[kept[0]]
    return steps[0], float(np.sqrt(left @ left / max(len(left) - rank, 1)) / 0.95)


def _solved(grams: Floats, products: Floats) -> Floats:
    solved: Any = np.linalg.solve(grams + _RIDGE * np.eye(grams.shape[-1]), products[..., None])
    return solved[..., 0]


@lru_cache(maxsize=32)
def _random_rows(n: int, rank: int, count: int) -> Ints:
    keys = np.random.default_rng(0).random((count, n))
    return np.argpartition(keys, rank - 1, axis=1)[:, :rank].copy()
