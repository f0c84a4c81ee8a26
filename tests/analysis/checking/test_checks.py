import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import funcform as ff
from benchmarks.check_rates import Truth, rates


def table(n=2000, seed=0):
    rng = np.random.default_rng(seed)
    x, code, z = rng.uniform(1, 9, n), rng.integers(3, size=n), rng.normal(size=n)
    columns = {"x": x, "code": code, "g": np.array(["a", "b", "<c>"])[code], "z": z + x / 3}
    noise = rng.normal(0, 0.3, n)
    return pd.DataFrame(columns | {"e": noise, "y": x + code + noise, "w": rng.uniform(1, 5, n)})


def statuses(check):
    return [verdict.status for verdict in check.verdicts]


def test_the_three_grades_of_diamonds_pass_and_exceptions_are_named(diamonds):
    fit = ff.lm("log(price) ~ log(carat)", diamonds)
    checks = {name: ff.check_factor(fit, name, "carat") for name in ("cut", "color", "clarity")}
    assert all(statuses(check) == ["pass"] * 3 for check in checks.values())
    assert "I1's slope differs, on 1.28% of rows" in str(checks["clarity"].parallel)
    assert "Very Good and Premium overlap" in str(checks["cut"].separated)
    assert "% in price" in str(checks["color"].linear)


@pytest.mark.parametrize("n", [60, 400])
def test_a_right_form_seldom_fails(n):
    found = rates(Truth(unequal=True, skewed=True), n, 60, "fail")
    assert max(found["curve"], found["linear"], found["parallel"]) <= 0.05


def test_clusters_keep_their_own_luck_from_separating_levels():
    truths = (Truth(offset=0, cluster_rows=10, says_cluster=says) for says in (False, True))
    ignored, followed = (rates(truth, 400, 30, "pass")["separated"] for truth in truths)
    assert followed <= 0.2 < 0.6 <= ignored


def test_levels_that_are_the_clusters_are_judged_by_their_rows():
    data = table()
    found = (ff.check_factor(ff.lm("y ~ x", data, cluster=c), "g", "x") for c in ("code", None))
    assert next(found).verdicts == next(found).verdicts


@pytest.mark.parametrize(
    ("truth", "n", "status", "names"),
    [
        (Truth(noise=0.38), 1000, "pass", ["curve", "linear", "parallel"]),
        (Truth(bend=1), 400, "fail", ["curve", "linear"]),
        (Truth(tilt=1), 400, "fail", ["parallel"]),
        (Truth(offset=0), 50_000, "fail", ["separated"]),
        (Truth(family="binomial", intercept=-0.75, bend=0.5), 2000, "fail", ["curve", "linear"]),
        (Truth(family="negbin", bend=0.3), 2000, "fail", ["curve", "linear"]),
    ],
)
def test_a_plain_truth_is_found(truth, n, status, names):
    found = rates(truth, n, 20, status)
    assert min(found[name] for name in names) >= 0.9


@given(st.integers(0, 1000), st.sampled_from([None, "w"]))
def test_without_noise_sizes_are_the_gaps_between_nested_fits(seed, weights):
    data = table(200, seed).eval("y = x * (1 + code / 2) + 2 * z")
    total, shared = (ff.lm(f"y ~ {rhs}", data, weights).deviance for rhs in ("1", "x + g + z"))
    check = ff.check_factor(ff.lm("y ~ x + z", data, weights), "g", "x")
    assert check.parallel.size == pytest.approx(np.sqrt(shared / total))
    assert check.levels["slope"].tolist() == pytest.approx([2, 1, 1.5])
    assert (check.linear.status, check.linear.size) == ("pass", 0)


@pytest.mark.parametrize(
    ("truth", "formula", "mend"),
    [
        ("5 * log(x)", "y ~ x + z", "y ~ log(x) + z"),
        ("(x - 5)**2", "y ~ z", "y ~ z + poly(x, 2)"),
        ("(x - 5)**3", "y ~ poly(x, 2)", "y ~ poly(x, 3)"),
        ("(x - 5)**3", "y ~ x + I(x^2)", "y ~ poly(x, 3)"),
    ],
)
def test_a_bend_is_mended_by_its_true_form(truth, formula, mend):
    data = table().eval(f"y = {truth} + e")
    check = ff.check_continuous(ff.lm(formula, data), "x")
    assert (statuses(check), check.linear.mend) == (["fail", "pass"], mend)
    assert ff.check_continuous(ff.lm(mend, data), "x").linear.status == "pass"


def test_one_bent_level_is_named_and_mended():
    data = table().eval("y = y + (code == 1) * (x - 5)**2")
    check = ff.check_factor(ff.lm("y ~ x + g", data), "g", "x")
    assert "b bends" in str(check.linear)
    assert ff.check_factor(ff.lm(check.linear.mend, data), "g", "x").linear.status == "pass"


