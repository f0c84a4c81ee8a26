"""The negative binomial's θ, by maximum likelihood at given means."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from funcform.data.aliases import Floats
from funcform.data.chunks import pieces
from funcform.model.cross_products import weighted

# A θ this many times the largest mean adds too little variance to be told from rounding.
_POISSON_BEYOND = 1e5
_LEAST = 1e-8
_MOST_STEPS = 60
_MOST_TALLIED = 100_000
# Newton's step leaves an error near its square.
_SETTLED = 3e-3


def estimate_theta(
    y: Floats,
    eta: Floats,
    weights: Floats | None,
    start: float,
    mean_at: Callable[[Floats], Floats],
) -> float:
    """Newton's method on log θ. It is infinite if the counts vary no more than Poisson ones."""
    if np.isinf(theta := start):
        means = mean_at(eta)
        excess = weighted(np.square(y - means) - y, weights).sum()
        if excess <= 0 or not y.any():
            return np.inf
        theta = float(weighted(means, weights) @ means / excess)
    counts, tallies = tallied(y, weights)
    most = _POISSON_BEYOND * max(float(mean_at(eta.max())), 1.0)
    for _ in range(_MOST_STEPS):
        if theta > most:
            return np.inf
        score = tallies @ (special.digamma(counts + theta) - special.digamma(theta))
        bend = tallies @ (special.zeta(2, counts + theta) - special.zeta(2, theta))
        for own_y, own_eta, own_weights in pieces(y, eta, weights):
            means = mean_at(own_eta)
            ratios, inverse = means * (1 / theta), 1 / (means + theta)
            gaps = (means - own_y) * inverse
            score += weighted(gaps - _log1p(ratios), own_weights).sum()
            bend += weighted(ratios - gaps, own_weights) @ inverse
        bend = score + theta * bend
        step = float(np.clip(-score / bend if bend < 0 else np.sign(score), -1, 1))
        theta = max(theta * math.exp(step), _LEAST)
        if abs(step) < _SETTLED:
            break
    return theta


def _log1p(values: Floats) -> Floats:
    """As accurate as NumPy's, which without AVX-512 is two to five times slower."""
    rounded = 1 + values
    return np.log(rounded) + (values - (rounded - 1)) / rounded


def tallied(y: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The distinct counts and their weights, since the gamma functions are slow."""
    if (most := y.max()) <= _MOST_TALLIED:
        tallies = np.zeros(int(most) + 1)
        for own_y, own_weights in pieces(y, weights):
            whole = own_y.astype(np.intp)
            if whole.sum() != own_y.sum(dtype=float):
                break
            np.add.at(tallies, whole, 1.0 if own_weights is None else own_weights.astype(float))
        else:
            return np.flatnonzero(tallies).astype(float), tallies[tallies > 0]
    return y.astype(float), np.ones(len(y)) if weights is None else weights
