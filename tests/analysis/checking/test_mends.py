import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import funcform as ff
from funcform.analysis.checking.mends import free_slopes
from tests.classics import classic


@given(st.integers(0, 10_000), st.sampled_from(["x", "poly(x, 2)", "ns(x, 3)", "x * g", "x + g"]))
def test_a_mend_lowers_aic_and_keeps_its_column(seed, terms):
    rng = np.random.default_rng(seed)
    x, g = rng.uniform(1, 10, 200), rng.choice(["a", "b"], 200)
    y = np.sin(x * rng.uniform(0.2, 2)) * (1 + rng.random() * (g == "a")) + rng.normal(3, 0.3, 200)
    fit = ff.lm(f"y ~ {terms}", table := {"x": x, "g": g, "y": y})
    for verdict in ff.check_continuous(fit, "x").linear, ff.check_factor(fit, "g", "x").parallel:
        if verdict.mend:
            before, after = ff.compare([fit.formula, verdict.mend], table)["aic"]
            assert after < before
            assert "x" in ff.lm(verdict.mend, table).parsed.predictors


def test_the_responses_power_is_the_mend_where_it_cures():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 400)
    fit = ff.lm("y ~ x", {"x": x, "y": np.exp(0.3 * x + rng.normal(0, 0.2, 400))})
    assert ff.check_continuous(fit, "x").linear.mend == "log(y) ~ x"


def test_anscombes_parabola_is_mended_by_a_parabola():
    fit = ff.lm("y2 ~ x2", classic("anscombe"))
    assert ff.check_continuous(fit, "x2").linear.mend == "y2 ~ poly(x2, 2)"


def test_slopes_that_are_equal_get_no_mend():
    x = np.tile(np.arange(20.0), 2)
    table = {"x": x, "g": np.repeat(["a", "b"], 20), "y": x + x % 2}
    assert free_slopes(ff.lm("y ~ x + g", table), "x", "g") == ""
