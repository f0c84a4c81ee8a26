import numpy as np
import pandas as pd
import polars as pl
import pytest

import funcform as ff
from benchmarks.suggestion_rates import noise_columns, recovers, stays_empty


def test_diamonds_give_the_four_cs(diamonds):
    found = ff.suggest(diamonds, "price")
    assert found.powers == {"price": 0, "carat": 0}
    assert set(found.parsed.predictors) == {"carat", "clarity", "color", "cut"}
    assert "optimistic" in found.steps[-1]


def test_known_forms_are_recovered_and_noise_is_left_out():
    assert sum(map(recovers, range(10))) >= 9
    assert sum(stays_empty(seed, 100) for seed in range(20)) >= 18


def simulated(n=1000):
    rng = np.random.default_rng(0)
    columns = {"x": rng.uniform(1, 10, n), "z": rng.normal(size=n), **noise_columns(rng, n)}
    return pd.DataFrame(columns), rng.normal(size=n)


CASES = {
    "noisy": (lambda t, e: {"y": t.x + 8 * e}, "y ~ x"),
    "signed square": (lambda t, e: {"y": t.z**2 + e}, "y ~ I(z^2)"),
    "weak term": (lambda t, e: {"y": np.exp(0.2 * t.z + e)}, "log(y) ~ z"),
    "near-duplicate": (lambda t, e: {"y": t.z + e, "a": t.z + 0.15 * t.n0}, "y ~ z"),
    "identifier": (lambda t, e: {"y": t.z + e, "id": t.index.map("r{}".format)}, "y ~ z"),
    "restated": (lambda t, e: {"y": t.z + e, "cents": 100 * (t.z + e)}, "y ~ z"),
    "telling gaps": (lambda t, e: {"y": t.z + e, "n0": t.n0.where(abs(e) < 1.5)}, "y ~ z"),
    "boolean": (lambda t, e: {"y": t.z + e > 0}, "y ~ z"),
    "perfect": (lambda t, e: {"y": t.x + 3 * t.z}, "y ~ z + x"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_truth_is_found(case):
    (table, noise), (columns, truth) = simulated(), CASES[case]
    assert ff.suggest(table.assign(**columns(table, noise)), "y").formula == truth


@pytest.mark.parametrize("n", [2, 3, 4, 6])
def test_tiny_tables_of_noise_get_no_predictor(n):
    table, noise = simulated(n)
    assert not ff.suggest(table.assign(y=noise), "y").parsed.terms


def test_rows_of_weight_zero_have_no_say():
    table, noise = simulated()
    kept = table.index % 4 > 0
    table = table.assign(y=np.where(kept, table.z + noise, 50 * table.x), w=kept * 2.0)
    assert ff.suggest(table, "y", weights="w").formula == "y ~ z"


def test_awkward_names_in_polars_give_a_formula_that_runs_and_merges():
    rng = np.random.default_rng(0)
    codes, x = rng.integers(0, 4, 2000), rng.lognormal(size=2000)
    y = np.log(x) + 2 * (codes > 1) + rng.normal(size=2000)
    table = pl.DataFrame({"my y": y, "<b> x": x, "class": np.array(list("abcd"))[codes]})
    found = ff.suggest(table, "my y")
    assert found.powers == {"my y": 1, "<b> x": 0}
    assert found.merges == {"class": {"ab": ["a", "b"], "cd": ["c", "d"]}}
    assert ff.lm(found.formula, table).n == 2000
    assert "<b>" not in found._repr_html_()
