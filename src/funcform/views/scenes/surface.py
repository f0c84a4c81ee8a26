"""The joint density of two estimates, as a surface that can be turned."""

from functools import lru_cache

import numpy as np

from funcform.analysis.regions.ellipse import density_contours
from funcform.data.aliases import Floats
from funcform.views import palette
from funcform.views.axes import Axis, shorten
from funcform.views.measures import Measure
from funcform.views.scene import Area, Path, Scene, Text

REACH = 3.0
TILT = np.radians(28)


@lru_cache(maxsize=4)
def surface_scene(correlation: float, terms: tuple[str, str], turn: float) -> Scene:
    """The surface as a stack of contours, drawn from the bottom up so that near hides far."""
    angle = np.radians(turn)

    def project(standard: Floats, height: Floats | float = 0.0) -> tuple[Floats, Floats]:
        first, second = np.moveaxis(standard, -1, 0) / REACH
        depth = second * np.cos(angle) - first * np.sin(angle)
        across = first * np.cos(angle) + second * np.sin(angle)
        return across, depth * np.sin(TILT) + 1.35 * height * np.cos(TILT)

    rings, heights = density_contours(correlation, REACH)
    floor = REACH * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]], dtype=float)
    colors = palette.height_colors(len(rings))
    across, up = project(rings, heights[:, None])
    # The near half of each ring joins the far half of the next, so no gap opens between them.
    is_far = np.roll(across[0], 1) > np.roll(across[0], -1)
    if up[0, is_far].mean() < up[0, ~is_far].mean():
        is_far = ~is_far
    joined = [np.where(is_far, side[1:], side[:-1]) for side in (across, up)]
    slices = [Area(x, y, color, 1.0) for x, y, color in zip(*joined, colors[1:], strict=True)]
    texts = []
    for term, sides in zip(terms, ([[0, -1], [0, 1]], [[1, 0], [-1, 0]]), strict=True):
        across, up = project(1.35 * REACH * np.array(sides, dtype=float))
        texts.append(Text(across[up.argmin()], up.min() - 0.08, shorten(term, 16)))
    return Scene(
        Axis(Measure(""), -1.9, 1.9),
        Axis(Measure(""), -0.85, 1.3),
        areas=(Area(*project(floor), palette.FAINT, 0.35), *slices),
        paths=(Path(*project(floor), palette.FAINT, "thin"),),
        texts=tuple(texts),
    )
