"""Tables on which a search is easily led to advice that nobody could defend."""

import calendar

import numpy as np
import pandas as pd
import pytest

import funcform as ff
from tests.classics import classic


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def steps(found):
    return " ".join(found.steps)


@pytest.mark.parametrize("unit", [1, 1000, 0.001])
def test_a_dose_in_sorted_order_is_no_identifier(rng, unit):
    dose = np.arange(1, 51)
    table = {"dose": dose * unit, "y": 3 + 2 * dose + rng.normal(0, 8, 50)}
    assert ff.suggest(table, "y").formula == "y ~ dose"


def test_only_an_exact_restatement_is_set_aside(rng):
    conc = np.linspace(1, 10, 40)
    signal = 5 * conc + rng.normal(0, 0.2, 40)
    table = {"conc": conc, "signal": signal, "lg": np.log(signal), "near": signal.round()}
    found = ff.suggest(table, "signal")
    assert found.formula == "signal ~ conc"
    assert "Leave out lg and near: restates signal." in found.steps


@pytest.mark.parametrize("spread", [15, 500])
def test_near_duplicates_whose_difference_matters_are_both_kept(rng, spread):
    before = rng.normal(100, spread, 300)
    after = before + rng.normal(0, 2, 300)
    table = {"before": before, "after": after, "y": 2 * (before - after) + rng.normal(0, 0.7, 300)}
    coef = ff.suggest(table, "y").fit.coef
    assert (coef["before"], coef["after"]) == pytest.approx((2, -2), abs=0.1)


def test_a_spline_does_not_stand_in_for_a_near_duplicates_power():
    formula = ff.suggest(ff.datasets.diamonds(), "price").formula
    assert formula == "log(price) ~ log(carat) + clarity + color + cut"


def test_a_narrow_range_gets_no_power(rng):
    year = rng.uniform(1990, 2020, 500)
    found = ff.suggest({"year": year, "y": (year / 2000) ** 3 + rng.normal(0, 1e-3, 500)}, "y")
    assert found.powers["year"] == 1


def test_no_term_rests_on_one_row(rng):
    x, rare = rng.normal(size=400), rng.exponential(size=400)
    y = x + rng.normal(size=400)
    rare[0], y[0] = 60, 12
    assert ff.suggest({"x": x, "rare": rare, "y": y}, "y").formula == "y ~ x"


def test_far_rows_are_named(rng):
    x = rng.uniform(0, 10, 2000)
    table = {
        "x": np.where(np.arange(2000) < 10, 9999, x),
        "y": (x - 5) ** 2 + rng.normal(size=2000),
    }
    assert "In rows 0, 1, 2, 3, 4 and 5 more, x is 9999" in steps(ff.suggest(table, "y"))


def test_months_merge_only_with_their_neighbours(rng):
    month = rng.integers(0, 12, 3000)
    names = np.array(calendar.month_name[1:])
    table = {"month": names[month], "y": 3 * np.isin(month, [1, 5, 6]) + rng.normal(size=3000)}
    groups = ff.suggest(table, "y").merges["month"].values()
    assert {"June", "July"} in map(set, groups)
    assert not any("February" in group for group in groups)


def test_an_interaction_is_found_and_the_forms_lead_up_to_it(rng):
    x, g = rng.uniform(0, 10, 800), rng.choice(["a", "b"], 800)
    table = pd.DataFrame({"x": x, "g": g, "y": x * (1 + (g == "b")) + rng.normal(size=800) - 9})
    table.loc[:20, "x"] = np.nan
    found = ff.suggest(table, "y")
    assert found.formula == "y ~ x + g + x:g"
    assert found.forms["formula"].tolist() == ["y ~ 1", "y ~ x", "y ~ x + g", found.formula]
    assert found.forms["cv_rmse"].iloc[[0, -1]].tolist() == pytest.approx(
        [table.y.std(), 1], rel=0.05
    )
    assert found.fit.predict(table.tail(1))["fit"].item() == pytest.approx(
        found.fit.fitted.iloc[-1]
    )


def test_thousands_of_useless_columns_stay_out(rng):
    table = pd.DataFrame(rng.normal(size=(200, 2000))).add_prefix("c")
    found = ff.suggest(table.assign(y=table.c1 + rng.normal(size=200)), "y")
    assert found.parsed.predictors == ("c1",)


def test_numbers_that_mark_groups_get_no_shape_and_are_named():
    found = ff.suggest(classic("chicks").astype({"Chick": int}), "weight")
    assert "Chick" not in found.parsed.predictors
    assert 'use cluster="Chick". These terms were chosen as if' in steps(found)


def test_with_a_cluster_luck_between_groups_earns_no_term(rng):
    group = np.arange(1200) // 40
    own = {f"c{i}": rng.normal(size=30)[group] for i in range(4)}
    x = rng.normal(size=1200)
    y = x + rng.normal(size=30)[group] + rng.normal(size=1200)
    found = ff.suggest(own | {"x": x, "y": y, "school": group}, "y", cluster="school")
    assert found.formula == "y ~ x"


def test_a_response_with_zeros_may_take_log1p(rng):
    x = rng.uniform(0, 6, 500)
    y = np.expm1(np.maximum(x + rng.normal(0, 0.4, 500), 0))
    assert ff.suggest({"x": x, "y": y}, "y").formula == "log1p(y) ~ x"


def test_a_failed_check_is_told(rng):
    x = rng.uniform(0, 10, 3000)
    table = {"x": x, "y": np.sin(x**2) + rng.normal(0, 0.2, 3000) + x / 3 - 9}
    assert "A check of x still fails" in steps(ff.suggest(table, "y"))


def test_an_interaction_with_an_empty_cell_is_not_proposed(rng):
    a, b = rng.integers(0, 3, (2, 900))
    table = pd.DataFrame({"a": a, "b": b, "y": a * b + rng.normal(size=900)}).query("a + b > 0")
    assert not ff.suggest(table.astype({"a": str, "b": str}), "y").fit.coef.isna().any()


def test_a_column_that_would_cost_half_the_rows_is_left_out_and_named(rng):
    x, z = rng.normal(size=(2, 400))
    y = 2 * x + z + rng.normal(size=400)
    found = ff.suggest({"x": x, "z": np.where(np.arange(400) % 2, z, np.nan), "y": y}, "y")
    assert found.formula == "y ~ x"
    assert "Leave out z: it helps, but is missing in 200 rows." in found.steps


@pytest.mark.parametrize("seed", range(20, 25))
def test_factors_that_hide_in_one_anothers_noise_are_all_found(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, 4, (4, 44))
    table = pd.DataFrame(codes.T.astype(str), columns=list("abcd"))
    y = (codes == 0).sum(axis=0) + rng.normal(0, 0.1, 44) - 5
    assert set(ff.suggest(table.assign(y=y), "y").parsed.predictors) == set("abcd")


def test_a_factor_of_many_levels_is_searched_on_some_and_fitted_on_all(rng):
    codes, x = np.arange(4000) % 500, rng.uniform(1, 20, 4000)
    y = 5 * rng.normal(size=500)[codes] + 2 * np.log(x) + rng.normal(size=4000)
    found = ff.suggest({"g": codes.astype(str), "x": x, "y": y}, "y")
    assert (found.formula, found.fit.rank) == ("y ~ g + log(x)", 501)
    assert "on 2,400 of the 4,000 rows" in steps(found)
    assert ff.find_shape(found.fit, "x").formula == found.formula
