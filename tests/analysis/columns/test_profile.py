import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from funcform.analysis.columns.duplicates import near_duplicates
from funcform.analysis.columns.profile import profile_columns, unusable_reason
from funcform.analysis.columns.restating import restates

RNG = np.random.default_rng(0)
N = 200


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("a", [np.nan] * N, "empty"),
        ("a", [None] * N, "empty"),
        ("a", [], "empty"),
        ("a", [3.0] * N + [np.nan], "constant"),
        ("a", ["k"] * N, "constant"),
        ("a", ["k"] * 20_001 + ["rare"] + ["k"] * 20_000, ""),
        ("a", [1.0, 2.0, np.inf], "infinite"),
        ("Unnamed: 0", np.arange(N), "identifier"),
        ("row_number", RNG.permutation(20_000) + 10_000, "identifier"),
        ("dose", np.arange(N), ""),
        ("x", np.flatnonzero(RNG.random(N) < 0.8), ""),
        ("CustomerID", RNG.integers(1e6, size=N), "identifier"),
        ("a", [f"r{i}" for i in range(N)], "identifier"),
        ("a", [f"r{i}" for i in range(30_000)], "identifier"),
        ("a", [f"r{i % 3000}" for i in range(30_000)], "too many levels"),
        ("a", [f"r{i % 500}" for i in range(30_000)], ""),
        ("a", RNG.normal(size=N), ""),
        ("income", RNG.choice(10**6, N, replace=False), ""),
        ("a", np.arange(1900, 2020), ""),
        ("day_of_trial", np.arange(N), ""),
        ("a", pd.date_range("2020", periods=N), ""),
        ("dose", np.arange(6), ""),
        ("store_id", np.arange(N) % 5, ""),
    ],
)
def test_unusable_columns_get_their_reason(name, values, reason):
    assert unusable_reason(pd.Series(values, name=name)) == reason


def test_diamonds_flag_only_the_three_lengths(diamonds):
    flags = {p.name: p.flag for p in profile_columns(diamonds) if p.flag}
    assert flags == dict.fromkeys("xyz", "near-duplicate of carat")


@given(st.lists(st.one_of(st.none(), st.integers(-50, 50)), min_size=1, max_size=80))
def test_counts_agree_with_pandas_and_numpy(values):
    column = pd.Series(values, dtype=float)
    (profile,) = profile_columns(pd.DataFrame({"a": column}))
    assert profile.n_distinct == column.nunique()
    assert profile.missing_share == pytest.approx(column.isna().mean())
    if profile.n_distinct > 1:
        assert (
            list(profile.counts) == np.histogram(column.dropna(), len(profile.counts))[0].tolist()
        )


def test_a_factor_shows_its_commonest_levels():
    levels = np.repeat([f"g{i}" for i in range(20)], np.arange(1, 21))
    (profile,) = profile_columns({"g": levels})
    assert (profile.kind, profile.n_distinct) == ("factor", 20)
    assert profile.counts == tuple(range(20, 4, -1))


def test_odd_tables_are_profiled():
    odd = pd.DataFrame({"lists": [[1], [2], [1]], "inf": [np.inf, 1, 2], "none": None})
    assert [p.n_distinct for p in profile_columns(odd)] == [2, 3, 0]
    assert [p.flag for p in profile_columns(odd.iloc[:0])] == ["empty"] * 3


def test_recoded_factors_and_monotone_numbers_are_near_duplicates():
    rng = np.random.default_rng(1)
    code, size = rng.integers(4, size=N), rng.lognormal(size=N)
    frame = pd.DataFrame(
        {
            "region": np.array(list("nesw"))[code],
            "size": size,
            "code": code,
            "half": np.array(list("aabb"))[code],
            "other": rng.choice(list("nesw"), N),
            "inverse": np.where(rng.random(N) < 0.1, np.nan, 1 / size),
            "related": size * rng.lognormal(sigma=0.5, size=N),
            "one": 1,
            "two": 2,
        }
    )
    assert near_duplicates(frame, list(frame)) == (("region", "code"), ("size", "inverse"))


@pytest.mark.parametrize("n", [100, 20_000])
def test_only_copies_roundings_and_binnings_restate_the_response(n):
    rng = np.random.default_rng(2)
    y = pd.Series(rng.lognormal(3, size=n))
    same = {"log": np.log(y), "minus": -y, "round": y.round(-1), "rank": y.rank(), "big": y > 20}
    same["band"] = pd.qcut(y, 4, labels=list("dacb")).astype(str)
    other = {"strong": y * rng.lognormal(sigma=0.02, size=n), "noise": rng.normal(size=n), "k": 1}
    frame = pd.DataFrame({"y": y} | same | other)
    assert [
        name for name in frame.columns[1:] if restates(frame.y.to_numpy(), frame[name])
    ] == list(same)


def test_groups_far_apart_and_steady_growth_do_not_restate_the_response():
    rng = np.random.default_rng(3)
    group = np.arange(N) % 2
    apart = pd.DataFrame({"y": 20 * group + rng.normal(size=N), "g": group == 1})
    growth = pd.DataFrame({"y": rng.random(60).cumsum(), "year": np.arange(1950, 2010)})
    assert not restates(apart.y.to_numpy(), apart.g)
    assert not restates(growth.y.to_numpy(), growth.year)


@pytest.mark.parametrize("seed", range(20))
def test_a_precise_calibration_and_doses_with_replicates_do_not_restate_the_response(seed):
    rng = np.random.default_rng(seed)
    for conc in np.arange(1.0, 41), np.linspace(0, 20, 40), np.repeat(np.arange(8.0), 12):
        assert not restates(5 * conc + rng.normal(0, 0.2, len(conc)), pd.Series(conc))
