import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import funcform as ff
from tests.views.test_linked_views import outcomes


@pytest.fixture(scope="module")
def df():
    return outcomes(400, lambda x: x, other=0.8).assign(t=lambda d: np.exp(d.z / 4))


def run(code, df):
    names = {"df": df}
    exec(code, names)
    return names


def test_the_family_can_be_changed_and_a_power_means_a_number(df):
    explorer = ff.ScatterExplorer(df, "x", "calls")
    assert explorer.family == "negbin"
    explorer.y_power = 0.5
    assert (explorer.family, explorer.formula) == ("gaussian", "sqrt(calls) ~ x")
    explorer.family = "poisson"
    assert (explorer.formula, explorer.message) == ("calls ~ x", "")
    explorer.y = "sold"
    assert (explorer.family, explorer.message) == ("binomial", "")
    explorer.family = "poisson"
    assert "two labels" in explorer.message


@pytest.mark.parametrize("y", ["sold", "calls"])
@pytest.mark.parametrize("scale", ["original", "model"])
def test_every_control_works_and_the_code_fits_the_same_model(df, y, scale):
    scatter = ff.ScatterExplorer(df, "x", y, scale=scale)
    levels = ff.LevelExplorer(df, "x", y, scale=scale)
    moves = [{"adjust": True}, {"method": "gam"}, {"left_out": (3,)}, {"x": "t", "x_power": 0}]
    for explorer, own in (
        (scatter, [{"shape": "spline"}, {"x": "g"}]),
        (levels, [{"points": False}]),
    ):
        for changes in (*moves, *own):
            explorer.set(**changes)
            assert explorer.message == ""
        fit = run(explorer.code(), df)["fit"]
        assert (fit.family, fit.formula, fit.n) == (explorer.family, explorer.formula, 399)
    scatter.set(x="t", adjust=False)
    scatter.straighten()
    assert (scatter.x_power, scatter.y_power, scatter.message) == (0, 1, "")
    levels.adjust = False
    levels.merge(["a", "b"])
    assert levels.message == ""


@pytest.mark.parametrize("formula", ["sold ~ x", "calls ~ x + g + offset(log(t))"])
def test_the_parameter_explorer_takes_every_setting(df, formula):
    explorer = ff.ParameterExplorer(ff.glm(formula, df))
    for changes in (
        {"center": 1.0},
        {"point": (3, 0)},
        {"scale": "model"},
        {"left_out": (2,)},
        {"vcov": "HC3"},
    ):
        explorer.set(**changes)
        assert explorer.message == ""
    assert not explorer.inside
    assert_allclose(run(explorer.code(), df)["fit"].coef, explorer.fit.coef)


def test_the_workbench_keeps_its_family_in_its_file_and_its_code(df, tmp_path):
    path = tmp_path / "work.json"
    bench = ff.explore(df, "calls", session=path)
    bench.add("x + offset(log(t))")
    bench.pin()
    bench.family = "poisson"
    assert bench.comparison().family.tolist() == ["negbin", "poisson"]
    bench.close()
    again = ff.explore(df, "calls", session=path)
    assert (again.fit.family, again.formula) == ("poisson", "calls ~ x + offset(log(t))")
    assert 'ff.glm("calls ~ x + offset(log(t))", data, family="poisson")' in again.code()
    again.formula = "log1p(calls) ~ x"
    assert again.fit.family == "gaussian"
    again.response = "sold"
    assert again.fit.family == "binomial"


def test_a_session_that_was_saved_with_no_family_stays_a_linear_model(df, tmp_path):
    path = tmp_path / "work.json"
    bench = ff.explore(df, "calls", session=path)
    bench.add("x")
    bench.close()
    text = json.dumps(json.loads(path.read_text())).replace(', "family": "negbin"', "")
    path.write_text(text)
    again = ff.explore(df, "calls", session=path)
    assert (again.fit.family, len(again.session.edits)) == ("gaussian", 1)


@pytest.mark.parametrize(
    "formula", ["sold ~ x + g", "calls ~ x + offset(log(t))", "cbind(calls, 9 - calls) ~ x"]
)
def test_the_report_shows_every_section(df, formula, tmp_path):
    bench = ff.explore(ff.glm(formula, df[df.calls <= 9]))
    bench.pin()
    page = bench.report(tmp_path / "report.html").read_text("utf-8")
    assert "is taken as" in page
    for refusal in ("Not shown", "Not drawn", "No verdict"):
        assert refusal not in page


def test_suggest_keeps_the_family_that_was_chosen(df):
    bench = ff.explore(df[["x", "z", "calls"]], "calls")
    for family in ("poisson", "gaussian"):
        bench.family = family
        assert bench.suggest().fit.family == bench.fit.family == family


@pytest.mark.filterwarnings("ignore::funcform.FuncformWarning")
def test_separated_rows_are_named_in_the_explorers(df):
    data = df.assign(sold=df.sold.mask(df.g == "b", "no"))
    for explorer in (
        ff.ParameterExplorer(ff.glm("sold ~ x + g", data)),
        ff.LevelExplorer(data, "x", "sold", "g", adjust="z", scale="model"),
    ):
        assert explorer.message == ""
        assert "always no where g is b" in explorer._frame(explorer._state, True).text


@pytest.fixture(scope="module")
def claims():
    """Counts in the hundreds, whose rate follows x. Without the offset, size would stand in."""
    rng = np.random.default_rng(3)
    x, size = rng.normal(size=(2, 200))
    holders = np.exp(5 + size + rng.normal(size=200)).round() + 5
    counts = rng.poisson(holders * np.exp(0.3 * x - 1))
    return pd.DataFrame({"x": x, "size": size, "holders": holders, "claims": counts})


@pytest.mark.parametrize(("y", "family"), [("claims", "poisson"), ("log(claims + 1)", "gaussian")])
def test_suggest_and_its_forms_keep_an_offset(claims, y, family):
    bench = ff.explore(claims, "claims")
    bench.formula = f"{y} ~ size + offset(log(holders))"
    bench.family = family
    bench.suggest()
    assert bench.formula == f"{y} ~ x + offset(log(holders))"
    assert bench.fit.estimates[1] == pytest.approx(0.3, abs=0.04)
    bench.take_form(0)
    assert bench.formula == f"{y} ~ offset(log(holders))"


def test_large_counts_can_be_taken_as_counts_from_the_menu(claims):
    claims = claims.assign(claims=claims.claims - claims.claims.min())
    assert len(family_menu(ff.explore(claims, "holders")).options) == 4
    assert len(family_menu(ff.ScatterExplorer(claims, "x", "holders")).options) == 1
    for opened in ff.explore(claims, "claims"), ff.ScatterExplorer(claims, "x", "claims"):
        assert opened.family == "gaussian"
        family_menu(opened).value = "poisson"
        assert opened.family == "poisson"
    assert len(family_menu(ff.ScatterExplorer(claims, "x", "size")).options) == 1


def family_menu(widget):
    if getattr(widget, "description", "") == "Taken as":
        return widget
    return next(filter(None, map(family_menu, getattr(widget, "children", ()))), None)
