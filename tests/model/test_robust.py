import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import funcform as ff
from tests.classics import classic
from tests.reference import from_r

R = from_r("findings")["robust"]


@pytest.fixture(scope="module")
def animals():
    return ff.rlm(R["animals"]["formula"], classic("animals"))


@pytest.mark.parametrize("name", R)
def test_rlm_matches_lmrob(name):
    fit, expected = ff.rlm(R[name]["formula"], classic(name)), R[name]
    np.testing.assert_allclose(fit.coef, expected["coef"], rtol=1e-4)
    np.testing.assert_allclose(fit.tidy().std_error, expected["errors"], rtol=2e-3)
    assert fit.glance().sigma == pytest.approx(expected["scale"], rel=1e-5)
    assert fit.r_squared == pytest.approx(expected["r_squared"], rel=1e-3)


def test_it_names_the_rows_that_it_sets_aside(animals):
    assert "no weight to 3 rows (Dipliodocus, Triceratops and Brachiosaurus)" in repr(animals)
    assert animals.augment().robust_weight["Triceratops"] == 0
    assert not animals.findings
    assert np.isnan(animals.glance().aic)


def test_it_stays_robust_through_update_and_predicts(animals):
    again = animals.update(rows=animals.data.index != "Mouse")
    assert again.coef["log(body)"] == pytest.approx(0.75, abs=0.02)
    predicted = animals.predict({"body": 1}, "confidence").iloc[0]
    assert predicted.fit == pytest.approx(R["animals"]["coef"][0], rel=1e-4)
    assert ff.anova(animals).statistic[0] == pytest.approx(animals.tidy().statistic[1] ** 2)


@pytest.mark.parametrize(
    "use",
    [ff.bootstrap, ff.simulate_coverage, ff.compare, ff.rank_predictors, ff.Fit.to_statsmodels],
)
def test_what_rests_on_least_squares_refuses_it_by_name(animals, use):
    with pytest.raises(ff.FuncformError, match=r"not rlm\(\)"):
        use(animals)


def test_rows_that_lie_exactly_on_a_line_give_it_with_no_tests():
    with pytest.warns(ff.FuncformWarning, match="exactly on this fit"):
        fit = ff.rlm("y ~ x", {"x": range(20), "y": [*range(1, 35, 2), 4, 1, 9]})
    np.testing.assert_allclose(fit.coef, [1, 2])
    assert fit.summary().coefficients.p_value.isna().all()


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([80, 6000]), st.floats(0, 0.3), st.booleans())
def test_wild_rows_of_high_leverage_do_not_sway_it(seed, n, share, is_weighted):
    rng, count = np.random.default_rng(seed), int(share * n)
    data = pd.DataFrame({"x": rng.normal(size=n), "g": rng.choice(list("abc"), n)})
    data["w"] = rng.uniform(1, 4, n) if is_weighted else 1.0
    data["y"] = 2 * data.x + (data.g == "b") + rng.normal(size=n) / np.sqrt(data.w)
    data.loc[: count - 1, ["x", "y"]] = rng.normal([6, -60], 1, (count, 2))
    slope = ff.rlm("y ~ x + g", data, "w" if is_weighted else None).tidy(0.9999).iloc[1]
    assert slope.conf_low < 2 < slope.conf_high < slope.conf_low + 20 / np.sqrt(n)


def test_its_clustered_errors_match_the_estimates_spread():
    rng, group, rows = np.random.default_rng(0), np.repeat(np.arange(40), 5), []
    for _ in range(80):
        y = rng.normal(size=40)[group] + rng.standard_t(3, 200)
        rows.append(
            ff.rlm("y ~ x", {"y": y, "x": group % 2, "g": group}, cluster="g").tidy().iloc[1]
        )
    slopes = pd.DataFrame(rows)
    assert slopes.std_error.mean() == pytest.approx(slopes.estimate.std(), rel=0.17)


def test_its_diagnostics_show_the_wild_rows_on_its_own_scale(animals):
    assert animals.augment().std_residual["Brachiosaurus"] < -8
    assert ff.plot_diagnostics(animals).draw().axes
