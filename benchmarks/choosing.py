"""Choosing a model, beside the statsmodels loops that it replaces."""

from functools import partial
from itertools import product

import numpy as np
import statsmodels.formula.api as smf

import funcform as ff
from benchmarks.tables import sales, wide
from benchmarks.timing import report, seconds
from funcform.formula.powers import LADDER

FOUR_CS = "log(price) ~ log(carat) + cut + color + clarity"
SHOPS = "log(price) ~ log(size) + age + kind + shop"


def ols(formula, table):
    return smf.ols(formula.replace("log(", "np.log("), table).fit()


def ladder_fits(table, x):
    for first, second in product(LADDER, repeat=2):
        y, raised = first.forward(table["price"].to_numpy()), second.forward(table[x].to_numpy())
        ols("y ~ x", {"y": y, "x": raised})


def ten_folds(formula, table):
    folds = np.random.default_rng(0).permutation(len(table)) % 10
    for fold in range(10):
        ols(formula, table[folds != fold]).predict(table[folds == fold])


def time_table(label, table, formula, x, factor, targets=(2, 2), with_peers=True):
    """Where the peer is many fits of one size, one is timed and multiplied."""
    fit, n_levels = ff.lm(formula, table), table[factor].nunique()
    one_fit = seconds(partial(ols, formula, table), 0.2) if with_peers else None

    def row(what, ours, peer, theirs, target=2):
        beside = (peer, theirs(), target) if with_peers else ()
        report(f"{what}, {label}", len(table), seconds(ours, 0.2), *beside)

    row(
        "find_powers", partial(ff.find_powers, f"price ~ {x}", table),
        "81 smf.ols fits", partial(seconds, partial(ladder_fits, table, x), 0), targets[0],
    )  # fmt: skip
    row(
        "compare", partial(ff.compare, formula, table),
        "ten smf.ols folds", partial(seconds, partial(ten_folds, formula, table), 0), targets[1],
    )  # fmt: skip
    row(
        "merge_path", partial(ff.merge_path, fit, factor),
        f"one smf.ols fit x {n_levels - 1} steps", lambda: one_fit * (n_levels - 1),
    )  # fmt: skip
    row(
        "find_shape", lambda: ff.find_shape(fit, x).table,
        "one smf.ols fit x 8", lambda: one_fit * 8,
    )  # fmt: skip
    row(
        "suggest and its forms", lambda: ff.suggest(table, "price").forms,
        "one smf.ols fit x 90", lambda: one_fit * 90, 1,
    )  # fmt: skip
    row(
        "suggest", partial(ff.suggest, table, "price"),
        "one smf.ols fit x 40", lambda: one_fit * 40, 1,
    )  # fmt: skip


def time_wide(n_rows):
    table = wide(n_rows)
    ours = seconds(partial(ff.rank_predictors, ff.lm("y ~ x0", table)), 0.2)
    theirs = 199 * seconds(partial(ols, "y ~ x0 + x1", table[["y", "x0", "x1"]]), 0.2)
    report("rank_predictors, 200 columns", n_rows, ours, "one smf.ols fit x 199", theirs)
    if n_rows <= 50_000:
        report("suggest, 200 columns", n_rows, seconds(partial(ff.suggest, table, "y"), 0.2))


def run():
    time_table("diamonds", ff.datasets.diamonds(clean=True), FOUR_CS, "carat", "color", (20, 5))
    for n_rows in (50, 50_000, 1_000_000):
        # The peer's loops would take minutes on the largest table.
        time_table("sales", sales(n_rows), SHOPS, "size", "shop", with_peers=n_rows <= 50_000)
        time_wide(n_rows)
