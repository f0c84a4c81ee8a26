"""Large fits start from a sample and from 32-bit numbers. Neither may show in the result."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import funcform as ff

N = 40_000


def table(seed):
    rng = np.random.default_rng(seed)
    size, level = rng.lognormal(0, 0.7, N), rng.integers(3, size=N)
    eta = 0.8 * np.log(size) + 0.3 * level
    columns = {
        "size": size,
        "g": np.array(list("abc"))[level],
        "w": rng.integers(1, 4, N),
        "sold": (rng.random(N) < special.expit(eta)).astype(int),
        "calls": rng.poisson(np.exp(eta)),
        "visits": rng.negative_binomial(2, 2 / (2 + np.exp(eta))),
    }
    return pd.DataFrame(columns)


def by_the_definition(x, y, weights, coef, theta):
    """The distance to the maximum in standard errors, and those errors."""
    eta = x @ coef
    if theta is None:
        means = special.expit(eta)
        scores, information = y - means, means * (1 - means)
    else:
        means = np.exp(eta)
        scores, information = np.array([y - means, means]) / (1 + means / theta)
    covariance = np.linalg.inv(x.T * (weights * information) @ x)
    gradient = (weights * scores) @ x
    return np.sqrt(gradient @ covariance @ gradient), np.sqrt(covariance.diagonal())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("power", [0.5, 2])
@pytest.mark.parametrize("y", ["sold", "calls", "visits"])
def test_a_large_fit_of_the_wrong_form_is_at_the_maximum(y, power, seed):
    data = table(seed)
    weights = data.w.to_numpy() if seed else np.ones(N)
    fit = ff.glm(f"{y} ~ I(size^{power}) + g", data, weights="w" if seed else None)
    x = np.c_[np.ones(N), data["size"] ** power, data.g == "b", data.g == "c"]
    theta = None if y == "sold" else fit.fitted_family.theta
    distance, errors = by_the_definition(x, data[y].to_numpy(), weights, fit.estimates, theta)
    assert distance < 1e-3
    assert_allclose(fit.tidy().std_error, errors, rtol=3e-5)
    if theta is not None:
        counts, means = data[y].to_numpy(), np.exp(x @ fit.estimates)

        def score(at):
            gammas = special.digamma(counts + at) - special.digamma(at)
            return weights @ (gammas - np.log1p(means / at) + (means - counts) / (means + at))

        assert_allclose(theta, optimize.brentq(score, theta / 2, theta * 2), rtol=1e-5)


@pytest.mark.parametrize("y", ["sold", "visits"])
@pytest.mark.parametrize(("unit", "origin"), [(1e60, 0), (1e-60, 0), (1e-42, 0), (64, 1.7e9)])
def test_units_that_32_bits_cannot_hold_change_nothing(y, unit, origin):
    data = table(0)
    plain = ff.glm(f"{y} ~ size + g", data)
    other = ff.glm(f"{y} ~ size + g", data.assign(size=data["size"] * unit + origin))
    assert_allclose(other.fitted, plain.fitted, rtol=1e-4)
    assert_allclose(other.tidy().statistic[1:], plain.tidy().statistic[1:], rtol=2e-5)


@pytest.mark.parametrize("kind", ["str", "string", "object", "category"])
def test_text_labels_with_gaps_fit_as_their_numbers_do(kind):
    data = table(0).head(300)
    data["sold"] = data.sold.mask(data.index % 7 == 0)
    labels = data.sold.map({0: "no", 1: "yes"})
    fit = ff.glm("sold ~ size", data.assign(sold=labels.astype(kind).where(labels.notna())))
    assert fit.n == data.sold.count()
    assert_allclose(fit.update(". ~ . + g").coef, ff.glm("sold ~ size + g", data).coef)


def test_a_refit_of_another_response_finds_that_ones_labels():
    data = table(0).head(300)
    data = data.assign(
        said=data.sold.map({0: "no", 1: "yes"}), lived=np.where(data.w > 1, "a", "b")
    )
    assert ff.glm("said ~ size", data).update("lived ~ .").response.labels == ("a", "b")
