import numpy as np
import pandas as pd
import pytest
from scipy import stats

import funcform as ff

UNDONE = {
    "log(price)": np.exp,
    "log10(price)": lambda value: 10**value,
    "log1p(price)": np.expm1,
    "sqrt(price)": lambda value: np.maximum(value, 0) ** 2,
    "I(price^(1/3))": lambda value: value**3,
    "I(2 - log(price, 3))": lambda value: 3 ** (2 - value),
    "I(price/1000)": lambda value: value * 1000,
}


@pytest.mark.parametrize("response", UNDONE)
def test_with_one_spread_the_mean_is_duans_average_over_every_residual(response):
    rng = np.random.default_rng(0)
    data = {"carat": rng.uniform(0.5, 2, 1000), "price": rng.normal(4000, 600, 1000)}
    fit, new = ff.lm(f"{response} ~ log(carat)", data), {"carat": [0.7, 1.0, 2.0]}
    centres, undo = fit.predict(new)["fit"].to_numpy(), UNDONE[response]
    mean = undo(centres[:, None] + fit.residuals.to_numpy()).mean(axis=1)
    np.testing.assert_allclose(fit.predict(new, scale="original")["fit"], mean, rtol=1e-6)
    median = fit.predict(new, scale="original", average="median")
    np.testing.assert_allclose(median["fit"], undo(centres))


def test_smearing_mends_the_total_that_exp_misses(diamonds):
    fit = ff.lm("log(price) ~ log(carat)", diamonds)
    totals = [fit.predict(scale="original", average=a)["fit"].sum() for a in ("median", "mean")]
    median, mean = np.abs(np.array(totals) / diamonds.price.sum() - 1)
    assert mean < 0.01 < 0.035 < median


def test_confidence_bounds_are_smeared_and_prediction_bounds_are_not(cars):
    fit = ff.lm("log(dist) ~ speed", cars)
    for interval, factor in ("confidence", np.exp(fit.residuals).mean()), ("prediction", 1):
        model, original = (fit.predict(cars, interval, scale=s) for s in ("model", "original"))
        bounds = ["lower", "upper"]
        np.testing.assert_allclose(original[bounds], factor * np.exp(model[bounds]))


def test_a_negative_power_gives_the_median_with_bounds_in_order(cars):
    fit, new = ff.lm("I(1/dist) ~ speed", cars), {"speed": [5, 18, 40]}
    model, original = (fit.predict(new, "prediction", scale=s) for s in ("model", "original"))
    np.testing.assert_allclose(original["fit"], [*1 / model["fit"][:2], np.nan])
    np.testing.assert_allclose(original.lower[:2], 1 / model.upper[:2])
    assert original.upper[1] == np.inf
    assert original.note[0] == "median"
    assert "beyond the transform's range" in original.note[2]


def test_a_bound_below_a_roots_range_becomes_zero(cars):
    fit = ff.lm("sqrt(dist) ~ speed", cars)
    assert fit.predict({"speed": [1]}, "prediction", scale="original").lower[0] == 0


@pytest.mark.parametrize("response", ["I(z^2)", "I(y/x)", "I(y + log(y))"])
def test_a_transform_that_cannot_be_undone_is_refused(table, response):
    with pytest.raises(ff.FuncformError, match="cannot be undone"):
        ff.lm(f"{response} ~ u", table).predict(scale="original")


def test_the_simultaneous_band_is_scheffes(table):
    fit = ff.lm("y ~ x + z", table)
    wide, narrow = (fit.predict(interval=kind) for kind in ("simultaneous", "confidence"))
    ratio = np.sqrt(3 * stats.f.ppf(0.95, 3, 69)) / stats.t.ppf(0.975, 69)
    np.testing.assert_allclose(wide.upper - wide.lower, ratio * (narrow.upper - narrow.lower))


def test_rows_that_are_missing_or_out_of_range_are_flagged_under_their_labels(cars):
    new = pd.DataFrame({"speed": [10, None, 99]}, index=list("abc"))
    predicted = ff.lm("dist ~ speed", cars).predict(new)
    assert predicted.note[list("abc")].tolist() == ["", "missing input", "outside the fitted range"]
    assert predicted["fit"].isna().tolist() == [False, True, False]


def test_a_row_that_a_singular_fit_does_not_determine_gets_no_number(table):
    with pytest.warns(ff.FuncformWarning):
        fit = ff.lm("y ~ g * sparse", table)
    predicted = fit.predict({"g": ["c", "c"], "sparse": ["p", "q"]})
    np.testing.assert_allclose(predicted["fit"], [table.y[table.g == "c"].mean(), np.nan])
    assert predicted.note[1] == "not determined by the data"


def test_levels_are_matched_by_name_and_an_unseen_one_is_refused(table):
    fit = ff.lm("y ~ g", table)
    predicted = fit.predict({"g": pd.Categorical(["c", "a"], ["unused", "c", "a"])})
    np.testing.assert_allclose(predicted["fit"], table.groupby("g").y.mean()[["c", "a"]])
    with pytest.raises(ff.FuncformError, match="never saw 'd' as a level of g"):
        fit.predict({"g": ["a", "d"]})


def test_no_new_rows_give_no_predictions(table):
    assert ff.lm("y ~ x * g", table).predict(table[:0], "confidence").shape == (0, 3)


