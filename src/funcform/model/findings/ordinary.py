"""Why rows may lie far from a fit though it is the model that is at fault, and not they."""

from dataclasses import replace

import numpy as np

from funcform.data.aliases import Bools, Floats, Ints
from funcform.model.findings.evidence import Evidence
from funcform.model.findings.groupings import FEW_LEVELS, other_groupings
from funcform.model.findings.outliers import FAR, Deletion

_ISOLATED = 15


def are_ordinary(evidence: Evidence, deletion: Deletion) -> bool:
    """Whether they are the rare values of a coarse response, a missing level, or follow a trend."""
    is_out = np.isin(evidence.sample.rows, deletion.rows)
    others = evidence.sample.rows[~is_out]
    repeats = np.unique(evidence.coded.y[others], return_counts=True)[1]
    return bool(
        len(repeats) < 3
        or repeats.max() > 0.6 * len(others)
        or _are_a_level(evidence, is_out)
        or _are_a_wide_stretch(evidence, deletion, others)
        or _carry_on_a_tail(deletion, others)
        or _are_a_bend(evidence, deletion, is_out)
        or _follow_a_trend(evidence, deletion, others)
    )


def _are_a_level(evidence: Evidence, is_out: Bools) -> bool:
    if (count := np.count_nonzero(is_out)) < 5:
        return False
    for grouping in other_groupings(evidence):
        out = grouping.sums(is_out.astype(float))
        if grouping.count <= FEW_LEVELS and out[out > 0.7 * grouping.sizes].sum() > 0.8 * count:
            return True
    return False


def _are_a_bend(evidence: Evidence, deletion: Deletion, is_out: Bools) -> bool:
    """Whether they lie on a curve that fits all the rows as well as the model fits the rest."""
    sample = evidence.sample
    for direction in evidence.directions if np.count_nonzero(is_out) >= 5 else ():
        out, rest = direction[sample.rows[is_out]], direction[sample.rows[~is_out]]
        if not _are_a_far_knot(out, rest):
            bent = sample.straightened([direction])
            if bent is not sample and bent.solution.variance < (1.3 * deletion.sigma) ** 2:
                return True
    return False


def _are_a_wide_stretch(evidence: Evidence, deletion: Deletion, others: Ints) -> bool:
    """Whether they scatter, and are much of the rows in some stretch of the fit.

    The fit to the rest runs through whichever of a wide group's rows happen to lie together, so
    those that it leaves out may all be on one side.
    """
    rows, n = deletion.rows, len(deletion.residuals)
    residuals = deletion.residuals[rows]
    n_above = np.count_nonzero(residuals > 0)
    is_two_sided = min(n_above, len(rows) - n_above) >= max(2, 0.15 * len(rows))
    is_scattered = len(rows) > 2 and residuals.std() > 3 * deletion.sigma
    if not is_two_sided and not is_scattered:
        return False
    for along in (evidence.estimation.eta, *evidence.directions):
        low, high, rest = along[rows].min(), along[rows].max(), along[others]
        between = np.mean((low <= rest) & (rest <= high)) * n
        is_stretch = high - low <= max(np.ptp(rest), np.ptp(along) / 100)
        is_group = low == high and 2 <= between < 2.5 * len(rows)
        if is_group or (is_two_sided and is_stretch and between < 1.5 * len(rows)):
            return True
    return False


