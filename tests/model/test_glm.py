import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats

import funcform as ff
from funcform.model import estimation, warm_start
from funcform.model.responses import take_response
from funcform.views.diagnostics import quantile_residuals


def simulated(n=300, seed=0):
    rng = np.random.default_rng(seed)
    x, g = rng.normal(size=n), rng.choice(list("abc"), n)
    eta = 0.9 * x + 0.8 * (g == "c")
    sold = np.where(rng.random(n) < special.expit(eta), "Yes", "No")
    calls = rng.poisson(np.exp(eta / 2))
    visits = rng.poisson(rng.gamma(1.5, np.exp(1 + eta / 2) / 1.5))
    size = rng.lognormal(size=n)
    return pd.DataFrame(
        {"x": x, "g": g, "size": size, "sold": sold, "calls": calls, "visits": visits}
    )


@pytest.fixture(scope="module")
def rows():
    return simulated()


def warned(formula, data, family=None, match="Separation"):
    with pytest.warns(ff.FuncformWarning, match=match):
        return ff.glm(formula, data, family)


@pytest.mark.parametrize(
    ("spell", "yes"),
    [
        (lambda y: y, "True"),
        (lambda y: y.astype("boolean"), "True"),
        (lambda y: y.astype(int), "1"),
        (lambda y: y + 1.0, "2"),
        (lambda y: 2 * y - 1, "1"),
        (lambda y: y.map({False: "died", True: "Lived"}), "Lived"),
        (lambda y: pd.Categorical(y.map({False: "z", True: "a"}), ["unused", "z", "a"]), "a"),
    ],
)
def test_every_spelling_of_two_values_gives_one_fit_and_names_its_yes(rows, spell, yes):
    fit = ff.glm("y ~ x", rows.assign(y=spell(rows.sold == "Yes")))
    assert_allclose(fit.coef, ff.glm("sold ~ x", rows).coef)
    assert f"{yes} counts as yes" in repr(fit)
    assert f"{yes} counts as yes" in repr(fit.summary())


@pytest.mark.parametrize(
    ("values", "explorers", "glm"),
    [
        ([0, 3, 81], "negbin", "negbin"),
        ([2, 10, 120], "gaussian", "negbin"),
        ([12, 20, 44], "gaussian", "negbin"),
        ([0, 500, 9000], "gaussian", "negbin"),
        ([0, 1, np.nan], "binomial", "binomial"),
        ([0, 0.5, 2], "gaussian", None),
        ([-1, 0, 2], "gaussian", None),
    ],
)
def test_the_explorers_are_slower_than_glm_to_see_a_count(values, explorers, glm):
    table = pd.DataFrame({"y": values})
    assert take_response("y", table).family.name == explorers
    if glm:
        assert take_response("y", table, for_glm=True).family.name == glm
    else:
        with pytest.raises(ff.FuncformError, match="neither yes-or-no nor a count"):
            ff.glm("y ~ 1", table)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: ff.glm("g ~ x", d), "merge them into two"),
        (lambda d: ff.glm("sold ~ x", d, "poisson"), 'family="binomial"'),
        (lambda d: ff.glm("sold ~ x", d, "gamma"), "family must be"),
        (lambda d: ff.glm("visits ~ x", d, "binomial"), "cbind(yes, no)"),
        (lambda d: ff.glm("size ~ x", d, "poisson"), "must be whole"),
        (lambda d: ff.glm("x ~ size", d, "quasipoisson"), "must be 0 or more"),
        (lambda d: ff.glm("cbind(calls, 1 - calls) ~ x", d), "one is negative"),
        (lambda d: ff.glm("sold ~ x", d[d.sold == "No"]), "'No' in every row"),
        (lambda d: ff.lm("cbind(calls, visits) ~ x", d), "Use glm"),
        (lambda d: ff.glm("calls ~ x + offset(log(visits))", d), "needs positive values"),
        (lambda d: ff.glm("sold ~ x", d).predict(d, "prediction"), "no prediction interval"),
        (lambda d: ff.simulate_coverage(ff.glm("sold ~ x", d), unequal=1), "takes no unequal"),
        (
            lambda d: ff.anova(ff.glm("calls ~ 1", d), ff.glm("calls ~ x", d, "poisson")),
            "different families",
        ),
        (
            lambda d: ff.anova(ff.lm("x ~ offset(size)", d), ff.lm("x ~ g", d)),
            "not nested",
        ),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(rows, call, message):
    with pytest.raises(ff.FuncformError, match=re.escape(message)):
        call(rows)


def test_update_keeps_the_family_the_offset_and_the_yes(rows):
    fit = ff.glm("calls ~ x + offset(log(size))", rows, "poisson").update(". ~ . + g")
    assert (fit.family, fit.formula) == ("poisson", "calls ~ x + g + offset(log(size))")
    assert "offset" not in fit.update(". ~ . - offset(log(size))").formula
    assert not ff.glm("sold ~ x", rows).update(rows=rows.sold == "No").y.any()


