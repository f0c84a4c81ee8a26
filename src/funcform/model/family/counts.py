"""The families of counts, with the log link."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from funcform.data.aliases import Floats
from funcform.formula.powers import LOG
from funcform.model.cross_products import weighted
from funcform.model.family.base import LEAST_WEIGHT, MOST_ETA, Family, Linked
from funcform.model.family.theta import estimate_theta, tallied

# Far above a small count the likelihood is nearly straight, and a full Newton step would fly off.
_LEAST_RATIO = 0.1


@dataclass(frozen=True)
class Poisson(Linked):
    name = "poisson"
    title = "Poisson"
    link_name = "log"
    link_steps = (LOG,)
    limits = (0.0, np.inf)

    def link(self, means: Any) -> Any:
        return LOG.forward(means)

    def inverse(self, eta: Any) -> Any:
        return np.exp(np.clip(eta, -MOST_ETA, MOST_ETA))

    def variance(self, means: Floats) -> Floats:
        return means

    def slope(self, means: Floats) -> Floats:
        return means

    def start(self, y: Floats, weights: Floats | None) -> Floats:
        return np.log((y + (np.average(y, weights=weights) or 0.1)) / 2)

    def unit_deviances(self, y: Floats, eta: Floats) -> Floats:
        return 2 * (y * (_log_or_zero(y) - eta) - y + self.inverse(eta))

    def constant(self, y: Floats, weights: Floats | None, trials: Floats | None = None) -> float:
        y, tallies = tallied(y, weights)
        return float(-2 * tallies @ (y * _log_or_zero(y) - y - special.gammaln(y + 1)))

    def simulate(
        self, generator: np.random.Generator, means: Floats, weights: Floats | None = None
    ) -> Floats:
        """A row of weight w is the mean of w counts."""
        totals = self._draw(generator, weighted(means, weights), weights)
        return totals.astype(float) if weights is None else totals / weights

    def _draw(self, generator: np.random.Generator, means: Floats, weights: Floats | None) -> Any:
        return generator.poisson(means)

    def cumulative(self, y: Floats, means: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
        below = np.where(y > 0, self._at_most(np.maximum(np.ceil(y) - 1, 0), means), 0.0)
        return below, self._at_most(np.ceil(y), means)

    def _at_most(self, counts: Floats, means: Floats) -> Floats:
        return special.pdtr(counts, means)

    def score_interval(self, means: Floats, reach: Floats) -> Floats:
        return means + reach / 2 + np.outer([-1, 1], np.sqrt(reach * (means + reach / 4)))

    def leftover_variance(self, mean: float) -> float:
        return float(np.log1p(self.variance(np.asarray(mean)) / mean**2))


def _log_or_zero(y: Floats) -> Floats:
    return np.log(y + (y == 0))


@dataclass(frozen=True)
class QuasiPoisson(Poisson):
    """With no likelihood, its criterion is QAIC: for models that share this one's `scale`.

    It draws, and finds chances, from the negative binomial that has its mean and variance.
    """

    name = "quasipoisson"
    title = "quasi-Poisson"
    known_dispersion = None  # type: ignore[assignment]
    has_likelihood = False
    scale: float = 1.0
    """The dispersion, once it is fitted."""

    def refitted(self, y: Floats, eta: Floats, weights: Floats | None, df: int) -> Family:
        means = self.inverse(eta)
        pearson = float(self.scores(y, means, weights) @ (y / means - 1))
        return replace(self, scale=self.dispersion(pearson, df))

    def _misfit(self, deviance: Any, n: int) -> Any:
        return deviance / (self.scale or np.nan)

    def constant(self, y: Floats, weights: Floats | None, trials: Floats | None = None) -> float:
        return 0.0

    def _draw(self, generator: np.random.Generator, means: Floats, weights: Floats | None) -> Any:
        if not self.scale > 1:
            return self.scale * generator.poisson(means / self.scale)
        return generator.negative_binomial(means / (self.scale - 1), 1 / self.scale)

    def _at_most(self, counts: Floats, means: Floats) -> Floats:
        if not self.scale > 1:
            return special.pdtr(counts, means)
        return special.betainc(means / (self.scale - 1), counts + 1, 1 / self.scale)

    def leftover_variance(self, mean: float) -> float:
        return float(np.log1p(self.scale / mean))


@dataclass(frozen=True)
class NegativeBinomial(Poisson):
    """Its variance is μ + μ²/θ. Deviances can be compared only at one θ."""

    name = "negbin"
    title = "negative binomial"
    n_extra = 1
    theta: float = np.inf
    """Infinite until it is fitted, and for counts that vary no more than Poisson ones."""

    @property
    def is_canonical(self) -> bool:
        return bool(np.isinf(self.theta))

    def variance(self, means: Floats) -> Floats:
        return means * self._inflation(means)

    def _inflation(self, means: Floats) -> Floats:
        return 1 + means * (1 / self.theta)

    def scores(self, y: Floats, means: Floats, weights: Floats | None) -> Floats:
        return weighted((y - means) / self._inflation(means), weights)

    def linearised(
        self, y: Floats, eta: Floats, weights: Floats | None, observed: bool = False
    ) -> tuple[Floats, Floats]:
        means = self.inverse(eta)
        slopes, inflation = means.clip(LEAST_WEIGHT, np.inf), self._inflation(means)
        if observed:
            slopes *= (self._inflation(y) / inflation).clip(_LEAST_RATIO, np.inf)
        return (y - means) / slopes, weighted(slopes / inflation, weights)

    def unit_deviances(self, y: Floats, eta: Floats) -> Floats:
        if np.isinf(theta := self.theta):
            return super().unit_deviances(y, eta)
        ratios = np.log1p(y / theta) - np.log1p(self.inverse(eta) / theta)
        return 2 * (y * (_log_or_zero(y) - eta) - (y + theta) * ratios)

    def refitted(self, y: Floats, eta: Floats, weights: Floats | None, df: int) -> Family:
        return replace(self, theta=estimate_theta(y, eta, weights, self.theta, self.inverse))

    def constant(self, y: Floats, weights: Floats | None, trials: Floats | None = None) -> float:
        if np.isinf(theta := self.theta):
            return super().constant(y, weights)
        y, tallies = tallied(y, weights)
        ways = -special.betaln(theta, y + 1) - np.log(y + theta)
        saturated = ways + y * (_log_or_zero(y) - np.log(y + theta)) - theta * np.log1p(y / theta)
        return float(-2 * tallies @ saturated)

    def _draw(self, generator: np.random.Generator, means: Floats, weights: Floats | None) -> Any:
        if np.isinf(self.theta):
            return generator.poisson(means)
        shapes = self.theta if weights is None else self.theta * weights
        return generator.poisson(generator.gamma(shapes, means / shapes))

    def _at_most(self, counts: Floats, means: Floats) -> Floats:
        if np.isinf(theta := self.theta):
            return special.pdtr(counts, means)
        return special.betainc(theta, counts + 1, theta / (theta + means))
