"""Time `glm`, and what follows from its fits, beside glum and statsmodels."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from glum import GeneralizedLinearRegressor

import funcform as ff
from benchmarks.tables import sales, text_column, with_outcomes
from benchmarks.timing import report, seconds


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
    if n_rows <= 50_000 or family == "binomial":
        kind = sm.families.Binomial() if family == "binomial" else sm.families.Poisson()
        theirs = seconds(lambda: smf.glm(formula, table, family=kind).fit())
        report(what, n_rows, ours, "smf.glm", theirs, 10 if n_rows > 50 else 1)


def time_results(n_rows, response):
    """Where the peer would be many fits of one size, one is timed and multiplied."""
    table, terms = with_outcomes(sales(n_rows)).dropna(), "log(size) + age + kind"
    fit = ff.glm(formula := f"{response} ~ {terms}", table)
    coded = table.assign(sold=(table.sold == "yes").astype(int))
    family = (
        sm.families.Binomial() if response == "sold" else sm.families.NegativeBinomial(alpha=1 / 3)
    )
    peer = smf.glm(formula.replace("log(", "np.log("), coded, family=family)
    one_fit = seconds(lambda: smf.glm(peer.formula, coded, family=family).fit(), 0)
    ours = seconds(lambda: repr(ff.glm(formula, table).summary()), 0.3)
    theirs = seconds(lambda: str(smf.glm(peer.formula, coded, family=family).fit().summary()), 0)
    report(f"glm and summary, {fit.family}", n_rows, ours, "smf.glm", theirs)
    for what, call, n_fits in [
        ("anova", partial(ff.anova, fit), 3),
        ("check_factor", partial(ff.check_factor, fit, "kind", "size"), 4),
        ("find_shape", partial(ff.find_shape, fit, "size"), 8),
        ("rank_predictors", partial(ff.rank_predictors, fit, ["shop"]), 1),
        ("merge_path", partial(ff.merge_path, fit, "kind"), 4),
        ("compare", partial(ff.compare, fit), 10),
        ("bootstrap, n=20", partial(ff.bootstrap, fit, 20), 20),
        ("suggest", partial(ff.suggest, table, response, ["size", "age", "kind", "shop"]), 40),
    ]:
        with warnings.catch_warnings(action="ignore"):
            ours = seconds(call, 0.3)
        report(f"{what}, {fit.family}", n_rows, ours, f"smf.glm x {n_fits}", n_fits * one_fit)
    new = table.head(1000)
    report(f"predict, {fit.family}", n_rows, seconds(lambda: fit.predict(new, "confidence")))
    report(f"effects, {fit.family}", n_rows, seconds(fit.effects))


def run():
    for n_rows in (50, 50_000, 1_000_000):
        for response in ("sold", "visits"):
            time_results(n_rows, response)
    time_fit("3 coefficients", outcomes(50, 2, ()))
    for n_rows in (50_000, 1_000_000):
        mixed = outcomes(n_rows, 8, (5, 10, 20))
        time_fit("41 coefficients, of 8 numbers and 3 factors", mixed)
        time_fit("41 coefficients, of 40 numbers", outcomes(n_rows, 40, ()))
        time_fit("41 coefficients, of 8 numbers and 3 factors", mixed, "visits", "poisson")
