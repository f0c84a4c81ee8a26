import numpy as np
import pandas as pd
import pytest
from plotnine.data import meat, mpg

import funcform as ff
from benchmarks.suggestion_rates import SHAPES, names_shape
from tests.classics import classic


def table(mean, x=None, name="x", n=600, sd=1.0):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 100, n) if x is None else x
    return pd.DataFrame({name: x, "y": mean(x) + rng.normal(0, sd, len(x))})


def found(data, name="x"):
    return ff.find_shape(ff.lm("y ~ 1", data), name)


HOURS, DAYS = np.arange(960) % 24, pd.date_range("2020-01-01", periods=900)
MONTHS = pd.date_range("1990-01-01", periods=120, freq="MS")
TRUTHS = {
    "x": table(lambda x: x / 10),
    "log(x)": table(lambda x: 3 * np.log(x), np.geomspace(1, 1000, 300)),
    "x + hinge(x, 40)": table(lambda x: np.maximum(x - 40, 0) / 4 - x / 10),
    "I(x >= 60)": table(lambda x: 4 * (x >= 60), np.arange(600) % 100),
    "x + I(x >= 25)": table(lambda x: x / 10 + 4 * (x >= 25), np.arange(600) % 100),
    "cycle(x, 12.5)": table(lambda x: 2 * np.sin(2 * np.pi * x / 12.5)),
    "cycle(hour, 24)": table(lambda x: np.cos(2 * np.pi * (x - 3) / 24), HOURS, "hour"),
    "cycle(day, 7)": table(lambda d: np.sin(2 * np.pi * np.arange(900) / 7), DAYS, "day"),
    "cycle(day, 365.25)": table(lambda d: 3 * np.sin(2 * np.pi * d.month / 12), MONTHS, "day"),
    'I(day >= "2021-01-01")': table(lambda d: 5.0 * (d.year > 2020), DAYS, "day"),
    "factor(x)": table(lambda x: np.array([0, 3, -1, 2, 0])[x], np.arange(300) % 5),
    "factor(diet)": table(lambda x: 1.0 * x, np.arange(300) % 4, "diet"),
}


@pytest.mark.parametrize("terms", TRUTHS)
def test_the_truth_is_written_with_round_numbers(terms):
    data = TRUTHS[terms]
    name, formula = data.columns[0], f"y ~ {terms}"
    assert found(data, name).formula == ff.suggest(data, "y").formula == formula


@pytest.mark.parametrize("kind", SHAPES)
def test_a_plain_shape_is_named_beside_another_term(kind):
    assert sum(names_shape(seed, kind) for seed in range(30)) >= 25


@pytest.mark.parametrize("terms", ["log(x)", "x + hinge(x, 40)", "cycle(x, 12.5)"])
def test_the_ranking_and_the_mend_agree_with_it(terms):
    data = TRUTHS[terms]
    assert ff.check_continuous(ff.lm("y ~ x", data), "x").linear.mend == f"y ~ {terms}"
    ranked = ff.rank_predictors(ff.lm("y ~ 1", data), straighten=True)
    assert ranked["r_squared_gain"].item() == pytest.approx(ff.lm(f"y ~ {terms}", data).r_squared)


def test_its_table_holds_real_fits_on_the_rows_that_have_the_column():
    data = TRUTHS["x + hinge(x, 40)"]
    data = data.assign(x=data.x.where(data.index % 10 > 0))
    rivals = found(data).table
    assert rivals["shape"][rivals["chosen"]].item() == "hinge"
    assert rivals["aic"].tolist() == pytest.approx(
        [ff.lm(f, data.dropna()).glance()["aic"].item() for f in rivals.formula]
    )


def test_a_factor_has_levels_or_nothing():
    data = TRUTHS["factor(x)"].astype({"x": str})
    assert found(data).table["shape"].tolist() == ["none", "levels"]
    assert found(data).formula == "y ~ x"


def test_units_and_order_do_not_change_the_shape():
    data = TRUTHS["x + hinge(x, 40)"].sort_values("y")
    assert found(data * [1e6, 1e-9]).formula == "y ~ x + hinge(x, 40000000)"


def test_a_few_wild_rows_earn_no_curve():
    assert ff.find_shape(ff.lm("log(brain) ~ 1", classic("animals")), "body").shape == "power"


def test_engine_sizes_earn_no_cycle():
    assert ff.find_shape(ff.lm("hwy ~ poly(displ, 2) + drv", mpg), "displ").shape != "cycle"


@pytest.mark.parametrize("kind", ["beef", "turkey"])
def test_monthly_figures_repeat_each_year(kind):
    assert "cycle(date, 365.25" in ff.find_shape(ff.lm(f"{kind} ~ 1", meat), "date").formula


def test_a_daily_cycle_shows_in_twenty_years_of_hours():
    hours = pd.date_range("2000", periods=175_000, freq="h")
    data = table(lambda t: np.sin(2 * np.pi * t.hour / 24), hours, "when")
    assert found(data, "when").formula == "y ~ cycle(when, 1)"


def test_a_shape_keeps_the_columns_interactions():
    data = TRUTHS["log(x)"].assign(g=["a", "b"] * 150)
    data["y"] *= np.where(data.g == "a", 1, 2)
    assert ff.find_shape(ff.lm("y ~ x * g", data), "x").formula == "y ~ log(x) + g + log(x):g"


def test_a_shape_is_found_on_the_links_scale():
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=3000)
    data = {"x": x, "yes": rng.random(3000) < x**2 / (1 + x**2), "count": rng.poisson(3 * x)}
    for response in "yes", "count":
        assert ff.find_shape(ff.glm(f"{response} ~ 1", data), "x").formula == f"{response} ~ log(x)"


@pytest.mark.parametrize(("column", "cause"), [("y", "is the response"), ("c", "constant")])
def test_a_column_with_no_shape_is_refused(column, cause):
    with pytest.raises(ff.FuncformError, match=cause):
        found(TRUTHS["x"].assign(c=1), column)


def test_a_series_that_only_wanders_about_a_level_seldom_gets_a_curve():
    rng, curved = np.random.default_rng(0), 0
    for _ in range(40):
        y = rng.normal(size=300)
        for step in range(1, 300):
            y[step] += 0.7 * y[step - 1]
        shape = found({"y": y, "year": 1700 + np.arange(300)}, "year").shape
        curved += shape not in ("none", "line")
    assert curved <= 4


def test_finer_waves_are_found_once_the_trend_is_out_of_the_way():
    rng, year = np.random.default_rng(0), 1973 + np.arange(72) / 12
    waves = sum(np.sin(2 * np.pi * k * year) * size for k, size in [(1, 4), (4, 0.6)])
    y = waves + (year - 1976) ** 2 + rng.normal(0, 0.3, 72)
    assert "cycle(year, 1, 4)" in ff.suggest({"year": year, "y": y}, "y").formula
