"""Notice when a model gives each subject its own constant, but its rows are still alike.

The constants take up the likeness that `clusters` looks for. Slopes that differ, or errors that
last from one time to the next, still leave the other errors too small.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from funcform.data.aliases import Floats, Ints
from funcform.data.names import is_named_as_label, is_named_as_time
from funcform.model.covariance import clustered
from funcform.model.errors_choice import Errors
from funcform.model.findings.evidence import Evidence
from funcform.model.findings.finding import Cure, Finding
from funcform.model.findings.groupings import Grouping, clipped
from funcform.model.findings.understated import understatement
from funcform.model.timeline import read_times, time_columns
from funcform.text import quoted

_CHANCE, _FEWEST_GROUPS = 0.01, 6
_LEAST_CORRELATION, _ROWS_SCREENED = 0.15, 4_000


def find_likeness_in_subjects(evidence: Evidence) -> Iterator[Finding]:
    coded, errors = evidence.coded, evidence.errors
    if errors.cluster or errors.kind == "HAC" or not evidence.has_residuals:
        return
    for factor, levels in coded.design.levels.items():
        name, count = factor.columns[0], len(levels.categories)
        if count < _FEWEST_GROUPS or is_named_as_time(name):
            continue
        codes = coded.values[factor].codes
        if not (
            cause := _differing_slopes(evidence, name, codes)
            or _lasting_errors(evidence, name, codes, count)
        ):
            continue
        better = clustered(coded, evidence.solution, Errors("HC1", name), codes, count)
        if size := understatement(evidence, better):
            yield Finding(
                "clusters",
                f"{cause} the {count:,} groups of {name}, so the errors are too small: allowing "
                f"for that, {size[1]}; use cluster={quoted(name)}.",
                size[0],
                name,
                cure=Cure(f"Cluster by {name}", cluster=name),
            )
            return


def _differing_slopes(evidence: Evidence, name: str, codes: Ints) -> str:
    """Unless its name makes the factor a label, such slopes are a matter for an interaction."""
    coded = evidence.coded
    if not is_named_as_label(name):
        return ""
    slopes = {place: column for place, column in coded.matrix.plain.items() if np.ptp(column)}
    grouping = Grouping.of(name, pd.Series(codes).array)
    residuals = clipped(evidence.solution.weighted_residuals)
    chances = {place: _chance(grouping, x, residuals) for place, x in slopes.items()}
    if not chances or min(chances.values()) > _CHANCE / len(chances):
        return ""
    place = min(chances, key=chances.__getitem__)
    term = next(term for term in coded.design.terms if place in term.span)
    what = "slope" if len(term.span) == 1 else "curve"
    return f"The {what} of {term.text} differs between"


def _lasting_errors(evidence: Evidence, name: str, codes: Ints, count: int) -> str:
    """In a panel, with one row for each group and time, whether neighbours in time are alike."""
    coded = evidence.coded
    for time, column in time_columns(coded):
        screened = np.flatnonzero(codes < max(_FEWEST_GROUPS, count * _ROWS_SCREENED // coded.n))
        for rows in (screened, np.arange(coded.n))[: 1 if len(screened) == coded.n else 2]:
            times = read_times(column.take(evidence.in_table(rows)))
            residuals = evidence.solution.weighted_residuals[rows]
            if times is None or not (correlation := _within_groups(codes[rows], times, residuals)):
                break
        else:
            return (
                f"Neighbouring rows in {time or 'the index'} are alike (their residuals correlate "
                f"by {correlation:.2f}) within"
            )
    return ""


def _within_groups(codes: Ints, times: Floats, residuals: Floats) -> float:
    """The lag-one correlation, if it is beyond chance and matters; 0 if not, or if times repeat."""
    order = np.lexsort((times, codes))
    is_pair, residuals = np.diff(codes[order]) == 0, clipped(residuals)[order]
    if not is_pair.any() or not (np.diff(times[order])[is_pair] > 0).all():
        return 0.0
    correlation = float(np.mean((residuals[1:] * residuals[:-1])[is_pair]) / residuals.var())
    least = max(_LEAST_CORRELATION, -special.ndtri(_CHANCE / 2) / np.sqrt(is_pair.sum()))
    return min(correlation, 1.0) if correlation > least else 0.0


def _chance(grouping: Grouping, x: Floats, residuals: Floats) -> float:
    """Of the F test that the residuals have no slope within any group."""
    within, residuals = grouping.less_means(x), grouping.less_means(residuals)
    squares = grouping.sums(within * within)
    varies = squares > 1e-12 * x.var()
    count = int(np.count_nonzero(varies))
    df = len(x) - grouping.count - count
    explained = float(np.sum(grouping.sums(within * residuals)[varies] ** 2 / squares[varies]))
    left = float(residuals @ residuals) - explained
    if count < _FEWEST_GROUPS or df < 5 or left <= 0:
        return 1.0
    return float(special.fdtrc(count - 1, df, explained / (count - 1) / (left / df)))
