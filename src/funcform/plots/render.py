"""Draw a scene with plotnine, on scales that take values in original units.

So a layer that a user adds, such as `geom_hline(yintercept=1000)`, lands where they expect.
"""

import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotnine as p9
from matplotlib.image import AxesImage
from mizani.transforms import trans
from plotnine.geoms.geom import geom

from funcform.formula.powers import IDENTITY, LOG, Power
from funcform.views import palette
from funcform.views.axes import Axis, shorten
from funcform.views.measures import LOG_ODDS
from funcform.views.scene import Area, Dots, Path, Scene

_WIDTHS = {"thin": 0.2, "solid": 0.9, "dashed": 0.7}
_LINE_TYPES = {"thin": "solid", "solid": "solid", "dashed": "dashed"}
_CHARACTERS_AN_INCH = 14.5
_UNMIRRORED = (LOG, LOG_ODDS)


def plain(text: str) -> str:
    """Text that matplotlib shows as typed, where two dollar signs would start mathematics."""
    return text.replace("$", r"\$")


def caption(notes: Sequence[str], inches: float) -> str:
    """Notes, each wrapped to a plot's width."""
    width = int(inches * _CHARACTERS_AN_INCH)
    return plain("\n".join(textwrap.fill(note, width) for note in notes if note))


def to_png(plot: Any, dpi: int = 90) -> bytes:
    """A plot, or a composition of plots, as a PNG file's bytes."""
    buffer = io.BytesIO()
    plot.save(buffer, format="png", dpi=dpi, verbose=False)
    return buffer.getvalue()


@dataclass(kw_only=True)
class _PowerScale(trans):
    """A rung of the ladder, mirrored about 0 so that a band may pass the end of its domain."""

    power: Power = IDENTITY

    def transform(self, x: Any) -> Any:
        x = np.asarray(x, dtype=float)
        return (
            self.power.to_axis(x)
            if self.power in _UNMIRRORED
            else np.sign(x) * self.power.to_axis(abs(x))
        )

    def inverse(self, x: Any) -> Any:
        x = np.asarray(x, dtype=float)
        if self.power in _UNMIRRORED:
            return self.power.from_axis(x)
        return np.sign(x) * (1 if self.power.increasing else -1) * self.power.inverse(abs(x))


class _geom_density(geom):
    """A ready image, stretched between two corners. Far quicker than a raster of cells."""

    REQUIRED_AES = {"x", "y"}
    DEFAULT_PARAMS = {
        "stat": "identity",
        "position": "identity",
        "na_rm": False,
        "image": None,
    }

    def draw_panel(self, data: pd.DataFrame, panel_params: Any, coord: Any, ax: Any) -> None:
        extent = (*data["x"], *data["y"])
        image = AxesImage(ax, extent=extent, interpolation="nearest", zorder=self.params["zorder"])
        image.set_data(self.params["image"])
        ax.add_image(image)


