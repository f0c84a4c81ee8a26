"""Look for a cycle of the calendar that a fit lacks, which one curve along time averages away."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from funcform.analysis.checking import advice
from funcform.analysis.checking.check_rows import gather_rows
from funcform.analysis.checking.curves import fit_curves
from funcform.analysis.checking.verdicts import Thresholds, Verdict
from funcform.analysis.checking.wording import Question, answer
from funcform.analysis.shapes.choice import find_shape
from funcform.data.names import is_named_as_time
from funcform.errors import FuncformError
from funcform.formula.expression import Column, call
from funcform.model.along import cycles_of
from funcform.model.cross_products import between_squares, weighted
from funcform.model.fit import Fit

_OF_DATES = {"yearly": 365.25, "weekly": 7.0, "daily": 1.0}
_OF_DECIMAL_YEARS = {"yearly": 1.0}
_YEARS = (1000, 3000)
_N_PHASES = 48
_FEWEST_ROUNDS, _FEWEST_IN_A_ROUND = 3, 3.5


def missed_seasons(fit: Fit, along: str, thresholds: Thresholds) -> Iterator[Verdict]:
    """A verdict on the shape for each season that is real, and may matter."""
    for name, period in _periods(fit, along).items():
        if _swing(fit, along, period) < thresholds.linear / 2 * fit.scale.sd:
            continue
        cycle = call("cycle", Column(along), period)
        curves = fit_curves(gather_rows(fit, along, None, cycle), thresholds)
        question = Question("linear", "misfit", f"a fit with no {name} cycle in {along}", "")
        verdict = answer(question, curves.bend, curves)
        # A series that only wanders can pass for seasons here, but not in the search.
        if verdict.needs_mend and _is_chosen(fit, along, period):
            yield replace(verdict, advise=partial(advice.for_bend, fit, along, None, thresholds))


def _periods(fit: Fit, along: str) -> dict[str, float]:
    """Those that the rows go round, and that the fit has no cycle for."""
    if along not in fit.ranges or not fit.parsed.forms_of(along):
        return {}
    (low, high), is_date = fit.ranges[along], fit.coded.is_date(along)
    if not is_date and not (is_named_as_time(along) and _YEARS[0] < low < high < _YEARS[1]):
        return {}
    n_values = len(np.unique(fit.coded.numbers(along)))
    return {
        name: period
        for name, period in (_OF_DATES if is_date else _OF_DECIMAL_YEARS).items()
        if _FEWEST_ROUNDS <= (high - low) / period <= n_values / _FEWEST_IN_A_ROUND
        and not _has_cycle(fit, along, period)
    }


def _swing(fit: Fit, along: str, period: float) -> float:
    """The RMS of the residuals' means around a period: a quick look that spares most fits more."""
    rounds = fit.coded.numbers(along) / period
    phases = ((rounds - np.floor(rounds)) * _N_PHASES).astype(np.intp)
    residuals = fit.working_y - fit.matrix.times(fit.estimates)
    sums = np.bincount(phases, weighted(residuals, fit.working_weights))
    sizes = np.bincount(phases, fit.working_weights)
    return float(np.sqrt(between_squares(sums, sizes) / sizes.sum()))


def _has_cycle(fit: Fit, along: str, period: float) -> bool:
    return any(abs(each.period / period - 1) < 0.01 for each in cycles_of(fit.coded, along))


def _is_chosen(fit: Fit, along: str, period: float) -> bool:
    try:
        return _has_cycle(fit.update(find_shape(fit, along).parsed), along, period)
    except FuncformError:
        return False
