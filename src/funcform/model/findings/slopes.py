"""Notice when a model gives each subject its own constant, but their slopes differ too.

The constants take up the likeness that `clusters` looks for, and leave the slope's error too small.
"""

from collections.abc import Iterator

import numpy as np
from scipy import special

from funcform.data.aliases import Floats
from funcform.data.names import is_named_as_label
from funcform.model.covariance import clustered
from funcform.model.errors_choice import Errors
from funcform.model.findings.evidence import Evidence
from funcform.model.findings.finding import Cure, Finding
from funcform.model.findings.groupings import Grouping, clipped
from funcform.model.findings.understated import understatement
from funcform.text import quoted

_CHANCE, _FEWEST_GROUPS = 0.01, 6


def find_differing_slopes(evidence: Evidence) -> Iterator[Finding]:
    coded, solution, errors = evidence.coded, evidence.solution, evidence.errors
    if errors.cluster or errors.kind == "HAC" or not evidence.has_residuals:
        return
    for name in filter(is_named_as_label, coded.formula.predictors):
        slopes = {place: column for place, column in coded.matrix.plain.items() if np.ptp(column)}
        if not slopes or not (factor := coded.design.factor_of(name)):
            continue
        grouping = Grouping.of(name, coded.values[factor])
        residuals = clipped(solution.weighted_residuals)
        chances = {place: _chance(grouping, x, residuals) for place, x in slopes.items()}
        place = min(chances, key=chances.__getitem__)
        if chances[place] > _CHANCE / len(chances):
            continue
        better = clustered(coded, solution, Errors("HC1", name), grouping.codes - 1, grouping.count)
        if size := understatement(evidence, better):
            yield Finding(
                "clusters",
                f"The slope of {coded.design.names[place]} differs between the {grouping.count:,} "
                f"groups of {name}, so the errors are too small: allowing for that, {size[1]}; "
                f"use cluster={quoted(name)}.",
                size[0],
                name,
                cure=Cure(f"Cluster by {name}", cluster=name),
            )
            return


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
