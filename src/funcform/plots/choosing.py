"""Plots of a ranking of predictors, and of a path of merges."""

import numpy as np
import pandas as pd
import plotnine as p9

from funcform.analysis.choosing.merging import MergePath
from funcform.errors import FuncformError
from funcform.plots.render import draw, house_theme, plain
from funcform.text import percent
from funcform.views import palette
from funcform.views.axes import shorten
from funcform.views.scenes.merge_path import merge_path_scene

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
    notes = []
    if (top["bic_change"] >= 0).any():
        notes.append("Grey bars make BIC worse.")
    if len(top) < len(ranking):
        notes.append(f"Showing {len(top)} of {len(ranking)} candidates.")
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
    return draw(merge_path_scene(path))
