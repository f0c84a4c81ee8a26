"""How often findings appear when nothing is wrong, and when something is.

Run with: python -m benchmarks.finding_rates [samples]
"""

import sys

import numpy as np
import pandas as pd
from scipy import signal

import funcform as ff
from funcform.model.errors_choice import Errors
from funcform.views.linked_rows import relate
from funcform.views.view import View
from funcform.views.workspace import Workspace

KINDS = ("influence", "clusters", "serial", "collinear")
ERRORS = {
    "normal": lambda rng, x: rng.normal(size=len(x)),
    "heavy-tailed": lambda rng, x: rng.standard_t(5, len(x)),
    "skewed": lambda rng, x: rng.exponential(size=len(x)),
    "widening": lambda rng, x: rng.normal(0, x),
}


def other_columns(rng, n, count):
    """Columns that have nothing to do with the response, of each sort that could be blamed."""
    makers = [
        lambda: np.arange(n),
        lambda: rng.integers(n // 5, size=n),
        lambda: pd.Categorical.from_codes(rng.integers(4, size=n), list("abcd")),
        lambda: np.arange(n) // 3,
        lambda: rng.normal(size=n),
        lambda: rng.random(n) < 0.2,
        lambda: rng.poisson(30, n),
    ]
    names = ["day", *(f"c{index}" for index in range(1, count))][:count]
    return {name: makers[index % len(makers)]() for index, name in enumerate(names)}


def sound(rng, n, n_others, n_slopes=1, errors="normal"):
    x, more = rng.lognormal(1, 0.5, n), {f"z{i}": rng.normal(size=n) for i in range(n_slopes - 1)}
    table = {"y": x + ERRORS[errors](rng, x), "x": x, **more, **other_columns(rng, n, n_others)}
    kinds = {finding.kind for finding in ff.lm(" + ".join(["y ~ x", *more]), table).find(*KINDS)}
    return {"any": bool(kinds)} | {kind: kind in kinds for kind in KINDS[:3]}


def masked(rng, n, off, far, n_slopes=1):
    """5% of the rows lie together, `far` standard deviations out in x and `off` below the line."""
    count, x = n // 20, rng.normal(size=(n, n_slopes))
    x[:count] = x[0] + rng.normal(0, 0.1, (count, n_slopes))
    x[:count, 0] += far - x[0, 0]
    y = x.sum(axis=1) + rng.normal(size=n)
    y[:count] = x[:count].sum(axis=1) - off + rng.normal(0, 0.3, count)
    found = ff.lm("y ~ .", pd.DataFrame(x).add_prefix("x").assign(y=y)).find("influence")
    rows = set(found[0].rows) if found else set()
    return {"named": rows >= set(range(count)), "and no other": rows == set(range(count))}


def grouped(rng, n_others, labels):
    """30 groups of 10, 15 of them treated, with half the variance between groups."""
    group = np.repeat(np.arange(30), 10)
    treated = (group < 15).astype(float)
    y = treated + rng.normal(size=30)[group] + rng.normal(size=300)
    table = {"y": y, "treated": treated, "site": group.astype(labels)}
    fit = ff.lm("y ~ treated", table | other_columns(rng, 300, n_others))
    named = any(f.column == "site" and f.cure.cluster for f in fit.find("clusters"))
    return outcome(fit, named, cluster="site")


def series(rng, is_trend):
    """AR(1) errors of 0.7 on 200 rows."""
    errors = signal.lfilter([1], [1, -0.7], rng.normal(size=250))[50:]
    x = np.arange(200) / 100 if is_trend else rng.normal(size=200)
    fit = ff.lm("y ~ x", {"y": x + errors, "x": x, "year": np.arange(1801, 2001)})
    return outcome(fit, bool(fit.find("serial")), vcov="HAC")


def bands(rng, n_groups, size, x_varies):
    """How much of a sine the smooth's band holds, with half the variance between groups."""
    group = np.repeat(np.arange(n_groups), size)
    x = rng.uniform(0, 3, len(group)) if x_varies else rng.uniform(0, 3, n_groups)[group]
    y = np.sin(x) + rng.normal(size=n_groups)[group] + rng.normal(size=len(group))
    space, shares = Workspace({"x": x, "y": y, "group": group}), {}
    for name, cluster in ("plain band covers", None), ("clustered band covers", "group"):
        curve = relate(space, View("x", "y", errors=Errors.read(cluster=cluster))).groups[0].curve
        at = ~np.isnan(curve.fit)
        shares[name] = np.mean(
            ((curve.lower < np.sin(curve.x)) & (np.sin(curve.x) < curve.upper))[at]
        )
    return shares


def outcome(fit, is_found, **advice):
    """The true slope is 1. A user who heeds the finding takes its errors only when it appears."""

    def covers(**errors):
        slope = fit.tidy(**errors).iloc[1]
        return slope.conf_low <= 1 <= slope.conf_high

    advised = covers(**advice) if is_found else covers()
    return {"found": is_found, "classical covers": covers(), "advised covers": advised}


def show(truth, n_samples, draw, *settings):
    rng = np.random.default_rng(0)
    shares = pd.DataFrame([draw(rng, *settings) for _ in range(n_samples)]).mean()
    rates = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
    print(f"| {truth} | {n_samples:,} | {rates} |", flush=True)


def run(n_samples=1000):
    print("| Truth | Samples | Rates |\n|---|---|---|")
    for n, share in (20, 1), (50, 1), (200, 1), (2_000, 2), (50_000, 5), (1_000_000, 50):
        for n_others, n_slopes in (0, 1), (20, 1), (20, 5):
            truth = f"Sound; {n:,} rows, {n_slopes} slopes, {n_others} other columns"
            show(truth, n_samples // share, sound, n, n_others, n_slopes)
    for errors in list(ERRORS)[1:]:
        for n in 50, 200, 2_000:
            show(
                f"{errors.capitalize()} errors; {n:,} rows", n_samples // 2, sound, n, 20, 1, errors
            )
    for case in (60, 6, 4), (60, 8, 4), (60, 10, 8), (60, 15, 10), (60, 10, 6, 4), (5_000, 10, 6):
        show(f"Masked rows; (rows, off, far, slopes) = {case}", n_samples, masked, *case)
    for case in (0, str), (0, int), (20, int):
        show(
            f"Groups; {case[0]} other columns, {case[1].__name__} labels", n_samples, grouped, *case
        )
    for is_trend in True, False:
        show(f"AR(1); x {'a trend' if is_trend else 'random'}", n_samples, series, is_trend)
    for case in (30, 10, True), (30, 10, False), (12, 10, True), (100, 5, False):
        show(
            f"Smooths; (groups, rows each, x varies within) = {case}", n_samples // 4, bands, *case
        )


if __name__ == "__main__":
    run(*map(int, sys.argv[1:]))
