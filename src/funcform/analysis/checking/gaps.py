"""Word a difference on a model's scale in the units of its response."""

from contextlib import suppress

import numpy as np

from funcform.analysis.choosing.projection import total_squares
from funcform.errors import FuncformError
from funcform.model.fit import Fit
from funcform.text import number, percent

# Past this ratio a percentage is harder to read than a multiple.
_LARGEST_PERCENTAGE = 11


def describe_gap(fit: Fit, difference: float, named: bool = False, from_above: bool = False) -> str:
    """How far the higher of two values is above the lower, whatever the sign of `difference`.

    A logged response gives a percentage, which `named` follows with the response's name. It is
    a share of the lower value or, with `from_above`, of the higher. Under another transform
    the gap depends on where it is taken, and is taken at the response's mean.

    >>> from funcform import datasets, lm
    >>> cars = datasets.cars()
    >>> describe_gap(lm("log(dist) ~ 1", cars), 0.16), describe_gap(lm("dist ~ 1", cars), -3.2)
    ('17.4%', '3.2 dist')
    """
    size = abs(float(difference))
    # A transform that cannot be undone, or not this far, leaves only the model's own scale.
    with suppress(FuncformError), np.errstate(over="ignore"):
        transform = fit.transform
        if transform.log_unit:
            ratio = np.exp(size * abs(transform.log_unit))
            text = percent(1 - 1 / ratio if from_above else ratio - 1)
            text = text if ratio < _LARGEST_PERCENTAGE else f"{number(ratio, 3)}-fold"
            return f"{text} in {transform.column}" if named else text
        middle = 0.0 if transform.is_linear else np.average(fit.y, weights=fit.weights)
        ends = middle + np.array([-size, size]) / 2
        if transform.reaches(ends).all():
            return f"{number(float(np.ptp(transform.inverse(ends))), 3)} {transform.column}"
    return f"{number(size, 3)} in {fit.parsed.response}"


def response_spread(fit: Fit) -> float:
    """The response's standard deviation on the model's scale, by which a gap's size is judged."""
    weight = fit.n if fit.weights is None else fit.weights.sum()
    return float(np.sqrt(total_squares(fit.y, fit.weights, intercept=True) / weight))
