"""A fit's predictions along one column."""

from collections.abc import Mapping
from typing import Any

import plotnine as p9

from funcform.model.fit import Fit
from funcform.plots.render import draw
from funcform.views.scenes.effect import effect_scene
from funcform.views.slices import slice_fit


def plot_effect(
    fit: Fit,
    column: str,
    at: Mapping[str, Any] | None = None,
    level: float = 0.95,
    *,
    vcov: Any = None,
    cluster: str | None = None,
) -> p9.ggplot:
    """Predictions along `column` with a confidence band, over the partial residuals.

    The other predictors are held as `at` says, or else at their median or commonest level.
    """
    return draw(effect_scene(slice_fit(fit, column, at), fit.covariance(vcov, cluster), level))
