"""A live bqplot chart of a scene.

Both scales stay at 0 to 1 and shapes are mapped onto them, so a new view changes only the marks
that differ. Each changed mark is one message to the browser.
"""

import io
from base64 import b64encode
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import bqplot
import ipywidgets
import numpy as np
from ipyevents import Event
from PIL import Image

from funcform.data.aliases import Floats
from funcform.views import palette
from funcform.views.axes import Axis, shorten
from funcform.views.density import Cloud, Range, nearest_point
from funcform.views.scene import Area, Dots, Path, Scene

_MARGINS = {"top": 28, "bottom": 42, "left": 68, "right": 16}
_DOT_AREA, _LARGEST_DOT = 30, 16
_POINTER_REACH = 7
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}


class _LabelledAxis(bqplot.Axis):
    """bqplot labels new ticks with whatever labels it has by then, so those are sent first."""

    def get_state(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        return dict(sorted(super().get_state(*arguments, **options).items()))


class Chart(bqplot.Figure):
    """Draws scenes, and reports the point under the mouse."""

    marks: list[bqplot.Mark]

    def __init__(self, height: int, axes: bool = True, most_ticks: int = 8) -> None:
        self.scene: Scene | None = None
        self.listeners: list[Event] = []
        self._most_ticks = most_ticks
        self._unit = {name: bqplot.LinearScale(min=0, max=1, allow_padding=False) for name in "xy"}
        sized = self._unit | {"size": bqplot.LinearScale(min=0, max=_LARGEST_DOT)}
        # bqplot redraws an image only when it is handed another widget, so two take turns.
        self.pictures = [ipywidgets.Image(format="url", value=_picture(None)) for _ in range(2)]
        self._density = bqplot.Image(image=self.pictures[0], scales=self._unit)
        self._lines = {
            "thin": bqplot.Lines(scales=self._unit, stroke_width=0.8),
            "solid": bqplot.Lines(scales=self._unit, stroke_width=2.2, fill="inside"),
            "dashed": bqplot.Lines(scales=self._unit, stroke_width=1.5, line_style="dashed"),
        }
        self._dots = {
            crossed: bqplot.Scatter(
                scales=sized, default_size=_DOT_AREA * _LARGEST_DOT, stroke_width=0, marker=marker
            )
            for crossed, marker in ((False, "circle"), (True, "cross"))
        }
        self._texts = bqplot.Label(
            scales=self._unit, colors=[palette.INK], default_size=12, font_weight="normal"
        )
        thin, *bold = self._lines.values()
        super().__init__(
            marks=[self._density, thin, self._dots[False], *bold, self._dots[True], self._texts],
            axes=[
                _LabelledAxis(scale=self._unit["x"], label_offset="34px", visible=axes),
                _LabelledAxis(
                    scale=self._unit["y"], side="left", label_offset="54px", visible=axes
                ),
            ],
            scale_x=self._unit["x"],
            scale_y=self._unit["y"],
            padding_y=0,
            fig_margin=_MARGINS if axes else dict.fromkeys(_MARGINS, 2),
            title_style={"font-size": "13px"},
            display_toolbar=False,
            layout={"height": f"{height}px", "width": "auto"},
        )

    def draw(self, scene: Scene) -> None:
        """Bring the marks in line with a scene."""
        before, self.scene = self.scene, scene
        if before is scene:
            return
        for stroke, mark in self._lines.items():
            areas = scene.areas if stroke == "solid" else ()
            self.draw_shapes(mark, [*areas, *(p for p in scene.paths if p.stroke == stroke)])
        for crossed, mark in self._dots.items():
            self._draw_dots(mark, [d for d in scene.all_dots if d.crossed == crossed and len(d.x)])
        self._draw_density(scene, before)
        x, y = self._to_unit(*np.array([(t.x, t.y) for t in scene.texts]).reshape(-1, 2).T)
        anchor = _ANCHORS[scene.texts[0].align if scene.texts else "center"]
        words = np.array([text.text for text in scene.texts], dtype=str)
        _update(self._texts, x=x, y=y, text=words, align=anchor)
        for mark, axis, most in zip(
            self.axes, (scene.x, scene.y), (self._most_ticks, 8), strict=True
        ):
            if mark.visible:
                _draw_axis(mark, axis, most)
        self.title = scene.title

    def add_line(self) -> bqplot.Lines:
        """A mark of its own for a line that moves while the rest stands still."""
        mark = bqplot.Lines(scales=self._unit, stroke_width=2.5)
        self.marks = [*self.marks, mark]
        return mark

    def add_handle(self, color: str, on_move: Callable[[Range], None]) -> Callable[[Floats], None]:
        """A point that can be dragged. Returns the function that puts it somewhere."""
        mark = bqplot.Scatter(
            x=[0.5], y=[0.5], scales=self._unit, colors=[color], stroke="white", default_size=150,
            enable_move=True, update_on_move=True,
        )  # fmt: skip
        self.marks = [*self.marks, mark]
        placing = False

        def moved(_: Any) -> None:
            if self.scene and not placing:
                across, up = np.clip([mark.x[0], mark.y[0]], 0, 1).tolist()
                on_move((self.scene.x.at(across), self.scene.y.at(up)))

        def place(point: Floats) -> None:
            nonlocal placing
            x, y = (np.clip(each, 0, 1).astype(float) for each in self._to_unit(*point[:, None]))
            if not np.allclose([x, y], [mark.x, mark.y], atol=1e-4):
                placing = True
                _update(mark, x=x, y=y)
                placing = False

        mark.observe(moved, ["x", "y"])
        return place

    def watch_points(
        self,
        points: Callable[[], tuple[Floats, Floats] | None],
        on_hover: Callable[[int | None], None],
        on_click: Callable[[int], None],
    ) -> None:
        """Report which of `points` is under the mouse, even where they are drawn as a density."""

        def handle(event: dict[str, Any]) -> None:
            shown = points() if event["type"] != "mouseleave" else None
            found = None if shown is None else self._point_under(event, *shown)
            if event["type"] == "click" and found is not None:
                on_click(found)
            else:
                on_hover(found)

        for events, wait in ((["mousemove", "mouseleave"], 60), (["click"], 0)):
            self.listeners.append(Event(source=self, watched_events=events, wait=wait))
            self.listeners[-1].on_dom_event(handle)

    def draw_shapes(self, mark: bqplot.Lines, shapes: Sequence[Path | Area]) -> None:
        shapes = [shape for shape in shapes if len(shape.x)]
        # bqplot wants paths of one length, so each repeats its last point.
        corners = np.empty((2, len(shapes), max((len(shape.x) for shape in shapes), default=0)))
        for index, shape in enumerate(shapes):
            corners[:, index, : len(shape.x)] = shape.x, shape.y
            corners[:, index, len(shape.x) :] = [[shape.x[-1]], [shape.y[-1]]]
        x, y = self._to_unit(*(corners[:, 0] if len(shapes) == 1 else corners))
        if not shapes:
            _update(mark, x=x.ravel(), y=y.ravel())
            return
        _update(
            mark,
            x=x,
            y=y,
            colors=[s.color if isinstance(s, Path) else "transparent" for s in shapes],
            fill_colors=[shape.color for shape in shapes],
            fill_opacities=[s.opacity if isinstance(s, Area) else 0.0 for s in shapes],
        )

    def _to_unit(self, x: Floats, y: Floats) -> tuple[Any, Any]:
        assert self.scene is not None
        across, up = self.scene.x.shares(x), self.scene.y.shares(y)
        return across.clip(-20, 20).astype(np.float32), up.clip(-20, 20).astype(np.float32)

    def _draw_dots(self, mark: bqplot.Scatter, sets: Sequence[Dots]) -> None:
        columns = [np.array(np.broadcast_arrays(d.x, d.y, d.size)) for d in sets]
        x, y, size = joined = np.hstack([np.empty((3, 0)), *columns])
        drawn = ~np.isnan(joined).any(axis=0)
        styles = sets[:1] or [Dots(x, y)]
        if len(sets) > 1:
            owners = np.repeat(np.arange(len(sets)), [len(dots.x) for dots in sets])[drawn]
            styles = [sets[owner] for owner in owners]
        x, y = self._to_unit(x[drawn], y[drawn])
        colors, opacities = [s.color for s in styles], np.array([s.opacity for s in styles])
        _update(mark, x=x, y=y, size=size[drawn], colors=colors, opacities=opacities)

    def _draw_density(self, scene: Scene, before: Scene | None) -> None:
        cloud, earlier = (
            s.cloud if s and s.cloud and not s.cloud.dots else None for s in (scene, before)
        )
        changes = {}
        if cloud is not None:
            changes["x"], changes["y"] = self._to_unit(
                np.array(cloud.x_range), np.array(cloud.y_range)
            )
        if cloud is not earlier:
            self.pictures.reverse()
            self.pictures[0].value = _picture(cloud, scene.pale_cloud)
        _update(self._density, image=self.pictures[0], **changes)

    def _point_under(self, event: dict[str, Any], x: Floats, y: Floats) -> int | None:
        assert self.scene is not None
        width = event["boundingRectWidth"] - _MARGINS["left"] - _MARGINS["right"]
        height = event["boundingRectHeight"] - _MARGINS["top"] - _MARGINS["bottom"]
        across, up = self.scene.x, self.scene.y
        at = (
            across.at((event["relativeX"] - _MARGINS["left"]) / width),
            up.at(1 - (event["relativeY"] - _MARGINS["top"]) / height),
        )
        pixel = (across.high - across.low) / width, (up.high - up.low) / height
        return nearest_point(x, y, at, (_POINTER_REACH * pixel[0], _POINTER_REACH * pixel[1]))


def legend_html(scene: Scene) -> str:
    """A scene's legend, as text that cannot cover the curves."""
    title = f"<span><b>{escape(scene.legend_title)}</b></span>" if scene.legend_title else ""
    return title + "".join(
        f'<span title="{escape(key.name)}"><i class="ff-swatch" style="border-top:'
        f'{"2px dashed" if key.stroke == "dashed" else "3px solid"} {key.color}"></i>'
        f"{escape(key.label)}</span>"
        for key in scene.legend
    )


def _update(widget: ipywidgets.Widget, **traits: Any) -> None:
    """Set the traits that differ, in one message."""
    with widget.hold_sync():
        for name, value in traits.items():
            old = getattr(widget, name)
            if isinstance(value, np.ndarray):
                is_same = old is not None and np.array_equal(old, value, value.dtype.kind == "f")
            else:
                is_same = old == value
            if not is_same:
                setattr(widget, name, value)


def _draw_axis(mark: bqplot.Axis, axis: Axis, most: int) -> None:
    positions, labels = axis.ticks(most)
    if axis.is_crowded(most):
        # Turned labels would need a deeper margin, and the chart would jump.
        labels = [shorten(label, max(9 * most // len(labels), 4)) for label in labels]
    # Labels are looked up by JavaScript's text for a float32, which holds 1024ths exactly.
    shares = np.round(axis.shares(positions) * 1024) / 1024 + 0.0
    ticks = dict(zip(map(_as_javascript, shares), labels, strict=True)) or {"0": ""}
    shown = [] if mark.tick_values is None else list(map(_as_javascript, mark.tick_values))
    changes: dict[str, Any] = {"label": shorten(axis.title, 44)}
    if ticks != (earlier := {text: mark.tick_labels[text] for text in shown}):
        # The old ticks stay for a frame, and keep their labels until then.
        changes |= {"tick_labels": earlier | ticks, "tick_values": np.array(list(ticks), float)}
    _update(mark, **changes)


def _as_javascript(share: float) -> str:
    return f"{share:.10f}".rstrip("0").rstrip(".")


def _picture(cloud: Cloud | None, pale: bool = False) -> bytes:
    """A cloud as a data URL, which a browser shows without the blank frame that a fetch takes."""
    shades = np.zeros((1, 1), np.uint8) if cloud is None else palette.density_shades(cloud.counts)
    image, buffer = Image.fromarray(shades), io.BytesIO()
    image.putpalette(palette.density_colors(pale).tobytes(), "RGBA")
    image.save(buffer, "png", compress_level=1)
    return b"data:image/png;base64," + b64encode(buffer.getvalue())
