"""How often `suggest` finds a known truth: python -m benchmarks.suggestion_rates"""

import numpy as np
import pandas as pd

import funcform as ff
from funcform.formula.powers import LADDER, Power

N_NOISE = 5
RESPONSE_POWERS = (1, 0, 0.5, -1, 1 / 3)


def noise_columns(rng, n_rows):
    """Signed, positive and categorical columns that tell nothing."""
    columns = {f"n{i}": rng.normal(size=n_rows) for i in range(2)}
    columns |= {f"n{i}": rng.lognormal(0, 0.5, n_rows) for i in range(2, N_NOISE - 1)}
    return columns | {"nf": rng.choice(list("pqrs"), n_rows)}


def known_truth(seed, n_rows=2000):
    """A table with two or three correlated terms on random rungs, and its powers and predictors."""
    rng = np.random.default_rng(seed)
    shared, columns, powers, total = rng.normal(size=n_rows), noise_columns(rng, n_rows), {}, 0
    for name in ("a", "b", "c")[: rng.integers(2, 4)]:
        power = LADDER[rng.integers(len(LADDER))]
        spread = np.tanh(0.3 * shared + 0.7 * rng.normal(size=n_rows))
        columns[name], powers[name] = 3 * np.exp(1.3 * spread), power.exponent
        term = power.forward(columns[name])
        total = total + rng.choice([-1, 1]) * rng.uniform(0.7, 1.3) * term / term.std()
    predictors = set(powers)
    if rng.random() < 0.5:
        codes = rng.integers(0, 3, n_rows)
        columns["g"], total = np.array(list("uvw"))[codes], total + 0.6 * codes
        predictors.add("g")
    total = total + rng.normal(0, 0.3, n_rows)
    powers["y"] = RESPONSE_POWERS[rng.integers(len(RESPONSE_POWERS))]
    columns["y"] = Power(powers["y"]).inverse(0.5 + 4 * (total - total.min()) / np.ptp(total))
    return pd.DataFrame(columns), powers, predictors


def recovers(seed):
    table, powers, predictors = known_truth(seed)
    found = ff.suggest(table, "y")
    return found.powers == powers and set(found.parsed.predictors) == predictors


def stays_empty(seed, n_rows):
    rng = np.random.default_rng(seed)
    y = rng.lognormal(size=n_rows) if seed % 2 else rng.normal(size=n_rows)
    return not ff.suggest(pd.DataFrame(noise_columns(rng, n_rows) | {"y": y}), "y").parsed.terms


def _bump(x, at):
    return np.exp(-((x - at) ** 2))


SHAPES = {
    "none": lambda x, at: 0 * x,
    "line": lambda x, at: 0.3 * x,
    "hinge": lambda x, at: 1.2 * np.maximum(x - at, 0) - 0.3 * x,
    "step": lambda x, at: 0.1 * x + 2 * (x >= at),
    "spline": lambda x, at: 3 * _bump(x, 1.5 + at / 4) + 2 * _bump(x, 7.5),
}


def names_shape(seed, kind, n_rows=600):
    """Whether find_shape names the truth, beside another term and with noise of sd 1."""
    rng = np.random.default_rng(seed)
    x, z = rng.uniform(0, 10, n_rows), rng.normal(size=n_rows)
    y = SHAPES[kind](x, rng.uniform(3, 7)) + z + rng.normal(size=n_rows)
    return ff.find_shape(ff.lm("y ~ z", {"x": x, "z": z, "y": y}), "x").shape == kind


if __name__ == "__main__":
    seeds = range(1000, 1500)
    print(f"The true form, 2,000 rows: {np.mean([recovers(seed) for seed in seeds]):.1%}")
    for n_rows in (30, 100, 2000):
        share = np.mean([stays_empty(seed, n_rows) for seed in seeds])
        print(f"No predictor on pure noise, {n_rows:,} rows: {share:.1%}")
    for kind in SHAPES:
        print(f"The shape {kind!r}, 600 rows: {np.mean([names_shape(s, kind) for s in seeds]):.1%}")
