import re

import pandas as pd
import pytest

import funcform as ff


def test_a_line_and_a_parabola_read_as_written_by_hand(cars):
    assert repr(ff.lm("dist ~ speed", cars).equation()) == "dist = -17.58 + 3.932 · speed"
    parabola = ff.lm("dist ~ I(speed^2)", cars).equation()
    assert parabola.text == "dist = 8.86 + 0.129 · speed^2"
    assert "speed<sup>2</sup>" in parabola.html


@pytest.mark.parametrize("formula", ["log(price) ~ log(carat)", "log10(price) ~ log2(carat)"])
def test_a_log_log_fit_is_also_a_power_law_in_any_base(diamonds, formula):
    assert "price = 4,707 · carat^1.688" in ff.lm(formula, diamonds).equation().text


def test_a_factor_is_a_table_of_constants(six):
    text = ff.lm("y ~ g", six.assign(g=list("aabbcc"))).equation().text
    assert text.splitlines()[0] == "y = 2.5 + f_g(g)"
    assert re.findall(r"^(\w) +(\S+)$", text, re.M)[1:] == [("a", "0"), ("b", "2"), ("c", "5.5")]


def test_terms_that_cancel_keep_enough_digits_to_be_used(six):
    text = ff.lm("y ~ x", six.assign(x=pd.date_range("2020-01-01", periods=6))).equation().text
    intercept, slope = re.match(r"y = (\S+) \+ (\S+)", text.replace(",", "")).groups()
    assert float(intercept) + float(slope) * 18_262 == pytest.approx(0.4 + 1.314286, abs=0.01)
    assert "x is in days since 1970-01-01." in text


def test_latex_escapes_users_text(six):
    latex = ff.lm("y ~ g", six.assign(g=["$5", "50%", r"a_\b"] * 2)).equation().latex
    assert all(part in latex for part in (r"\$\text{5}", r"\text{50}\%", r"\_\backslash "))


def test_a_spline_s_knots_are_noted_once(cars):
    assert ff.lm("dist ~ ns(speed, 2)", cars).equation().text.count("knots at 4, 15 and 25") == 1
