"""The checks on fits that already curve, on curves that differ, and on rows that mislead."""

import re

import numpy as np
import pandas as pd
import pytest

import funcform as ff
from funcform.views.judgement import judge_model

TRUTHS = {
    "hinge": lambda x, sign: 0.15 * np.maximum(x - 40, 0),
    "jump": lambda x, sign: x / 30 + 3 * (x >= 37),
    "waves": lambda x, sign: 2 * np.sin(2 * np.pi * x / 2.5) + np.cos(6 * np.pi * x / 2.5),
    "ripple": lambda x, sign: x / 20 + np.sin(x),
    "mirrored": lambda x, sign: 2 * sign * np.sin(x / 8),
    "humps": lambda x, sign: 3 * np.sin(x / 5),
}


def table(truth, n=3000):
    rng = np.random.default_rng(0)
    x, flag = rng.uniform(0, 100, n), rng.integers(2, size=n)
    y = TRUTHS[truth](x, 2 * flag - 1) + rng.normal(size=n)
    return pd.DataFrame({"x": x, "y": y, "flag": flag, "g": np.array(["a", "b"])[flag]})


@pytest.mark.parametrize(
    ("truth", "good", "poor"),
    [
        ("hinge", ["hinge(x, 40)", "x + hinge(x, 40)", "pmax(x, 40)"], ["hinge(x, 55)", "x"]),
        ("jump", ["x + I(x >= 37)"], ["x + I(x >= 40)", "I(x >= 37)", "ns(x, 5)"]),
        ("waves", ["cycle(x, 2.5, 3)"], ["cycle(x, 2.5)", "cycle(x, 3, 3)", "x"]),
        ("ripple", ["x + cycle(x, 6.283)"], ["x", "cycle(x, 6.283)", "ns(x, 14)"]),
        ("mirrored", ["ns(x, 8) * g", "ns(x, 8) * flag"], ["x * g", "ns(x, 2) * flag"]),
        ("humps", ["ns(x, 14)", "poly(x, 14)"], ["ns(x, 6)", "poly(x, 7)"]),
    ],
)
def test_a_good_curve_passes_and_a_poor_one_fails(truth, good, poor):
    data = table(truth)
    found = [ff.check_continuous(ff.lm(f"y ~ {each}", data), "x") for each in good + poor]
    assert [check.linear.status for check in found] == ["pass"] * len(good) + ["fail"] * len(poor)


def test_a_fine_shape_is_given_nearly_its_whole_size():
    data = table("ripple")
    size = ff.check_continuous(ff.lm("y ~ x", data), "x").linear.size
    assert size == pytest.approx(np.sin(data.x).std() / data.y.std(), rel=0.1)


def test_a_season_is_seen_on_twelve_years_of_months():
    years = np.arange(144) / 12
    y = years / 3 + np.sin(2 * np.pi * years) + np.random.default_rng(0).normal(0, 0.6, 144)
    linear = ff.check_continuous(ff.lm("y ~ t", {"t": years, "y": y}), "t").linear
    assert (linear.status, "in narrow stretches of t" in linear.finding) == ("fail", True)


def test_a_number_taken_as_levels_misses_no_shape():
    data = table("humps").eval("x = x // 4")
    check = ff.check_continuous(ff.lm("y ~ factor(x)", data), "x")
    assert (check.linear.status, check.linear.mend, check.matters.status) == ("pass", "", "pass")
    assert str(check.linear).startswith("Right shape: yes. The fit gives each value of x")


@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ ns(x, 8) + g", "y ~ 1"])
def test_where_levels_bend_their_curves_are_compared(formula):
    data = table("mirrored").eval("y = y + 0.02 * x")
    parallel = ff.check_factor(ff.lm(formula, data), "g", "x").parallel
    assert (parallel.status, "One shared curve in x" in parallel.finding) == ("fail", True)
    assert parallel.size == pytest.approx(2 * np.sin(data.x / 8).std() / data.y.std(), rel=0.05)


def test_one_curve_over_different_ranges_is_parallel_and_keeps_its_offsets():
    data = table("hinge").query("(flag == 0 and x < 70) or (flag == 1 and x > 20)")
    check = ff.check_factor(ff.lm("y ~ x + g", data.eval("y = y + 2 * flag")), "g", "x")
    assert [verdict.status for verdict in check.verdicts] == ["fail", "pass", "pass"]
    assert check.levels["offset"].diff()[1] == pytest.approx(2, abs=0.15)


def test_levels_whose_cycles_differ_are_not_parallel():
    data = table("waves").eval("y = y * (1 + flag)")
    shared, own = (ff.lm(f"y ~ cycle(x, 2.5, 3) {sign} g", data) for sign in "+*")
    assert ff.check_factor(shared, "g", "x").parallel.status == "fail"
    check = ff.check_factor(own, "g", "x")
    assert (check.linear.status, check.parallel.mend) == ("pass", "")
    assert check.parallel.finding.endswith("The fit already allows for that.")


