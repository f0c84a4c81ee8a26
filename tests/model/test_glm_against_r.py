import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import funcform as ff
from tests.reference import from_r

R = from_r("families")
ROWS, NEW = pd.DataFrame(R["rows"]), pd.DataFrame(R["new"])


@pytest.fixture(params=R["fits"], ids=lambda r: f"{r['family']} {r['formula']} {r['weights']}")
def pair(request):
    r = request.param
    return ff.glm(r["formula"], ROWS, r["family"], r["weights"] or None), r


def close(ours, theirs):
    assert_allclose(ours, np.array(theirs, dtype=float), rtol=2e-5, atol=1e-9)


def test_coefficients_errors_and_tests(pair):
    fit, r = pair
    close(fit.tidy()[["estimate", "std_error", "statistic", "p_value"]], r["table"])


def test_statistics_of_the_whole_fit(pair):
    fit, r = pair
    close(fit.deviance, r["deviance"])
    for name in ("aic", "bic", "null_deviance", "theta", "dispersion", "r_squared"):
        if r[name] != {}:
            close(fit.glance()[name], r[name])


def test_predictions_on_both_scales(pair):
    fit, r = pair
    linked, means = (fit.predict(NEW, "confidence", scale=s) for s in ("model", "original"))
    close(linked.fit, r["link"])
    close(means.fit, r["mean"])
    reach = (fit.tidy().conf_high - fit.coef.to_numpy()) / fit.tidy().std_error
    close((linked.upper - linked.fit) / reach[0], r["link_error"])
    close(fit.fitted_family.link(means.lower), linked.lower)


def test_each_rows_fit_and_influence(pair):
    fit, r = pair
    for name, values in r["rows"].items():
        close(fit.augment()[name][:12], values)
    close(fit.fitted[:12], r["rows"]["fitted"])
    close(fit.residuals[:12], r["rows"]["residual"])


def test_robust_and_clustered_errors(pair):
    fit, r = pair
    close(fit.vcov("HC0"), r["HC0"])
    close(fit.vcov("HC3"), r["HC3"])
    close(fit.vcov(cluster="shop"), r["clustered"])


def test_the_working_response_gives_back_the_coefficients(pair):
    fit, _ = pair
    root = np.sqrt(fit.working_weights)
    found = np.linalg.lstsq((fit.matrix.dense() * root).T, fit.working_y * root)[0]
    close(found, fit.coef)


def test_tests_of_terms_and_of_nested_fits(pair):
    fit, r = pair
    close(ff.anova(fit).p_value.dropna(), r["by_term"])
    close(ff.anova(fit.update(fit.parsed.without("g")), fit).p_value[1], r["between"])


def test_statsmodels_gets_the_same_model(pair):
    fit, r = pair
    results = fit.to_statsmodels()
    close(np.column_stack([results.params, results.bse]), np.array(r["table"])[:, :2])
    close(results.predict(NEW), r["mean"])
    close(results.get_prediction(NEW).predicted_mean, r["mean"])


def test_a_candidates_gain_is_the_change_in_bic(pair):
    fit, r = pair
    if "*" not in r["formula"] and "0 +" not in r["formula"] and r["bic"] is not None:
        ranking = ff.rank_predictors(fit.update(fit.parsed.without("g")), ["g", "shop"])
        close(ranking.set_index("predictor").bic_change["g"], r["bic"] - r["smaller_bic"])


def test_the_merge_path_ends_at_the_model_without_the_factor(pair):
    fit, r = pair
    if "*" not in r["formula"] and "0 +" not in r["formula"] and r["bic"] is not None:
        close(ff.merge_path(fit, "g").table.bic.iloc[[0, -1]], [r["bic"], r["smaller_bic"]])
