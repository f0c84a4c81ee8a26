"""Predict each fold of rows from the others, by correcting the whole fit where that is exact."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from funcform.data.aliases import Floats, Ints, Progress
from funcform.model.covariance import cluster_codes
from funcform.model.errors_choice import Errors
from funcform.model.estimation import estimate
from funcform.model.fit import Fit
from funcform.model.leaving_out import leaving_out
from funcform.model.timeline import timeline_of


def split_rows(n: int, folds: int, seed: int) -> list[Ints]:
    """The rows of each fold, at random and as even in number as can be.

    >>> [len(rows) for rows in split_rows(7, 3, seed=0)]
    [3, 2, 2]
    """
    order = np.random.default_rng(seed).permutation(n)
    return [np.sort(rows) for rows in np.array_split(order, folds)]


def split_fit(fit: Fit, errors: Errors, folds: int, seed: int) -> tuple[list[Ints], str]:
    """Folds that keep dependent rows together, and words for how they do."""
    if errors.cluster is not None:
        codes, count = cluster_codes(fit.coded, errors.cluster)
        chosen = split_rows(count, min(folds, count), seed)
        return [
            np.flatnonzero(np.isin(codes, each)) for each in chosen
        ], f"whole clusters of {errors.cluster}"
    if errors.kind != "HAC":
        return split_rows(fit.n, min(folds, fit.n), seed), ""
    timeline = timeline_of(fit.coded, errors.time)
    order = np.arange(fit.n) if timeline is None else timeline.order
    return [np.sort(rows) for rows in np.array_split(order, min(folds, fit.n))], "stretches of time"


def held_out_predictions(fit: Fit, folds: Sequence[Ints], progress: Progress) -> Floats:
    """Each row's prediction in original units, by the other folds' coefficients and residuals.

    It is NaN where they cannot give one, as for a level that they lack.
    """
    if not fit.fitted_family.is_gaussian:
        return _by_refitting(fit, folds, progress)
    solution, transform, predictions = fit._solution, fit.scale.transform, np.empty(fit.n)
    leave_out = leaving_out(solution)
    is_smeared = transform.has_mean and not transform.is_linear
    smearing = fit.predictor.smearing(by_weight=True) if is_smeared else None
    for done, rows in enumerate(folds, 1):
        step, unknown = leave_out(rows)
        if smearing:
            residuals = solution.residuals + solution.centred.times(step)
            spreads = None if smearing.spreads is None else smearing.spreads[rows]
            centres = fit.y[rows] - residuals[rows]
            predictions[rows] = smearing.without(rows, residuals).means(centres, spreads)
        else:
            residuals = solution.residuals[rows] + solution.centred.take(rows).times(step)
            predictions[rows] = transform.inverse(fit.y[rows] - residuals)
        predictions[rows[unknown]] = np.nan
        progress(done / len(folds))
    return predictions


def _by_refitting(fit: Fit, folds: Sequence[Ints], progress: Progress) -> Floats:
    problem, predictions = replace(fit.problem, family=fit.fitted_family), np.empty(fit.n)
    for done, rows in enumerate(folds, 1):
        others, held = np.delete(np.arange(fit.n), rows), problem.take(rows)
        start = None if fit.is_separated else fit.eta[others]
        estimation = estimate(problem.take(others), start)
        solution = estimation.solution
        means = fit.fitted_family.inverse(held.eta_at(solution.coef))
        if estimation.separated is not None and estimation.separated.any():
            # Its certainty would cost a contrary row any loss, by where the steps happened to stop.
            size = len(others) if fit.weights is None else fit.weights[others].sum()
            half_a_case, (low, high) = 0.5 / max(size, len(others)), fit.fitted_family.limits
            means = means.clip(low + half_a_case, high - half_a_case)
        predictions[rows] = np.where(solution.undetermined(held.matrix), np.nan, means)
        progress(done / len(folds))
    return predictions
