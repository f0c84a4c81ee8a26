"""Put a check of a yes-or-no or count response on the link's scale.

There, least squares on the working response is one step of Fisher scoring. That step is accurate
only near its start, so the start is first moved to the simpler of the fits to be compared.
"""

from collections.abc import Callable
from dataclasses import replace

from funcform.analysis.checking.broken_lines import BrokenLines
from funcform.analysis.checking.check_rows import CheckRows
from funcform.data.aliases import Floats
from funcform.model.cross_products import total_squares

_MOST_STEPS, _LONGEST_STEP = 8, 2.0
# A step's error is near its square, so this RMS step leaves far less than any threshold.
_SETTLED = 0.07


def fit_near(rows: CheckRows, fit_to: Callable[[CheckRows], BrokenLines]) -> BrokenLines:
    """A least-squares fit, to the working response at that same fit."""
    fit, eta = rows.fit, rows.eta
    if eta is None:
        return fit_to(rows)
    if eta is fit.eta and fit.find("separation"):
        # Separated rows have lost all their weight, and would seem to say nothing.
        rows = _working_at(rows, fit.fitted_family.start(fit.y, fit.weights))
    for _ in range(_MOST_STEPS):
        fitted = fit_to(rows)
        squares = total_squares(step := _step(fitted), rows.weights, intercept=False)
        if squares < _SETTLED**2 * fitted.cells.level_weights.sum():
            break
        rows = _moved(rows, step)
    return fitted


def rows_at(fitted: BrokenLines) -> CheckRows:
    """The rows, linearised at a fit. A search for a fit near that one is shorter from there."""
    return _moved(fitted.cells.rows, _step(fitted))


def _step(fitted: BrokenLines) -> Floats:
    rows = fitted.cells.rows
    assert rows.eta is not None
    return rows.y - fitted.residuals - rows.fit.problem.less_offset(rows.eta)


def _moved(rows: CheckRows, step: Floats) -> CheckRows:
    return _working_at(rows, rows.eta + step.clip(-_LONGEST_STEP, _LONGEST_STEP))


def _working_at(rows: CheckRows, eta: Floats) -> CheckRows:
    fit = rows.fit
    y, weights = fit.fitted_family.working(fit.y, eta, fit.weights)
    return replace(rows, y=fit.problem.less_offset(y), weights=weights, eta=eta)
