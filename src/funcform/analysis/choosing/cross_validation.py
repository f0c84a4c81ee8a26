"""Predict each fold of rows from the others, by correcting the whole fit instead of refitting."""

from collections.abc import Sequence

import numpy as np

from funcform.analysis.choosing.projection import NEGLIGIBLE, find_basis, share_of_rows
from funcform.data.aliases import Floats, Ints, Progress
from funcform.model.fit import Fit
from funcform.model.response import Smearing, Transform
from funcform.model.solution import row_variances

_SMEARING_BINS = 4096


def split_rows(n: int, folds: int, seed: int) -> list[Ints]:
    """The rows of each fold, at random and as even in number as can be.

    >>> [len(rows) for rows in split_rows(7, 3, seed=0)]
    [3, 2, 2]
    """
    order = np.random.default_rng(seed).permutation(n)
    return [np.sort(rows) for rows in np.array_split(order, folds)]


def held_out_predictions(
    fit: Fit, transform: Transform, folds: Sequence[Ints], progress: Progress
) -> Floats:
    """Each row's prediction in original units, from the other folds alone.

    It is NaN where they cannot give one, as for a level that they lack.
    """
    solution, predictions = fit.solution, np.empty(fit.n)
    root, identity = solution.centred_root, np.eye(solution.rank)
    for done, rows in enumerate(folds, 1):
        gram, pull = share_of_rows(solution, rows)
        basis = find_basis(identity - gram, identity.diagonal())
        step = root[:, basis.kept] @ (basis.inverse.T @ basis.coordinates(pull))
        if transform.is_linear or not transform.has_mean:
            residuals = solution.residuals[rows] + solution.centred.take(rows).times(step)
            predictions[rows] = transform.inverse(fit.y[rows] - residuals)
        else:
            residuals = solution.residuals + solution.centred.times(step)
            smearing = _smearing_without(rows, transform, residuals, fit.weights)
            predictions[rows] = smearing(fit.y[rows] - residuals[rows])
        if basis.rank < solution.rank:
            # Directions that only this fold informs: a row with any part in them is unknown.
            unseen = np.linalg.eigh(gram)[1][:, basis.rank :]
            parts = row_variances(solution.centred.take(rows), root @ unseen)
            predictions[rows[parts > NEGLIGIBLE * parts.max()]] = np.nan
        progress(done / len(folds))
    return predictions


def _smearing_without(
    rows: Ints, transform: Transform, residuals: Floats, weights: Floats | None
) -> Smearing:
    """Smearing by the residuals of the other folds."""
    residuals = np.delete(residuals, rows)
    weights = None if weights is None else np.delete(weights, rows)
    if transform.log_unit or len(residuals) <= _SMEARING_BINS or not np.ptp(residuals):
        return transform.smearing(residuals, weights)
    # The means of narrow bins stand for the residuals, to about seven digits.
    bins = ((residuals - residuals.min()) * (_SMEARING_BINS / np.ptp(residuals))).astype(np.intp)
    totals = np.bincount(bins, weights).astype(float)
    sums = np.bincount(bins, residuals if weights is None else residuals * weights)
    filled = totals > 0
    return transform.smearing(sums[filled] / totals[filled], totals[filled])
