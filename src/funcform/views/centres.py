"""The values that a parameter explorer offers to centre its predictor on."""

import numpy as np

from funcform.views.parameter_space import ParameterSpace, ParameterView

_N_STEPS = 40


def centres(space: ParameterSpace, view: ParameterView) -> tuple[list[float], float | None]:
    """Round values across the data, and among them any one that takes ρ to 0."""
    predictor, power = space.predictor(view.terms), view.power
    if predictor is None or power is None or not space.fit.design.intercept:
        return [], None
    low, high = space.fit.ranges[predictor.column]
    if low == high or not power.allows(np.array([low, high])).all():
        return [], None
    # Starting near 0, where that is close, lets the ellipse turn smoothly from uncentred.
    start = 0.0 if 0 < low < high - low else low
    decimals = int(-np.floor(np.log10((high - start) / _N_STEPS)))
    steps = np.linspace(start, high, _N_STEPS + 1)[1:].round(decimals)
    stops = set(steps[power.allows(steps)].tolist())
    if (balanced := _uncorrelated_at(space, view)) is not None:
        stops.add(balanced := round(balanced, decimals + 3))
    return sorted(stops), balanced


def _uncorrelated_at(space: ParameterSpace, view: ParameterView) -> float | None:
    """Where the two estimates are uncorrelated, if centring adds a multiple of one to the other.

    That is the mean only with classical errors and no other term.
    """
    predictor, power, region = space.predictor(view.terms), view.power, space.region(view)
    if predictor is None or power is None:
        return None
    variable = str(predictor.variable)
    for slope, height in ((0, 1), (1, 0)):
        level = view.terms[height]
        products = [f"{variable}:{level}", f"{level}:{variable}"]
        if view.terms[slope] in ([variable] if level == "(Intercept)" else products):
            shift = region.correlation * region.std_errors[height] / region.std_errors[slope]
            at = (0.0 if view.center is None else power.forward(np.array(view.center))) - shift
            return float(power.inverse(np.array(at))) if power.reaches(np.array(at)) else None
    return None
