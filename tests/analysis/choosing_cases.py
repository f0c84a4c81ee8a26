"""A table for the model-choosing tests: weights with zeros, gaps, codes and a thin level."""

import numpy as np
import pandas as pd


def awkward(n=300):
    rng = np.random.default_rng(0)
    x, z, codes = rng.lognormal(0, 0.6, n), rng.normal(size=n), rng.integers(0, 4, n)
    group = np.array(list("abcd"), dtype=object)[codes]
    group[1] = "thin"
    y = np.exp(np.log(x) + 0.3 * z + 0.5 * (codes > 1) + rng.normal(0, 0.2, n))
    table = pd.DataFrame({"y": y, "x": x, "z": z, "g": group, "code": codes})
    return table.assign(
        w=np.where(np.arange(n) % 10, rng.uniform(0.5, 2, n), 0),
        gappy=table["z"].where(rng.random(n) > 0.2),
        sparse=table["g"].where(rng.random(n) > 0.6),
    )


def many_levels():
    """150 levels of g, some with one row, as the first has. Each lies in one region."""
    rng = np.random.default_rng(0)
    codes = np.r_[np.arange(150), rng.integers(5, 150, 500)]
    x = rng.normal(50, size=len(codes))
    return pd.DataFrame(
        {
            "y": x + rng.normal(size=150)[codes] + rng.normal(size=len(codes)),
            "x": x,
            "g": [f"g{code:03}" for code in codes],
            "h": rng.choice(["p", "q"], len(codes)),
            "region": [f"r{code % 7}" for code in codes],
            "w": rng.uniform(0.5, 2, len(codes)),
        }
    )
