"""Wald tests under any covariance, in a solution's orthonormal coordinates."""

import numpy as np

from funcform.data.aliases import Floats, Ints
from funcform.model.covariance import Covariance
from funcform.model.solution import Solution


def wald_statistic(
    solution: Solution, covariance: Covariance, directions: Floats, null: Floats | float = 0.0
) -> float:
    """That the effects along some orthonormal directions are `null`'s.

    It is NaN where the covariance is too singular for the test, or leaves a part of it out.
    """
    if not directions.shape[1]:
        return 0.0
    along = directions.T @ solution.triangle
    root = along @ covariance.root
    if covariance.unseen is not None and _size(along @ covariance.unseen) > 1e-9 * _size(root):
        return np.nan
    if not np.isfinite(root).all():
        return np.nan
    scaled, _, rank, _ = np.linalg.lstsq(root, (solution.effects - null) @ directions, rcond=1e-6)
    return float(scaled @ scaled) if rank == len(along) else np.nan


def directions_beyond(columns: Floats, count: int) -> Floats:
    """The `count` orthonormal directions that some columns, in the same coordinates, lack."""
    lengths = np.linalg.norm(columns, axis=0)
    scaled = columns / np.where(lengths > 0, lengths, 1.0)
    return np.linalg.svd(scaled)[0][:, len(columns) - count :]


def directions_of(solution: Solution, places: Ints, count: int) -> Floats:
    """The `count` directions that are lost with the coefficients at some places."""
    if solution.rank == len(solution.coef):
        return np.linalg.qr(solution.root[places].T)[0]
    return directions_beyond(np.delete(solution.triangle, places, axis=1), count)


def design_effect(solution: Solution, covariance: Covariance, directions: Floats) -> float:
    """How many times the classical variance these errors give, on average along some directions."""
    along = directions.T @ solution.triangle
    total = covariance.variances(lambda root: np.asarray(_size(along @ root)))
    return float(total / solution.variance / len(along))


def _size(matrix: Floats) -> float:
    return float(np.square(matrix).sum())
