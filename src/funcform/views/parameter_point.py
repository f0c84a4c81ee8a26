"""The point that is dragged around a region. It keeps its curve when the predictor is centred."""

from dataclasses import dataclass, replace

import numpy as np

from funcform.data.aliases import Floats
from funcform.views.parameter_space import ParameterSpace, ParameterView


@dataclass(frozen=True)
class PlacedPoint:
    """Two coefficients' values, and the view that gave them their meaning."""

    values: tuple[float, float]
    view: ParameterView


def point_in(space: ParameterSpace, view: ParameterView, placed: PlacedPoint | None) -> Floats:
    """The point in a view's coordinates, or an example where it has no meaning there."""
    if placed is None or (set(placed.view.terms), placed.view.power) != (
        set(view.terms),
        view.power,
    ):
        # Centring leaves the later coefficient alone, and so this example's curve too.
        places = [space.fit.design.names.index(term) for term in view.terms]
        return space.region(view).example_point(int(np.argmax(places)))
    point = np.array([placed.values[placed.view.terms.index(term)] for term in view.terms])
    if placed.view.center == view.center:
        return point
    return _recentred(space, replace(view, center=placed.view.center), view, point)


def _recentred(
    space: ParameterSpace, old: ParameterView, new: ParameterView, point: Floats
) -> Floats:
    """The point whose curve in the `new` view is as far from the fit as `point`'s in the `old`."""
    region = space.region(new)
    (known, wanted), (at, along_axes) = (
        _departures(space, old, point),
        _departures(space, new, region.centre + region.lower.T),
    )
    shared = (at >= known[0]) & (at <= known[-1])
    steps = np.linalg.lstsq(along_axes.T[shared], np.interp(at[shared], known, wanted), 1e-9)[0]
    return region.centre + region.lower @ steps


def _departures(
    space: ParameterSpace, view: ParameterView, points: Floats
) -> tuple[Floats, Floats]:
    """The predictor on its power, where curves are straight, and theirs less the fit's."""
    assert view.power is not None
    section, region = space.refitted(view).section, space.region(view)
    at = view.power.to_axis(section.x.power.from_axis(section.grid))
    heights = (region.completed(points) - region.coef) @ section.rows.T
    defined = np.isfinite(at) & np.isfinite(section.rows).all(axis=1)
    return at[defined], heights[..., defined]