def test_crossing_lines_are_separated_and_their_mend_makes_codes_a_factor():
    data = table().eval("y = (code - 1) * (x - 5) + e")
    check = ff.check_factor(ff.lm("y ~ x + code", data), "code", "x")
    assert statuses(check) == ["pass", "fail", "pass"]
    assert check.parallel.mend == "y ~ x + factor(code) + x:factor(code)"
    again = ff.check_factor(ff.lm(check.parallel.mend, data), "code", "x").parallel
    assert (again.mend, again.size) == ("", pytest.approx(check.parallel.size))


def test_a_column_that_only_follows_another_does_not_matter():
    verdict = ff.check_continuous(ff.lm("y ~ x + g + z", table()), "z").matters
    assert (verdict.status, verdict.mend) == ("fail", "y ~ x + g")


def test_thin_and_distant_levels_are_unsure_and_do_not_stop_the_rest():
    data = table()
    extra = [data[:3].assign(g="thin"), data[:50].assign(g="far").eval("x = x + 100")]
    check = ff.check_factor(ff.lm("y ~ x", pd.concat([data, *extra])), "g", "x")
    levels = check.levels.set_index("level")
    assert statuses(check)[1:] == ["pass", "pass"]
    assert levels["note"][["thin", "far"]].tolist() == ["too few rows", "no shared range of x"]
    assert levels["parallel"].tolist() == ["pass"] * 3 + ["unsure"] * 2


def test_levels_with_no_shared_range_cannot_be_compared():
    data = table().eval("x = x + 10 * code")
    check = ff.check_factor(ff.lm("y ~ x", data), "g", "x")
    assert statuses(check) == ["pass", "unsure", "unsure"]
    assert "no shared range of x" in str(check.separated)


@pytest.mark.parametrize(("n_values", "status"), [(1, "unsure"), (2, "unsure"), (3, "fail")])
def test_a_bend_needs_three_values(n_values, status):
    data = table().assign(x=np.arange(2000) % n_values + 0.1).eval("y = (x - 1)**2 + e")
    fit = ff.lm("y ~ g", data)
    assert ff.check_continuous(fit, "x").linear.status == status
    assert ff.check_factor(fit, "g", "x").linear.status == status


def test_tiny_tables_and_constant_responses_are_unsure():
    assert statuses(ff.check_factor(ff.lm("y ~ x", table(6)), "g", "x"))[:2] == ["unsure"] * 2
    with pytest.warns(ff.FuncformWarning):
        constant = ff.lm("y ~ x", table().assign(y=0.1))
    assert statuses(ff.check_factor(constant, "g", "x")) == ["unsure"] * 3


def test_missing_values_are_counted_and_row_order_is_nothing():
    data = table()
    data.loc[:9, "x"], data.loc[5:19, "g"] = np.nan, None
    check = ff.check_factor(ff.lm("y ~ z", data), "g", "x")
    other = ff.check_factor(ff.lm("y ~ z", data.dropna()[::-1]), "g", "x")
    assert check.notes == ("20 rows left out: missing x or g.",)
    assert [v.upper for v in check.verdicts] == pytest.approx([v.upper for v in other.verdicts])


def test_thresholds_can_be_changed_and_levels_stay_text():
    fit = ff.lm("y ~ x", table().eval("y = y + 0.5 * x * (code == 2)"))
    assert ff.check_factor(fit, "g", "x", ff.Thresholds(parallel=0.5)).parallel.status == "pass"
    assert "&lt;c&gt;" in ff.check_factor(fit, "g", "x")._repr_html_()


def test_bad_input_is_refused_with_its_cause():
    fit = ff.lm("y ~ x", table().assign(one="k"))
    for call, cause in [
        (lambda: ff.check_continuous(fit, "g"), "is a factor"),
        (lambda: ff.check_continuous(fit, "y"), "is the response"),
        (lambda: ff.check_continuous(fit, "X"), "Did you mean 'x'"),
        (lambda: ff.check_continuous(table(), "x"), "needs a fit"),
        (lambda: ff.check_factor(fit, "one", "x"), "only the level"),
        (lambda: ff.Thresholds(linear=-1), "between 0 and 1"),
    ]:
        with pytest.raises(ff.FuncformError, match=cause):
            call()


def test_a_level_with_no_weight_is_left_out():
    fit = ff.lm("y ~ x + g", table().eval("w = w * (code != 1)"), "w")
    assert ff.check_factor(fit, "g", "x").levels["level"].tolist() == ["<c>", "a"]


def test_levels_that_a_nested_factor_fixes_have_no_gap_though_their_slopes_differ():
    rng = np.random.default_rng(0)
    subject, x = np.indices((20, 10)).reshape(2, -1)
    y = subject / 5 + x * (1 + subject % 2) + rng.normal(size=200)
    data = {"y": y, "x": x, "subject": subject.astype(str), "sex": np.where(subject % 2, "f", "m")}
    check = ff.check_factor(ff.lm("y ~ x + subject", data), "sex", along="x")
    assert (check.parallel.status, check.separated.status) == ("fail", "unsure")
    assert "already fix the levels" in check.separated.sentence
    assert check.levels.offset.isna().all()
