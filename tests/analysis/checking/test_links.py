"""The checks, adjusting and merging for yes-or-no and count responses."""

import numpy as np
import pandas as pd
import pytest

import funcform as ff
from benchmarks.check_rates import Truth, rates
from funcform.analysis.checking.adjustment import adjust
from funcform.analysis.checking.checks import check_separation
from funcform.analysis.checking.merge_cost import merge_cost
from funcform.formula.expression import Column


def table(truth, family="binomial", n=20_000):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.uniform(-2, 2, n), "code": rng.integers(3, size=n)})
    data = data.assign(g=np.array(list("abc"))[data.code], z=data.x + rng.normal(size=n))
    data["time"] = np.exp(data.x**2 / 2 + rng.normal(size=n) / 4)
    eta = data.eval(truth)
    if family == "binomial":
        return data.assign(y=rng.logistic(size=n) < eta)
    return data.assign(y=rng.poisson(np.exp(eta) * rng.gamma(5, 1 / 5, n)))


def statuses(check):
    return [verdict.status for verdict in check.verdicts]


def test_a_straight_logit_seldom_fails():
    found = rates(Truth(family="binomial", intercept=-0.75), 200, 60, "fail")
    assert max(found["curve"], found["linear"], found["parallel"]) <= 0.05


@pytest.mark.parametrize("family", ["binomial", "poisson", "quasipoisson", "negbin"])
@pytest.mark.parametrize("formula", ["y ~ 1", "y ~ g", "y ~ x + g"])
def test_lines_on_the_link_pass_whether_or_not_the_fit_has_them(family, formula):
    fit = ff.glm(formula, table("1.5 * x + code - 1", family), family)
    check = ff.check_factor(fit, "g", "x")
    assert statuses(check) + statuses(ff.check_continuous(fit, "x"))[1:] == ["pass"] * 4
    assert check.levels["slope"].tolist() == pytest.approx([1.5] * 3, abs=0.08)
    assert np.diff(check.levels["offset"]) == pytest.approx([1, 1], abs=0.1)


def test_different_slopes_are_not_taken_for_bends():
    check = ff.check_factor(ff.glm("y ~ x + g", table("1.5 * x * code")), "g", "x")
    assert statuses(check) == ["pass", "fail", "pass"]
    assert check.levels["slope"].tolist() == pytest.approx([0, 1.5, 3], abs=0.15)
    assert "percentage points in the chance of y" in check.parallel.finding


def test_one_curve_at_different_heights_is_parallel():
    check = ff.check_factor(ff.glm("y ~ x + g", table("1.5 * x**2 + 2 * code - 4")), "g", "x")
    assert statuses(check) == ["fail", "pass", "pass"]


def test_an_offset_is_not_taken_for_a_bend():
    data = table("x + log(time)", "poisson")
    found = (ff.glm(f"y ~ x{more}", data, "poisson") for more in (" + offset(log(time))", ""))
    assert [ff.check_continuous(fit, "x").linear.status for fit in found] == ["pass", "fail"]


@pytest.mark.filterwarnings("ignore::funcform.FuncformWarning")
def test_a_level_with_no_yes_is_separated_from_the_rest():
    data = table("x - 100 * (code == 2)", n=600)
    assert ff.check_factor(ff.glm("y ~ x + g", data), "g", "x").separated.status == "pass"


def test_partial_residuals_keep_the_adjusted_slope_on_the_link():
    result = adjust(ff.glm("y ~ x", table("2 * z - x")), ((Column("z"),),), "x", None)
    fit = result.fit
    again = ff.lm("y ~ x", fit.data.assign(y=result.y), fit.working_weights)
    assert again.coef["x"] == pytest.approx(fit.coef["x"])
    assert result.overturn.startswith("The slope changes sign: the chance of y")


@pytest.mark.parametrize("family", ["binomial", "poisson", "negbin"])
@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ x * g + offset(log(time))"])
@pytest.mark.parametrize("joined", ["ab", "bc"])
def test_a_merge_costs_what_refitting_shows(family, formula, joined):
    data, groups = table("x + (code == 2)", family, 2000), {joined: list(joined)}
    fit = ff.glm(formula, data, family)
    merged = ff.glm(formula, data.assign(g=ff.fct_collapse(data.g, groups)), family)
    cost = merge_cost(fit, "g", groups)
    assert cost.bic_change == pytest.approx(merged.criterion() - fit.criterion(), abs=1e-3)


@pytest.mark.filterwarnings("ignore::funcform.FuncformWarning")
def test_a_few_rows_that_are_all_no_prove_nothing():
    data = {"y": [0, 0, 1] * 20 + [0] * 4, "g": ["many"] * 60 + ["few"] * 4}
    assert check_separation(ff.glm("y ~ g", data), "g").status == "unsure"
