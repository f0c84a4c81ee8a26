import re

import numpy as np
import pytest

import funcform as ff
from tests.reference import from_r

R = from_r("model")
pytestmark = [
    pytest.mark.usefixtures("route"),
    pytest.mark.filterwarnings("ignore::funcform.FuncformWarning"),
]


def assert_matches(ours, theirs):
    ours, theirs = np.asarray(ours, dtype=float), np.asarray(theirs, dtype=float)
    np.testing.assert_allclose(ours, theirs, rtol=1e-8, atol=1e-11)


def as_r_spells(name):
    return re.sub(r"[][]", "", name).replace("True", "TRUE").replace("False", "FALSE")


@pytest.mark.parametrize("formula", [*R["formulas"], *R["dotted"]])
def test_a_formula_gives_the_terms_and_predictions_that_r_gives(formula, table, new_rows):
    fit = ff.lm(formula, table[["x", "y", "g", "z"]] if formula in R["dotted"] else table)
    expected = (R["formulas"] | R["dotted"])[formula]
    names = [name.replace("2L", "2") for name in expected["names"]]
    assert [as_r_spells(name) for name in fit.coef.index] == names
    assert_matches(fit.coef, expected["coef"])
    assert_matches(fit.predict(new_rows)["fit"], expected["new"])


@pytest.fixture(params=R["fits"], ids=lambda case: f"{case['formula']}, {case['weights']}")
def expected(request):
    return request.param


@pytest.fixture
def fit(expected, table, route):
    return ff.lm(expected["formula"], table, expected["weights"])


def test_the_summary_matches(fit, expected):
    assert_matches(fit.tidy(0.9).set_index("term").dropna(), expected["tidy"])
    assert_matches(fit.glance(), expected["glance"])
    assert_matches(fit.summary().residuals, expected["quartiles"])


def test_residuals_and_influence_match(fit, expected):
    some = [0, 1, 2, 3, 4, 5, 39]
    assert_matches(fit.residuals.iloc[some], expected["residuals"])
    assert_matches(fit.fitted.iloc[some], expected["fitted"])
    assert_matches(fit.augment().iloc[some, -3:], expected["influence"])


def test_every_covariance_matches(fit, expected):
    estimated = fit.coef.notna()
    assert_matches(fit.vcov().loc[estimated, estimated].iloc[-1], expected["last_covariances"])
    for kind, errors in expected["robust"].items():
        assert_matches(fit.tidy(vcov=kind).std_error.dropna(), errors)
    for kind, errors in expected["clustered"].items():
        assert_matches(fit.tidy(vcov=kind, cluster="site").std_error.dropna(), errors)


def test_both_intervals_match(fit, expected, new_rows):
    assert_matches(fit.predict(new_rows, "confidence", 0.9).iloc[:, :3], expected["confidence"])
    predicted = fit.predict(new_rows, "prediction", weights="w")
    assert_matches(predicted.iloc[:, :3], expected["prediction"])


def test_the_tests_of_terms_match(fit, expected):
    assert_matches(ff.anova(fit).set_index("term"), expected["anova"])


def test_statsmodels_gets_the_same_fit(fit, expected):
    results = fit.to_statsmodels()
    columns = [results.params, results.bse, results.tvalues, results.pvalues, results.conf_int(0.1)]
    assert_matches(np.column_stack(columns), expected["tidy"])
    assert_matches(results.HC1_se, expected["robust"]["HC1"])
    assert_matches([results.rsquared, results.aic + 2], np.take(expected["glance"], [3, 7]))


@pytest.mark.parametrize("case", R["nested"], ids=lambda case: " in ".join(case["formulas"]))
def test_the_tests_of_nested_fits_match(case, table):
    fits = [ff.lm(formula, table, "w") for formula in case["formulas"]]
    assert_matches(ff.anova(*fits).set_index("formula"), case["table"])


def test_the_four_cs_match_on_all_the_diamonds(diamonds):
    fit = ff.lm("log(price) ~ log(carat) + cut + color + clarity", diamonds)
    assert_matches(fit.coef, R["four_cs"]["coef"])
    assert_matches(fit.tidy().std_error, R["four_cs"]["errors"])
    assert_matches(fit.tidy(vcov="HC3").std_error, R["four_cs"]["robust"])
    assert_matches(fit.glance().aic, R["four_cs"]["aic"])