@pytest.mark.parametrize("n", [2000, 40_000])
@pytest.mark.parametrize("code", [9999, -9999, 999_999_999])
@pytest.mark.parametrize(
    ("truth", "status", "rest"),
    [("(x - 5)**2", "fail", "still no"), ("x", "fail", "yes"), ("0 * x", "unsure", "")],
)
def test_far_rows_are_named_and_never_pass(n, code, truth, status, rest):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"x": rng.uniform(0, 10, n), "g": rng.choice(["a", "b"], n)})
    data["y"] = data.eval(truth) + rng.normal(size=n)
    data.index += 100
    data.loc[107:116, "x"] = code
    fit = ff.lm("y ~ x + g", data)
    for check in ff.check_continuous(fit, "x"), ff.check_factor(fit, "g", "x"):
        assert check.linear.status == status
        assert check.linear.finding.startswith("In rows 107, 108, 109, 110, 111 and 5 more, x ")
        assert f"Without them the answer is {rest}" in check.linear.finding
        assert check.notes == ("10 rows left out: x is far from the rest.",)


def test_a_real_departure_of_doubtful_size_is_said_to_be_so_and_mended():
    # R's women: the heights and weights of American women, from the World Almanac of 1975.
    weight = [115, 117, 120, 123, 126, 129, 132, 135, 139, 142, 146, 150, 154, 159, 164]
    fit = ff.lm("weight ~ height", {"height": range(58, 73), "weight": weight})
    linear = ff.check_continuous(fit, "height").linear
    assert (linear.status, linear.headline) == ("unsure", "Linear: not quite.")
    assert linear.finding.startswith("The bend is real, but its size is in doubt")
    assert fit.update(linear.mend).criterion() < fit.criterion()


def test_a_bend_that_may_be_noise_gets_no_mend():
    linear = ff.check_continuous(ff.lm("dist ~ speed", ff.datasets.cars()), "speed").linear
    assert (linear.status, linear.is_real, linear.mend) == ("unsure", False, "")


def test_a_mend_is_sought_only_when_read_and_only_once(monkeypatch):
    calls = []
    target = "funcform.analysis.checking.mends.allow_bend"
    monkeypatch.setattr(target, lambda *given: calls.append(given) or "y ~ ns(x, 9)")
    linear = ff.check_continuous(ff.lm("y ~ x", table("humps")), "x").linear
    assert (linear.status, bool(linear.finding), len(calls)) == ("fail", True, 0)
    assert (linear.sentence.endswith(f"Try {linear.mend}."), len(calls)) == (True, 1)


def test_a_model_is_judged_along_a_number_that_can_bend_and_its_bend_is_told_once():
    found = judge_model(ff.lm("y ~ flag + x", table("humps")))
    names = {column: [v.name for v in each.verdicts] for column, each in found.items()}
    assert names == {"flag": ["parallel", "separated"], "x": ["linear", "matters"]}


def test_levels_too_thin_for_knots_share_the_curve_and_may_still_tilt():
    row = np.arange(840)
    x, g = row % 7 - 3, np.where(row < 420, row // 7, -1)
    tilt = np.where(g < 0, 0, x * (-1.0) ** g)
    y = 2 * x**2 + tilt + np.random.default_rng(0).normal(0, 0.3, 840)
    parallel = ff.check_factor(ff.lm("y ~ x", {"x": x, "g": g, "y": y}), "g", "x").parallel
    assert parallel.size == pytest.approx(tilt.std() / y.std(), rel=0.12)


def test_a_bend_that_a_few_influential_rows_make_gets_their_names_and_no_curve():
    rng = np.random.default_rng(0)
    x = np.r_[rng.uniform(0, 8, 40), 10, 10.5, 11]
    data = pd.DataFrame({"x": x, "y": x + rng.normal(0, 0.5, 43) - 9 * (x > 9)})
    linear = ff.check_continuous(ff.lm("y ~ x", data), "x").linear
    assert (linear.status, linear.mend) == ("fail", "")
    assert re.search(r"That comes from rows 4[0-2], 4[0-2] and 4[0-2], and", linear.sentence)
    curved = ff.check_continuous(ff.lm("y ~ x", data.eval("y = y - x**2 / 4")), "x").linear
    assert curved.mend


@pytest.mark.parametrize(
    ("freq", "n", "period", "word"),
    [
        ("MS", 1200, 365.25, "yearly"),
        ("D", 700, 7, "weekly"),
        ("h", 2000, 1, "daily"),
        ("h", 150_000, 1, "daily"),
    ],
)
def test_a_line_through_seasons_is_not_the_right_shape(freq, n, period, word):
    when, rng = pd.date_range("1991", periods=n, freq=freq), np.random.default_rng(0)
    wave = 0.3 * np.sin(2 * np.pi * (when - when[0]).total_seconds() / 86_400 / period)
    y = np.linspace(0, 3, n) + wave + rng.normal(0, 0.1, n)
    fit = ff.lm("y ~ when", pd.DataFrame({"when": when, "y": y}))
    verdict = ff.check_continuous(fit, "when").linear
    assert verdict.headline == "Linear: no."
    assert f"no {word} cycle" in verdict.finding
    assert verdict.size == pytest.approx(np.std(wave) / np.std(y), rel=0.1)
    assert ff.check_continuous(fit.update(verdict.mend), "when").linear.status == "pass"


def test_a_series_that_wanders_is_given_no_seasons():
    when = pd.date_range("1991", periods=1500)
    for seed in range(10):
        noise = np.random.default_rng(seed).normal(size=1520)
        y = np.convolve(noise, 0.85 ** np.arange(21), "valid")
        check = ff.check_continuous(ff.lm("y ~ when", pd.DataFrame({"when": when, "y": y})), "when")
        assert "cycle" not in check.linear.finding
