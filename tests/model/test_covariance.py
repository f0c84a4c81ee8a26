import numpy as np
import pytest
from plotnine.data import txhousing
from scipy import stats

import funcform as ff
from benchmarks.notice_rates import rates


def test_hc3_on_cars_is_what_sandwich_gives(cars):
    errors = np.sqrt(np.diag(ff.lm("dist ~ speed", cars).vcov("HC3")))
    assert errors == pytest.approx([5.931803, 0.427537])


def test_clustering_by_city_makes_the_slopes_error_six_times_larger():
    fit = ff.lm("log(sales) ~ log(listings)", txhousing[txhousing.listings != 0])
    assert round(fit.tidy(cluster="city").std_error[1] / fit.tidy().std_error[1]) == 6


def test_clustered_intervals_take_their_degrees_of_freedom_from_the_clusters(table):
    fit = ff.lm("y ~ x", table)
    with pytest.warns(ff.FuncformWarning, match="6 clusters"):
        tidy, again = fit.tidy(cluster="nested"), fit.tidy(vcov=fit.vcov(cluster="nested"))
    reach = (tidy.conf_high - tidy.estimate) / tidy.std_error
    np.testing.assert_allclose(reach, stats.t.ppf(0.975, 5))
    np.testing.assert_allclose(again.conf_high, tidy.conf_high)
    assert "rough" in repr(fit.summary(cluster="nested"))


def test_the_robust_f_of_one_slope_is_its_t_squared(cars):
    summary = ff.lm("dist ~ speed", cars).summary("HC3")
    assert summary.statistics.f_statistic == pytest.approx(summary.coefficients.statistic[1] ** 2)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"vcov": "HC9"}, "must be 'classical'"),
        ({"vcov": "HC3"}, "leverage is 1 in 1 of 72 rows"),
        ({"vcov": np.eye(7)}, "a row and a column for each"),
        ({"cluster": "one"}, "one cluster"),
        ({"cluster": "gaps"}, "missing in 3 of 72 rows"),
        ({"cluster": "site", "vcov": "HC3"}, "with clusters"),
        ({"level": 95}, "between 0 and 1"),
    ],
)
def test_a_bad_choice_is_refused_with_its_cause(table, choice, message):
    fit = ff.lm("y ~ x + lone", table.assign(one=1, lone=table.index == 0))
    with pytest.raises(ff.FuncformError, match=message):
        fit.tidy(**choice)


def test_the_summary_gives_notice_only_beside_misleading_errors(diamonds):
    fit = ff.lm("price ~ carat", diamonds)
    assert 'Use vcov="HC3"' in repr(fit.summary())
    assert "mislead" not in repr(fit.summary("HC3"))


def test_a_gap_too_small_to_matter_raises_no_notice_however_many_rows():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=100_000)
    assert not ff.lm("y ~ x", {"x": x, "y": rng.normal(0, 1 + x / 10)}).variance_notice


def test_the_right_weights_silence_the_notice():
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=500)
    data = {"x": x, "y": rng.normal(x, x)}
    assert ff.lm("y ~ x", data).variance_notice
    assert not ff.lm("y ~ x", data, weights=x**-2).variance_notice


@pytest.mark.parametrize(
    "case", [(50, "skewed", "x"), (50, "two groups", "x"), (200, "normal", "wide at both ends")]
)
def test_heeding_the_notice_restores_coverage(case):
    shares = rates(*case, n_samples=600)
    assert shares.classical < 0.87
    assert shares.steered >= 0.9


@pytest.mark.parametrize("case", [(50, "uniform", "equal"), (200, "normal", "equal", "skewed")])
def test_the_notice_is_rare_when_the_variance_is_equal(case):
    assert rates(*case, n_samples=1200).notice < 0.08


@pytest.mark.filterwarnings("ignore:With only")
@pytest.mark.parametrize(
    ("formula", "tested"),
    [
        ("y ~ g", []),
        ("y ~ 0 + g", []),
        ("y ~ g + x", ["x"]),
        ("y ~ g * x + z", ["z"]),
        ("y ~ treated + x", ["(Intercept)", "x"]),
    ],
)
def test_what_rests_on_one_cluster_gets_no_test_and_the_reason(table, formula, tested):
    fit = ff.lm(formula, table.assign(treated=table.g == "c"))
    with pytest.warns(ff.FuncformWarning, match="rests on a single cluster of g"):
        tidy = fit.tidy(cluster="g")
    assert tidy.term[tidy.p_value.notna()].tolist() == tested
    assert tidy.term[tidy.conf_low.notna()].tolist() == tested
    assert np.isnan(fit.summary(cluster="g").statistics.p_value)
    with pytest.warns(ff.FuncformWarning, match="single cluster"):
        assert (
            fit.predict(table[table.g == "c"].assign(treated=True), "confidence", cluster="g")
            .lower.isna()
            .all()
        )
    with pytest.raises(ff.FuncformError, match="single cluster"):
        ff.plot_ellipse(fit, cluster="g")


def test_a_level_of_one_row_gets_no_robust_test(table):
    fit = ff.lm("y ~ x + lone", table.assign(lone=table.index == 0))
    with pytest.warns(ff.FuncformWarning, match="leverage 1"):
        assert fit.tidy(vcov="HC1").p_value.isna().tolist() == [False, False, True]
