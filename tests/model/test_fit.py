import re
import subprocess
import sys
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import funcform as ff
from funcform.formula import design, frame
from funcform.model import statsmodels_results

X = pd.Series([1, 2, 3, 4, 5, 6])
DAYS = pd.date_range("2020-01-01", periods=6)


def close(*values):
    return pytest.approx(list(values), rel=1e-6)


def warned_fit(formula, data, message):
    with pytest.warns(ff.FuncformWarning) as caught:
        fit = ff.lm(formula, data)
    assert any(message in str(warning.message) for warning in caught)
    assert message in repr(fit.summary())
    return fit


def test_the_two_analyses_give_their_published_numbers(cars, diamonds):
    assert ff.lm("log(price) ~ log(carat)", diamonds).coef.tolist() == close(8.4567398, 1.6882003)
    assert ff.lm("dist ~ I(speed**2)", cars).coef.tolist() == close(8.860049, 0.1289687)
    assert ff.lm("dist ~ speed", cars).correlation().iloc[0].tolist() == close(1, -0.9468008)


def test_the_summary_shows_all_that_rs_does(cars):
    summary = ff.lm("dist ~ speed", cars).summary()
    shown = ["-29.069", "43.201", "-17.5791", "6.7584", "9.464", "0.0123", "***", "1.49e-12"]
    shown += ["15.38 on 48 degrees", "0.6511", "0.6438", "89.57 on 1 and 48 DF"]
    for text in repr(summary), summary._repr_html_():
        assert [part for part in shown if part not in text] == []


@pytest.mark.parametrize(
    "x",
    [
        *(X.astype(kind) for kind in ("uint8", "float16", "Int64", "int64[pyarrow]", object)),
        X.map(Decimal),
        DAYS,
        DAYS.date,
        DAYS.tz_localize("Asia/Tokyo"),
        DAYS.to_period("D"),
        DAYS - DAYS[0],
    ],
    ids=lambda x: str(x.dtype),
)
def test_every_kind_of_number_gives_the_same_slope(six, x):
    assert ff.lm("y ~ x", six.assign(x=x)).coef["x"] == pytest.approx(1.314286)


def test_periods_shorter_than_a_day_keep_their_time(six):
    hours = pd.period_range("2020", periods=6, freq="h")
    assert ff.lm("y ~ x", six.assign(x=hours)).coef["x"] == pytest.approx(24 * 1.314286)


def test_small_integers_do_not_overflow(six):
    fit = ff.lm("y ~ I(x^2)", six.assign(x=(20_000 * X).astype("int32")))
    assert fit.coef.tolist() == close(2.169492, 4.665673e-10)


def test_a_boolean_response_counts_as_ones_and_zeros(six):
    fit = ff.lm("y ~ x", six.assign(y=[False, False, True, False, True, True]))
    assert fit.coef.tolist() == close(-0.2, 0.2)


@pytest.mark.parametrize("kind", ["Int64", "float64", "double[pyarrow]", object])
def test_a_missing_value_leaves_its_row_out_and_says_so(six, kind):
    fit = ff.lm("y ~ x", six.assign(x=pd.Series([1, 2, None, 4, 5, 6], dtype=kind)))
    assert fit.coef.tolist() == close(0.1860465, 1.337209)
    assert "1 row left out: missing x." in repr(fit.summary())
    assert fit.augment().index.tolist() == [0, 1, 3, 4, 5]


def test_missing_and_zero_weights_are_reported_apart(six):
    fit = ff.lm("y ~ x", six, [1, 1, np.nan, 0, 1, 1])
    assert fit.notes == ["1 row left out: missing weights.", "1 row left out: weight 0."]


@pytest.mark.parametrize("step", [600, 1])
def test_timestamps_fit_here_and_in_statsmodels(six, route, step):
    fit = ff.lm("y ~ x", six.assign(x=1.7e9 + step * (X - 1)))
    slope, handed = fit.tidy().iloc[1], fit.to_statsmodels()
    expected = close(0.002190476 * 600 / step, 0.000386859 * 600 / step, 4)
    assert [slope.estimate, slope.std_error, fit.glance().df_residual] == expected
    assert [handed.params["x"], handed.bse["x"], handed.df_resid] == expected


def test_statsmodels_can_summarise_what_it_is_handed(cars):
    assert "3.9324" in str(ff.lm("dist ~ speed", cars).to_statsmodels().summary())


