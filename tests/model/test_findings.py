import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import funcform as ff
from benchmarks import finding_rates, notice_rates
from tests.classics import classic
from tests.reference import from_r

DINOSAURS = {"Dipliodocus", "Triceratops", "Brachiosaurus"}
GROWTH = "log(weight) ~ poly(Time, 2) + factor(Diet)"


def kinds(fit):
    return [finding.kind for finding in fit.findings]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_dinosaurs_are_named_and_nothing_else_is_blamed():
    fit = ff.lm("log(brain) ~ log(body)", classic("animals"))
    (finding,) = fit.findings
    assert (finding.kind, set(finding.rows)) == ("influence", DINOSAURS)
    assert "from 0.75 to 0.50" in str(finding)
    assert str(finding) in repr(fit.summary())
    assert not fit.variance_notice
    assert not fit.update(rows=~fit.data.index.isin(finding.rows)).findings


@pytest.mark.parametrize(
    ("table", "formula", "rows"),
    [
        ("stars", "log.light ~ log.Te", {10, 19, 29, 33}),
        ("hbk", "Y ~ .", set(range(10))),
        ("stackloss", "stack.loss ~ .", {0, 2, 3, 20}),
        ("anscombe", "y3 ~ x3", {2}),
        ("anscombe", "y4 ~ x4", {7}),
    ],
)
def test_the_textbook_outliers_are_found_though_they_mask_one_another(table, formula, rows):
    assert set(ff.lm(formula, classic(table)).find("influence")[0].rows) == rows


