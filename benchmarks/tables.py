"""Tables as users bring them: skewed and tied numbers, plain text, gaps, and many columns."""

import numpy as np
import pandas as pd


def text_column(rng, n_rows, n_levels, prefix):
    """Text that is not yet categorical, with some levels far commoner than others."""
    shares = 1 / np.arange(3, n_levels + 3)
    codes = rng.choice(n_levels, n_rows, p=shares / shares.sum())
    names = pd.Series([f"{prefix} {index}" for index in range(n_levels)], dtype="str")
    return names.array.take(codes), codes


def sales(n_rows, seed=0):
    """price, from size (skewed), age (tied, 2% missing), kind (5 levels) and shop (up to 100)."""
    rng = np.random.default_rng(seed)
    size, age = rng.lognormal(0, 0.7, n_rows), rng.poisson(12, n_rows).astype(float)
    kind, kinds = text_column(rng, n_rows, 5, "kind")
    shop, shops = text_column(rng, n_rows, min(100, n_rows // 10), "shop")
    noise = rng.normal(0, 0.2 + 0.05 * size)
    price = np.exp(5 + 1.3 * np.log(size) - 0.02 * age + 0.1 * kinds + 0.2 * np.sin(shops) + noise)
    age[rng.random(n_rows) < 0.02] = np.nan
    return pd.DataFrame({"price": price, "size": size, "age": age, "kind": kind, "shop": shop})


def with_outcomes(table, seed=0):
    """Sales with sold (yes or no) and visits (a count) in the place of their price."""
    rng, eta = np.random.default_rng(seed), np.log(table["price"]) - 5
    sold = np.where(rng.random(len(table)) < 1 / (1 + np.exp(-eta)), "yes", "no")
    visits = rng.negative_binomial(3, 3 / (3 + np.exp(1 + eta / 2)))
    return table.drop(columns="price").assign(sold=sold, visits=visits)


def with_other_columns(table, count, seed=0):
    """More columns of no interest: numbers, counts, a few levels and many, in turn."""
    rng, n_rows = np.random.default_rng(seed), len(table)
    makers = [
        lambda: rng.normal(size=n_rows),
        lambda: rng.poisson(20, n_rows),
        lambda: text_column(rng, n_rows, 4, "sort")[0],
        lambda: text_column(rng, n_rows, min(n_rows // 5, 5_000), "place")[0],
    ]
    return table.assign(**{f"other{index}": makers[index % 4]() for index in range(count)})


def wide(n_rows, n_columns=200, seed=0):
    """y, and correlated columns x0, x1, ... of which the first five matter."""
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=(n_columns, n_rows))
    columns += rng.normal(size=n_rows)
    table = pd.DataFrame(columns.T, columns=[f"x{i}" for i in range(n_columns)], copy=False)
    return table.assign(y=columns[:5].sum(axis=0) + rng.normal(size=n_rows))


def wide_text(n_rows, n_columns, seed=0):
    """y, and text columns x0, x1, ... of 2 to 8 levels, of which the first three matter."""
    rng = np.random.default_rng(seed)
    columns = [text_column(rng, n_rows, 2 + i % 7, "level") for i in range(n_columns)]
    table = pd.DataFrame({f"x{i}": text for i, (text, _) in enumerate(columns)})
    return table.assign(y=sum(codes for _, codes in columns[:3]) + rng.normal(size=n_rows))


def many_levels(n_levels, seed=0):
    """y, from a number x and a factor g with ten rows for each level."""
    rng = np.random.default_rng(seed)
    codes = rng.permutation(10 * n_levels) % n_levels
    x, noise = rng.normal(size=(2, len(codes)))
    y = x + rng.normal(size=n_levels)[codes] + noise
    return pd.DataFrame({"y": y, "x": x, "g": [f"level {code}" for code in codes]})
