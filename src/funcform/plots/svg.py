"""Draw a scene as SVG: a file of a fixed size, or HTML that takes the width it is given.

Places are written as shares of the chart, so text keeps its size at any width. A scene's notes are
left to the caller, since they wrap.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from html import escape

import numpy as np

from funcform.display import NO_MATH
from funcform.plots.svg_shapes import density_image, stretched
from funcform.views import palette
from funcform.views.axes import Axis, shorten
from funcform.views.measures import MOST_LEVELS_SHOWN
from funcform.views.scene import Dots, Path, Scene

_FONT = "font:12px/1.35 system-ui,sans-serif"
_UNCLIPPED = 'style="overflow:visible"'
_CHARACTER_WIDTH, _TURNED_HEIGHT = 6.6, 3.8
_LEGEND_WIDTH, _LEGEND_HEIGHT = 185, 36
_BELOW = 42
# A chart gives up this much of its width before a neighbour has to move below it.
_NARROWEST = 0.58
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")

POINTING_STYLE = (
    ".ff-figure:has([data-key]:is(:hover,:focus)) [data-key]{opacity:var(--ff-behind,.15)}"
    ".ff-legend{--ff-behind:.45}"
) + "".join(
    f'.ff-figure:has([data-key="{key}"]:is(:hover,:focus)) [data-key="{key}"]'
    "{opacity:1;visibility:visible}"
    for key in range(MOST_LEVELS_SHOWN)
)
"""CSS for a page of `to_html`: pointing at a level brings it and its band forward."""


@dataclass(frozen=True, eq=False)
class Figure:
    """A scene, with what moves over it while the scene stands still."""

    scene: Scene
    size: tuple[int, int] = (780, 370)
    """In pixels, without the legend."""
    name: str = ""
    """What a widget calls it when it reports the pointer. With none, it reports nothing."""
    over: tuple[Path | Dots, ...] = ()
    handle: tuple[float, float] | None = None
    """A point that can be dragged. One beyond the axes is drawn at their edge."""
    has_axes: bool = True
    is_panel: bool = False
    """Whether long x labels make it taller, so that its y axis lines up with its neighbours'."""


def to_svg(figure: Figure | Scene) -> str:
    """A whole SVG file."""
    figure = figure if isinstance(figure, Figure) else Figure(figure)
    scene, (width, height) = figure.scene, _outer_size(figure)
    top, right, bottom, left = _margins(figure)
    chart = (
        f'<svg x="{left}" y="{top}" width="{width - left - right}" '
        f'height="{height - top - bottom}" {_UNCLIPPED}>{_chart(figure)}</svg>'
    )
    legend = ""
    if scene.legend:
        if scene.legend_title:
            place = f'x="{width}" width="{_LEGEND_WIDTH}" height="{height}"'
            width += _LEGEND_WIDTH
        else:
            place = f'y="{height}" width="{width}" height="{_LEGEND_HEIGHT}"'
            height += _LEGEND_HEIGHT
        legend = f"<foreignObject {place}>{_legend(scene)}</foreignObject>"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" style="{_FONT};background:#fff;color:{palette.INK}">'
        f"{chart}{legend}</svg>"
    )


def to_html(figure: Figure | Scene) -> str:
    """A block for a page. In a row that wraps, it shares the width with its neighbours."""
    figure = figure if isinstance(figure, Figure) else Figure(figure)
    scene, (width, height) = figure.scene, _outer_size(figure)
    padding = " ".join(f"{margin}px" for margin in _margins(figure))
    basis = f"flex:{width} 1 {_NARROWEST * width:.0f}px;min-width:0"
    role = 'role="img"'
    if figure.name:
        role = f'role="application" tabindex="0" data-name="{_text(figure.name)}"'
    role += f' aria-label="{_text(describe(scene))}"'
    if figure.handle is not None:
        role += " data-drags"
    return (
        f'<div class="ff-figure {NO_MATH}" style="display:flex;flex-wrap:wrap;{basis};{_FONT};'
        f'align-content:start;background:#fff;color:{palette.INK}">'
        f'<div class="ff-chart" {role} style="{basis};box-sizing:border-box;height:{height}px;'
        f'padding:{padding}"><svg style="display:block;width:100%;height:100%;'
        f'overflow:visible">{_chart(figure)}</svg></div>{_legend(scene)}</div>'
    )


def describe(scene: Scene) -> str:
    """What a chart shows, for someone who cannot see it."""
    against = f"{scene.y.title} against {scene.x.title}" if scene.x.title else ""
    return ": ".join(filter(None, [scene.title, against])) or "A chart"


