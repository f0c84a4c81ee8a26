"""A fit's predictions along one column, as shapes."""

import numpy as np

from funcform.model.covariance import Covariance
from funcform.text import percent
from funcform.views import palette
from funcform.views.axes import Axis
from funcform.views.density import finite_range
from funcform.views.scene import Path, Scene, band_areas
from funcform.views.slices import Slice


def effect_scene(section: Slice, covariance: Covariance, level: float = 0.95) -> Scene:
    """The predictions and their confidence band, over the partial residuals."""
    (lower, upper), heights = (
        section.band(covariance, level),
        section.heights(section.fit.estimates),
    )
    errors = f"The band is the {percent(level)} confidence band ({covariance.label})."
    return Scene(
        Axis.around(section.x, section.cloud.x_range),
        Axis.around(section.y, finite_range(np.array(section.cloud.y_range), lower, upper)),
        section.cloud,
        areas=tuple(band_areas(section.grid, lower, upper, palette.VERMILION)),
        paths=(Path(section.grid, heights, palette.VERMILION),),
        notes=(*section.notes, errors, *covariance.notes),
    )
