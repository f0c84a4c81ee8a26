"""The axis for a fit's predictions. On either scale its ticks read in the response's own units."""

from dataclasses import dataclass

import numpy as np

from funcform.data.aliases import Floats
from funcform.errors import require_choice
from funcform.formula.functions import LOGIT_STEPS
from funcform.formula.powers import IDENTITY, LOG
from funcform.formula.steps import Line
from funcform.model.family import BINOMIAL
from funcform.model.fit import Fit
from funcform.model.response_scale import ResponseScale
from funcform.model.responses import Response
from funcform.views.measures import LOG_ODDS, Measure

SCALES = ("original", "model")


@dataclass(frozen=True, eq=False)
class ResponseAxis:
    measure: Measure
    way: Line | ResponseScale

    def place(self, heights: Floats) -> Floats:
        """Positions for values on the model's scale."""
        with np.errstate(over="ignore"):
            way = self.way
            return way.forward(heights) if isinstance(way, Line) else way.mean_at(heights)


def model_axis(fit: Fit) -> tuple[Measure, Line]:
    """The axis on which the model is linear, and the way to it from the model's scale."""
    transform = fit.scale.transform
    if transform.steps == tuple(LOGIT_STEPS):
        return Measure(fit.scale.title, LOG_ODDS), Line()
    if (power := transform.rung) is None:
        return Measure(str(fit.parsed.response)), Line()
    slope = (1 if power.increasing else -1) / transform.line.slope
    return Measure(fit.scale.title, power), Line(slope, -transform.line.shift * slope)


def response_axis(fit: Fit, scale: str | None = None) -> ResponseAxis:
    """On the "model" scale or in "original" units, or as `usual_scale` says."""
    require_choice("scale", scale, (None, *SCALES))
    if (scale or usual_scale(fit)) == "model" or not fit.scale.is_undone:
        return ResponseAxis(*model_axis(fit))
    return ResponseAxis(Measure(fit.scale.title), fit.scale)


def usual_scale(fit: Fit) -> str:
    """The model's for a rung of the ladder, whose axis has ticks in original units."""
    is_on_ladder = fit.fitted_family.is_gaussian and fit.scale.transform.rung is not None
    return "model" if is_on_ladder else "original"


def linked_measure(response: Response, scale: str, is_adjusted: bool) -> Measure:
    """The y axis for a column that is taken as yes or no, or as a count."""
    is_chance = response.family == BINOMIAL
    name = f"chance of {response.event}" if is_chance else response.name
    power = IDENTITY if scale == "original" else LOG_ODDS if is_chance else LOG
    return Measure(f"{name}, adjusted" if is_adjusted else name, power)
