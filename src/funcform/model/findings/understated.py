"""Word how far the errors that a fit shows fall short of those that allow for dependent rows."""

import numpy as np
from scipy import special

from funcform.data.aliases import Floats
from funcform.model.covariance import Covariance, estimate_covariance
from funcform.model.findings.evidence import MATTERS, Evidence
from funcform.text import number


def understatement(evidence: Evidence, better: Covariance) -> tuple[float, str] | None:
    """The greatest ratio of the errors, and a clause. None if it matters nowhere.

    The clause is about a test that is overturned, or else a slope, or else the average fit.
    """
    solution, coded = evidence.solution, evidence.coded
    if evidence.errors.kind == "as given":
        return None
    shown = estimate_covariance(coded, solution, evidence.errors)
    before, after = shown.std_errors, better.std_errors
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.nan_to_num(after / before, posinf=0.0)
        p_before, p_after = _p(solution.coef / before, shown), _p(solution.coef / after, better)
    ratios[: int(coded.design.intercept)] = 0.0
    overturned = (p_before < 0.05) & (p_after >= 0.05) & (ratios > MATTERS)
    place = int(np.argmax(ratios * overturned if overturned.any() else ratios))
    if ratios[place] > MATTERS:
        clause = _error_clause(coded.design.names[place], before[place], after[place])
        if overturned[place]:
            was = number(p_before[place], 2) if p_before[place] > 1e-16 else "almost 0"
            clause += f", and p = {number(p_after[place], 2)}, not {was}"
        return float(ratios.max()), clause
    weights = np.ones(coded.n) if solution.weights is None else solution.weights
    average = coded.matrix.transposed_times(weights / weights.sum())[None]
    before, after = shown.errors_of(average), better.errors_of(average)
    if after[0] > MATTERS * before[0] > 0:
        clause = _error_clause("the average fitted value", before[0], after[0])
        return float(after[0] / before[0]), clause
    return None


def _p(statistics: Floats, covariance: Covariance) -> Floats:
    return 2 * special.stdtr(covariance.df, -np.abs(statistics))


def _error_clause(name: str, before: float, after: float) -> str:
    return f"the error of {name} is {number(after, 3)}, not {number(before, 3)}"
