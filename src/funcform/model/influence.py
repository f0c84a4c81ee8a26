"""How much each row pulls on a fit."""

import numpy as np

from funcform.data.aliases import Floats
from funcform.model.solution import Solution


def influence_measures(solution: Solution) -> dict[str, Floats]:
    """R's `rstandard`, `hatvalues` and `cooks.distance`. A row with leverage 1 gets NaN."""
    leverage = solution.leverage
    slack = np.where(leverage < 1, 1 - leverage, np.nan)
    standardised = solution.weighted_residuals / np.sqrt((solution.variance or np.nan) * slack)
    return {
        "std_residual": standardised,
        "leverage": leverage,
        "cooks_distance": standardised**2 * leverage / (slack * max(solution.rank, 1)),
    }
