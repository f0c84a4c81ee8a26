"""The negative binomial's θ, by maximum likelihood at given means."""

import numpy as np
from scipy import special

from funcform.data.aliases import Floats
from funcform.model.cross_products import weighted

# A θ this many times the largest mean adds too little variance to be told from rounding.
_POISSON_BEYOND = 1e5
_LEAST = 1e-8
_MOST_STEPS = 60
_MOST_TALLIED = 100_000


def estimate_theta(y: Floats, means: Floats, weights: Floats | None, start: float) -> float:
    """Newton's method on log θ. It is infinite if the counts vary no more than Poisson ones."""
    if np.isinf(theta := start):
        excess = weighted(np.square(y - means) - y, weights).sum()
        if excess <= 0 or not y.any():
            return np.inf
        theta = float(weighted(means, weights) @ means / excess)
    counts, tallies = _tallied(y, weights)
    most = _POISSON_BEYOND * max(means.max(), 1.0)
    for _ in range(_MOST_STEPS):
        if theta > most:
            return np.inf
        inverse = 1 / (means + theta)
        gaps = (means - y) * inverse
        score = tallies @ (special.digamma(counts + theta) - special.digamma(theta))
        score += weighted(gaps - np.log1p(means / theta), weights).sum()
        bend = tallies @ (special.zeta(2, counts + theta) - special.zeta(2, theta))
        bend += weighted(means / theta - gaps, weights) @ inverse
        bend = score + theta * bend
        step = float(np.clip(-score / bend if bend < 0 else np.sign(score), -1, 1))
        theta = max(theta * np.exp(step), _LEAST)
        if abs(step) < 1e-4:
            break
    return theta


def _tallied(y: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The distinct counts and their weights, since the gamma functions are slow."""
    if y.max() > _MOST_TALLIED or not np.array_equal(whole := y.astype(np.intp), y):
        return y, np.ones(len(y)) if weights is None else weights
    tallies = np.bincount(whole, weights).astype(float)
    return np.flatnonzero(tallies).astype(float), tallies[tallies > 0]
