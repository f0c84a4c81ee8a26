"""Simulate how often the checks give each verdict, where the truth is known."""

import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

import funcform as ff

N_LEVELS = 4


@dataclass(frozen=True)
class Truth:
    """y = x + the level's offset + noise, with departures in units of the noise's sd.

    For another `family`, that sum less its noise is on the link's scale.
    """

    noise: float = 1.0
    unequal: bool = False
    skewed: bool = False
    offset: float = 0.5
    bend: float = 0.0
    tilt: float = 0.0
    ripple: float = 0.0
    """A wave that repeats about eleven times."""
    family: str | None = None
    intercept: float = 0.0
    cluster_rows: int = 0
    """Rows in a cluster, which has one level, and an error of its own in height and in slope."""
    says_cluster: bool = True

    def draw(self, n: int, rng: np.random.Generator) -> pd.DataFrame:
        x = rng.exponential(size=n) - 1 if self.skewed else rng.uniform(-1, 1, n) * 3**0.5
        level = rng.integers(N_LEVELS, size=n)
        spread = np.exp(0.6 * np.minimum(x, 3)) * (1 + level) if self.unequal else np.ones(n)
        error = rng.normal(size=n) * spread / np.sqrt(np.mean(spread**2))
        unit = np.arange(n) // max(self.cluster_rows, 1)
        if self.cluster_rows:
            heights, slopes = rng.normal(size=(2, n))[:, unit]
            level, error = unit % N_LEVELS, (error + heights + slopes * x) / 3**0.5
        departure = self.bend * x**2 / np.std(x**2) + self.tilt * x * (level % 2 - 0.5)
        departure += self.ripple * np.sin(20 * x) * 2**0.5
        y = self.intercept + x + self.offset * level + self.noise * departure
        if self.family == "binomial":
            y = rng.logistic(size=n) < y
        elif self.family:
            y = rng.poisson(np.exp(y) * rng.gamma(2, 1 / 2, n))
        else:
            y += self.noise * error
        levels = pd.Categorical.from_codes(level, list("abcd"))
        return pd.DataFrame({"x": x, "y": y, "g": levels, "unit": unit})

    def fit(self, data: pd.DataFrame) -> ff.Fit:
        if self.family:
            return ff.glm("y ~ x + g", data, self.family)
        cluster = "unit" if self.cluster_rows and self.says_cluster else None
        return ff.lm("y ~ x + g", data, cluster=cluster)


def rates(truth: Truth, n: int, runs: int, status: str) -> dict[str, float]:
    """The share of runs in which each verdict has `status`, or is "real".

    "curve" is check_continuous's `linear`.
    """
    rng, found = np.random.default_rng(n), Counter[str]()
    for _ in range(runs):
        fit = truth.fit(truth.draw(n, rng))
        verdicts = {v.name: v for v in ff.check_factor(fit, "g", along="x").verdicts}
        for name, verdict in ({"curve": ff.check_continuous(fit, "x").linear} | verdicts).items():
            found[name] += verdict.is_real if status == "real" else verdict.status == status
    return {name: count / runs for name, count in found.items()}


def _cases() -> Iterator[tuple[Any, ...]]:
    form = ("curve", "linear", "parallel")
    for label, truth in [
        ("Right form", Truth()),
        ("Right form, unequal variance, skewed x", Truth(unequal=True, skewed=True)),
    ]:
        for n, runs in [(60, 500), (400, 500), (10_000, 200), (1_000_000, 10)]:
            yield label, truth, n, runs, "fail", form
    yield "Right form, R² 0.9", Truth(noise=0.38), 1_000, 500, "pass", form
    yield "A bend as large as the noise", Truth(bend=1), 400, 500, "fail", form[:2]
    yield "The same, skewed x", Truth(bend=1, skewed=True), 400, 500, "fail", form[:2]
    yield "Slopes that differ by the noise", Truth(tilt=1), 400, 500, "fail", form[2:]
    yield "Slopes that differ by 0.5%", Truth(tilt=0.005), 1_000_000, 10, "pass", form[2:]
    yield "Levels the same", Truth(offset=0), 50_000, 200, "fail", ("separated",)
    yield "Right form", Truth(), 400, 500, "real", form
    yield "A ripple as large as the noise", Truth(ripple=1), 400, 200, "fail", form[:1]

    same = Truth(offset=0, cluster_rows=10)
    for label, truth in [
        ("40 clusters, levels the same, cluster not given", replace(same, says_cluster=False)),
        ("The same, with `cluster=`", same),
    ]:
        yield label, truth, 400, 500, "fail", form
        yield label, truth, 400, 500, "pass", ("separated",)
    yield "The same, with 12 clusters", same, 120, 500, "pass", ("separated",)
    yield (
        "40 clusters, levels that differ",
        replace(same, offset=0.5),
        400,
        200,
        "pass",
        ("separated",),
    )

    logit, counts = Truth(family="binomial", intercept=-0.75), Truth(family="negbin")
    rare = replace(logit, skewed=True, intercept=-3.5)
    for label, truth in [("Straight logit", logit), ("The same, 10% yes, skewed x", rare)]:
        for n, runs in [(200, 500), (2_000, 300), (50_000, 30)]:
            yield label, truth, n, runs, "fail", form
    yield "Logit that bends by 0.5", replace(logit, bend=0.5), 2_000, 300, "fail", form[:2]
    for label, truth in [
        ("Straight log of counts, negative binomial", counts),
        ("The same counts, fitted as Poisson", replace(counts, family="poisson")),
    ]:
        yield label, truth, 200, 300, "fail", form
    yield "Log of counts that bends by 0.3", replace(counts, bend=0.3), 2_000, 200, "fail", form[:2]


def run() -> None:
    # Small tables with few yeses are often separated.
    warnings.simplefilter("ignore", ff.FuncformWarning)
    print("| Truth | Rows | Runs | Verdict | Rate |\n" + "|---" * 5 + "|")
    for label, truth, n, runs, status, names in _cases():
        found = rates(truth, n, runs, status)
        shown = ", ".join(f"{name} {found[name]:.1%}" for name in names)
        print(f"| {label} | {n:,} | {runs} | {status} | {shown} |", flush=True)


if __name__ == "__main__":
    run()
