"""Plots of a pair of coefficients, and of the curves that their region stands for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import plotnine as p9

from funcform.analysis.regions.ellipse import find_region
from funcform.model.fit import Fit
from funcform.plots.render import draw
from funcform.views.scene import (
    Scene,
)
from funcform.views.scenes.parameters import lines_scene, region_scene
from funcform.views.slices import slice_for_terms

_HALF = (4.9, 4.6)


def plot_ellipse(
    fit: Fit,
    terms: Sequence[str] | None = None,
    level: float = 0.95,
    *,
    vcov: Any = None,
    cluster: str | None = None,
    cloud: pd.DataFrame | None = None,
) -> p9.ggplot:
    """The joint region of two coefficients, with each one's own interval.

    `cloud` lays other estimates over it, such as those from `bootstrap`.
    """
    region = find_region(fit, terms, level, fit.covariance(vcov, cluster))
    return draw(region_scene(fit, region, cloud), (5.6, 4.8))


def plot_lines(
    fit: Fit,
    terms: Sequence[str] | None = None,
    level: float = 0.95,
    *,
    n: int = 50,
    vcov: Any = None,
    cluster: str | None = None,
    scale: str = "original",
) -> p9.ggplot:
    """The data and the fit, with one curve for each of `n` points around the ellipse.

    For a fit by `glm`, `scale="model"` puts the link's scale on the y axis.
    """
    region = find_region(fit, terms, level, fit.covariance(vcov, cluster))
    return draw(lines_scene(slice_for_terms(fit, region.terms, scale), region, n))


def plot_parameter_space(
    fit: Fit,
    terms: Sequence[str] | None = None,
    level: float = 0.95,
    *,
    vcov: Any = None,
    cluster: str | None = None,
    cloud: pd.DataFrame | None = None,
    scale: str = "original",
) -> Any:
    """`plot_lines` beside `plot_ellipse`."""
    region = find_region(fit, terms, level, fit.covariance(vcov, cluster))
    lines = lines_scene(slice_for_terms(fit, region.terms, scale), region)
    return side_by_side(lines, region_scene(fit, region, cloud))


def side_by_side(left: Scene, right: Scene) -> Any:
    right = replace(right, notes=tuple(note for note in right.notes if note not in left.notes))
    both = draw(left, _HALF) | draw(right, _HALF)
    return both & p9.theme(figure_size=(2 * _HALF[0], _HALF[1]))
