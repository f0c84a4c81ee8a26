import re

import numpy as np
import pandas as pd
import pytest

import funcform as ff

NUMBERS = ["estimate", "conf_low", "conf_high"]


def test_a_log_log_slope_reads_in_percent(diamonds):
    effects = ff.lm("log(price) ~ log(carat)", diamonds).effects()
    assert effects.sentence[0].startswith("1% more carat goes with 1.69% more price")
    assert effects.estimate[0] == pytest.approx(100 * (1.01**1.6882003 - 1))


def test_the_bounds_get_enough_digits_to_differ(diamonds):
    effects = ff.lm("log(price) ~ log(carat) + cut + color + clarity", diamonds).effects()
    for sentence in effects.sentence:
        low, high = re.search(r"interval (\S+) to (\S+)\)", sentence).groups()
        assert low != high
    assert "cut Ideal is 17% above Fair" in repr(effects)


@pytest.mark.parametrize("choice", [{}, {"vcov": "HC3", "level": 0.8}, {"cluster": "row"}])
def test_plain_terms_are_their_coefficients_and_intervals(table, choice):
    fit = ff.lm("y ~ x + g", table.assign(row=table.index // 2), "w")
    np.testing.assert_allclose(fit.effects(**choice)[NUMBERS], fit.tidy(**choice)[NUMBERS][1:])


def test_a_level_under_any_logarithm_is_a_percentage(table):
    expected = 100 * np.expm1(ff.lm("log(y) ~ g", table).tidy()[NUMBERS][1:])
    np.testing.assert_allclose(ff.lm("log10(y) ~ g", table).effects()[NUMBERS], expected)


def test_a_term_in_an_interaction_gets_no_lone_effect(table):
    effects = ff.lm("y ~ x * g", table).effects()
    slopes = [np.polyfit(rows.x, rows.y, 1)[0] for _, rows in table.groupby("g")]
    np.testing.assert_allclose(effects.estimate[effects.term == "x"], slopes)
    assert effects.sentence.str.contains(", where ").all()


def test_a_curve_is_described_between_its_quartiles(cars):
    fit = ff.lm("dist ~ poly(speed, 2)", cars)
    steps = fit.predict({"speed": [12, 15, 19]})["fit"].diff()[1:]
    np.testing.assert_allclose(fit.effects().estimate, steps)
    assert fit.effects().sentence[0].startswith("speed at 15 rather than 12 goes with")


@pytest.mark.parametrize(("freq", "unit"), [("D", "day"), ("h", "hour"), ("s", "second")])
def test_time_moves_by_a_step_that_the_data_span(six, freq, unit):
    fit = ff.lm("y ~ x", six.assign(x=pd.date_range("2020", periods=6, freq=freq)))
    assert repr(fit.effects()).startswith(f"x later by 1 {unit} goes with 1.31 more y")


def test_only_the_entangled_columns_go_without_an_effect(table):
    with pytest.warns(ff.FuncformWarning):
        fit = ff.lm("y ~ x + u + total + z", table.eval("total = x + u"))
    np.testing.assert_allclose(fit.effects().estimate, [np.nan] * 3 + [fit.coef["z"]])
    assert "cannot single out" in fit.effects().sentence[0]


def test_a_fit_with_no_error_gives_no_interval(six):
    with pytest.warns(ff.FuncformWarning):
        assert repr(ff.lm("y ~ x", six[:2]).effects()) == "1 more x goes with 1 more y."
