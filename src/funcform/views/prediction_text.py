"""One prediction and its intervals as a sentence, in the response's own units."""

import numpy as np

from funcform.data.aliases import Floats
from funcform.model.effects.wording import chance
from funcform.model.inference import t_quantile
from funcform.text import digits_apart, number, percent, with_minus
from funcform.views.effect_curves import Drawing


def say_prediction(drawing: Drawing, heights: Floats) -> str:
    """`heights` are the prediction and its bounds, on the model's scale."""
    fit, scale, level = drawing.fit, drawing.fit.scale, drawing.level
    if np.isnan(heights[0]):
        return "The data cannot determine a prediction here."
    if not scale.transform.reaches(heights[:1]).all():
        return f"Here the model passes the end of what {scale.name} can be."

    def shown(values: Floats) -> list[str]:
        means = [float(scale.mean_at(values[:1])[0]), *np.sort(scale.mean_at(values[1:]))]
        digits = digits_apart(*means[1:], least=3)
        write = chance if fit.family == "binomial" else number
        return [with_minus(write(mean, digits)) for mean in means]

    value, low, high = shown(heights)
    is_plain = not fit.fitted_family.is_gaussian or scale.transform.is_linear
    sentence = f"Predicted {'' if is_plain else 'median '}{scale.title}: {value}"
    if not heights[1] < heights[2]:
        return f"{sentence}."
    sentence += f" ({percent(level)} interval {low} to {high})."
    if fit.fitted_family.is_gaussian and fit.weights is None:
        scatter = t_quantile(level, drawing.covariance.df) ** 2 * fit.deviance / fit.df_residual
        margin = np.sqrt((heights[2] - heights[0]) ** 2 + scatter)
        _, low, high = shown(heights[0] + margin * np.array([0, -1, 1]))
        sentence += f" For one new row: {low} to {high}."
    return sentence
