"""A fit's predictions along one column, or along each."""

import operator
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import plotnine as p9
from plotnine.composition import plot_spacer

from funcform.errors import require_level
from funcform.model.chosen_values import read_point
from funcform.model.fit import Fit, require_fit
from funcform.plots.render import caption, draw
from funcform.views import palette
from funcform.views.effect_curves import Drawing
from funcform.views.effect_panels import EffectPanels, Panels
from funcform.views.response_axis import response_axis
from funcform.views.scene import Dots
from funcform.views.scenes.effect import effect_scene

_PANEL_SIZE = (3.3, 2.8)


def plot_effect(
    fit: Fit,
    column: str,
    at: Mapping[str, Any] | None = None,
    level: float = 0.95,
    *,
    by: str | None = None,
    scale: str | None = None,
    vcov: Any = None,
    cluster: str | None = None,
) -> p9.ggplot:
    """Predictions along `column` with a confidence band, over the rows.

    `by` gives a curve for each level or quartile of another predictor, or for each of its values in
    `at`. The rest are held as `at` says, or else at their median or commonest level. `scale` is
    "original" or "model", such as the log-odds.
    """
    require_fit(fit, "plot_effect", takes_robust=True)
    require_level(level)
    drawing = Drawing(fit, fit.covariance(vcov, cluster), level, response_axis(fit, scale))
    return draw(effect_scene(drawing, column, at, by))


def plot_effects(
    fit: Fit,
    at: Mapping[str, Any] | None = None,
    level: float = 0.95,
    *,
    scale: str | None = None,
    points: bool | None = None,
    vcov: Any = None,
    cluster: str | None = None,
) -> Any:
    """A panel for each column, on one y axis. In each, the others are held at their marked values.

    `points` shows the rows as binned means; unless it is given, only for a fit from `glm`.
    """
    require_fit(fit, "plot_effects", takes_robust=True)
    require_level(level)
    panels = EffectPanels(fit, fit.covariance(vcov, cluster))
    return draw_panels(panels.at(read_point(fit.coded, at), level, scale, points))


def draw_panels(panels: Panels) -> Any:
    """One plot, or a grid of them."""
    plots: list[Any] = []
    n_across = {1: 1, 2: 2, 4: 2}.get(len(panels.scenes), 3 if len(panels.scenes) < 10 else 4)
    width, height = (max(_PANEL_SIZE[0], 7.5 / n_across), _PANEL_SIZE[1])
    for column, scene in panels.scenes.items():
        x, y = np.array(panels.marks[column])[:, None]
        mark = Dots(x, y, palette.VERMILION, size=2.5, opacity=1.0)
        plots.append(draw(replace(scene, dots=(*scene.dots, mark)), (width, height)))
    notes = caption([panels.prediction, panels.outside, *panels.notes], width * n_across)
    n_down = -(-len(plots) // n_across)
    plots[(n_down - 1) * n_across] += p9.labs(caption=notes)
    size = p9.theme(
        figure_size=(width * n_across, height * n_down + 0.15 * notes.count("\n") + 0.3)
    )
    if len(plots) == 1:
        return plots[0] + size
    plots += [plot_spacer() for _ in range(n_down * n_across - len(plots))]
    rows = [
        reduce(operator.or_, plots[at : at + n_across]) for at in range(0, len(plots), n_across)
    ]
    return reduce(operator.truediv, rows) & size