def test_missing_labels_and_empty_groups_are_left_out_and_counted(rows):
    fit = ff.glm("sold ~ x", rows.assign(sold=rows.sold.mask(rows.index < 4)))
    assert "4 rows left out: missing sold." in fit.notes
    grouped = ff.glm("cbind(calls, visits) ~ x", rows)
    assert grouped.n == (rows.calls + rows.visits > 0).sum() < len(grouped.fitted) == len(rows)


def test_bounds_stay_in_range_far_beyond_the_data(rows):
    far = pd.DataFrame({"x": [-1e4, -9, 9, 1e4]})
    chances = ff.glm("sold ~ x", rows).predict(far, "simultaneous", scale="original")
    assert ((chances.lower >= 0) & (chances.lower <= chances.upper) & (chances.upper <= 1)).all()


@pytest.mark.parametrize("level", ["a", "b"])
@pytest.mark.parametrize(("y", "empty"), [("sold", "No"), ("visits", 0)])
@pytest.mark.parametrize("vcov", [None, "HC3"])
def test_a_separated_level_is_named_and_the_rest_is_as_without_it(rows, level, y, empty, vcov):
    data = rows.assign(**{y: rows[y].mask(rows.g == level, empty)})
    fit = warned(f"{y} ~ x + g", data)
    (finding,) = fit.find("separation")
    assert finding.column == "g"
    assert f"always {empty} where g is {level}" in finding.sentence
    assert list(finding.rows) == data.index[data.g == level].tolist()
    table = fit.tidy(vcov=vcov).set_index("term")
    assert table.loc["g[b]", ["std_error", "p_value", "conf_low"]].isna().all()
    rest = ff.glm(f"{y} ~ x + g", data[data.g != level]).tidy(vcov=vcov).set_index("term")
    assert_allclose(table.loc["x"], rest.loc["x"], rtol=1e-4)
    assert ff.merge_path(fit, "g").groups(2) in ({"bc": ["b", "c"]}, {"ac": ["a", "c"]})


def test_a_number_that_separates_is_named(rows):
    fit = warned("y ~ size + x", rows.assign(y=rows.x > 0.3))
    assert fit.find("separation")[0].column == "x"
    assert fit.tidy().p_value.isna().all()


def test_a_far_row_that_is_fitted_well_is_no_separation(rows):
    far = pd.concat([rows, pd.DataFrame({"x": [1e6], "sold": ["Yes"]})])
    fit = ff.glm("sold ~ x", far)
    assert_allclose(fit.tidy().std_error, ff.glm("sold ~ x", rows).tidy().std_error, rtol=1e-2)


def test_a_fit_that_does_not_converge_says_so(rows, monkeypatch):
    monkeypatch.setattr(estimation, "MOST_STEPS", 2)
    assert warned("sold ~ x", rows, match="did not converge").find("convergence")


def test_dispersion_is_found_only_where_counts_vary_too_much(rows):
    (finding,) = ff.glm("visits ~ x + g", rows, "poisson").find("dispersion")
    ratio = ff.glm("visits ~ x + g", rows, "quasipoisson").dispersion
    assert f"has {ratio:.1f} times the variance" in finding.sentence
    assert finding.cure.family == "negbin"
    alarms = [
        ff.glm("calls ~ x + g", simulated(40, seed), "poisson").find("dispersion")
        for seed in range(60)
    ]
    assert sum(map(bool, alarms)) <= 2


def test_lm_on_two_values_or_small_counts_points_to_glm(rows):
    data = rows.assign(y=(rows.sold == "Yes").astype(int))
    cures = [[f.cure.family for f in ff.lm(f"{y} ~ g", data).find("response")]
             for y in ("y", "calls", "log1p(calls)", "size")]  # fmt: skip
    assert cures == [["binomial"], ["negbin"], [], []]


def test_counts_that_vary_less_than_poisson_ones_have_an_infinite_theta(rows):
    data = rows.assign(y=np.random.default_rng(0).binomial(6, 0.5, len(rows)))
    fit = ff.glm("y ~ x", data)
    assert fit.glance().theta == np.inf
    assert_allclose(fit.tidy().std_error, ff.glm("y ~ x", data, "poisson").tidy().std_error)


