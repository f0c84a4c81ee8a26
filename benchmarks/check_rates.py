"""Simulate how often the checks give each verdict, where the truth is known."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import funcform as ff

N_LEVELS = 4


@dataclass(frozen=True)
class Truth:
    """y = x + the level's offset + noise, with departures in units of the noise's sd."""

    noise: float = 1.0
    unequal: bool = False
    skewed: bool = False
    offset: float = 0.5
    bend: float = 0.0
    tilt: float = 0.0

    def draw(self, n: int, rng: np.random.Generator) -> pd.DataFrame:
        x = rng.exponential(size=n) - 1 if self.skewed else rng.uniform(-1, 1, n) * 3**0.5
        level = rng.integers(N_LEVELS, size=n)
        spread = np.exp(0.6 * np.minimum(x, 3)) * (1 + level) if self.unequal else np.ones(n)
        error = rng.normal(size=n) * spread / np.sqrt(np.mean(spread**2))
        departure = self.bend * x**2 / np.std(x**2) + self.tilt * x * (level % 2 - 0.5)
        y = x + self.offset * level + self.noise * (departure + error)
        return pd.DataFrame({"x": x, "y": y, "g": pd.Categorical.from_codes(level, list("abcd"))})


def rates(truth: Truth, n: int, runs: int, status: str) -> dict[str, float]:
    """The share of runs in which each verdict has `status`. "curve" is check_continuous's."""
    rng, found = np.random.default_rng(n), Counter[str]()
    for _ in range(runs):
        fit = ff.lm("y ~ x + g", truth.draw(n, rng))
        verdicts = {v.name: v for v in ff.check_factor(fit, "g", along="x").verdicts}
        for name, verdict in ({"curve": ff.check_continuous(fit, "x").linear} | verdicts).items():
            found[name] += verdict.status == status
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


def run() -> None:
    print("| Truth | Rows | Runs | Verdict | Rate |\n" + "|---" * 5 + "|")
    for label, truth, n, runs, status, names in _cases():
        found = rates(truth, n, runs, status)
        shown = ", ".join(f"{name} {found[name]:.1%}" for name in names)
        print(f"| {label} | {n:,} | {runs} | {status} | {shown} |", flush=True)


if __name__ == "__main__":
    run()
