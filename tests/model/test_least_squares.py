from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import funcform as ff

FORMULAS = ["y ~ x + z", "y ~ x * g + h", "y ~ 0 + g:h + z", "y ~ g * h + x:g + z:h + x:z"]


def sample(seed, n_rows):
    rng = np.random.default_rng(seed)
    numbers = {name: rng.lognormal(size=n_rows) for name in "xzyw"}
    levels = {"g": rng.choice(list("abcdefg"), n_rows), "h": rng.choice(list("pq"), n_rows)}
    return pd.DataFrame(numbers | levels)


@given(st.integers(0, 999), st.sampled_from([300, 9000]), st.sampled_from(FORMULAS), st.booleans())
def test_a_fit_agrees_with_the_definitions_on_the_dense_design(seed, n_rows, formula, weighted):
    data = sample(seed, n_rows)
    fit = ff.lm(formula, data, "w" if weighted else None)
    roots = np.sqrt(data.w.to_numpy()) if weighted else 1.0
    x, y = (fit.matrix.dense() * roots).T, data.y.to_numpy() * roots
    inverse = np.linalg.pinv(x)
    leverage, residuals = (x * inverse.T).sum(axis=1), y - x @ (inverse @ y)
    np.testing.assert_allclose(fit.coef, inverse @ y, atol=1e-10)
    np.testing.assert_allclose(fit.augment().leverage, leverage, atol=1e-12)
    pulls = inverse * residuals / (1 - leverage)
    np.testing.assert_allclose(fit.vcov("HC3"), pulls @ pulls.T, rtol=1e-7, atol=1e-10)


