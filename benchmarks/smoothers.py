"""Time the smoothers beside scikit-misc's loess, and the curves behind the sliders."""

import tracemalloc
from functools import partial

import numpy as np
from skmisc.loess import loess as peer_loess
from statsmodels.gam.api import BSplines, GLMGam

import funcform as ff
from benchmarks.timing import report, seconds
from funcform.analysis.smoothing.curves import SortedRows

# The peer's band takes quadratic time and memory.
MOST_ROWS_FOR_PEER_BAND = 5000


def skewed_rows(n):
    rng = np.random.default_rng(n)
    x = rng.lognormal(size=n)
    return x, np.log1p(x) + rng.normal(0, 0.3, n)


def smooth(smoother, x, y, at):
    smoother(x, y).predict(at)


def loess_by_peer(x, y, at, with_band):
    model = peer_loess(x, y)
    model.fit()
    prediction = model.predict(at, stderror=with_band)
    if with_band:
        prediction.confidence()


def gam_by_peer(x, y, at):
    """The penalty is given, so the peer is spared the search that funcform makes."""
    splines = BSplines(x, df=10, degree=3)
    fit = GLMGam(y, np.ones((len(y), 1)), smoother=splines, alpha=1).fit()
    fit.get_prediction(np.ones((len(at), 1)), exog_smooth=at[:, None]).conf_int()


def time_smoothers(label, x, y, target=2):
    n, at = len(x), np.linspace(x.min(), x.max(), 80)
    what, ours = f"`loess` with band, {label}", seconds(partial(smooth, ff.loess, x, y, at))
    peers = {"scikit-misc, no band": False}
    if n <= MOST_ROWS_FOR_PEER_BAND:
        peers["scikit-misc, with band"] = True
    for peer, with_band in peers.items():
        report(what, n, ours, peer, seconds(partial(loess_by_peer, x, y, at, with_band)), target)

    what, ours = f"`gam` with band, {label}", seconds(partial(smooth, ff.gam, x, y, at))
    if n <= 1_000_000:
        report(what, n, ours, "statsmodels GLMGam", seconds(partial(gam_by_peer, x, y, at)))
    else:
        report(what, n, ours)


def time_sliders(label, x, y, groups):
    sort = partial(SortedRows, x, groups, int(groups.max()) + 1)
    rows = sort()
    report(f"Sort by level and x, {label}", len(x), seconds(sort))
    report(f"Curves for new axes, {label}", len(x), seconds(lambda: rows.pool(y, np.log).curves()))
    report(f"Curves for a new span, {label}", len(x), seconds(rows.pool(y, np.log).curves))


def show_growth():
    """Ten times the rows may cost 13 times the time, or as much more as the sort does."""
    ours, sort = [], []
    for n in (1_000_000, 10_000_000):
        x, y = skewed_rows(n)
        ours.append(seconds(partial(smooth, ff.loess, x, y, np.linspace(x.min(), x.max(), 80)), 3))
        sort.append(seconds(partial(sort_rows, x, y), 3))
    print(
        f"| `loess`, growth from 1M rows | {n:,} | {ours[1] / ours[0]:.0f}x "
        f"| NumPy, sorting the rows | {sort[1] / sort[0]:.0f}x | | no more than the sort |"
    )


def sort_rows(x, y):
    order = x.argsort()
    return x.take(order), y.take(order)


def show_memory(x, y):
    at = np.linspace(x.min(), x.max(), 80)
    for smoother in (ff.loess, ff.gam):
        tracemalloc.start()
        smooth(smoother, x, y, at)
        ratio = tracemalloc.get_traced_memory()[1] / (x.nbytes + y.nbytes)
        tracemalloc.stop()
        what = f"`{smoother.__name__}`, extra memory"
        print(f"| {what} | {len(x):,} | {ratio:.1f}x the columns | | | | at most 6x |")


def run():
    diamonds = ff.datasets.diamonds(clean=True)
    carat, log_price = diamonds["carat"].to_numpy(), np.log(diamonds["price"].to_numpy())
    time_smoothers("diamonds", np.log(carat), log_price, target=5)
    for n in (50, 1000, 50_000, 1_000_000, 10_000_000):
        time_smoothers("skewed x", *skewed_rows(n), target=3 if n == 1_000_000 else 2)

    time_sliders("diamonds by clarity", carat, log_price, diamonds["clarity"].cat.codes.to_numpy())
    x, y = skewed_rows(1_000_000)
    time_sliders("8 levels", x, y, np.random.default_rng(0).integers(8, size=len(x)))
    show_memory(x, y)
    show_growth()
