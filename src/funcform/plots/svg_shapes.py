"""A scene's shapes as SVG, on a square that is stretched to fill the chart.

Strokes are not stretched with it, and a dot is a stroke of no length, so lines keep their width
and dots stay round at any size.
"""

import io
from base64 import b64encode
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

import msgspec
import numpy as np
from PIL import Image

from funcform.data.aliases import Floats
from funcform.views import palette
from funcform.views.density import Cloud
from funcform.views.scene import Area, Dots, Path, Scene

SIDE = 10_000
_FARTHEST = 20 * SIDE
_STROKES = {
    "thin": 'stroke-width="0.8"',
    "solid": 'stroke-width="2.2"',
    "dashed": 'stroke-width="1.5" stroke-dasharray="6 5"',
}
_DOT_WIDTH = 6.2
# One path is painted once where it overlaps itself, so neighbouring dots go in different paths.
_DOT_LAYERS = 4


def stretched(scene: Scene, shapes: Iterable[Area | Path | Dots], under: str = "") -> str:
    """Shapes on a scene's axes, in order, clipped to the chart."""
    keys = {key.name: place for place, key in enumerate(scene.legend) if scene.legend_title}
    drawn = []
    for shape in shapes:
        key = f' data-key="{keys[shape.key]}"' if shape.key in keys else ""
        points = _on_square(scene, shape.x, shape.y)
        if isinstance(shape, Area):
            drawn.append(_area(shape, points, key))
        elif isinstance(shape, Path):
            drawn.append(_path(shape, points, key))
        else:
            drawn += _dots(shape, points, key)
    return (
        f'<svg viewBox="0 0 {SIDE} {SIDE}" preserveAspectRatio="none" fill="none" '
        f'stroke-linejoin="round" pointer-events="none">{under}{"".join(drawn)}</svg>'
    )


def density_image(scene: Scene) -> str:
    """A dense cloud's counts as an image. Nothing for a sparse one."""
    cloud = scene.cloud
    if cloud is None or cloud.dots is not None:
        return ""
    corners = _on_square(scene, np.array(cloud.x_range), np.array(cloud.y_range))
    (left, bottom), (right, top) = corners
    return (
        f'<image x="{left:.0f}" y="{top:.0f}" width="{right - left:.0f}" '
        f'height="{bottom - top:.0f}" preserveAspectRatio="none" '
        f'href="data:image/png;base64,{_png(cloud, scene.pale_cloud)}"/>'
    )


@lru_cache(maxsize=16)
def _png(cloud: Cloud, pale: bool) -> str:
    image, buffer = Image.fromarray(palette.density_shades(cloud.counts)), io.BytesIO()
    image.putpalette(palette.density_colors(pale).tobytes(), "RGBA")
    image.save(buffer, "png", compress_level=1)
    return b64encode(buffer.getvalue()).decode()


def _on_square(scene: Scene, x: Floats, y: Floats) -> Floats:
    """A row for each point, which is NaN if it has no place."""
    points = np.empty((len(x), 2))
    points[:, 0], points[:, 1] = scene.x.shares(x), 1 - scene.y.shares(y)
    return np.minimum(np.maximum(np.rint(SIDE * points), -_FARTHEST), _FARTHEST)


def _outline(points: Floats) -> str:
    """Path data, which starts afresh after each gap."""
    gaps = np.isnan(points[:, 0] + points[:, 1])
    numbers = points[~gaps].astype(int).ravel().tolist()
    ends = 2 * (np.flatnonzero(gaps) - np.arange(np.count_nonzero(gaps)))
    runs = (numbers[start:end] for start, end in pairwise([0, *ends.tolist(), len(numbers)]))
    # A JSON encoder writes numbers several times faster than `str` does.
    return "".join(f"M{msgspec.json.encode(run)[1:-1].decode()}" for run in runs if run).replace(
        ",", " "
    )


def _area(area: Area, points: Floats, key: str) -> str:
    hidden = ' visibility="hidden"' if area.on_demand else ""
    return (
        f'<path class="ff-area"{key} d="{_outline(points)}" fill="{area.color}" '
        f'fill-opacity="{area.opacity}"{hidden}/>'
    )


def _path(path: Path, points: Floats, key: str) -> str:
    shape = f'{key} d="{_outline(points)}" vector-effect="non-scaling-stroke"'
    line = f'<path class="ff-{path.stroke}"{shape} stroke="{path.color}" {_STROKES[path.stroke]}/>'
    # A level's curve is easier to point at than its width alone would make it.
    return f'{line}<path{shape} stroke-width="9" pointer-events="stroke"/>' if key else line


def _dots(dots: Dots, points: Floats, key: str) -> Iterator[str]:
    placed = ~np.isnan(points[:, 0] + points[:, 1])
    widths = np.broadcast_to(np.round(2 * _DOT_WIDTH * np.sqrt(dots.size)) / 2, len(points))[placed]
    points = points[placed].astype(int)
    for width in np.unique(widths).tolist():
        alike = points[widths == width].tolist()
        for layer in range(min(_DOT_LAYERS, len(alike))):
            data = "".join([f"M{x} {y}h.1" for x, y in alike[layer::_DOT_LAYERS]])
            yield (
                f'<path class="ff-dots"{key} d="{data}" stroke="{dots.color}" '
                f'stroke-opacity="{dots.opacity}" stroke-width="{width}" stroke-linecap="round" '
                'vector-effect="non-scaling-stroke"/>'
            )