def test_knock_hill_comes_first():
    assert ff.lm("time ~ dist + climb", classic("hills")).findings[0].rows[0] == "Knock Hill"


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([40, 300, 9000]), st.floats(1e-6, 1e6), st.booleans())
def test_a_code_for_missing_is_named_by_label_and_position_past_any_gaps(seed, n, unit, weighted):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"x": rng.normal(size=n), "w": rng.uniform(1, 3, n)}, np.arange(n) // 2)
    data["y"] = unit * (4 * data.x + rng.normal(size=n) / (np.sqrt(data.w) if weighted else 1))
    coded = rng.choice(np.arange(3, n), 1 + n // 50, replace=False)
    data.iloc[coded, 0], data.iloc[:2, 2] = -999, np.nan
    (finding,) = ff.lm("y ~ x", data, "w" if weighted else None).find("influence")
    assert set(finding.positions) == set(finding.cure.leave_out) == set(coded)
    assert finding.rows == tuple(data.index[list(finding.positions)])


def test_a_bend_is_not_taken_for_wild_rows_unequal_variance_or_a_series(rng):
    year = np.arange(200.0)
    for y in (np.exp(year / 40), (year / 30) ** 2):
        data = {"year": year, "y": y + rng.normal(size=200), "decade": year // 25}
        assert not ff.lm("y ~ year", data).findings


def test_rows_that_are_a_missing_level_point_to_its_column(rng):
    x, kind = rng.normal(size=200), np.where(np.arange(200) < 15, "rare", "usual")
    fit = ff.lm("y ~ x", {"x": x, "y": x + 9 * (kind == "rare") + rng.normal(size=200), "k": kind})
    assert [(f.kind, f.column) for f in fit.findings] == [("clusters", "k")]


def test_chicks_need_clusters_and_not_hc3():
    chicks = classic("chicks")
    fit = ff.lm(GROWTH, chicks)
    (finding,) = fit.findings
    assert (finding.kind, finding.column, finding.cure.cluster) == ("clusters", "Chick", "Chick")
    assert "factor(Diet)[2]" in str(finding)
    assert "p = 0.12" in str(finding)
    assert "HC3" not in repr(fit.summary())
    assert "alike within Chick" in repr(fit.summary(vcov="HC3"))
    assert "alike" not in repr(fit.summary(cluster="Chick"))
    assert "alike" not in repr(fit.summary(vcov=fit.vcov(cluster="Chick")))
    clustered = ff.lm(GROWTH, chicks, cluster="Chick")
    assert not clustered.findings
    assert "alike within Chick" in repr(clustered.summary(vcov="classical"))


def test_a_cluster_that_would_be_refused_comes_with_the_way_out():
    chicks = classic("chicks")
    (finding,) = ff.lm(GROWTH, chicks.assign(Chick=chicks.Chick.mask(chicks.index == 5))).findings
    assert "fill in its 1 missing value" in str(finding)
    assert finding.cure is None


def test_a_few_levels_are_a_missing_predictor_and_sorted_rows_are_no_series(diamonds):
    fit = ff.lm("log(price) ~ log(carat)", diamonds)
    (finding,) = fit.findings
    larger = fit.update(finding.cure.formula)
    assert larger.formula == "log(price) ~ log(carat) + clarity"
    assert f"{1 - larger.deviance / fit.deviance:.0%}" in str(finding)


def test_small_shuffled_groups_are_found_in_a_large_table(rng):
    home = rng.permutation(np.arange(120_000) // 3)
    y = rng.normal(size=40_000)[home] + rng.normal(size=120_000)
    assert ff.lm("y ~ x", {"y": y, "x": home % 2, "home": home}).findings[0].column == "home"


def test_measurements_and_copies_of_the_response_are_no_groupings(rng):
    age, x = rng.integers(18, 80, 2000), rng.normal(size=2000)
    y = x + age / 10 + rng.normal(size=2000)
    others = {
        "age": age,
        "high": y > 5,
        "band": pd.cut(y, 5),
        "rounded": y.round(),
        "lists": [[1]] * 2000,
    }
    assert not ff.lm("y ~ x", {"y": y, "x": x} | others).findings


def test_a_factor_nested_in_clusters_is_not_advised_for_their_luck():
    def is_advised(seed):
        rng, group = np.random.default_rng(seed), np.arange(600) // 30
        y = rng.normal(size=20)[group] + rng.normal(0, 0.5, 600)
        fit = ff.lm("y ~ 1", {"y": y, "site": group.astype(str), "arm": group % 4})
        assert "site" in [finding.column for finding in fit.findings]
        return "arm" in [finding.column for finding in fit.findings]

    assert sum(map(is_advised, range(30))) <= 2


def test_a_yes_or_no_response_has_clusters_too(rng):
    site = np.arange(900) // 30
    yes = rng.logistic(2 * rng.normal(size=30)[site]) > 0
    fit = ff.glm("yes ~ treated", {"yes": yes, "treated": site % 2, "site": site})
    assert [finding.cure.cluster for finding in fit.findings] == ["site"]


def test_neighbouring_years_are_alike_in_any_order_of_rows():
    lake = classic("lake").sample(frac=1, random_state=0)
    fit = ff.lm("level ~ year", lake.assign(decade=lake.year // 10))
    (finding,) = fit.findings
    assert (finding.kind, finding.column) == ("serial", "year")
    assert "0.0154, not 0.00404" in str(finding)
    assert "Neighbouring" not in repr(fit.summary(vcov="HAC"))


def test_only_a_time_with_one_row_at_each_value_makes_a_series():
    lake = classic("lake")
    assert not ff.lm("level ~ x", lake.rename(columns={"year": "x"})).findings
    assert "serial" not in kinds(ff.lm("level ~ year", pd.concat([lake, lake])))


def test_longleys_terms_cannot_be_told_apart():
    fit = ff.lm("Employed ~ .", classic("longley"))
    (finding,) = fit.findings
    assert finding.kind == "collinear"
    assert f"GNP {np.sqrt(from_r('findings')['inflation']):.0f} times" in str(finding)
    assert "Armed.Forces" not in str(finding)
    assert abs(fit.correlation().loc[finding.cure.terms]) > 0.9


@pytest.mark.parametrize(
    "terms", ["x + I(x^2) + I(x^3)", "x * z", "x * g", "x + z + I(x * z)", "x + x2", "0 + g + x"]
)
def test_powers_and_products_are_not_collinear_terms(rng, terms):
    x, z = rng.uniform(100, 110, (2, 80))
    data = {"x": x, "z": z, "x2": x * x / 100, "g": list("ab") * 40, "y": rng.normal(size=80)}
    assert not ff.lm(f"y ~ {terms}", data).find("collinear")


def test_separate_tangles_are_separate_findings(rng):
    a, c, y, *noise = rng.normal(size=(5, 100))
    data = {"a": a, "b": a + noise[0] / 30, "c": c, "d": c + noise[1] / 30, "y": y}
    assert sorted(sorted(f.cure.terms) for f in ff.lm("y ~ .", data).findings) == [
        ["a", "b"],
        ["c", "d"],
    ]


def test_hc3_is_not_advised_where_it_would_be_refused(rng):
    x = rng.lognormal(size=300)
    fit = ff.lm("y ~ x + g", {"x": x, "y": rng.normal(x, x), "g": ["lone"] + ["a"] * 299})
    (finding,) = fit.find("variance")
    assert finding.cure.vcov == "HC1"
    assert "HC3" not in repr(fit.summary())


def test_an_unknown_kind_is_refused(cars):
    with pytest.raises(ff.FuncformError, match="kind of finding must be"):
        ff.lm("dist ~ speed", cars).find("outliers")


@pytest.mark.parametrize(
    ("draw", "arguments", "bounds"),
    [
        (finding_rates.sound, (50, 20), {"any": (0, 0.05)}),
        (finding_rates.masked, (60, 8, 4), {"named": (0.9, 1)}),
        (finding_rates.grouped, (3, int), {"found": (0.95, 1), "advised covers": (0.9, 1)}),
        (finding_rates.series, (True,), {"found": (0.95, 1), "advised covers": (0.85, 1)}),
        (finding_rates.bands, (30, 10, True), {"clustered band covers": (0.9, 0.99)}),
    ],
)
def test_the_rates_hold(rng, draw, arguments, bounds):
    shares = pd.DataFrame([draw(rng, *arguments) for _ in range(120)]).mean()
    for name, (low, high) in bounds.items():
        assert low <= shares[name] <= high


def test_many_levels_and_no_intercept_leave_no_column_to_search_along(rng):
    y = np.append(50, rng.normal(size=199))
    assert ff.lm("y ~ 0 + g", {"y": y, "g": (np.arange(200) % 20).astype(str)}).findings[
        0
    ].rows == (0,)


def test_a_small_group_that_scatters_widely_is_unequal_variance(rng):
    x = (np.arange(60) < 12).astype(float)
    assert kinds(ff.lm("y ~ x", {"x": x, "y": rng.normal(0, 1 + 11 * x)})) == ["variance"]


def panel(rng, carry, n_times=20, n_states=30):
    errors = rng.normal(size=(2, n_times, n_states))
    for step in range(1, n_times):
        errors[:, step] += carry * errors[:, step - 1]
    year, state = np.indices((n_times, n_states)).reshape(2, -1)
    x, noise = errors.reshape(2, -1)
    table = {"y": x + state + noise, "x": x, "state": state.astype(str), "year": 1990 + year}
    return pd.DataFrame(table).sample(frac=1, random_state=0)


@pytest.mark.parametrize("n_states", [30, 400])
def test_errors_that_last_within_a_panels_groups_call_for_clusters(rng, n_states):
    fit = ff.lm("y ~ x + state", panel(rng, 0.8, n_states=n_states))
    (finding,) = fit.findings
    assert (finding.kind, finding.cure.cluster) == ("clusters", "state")
    assert "Neighbouring rows in year" in str(finding)
    clustered = ff.lm(fit.formula, fit.data, cluster="state")
    assert not clustered.findings
    assert "The other errors stand" in clustered.covariance().notes[0]


def test_a_panel_with_independent_errors_has_no_such_finding(rng):
    fits = (ff.lm("y ~ x + state", panel(rng, 0)) for _ in range(30))
    assert "state" not in {finding.column for fit in fits for finding in fit.findings}


def test_one_levels_coefficient_in_an_interaction_is_not_called_the_slope(rng):
    x, g = np.tile(np.arange(20.0), 2), np.repeat(["a", "b"], 20)
    y = x + rng.normal(size=40) + 30 * (np.arange(40) == 19)
    (finding,) = ff.lm("y ~ x * g", {"x": x, "g": g, "y": y}).find("influence")
    assert "the coefficient of x" in str(finding)


@pytest.mark.parametrize(("predictor", "spread"), [("two groups", "x²"), ("skewed", "x²")])
def test_a_few_rows_that_stand_out_do_not_hide_a_spread_that_grows(predictor, spread):
    assert notice_rates.rates(50, predictor, spread, n_samples=100).notice > 0.9