@given(st.integers(-30, 30), st.integers(0, 8), st.sampled_from([50, 9000]))
def test_units_and_origin_change_no_test_and_no_band(power, offset, n_rows):
    data = sample(0, n_rows).round(2)
    moved = data.assign(x=(data.x + 10.0**offset) * 10.0**power)
    first, second = (ff.lm("y ~ x + g", each) for each in (data, moved))
    for vcov in None, "HC3":
        tests = [fit.tidy(vcov=vcov).statistic[1:] for fit in (first, second)]
        np.testing.assert_allclose(*tests, atol=1e-6)
        bands = [fit.predict(interval="confidence", vcov=vcov) for fit in (first, second)]
        np.testing.assert_allclose(*bands, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("copies", [1, 500])
def test_a_badly_conditioned_polynomial_matches_exact_arithmetic(copies):
    x = np.arange(20, 45)
    y = (x * 7919) % 101
    powers = np.array([[Fraction(int(value)) ** k for k in range(7)] for value in x])
    system = np.column_stack([powers.T @ powers, powers.T @ y.astype(object)])
    for pivot in range(7):
        row = system[pivot] / system[pivot, pivot]
        system -= np.outer(system[:, pivot], row)
        system[pivot] = row
    data = pd.DataFrame({"x": np.tile(x, copies), "y": np.tile(y, copies)})
    fit = ff.lm("y ~ poly(x, 6, raw = TRUE)", data)
    np.testing.assert_allclose(fit.coef, system[:, -1].astype(float), rtol=1e-7)


@pytest.mark.parametrize("n_rows", [40, 9000])
def test_the_last_of_several_dependent_columns_is_the_redundant_one(n_rows):
    data = sample(1, n_rows).eval("total = 0.1 * x + 1000 * z")
    with pytest.warns(ff.FuncformWarning):
        fit = ff.lm("y ~ total + z + x + w", data)
    assert fit.coef.isna().tolist() == [False, False, False, True, False]
    np.testing.assert_allclose(fit.fitted, ff.lm("y ~ z + x + w", data).fitted, rtol=1e-8)


@pytest.mark.parametrize("gap", [1e-4, 1e-7, 1e-10])
def test_a_nearly_dependent_column_is_kept_in_a_large_fit(gap):
    data = sample(2, 9000).eval(f"near = x + {gap} * z")
    fitted = ff.lm("y ~ x + near + g", data).fitted
    np.testing.assert_allclose(fitted, ff.lm("y ~ x + z + g", data).fitted, rtol=1e-5)


def test_nested_factors_in_a_large_fit_give_the_finer_ones_means():
    data = sample(3, 9000).assign(cell=lambda rows: rows.g + rows.h)
    with pytest.warns(ff.FuncformWarning):
        fit = ff.lm("y ~ cell + g + h", data)
    assert fit.coef.isna().tolist() == [False] * 14 + [True] * 7
    np.testing.assert_allclose(fit.fitted, data.groupby("cell").y.transform("mean"))


def test_clusters_of_one_row_give_the_robust_covariance_among_many_levels():
    data = sample(4, 3000).assign(row=range(3000), many=np.arange(3000) % 60)
    fit = ff.lm("y ~ x + factor(many) + z:h", data, "w")
    np.testing.assert_allclose(fit.vcov(cluster="row"), fit.vcov("HC1"), atol=1e-12)


def test_a_wide_weighted_fit_with_many_levels_agrees_with_the_dense_design():
    rng = np.random.default_rng(5)
    data = pd.DataFrame(rng.uniform(size=(1000, 41))).add_prefix("x")
    weights = rng.uniform(1, 3, 1000)
    fit = ff.lm("x0 ~ .", data.assign(g=(np.arange(1000) % 50).astype(str)), weights)
    x = fit.matrix.dense()
    np.testing.assert_allclose(fit.matrix.gram(weights), (x * weights) @ x.T)


def rounded_tables(n_rows):
    parts = np.random.default_rng(6).lognormal(size=(3, n_rows))
    shares = (parts / parts.sum(axis=0)).round(8)
    a, b = (parts[:2] + 20).astype(np.float32)
    yield "a + b + c", (a, b, a + b)
    yield "a + b + c", [each.astype(float) for each in (a, b, a + b)]
    yield "a + b + c", [each.astype(str).astype(float) for each in (a, b, a + b)]
    yield "a + b + c", shares
    yield "a + b + c", (1e9 * np.array([*parts[:2], parts[0] + parts[1]])).round()
    yield "scale(a) + poly(b, 2) + scale(c)", (a, b, a + b)
    yield "log(a) + log(b) + log(c)", (a, b, a * b)


@pytest.mark.parametrize("n_rows", [40, 9000])
@pytest.mark.parametrize("which", range(7))
def test_a_column_that_differs_from_a_sum_of_others_by_rounding_is_redundant(n_rows, which):
    terms, columns = list(rounded_tables(n_rows))[which]
    data = sample(7, n_rows).assign(**dict(zip("abc", columns, strict=True)))
    with pytest.warns(ff.FuncformWarning, match="Redundant"):
        fit = ff.lm(f"y ~ z + {terms}", data)
    without = ff.lm(f"y ~ z + {terms.rpartition('+')[0]}", data)
    np.testing.assert_allclose(fit.coef, [*without.coef, np.nan], rtol=1e-6)
    np.testing.assert_allclose(fit.predict(data)["fit"], without.fitted, rtol=1e-6)
    assert ff.anova(fit).p_value[0] == pytest.approx(ff.anova(without).p_value[0], rel=1e-5)


def test_powers_that_a_formula_computes_are_exact_however_few_digits_the_column_has():
    data = pd.DataFrame({"year": np.arange(1990, 2020), "y": np.sin(np.arange(30) / 4)})
    cubic = ff.lm("y ~ year + I(year^2) + I(year^3)", data)
    np.testing.assert_allclose(cubic.fitted, ff.lm("y ~ poly(year, 3)", data).fitted, atol=1e-6)


def test_a_total_that_was_rounded_to_a_few_decimals_is_kept_as_in_r():
    data = sample(8, 200).eval("total = x + z").round(3)
    assert ff.lm("y ~ x + z + total", data).coef.notna().all()