def _carry_on_a_tail(deletion: Deletion, others: Ints) -> bool:
    """Whether skewed residuals would reach as far, were their long tail exponential."""
    residuals = deletion.residuals[deletion.rows] / deletion.spreads
    side = np.sign(residuals[0])
    if (np.sign(residuals) != side).any() or deletion.sizes.max() > 0.8 * FAR:
        return False
    rest = np.sort(side * deletion.residuals[others])
    n, middle = len(rest), rest[len(rest) // 2]
    above, below = rest[n - n // 4 :].mean() - middle, middle - rest[: n // 4].mean()
    if n < 16 or above < below * (1 + 4 / np.sqrt(n)):
        return False
    mean_excess = rest[n // 2 :].mean() - middle
    excess = np.sort(side * residuals)[len(residuals) // 2] - middle
    return bool(excess < mean_excess * (np.log(len(deletion.residuals) / len(residuals)) + 4.5))


def _follow_a_trend(evidence: Evidence, deletion: Deletion, others: Ints) -> bool:
    """Whether they only carry on a bend or a widening that the others show."""
    solution, rows, residuals = evidence.solution, deletion.rows, deletion.residuals
    # Nothing can be carried as far as rows that are isolated among the predictors.
    sample = evidence.sample
    leverage = replace(solution, centred=sample.matrix, weights=sample.weights).leverage
    if (
        np.median(deletion.spreads**2 - 1)
        > _ISOLATED * leverage[np.isin(sample.rows, others)].max()
    ):
        return False
    both, known = np.concatenate([others, rows]), residuals[others]
    fitted = solution.centred.take(both).times(solution.coef + solution.root @ deletion.step)
    roots = np.ones(len(both)) if solution.weights is None else np.sqrt(solution.weights[both])
    sizes, as_fitted = deletion.sizes[rows], solution.weighted_residuals[both]
    directions = [fitted, *(direction[both] for direction in evidence.directions)]
    if any(_are_a_far_knot(along[len(others) :], along[: len(others)]) for along in directions):
        return False
    for along in directions:
        along = (along - along[: len(others)].mean()) / (along[: len(others)].std() or np.inf)
        if sizes.max() < FAR and _are_among_wide_rows(as_fitted, along, len(others)):
            return True
        bend = _carried_on(np.array([roots, roots * along, roots * along**2]), known, 6)
        if bend is not None and 0.2 < (bend / residuals[rows])[sizes.argmax()] < 3:
            return True
        for trend in along, np.abs(along):
            widths = _carried_on(np.array([np.ones(len(both)), trend]), np.abs(known), 2.5)
            if widths is not None and np.min(4.5 * widths / sizes) > np.abs(known).mean():
                return True
    return False


def _are_among_wide_rows(residuals: Floats, along: Floats, n_others: int) -> bool:
    """Whether the last rows lie among others whose residuals are not much smaller than theirs."""
    rest, out = along[:n_others], along[n_others:]
    if not rest.min() <= np.median(out) <= rest.max():
        return False
    distances, squares = np.abs(rest - np.median(out)), np.square(residuals)
    count = min(max(len(out), 4), n_others // 2)
    local = squares[:n_others][distances <= np.partition(distances, count)[count]].mean()
    return bool(
        local > 2 * squares[:n_others].mean() and np.median(squares[n_others:]) < 10 * local
    )


def _are_a_far_knot(out: Floats, rest: Floats) -> bool:
    """Whether several values lie beyond the rest, and closer to one another than to those."""
    return len(out) > 2 and bool(np.ptp(out) < max(out.min() - rest.max(), rest.min() - out.max()))


def _carried_on(columns: Floats, values: Floats, least: float) -> Floats | None:
    """The fit to the first rows, at the remaining ones, if its last t² is at `least` so large."""
    known, rest = columns[:, : len(values)], columns[:, len(values) :]
    inverse = np.linalg.pinv(known @ known.T, hermitian=True)
    coefficients = inverse @ (known @ values)
    parts = inverse @ known
    slack = np.maximum(1 - np.sum(parts * known, axis=0), 1e-6)
    # HC2's variance, so that one row of high leverage does not make a trend.
    variance = np.square(parts[-1] * (values - coefficients @ known)) @ (1 / slack)
    classical = np.square(values - coefficients @ known).mean() * inverse[-1, -1]
    is_needed = coefficients[-1] ** 2 > least * max(variance / 2, classical) > 0
    return coefficients @ rest if is_needed else None
