"""What `effects` says of curves, breaks and cycles, against truths that were planted."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special

import funcform as ff

NUMBERS = ["estimate", "conf_low", "conf_high"]


def planted(truth, noise=0.1, n=600, seed=0):
    rng = np.random.default_rng(seed)
    x, g = rng.uniform(1, 100, n), rng.choice(["a", "b"], n)
    return pd.DataFrame({"x": x, "g": g, "y": truth(x, g == "b") + rng.normal(0, noise, n)})


def turns(effects):
    found = re.findall(r"a (peak|trough) at ([\d.]+)", repr(effects))
    return [kind for kind, _ in found], [float(at) for _, at in found]


def test_a_curve_is_told_from_turn_to_turn():
    fit = ff.lm("y ~ ns(x, 8)", planted(lambda x, b: np.sin(x * np.pi / 50)))
    effects = fit.effects()
    kinds, places = turns(effects)
    assert kinds == ["peak", "trough"]
    assert_allclose(places, [25, 75], atol=2)
    assert_allclose(effects.estimate, [0.94, -2, 1], atol=0.15)
    for sentence, estimate in zip(effects.sentence, effects.estimate, strict=True):
        ends = re.search(r"x ([\d.]+) to \D*([\d.]+),", sentence).groups()
        assert estimate == pytest.approx(fit.predict({"x": list(map(float, ends))}).fit.diff()[1])


def test_a_peak_is_the_response_s_own_under_a_falling_transform():
    table = planted(lambda x, b: 5 - (x - 40) ** 2 / 1500)
    assert turns(ff.lm("I(1/y) ~ poly(x, 2)", table).effects())[0] == ["peak"]


def test_noise_seldom_gets_a_turn_and_a_plateau_never_goes_on_rising():
    noise = (ff.lm("y ~ ns(x, 8)", planted(lambda x, b: 0 * x, 1, 200, s)) for s in range(60))
    assert sum(bool(turns(fit.effects())[0]) for fit in noise) <= 3
    effects = ff.lm("y ~ ns(x, 6)", planted(lambda x, b: np.minimum(x, 30), 3)).effects()
    *before, last = effects.sentence
    assert all("rises" in each for each in before)
    assert re.match(r"From x [34]\d\b.*no clear change", last)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(10, 90), st.floats(-3, 3), st.floats(0.5, 3), st.sampled_from([1, 1e3, 1e6]))
def test_a_hinge_has_a_slope_on_each_side(at, slope, bend, unit):
    table = planted(lambda x, b: slope * x + bend * np.maximum(x - at, 0))
    fit = ff.lm(f"y ~ x + hinge(x, {at * unit})", table.assign(x=table.x * unit))
    effects = fit.effects()
    assert_allclose(effects.estimate, fit.coef.iloc[1:].cumsum(), rtol=1e-5)
    assert [each.split()[0] for each in effects.sentence] == ["Below", "Above"]


@pytest.mark.parametrize(
    ("term", "slopes"),
    [("hinge(x, 40)", [0, 1]), ("pmin(x, 40)", [1, 0]), ("abs(x - 40)", [-1, 1])],
)
def test_a_lone_corner_has_its_two_sides(term, slopes):
    fit = ff.lm(f"y ~ {term}", planted(lambda x, b: x))
    assert_allclose(fit.effects().estimate, np.multiply(slopes, fit.coef.iloc[1]))


def test_the_diamonds_jump_at_one_carat(diamonds):
    fit = ff.lm("log(price) ~ log(carat) + I(carat >= 1) + cut + color + clarity", diamonds)
    slope, jump, *_ = fit.effects().itertuples()
    assert jump.sentence.startswith("At carat 1, price jumps up by 11.2%")
    assert slope.estimate == pytest.approx(100 * (1.01 ** fit.coef["log(carat)"] - 1))


@pytest.mark.parametrize(
    ("comparison", "opening", "sign"),
    [("> 5", "Just past k 5", 1), ("< 5", "At k 5", -1), ("== 5", "At exactly k 5", 1),
     ("> 0", "Just past k 0", 1), (">= 9", "At k 9", 1)],
)  # fmt: skip
def test_a_jump_is_its_coefficient_on_whichever_side_it_falls(comparison, opening, sign):
    table = planted(lambda x, b: x).assign(k=np.arange(600) % 10)
    fit = ff.lm(f"y ~ k + I(k {comparison})", table)
    effects = fit.effects()
    assert_allclose(effects.estimate, fit.coef.iloc[1:] * [1, sign], rtol=1e-6)
    assert effects.sentence[1].startswith(opening)


def test_a_cycle_is_told_apart_from_its_trend():
    table = planted(lambda x, b: x / 10 + 2 * np.cos((x - 7) * np.pi / 12))
    effects = ff.lm("y ~ x + cycle(x, 24, 2)", table).effects()
    assert_allclose(effects.estimate, [0.1, 4], rtol=0.02)
    assert turns(effects)[1][0] % 24 == pytest.approx(7, abs=0.3)


def test_each_level_gets_its_own_story():
    table = planted(lambda x, b: -(((x - 30 - 30 * b) / 20) ** 2))
    assert_allclose(turns(ff.lm("y ~ poly(x, 2) * g", table).effects())[1], [30, 60], atol=1)


def test_at_compares_its_values_and_places_the_partners():
    fit = ff.lm("y ~ ns(x, 4) * g", planted(lambda x, b: np.sqrt(x) * (1 + b)))
    effects = fit.effects(at={"x": [25, 45, 70], "g": "b"})
    a, b = (fit.predict({"x": [25, 45, 70], "g": [g] * 3}).fit.to_numpy() for g in "ab")
    assert_allclose(effects.estimate, [*np.diff(b), *(b - a)])


@pytest.mark.parametrize(
    ("at", "message"),
    [({"X": 1}, "Did you mean 'x'"), ({"g": "c"}, "never saw 'c'"), ({"x": []}, "no value"),
     ({"x": [0, 1]}, r"log\(x\) has no value at x 0"), ({"x": "low"}, "must be numeric"),
     ({"x": np.nan}, "finite"), ([1, 2], "must map")],
)  # fmt: skip
def test_a_bad_at_is_refused_by_name(at, message):
    with pytest.raises(ff.FuncformError, match=message):
        ff.lm("y ~ log(x) + g", planted(lambda x, b: x)).effects(at=at)


def test_many_levels_are_summed_up_in_print_and_kept_in_the_frame():
    table = planted(lambda x, b: 0 * x, n=2400).assign(hr=np.arange(2400) % 24)
    table["y"] += np.where(table.g == "a", 1, -1) * np.sin(table.hr * np.pi / 12)
    effects = ff.lm("y ~ factor(hr) * g", table).effects()
    assert len(effects) == 2 * 23 + 24
    assert len(repr(effects).splitlines()) < 10
    assert "y peaks at hr 6, and bottoms out at hr 18, where g is a." in repr(effects)
    assert "hr 18, the highest, is" in repr(effects)


def test_a_level_that_is_no_word_is_named_with_its_column(table):
    effects = ff.lm("y ~ factor(cyl)", table.assign(cyl=[4, 6] * 36)).effects()
    assert re.match(r"cyl 6 is \S+ (above|below) cyl 4 in y", effects.sentence[0])


@pytest.fixture(scope="module")
def trial():
    """20 of 100 in one arm, and 50 of 100 in the other."""
    return pd.DataFrame({"arm": ["old", "new"], "yes": [20, 50], "no": [80, 50]})


def test_a_chance_moves_in_percentage_points_with_the_odds_ratio_beside(trial):
    effects = ff.glm("cbind(yes, no) ~ arm", trial).effects()
    assert effects.sentence[0].startswith("arm old is 30 percentage points below arm new")
    assert "20% against 50%; odds ratio 0.25" in effects.sentence[0]
    # Woolf's interval for the odds ratio, and Wald's for a difference of shares.
    reach = special.ndtri(0.975) * np.array([0, -1, 1])
    woolf = 0.25 * np.exp(reach * np.sqrt(1 / 20 + 1 / 80 + 2 / 50))
    assert_allclose(effects[["odds_ratio", "ratio_low", "ratio_high"]].iloc[0], woolf, rtol=1e-6)
    assert_allclose(effects[NUMBERS].iloc[0], -30 + reach * np.sqrt(16 + 25), atol=1)


def test_a_rate_allows_for_its_exposure(trial):
    effects = ff.glm("yes ~ arm + offset(log(no))", trial, "poisson").effects()
    assert (effects.estimate[0], effects.rate_ratio[0]) == pytest.approx((-75, 0.25))


def test_a_separated_level_gets_no_made_up_ratio(trial):
    with pytest.warns(ff.FuncformWarning):
        effects = ff.glm("cbind(yes, no) ~ arm", trial.assign(yes=[0, 50])).effects()
    assert effects.estimate[0] == pytest.approx(-50)
    assert not re.search("odds|interval", effects.sentence[0])


def test_a_piece_that_starts_just_past_zero_is_said_to_start_there():
    table = planted(lambda x, b: np.sqrt(x)).eval("x = x * (x > 20)")
    assert "From x 0 to" in repr(ff.lm("y ~ sqrt(x) + I(x > 0)", table).effects())


def test_a_level_s_story_keeps_to_its_own_rows():
    table = planted(lambda x, b: np.sqrt(x)).query("g == 'a' or x < 50")
    sentences = ff.lm("y ~ ns(x, 3) * g", table).effects().sentence
    ends = [re.search(r"^From .* to ([\d.]+),.*g is b", each) for each in sentences]
    assert 45 < max(float(end[1]) for end in ends if end) <= 50


def test_a_step_whose_size_depends_on_its_place_stays_among_the_data():
    table = planted(lambda x, b: 9 + x).eval("x = x / 80")
    assert repr(ff.lm("sqrt(y) ~ x", table).effects()).startswith("0.1 more x")


def test_a_slope_too_slight_to_read_is_also_told_over_the_whole_range():
    effects = ff.lm("y ~ x", planted(lambda x, b: x).eval("x = x * 1e7")).effects()
    assert len(effects) == 1
    assert re.search(r"From x .* y rises by 9\d", repr(effects))


def test_one_percentage_point_is_singular_either_way(trial):
    fit = ff.glm("cbind(yes, no) ~ arm", trial.assign(yes=[49, 50], no=[51, 50]))
    assert "is 1 percentage point below" in fit.effects().sentence[0]
    assert fit.scale.amount(-1) == "−1 percentage point"
    assert str(fit.scale.gap(0.04)) == "1 percentage point"


@pytest.fixture
def monthly():
    """Sales that grow by 10% a year, and by half in each January."""
    month = pd.date_range("1991-07-01", periods=120, freq="MS")
    years = (month - month[0]).days.to_numpy() / 365.25
    season = np.select([month.month == 1, month.month == 2], [1.5, 0.8], 1.0)
    noise = np.random.default_rng(0).normal(0, 0.002, len(month))
    return pd.DataFrame({"month": month, "sales": 1.1**years * season * np.exp(noise)})


def test_years_of_dates_are_told_by_the_year(monthly):
    formula = 'log(sales) ~ month + hinge(month, "1995-01-01") + cycle(month, 365.25, 6)'
    effects = ff.lm(formula, monthly).effects()
    assert_allclose(effects.estimate[:2], 10, atol=0.3)
    assert "before 1995-01-01, month later by 1 year" in effects.sentence[0]
    assert "after 1995-01-01, month later by 1 year" in effects.sentence[1]


def test_a_short_piece_leaves_a_shared_slope_in_one_sentence(monthly):
    effects = ff.lm('log(sales) ~ month + I(month >= "1991-12-01")', monthly).effects()
    assert len(effects) == 2
    assert "later by 1 day" in effects.sentence[0]


@pytest.mark.parametrize("absent", [[], [2, 3]])
def test_monthly_rows_peak_in_a_month_and_not_between_two(monthly, absent):
    fit = ff.lm("log(sales) ~ month + cycle(month, 365.25, 6)", monthly.drop(absent))
    swing = fit.effects().iloc[-1]
    assert "from the trough at month 1992-02-01 to a peak at 1993-01-01" in swing.sentence
    assert swing.estimate == pytest.approx(100 * (1.5 / 0.8 - 1), abs=2)


def test_a_date_is_held_at_one_that_a_row_has(monthly):
    effects = ff.lm("sqrt(sales) ~ month", monthly).effects()
    assert effects.sentence[0].endswith("where month is 1996-06-01.")


def test_decimal_years_keep_the_digits_that_tell_months_apart(monthly):
    table = monthly.assign(time=1991.5 + np.arange(len(monthly)) / 12)
    effects = ff.lm("log(sales) ~ time + I(time >= 1995) + cycle(time, 1, 5)", table).effects()
    assert effects.sentence[0].startswith("Apart from the cycle and the jump, 1 more time")
    assert effects.sentence[1].startswith("At time 1995, ")
    assert "at time 1992.083 to" in repr(effects)


@pytest.mark.parametrize(("name", "has_peaks"), [("hour", True), ("subject", False)])
def test_numbers_that_only_name_things_have_no_peaks(name, has_peaks):
    codes = np.arange(240) % 24
    y = np.sin(codes / 4) + np.random.default_rng(0).normal(0, 0.1, 240)
    effects = ff.lm(f"y ~ factor({name})", pd.DataFrame({name: codes, "y": y})).effects()
    assert ("peaks" in repr(effects)) == has_peaks
