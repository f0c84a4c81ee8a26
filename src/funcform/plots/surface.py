"""The joint density of two coefficients' estimates, as a surface."""

from collections.abc import Sequence
from functools import lru_cache
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from funcform.analysis.regions.ellipse import density_contours, find_region
from funcform.data.aliases import Floats
from funcform.model.fit import Fit
from funcform.plots import palette
from funcform.plots.axes import Axis, shorten
from funcform.plots.render import plain
from funcform.plots.scene import Area, Path, Scene, Text
from funcform.text import percent
from funcform.views.measures import Measure

_REACH = 3.0
_TILT = np.radians(28)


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
    surface = region.density_surface(reach=max(_REACH, region.radius) + 0.5)
    axes.plot_surface(
        *surface, cmap="GnBu", edgecolor=palette.POINTS, linewidth=0.15, alpha=0.9, zorder=1
    )
    first, second = (plain(shorten(term, 30)) for term in region.terms)
    axes.set(xlabel=first, ylabel=second)
    axes.set_zlabel("density", labelpad=8)
    axes.locator_params(nbins=5)
    axes.tick_params(labelsize=8)
    axes.view_init(np.degrees(_TILT), turn - 90)
    axes.set_box_aspect(None, zoom=0.92)
    axes.legend(loc="upper left", frameon=False)
    return figure


@lru_cache(maxsize=4)
def surface_scene(correlation: float, terms: tuple[str, str], turn: float) -> Scene:
    """The surface as a stack of contours, drawn from the bottom up so that near hides far."""
    angle = np.radians(turn)

    def project(standard: Floats, height: Floats | float = 0.0) -> tuple[Floats, Floats]:
        first, second = np.moveaxis(standard, -1, 0) / _REACH
        depth = second * np.cos(angle) - first * np.sin(angle)
        across = first * np.cos(angle) + second * np.sin(angle)
        return across, depth * np.sin(_TILT) + 1.35 * height * np.cos(_TILT)

    rings, heights = density_contours(correlation, _REACH)
    floor = _REACH * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]], dtype=float)
    colors = [to_hex(color) for color in colormaps["GnBu"](np.linspace(0.25, 1, len(rings)))]
    across, up = project(rings, heights[:, None])
    # The near half of each ring joins the far half of the next, so no gap opens between them.
    is_far = np.roll(across[0], 1) > np.roll(across[0], -1)
    if up[0, is_far].mean() < up[0, ~is_far].mean():
        is_far = ~is_far
    joined = [np.where(is_far, side[1:], side[:-1]) for side in (across, up)]
    slices = [Area(x, y, color, 1.0) for x, y, color in zip(*joined, colors[1:], strict=True)]
    texts = []
    for term, sides in zip(terms, ([[0, -1], [0, 1]], [[1, 0], [-1, 0]]), strict=True):
        across, up = project(1.35 * _REACH * np.array(sides, dtype=float))
        texts.append(Text(across[up.argmin()], up.min() - 0.08, shorten(term, 16)))
    return Scene(
        Axis(Measure(""), -1.9, 1.9),
        Axis(Measure(""), -0.85, 1.3),
        areas=(Area(*project(floor), palette.FAINT, 0.35), *slices),
        paths=(Path(*project(floor), palette.FAINT, "thin"),),
        texts=tuple(texts),
    )
