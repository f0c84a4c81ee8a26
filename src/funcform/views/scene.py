"""A picture as plain shapes, which `plots` draws with plotnine or as SVG.

Coordinates are positions along the scene's axes. NaN breaks a path or a band.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from funcform.data.aliases import Floats
from funcform.views.axes import Axis
from funcform.views.density import Cloud
from funcform.views.palette import INK, PINK, POINTS

Stroke: TypeAlias = Literal["thin", "solid", "dashed"]


@dataclass(frozen=True, eq=False)
class Path:
    """A line. With a `key`, it is that entry of the legend."""

    x: Floats
    y: Floats
    color: str = INK
    stroke: Stroke = "solid"
    key: str = ""


@dataclass(frozen=True, eq=False)
class Area:
    """A filled outline."""

    x: Floats
    y: Floats
    color: str
    opacity: float = 0.2
    key: str = ""
    on_demand: bool = False
    """Whether it is drawn only while its key is pointed at."""


@dataclass(frozen=True, eq=False)
class Dots:
    """Points. `size` is the area, as a multiple of an ordinary point's."""

    x: Floats
    y: Floats
    color: str = POINTS
    size: Floats | float = 1.0
    opacity: float = 0.65
    crossed: bool = False
    key: str = ""


@dataclass(frozen=True)
class Text:
    x: float
    y: float
    text: str
    align: Literal["left", "center", "right"] = "center"
    """The same for all of a scene's texts."""


@dataclass(frozen=True)
class Key:
    """An entry of the legend."""

    name: str
    label: str
    color: str
    stroke: Stroke = "solid"


@dataclass(frozen=True, eq=False)
class Scene:
    x: Axis
    y: Axis
    cloud: Cloud | None = None
    pale_cloud: bool = False
    areas: tuple[Area, ...] = ()
    paths: tuple[Path, ...] = ()
    dots: tuple[Dots, ...] = ()
    texts: tuple[Text, ...] = ()
    legend: tuple[Key, ...] = ()
    legend_title: str | None = None
    """A factor's name. Such a legend stands beside the picture; any other, below."""
    title: str = ""
    notes: tuple[str, ...] = ()

    @property
    def all_dots(self) -> tuple[Dots, ...]:
        """The dots, after those of a sparse cloud."""
        return (*cloud_dots(self.cloud), *self.dots)


def cloud_dots(cloud: Cloud | None, color: str = POINTS, key: str = "") -> list[Dots]:
    """A sparse cloud as dots, which grow where rows coincide. Nothing for a dense one."""
    if cloud is None or cloud.dots is None:
        return []
    x, y, counts = cloud.dots
    size = counts ** min(1.0, np.log(6) / np.log(counts.max() + 1))
    return [Dots(x, y, color, size * (1.0 if len(x) < 300 else 0.6), key=key)]


def band_areas(x: Floats, lower: Floats, upper: Floats, color: str, key: str = "") -> list[Area]:
    """The outline of a band: one for each stretch where it is defined."""
    defined = np.flatnonzero(~np.isnan(x + lower + upper))
    return [
        Area(
            np.append(x[run], x[run[::-1]]), np.append(lower[run], upper[run[::-1]]), color, key=key
        )
        for run in np.split(defined, np.flatnonzero(np.diff(defined) > 1) + 1)
        if len(run) > 1
    ]


def left_out_dots(x: Floats, y: Floats) -> Dots:
    """Crosses for the rows that a user has left out."""
    return Dots(x, y, PINK, size=3.0, opacity=1.0, crossed=True)


def keys_of(*paths: Path) -> tuple[Key, ...]:
    """A legend with an entry for each keyed path."""
    keys = {p.key: Key(p.key, p.key, p.color, p.stroke) for p in paths if p.key}
    return tuple(keys.values())


def name_points(x: Axis, y: Axis, named: tuple[tuple[float, float, str], ...]) -> tuple[Text, ...]:
    """Labels beside their points, on the side with room, skipping any that would cover another."""
    placed: list[tuple[float, float, str]] = []
    for at_x, at_y, text in named:
        across, up = float(x.shares(np.array(at_x))), float(y.shares(np.array(at_y)))
        width = 0.012 * len(text) + 0.02
        across += width if across < 0.5 else -width
        if all(abs(across - a) > 2 * width or abs(up - b) > 0.06 for a, b, _ in placed):
            placed.append((across, up, text))
    return tuple(Text(x.at(across), y.at(up), text) for across, up, text in placed)
