"""Counts over unequal exposures, and rare outcomes, as they come up in a whole analysis."""

import numpy as np
import pandas as pd
import pytest

import funcform as ff
from funcform.analysis.checking.adjustment import adjust
from funcform.model.cross_validation import held_out_predictions
from funcform.views.candidates import ranked_views
from funcform.views.effect_panels import EffectPanels


@pytest.fixture(scope="module")
def claims():
    rng = np.random.default_rng(0)
    x, group = rng.uniform(size=120), np.arange(120) % 4
    holders = np.exp(rng.uniform(4, 9, 120)).round()
    counts = rng.poisson(holders * np.exp(0.3 * x + 0.2 * group - 2))
    groups = np.array(list("abcd"))[group]
    return pd.DataFrame({"x": x, "group": groups, "holders": holders, "claims": counts})


def test_lm_says_that_a_log_offset_on_a_count_makes_no_rate(claims):
    (finding,) = ff.lm("claims ~ x + offset(log(holders))", claims).find("response")
    assert "makes no rate" in finding.sentence
    assert finding.cure.family == "negbin"
    assert not ff.lm("claims ~ x + offset(holders)", claims).find("response")
    assert not ff.lm("log(claims) ~ x + offset(log(holders))", claims).find("response")


def test_a_missing_predictor_comes_before_the_dispersion_that_it_causes(claims):
    fit = ff.glm("claims ~ x + offset(log(holders))", claims, family="poisson")
    lacking, dispersion = fit.find("clusters", "dispersion")
    assert lacking.cure.label == "Add group"
    assert 'add group and, if that is not enough, use family="negbin"' in dispersion.sentence
    assert not fit.update(lacking.cure.formula).find("dispersion")


def test_the_effect_panels_leave_no_room_for_other_exposures(claims):
    fit = ff.glm("claims ~ x + group + offset(log(holders))", claims, family="poisson")
    panels = EffectPanels(fit, fit.covariance()).at(fit.coded.typical, is_steady=True)
    most = claims.holders.median() * np.exp(0.3 + 0.6 - 2)
    assert most * 0.9 < panels.scenes["x"].y.high < most * 1.3


def test_a_fold_that_separates_is_never_certain():
    df = pd.DataFrame({"x": np.repeat([0, 1], 50), "y": [1] + [0] * 49 + [0, 1] * 25})
    folds = [np.arange(start, 100, 10) for start in range(10)]
    chances = held_out_predictions(ff.glm("y ~ x", df), folds, lambda share: None)
    assert chances[[0, 1]] == pytest.approx([0.5 / 90, 1 / 45], rel=1e-4)


def test_compare_says_why_a_line_has_no_log_loss():
    x = np.linspace(-3, 3, 100)
    df = pd.DataFrame({"x": x, "y": (x + np.cos(40 * x) > 0) * 1})
    scores = ff.compare([ff.glm("y ~ x", df), ff.lm("y ~ x", df)])
    assert scores["cv_log_loss"].isna().tolist() == [False, True]
    assert "No log loss: it predicts chances outside 0 to 1." in scores["note"][1]


def test_an_indicator_has_no_bend_to_doubt(claims):
    df = claims.assign(is_a=(claims.group == "a") * 1, dose=(claims.group == "a") * 9 + 1)
    assert ff.check_continuous(ff.lm("claims ~ is_a", df), "is_a").linear.status == "pass"
    assert ff.check_continuous(ff.lm("claims ~ dose", df), "dose").linear.status != "pass"


def test_an_adjusted_count_is_at_the_typical_exposure(claims):
    fit = ff.glm("claims ~ x + offset(log(holders))", claims, family="poisson")
    typical = np.exp(np.log(claims.holders).mean())
    removed = adjust(fit, (), "x", None).removed
    assert np.exp(removed) == pytest.approx(claims.holders.to_numpy() / typical)


def test_a_negative_binomial_gain_says_that_theta_is_held(claims):
    for family, start in ("negbin", "With θ held as it is, group adds"), ("poisson", "group adds"):
        fit = ff.glm("claims ~ x + offset(log(holders))", claims, family=family)
        assert ranked_views(fit, lambda share: None)["group"].sentence.startswith(start)


def test_the_model_section_says_once_how_the_response_is_taken(claims, tmp_path):
    fit = ff.glm("claims ~ x", claims)
    page = ff.explore(fit).report(tmp_path / "report.html").read_text()
    assert page.partition(">Model<")[2].partition(">Effects<")[0].count("is taken as") == 1


@pytest.mark.parametrize("seed", range(5))
def test_a_bend_shows_though_a_few_large_counts_hold_the_weight(seed):
    rng = np.random.default_rng(seed)
    x = np.tile([*np.linspace(1, 4, 13), 9, 14, 20], 4)
    df = pd.DataFrame({"x": x, "g": np.repeat(list("abcd"), 16)})
    for means, is_bent in (30 * x, True), (np.exp(2 + x / 5), False):
        fit = ff.glm("y ~ x + g", df.assign(y=rng.poisson(means)), family="poisson")
        verdict = ff.check_factor(fit, "g", "x").linear
        assert np.isfinite(verdict.size)
        assert (verdict.status == "fail") == is_bent


def test_effects_with_an_offset_say_that_the_exposure_is_the_same(claims):
    sentences = ff.glm("claims ~ group + offset(log(holders))", claims).effects().sentence
    assert sentences.str.endswith("for the same holders.").all()


def test_suggest_points_to_an_exposure_and_takes_one(claims):
    assert 'offset="log(holders)"' in str(ff.suggest(claims, "claims", family="poisson"))
    found = ff.suggest(claims, "claims", offset="log(holders)")
    assert (found.formula, found.fit.family) == (
        "claims ~ group + x + offset(log(holders))",
        "negbin",
    )
    with pytest.raises(ff.FuncformError, match="one term"):
        ff.suggest(claims, "claims", offset="log(holders)) + (x")


def test_a_lone_terms_share_is_that_of_the_deviance():
    rng = np.random.default_rng(0)
    x = rng.normal(size=1000)
    found = ff.suggest({"x": x, "y": rng.random(1000) < 1 / (1 + np.exp(-3 * x))}, "y")
    assert f"explains {found.fit.r_squared:.0%} of" in found.steps[0]
    assert ff.glm("y ~ 1", found.fit.data).r_squared == 0


@pytest.mark.filterwarnings("ignore:Separation")
def test_a_level_of_zeros_has_no_ratio_to_the_others():
    fit = ff.glm("k ~ g", {"g": list("aaabbbccc"), "k": [0, 0, 0, 3, 1, 4, 0, 0, 0]})
    assert fit.effects().sentence.tolist() == [
        "g b has no finite ratio to g a, whose mean k is 0.",
        "The data cannot single out g c from g a.",
    ]


@pytest.mark.filterwarnings("ignore:Separation")
def test_a_level_that_is_always_no_is_apart_and_is_not_where_the_rest_are_held():
    rng = np.random.default_rng(0)
    x, g = rng.normal(size=200), np.repeat(["a", "b"], [80, 120])
    y = (rng.random(200) < 1 / (1 + np.exp(-1 - x))) & (g == "a")
    fit = ff.glm("y ~ x + g", {"x": x, "g": g, "y": y})
    check = ff.check_factor(fit, "g", "x")
    assert (check.separated.status, check.overlaps) == ("pass", ())
    assert 5 < fit.effects().estimate[0] < 30
