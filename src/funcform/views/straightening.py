"""What Straighten does: the powers that make a view straight or, failing that, its shape."""

from dataclasses import replace

from funcform.analysis.checking.checks import check_continuous
from funcform.analysis.shapes.powers import search_powers
from funcform.analysis.shapes.rungs import defensible_powers
from funcform.analysis.shapes.shape import Shape
from funcform.data.aliases import Progress
from funcform.formula.powers import IDENTITY, LADDER, as_power
from funcform.views.shapes import chosen_shape
from funcform.views.view import View
from funcform.views.workspace import Workspace


def straightened(space: Workspace, view: View, progress: Progress) -> View:
    """The view on the powers that `find_powers` picks, unless those leave a curve to be found.

    Along the model's own curve, with a factor drawn, only the response's power is searched.
    """
    if view.by is not None and view.shape is not None:
        return _with_response_power(space, replace(view, y_power=IDENTITY), progress)
    plain = replace(view, x_power=IDENTITY, y_power=IDENTITY, shape=None)
    fit = space.fit(plain)
    others = [name for name in fit.parsed.predictors if name != view.x]
    powers = search_powers(fit, others, progress).powers
    x_power, y_power = (as_power(powers.get(name, 1)) for name in (view.x, view.y))
    powered = replace(plain, x_power=x_power, y_power=y_power)
    if view.by is not None or not _curve(space, powered) or not (curve := _curve(space, plain)):
        return powered
    if not check_continuous(space.fit(powered), view.x).linear.needs_mend:
        return powered
    # The powers above were bent towards a line that is not there, so they are chosen afresh.
    curved = _with_response_power(space, replace(plain, shape=curve), progress)
    return replace(curved, shape=shape) if (shape := _curve(space, curved)) else powered


def _curve(space: Workspace, view: View) -> Shape | None:
    """The shape that the search chooses, if it is more than a power."""
    choice = space.shape_choice(view)
    return None if isinstance(choice, str) or (best := chosen_shape(choice)).is_simple else best


def _with_response_power(space: Workspace, view: View, progress: Progress) -> View:
    fit = space.fit(view)
    defensible = defensible_powers(fit.y.min(), fit.y.max())
    ladder = tuple(rung for rung in LADDER if rung in defensible)
    powers = search_powers(fit, fit.parsed.predictors, progress, ladder).powers
    return replace(view, y_power=as_power(powers.get(view.y, 1)))
