"""The four plots of a fit's residuals, each with a line on how to read it."""

from dataclasses import replace
from typing import Any

import plotnine as p9

from funcform.model.fit import Fit
from funcform.plots.render import draw
from funcform.views.diagnostics import diagnose
from funcform.views.scenes.diagnostics import diagnostic_scenes

_PANEL_SIZE = (4.6, 3.4)


def plot_diagnostics(fit: Fit) -> Any:
    """Residuals against fitted values, Q-Q, scale-location, and leverage with Cook's distance."""
    found = diagnose(fit)
    scenes = diagnostic_scenes(found)
    scenes[2] = replace(scenes[2], notes=(*scenes[2].notes, *found.notes))
    first, second, third, fourth = (draw(scene, _PANEL_SIZE) for scene in scenes)
    size = p9.theme(figure_size=(2 * _PANEL_SIZE[0], 2 * _PANEL_SIZE[1]))
    return ((first | second) / (third | fourth)) & size
