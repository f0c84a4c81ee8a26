"""The family of yes and no, with the logit link."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from funcform.data.aliases import Floats
from funcform.formula.functions import LOGIT_STEPS
from funcform.model.family.base import MOST_ETA, Linked


@dataclass(frozen=True)
class Binomial(Linked):
    name = title = "binomial"
    link_name = "logit"
    link_steps = LOGIT_STEPS
    limits = (0.0, 1.0)

    def link(self, means: Any) -> Any:
        return special.logit(means)

    def inverse(self, eta: Any) -> Any:
        # Several times faster than SciPy's expit, which is not vectorised.
        return 1 / (1 + np.exp(np.clip(-eta, -MOST_ETA, MOST_ETA)))

    def variance(self, means: Floats) -> Floats:
        return means * (1 - means)

    def start(self, y: Floats, weights: Floats | None) -> Floats:
        return self.link((y + 0.5) / 2)

    def unit_deviances(self, y: Floats, eta: Floats) -> Floats:
        halves = np.log1p(np.exp(-np.abs(eta))) + (np.maximum(eta, 0) - y * eta)
        return 2 * (halves + _negative_entropy(y))

    def constant(self, y: Floats, weights: Floats | None, trials: Floats | None = None) -> float:
        if weights is None:
            weights = np.ones(len(y))
        mixed = (y > 0) & (y < 1)
        y, weights, n = y[mixed], weights[mixed], (weights if trials is None else trials)[mixed]
        ways = -np.log1p(n) - special.betaln(n * y + 1, n * (1 - y) + 1)
        return float(-2 * weights @ (ways / n + _negative_entropy(y)))

    def simulate(
        self, generator: np.random.Generator, means: Floats, weights: Floats | None = None
    ) -> Floats:
        if weights is None:
            return (generator.random(means.shape) < means).astype(float)
        trials = _whole_trials(weights)
        return generator.binomial(trials, means) / trials

    def cumulative(self, y: Floats, means: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
        if weights is None:
            return y * (1 - means), 1 - means * (1 - y)
        trials = _whole_trials(weights)
        yeses = np.rint(y * trials)
        below = np.where(yeses > 0, special.bdtr(yeses - 1, trials, means), 0.0)
        return below, special.bdtr(yeses, trials, means)

    def score_interval(self, means: Floats, reach: Floats) -> Floats:
        """Wilson's."""
        half = np.sqrt(reach * (self.variance(means) + reach / 4))
        return (means + reach / 2 + np.outer([-1, 1], half)) / (1 + reach)

    def leftover_variance(self, mean: float) -> float:
        return np.pi**2 / 3


def _negative_entropy(y: Floats) -> Any:
    if not (y * (1 - y)).any():
        return 0.0
    return special.xlogy(y, y) + special.xlogy(1 - y, 1 - y)


def _whole_trials(weights: Floats) -> Any:
    return np.maximum(np.rint(weights), 1).astype(np.int64)
