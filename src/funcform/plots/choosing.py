"""Plots of a ranking of predictors, and of a path of merges."""

from dataclasses import replace

import numpy as np
import pandas as pd
import plotnine as p9

from funcform.analysis.choosing.merging import MergePath
from funcform.errors import FuncformError
from funcform.plots import palette
from funcform.plots.axes import Axis, shorten
from funcform.plots.render import draw, house_theme, plain
from funcform.plots.scene import Key, Path, Scene, Text
from funcform.text import number, percent
from funcform.views.density import finite_range
from funcform.views.measures import MOST_LEVELS_SHOWN, Measure

_MOST_BARS = 25


def plot_ranking(ranking: pd.DataFrame) -> p9.ggplot:
    """A bar for each predictor from `rank_predictors`: its share of what the fit leaves."""
    if not isinstance(ranking, pd.DataFrame) or "partial_r_squared" not in ranking:
        raise FuncformError("plot_ranking takes the frame that rank_predictors returns.")
    scored = ranking.dropna(subset="partial_r_squared")
    if scored.empty:
        raise FuncformError("the ranking has no predictor with a score. See its note column.")
    top = scored.head(_MOST_BARS)
    bars = pd.DataFrame(
        {
            "predictor": pd.Categorical(top["predictor"], top["predictor"][::-1]),
            "share": top["partial_r_squared"].to_numpy(),
            "label": [f" {share:.1%}" for share in top["partial_r_squared"]],
            "color": np.where(top["bic_change"] < 0, palette.BLUE, palette.FAINT),
        }
    )
    notes = ["Grey bars make BIC worse."] * bool((top["bic_change"] >= 0).any())
    notes += [f"Showing {len(top)} of {len(ranking)} candidates."] * (len(top) < len(ranking))
    return (
        p9.ggplot(bars, p9.aes("predictor", "share"))
        + p9.geom_col(p9.aes(fill="color"), width=0.7)
        + p9.geom_text(p9.aes(label="label"), ha="left", size=9)
        + p9.scale_fill_identity(guide=None)
        + p9.scale_x_discrete(
            labels=lambda names: [plain(shorten(str(name), 32)) for name in names]
        )
        + p9.scale_y_continuous(
            labels=lambda shares: [percent(float(share)) for share in shares],
            expand=(0, 0, 0.12, 0),
        )
        + p9.coord_flip()
        + p9.labs(
            x="", y="share of the fit's unexplained variation", caption=" ".join(notes) or None
        )
        + house_theme((6.4, 1.2 + 0.32 * len(top)))
    )


def plot_merge_path(path: MergePath) -> p9.ggplot:
    """Each level's constant as levels are merged, with BIC at each step where there is room."""
    if not isinstance(path, MergePath):
        raise FuncformError("plot_merge_path takes what merge_path returns.")
    n_levels, (low, high) = len(path.levels), finite_range(path.constants)
    name = f"constant for each level of {path.column}"
    y = Axis.around(Measure(name), (low, high + 0.1 * (high - low)))
    highest_first = np.argsort(-path.constants[0]).tolist()
    make = _few_levels if n_levels <= MOST_LEVELS_SHOWN else _many_levels
    scene, best_at = make(path, y, highest_first)
    best = Path(np.full(2, best_at), np.array([y.low, y.at(0.93)]), palette.MUTED, "dashed")
    note = f"The dashed line marks the lowest BIC, with {path.best} of {n_levels} levels."
    notes = (note, *scene.notes, *path.notes)
    return draw(
        replace(scene, paths=(*scene.paths, best), title=shorten(path.formula, 80), notes=notes)
    )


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