@pytest.mark.parametrize("w", [2 * X, X / 3 + 0.1, 1e9 - X])
def test_a_redundant_column_is_named_and_not_estimated(six, route, w):
    fit = warned_fit("y ~ x + w", six.assign(w=w), "not estimated: w")
    assert fit.coef["x"] == pytest.approx(1.314286)
    assert fit.tidy().iloc[2, 1:].isna().all()


@pytest.mark.parametrize("value", [0, 0.1, 1e9])
def test_a_constant_predictor_gets_no_slope(six, value):
    assert np.isnan(warned_fit("y ~ x", six.assign(x=value), "x (constant)").coef["x"])


@pytest.mark.parametrize(
    ("y", "message", "r_squared"),
    [
        ([0.1] * 6, "y is constant", np.nan),
        (0.1 * X + 0.3, "perfect fit", 1),
        ([2, 3, *[np.nan] * 4], "No residual degrees of freedom", np.nan),
    ],
)
def test_a_fit_with_no_error_makes_up_no_test(six, y, message, r_squared):
    fit = warned_fit("y ~ x", six.assign(y=y), message)
    np.testing.assert_equal(fit.glance()[["r_squared", "p_value"]].tolist(), [r_squared, np.nan])
    for table in fit.tidy(), fit.tidy(vcov="HC3"), ff.anova(fit):
        assert table.p_value.isna().all()


def test_an_unused_level_is_dropped(six):
    fit = ff.lm("y ~ g", six.assign(g=pd.Categorical(list("bbbccc"), list("abc"))))
    assert fit.tidy().set_index("term").p_value.round(4)["g[c]"] == 0.1214


def test_values_that_read_alike_are_one_level(six):
    fit = ff.lm("y ~ g", six.assign(g=[1, "1", "a", "a", None, "1"]))
    assert (fit.coef.index.tolist(), fit.n) == (["(Intercept)", "g[a]"], 5)


def test_five_hundred_levels_give_their_means():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"g": (np.arange(3000) % 500).astype(str), "y": rng.normal(size=3000)})
    np.testing.assert_allclose(ff.lm("y ~ g", data).fitted, data.groupby("g").y.transform("mean"))


@pytest.mark.parametrize(
    "name", ["class", "log", "Intercept", "C", "Sepal.Length", "`unit price`", "`2020`", "价格"]
)
def test_awkward_column_names_work(six, name):
    data = six.rename(columns={"x": 2020 if "2020" in name else name.strip("`")})
    fit = ff.lm(f"y ~ {name}", data)
    assert fit.coef[name] == pytest.approx(1.314286)
    assert fit.predict(data)["fit"].tolist() == pytest.approx(fit.fitted.tolist())


def test_levels_stay_text_in_html(six):
    fit = ff.lm("y ~ g", six.assign(g=["$5-$9", "$$", "<b>x</b>"] * 2))
    for result in fit.summary(), fit.equation(), fit.effects():
        html = result._repr_html_()
        assert all(part in html for part in ("&lt;b&gt;x&lt;/b&gt;", "$5-$9", "mathjax_ignore"))
        assert "<b>" not in html


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table])
def test_polars_and_arrow_tables_fit(six, convert):
    assert ff.lm("y ~ x", convert(six)).coef.tolist() == close(0.4, 1.314286)


def test_the_fit_and_the_users_table_leave_each_other_alone(six):
    data = six.astype(float)
    fit = ff.lm("y ~ x", data, "x")
    before = fit.augment()
    assert data.equals(six.astype(float))
    data.loc[0] = 99.0
    assert fit.augment().equals(before)


