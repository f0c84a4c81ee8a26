"""How often the notice of unequal variance appears, and how well the region it leads to covers.

A user who heeds the notice takes the HC3 region when it appears, and the classical one otherwise.
Run with: python -m benchmarks.notice_rates [samples]
"""

import sys

import numpy as np
import pandas as pd

import funcform as ff
from funcform.analysis.regions.ellipse import find_region

PREDICTORS = {
    "uniform": lambda rng, n: rng.uniform(1, 10, n),
    "normal": lambda rng, n: np.abs(rng.normal(5, 1.5, n)),
    "skewed": lambda rng, n: rng.lognormal(1, 0.6, n),
    "two groups": lambda rng, n: np.where(np.arange(n) < n / 5, 3.0, 1.0),
}
SPREADS = {
    "equal": np.ones_like,
    "√x": np.sqrt,
    "x": lambda x: x,
    "x²": np.square,
    "1/x": lambda x: 1 / x,
    "wide at both ends": lambda x: 0.5 + np.abs(x - x.mean()) / x.std(),
}
ERRORS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "heavy-tailed": lambda rng, n: rng.standard_t(5, n),
    "skewed": lambda rng, n: rng.exponential(size=n) - 1,
}


def rates(n_rows, predictor, spread, errors="normal", n_others=0, slope=0, n_samples=2000):
    """Shares of samples: with the notice, and whose classical, HC3 and steered regions cover."""
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(n_samples):
        x = PREDICTORS[predictor](rng, n_rows)
        others = {f"z{index}": rng.normal(size=n_rows) for index in range(n_others)}
        noise = SPREADS[spread](x) * ERRORS[errors](rng, n_rows)
        y = slope * x + noise
        fit = ff.lm("y ~ .", pd.DataFrame({"y": y, "x": x, **others}))
        classical, robust = (
            find_region(fit, None, 0.95, fit.covariance(kind)).holds(np.array([0, slope]))
            for kind in ("classical", "HC3")
        )
        noticed = bool(fit.variance_notice)
        outcomes.append((noticed, classical, robust, robust if noticed else classical))
    return pd.DataFrame(outcomes, columns=["notice", "classical", "HC3", "steered"]).mean()


def run(n_samples=2000):
    setting = "| Rows | x | Spread | Errors | Other terms | Slope |"
    print(setting, "Notice | Classical | HC3 | Steered |\n" + "|---" * 10 + "|")
    cases = [(spread, "normal", 0, 0) for spread in SPREADS]
    cases += [("equal", "heavy-tailed", 0, 0), ("equal", "skewed", 0, 0)]
    # With other terms the slope matters, since the fitted values then point to x.
    cases += [(spread, "normal", 8, slope) for spread in ("equal", "x") for slope in (0, 2)]
    for n_rows in (50, 200, 1000):
        for predictor in PREDICTORS:
            for case in cases:
                shares = rates(n_rows, predictor, *case, n_samples)
                cells = [n_rows, predictor, *case, *map("{:.1%}".format, shares)]
                print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    run(*map(int, sys.argv[1:]))
