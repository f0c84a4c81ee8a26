"""Time `glm` beside glum and statsmodels."""

from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from glum import GeneralizedLinearRegressor

import funcform as ff
from benchmarks.tables import text_column
from benchmarks.timing import report, seconds

MOST_ROWS_FOR_STATSMODELS = 200_000


def outcomes(n_rows, n_numbers, n_levels, seed=0):
    """sold (a quarter yes) and visits, from correlated numbers and some factors."""
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=(n_numbers, n_rows)) + 0.5 * rng.normal(size=n_rows)
    table = pd.DataFrame({f"x{i}": column for i, column in enumerate(numbers)})
    eta = rng.normal(size=n_numbers) @ numbers / np.sqrt(n_numbers) - 1.3
    for i, count in enumerate(n_levels):
        text, codes = text_column(rng, n_rows, count, "level")
        table[f"g{i}"] = pd.Categorical(text)
        eta += rng.normal(0, 0.3, count)[codes]
    sold = (rng.random(n_rows) < 1 / (1 + np.exp(-eta))).astype(int)
    return table.assign(sold=sold, visits=rng.poisson(np.exp(1 + eta / 2)))


def time_fit(label, table, response="sold", family="binomial"):
    """glum is given its columns ready, and finds no standard errors."""
    n_rows, columns = len(table), list(table.columns[:-2])
    formula, x = f"{response} ~ {' + '.join(columns)}", table[columns]
    ours, what = seconds(lambda: ff.glm(formula, table, family)), f"glm, {family}, {label}"
    if n_rows > 50:
        peer = GeneralizedLinearRegressor(family=family, alpha=0, drop_first=True)
        theirs = seconds(partial(peer.fit, x, table[response]))
        report(what, n_rows, ours, "glum", theirs, 3 if n_rows > 50_000 else 1.5)
    if n_rows <= MOST_ROWS_FOR_STATSMODELS:
        kind = sm.families.Binomial() if family == "binomial" else sm.families.Poisson()
        theirs = seconds(lambda: smf.glm(formula, table, family=kind).fit())
        report(what, n_rows, ours, "smf.glm", theirs, 10 if n_rows > 50 else 1)


def run():
    time_fit("3 coefficients", outcomes(50, 2, ()))
    for n_rows in (50_000, 1_000_000):
        mixed = outcomes(n_rows, 8, (5, 10, 20))
        time_fit("41 coefficients, of 8 numbers and 3 factors", mixed)
        time_fit("41 coefficients, of 40 numbers", outcomes(n_rows, 40, ()))
        time_fit("41 coefficients, of 8 numbers and 3 factors", mixed, "visits", "poisson")
