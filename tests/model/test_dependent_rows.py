import numpy as np
import pandas as pd
import pytest
from scipy import stats

import funcform as ff
from funcform.model.cross_validation import split_fit
from tests.classics import classic
from tests.reference import from_r

R = from_r("findings")
GROWTH = "log(weight) ~ Time * factor(Diet)"


@pytest.fixture(scope="module")
def chicks():
    return classic("chicks")


@pytest.mark.parametrize(
    ("name", "table", "formula", "options"),
    [
        ("lake", "lake", "level ~ year", {}),
        ("mean", "lake", "level ~ 1", {}),
        ("belts", "belts", "log(drivers) ~ log(kms) + PetrolPrice + law", {}),
        ("weighted", "belts", "drivers ~ PetrolPrice", {"weights": "kms"}),
        ("counts", "belts", "drivers ~ PetrolPrice + law", {"family": "poisson"}),
    ],
)
def test_hac_errors_are_newey_wests_in_any_order_of_rows(name, table, formula, options):
    shuffled = classic(table).sample(frac=1, random_state=0)
    fit = (ff.glm if "family" in options else ff.lm)(formula, shuffled, **options)
    np.testing.assert_allclose(fit.tidy(vcov="hac").std_error, R["hac"][name], rtol=1e-5)


def test_the_time_can_be_named_or_be_dates_as_text_or_in_the_index():
    lake = classic("lake").rename(columns={"year": "x"}).sample(frac=1, random_state=1)
    dates = pd.to_datetime(lake.x.astype(str), format="%Y")
    fits = [
        ff.lm("level ~ x", lake, time="x"),
        ff.lm("level ~ x", lake.assign(date=dates.astype(str)), vcov="HAC"),
        ff.lm("level ~ x", lake.set_index(dates.rename(None)), vcov="HAC").update(),
    ]
    for fit in fits:
        np.testing.assert_allclose(fit.tidy().std_error, R["hac"]["lake"])
    assert "Standard errors: HAC along x, with 0 lags" in repr(fits[0].summary())
    with pytest.warns(ff.FuncformWarning, match="in the table's order"):
        ff.lm("level ~ x", lake).tidy(vcov="HAC")


def test_a_time_that_cannot_order_the_rows_is_refused(chicks):
    table = chicks.assign(word="a", gappy=np.append(np.nan, np.arange(577)))
    for time, message in ("Time", "repeats in"), ("word", "neither dates"), ("gappy", "missing"):
        with pytest.raises(ff.FuncformError, match=message):
            ff.lm("weight ~ Time", table, time=time).summary()
    with pytest.raises(ff.FuncformError, match="not both"):
        ff.lm("weight ~ Time", table, time="Time", cluster="Chick")
    with pytest.raises(ff.FuncformError, match="Did you mean 'Chick'"):
        ff.lm("weight ~ Time", table, cluster="chik")


def test_a_fits_cluster_is_every_methods_default_and_survives_update(chicks):
    plain, fit = ff.lm(GROWTH, chicks), ff.lm("log(weight) ~ 1", chicks, cluster="Chick")
    fit, new = fit.update(GROWTH), {"Time": 3, "Diet": 2}
    for ours, theirs in [
        (fit.tidy(), plain.tidy(cluster="Chick")),
        (fit.vcov(), plain.vcov(cluster="Chick")),
        (fit.predict(new, "confidence"), plain.predict(new, "confidence", cluster="Chick")),
        (ff.bootstrap(fit, 20), ff.bootstrap(plain, 20, cluster="Chick")),
        (ff.anova(fit), ff.anova(plain, cluster="Chick")),
        (fit.tidy(vcov="classical"), plain.tidy()),
    ]:
        pd.testing.assert_frame_equal(ours, theirs)


