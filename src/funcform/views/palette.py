"""The colours of every plot and widget, chosen so that colour-blind readers can tell them apart."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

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

# The darker four fifths of van der Walt and Smith's viridis.
_ORDERED = (
    "#440154", "#482475", "#414487", "#355f8d", "#2a788e", "#21918c", "#22a884", "#44bf70",
    "#7ad151",
)  # fmt: skip
_HEIGHTS = ("#ccebc5", "#7accc4", "#2a8bbe", "#084081")
_DENSITIES = ("#a3b3c6", "#5a7694", "#14263d")


def _ramp(stops: tuple[str, ...], n: int) -> NDArray[np.uint8]:
    """RGB for `n` colours, evenly spaced from the first stop to the last."""
    channels = np.array([list(bytes.fromhex(stop[1:])) for stop in stops]).T
    at, known = np.linspace(0, 1, n), np.linspace(0, 1, len(stops))
    return np.column_stack([np.interp(at, known, c) for c in channels]).round().astype(np.uint8)


def _as_hex(colors: NDArray[np.uint8]) -> list[str]:
    return [f"#{color.tobytes().hex()}" for color in colors]


def density_colors(pale: bool = False) -> NDArray[np.uint8]:
    """RGBA for each shade. The first, for an empty cell, is clear. Pale ones sit behind curves."""
    colors = np.zeros((256, 4), np.uint8)
    colors[1:, :3], colors[1:, 3] = _ramp(_DENSITIES, 255), 85 if pale else 255
    return colors


def height_colors(n: int) -> list[str]:
    """Light to dark, for the contours of a surface."""
    return _as_hex(_ramp(_HEIGHTS, n))


def level_colors(n_levels: int, ordered: bool) -> list[str]:
    """Dark to light for an ordered factor; distinct hues for any other."""
    if ordered:
        return _as_hex(_ramp(_ORDERED, n_levels))
    return [_DISTINCT[index % len(_DISTINCT)] for index in range(n_levels)]


def density_shades(counts: Ints) -> NDArray[np.uint8]:
    """Each cell's place in `density_colors`, on a log scale, with the top row first."""
    darkest = np.log(max(int(counts.max()), 8))
    with np.errstate(divide="ignore"):
        depth = 1 + np.log(counts[::-1], dtype=np.float32) * np.float32(254 / darkest)
    shades = np.maximum(depth, 0).astype(np.uint8)
    # A cell with hardly a neighbour is drawn darker and twice as wide, so that it is not missed.
    company = ndimage.uniform_filter((shades > 0).astype(np.float32), 7, mode="constant") * 49
    up, across = np.nonzero((shades > 0) & (company < 2.5))
    for down, right in np.ndindex(2, 2):
        cells = (
            np.minimum(up, len(shades) - 2) + down,
            np.minimum(across, shades.shape[1] - 2) + right,
        )
        shades[cells] = np.maximum(shades[cells], 80)
    return shades
