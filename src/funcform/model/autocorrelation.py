"""The covariance of scores that are correlated over time (Newey and West, 1987 and 1994)."""

import numpy as np

from funcform.data.aliases import Floats, Ints
from funcform.errors import FuncformError
from funcform.model.cross_products import find_basis
from funcform.model.solution import Solution

MAX_CELLS = 100_000_000


def lag_correlation(values: Floats) -> float:
    """Of each value with the next, measured about 0."""
    return float(values[1:] @ values[:-1] / (values @ values or np.inf))


def can_estimate(solution: Solution) -> bool:
    n = len(solution.residuals)
    return 2 * solution.rank + 2 <= n and n * solution.rank <= MAX_CELLS


def autocorrelated_meat(solution: Solution, order: Ints, intercept: bool) -> tuple[Floats, int]:
    """The covariance of `effects` and the lag used, as sandwich's `NeweyWest` has them.

    The scores are prewhitened by a first-order autoregression (Andrews and Monahan, 1992).
    """
    from scipy import ndimage  # Slow to import, and few fits need it.

    if not can_estimate(solution):
        raise FuncformError(
            "HAC errors need over twice as many rows as coefficients, and at most "
            f"{MAX_CELLS:,} for rows times coefficients. This fit has {len(order):,} and "
            f"{solution.rank:,}. Drop terms."
        )
    scores = solution.orthonormal_rows()
    scores *= solution.weighted_residuals
    scores = scores.take(order, axis=1)
    before, after = scores[:, :-1], scores[:, 1:]
    gram = before @ before.T
    basis = find_basis(gram, np.full(len(gram), gram.diagonal().max()))
    carried = basis.coefficients(before @ after.T).T
    after -= carried @ before
    # The lag is chosen for the sum of the slopes' scores, in the design's own columns.
    slopes = solution.kept[int(intercept and solution.rank > 1) :]
    lag = _automatic_lag(solution.triangle[:, slopes].sum(axis=1) @ after)
    # Bartlett's weights count how many windows of lag + 1 rows hold both of a pair.
    windows = np.pad(after, ((0, 0), (lag, lag)))
    ndimage.uniform_filter1d(windows, lag + 1, mode="constant", output=windows)
    recolour = np.linalg.pinv(np.eye(len(carried)) - carried)
    return recolour @ (windows @ windows.T) @ recolour.T * (lag + 1), lag


def _automatic_lag(scores: Floats) -> int:
    n = len(scores) + 1
    lags = np.arange(1, min(int(3 * (n / 100) ** (2 / 9)), n - 2) + 1)
    products = np.array([scores[lag:] @ scores[:-lag] for lag in lags])
    total = scores @ scores + 2 * products.sum()
    ratio = 2 * (lags @ products) / total if total else 0.0
    return int(min(1.1447 * (ratio**2 * n) ** (1 / 3), n - 2))