@pytest.mark.parametrize(
    ("formula", "columns", "message"),
    [
        ("log(y) ~ log(x)", {"y": X - 1}, "y is 0 or less in 1 of 6 rows (first: row 0)"),
        ("y ~ sqrt(x)", {"x": X - 3}, "x is negative in 2 of 6 rows"),
        ("y ~ I(1/x)", {"x": X - 1}, "x is 0 in 1 of 6 rows"),
        ("y ~ x", {"x": np.nan}, "x is missing in every row"),
        ("y ~ x", {"x": None}, "x is missing in every row"),
        ("y ~ x", {"x": X.replace(2, np.inf)}, "x is infinite in 1 of 6 rows"),
        ("y ~ x", {"x": X.where(X < 4), "y": X.where(X > 3)}, "no row is complete"),
        ("y ~ x", {"x": X * 1e200}, "Change its units"),
        ("y ~ x", {"y": X * 1e-200}, "Change its units"),
        ("y ~ x", {"x": X + 1j}, "complex"),
        ("y ~ x", {"x": "a"}, "only level"),
        ("y ~ x", {"y": list("ababab")}, "Use glm"),
        ("y ~ x + x²", {}, "Write I(x^2)"),
        ("y ~ x", {"x": pd.Series([10**400, 1, 2, 3, 4, 5], dtype=object)}, "x is infinite"),
        ("y ~ X", {}, "Did you mean 'x'?"),
        ("y ~ poly(x, 6)", {}, "more than 6 distinct values"),
    ],
)
def test_bad_data_is_refused_with_its_cause(six, formula, columns, message):
    with pytest.raises(ff.FuncformError, match=re.escape(message)):
        ff.lm(formula, six.assign(**columns))


def test_an_empty_table_and_a_doubled_name_are_refused(six):
    with pytest.raises(ff.FuncformError, match="no rows"):
        ff.lm("y ~ x", six[:0])
    with pytest.raises(ff.FuncformError, match="2 columns are named 'x'"):
        ff.lm("y ~ x", pd.concat([six, six.x], axis=1))


@pytest.mark.parametrize(
    ("terms", "message"), [("id", "id has more than 2,000 levels"), ("a:b", "a:b brings the model")]
)
def test_too_many_levels_are_refused_naming_the_term(terms, message):
    rows = np.arange(30_000)
    data = pd.DataFrame({"id": rows, "a": rows % 999, "b": rows % 1000}).astype(str).assign(y=rows)
    with pytest.raises(ff.FuncformError, match=message):
        ff.lm(f"y ~ {terms}", data)


def test_a_design_with_too_many_cells_is_refused(six, monkeypatch):
    monkeypatch.setattr(statsmodels_results, "MAX_DENSE_CELLS", 11)
    with pytest.raises(ff.FuncformError, match="holds the design whole"):
        ff.lm("y ~ x", six).to_statsmodels()
    monkeypatch.setattr(frame, "MAX_COMPUTED_CELLS", 11)
    with pytest.raises(ff.FuncformError, match="transforms and products to 2 columns"):
        ff.lm("y ~ poly(x, 2)", six)
    monkeypatch.setattr(design, "MAX_CELLS", 11)
    with pytest.raises(ff.FuncformError, match="x brings the model"):
        ff.lm("y ~ x", six)


@pytest.mark.parametrize(
    ("other", "message"),
    [("y ~ z", "not nested"), ("log(y) ~ x + z", "responses"), ("y ~ x + gaps", "different rows")],
)
def test_anova_refuses_fits_that_f_cannot_compare(table, other, message):
    with pytest.raises(ff.FuncformError, match=message):
        ff.anova(ff.lm("y ~ x", table), ff.lm(other, table))


@pytest.mark.parametrize("n_others", [0, 300])
def test_a_later_change_to_the_array_under_a_frame_does_not_reach_the_fit(n_others):
    array = np.random.default_rng(0).normal(size=(4000, 2 + n_others))
    fit = ff.lm("x0 ~ x1", pd.DataFrame(array, copy=False).add_prefix("x"))
    untouched = ff.lm("x0 ~ x1", pd.DataFrame(array.copy()).add_prefix("x"))
    array[:2000] *= 9
    assert fit.tidy(vcov="HC3").equals(untouched.tidy(vcov="HC3"))
    assert fit.predict().equals(untouched.predict())


@pytest.mark.parametrize("levels", ["bcaBbcaB", "cBabcBab"])
def test_polars_levels_are_in_polars_order_whatever_the_order_of_the_rows(levels):
    data = pl.DataFrame({"y": range(8), "g": pl.Series(list(levels), dtype=pl.Categorical)})
    expected = data["g"].unique().sort().to_list()
    assert ff.lm("y ~ 0 + g", data).coef.index.tolist() == [f"g[{level}]" for level in expected]
    assert ff.fct_rev(data["g"]).cat.categories.tolist() == expected[::-1]
    ordered = data.with_columns(pl.col("g").cast(pl.String).cast(pl.Enum(list("cbaB"))))
    assert ff.lm("y ~ g", ordered).coef.index[1] == "g[b]"


