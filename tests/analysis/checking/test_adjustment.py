import numpy as np
import pandas as pd
import pytest

import funcform as ff
from funcform.analysis.checking.adjustment import adjust
from funcform.analysis.checking.merge_cost import merge_cost
from funcform.analysis.choosing.plausible import plausible_terms
from funcform.formula.parsing import term_text


def table(truth, n=2000, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, 3)), columns=["z", "other", "noise"])
    data = data.assign(x=data.z + rng.normal(size=n), g=rng.choice(list("abcd"), n))
    data = data.assign(size=rng.lognormal(size=n), w=rng.uniform(1, 3, n))
    return data.assign(y=data.eval(truth) + rng.normal(0, 0.5, n))


def adjusted(formula, data, x, by, weights=None):
    base = ff.lm(formula, data, weights)
    return adjust(base, plausible_terms(base, x, by), x, by)


def test_colours_d_to_g_come_apart_and_should_not_be_merged(diamonds):
    result = adjusted("log(price) ~ log(carat) + color", diamonds, "carat", "color")
    assert result.fit.formula == "log(price) ~ log(carat) + color + cut + clarity"
    assert "% higher for color D than for G here, but 17.4% higher" in result.overturn
    cost = merge_cost(result.fit, "color", {"DEFG": list("DEFG")})
    assert (round(cost.bic_change), cost.harmful) == (6301, True)


def test_cuts_change_order_once_carat_is_allowed_for(diamonds):
    result = adjusted("log(price) ~ cut", diamonds, None, "cut")
    assert result.overturn.startswith("Levels change order")
    assert "for cut Ideal than for Fair" in result.overturn


@pytest.mark.parametrize(
    ("truth", "headline"),
    [
        ("4 * z - x", "The slope changes sign"),
        ("2 * z", "The slope vanishes"),
        ("x - 2 * z", "The slope appears"),
        ("x + 3 * other", ""),
    ],
)
def test_only_a_confounded_slope_is_overturned(truth, headline):
    assert adjusted("y ~ x", table(truth), "x", None).overturn.partition(":")[0] == headline


def test_chance_seldom_overturns_a_view():
    tables = (table("3 * other", 100, seed) for seed in range(30))
    assert sum(bool(adjusted("y ~ x + g", t, "x", "g").overturn) for t in tables) <= 3


def test_only_true_and_usable_predictors_are_plausible():
    data = table("x + log(size) + other + w", 30_000)
    data = data.assign(id=range(len(data)), twin=2 * data.x, again=data.y.round())
    data["other"] = data.other.where(data.noise > 0)
    terms = plausible_terms(ff.lm("y ~ x", data, "w"), "x", None)
    assert list(map(term_text, terms)) == ["log(size)"]


def test_partial_residuals_keep_the_adjusted_slope_and_the_mean():
    data = table("4 * z - x")
    data.loc[:4, "z"] = np.nan
    result = adjusted("y ~ x", data, "x", None, "w")
    again = ff.lm("y ~ x", data.assign(y=result.y), "w")
    assert np.isnan(result.y).tolist() == data.z.isna().tolist()
    assert again.coef["x"] == pytest.approx(result.fit.coef["x"])
    assert data.w[5:] @ result.y[5:] == pytest.approx(data.w[5:] @ data.y[5:])


@pytest.mark.filterwarnings("ignore:Redundant")
@pytest.mark.parametrize(
    "formula", ["y ~ g", "y ~ x * g + z", "y ~ 0 + g + x", "y ~ z + I(2 * z) + x * g"]
)
@pytest.mark.parametrize("groups", [{"ab": ["a", "b"]}, {"p": ["b", "d"], "q": ["a", "c"]}])
def test_a_merge_costs_what_refitting_shows(formula, groups):
    data = table("x + (g == 'c')")
    fit = ff.lm(formula, data, "w")
    merged = ff.lm(formula, data.assign(g=ff.fct_collapse(data.g, groups)), "w")
    cost = merge_cost(fit, "g", groups)
    assert cost.bic_change == pytest.approx(merged.glance()["bic"] - fit.glance()["bic"])
    assert cost.harmful == ("q" in groups)


def test_a_merge_of_unknown_levels_is_refused():
    with pytest.raises(ff.FuncformError, match="Did you mean 'a'"):
        merge_cost(ff.lm("y ~ g", table("x")), "g", {"ab": ["A", "b"]})


@pytest.mark.parametrize(
    ("response", "gap", "text"),
    [
        ("log2(y)", -1, "100%"),
        ("log10(y)", 2, "100-fold"),
        ("sqrt(y)", 1, "4 y"),
        ("I(1/y)", 5, "5 in I(1/y)"),
        ("I((y - 4)^2)", 3, "3 in I((y - 4)^2)"),
    ],
)
def test_gaps_are_worded_in_the_units_of_the_response(response, gap, text):
    assert str(ff.lm(f"{response} ~ 1", {"y": [1, 4, 9]}).scale.gap(gap)) == text
