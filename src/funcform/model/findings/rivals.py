"""Why rows may be alike within a column's values though it is no grouping or missing factor."""

import numpy as np

from funcform.data.aliases import Floats
from funcform.data.names import is_named_as_label
from funcform.model.autocorrelation import lag_correlation
from funcform.model.findings.evidence import Evidence
from funcform.model.findings.groupings import FEW_LEVELS, Grouping, Likeness, has_fractions

_FEWEST_MEASURED = 8
_LEAST_CORRELATION = 0.15


def has_another_cause(evidence: Evidence, grouping: Grouping, residuals: Floats) -> bool:
    """`grouping` and `residuals` are on the rows of `evidence.straightened`."""
    return (
        _is_a_measurement(grouping, residuals)
        or _restates_response(evidence, grouping)
        or _is_a_stretch_of_time(evidence, grouping, residuals)
    )


def _is_a_measurement(grouping: Grouping, residuals: Floats) -> bool:
    """Whether the means of neighbouring values are alike, as they are along an age or a price."""
    if grouping.values.dtype.kind == "f" and has_fractions(grouping.values):
        return True
    if grouping.count < _FEWEST_MEASURED or is_named_as_label(grouping.column):
        return False
    if grouping.numbers is None or not (likeness := Likeness.of(grouping, residuals)):
        return False
    order = np.argsort(grouping.numbers)
    order = order[grouping.sizes[order] > 0]
    sizes, sums = grouping.sizes[order], grouping.sums(residuals)[order]
    # Von Neumann's successive differences, which a smooth trend hardly adds to.
    precisions = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
    rough = precisions @ np.diff(sums / sizes) ** 2 / len(precisions) / residuals.var()
    share = (rough - likeness.within) / (likeness.between - likeness.within)
    # A number that stays the same along one run of rows labels them, in whatever order.
    is_in_runs = np.count_nonzero(np.diff(grouping.codes)) < 1.2 * grouping.count
    if share < (0.1 if is_in_runs else 0.45):
        return True
    is_many = grouping.count > FEW_LEVELS and grouping.values.dtype.kind in "iuf"
    return is_many and not is_in_runs and _has_a_shape(grouping.numbers[order], sizes)


def _has_a_shape(values: Floats, sizes: Floats) -> bool:
    """Whether numbers, in order, have a histogram with a hump or a tail, which labels lack."""
    if abs(np.median(values) - (values[0] + values[-1]) / 2) > 0.25 * (values[-1] - values[0]):
        return True
    logs = np.log(sizes) - np.log(sizes).mean()
    is_smooth = lag_correlation(logs) > max(0.3, 1.5 / np.sqrt(len(logs)))
    return bool(is_smooth and logs.std() > 0.35)


def _restates_response(evidence: Evidence, grouping: Grouping) -> bool:
    """Whether the groups are the response's own values, or bands cut from them."""
    present = grouping.codes > 0
    y, codes = evidence.coded.y[evidence.straightened.rows][present], grouping.codes[present]
    order = np.lexsort((codes, y))
    steps, is_edge = np.diff(y[order]), np.diff(codes[order]) != 0
    if not 0 < np.count_nonzero(is_edge) < grouping.count:
        return False
    if not steps[~is_edge].any():
        return not is_named_as_label(grouping.column) and (
            grouping.numbers is not None or grouping.count < _FEWEST_MEASURED
        )
    inner = steps[~is_edge & (steps > 0)]
    return bool(np.median(steps[is_edge]) <= 1.01 * max(inner.min(), min(inner.max(), y.std() / 4)))


def _is_a_stretch_of_time(evidence: Evidence, grouping: Grouping, residuals: Floats) -> bool:
    """Whether the groups are runs of a series, within which neighbours are still alike."""
    if not evidence.timeline:
        return False
    order = np.argsort(evidence.timeline.times[evidence.straightened.rows])
    codes, rest = grouping.codes[order], grouping.less_means(residuals)[order]
    if (stays := codes[1:] == codes[:-1]).mean() < 0.4 + 0.6 / grouping.count:
        return False
    correlation = np.mean((rest[1:] * rest[:-1])[stays]) / (rest.var() or np.inf)
    # Removing each group's mean makes its rows differ, by this much.
    return bool(correlation + grouping.count / (len(rest) - grouping.count) > _LEAST_CORRELATION)
