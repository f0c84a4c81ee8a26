"""Time fits and what follows from them, each beside its fastest peer."""

import subprocess
import sys
import tracemalloc
from copy import copy
from dataclasses import replace
from functools import partial

import formulaic
import numpy as np
import statsmodels.api as sm
import statsmodels.formula.api as smf

import funcform as ff
from benchmarks.tables import sales, wide, with_other_columns
from benchmarks.timing import note, report, seconds

SIZES = (50, 50_000, 1_000_000)
HUGE = 10_000_000
FEW_LEVELS = "log(price) ~ log(size) + age + kind"
MANY_LEVELS = FEW_LEVELS + " + shop"
# The peers hold the whole design several times over, which past this takes many gigabytes.
MOST_CELLS_FOR_PEER = 120_000_000


def summarised(formula, data):
    return repr(ff.lm(formula, data).summary())


def peer_fit(formula, data):
    return smf.ols(formula.replace("log(", "np.log("), data).fit()


def fresh(fit):
    """The fit with nothing cached, as it is when a user first asks."""
    again = copy(fit)
    again._solution, again._covariances = replace(fit._solution), {}
    return again


def beside(what, n_rows, ours, peer="", theirs=None, target=2):
    report(what, n_rows, seconds(ours, 0.5), peer, theirs and seconds(theirs, 0.5), target)


def time_fits(n_rows):
    data = sales(n_rows)
    cases = [("5 levels", FEW_LEVELS, data, 7), ("many levels", MANY_LEVELS, data, 106)]
    if 1000 < n_rows < HUGE:
        table = wide(n_rows)
        cases.append(("200 columns", "y ~ " + " + ".join(table.columns[:-1]), table, 201))
    if n_rows < HUGE:
        cases.append(("20 other columns", FEW_LEVELS, with_other_columns(data, 20), 7))
        cases.append(("one slope", "price ~ size", data[["price", "size"]], 2))
    target = 5 if n_rows > 50 else 1
    for label, formula, table, width in cases:
        peer = ("smf.ols", lambda f=formula, t=table: str(peer_fit(f, t).summary()))
        if n_rows * width > MOST_CELLS_FOR_PEER:
            peer = ()
        ours = partial(summarised, formula, table)
        beside(f"lm and summary, {label}", n_rows, ours, *peer, target=target)
    if 1000 < n_rows < HUGE:
        design = partial(formulaic.model_matrix, MANY_LEVELS, data, output="numpy")
        ours = partial(ff.lm, MANY_LEVELS, data)
        beside("lm, 100 levels", n_rows, ours, "formulaic, the design alone", design)


def time_results(n_rows):
    data = sales(n_rows).dropna()
    fit, peer = ff.lm(FEW_LEVELS, data), peer_fit(FEW_LEVELS, data)

    def peer_again():
        return type(peer._results)(peer.model, peer._results.params, peer.normalized_cov_params)

    def influence():
        measures = peer_again().get_influence()
        return measures.resid_studentized_internal, measures.cooks_distance

    pairs = {
        "predict, with intervals": (
            lambda: fresh(fit).predict(data, "prediction"),
            lambda: peer.get_prediction(data).conf_int(obs=True),
        ),
        "vcov, HC3": (lambda: fresh(fit).vcov("HC3"), lambda: peer_again().cov_HC3),
        "vcov, clustered": (
            lambda: fresh(fit).covariance(cluster="shop"),
            lambda: peer.get_robustcov_results("cluster", groups=data.shop.factorize()[0]),
        ),
        "augment": (lambda: fresh(fit).augment(), influence),
        "anova": (lambda: ff.anova(fresh(fit)), lambda: sm.stats.anova_lm(peer, typ=2)),
    }
    for what, (ours, theirs) in pairs.items():
        beside(what, n_rows, ours, "statsmodels", theirs)
    beside("effects", n_rows, lambda: fresh(fit).effects())
    beside("equation", n_rows, lambda: fresh(fit).equation())


