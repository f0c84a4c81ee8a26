"""How a response scatters about its mean: the link, the variance and the likelihood.

Methods take plain arrays. `eta` is on the link's scale, a binomial `y` is the share of yeses, and
`weights`, where None stands for all ones, include its number of trials.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import special

from funcform.data.aliases import Floats
from funcform.data.chunks import by_chunks, pieces
from funcform.formula.steps import Step
from funcform.model.cross_products import weighted

LEAST_WEIGHT = np.finfo(float).eps
# Past this, exp would overflow in a square.
MOST_ETA = 300.0


@dataclass(frozen=True)
class Family:
    """The Gaussian family, whose link is the identity and whose deviance is the RSS."""

    name: ClassVar[str] = "gaussian"
    title: ClassVar[str] = "Gaussian"
    link_name: ClassVar[str] = "identity"
    link_steps: ClassVar[tuple[Step, ...]] = ()
    limits: ClassVar[tuple[float, float]] = (-np.inf, np.inf)
    """The range of the mean."""
    known_dispersion: ClassVar[float | None] = None
    has_likelihood: ClassVar[bool] = True
    n_extra: ClassVar[int] = 1
    """The parameters that AIC counts beside the coefficients, as R does: σ or θ."""

    @property
    def is_gaussian(self) -> bool:
        return not self.link_steps

    @property
    def is_canonical(self) -> bool:
        """Whether the observed information is the expected one."""
        return True

    def link(self, means: Any) -> Any:
        return means

    def inverse(self, eta: Any) -> Any:
        return eta

    def variance(self, means: Floats) -> Floats:
        """The variance of a row of weight 1, over the dispersion."""
        return np.ones_like(means)

    def slope(self, means: Floats) -> Floats:
        """How fast the mean rises with `eta`."""
        return self.variance(means)

    def start(self, y: Floats, weights: Floats | None) -> Floats:
        """An `eta` near the data, for a first step."""
        return y

    def scores(self, y: Floats, means: Floats, weights: Floats | None) -> Floats:
        """The derivative of each row's log-likelihood by its `eta`, at a dispersion of 1."""
        return weighted(y - means, weights)

    def working(self, y: Floats, eta: Floats, weights: Floats | None) -> tuple[Floats, Any]:
        """The response and weights whose least-squares fit is one step of Fisher scoring."""
        return y, weights

    def linearised(
        self, y: Floats, eta: Floats, weights: Floats | None, observed: bool = False
    ) -> tuple[Floats, Any]:
        """The working residuals and weights, by the expected information or by the `observed`."""
        return y - eta, weights

    def unit_deviances(self, y: Floats, eta: Floats) -> Floats:
        """Each row's deviance at weight 1."""
        return np.square(y - eta)

    def deviance(self, y: Floats, eta: Floats, weights: Floats | None) -> float:
        total = 0.0
        for own_y, own_eta, own_weights in pieces(y, eta, weights):
            total += float(weighted(self.unit_deviances(own_y, own_eta), own_weights).sum())
        return total

    def deviance_residuals(self, y: Floats, eta: Floats, weights: Floats | None) -> Floats:
        sizes = np.sqrt(np.maximum(weighted(self.unit_deviances(y, eta), weights), 0))
        return np.copysign(sizes, y - self.inverse(eta))

    def refitted(self, y: Floats, eta: Floats, weights: Floats | None, df: int) -> "Family":
        """The family with its own parameter, if it has one, estimated at these means."""
        return self

    def dispersion(self, pearson: float, df_residual: int) -> float:
        """From the working fit's sum of squares; NaN if it needs residuals and has none."""
        return self.known_dispersion or (pearson / df_residual if df_residual else np.nan)

    def criterion(self, deviance: Any, rank: Any, n: int, penalty: float | None = None) -> Any:
        """BIC or, with a `penalty` of 2, AIC, less the `constant` of models of these rows."""
        penalty = np.log(n) if penalty is None else penalty
        return self._misfit(deviance, n) + penalty * (rank + self.n_extra)

    def _misfit(self, deviance: Any, n: int) -> Any:
        with np.errstate(divide="ignore"):
            return n * np.log(deviance)

    def constant(self, y: Floats, weights: Floats | None, trials: Floats | None = None) -> float:
        """The part of −2 log-likelihood that the coefficients do not change."""
        total = len(y) * (np.log(2 * np.pi / len(y)) + 1)
        return float(total if weights is None else total - np.log(weights).sum())

    def simulate(
        self, generator: np.random.Generator, means: Floats, weights: Floats | None = None
    ) -> Floats:
        """New responses about these means; Gaussian ones at a dispersion of 1."""
        return generator.normal(means, 1.0 if weights is None else weights**-0.5)

    def cumulative(self, y: Floats, means: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
        """The chances of a response below `y`, and of one no greater."""
        below = special.ndtr((y - means) * (1.0 if weights is None else np.sqrt(weights)))
        return below, below

    def score_interval(self, means: Floats, reach: Floats) -> Floats:
        """Lower and upper ends, where `reach` is a quantile squared over the means' weight."""
        return means + np.outer([-1, 1], np.sqrt(reach))

    def leftover_variance(self, mean: float) -> float:
        """A row's own variance on the link's scale (Nakagawa and Schielzeth, 2013)."""
        return 1.0


@dataclass(frozen=True)
class Linked(Family):
    """A family with a link, whose mean settles its variance."""

    known_dispersion = 1.0
    n_extra = 0

    def working(self, y: Floats, eta: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
        response, information = by_chunks(self.linearised, y, eta, weights)
        response += eta
        return response, information

    def linearised(
        self, y: Floats, eta: Floats, weights: Floats | None, observed: bool = False
    ) -> tuple[Floats, Floats]:
        means = self.inverse(eta)
        slopes = self.slope(means).clip(LEAST_WEIGHT, np.inf)
        return (y - means) / slopes, weighted(slopes, weights)

    def _misfit(self, deviance: Any, n: int) -> Any:
        return deviance
