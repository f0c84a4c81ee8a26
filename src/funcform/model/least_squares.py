"""Weighted least squares, from the rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular

from funcform.cores import ONE_CORE
from funcform.data.aliases import Floats, Ints
from funcform.formula.matrix import Matrix, middle
from funcform.formula.precision import MOST_ROUNDING
from funcform.model.cross_products import total_squares, weighted
from funcform.model.solution import Solution

# A column is redundant when what is new in it is this small beside the terms that cancel in it.
_REDUNDANT = 1e-13
# Residuals this small beside the response and the fitted terms are rounding.
_EXACT = 1e-15
# Cross-products square the condition number; up to here they still leave nine digits.
_WELL_CONDITIONED = 3e3
# Below this many cells, QR costs no more than cross-products do.
_SMALL = 20_000
# Up to this condition number they leave twelve digits, unless the residuals are very small.
_NEEDS_NO_REFINING, _TINY_RESIDUALS = 100.0, 1e-6
_NUDGE = 1e-13


class _Factors(NamedTuple):
    upper: Floats
    effects: Floats
    """The response, rotated as the design is to give `upper`."""
    leading: Ints
    """The columns that have a row of `upper`."""


@ONE_CORE
def solve(
    matrix: Matrix,
    y: Floats,
    weights: Floats | None = None,
    intercept: bool = True,
    rounding: Callable[[], Floats] | None = None,
    refine: bool = True,
) -> Solution:
    """Fit `y`, with positive weights. `intercept` says that the first column is all ones.

    Of columns that depend on one another, the earliest are kept, as in R. `rounding` gives the
    share of each column that may be rounding, and is asked only if that could matter. A caller
    that iterates need not `refine`, which wins back the digits that cross-products lose.
    """
    centred, y_shift = (matrix.centred(1), middle(y)) if intercept else (matrix, 0.0)
    shifts = np.zeros(matrix.n_columns)
    shifts[list(centred.shifts or {})] = list((centred.shifts or {}).values())
    residuals = y - y_shift

    quick = _by_cross_products(centred, residuals, weights)
    upper, effects, candidates = quick or _by_qr(centred, residuals, weights)
    sizes = np.linalg.norm(upper + np.outer(upper[:, 0], shifts), axis=0)
    tolerances = np.full(matrix.n_columns, _REDUNDANT)
    kept, rotation, leading = candidates, None, (upper[:, candidates], sizes[candidates])
    if not _clearly_independent(*leading, MOST_ROUNDING):
        tolerances += rounding() if rounding else 0.0
        kept, rotation = independent_columns(*leading, tolerances[candidates])
        kept = candidates[kept]
    if rotation is not None:
        upper, effects = rotation @ upper, rotation @ effects
    centred_root = np.zeros((matrix.n_columns, len(kept)))
    centred_root[kept] = _inverse(upper[:, kept])
    condition = _condition(upper[:, kept], centred_root[kept]) if _is_large(matrix) else np.inf
    coef = centred_root @ effects
    residuals -= centred.times(coef)
    rss = total_squares(residuals, weights, intercept=False)
    is_rough = condition > _NEEDS_NO_REFINING or rss < _TINY_RESIDUALS * (effects @ effects)
    if quick and refine and is_rough:
        products = centred.transposed_times(weighted(residuals, weights))
        coef += (step := centred_root @ (centred_root.T @ products))
        residuals -= centred.times(step)
        rss = total_squares(residuals, weights, intercept=False)
    coef[0] += y_shift - shifts @ coef
    if len(kept) == len(y) or np.sqrt(rss) <= _EXACT * (np.abs(coef) @ sizes):
        rss, residuals = 0.0, np.zeros(len(y))
    root = centred_root.copy()
    root[0] -= shifts @ centred_root
    triangle = upper + np.outer(upper[:, 0], shifts)
    return Solution(
        centred, weights, coef, kept, residuals, rss, triangle, centred_root, root, tolerances,
        bool(quick) or condition < _WELL_CONDITIONED,
    )  # fmt: skip


def independent_columns(
    upper: Floats, sizes: Floats, tolerances: Floats
) -> tuple[Ints, Floats | None]:
    """The columns of a triangular factor that add something to those before them.

    `sizes` are the columns' norms before centring, of which `tolerances` may be rounding. With the
    columns comes, if any is dropped, the rotation that makes the rest triangular again.
    """
    n_rows, n_columns = upper.shape
    if _clearly_independent(upper, sizes, tolerances.max(initial=0.0)):
        return np.arange(n_columns), None
    scaled = upper / np.where(sizes > 0, sizes, 1.0)
    kept: list[int] = []
    basis, inverse = np.zeros((n_rows, n_rows)), np.zeros((n_rows, n_rows))
    for index, column in enumerate(scaled.T):
        rank = len(kept)
        along = basis[:rank] @ column
        new = column - along @ basis[:rank]
        new -= (basis[:rank] @ new) @ basis[:rank]
        mix, length = inverse[:rank, :rank] @ along, np.linalg.norm(new)
        if rank < n_rows and length > tolerances[index] + np.abs(mix) @ tolerances[kept]:
            basis[rank] = new / length
            inverse[:rank, rank], inverse[rank, rank] = -mix / length, 1 / length
            kept.append(index)
    return np.array(kept, dtype=np.intp), basis[: len(kept)]


def _clearly_independent(upper: Floats, sizes: Floats, tolerance: float) -> bool:
    scaled = upper / np.where(sizes > 0, sizes, 1.0)
    if len(upper) != len(sizes) or np.abs(scaled.diagonal()).min(initial=1.0) <= tolerance:
        return False
    with np.errstate(all="ignore"):
        return bool(np.abs(_inverse(scaled)).sum(axis=0).max(initial=0.0) * tolerance < 1)


def _is_large(matrix: Matrix) -> bool:
    return matrix.n_rows * matrix.n_columns > _SMALL


def _inverse(upper: Floats) -> Floats:
    return np.triu(lapack.dtrtri(upper)[0]) if upper.size else upper


def _condition(upper: Floats, inverse: Floats) -> float:
    """An estimate of the condition number, with every column scaled to length 1."""
    lengths = np.linalg.norm(upper, axis=0) * np.linalg.norm(inverse, axis=1)
    return float(lengths.max(initial=0.0) * np.sqrt(len(upper)))


def _by_cross_products(matrix: Matrix, y: Floats, weights: Floats | None) -> _Factors | None:
    """None where this route would lose digits.

    Nested factors and empty cells make columns exactly redundant, which is no reason for slow QR.
    """
    if not _is_large(matrix):
        return None
    bordered = matrix.with_columns([y]).gram(weights)
    gram = bordered[:-1, :-1]
    sizes = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1.0))
    # The nudge carries the factorisation past a dependent column, which shows as a tiny pivot.
    trial, failed = lapack.dpotrf(gram / np.outer(sizes, sizes) + _NUDGE * np.eye(len(gram)))
    is_leading = trial.diagonal() > 0.1 / _WELL_CONDITIONED
    leading, rest = np.flatnonzero(is_leading), np.flatnonzero(~is_leading)
    if failed or not len(leading):
        return None
    square, failed = lapack.dpotrf(gram[np.ix_(leading, leading)])
    if failed or not _condition(square, _inverse(square)) < _WELL_CONDITIONED:
        return None
    upper = np.zeros((len(leading), matrix.n_columns))
    upper[:, leading] = square
    if len(rest):
        parts = solve_triangular(square, gram[np.ix_(leading, rest)], trans="T")
        upper[:, rest] = parts * (leading[:, None] < rest)
        # Cross-products cannot tell dependent from nearly so. The rows can, in one blend of all.
        blend = np.zeros(matrix.n_columns)
        blend[rest] = np.random.default_rng(0).uniform(1, 2, len(rest)) / sizes[rest]
        blend[leading] = -solve_triangular(square, upper @ blend)
        left_over = np.sqrt(total_squares(matrix.times(blend), weights, intercept=False))
        if left_over > _REDUNDANT * np.linalg.norm(blend * sizes):
            return None
    return _Factors(upper, solve_triangular(square, bordered[leading, -1], trans="T"), leading)


def _by_qr(matrix: Matrix, y: Floats, weights: Floats | None) -> _Factors:
    """By Householder QR a chunk at a time."""
    width = matrix.n_columns + 1
    upper = np.zeros((width, width), order="F")
    for rows in matrix.chunks():
        block = np.vstack([matrix.dense(rows), y[rows]])
        if weights is not None:
            block *= np.sqrt(weights[rows])
        upper = lapack.dtpqrt(0, min(width, 16), upper, block.T, True, True)[0]
    return _Factors(upper[:-1, :-1], upper[:-1, -1], np.arange(matrix.n_columns))
