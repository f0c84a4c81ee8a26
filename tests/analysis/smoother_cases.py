"""The rows that tests/reference/topics/smoothers.R gives to R, and loess by its definition."""

from functools import cache
from itertools import accumulate

import numpy as np
from scipy.special import ndtri

MODULUS = 2**31 - 1


@cache
def uniform(n, seed):
    states = accumulate(range(n + 2), lambda state, _: state * 48271 % MODULUS, initial=seed)
    return np.array(list(states)[3:]) / MODULUS


def make_rows(shape, n, noise=0.3, weights="none", **_settings):
    u, v = uniform(n, 11), uniform(n, 564738291)
    x = {
        "even": u,
        "skewed": np.exp(1.5 * ndtri(u)),
        "tied": np.floor(16 * u**2),
        "mostly_zero": np.maximum(u - 0.6, 0),
        "outliers": np.r_[60, -25, ndtri(u[2:])],
        "clusters": ndtri(u) + 30 * (uniform(n, 192837465) < 0.3),
        "timestamps": 1.7e9 + 3600 * u,
    }[shape]
    w = {
        "none": None,
        "mild": 0.2 + v,
        "wild": np.exp(2.5 * ndtri(v)),
        "zeros": np.maximum(v - 0.2, 0),
    }[weights]
    rank = np.sort(x).searchsorted(x) + 1
    return x, np.sin(5 * rank / n) + noise * ndtri(uniform(n, 918273645)), w


def case_name(expected):
    return "-".join(map(str, expected["case"].values()))


def loess_operator(x, at, span, degree, weights):
    """The matrix that takes y to the fit at `at`, from one least-squares solve a target."""
    rows = []
    for target in at:
        distance = np.abs(x - target)
        radius = np.sort(distance)[int(len(x) * span + 1e-5) - 1]
        root = np.sqrt(weights * np.maximum(1 - (distance / radius) ** 3, 0) ** 3)
        design = np.vander((x - target) / radius, degree + 1, increasing=True)
        rows.append(np.linalg.pinv(root[:, None] * design)[0] * root)
    return np.array(rows)
