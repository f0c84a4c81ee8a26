"""Notice when unequal variance makes the classical standard errors misleading."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from funcform.data.aliases import Floats
from funcform.model.least_squares import Solution

# Errors this many times too small take a 95% region's coverage down to about 89%.
MATTERS = 1.15
# The share of well-behaved samples in which chance alone may raise the notice.
CHANCE = 0.04
_MOST_TESTED = 5


@dataclass(frozen=True)
class Disagreement:
    """A coefficient whose robust (HC3) standard error is `ratio` times its classical one."""

    place: int
    ratio: float

    def sentence(self, term: str) -> str:
        return (
            f"The variance is unequal, so the classical errors mislead: for {term} the robust "
            f'error is {self.ratio:.2f} times the classical one. Use vcov="HC3".'
        )


def find_disagreement(solution: Solution) -> Disagreement | None:
    """The worst gap between robust and classical errors that matters and is beyond chance."""
    if solution.rss == 0 or solution.rank == 0:
        return None
    root = solution.root[solution.kept]
    robust = np.einsum("ij,ij->i", root @ solution.meat(solution.row_variances(2)), root)
    ratios = np.sqrt(np.maximum(robust, 1e-300) / (np.square(root).sum(axis=1) * solution.variance))
    gaps = np.abs(np.log(ratios))
    suspects = [i for i in np.argsort(-gaps)[:_MOST_TESTED] if gaps[i] > np.log(MATTERS)]
    variances = solution.row_variances(1) if suspects else np.empty(0)
    for index in suspects:
        influence = solution.centred.times(solution.centred_root @ root[index])
        np.square(influence, out=influence)
        if solution.weights is not None:
            influence *= solution.weights
        chance = _chance(influence, variances, larger=bool(ratios[index] > 1))
        if chance < CHANCE / solution.rank:
            return Disagreement(int(solution.kept[index]), float(ratios[index]))
    return None


def _chance(influence: Floats, variances: Floats, larger: bool) -> float:
    """How often, were the variance equal, influential rows would have residuals this unusual.

    Shuffling the squared residuals over the rows gives their influence-weighted mean a known mean
    and variance, and a gamma distribution with those supplies the tail.
    """
    n, mean_influence, mean_variance = len(variances), influence.mean(), variances.mean()
    ratio = influence @ variances / (n * mean_influence * mean_variance)
    unevenness = influence @ influence / (n * mean_influence**2) - 1
    spread = unevenness * (variances @ variances / (n * mean_variance**2) - 1) / (n - 1)
    if not spread > 1e-14:
        return 1.0
    if larger:
        return float(special.gammaincc(1 / spread, ratio / spread))
    # Errors that are too large only cost precision, so they get a smaller share of false alarms.
    return 4 * float(special.gammainc(1 / spread, ratio / spread))