@pytest.mark.filterwarnings("ignore::funcform.FuncformWarning")
@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    st.integers(0, 10_000),
    st.integers(8, 80),
    st.sampled_from(["binomial", "poisson", "negbin"]),
    st.sampled_from([0.3, 1, 3]),
    st.sampled_from([0, 1.7e9]),
)
def test_every_fit_ends_where_the_score_is_zero(seed, n, family, slope, origin):
    rng = np.random.default_rng(seed)
    x = rng.standard_t(3, n).clip(-4, 4)
    y = rng.poisson(rng.gamma(0.5, 2 * np.exp(slope * x)))
    data = {"x": 600 * x + origin, "g": np.arange(n) % 2, "y": y > 0 if family == "binomial" else y}
    fit = ff.glm("y ~ x + g", data, family)
    assert not fit.find("convergence")
    means = fit.fitted.to_numpy()
    scores = (fit.y - means) / (1 + means / fit.glance().get("theta", np.inf))
    assert np.abs(np.c_[np.ones(n), x, data["g"]].T @ scores).max() < 1e-3


@pytest.mark.parametrize("formula", ["sold ~ x * g", "visits ~ x + g + offset(log(size))"])
@pytest.mark.filterwarnings("ignore::funcform.FuncformWarning")
@pytest.mark.parametrize("rare", [0, 3, 40])
def test_a_large_fit_is_the_same_with_or_without_its_warm_start(formula, rare, monkeypatch):
    data = simulated(20_000)
    data.loc[data.index < rare, "g"] = "rare"
    quick = ff.glm(formula, data).tidy().dropna()
    monkeypatch.setattr(warm_start, "_LEAST_ROWS", 10**9)
    plain = ff.glm(formula, data).tidy().dropna()
    assert_allclose(quick[["estimate", "std_error"]], plain[["estimate", "std_error"]], rtol=1e-4)


@pytest.mark.parametrize("y", ["sold", "visits"])
def test_resamples_and_new_samples_bear_out_the_errors(rows, y):
    fit = ff.glm(f"{y} ~ x", rows)
    assert_allclose(ff.bootstrap(fit, 200).std(), fit.tidy(vcov="HC0").std_error, rtol=0.2)
    coverage = ff.simulate_coverage(fit, n=200)
    assert 0.9 < coverage.classical < 0.995
    assert 0.9 < coverage.robust < 0.995


def test_the_ellipse_reaches_the_chi_squared_quantile(rows):
    fit = ff.glm("sold ~ x", rows)
    gaps = (ff.confidence_ellipse(fit) - fit.coef).to_numpy()
    assert_allclose(((gaps @ np.linalg.inv(fit.vcov())) * gaps).sum(1), stats.chi2.ppf(0.95, 2))


def test_compare_scores_chances_by_their_log_loss_when_left_out():
    data = simulated(40)
    table = ff.compare(["sold ~ x", "sold ~ 1"], data, folds=40)
    chances = [
        ff.glm("sold ~ x", data.drop(i)).predict(data.loc[[i]], scale="original").fit[i]
        for i in data.index
    ]
    loss = -stats.bernoulli.logpmf(data.sold == "Yes", chances).mean()
    assert_allclose(table.cv_log_loss[0], loss, rtol=1e-6)
    assert_allclose(table.aic[0], ff.glm("sold ~ x", data).glance().aic)


def test_compare_never_sets_a_density_beside_a_probability(rows):
    fits = [ff.glm("visits ~ x", rows, family) for family in ("negbin", "poisson", "quasipoisson")]
    table = ff.compare([*fits, ff.lm("log1p(visits) ~ x", rows)])
    assert table.aic.isna().tolist() == [False, False, True, True]
    assert table.cv_deviance[:3].notna().all()
    assert "density" in table.note[3]
    assert "family" not in ff.compare(["visits ~ x", "log1p(visits) ~ x"], rows)


def test_find_powers_straightens_only_the_predictors():
    rng = np.random.default_rng(1)
    dose = rng.lognormal(0, 1, 2000)
    data = {"dose": dose, "y": rng.random(2000) < special.expit(1.5 * np.log(dose))}
    found = ff.find_powers("y ~ dose", data)
    assert found.formula == "y ~ log(dose)"
    assert_allclose(found.table.aic[0], ff.glm(found.formula, data).glance().aic)


def test_the_equation_is_on_the_links_scale_with_its_offset(rows):
    assert repr(ff.glm("sold ~ x", rows).equation()).startswith("log-odds(sold = Yes) = ")
    line = repr(ff.glm("calls ~ x + offset(log(size))", rows).equation()).splitlines()[0]
    assert re.fullmatch(r"log\(mean calls\) = .* · x \+ log\(size\)", line)


@pytest.mark.parametrize(
    ("y", "family", "is_right"),
    [("sold", None, True), ("visits", None, True), ("visits", "poisson", False)],
)
def test_quantile_residuals_are_normal_only_if_the_family_is_right(y, family, is_right):
    residuals = quantile_residuals(ff.glm(f"{y} ~ x + g", simulated(2000, 3), family))
    assert (stats.kstest(residuals, "norm").pvalue > 0.01) == is_right
