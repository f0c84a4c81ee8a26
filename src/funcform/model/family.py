"""How a response scatters about its mean, which settles its likelihood, and so AIC and BIC."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from funcform.data.aliases import Floats


@dataclass(frozen=True)
class Family:
    """The Gaussian family, whose link is the identity and whose deviance is the RSS."""

    name: str = "gaussian"

    def dispersion(self, deviance: float, df_residual: int) -> float:
        """The variance of a row of weight 1, or NaN with no residual degrees of freedom."""
        return deviance / df_residual if df_residual else np.nan

    def criterion(self, deviance: Any, rank: Any, n: int, penalty: float | None = None) -> Any:
        """BIC or, with a `penalty` of 2, AIC, less the `constant` that models of these rows share.

        As in R, σ counts as a parameter.
        """
        with np.errstate(divide="ignore"):
            return n * np.log(deviance) + (np.log(n) if penalty is None else penalty) * (rank + 1)

    def constant(self, y: Floats, weights: Floats | None) -> float:
        """The part of −2 log-likelihood that depends on the rows alone."""
        total = len(y) * (np.log(2 * np.pi / len(y)) + 1)
        return float(total if weights is None else total - np.log(weights).sum())


GAUSSIAN = Family()