def draw(
    scene: Scene, size: tuple[float, float] = (7, 4.4), rows: pd.DataFrame | None = None
) -> p9.ggplot:
    """The scene as a plot. `rows`, with x and y first, are what added layers inherit."""
    scales = [_PowerScale(power=axis.measure.power) for axis in (scene.x, scene.y)]
    xlim, ylim = (
        tuple(scale.inverse([axis.low, axis.high]))
        for scale, axis in zip(scales, (scene.x, scene.y), strict=True)
    )
    plot = p9.ggplot() if rows is None else p9.ggplot(rows, p9.aes(*rows.columns[:2]))
    width = int(size[0] * _CHARACTERS_AN_INCH)
    most = round(size[0] * 1.2) + 1
    plot += [
        *_layers(scene, scales),
        _position_scale(p9.scale_x_continuous, scene.x, scales[0], most),
        _position_scale(p9.scale_y_continuous, scene.y, scales[1], 8),
        p9.coord_cartesian(xlim, ylim, expand=False),
        p9.labs(
            x=plain(scene.x.title_within(width * 2 // 3)),
            y=plain(scene.y.title_within(int(size[1] * 10))),
            title=plain(scene.title) or None,
            caption=caption(scene.notes, size[0]) or None,
        ),
        house_theme(size, "right" if scene.legend_title else "bottom"),
    ]
    if scene.x.is_crowded(most):
        plot += p9.theme(axis_text_x=p9.element_text(rotation=35, ha="right"))
    return plot


def house_theme(size: tuple[float, float], legend: str = "bottom") -> p9.theme:
    return p9.theme_minimal(base_size=10) + p9.theme(
        figure_size=size,
        legend_position=legend,
        legend_key_height=14,
        panel_grid_minor=p9.element_blank(),
        plot_background=p9.element_rect(fill="white", color="white"),
        plot_title=p9.element_text(ha="left", size=11),
        plot_caption=p9.element_text(ha="left", size=8, color="#444444", linespacing=1.3),
        plot_caption_position="plot",
    )


def _position_scale(make: Any, axis: Axis, scale: _PowerScale, most: int) -> Any:
    positions, labels = axis.ticks(most)
    return make(
        trans=scale,
        breaks=scale.inverse(positions).tolist(),
        labels=[plain(label) for label in labels],
        minor_breaks=[],
    )


def _layers(scene: Scene, scales: Sequence[_PowerScale]) -> list[Any]:
    key_column = scene.legend_title if scene.legend_title not in (None, *_STYLE_COLUMNS) else "key"
    names = [key.name for key in scene.legend]

    def table(shapes: Sequence[Path | Area | Dots]) -> pd.DataFrame:
        lengths = [len(shape.x) for shape in shapes]
        x, y = (np.concatenate([getattr(shape, name) for shape in shapes]) for name in "xy")
        defined = ~np.isnan(x + y)
        part = np.repeat(np.arange(len(shapes)), lengths)
        columns = {
            "at_x": scales[0].inverse(x),
            "at_y": scales[1].inverse(y),
            "at_part": part + np.cumsum(~defined),
            "at_color": np.array([shape.color for shape in shapes], dtype=object)[part],
        }
        if all(shape.key in names for shape in shapes):
            keys = pd.Categorical([shape.key for shape in shapes], names)
            columns[str(key_column)] = keys[part]
        return pd.DataFrame(columns)[defined]

    at: dict[str, Any] = {"x": "at_x", "y": "at_y"}
    own: dict[str, Any] = {"inherit_aes": False, "show_legend": False}
    layers: list[Any] = []
    if scene.cloud is not None and scene.cloud.dots is None:
        image = palette.density_colors(scene.pale_cloud)[palette.density_shades(scene.cloud.counts)]
        corners = table([Path(np.array(scene.cloud.x_range), np.array(scene.cloud.y_range))])
        layers.append(_geom_density(p9.aes(**at), corners, image=image, **own))
    if areas := [area for area in scene.areas if not area.on_demand]:
        mapping = p9.aes(**at, group="at_part", fill="at_color")
        layers += [p9.geom_polygon(mapping, table(areas), alpha=areas[0].opacity, **own)]
        layers += [p9.scale_fill_identity(guide=None)]
    for stroke in _WIDTHS:
        for keyed in (False, True):
            paths = [p for p in scene.paths if p.stroke == stroke and (p.key in names) == keyed]
            if paths and not (rows := table(paths)).empty:
                style: dict[str, Any] = {"size": _WIDTHS[stroke], "inherit_aes": False}
                mapping = p9.aes(**at, group="at_part")
                if keyed:
                    mapping |= {"color": key_column}
                    if any(key.stroke == "dashed" for key in scene.legend):
                        mapping |= {"linetype": key_column}
                    style["show_legend"] = stroke == "solid"
                else:
                    style |= {"color": rows["at_color"].tolist(), "linetype": _LINE_TYPES[stroke]}
                layers.append(p9.geom_path(mapping, rows, **style))
        if stroke == "thin":
            layers += [
                _dots_layer(dots, table([dots]), at) for dots in scene.all_dots if len(dots.x)
            ]
    if scene.texts:
        rows = table([Path(*np.array([(text.x, text.y) for text in scene.texts]).T)])
        rows["at_label"] = [plain(text.text) for text in scene.texts]
        align = scene.texts[0].align
        layers.append(p9.geom_text(p9.aes(**at, label="at_label"), rows, size=8, ha=align, **own))
    if scene.legend:
        legend: dict[str, Any] = {
            "name": plain(shorten(scene.legend_title or " ", 24)),
            "breaks": names,
            "limits": names,
            "labels": [plain(key.label) for key in scene.legend],
        }
        layers.append(p9.scale_color_manual({k.name: k.color for k in scene.legend}, **legend))
        if any(key.stroke == "dashed" for key in scene.legend):
            types = {key.name: _LINE_TYPES[key.stroke] for key in scene.legend}
            layers.append(p9.scale_linetype_manual(types, **legend))
    return layers


_STYLE_COLUMNS = ("at_x", "at_y", "at_part", "at_color")


def _dots_layer(dots: Dots, rows: pd.DataFrame, at: dict[str, Any]) -> Any:
    sizes = np.broadcast_to(2.7 * np.sqrt(dots.size), len(dots.x))[rows.index]
    return p9.geom_point(
        p9.aes(**at),
        rows,
        size=sizes.tolist(),
        color=dots.color,
        alpha=dots.opacity,
        shape="P" if dots.crossed else "o",
        stroke=0,
        inherit_aes=False,
        show_legend=False,
    )
