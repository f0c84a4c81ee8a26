"""The joint density of two coefficients' estimates, as a surface."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from funcform.analysis.regions.ellipse import find_region
from funcform.model.fit import Fit
from funcform.plots.render import plain
from funcform.text import percent
from funcform.views import palette
from funcform.views.axes import shorten
from funcform.views.scenes.surface import REACH, TILT


class _ShownFigure(Figure):
    """Made without pyplot, so it tells a notebook how to show it."""

    def _repr_png_(self) -> bytes:

        self.savefig(buffer := BytesIO(), format="png")
        return buffer.getvalue()


def plot_density_3d(
    fit: Fit,
    terms: Sequence[str] | None = None,
    level: float = 0.95,
    *,
    turn: float = -30,
    vcov: Any = None,
    cluster: str | None = None,
) -> Figure:
    """The estimates' normal density, turned by `turn` degrees."""
    region = find_region(fit, terms, level, fit.warned_covariance(vcov, cluster))
    figure = _ShownFigure(figsize=(6.4, 4.8))
    axes: Any = figure.add_axes((0, 0.04, 0.96, 0.96), projection="3d", computed_zorder=False)
    axes.plot(*region.outline(120).T, 0, color=palette.VERMILION, label=f"{percent(level)} region")
    surface = region.density_surface(reach=max(REACH, region.radius) + 0.5)
    axes.plot_surface(
        *surface, cmap="GnBu", edgecolor=palette.POINTS, linewidth=0.15, alpha=0.9, zorder=1
    )
    first, second = (plain(shorten(term, 30)) for term in region.terms)
    axes.set(xlabel=first, ylabel=second)
    axes.set_zlabel("density", labelpad=8)
    axes.locator_params(nbins=5)
    axes.tick_params(labelsize=8)
    axes.view_init(np.degrees(TILT), turn - 90)
    axes.set_box_aspect(None, zoom=0.92)
    axes.legend(loc="upper left", frameon=False)
    return figure