def test_anova_is_cars_wald_test_under_clusters(chicks):
    fit = ff.lm(GROWTH, chicks, cluster="Chick")
    table = ff.anova(fit)
    np.testing.assert_allclose(table.statistic[:3], R["by_term"])
    assert table.p_value[1] == pytest.approx(stats.f.sf(R["by_term"][1], 3, 49))
    assert ff.anova(fit.update(". ~ Time"), fit).statistic[1] == pytest.approx(R["nested"])
    with pytest.raises(ff.FuncformError, match="different kinds of errors"):
        ff.anova(ff.lm("log(weight) ~ Time", chicks), fit)


def test_anova_has_no_test_of_the_clusters_own_constants(chicks):
    fit = ff.lm("weight ~ Time + factor(Chick)", chicks, cluster="Chick")
    with pytest.warns(ff.FuncformWarning, match="single cluster"):
        assert ff.anova(fit).p_value.isna().tolist() == [False, True, True]


def grouped(seed):
    """The label and `trait` belong to the groups, and tell nothing of a new one."""
    rng, group = np.random.default_rng(seed), np.repeat(np.arange(40), 20)
    y = rng.normal(size=40)[group] + rng.normal(0, 0.5, 800)
    trait, label = rng.normal(size=40)[group], np.array(list("abcde"))[group % 5]
    return pd.DataFrame({"y": y, "group": group, "trait": trait, "label": label})


def test_compare_keeps_clusters_whole_and_so_is_not_fooled_by_them():
    data, formulas = grouped(0), ["y ~ 1", "y ~ ns(trait, 12)"]
    data.loc[3, "trait"] = np.nan
    assert ff.compare(formulas, data).cv_rmse.idxmin() == 1
    table = ff.compare(formulas, data, cluster="group")
    assert table.cv_rmse.idxmin() == 0
    assert "whole clusters of group" in repr(table)
    fits = [ff.lm(formula, data, cluster="group") for formula in formulas]
    pd.testing.assert_frame_equal(ff.compare(fits), table)


def test_the_folds_of_a_series_are_stretches_of_time():
    fit = ff.lm("level ~ 1", classic("lake").sample(frac=1, random_state=0), time="year")
    for rows in split_fit(fit, fit.spec.errors, 7, 0)[0]:
        assert np.ptp(fit.data.year.iloc[rows]) == len(rows) - 1


def test_merge_path_does_not_keep_levels_apart_for_their_clusters_luck():
    def kept(**errors):
        fits = (ff.lm("y ~ label", grouped(seed), **errors) for seed in range(10))
        return np.mean([ff.merge_path(fit, "label").best for fit in fits])

    assert kept(cluster="group") < 1.5 < 2 < kept()


def subjects(spread, seed=0):
    rng, who, day = np.random.default_rng(seed), *np.divmod(np.arange(200), 10)
    y = rng.normal(0, 3, 20)[who] + rng.normal(1, spread, 20)[who] * day + rng.normal(size=200)
    return pd.DataFrame({"subject": who, "day": day, "y": y})


def test_a_constant_for_each_subject_does_not_hide_their_slopes():
    table = subjects(0.5)
    (found,) = ff.lm("y ~ day + factor(subject)", table).findings
    assert found.cure.cluster == "subject"
    # In a balanced design, the right error is that of the mean of the subjects' own slopes.
    slopes = [np.polyfit(own.day, own.y, 1)[0] for _, own in table.groupby("subject")]
    assert float(found.sentence.split("day is ")[1].split(",")[0]) == pytest.approx(
        stats.sem(slopes), rel=0.07
    )
    assert not ff.lm("y ~ day * factor(subject)", table).find("clusters")
    assert not ff.lm("y ~ day + factor(subject)", table, cluster="subject").find("clusters")


def test_subjects_who_share_a_slope_are_left_alone():
    fits = (ff.lm("y ~ day + factor(subject)", subjects(0, seed)) for seed in range(50))
    assert sum(bool(fit.find("clusters")) for fit in fits) <= 2