def _text(words: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", words))


def _most_ticks(size: tuple[int, int]) -> tuple[int, int]:
    return min(max(size[0] // 85, 4), 8), min(max(size[1] // 40, 4), 8)


def _is_turned(scene: Scene, size: tuple[int, int]) -> bool:
    return scene.x.is_crowded(_most_ticks(size)[0] - 2)


def _outer_size(figure: Figure) -> tuple[int, int]:
    width, height = figure.size
    return width, height + (_margins(figure)[2] - _BELOW if figure.is_panel else 0)


def _margins(figure: Figure) -> tuple[int, int, int, int]:
    """Top, right, bottom and left. They grow only for long labels, so a chart seldom shifts."""
    if not figure.has_axes:
        return 2, 2, 2, 2
    scene = figure.scene
    longest = max(map(len, scene.y.ticks(_most_ticks(figure.size)[1])[1]), default=0)
    turned = max(map(len, scene.x.ticks()[1])) if _is_turned(scene, figure.size) else 0
    return (
        26 if scene.title else 12,
        18,
        round(38 + _TURNED_HEIGHT * turned) if turned else _BELOW,
        round(28 + _CHARACTER_WIDTH * max(longest, 6)),
    )


def _chart(figure: Figure) -> str:
    scene = figure.scene
    axes = _axes(scene, figure.size, _margins(figure)) if figure.has_axes else ""
    moving = stretched(scene, figure.over) if figure.over else ""
    handle = ""
    if figure.handle is not None:
        handle = (
            f'<svg {_place(scene, *figure.handle)} {_UNCLIPPED}><circle class="ff-handle" '
            f'r="7" fill="{palette.VERMILION}" stroke="#fff" stroke-width="1.5"/></svg>'
        )
    return f"<g>{axes}</g><g>{_shapes(scene)}</g>{moving}{handle}"


def _place(scene: Scene, x: float, y: float) -> str:
    across, up = (
        min(max((at - axis.low) / (axis.high - axis.low), 0), 1)
        for axis, at in ((scene.x, x), (scene.y, y))
    )
    return f'x="{across:.2%}" y="{1 - up:.2%}"'


@lru_cache(maxsize=32)
def _shapes(scene: Scene) -> str:
    thin = [path for path in scene.paths if path.stroke == "thin"]
    bold = [path for path in scene.paths if path.stroke != "thin"]
    round_dots = [dots for dots in scene.all_dots if not dots.crossed]
    parts = [stretched(scene, [*thin, *scene.areas, *round_dots, *bold], density_image(scene))]
    parts += [
        f'<svg class="ff-cross" {_place(scene, x, y)} {_UNCLIPPED}>'
        f'<path d="M-6 0H6M0-6V6" stroke="{dots.color}" stroke-width="3.5"/></svg>'
        for dots in scene.dots
        if dots.crossed
        for x, y in zip(dots.x.tolist(), dots.y.tolist(), strict=True)
        if np.isfinite(x + y)
    ]
    parts += [
        f'<text {_place(scene, text.x, text.y)} dy="4" fill="currentColor" '
        f'text-anchor="{_ANCHORS[text.align]}">{_text(text.text)}</text>'
        for text in scene.texts
    ]
    return "".join(parts)


def _axes(scene: Scene, size: tuple[int, int], margins: tuple[int, int, int, int]) -> str:
    (most_x, most_y), (_, _, bottom, left) = _most_ticks(size), margins
    lines, x_labels, y_labels = [], [], []
    for share, label in _ticks(scene.x, most_x):
        lines.append(f'<line x1="{share:.2%}" x2="{share:.2%}" y2="100%"/>')
        x_labels.append(
            f'<svg x="{share:.2%}" y="100%" {_UNCLIPPED}><text text-anchor="end" '
            f'transform="translate(3 13) rotate(-35)">{label}</text></svg>'
            if _is_turned(scene, size)
            else f'<text x="{share:.2%}" y="100%" dy="16">{label}</text>'
        )
    for share, label in _ticks(scene.y, most_y):
        lines.append(f'<line y1="{1 - share:.2%}" y2="{1 - share:.2%}" x2="100%"/>')
        y_labels.append(f'<text x="-6" y="{1 - share:.2%}" dy="4">{label}</text>')
    room_across, room_up = int(_NARROWEST * size[0] / 7), size[1] // 8
    return (
        f'<g stroke="#ebebeb">{"".join(lines)}</g>'
        f'<g class="ff-x-ticks" font-size="11" fill="#444" text-anchor="middle">'
        f"{''.join(x_labels)}</g>"
        f'<g class="ff-y-ticks" font-size="11" fill="#444" text-anchor="end">'
        f"{''.join(y_labels)}</g>"
        f'<g font-size="13" fill="currentColor" text-anchor="middle">'
        f'<text class="ff-x-title" x="50%" y="100%" dy="{bottom - 7}">'
        f"{_text(scene.x.title_within(room_across))}</text>"
        f'<svg y="50%" {_UNCLIPPED}><text class="ff-y-title" transform="rotate(-90)" '
        f'y="{14 - left}">{_text(scene.y.title_within(room_up))}</text></svg>'
        f'<text x="50%" y="-9">{_text(scene.title)}</text></g>'
    )


def _ticks(axis: Axis, most: int) -> Iterator[tuple[float, str]]:
    positions, labels = axis.ticks(most)
    return zip(axis.shares(positions).tolist(), map(_text, labels), strict=True)


def _legend(scene: Scene) -> str:
    """HTML, so that it wraps. A factor's stands beside the chart while there is room."""
    if not scene.legend:
        return ""
    entries = []
    for place, key in enumerate(scene.legend):
        stroke = "2px dashed" if key.stroke == "dashed" else "3px solid"
        pointed = f' data-key="{place}" tabindex="0"' if scene.legend_title else ""
        entries.append(
            f'<div title="{_text(key.name)}"{pointed} style="display:flex;gap:5px;'
            f'{f"width:{_LEGEND_WIDTH - 4}px" if pointed else ""}"><i style="flex:0 0 18px;'
            f'width:18px;margin-top:7px;border-top:{stroke} {key.color}"></i>'
            f"{_text(key.label)}</div>"
        )
    if scene.legend_title:
        entries.insert(0, f'<b style="width:100%">{_text(shorten(scene.legend_title, 48))}</b>')
        layout = f"flex:1 0 {_LEGEND_WIDTH}px;padding-top:6px;line-height:1.2;align-content:start"
    else:
        layout = "flex:0 0 100%;min-height:20px;justify-content:center;column-gap:12px"
    return (
        f'<div xmlns="http://www.w3.org/1999/xhtml" class="ff-legend" style="display:flex;'
        f'flex-wrap:wrap;overflow-wrap:anywhere;{layout}">{"".join(entries)}</div>'
    )