@pytest.mark.parametrize(("fitted", "given"), [("day", "speed"), ("speed", "day")])
def test_dates_and_numbers_are_not_taken_for_each_other(cars, fitted, given):
    data = cars.assign(day=pd.date_range("2020", periods=50))
    with pytest.raises(ff.FuncformError, match=f"{fitted} held"):
        ff.lm(f"dist ~ {fitted}", data).predict({fitted: data[given]})


SPREADS = {
    "by level": lambda rows: np.where(rows.g == "a", 0.2, 1.5),
    "rising": lambda rows: 0.2 + 1.1 * rows.x,
    "wide at both ends": lambda rows: 0.2 + 4 * (rows.x - 0.5) ** 2,
    "by both": lambda rows: np.where(rows.g == "a", 0.4, 1.0) * (0.3 + rows.x),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", SPREADS)
def test_the_mean_follows_a_spread_that_changes(kind, weighted):
    rng, spread = np.random.default_rng(1), SPREADS[kind]
    data = pd.DataFrame({"x": rng.uniform(size=20_000), "g": rng.choice(["a", "b"], 20_000)})
    noise, weights = rng.normal(0, spread(data)), spread(data) ** -2.0 if weighted else None
    new = pd.DataFrame({"x": [0.05, 0.5, 0.95] * 2, "g": list("aaabbb")})
    logged = ff.lm("log(y) ~ g + x", data.assign(y=np.exp(noise)), weights)
    rooted = ff.lm("sqrt(y) ~ g + x", data.assign(y=(7 + noise) ** 2), weights)
    for given in (None, spread(new) ** -2.0):
        means = (
            fit.predict(new, scale="original", weights=given)["fit"] for fit in (logged, rooted)
        )
        np.testing.assert_allclose(next(means), np.exp(spread(new) ** 2 / 2), rtol=0.07)
        np.testing.assert_allclose(next(means), 49 + spread(new) ** 2, atol=0.4)


def test_a_wild_row_in_a_quiet_level_does_not_blow_up_a_wide_one():
    rng = np.random.default_rng(2)
    noise = np.append(rng.normal(0, 0.05, 2000), rng.normal(0, 1, 2000))
    noise[0] = 3
    fit = ff.lm("log(y) ~ g", {"g": np.repeat(["a", "b"], 2000), "y": np.exp(noise)})
    assert fit.predict({"g": "b"}, scale="original")["fit"][0] == pytest.approx(np.exp(0.5), 0.1)


@pytest.mark.parametrize("response", ["log(p/(1 - p))", "log(p) - log(1 - p)", "-log(1/p - 1)"])
def test_the_log_odds_can_be_undone_however_they_are_spelt(cars, response):
    fit = ff.lm(f"{response} ~ speed", cars.assign(p=cars.dist / 125))
    odds = np.exp(fit.fitted.to_numpy()[:, None] + fit.residuals.to_numpy())
    np.testing.assert_allclose(fit.predict(scale="original")["fit"], (odds / (1 + odds)).mean(1))


@pytest.mark.parametrize(
    "row",
    [{"x": 3, "g": "b"}, pd.Series({"x": 3, "g": "b"}), [{"x": 3, "g": "b"}], {"x": [3], "g": "b"}],
)
def test_one_row_may_be_given_as_plain_values(table, row):
    fit = ff.lm("y ~ x + g", table)
    assert fit.predict(row)["fit"].tolist() == pytest.approx([fit.coef @ [1, 3, 1, 0]])


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("formula", ["y ~ x", "log(y) ~ poly(x, 2) * g + z", "y ~ 0 + z + x"])
def test_statsmodels_predicts_for_a_table_as_the_fit_does(table, new_rows, formula, weights):
    fit = ff.lm(formula, table, weights)
    ours, handed = fit.predict(new_rows, "confidence"), fit.to_statsmodels()
    for results in handed, handed.model.fit(), handed.get_robustcov_results("HC1"):
        np.testing.assert_allclose(results.predict(new_rows), ours["fit"])
    np.testing.assert_allclose(handed.get_prediction(new_rows).conf_int(), ours[["lower", "upper"]])
    np.testing.assert_allclose(handed.predict(handed.model.exog), fit.fitted)


@pytest.mark.parametrize("formula", ["log(y) ~ g", "log10(y) ~ g*h", "log(y) ~ I(x > 0.5)"])
@pytest.mark.parametrize("seed", range(5))
def test_the_mean_follows_each_levels_spread_where_the_fit_has_few_values(formula, seed):
    rng = np.random.default_rng(seed)
    x, h = rng.uniform(size=8000), rng.choice(["c", "d"], 8000)
    y = np.exp(rng.normal(5, np.where(x > 0.5, 1.5, 0.2)))
    fit = ff.lm(formula, {"y": y, "x": x, "g": np.where(x > 0.5, "b", "a"), "h": h})
    means = fit.predict({"x": [0, 1], "g": ["a", "b"], "h": ["c", "c"]}, scale="original")["fit"]
    np.testing.assert_allclose(means, np.exp(5 + np.array([0.2, 1.5]) ** 2 / 2), rtol=0.2)


def test_an_array_of_no_dimensions_is_one_value(cars):
    fit = ff.lm("dist ~ speed", cars)
    assert fit.predict({"speed": np.array(4.0)})["fit"].item() == pytest.approx(-1.84946, abs=1e-5)
