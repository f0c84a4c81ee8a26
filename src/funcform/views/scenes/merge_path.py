"""Each level's constant along a path of merges, as shapes."""

from dataclasses import replace

import numpy as np

from funcform.analysis.choosing.merging import MergePath
from funcform.text import number
from funcform.views import palette
from funcform.views.axes import Axis, shorten
from funcform.views.density import finite_range
from funcform.views.measures import MOST_LEVELS_SHOWN, Measure
from funcform.views.scene import Key, Path, Scene, Text


def merge_path_scene(path: MergePath) -> Scene:
    n_levels, (low, high) = len(path.levels), finite_range(path.constants)
    name = f"constant for each level of {path.column}"
    y = Axis.around(Measure(name), (low, high + 0.1 * (high - low)))
    highest_first = np.argsort(-path.constants[0]).tolist()
    make = _few_levels if n_levels <= MOST_LEVELS_SHOWN else _many_levels
    scene, best_at = make(path, y, highest_first)
    best = Path(np.full(2, best_at), np.array([y.low, y.at(0.93)]), palette.MUTED, "dashed")
    note = f"The dashed line marks the lowest BIC, with {path.best} of {n_levels} levels."
    notes = (note, *scene.notes, *path.notes)
    return replace(scene, paths=(*scene.paths, best), title=shorten(path.formula, 80), notes=notes)


def _few_levels(path: MergePath, y: Axis, order: list[int]) -> tuple[Scene, float]:
    """A colour for each level and a tick for each step; and where the best step is."""
    n_levels = len(order)
    x = Measure("number of levels", levels=tuple(map(str, range(n_levels, 0, -1))))
    colors = dict(zip(order[::-1], palette.level_colors(n_levels, ordered=True), strict=True))
    steps, costs = np.arange(n_levels, dtype=float), enumerate(path.table["delta_bic"])
    scene = Scene(
        Axis.around(x, (0, n_levels - 1)),
        y,
        paths=tuple(Path(steps, path.constants[:, i], colors[i], key=path.names[i]) for i in order),
        texts=tuple(Text(at, y.at(0.97), f"+{number(cost, 2)}") for at, cost in costs),
        legend=tuple(Key(path.names[i], shorten(path.names[i], 22), colors[i]) for i in order),
        legend_title=path.column,
        notes=("Along the top is how much worse BIC is at each step.",),
    )
    return scene, n_levels - path.best


def _many_levels(path: MergePath, y: Axis, order: list[int]) -> tuple[Scene, float]:
    """Thin lines, named at their ends where there is room; and where the best step is."""
    n_levels, names = len(order), list[Text]()
    for level in order:
        height = path.constants[0, level]
        if not names or names[-1].y - height > 0.035 * (y.high - y.low):
            names.append(Text(1.01 * n_levels, height, shorten(path.names[level], 16), "left"))
    steps = np.arange(n_levels, 0, -1.0)
    lines = tuple(Path(steps, path.constants[:, i], palette.POINTS, "thin") for i in order)
    x = Axis.around(Measure("number of levels"), (1, 1.2 * n_levels))
    return Scene(x, y, paths=lines, texts=tuple(names)), path.best