def time_robust(n_rows):
    data = sales(n_rows).dropna()
    # statsmodels' own MM fit takes seconds on 5,000 rows. Its M fit is an easier job.
    m_fit = partial(smf.rlm, FEW_LEVELS.replace("log(", "np.log("), data)
    beside("rlm", n_rows, lambda: ff.rlm(FEW_LEVELS, data), "smf.rlm", lambda: m_fit().fit())
    curved = "log(price) ~ ns(size, 5) + hinge(age, 12) + cycle(age, 7, 2)"
    spline = "np.log(price) ~ 0 + cr(size, 6) + np.maximum(age - 12, 0) + np.sin(age) + np.cos(age)"
    beside(
        "lm with ns, hinge and cycle",
        n_rows,
        partial(ff.lm, curved, data),
        "smf.ols",
        lambda: smf.ols(spline, data).fit(),
    )
    series = ff.lm(FEW_LEVELS, data.assign(day=np.arange(len(data))))
    peer = peer_fit(FEW_LEVELS, data)
    lags = int(4 * (n_rows / 100) ** (2 / 9))

    def theirs():
        return peer.get_robustcov_results("HAC", maxlags=lags).cov_params()

    beside("vcov, HAC", n_rows, lambda: fresh(series).covariance("HAC"), "statsmodels", theirs)


def time_bootstrap(label, fit, n, target):
    """The peer's time is that of a few of its fits, scaled up to `n`."""
    x, rng = np.ascontiguousarray(fit.matrix.dense().T), np.random.default_rng(0)

    def one_fit():
        rows = rng.integers(fit.n, size=fit.n)
        return sm.OLS(fit.y[rows], x[rows]).fit().params

    ours = seconds(lambda: ff.bootstrap(fit, n, progress=lambda share: None))
    report(f"bootstrap, {label}, n={n}", fit.n, ours, "sm.OLS, each", n * seconds(one_fit), target)


def time_verbs(n_rows):
    data = sales(n_rows)
    shop, merged = data.shop, {"first": ["shop 0", "shop 1"]}

    def ordered(levels):
        return shop.astype("category").cat.reorder_categories(levels)

    def reversed_by_pandas():
        factor = shop.astype("category")
        return factor.cat.reorder_categories(factor.cat.categories[::-1])

    levels = sorted(shop.unique(), key=lambda level: level != "shop 1")
    pairs = {
        "fct_rev": (lambda: ff.fct_rev(shop), reversed_by_pandas),
        "fct_relevel": (lambda: ff.fct_relevel(shop, "shop 1"), lambda: ordered(levels)),
        "fct_reorder": (
            lambda: ff.fct_reorder(shop, data.price),
            lambda: ordered(data.price.groupby(shop).median().sort_values().index),
        ),
        "fct_collapse": (
            lambda: ff.fct_collapse(shop, merged),
            lambda: shop.mask(shop.isin(merged["first"]), "first").astype("category"),
        ),
        "fct_lump": (
            lambda: ff.fct_lump(shop, 3),
            lambda: shop.where(shop.isin(shop.value_counts().index[:3]), "_").astype("category"),
        ),
    }
    for what, (ours, theirs) in pairs.items():
        beside(f"{what}, from text", n_rows, ours, "pandas", theirs)


def time_import():
    def importing(module):
        return partial(subprocess.run, [sys.executable, "-c", f"import {module}"], check=True)

    beside("import funcform", 0, importing("funcform"), "import pandas", importing("pandas"), 0.77)


def show_growth_and_memory(sizes):
    for n_rows in sizes:
        data = sales(n_rows)
        for label, formula in ("5 levels", FEW_LEVELS), ("100 levels", MANY_LEVELS):
            whole, tenth = (
                seconds(partial(summarised, formula, rows)) for rows in (data, data[: n_rows // 10])
            )
            tracemalloc.start()
            coefficients = ff.lm(formula, data).summary().coefficients
            share = tracemalloc.get_traced_memory()[1] / (8 * n_rows * len(coefficients))
            tracemalloc.stop()
            note(
                f"`lm` and `summary`, {label}, {n_rows:,} rows: {whole / tenth:.1f}x the time of a "
                f"tenth of the rows; extra memory {share:.2f}x the design"
            )


def run():
    for n_rows in SIZES:
        time_fits(n_rows)
        time_results(n_rows)
        time_robust(n_rows)
        time_verbs(n_rows)
    time_fits(HUGE)
    four_cs = "log(price) ~ log(carat) + cut + color + clarity"
    time_bootstrap("cars", ff.lm("dist ~ speed", ff.datasets.cars()), 1000, 40)
    time_bootstrap("four Cs", ff.lm(four_cs, ff.datasets.diamonds(clean=True)), 500, 10)
    time_bootstrap("5 levels", ff.lm(FEW_LEVELS, sales(SIZES[-1])), 20, 2)
    time_import()
    show_growth_and_memory([SIZES[-1], HUGE])
