import tracemalloc

import numpy as np
import pandas as pd
import pytest

import funcform as ff
from funcform.analysis import progress


def sample(n_rows, n_levels=3):
    rng = np.random.default_rng(1)
    x = rng.lognormal(size=n_rows)
    return pd.DataFrame(
        {
            "x": x,
            "g": [f"level {i % n_levels}" for i in range(n_rows)],
            "site": rng.integers(40, size=n_rows),
            "w": rng.uniform(0.5, 2, n_rows),
            "y": x + rng.normal(size=n_rows),
        }
    )


def one_by_one(formula, data, n, weights=None, cluster=None):
    rng = np.random.default_rng(0)
    units = np.arange(len(data)) if cluster is None else pd.factorize(data[cluster])[0]
    members = [np.flatnonzero(units == unit) for unit in range(units.max() + 1)]
    draws = rng.integers(len(members), size=(n, len(members)))
    resamples = (data.iloc[np.concatenate([members[unit] for unit in draw])] for draw in draws)
    return pd.DataFrame([ff.lm(formula, rows, weights).coef for rows in resamples])


@pytest.mark.parametrize("cluster", [None, "site"])
@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("size", [(200, 3), (2000, 35)], ids=["few terms", "many terms"])
def test_each_row_is_the_fit_to_one_resample(size, weights, cluster):
    data = sample(*size)
    estimates = ff.bootstrap(ff.lm("y ~ x + g", data, weights), 5, cluster=cluster)
    expected = one_by_one("y ~ x + g", data, 5, weights, cluster)
    assert estimates.columns.tolist() == expected.columns.tolist()
    np.testing.assert_allclose(estimates, expected, rtol=1e-8)


@pytest.mark.parametrize("x", [1.7e9 + np.arange(60.0), np.append(np.arange(59.0), 1e9)])
def test_badly_scaled_designs_lose_no_resamples_or_digits(x):
    data = sample(60).assign(x=x)
    estimates = ff.bootstrap(ff.lm("y ~ x", data), 20)
    np.testing.assert_allclose(estimates, one_by_one("y ~ x", data, 20), rtol=1e-6)


@pytest.mark.parametrize("lone", [["rare"] + ["usual"] * 49, [1.0] + [0.0] * 49])
def test_resamples_that_miss_a_lone_row_are_counted_and_shown(cars, lone):
    estimates = ff.bootstrap(ff.lm("dist ~ speed + lone", cars.assign(lone=lone)), 300)
    missed = (np.random.default_rng(0).integers(50, size=(300, 50)) != 0).all(axis=1).sum()
    assert estimates.attrs["n_failed"] == missed == 300 - len(estimates)
    assert f"{missed} of 300 resamples left out" in repr(estimates)
    assert f"{missed} of 300 resamples left out" in estimates._repr_html_()


def test_a_redundant_term_stays_empty_and_fails_no_resample(cars):
    with pytest.warns(ff.FuncformWarning):
        fit = ff.lm("dist ~ speed + I(2 * speed)", cars)
    estimates = ff.bootstrap(fit, 50)
    assert estimates.isna().sum().tolist() == [0, 0, 50]


def test_the_seed_fixes_the_resamples(cars):
    fit = ff.lm("dist ~ speed", cars)
    assert ff.bootstrap(fit, 9, seed=3).equals(ff.bootstrap(fit, 9, seed=3))
    assert not ff.bootstrap(fit, 9, seed=3).equals(ff.bootstrap(fit, 9, seed=4))


def test_memory_does_not_grow_with_the_resamples():
    fit, peaks = ff.lm("y ~ x", sample(5000)), []
    for n in (300, 3000):
        tracemalloc.start()
        ff.bootstrap(fit, n)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


def test_progress_goes_to_the_callback_or_else_to_a_late_bar(cars, capsys, monkeypatch):
    fit, shares = ff.lm("dist ~ speed", cars), []
    monkeypatch.setattr(progress, "DELAY_SECONDS", 600)
    ff.bootstrap(fit, 10)
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    ff.bootstrap(fit, 20_000, progress=shares.append)
    assert shares[0] < shares[-1] == 1
    assert capsys.readouterr().err == ""
    ff.bootstrap(fit, 10)
    assert "Resampling" in capsys.readouterr().err


def test_few_clusters_are_called_rough():
    assert "rough" in repr(ff.bootstrap(ff.lm("y ~ x", sample(60)), 10, cluster="g"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 0}, "n must be"),
        ({"seed": -1}, "seed must be"),
        ({"cluster": "one"}, "one cluster"),
        ({"cluster": "g", "n": 20}, "all 20 resamples"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ff.FuncformError, match=message):
        ff.bootstrap(ff.lm("y ~ x + g", sample(200, 30).assign(one=1)), **arguments)
