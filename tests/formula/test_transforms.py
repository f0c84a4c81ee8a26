import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import funcform as ff
from funcform.formula.evaluation import evaluate
from funcform.formula.parsing import parse_formula
from funcform.formula.powers import LADDER
from funcform.formula.transforms import find_transform, power_of
from funcform.views.slices import slice_fit

FORMS = ["log({})", "log10({})", "log1p({})", "sqrt({})", "exp({}/9)", "({} + 2)", "(3 - {})"]
FORMS += ["(2 * {})", "(1/{})", "({}^2)", "({}^-0.5)", "scale({})", "(-{})", "({0}/(1 + {0}))"]


def variable(text):
    return parse_formula(f"{text} ~ 1").response


@settings(max_examples=300)
@given(st.lists(st.sampled_from(FORMS), min_size=1, max_size=3))
def test_a_transform_undoes_its_expression_and_has_its_jacobian(forms):
    text, x, learned = "x", np.array([0.3, 0.7, 1.4, 2.2]), {}
    for form in forms:
        text = form.format(text)
    values = evaluate(variable(text), {"x": x}, learned)
    if np.isfinite(values).all():
        transform = find_transform(variable(text), learned)
        if transform.allows(x):
            slopes = (evaluate(variable(text), {"x": x + 1e-7}, learned) - values) / 1e-7
            np.testing.assert_allclose(transform.inverse(values), x, rtol=1e-8)
            assert transform.log_jacobian(x) == pytest.approx(np.log(abs(slopes)).sum(), abs=1e-3)
            assert transform.increasing == (slopes[0] > 0)


@pytest.mark.parametrize("power", LADDER)
def test_a_rung_is_built_as_its_text_reads_and_is_recognised(power):
    assert power.variable("x") == variable(power.text("x"))
    assert power_of(power.variable("x")) == power
    assert power_of(variable(f"I(x^({power.exponent or 1}))")).exponent == (power.exponent or 1)


@pytest.mark.parametrize(
    "spelling", ["I(speed^0.5)", "I(speed^(1/2))", "log2(speed)", "I(speed/3)"]
)
def test_any_spelling_of_a_power_is_searched(cars, spelling):
    expected = ff.find_powers("dist ~ speed", cars).table["aic"]
    np.testing.assert_allclose(ff.find_powers(f"dist ~ {spelling}", cars).table["aic"], expected)


@pytest.mark.parametrize(
    "response", ["log10(dist)", "log(dist/7)", "scale(log(dist))", "log(1/dist)"]
)
def test_any_logarithm_is_drawn_on_a_log_axis_in_original_units(cars, response):
    fit, plain = (ff.lm(f"{each} ~ speed", cars) for each in (response, "log(dist)"))
    section, expected = slice_fit(fit, "speed"), slice_fit(plain, "speed")
    assert section.y == expected.y
    np.testing.assert_allclose(section.points[1], np.log(cars.dist))
    np.testing.assert_allclose(
        section.band(fit.covariance(), 0.9), expected.band(plain.covariance(), 0.9)
    )
