"""How a response scatters about its mean: the link, the variance and the likelihood.

Methods take plain arrays. `eta` is on the link's scale, a binomial `y` is the share of yeses, and
`weights`, where None stands for all ones, include its number of trials.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy import special

from funcform.data.aliases import Floats
from funcform.errors import require_choice
from funcform.formula.functions import LOGIT_STEPS
from funcform.formula.powers import LOG
from funcform.formula.steps import Step
from funcform.model.cross_products import weighted
from funcform.model.theta import estimate_theta

_LEAST_WEIGHT = np.finfo(float).eps
# Past this, exp would overflow in a square.
_MOST_ETA = 300.0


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

    def observed_ratios(self, y: Floats, eta: Floats) -> Floats | None:
        """Each row's observed information over its expected; None where the two are the same."""
        return None

    def unit_deviances(self, y: Floats, eta: Floats) -> Floats:
        """Each row's deviance at weight 1."""
        return np.square(y - eta)

    def deviance(self, y: Floats, eta: Floats, weights: Floats | None) -> float:
        return float(weighted(self.unit_deviances(y, eta), weights).sum())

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
class _Linked(Family):
    known_dispersion = 1.0
    n_extra = 0

    def working(self, y: Floats, eta: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
        means = self.inverse(eta)
        slopes = np.maximum(self.slope(means), _LEAST_WEIGHT)
        return eta + (y - means) / slopes, weighted(self._information(means, slopes), weights)

    def _information(self, means: Floats, slopes: Floats) -> Floats:
        return slopes

    def _misfit(self, deviance: Any, n: int) -> Any:
        return deviance


@dataclass(frozen=True)
class Binomial(_Linked):
    name = title = "binomial"
    link_name = "logit"
    link_steps = LOGIT_STEPS
    limits = (0.0, 1.0)

    def link(self, means: Any) -> Any:
        return special.logit(means)

    def inverse(self, eta: Any) -> Any:
        # Several times faster than SciPy's expit, which is not vectorised.
        return 1 / (1 + np.exp(np.minimum(-eta, _MOST_ETA)))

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


@dataclass(frozen=True)
class Poisson(_Linked):
    name = "poisson"
    title = "Poisson"
    link_name = "log"
    link_steps = (LOG,)
    limits = (0.0, np.inf)

    def link(self, means: Any) -> Any:
        return LOG.forward(means)

    def inverse(self, eta: Any) -> Any:
        return np.exp(np.clip(eta, -_MOST_ETA, _MOST_ETA))

    def variance(self, means: Floats) -> Floats:
        return means

    def slope(self, means: Floats) -> Floats:
        return means

    def start(self, y: Floats, weights: Floats | None) -> Floats:
        return np.log((y + (np.average(y, weights=weights) or 0.1)) / 2)

    def unit_deviances(self, y: Floats, eta: Floats) -> Floats:
        return 2 * (y * (_log_or_zero(y) - eta) - y + self.inverse(eta))

    def constant(self, y: Floats, weights: Floats | None, trials: Floats | None = None) -> float:
        saturated = y * _log_or_zero(y) - y - special.gammaln(y + 1)
        return float(-2 * weighted(saturated, weights).sum())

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

    def variance(self, means: Floats) -> Floats:
        return means * (1 + means / self.theta)

    def scores(self, y: Floats, means: Floats, weights: Floats | None) -> Floats:
        return weighted((y - means) / (1 + means / self.theta), weights)

    def _information(self, means: Floats, slopes: Floats) -> Floats:
        return slopes / (1 + means / self.theta)

    def observed_ratios(self, y: Floats, eta: Floats) -> Floats | None:
        return None if np.isinf(self.theta) else (y + self.theta) / (self.inverse(eta) + self.theta)

    def unit_deviances(self, y: Floats, eta: Floats) -> Floats:
        if np.isinf(theta := self.theta):
            return super().unit_deviances(y, eta)
        ratios = np.log1p(y / theta) - np.log1p(self.inverse(eta) / theta)
        return 2 * (y * (_log_or_zero(y) - eta) - (y + theta) * ratios)

    def refitted(self, y: Floats, eta: Floats, weights: Floats | None, df: int) -> Family:
        return replace(self, theta=estimate_theta(y, self.inverse(eta), weights, self.theta))

    def constant(self, y: Floats, weights: Floats | None, trials: Floats | None = None) -> float:
        if np.isinf(theta := self.theta):
            return super().constant(y, weights)
        ways = -special.betaln(theta, y + 1) - np.log(y + theta)
        saturated = ways + y * (_log_or_zero(y) - np.log(y + theta)) - theta * np.log1p(y / theta)
        return float(-2 * weighted(saturated, weights).sum())

    def _draw(self, generator: np.random.Generator, means: Floats, weights: Floats | None) -> Any:
        if np.isinf(self.theta):
            return generator.poisson(means)
        shapes = self.theta if weights is None else self.theta * weights
        return generator.poisson(generator.gamma(shapes, means / shapes))

    def _at_most(self, counts: Floats, means: Floats) -> Floats:
        if np.isinf(theta := self.theta):
            return special.pdtr(counts, means)
        return special.betainc(theta, counts + 1, theta / (theta + means))


GAUSSIAN, BINOMIAL, POISSON, NEGBIN = Family(), Binomial(), Poisson(), NegativeBinomial()
FAMILIES = {each.name: each for each in (GAUSSIAN, BINOMIAL, POISSON, QuasiPoisson(), NEGBIN)}
_OTHER_NAMES = {"negativebinomial": "negbin", "nb": "negbin", "logistic": "binomial"}


def as_family(family: str | Family) -> Family:
    """The family of that name, in any case and with any spaces or hyphens.

    >>> as_family("quasi-Poisson").name
    'quasipoisson'
    """
    if isinstance(family, Family):
        return family
    plain = "".join(filter(str.isalpha, str(family).casefold()))
    name = _OTHER_NAMES.get(plain, plain)
    require_choice("family", name if name in FAMILIES else family, FAMILIES)
    return FAMILIES[name]
