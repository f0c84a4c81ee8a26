"""The colours of every plot and widget, chosen so that colour-blind readers can tell them apart."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LinearSegmentedColormap, to_hex
from numpy.typing import NDArray

from funcform.data.aliases import Ints

INK = "#222222"
MUTED = "#707070"
GREY = "#b4b4b4"
FAINT = "#c4c4c4"
POINTS = "#46627f"
# Okabe and Ito's palette, less its yellow, then four from Paul Tol's muted scheme.
BLUE, VERMILION, GREEN, ORANGE, PINK, SKY = (
    "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9",
)  # fmt: skip
_DISTINCT = (
    BLUE, VERMILION, GREEN, ORANGE, PINK, SKY, INK, "#999999",
    "#882255", "#999933", "#332288", "#44aa99",
)  # fmt: skip

# The palest shade is a single row, and is dark enough to be seen alone.
_SHADES = LinearSegmentedColormap.from_list("density", ["#a3b3c6", "#5a7694", "#14263d"], 255)
DENSITY_SHADES: NDArray[np.uint8] = np.vstack(
    [np.array([[255, 255, 255, 0]], dtype=np.uint8), _SHADES(np.arange(255), bytes=True)]
)
"""RGBA for each shade. The first, for an empty cell, is clear."""


def level_colors(n_levels: int, ordered: bool) -> list[str]:
    """Dark to light for an ordered factor; distinct hues for any other."""
    if ordered:
        return [to_hex(color) for color in colormaps["viridis"](np.linspace(0, 0.88, n_levels))]
    return [_DISTINCT[index % len(_DISTINCT)] for index in range(n_levels)]


def density_shades(counts: Ints, pale: bool = False) -> NDArray[np.uint8]:
    """Each cell's place in `DENSITY_SHADES`, on a log scale, with the top row first."""
    darkest = np.log(max(counts.max(), 8)) * (5 if pale else 1)
    with np.errstate(divide="ignore"):
        shades = 1 + np.log(counts[::-1], dtype=np.float32) * np.float32(254 / darkest)
    return np.maximum(shades, 0).astype(np.uint8)