@pytest.mark.parametrize("bad", [0.0, -1.0, np.inf])
def test_a_row_of_weight_zero_is_ignored(cars, bad):
    data = cars.astype(float).assign(w=1.0, g=list("ab") * 25)
    more = pd.concat([data, pd.DataFrame([{"speed": bad, "dist": bad, "w": 0, "g": "c"}], [99])])
    formula = "log(dist) ~ log(speed) + g"
    assert ff.lm(formula, more, "w").tidy().equals(ff.lm(formula, data, "w").tidy())
    assert ff.find_powers("dist ~ speed", more, "w").formula == "sqrt(dist) ~ speed"
    assert ff.suggest(more, "dist", weights="w").formula == "sqrt(dist) ~ speed"


def odd_tables(cars):
    lists = [[n] for n in range(50)]
    yield cars.assign(odd=lists)
    yield cars.assign(odd=[{"n": n % 2} for n in range(50)])
    yield cars.assign(odd=pd.Series(lists, dtype=pd.ArrowDtype(pa.list_(pa.int64()))))
    yield cars.assign(odd=pd.Series([10**400, *range(49)], dtype=object))
    yield cars.assign(odd=np.arange(50) % 3 * 1j)
    yield pl.from_pandas(cars).with_columns(odd=pl.Series(lists))
    yield pl.from_pandas(cars).with_columns(odd=pl.Series([7, 2**100] * 25, dtype=pl.Int128))


@pytest.mark.parametrize("which", range(7))
def test_an_unused_column_of_odd_values_stops_nothing(cars, which):
    data = list(odd_tables(cars))[which]
    fit = ff.lm("dist ~ speed", data)
    assert ff.suggest(data, "dist").formula == "sqrt(dist) ~ speed"
    assert "odd" in repr(ff.rank_predictors(fit))
    assert ff.ScatterExplorer(data, "speed", "dist", adjust=True).formula == "dist ~ speed"
    assert ff.explore(data, "dist").fit.n == 50
    for use in (lambda: ff.lm("dist ~ odd", data), lambda: fit.covariance(cluster="odd")):
        with suppress(ff.FuncformError):
            use()


def test_levels_may_be_tuples(cars):
    fit = ff.lm("dist ~ speed + g", cars.assign(g=[(1, "a"), (2, "b")] * 25))
    assert "(2, 'b')" in repr(fit.effects())
    for column in ("speed", "g"):
        assert ff.plot_effect(fit, column).draw().axes
    assert ff.plot_effect(fit, "speed", at={"g": (2, "b")}).draw().axes


@pytest.mark.parametrize(
    "choose", [lambda k: k, lambda k: k.to_numpy(), lambda k: k.index[k], lambda k: k[::-1]]
)
def test_some_rows_give_the_fit_of_a_table_that_has_no_others(table, choose):
    data, formula = table.set_axis(table.index * 2 + 5), "y ~ scale(z) + poly(x, 2) + gaps + g"
    kept = (data.u > 3) & (data.g != "a")
    fit, expected = (
        ff.lm(formula, data, "w").update(rows=choose(kept)),
        ff.lm(formula, data[kept], "w"),
    )
    assert repr(fit.summary()) == repr(expected.summary())
    assert fit.residuals.equals(expected.residuals)
    assert ff.compare([fit])["n"][0] == expected.n


def test_an_update_keeps_what_it_is_not_given(cars):
    fit = ff.lm("dist ~ 0 + speed", cars, "speed").update(rows=cars.speed > 9)
    expected = ff.lm("log(dist) ~ 0 + speed + I(speed^2)", cars[cars.speed > 9], "speed")
    assert fit.update("log(.) ~ . + I(speed^2)").coef.equals(expected.coef)


@pytest.mark.parametrize(
    ("rows", "message"),
    [([0, 99], "no row labelled 99"), ([True], "Give one a row"), ([], "no row")],
)
def test_a_bad_choice_of_rows_is_refused(cars, rows, message):
    with pytest.raises(ff.FuncformError, match=message):
        ff.lm("dist ~ speed", cars).update(rows=rows)


def test_a_first_summary_loads_no_library_that_is_slow_to_import():
    script = (
        "import sys, funcform as ff; repr(ff.lm('dist ~ speed', ff.datasets.cars()).summary()); "
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"statsmodels", "scipy.stats", "scipy.optimize", "matplotlib"} & set(loaded)
