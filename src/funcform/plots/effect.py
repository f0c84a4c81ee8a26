"""A fit's predictions along one column."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotnine as p9

from funcform.model.fit import Fit
from funcform.plots import palette
from funcform.plots.axes import Axis
from funcform.plots.render import draw
from funcform.plots.scene import Path, Scene, band_areas
from funcform.text import percent
from funcform.views.density import finite_range
from funcform.views.slices import slice_fit


def plot_effect(
    fit: Fit,
    column: str,
    at: Mapping[str, Any] | None = None,
    level: float = 0.95,
    *,
    vcov: Any = None,
    cluster: str | None = None,
) -> p9.ggplot:
    """Predictions along `column` with a confidence band, over the partial residuals.

    The other predictors are held as `at` says, or else at their median or commonest level.
    """
    section, covariance = slice_fit(fit, column, at), fit.covariance(vcov, cluster)
    (lower, upper), heights = section.band(covariance, level), section.heights(fit.solution.coef)
    errors = f"The band is the {percent(level)} confidence band ({covariance.label})."
    scene = Scene(
        Axis.around(section.x, section.cloud.x_range),
        Axis.around(section.y, finite_range(np.array(section.cloud.y_range), lower, upper)),
        section.cloud,
        areas=tuple(band_areas(section.grid, lower, upper, palette.VERMILION)),
        paths=(Path(section.grid, heights, palette.VERMILION),),
        notes=(*section.notes, errors, *covariance.notes),
    )
    return draw(scene)
