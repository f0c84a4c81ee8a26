"""Notice when rows that are neighbours in time are alike."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from funcform.data.aliases import Floats
from funcform.model.autocorrelation import can_estimate, lag_correlation
from funcform.model.covariance import autocorrelated
from funcform.model.findings.evidence import Evidence
from funcform.model.findings.finding import Cure, Finding
from funcform.model.findings.groupings import clipped
from funcform.model.findings.sample import Sample
from funcform.model.findings.understated import understatement
from funcform.model.timeline import Timeline

_CHANCE, _LEAST_CORRELATION = 0.005, 0.15


def find_serial_correlation(evidence: Evidence) -> Iterator[Finding]:
    errors, solution = evidence.errors, evidence.solution
    if errors.kind == "HAC" or errors.cluster or not evidence.has_residuals:
        return
    if not (timeline := evidence.timeline) or not can_estimate(solution):
        return
    in_order = solution.weighted_residuals[timeline.order]
    if not _are_alike(in_order) or _is_explained(evidence, timeline):
        return
    if size := understatement(evidence, autocorrelated(evidence.coded, solution, timeline)):
        yield Finding(
            "serial",
            f"Neighbouring rows in {timeline.name} are alike (their residuals correlate by "
            f"{_autocorrelation(in_order):.2f}), so the errors are too small: allowing for that, "
            f'{size[1]}; use vcov="HAC".',
            size[0],
            timeline.column,
            cure=Cure("Use HAC errors", vcov="HAC", time=timeline.column),
        )


def _autocorrelation(values: Floats) -> float:
    return lag_correlation(values - values.mean())


def _are_alike(residuals: Floats, n_curves: int = 0) -> bool:
    """Each column of a curve that was fitted takes about 1/n from the correlation."""
    n = len(residuals)
    correlation = _autocorrelation(clipped(residuals)) + n_curves / n
    return correlation > max(_LEAST_CORRELATION, -special.ndtri(_CHANCE) / np.sqrt(n))


def _is_explained(evidence: Evidence, timeline: Timeline) -> bool:
    """Whether the likeness goes with a bend, a missing factor or a few rows, or lies in groups."""
    coded, clusters = evidence.coded, evidence.find("clusters")
    if any(finding.cure is None or finding.cure.cluster for finding in clusters):
        return True
    whole = sample = Sample.of(evidence.solution, np.arange(coded.n), coded.design.intercept)
    for finding in clusters:
        sample = sample.plus_factor(coded.column(str(finding.column))).refitted()
    plain = sample.without(evidence.influential_rows)
    if (sample := plain.straightened(evidence.directions)) is whole:
        return False
    residuals = sample.solution.weighted_residuals[np.argsort(timeline.times[sample.rows])]
    return not _are_alike(residuals, sample.matrix.n_columns - plain.matrix.n_columns)
