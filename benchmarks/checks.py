"""Time the checks and adjusting beside the statsmodels fits that would answer the same."""

from functools import partial

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

import funcform as ff
from benchmarks.timing import report, seconds
from funcform.analysis.checking.adjustment import adjust
from funcform.analysis.checking.merge_cost import merge_cost
from funcform.analysis.choosing.plausible import plausible_terms
from funcform.analysis.columns.profile import profile_columns


def _table(n: int, n_levels: int, n_others: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x, level = rng.lognormal(size=n).round(2), rng.integers(n_levels, size=n)
    others = {f"z{i}": rng.lognormal(size=n) for i in range(n_others)}
    y = x + level / n_levels + others.get("z0", 0) + rng.normal(size=n)
    return pd.DataFrame({"y": y, "x": x, "g": pd.Series(level).map("g{}".format)} | others)


def _peer(data: pd.DataFrame, *formulas: str) -> float:
    return seconds(lambda: [smf.ols(formula, data).fit() for formula in formulas])


def _checks(n: int, n_levels: int, with_peer: bool = True) -> None:
    data = _table(n, n_levels)
    fit = ff.lm("y ~ x + g", data)
    nested = "y ~ x", "y ~ x + g", "y ~ x * g", "y ~ (x + I(x**2)) * g"
    for name, call, formulas in [
        ("check_factor", partial(ff.check_factor, fit, "g", "x"), nested),
        ("check_continuous", partial(ff.check_continuous, fit, "x"), ["y ~ x + I(x**2) + g"]),
    ]:
        peer = ("smf.ols, the nested fits", _peer(data, *formulas)) if with_peer else ()
        report(f"`{name}`, {n_levels} levels", n, seconds(call), *peer)


def _diamonds() -> None:
    data = ff.datasets.diamonds(clean=True)
    base, n = ff.lm("log(price) ~ log(carat) + color", data), len(data)
    terms = plausible_terms(base, "carat", "color")
    full = adjust(base, terms, "carat", "color").fit
    peer = "smf.ols", _peer(data, "np.log(price) ~ np.log(carat) + color + cut + clarity")
    report("`check_factor`, diamonds", n, seconds(lambda: ff.check_factor(full, "color", "carat")))
    report("`plausible_terms`", n, seconds(lambda: plausible_terms(base, "carat", "color")))
    report("`adjust`", n, seconds(lambda: adjust(base, terms, "carat", "color")), *peer)
    report("`merge_cost`", n, seconds(lambda: merge_cost(full, "color", {"DE": ["D", "E"]})), *peer)


def run() -> None:
    _diamonds()
    _checks(50, 2)
    _checks(50_000, 5)
    _checks(1_000_000, 5)
    _checks(1_000_000, 100, with_peer=False)
    wide = _table(50_000, 5, 200)
    base, peer = ff.lm("y ~ x + g", wide), seconds(lambda: (wide.describe(), wide.nunique()))
    report(
        "`plausible_terms`, 200 columns", base.n, seconds(lambda: plausible_terms(base, "x", "g"))
    )
    ours = seconds(lambda: profile_columns(wide))
    report("`profile_columns`, 200 columns", base.n, ours, "pandas describe and nunique", peer)
