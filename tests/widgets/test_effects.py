import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import funcform as ff
from funcform.text import spoken
from funcform.views.slices import slice_for_terms
from tests.widgets.helpers import control, figures, open_widgets, parts, point, run_code, text

TERMS = [
    "ns(x, 3)", "ns(log(x), knots = c(1, 1.5))", "x + hinge(x, 4)", "cycle(x, 3, 2)", "abs(x - 5)",
    "pmax(x, 4)", "pmin(x, z)", "logit(x / 11)", "log(x) + I(x >= 4)", "I(x < z)", "cycle(day, 7)",
    'hinge(day, "2020-03-01")',
]  # fmt: skip


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x, z, w = rng.uniform(1, 10, (3, 200))
    table = pd.DataFrame({"x": x, "z": z, "w": w, "g": rng.choice(list("abc"), 200)})
    return table.assign(
        y=20 + x * np.where(table.g == "a", 1, -1) + z + rng.normal(size=200),
        twin=x + rng.normal(0, 0.2, 200),
        total=x + z + rng.normal(0, 0.1, 200),
        side=np.where(x > 5, "high", "low"),
        n=rng.poisson(x * w / 5),
        day=pd.date_range("2020", periods=200),
    )


def curve(explorer, place):
    return next(path for path in figures(explorer)[place].scene.paths if path.stroke == "solid")


def test_dragging_moves_the_prediction_and_bends_only_a_partner_s_panel(table):
    fit = ff.lm("y ~ x * g + z", table)
    explorer = ff.EffectExplorer(fit, {"g": "a"})
    before = [curve(explorer, place).y for place in (0, 2)]
    y_axis = figures(explorer)[0].scene.y
    point(explorer, "drag", (1.2, 0), "panel 1")
    assert explorer.at == {"x": table.x.median(), "g": "b", "z": table.z.median()}
    x_change, z_change = (curve(explorer, p).y - old for p, old in zip((0, 2), before, strict=True))
    assert np.ptp(x_change) > 10
    assert np.ptp(z_change) < 1e-9
    assert {figure.scene.y for figure in figures(explorer)} == {y_axis}
    for interval in ("confidence", "prediction"):
        _, low, high = fit.predict(explorer.at, interval).iloc[0]
        assert f"{spoken(low, 3)} to {spoken(high, 3)}" in text(explorer)


@pytest.mark.parametrize("partner", ["", " * g", " * w"])
@pytest.mark.parametrize("term", TERMS)
def test_every_function_works_alone_and_in_interactions(table, term, partner):
    fit = ff.lm(f"log(y) ~ ({term}){partner}", table)
    column = fit.parsed.predictors[0]
    assert len(ff.anova(fit)) == len(fit.parsed.terms) + 1
    assert column in fit.equation().text
    assert np.isfinite(fit.effects().estimate).all()

    explorer = ff.EffectExplorer(fit)
    for place, figure in enumerate(figures(explorer)):
        point(explorer, "drag", (figure.scene.x.at(0.7), 0), f"panel {place}")
    assert not explorer.message
    path, x_axis = curve(explorer, 0), figures(explorer)[0].scene.x
    # Clear of any jump, where rounding would pick the side.
    is_apart = np.minimum(np.diff(path.x, prepend=-1e9), np.diff(path.x, append=1e9)) > 1e-6
    values = x_axis.measure.power.from_axis(path.x[is_apart])
    values = pd.to_datetime(values, unit="D") if column == "day" else values
    expected = fit.predict(pd.DataFrame(explorer.at | {column: values})).fit
    assert_allclose(path.y[is_apart], expected, rtol=1e-6)
    assert figures(explorer)[0].handle[1] == pytest.approx(np.log(explorer.prediction.fit[0]))

    region = ff.ParameterExplorer(fit, fit.design.names[-2:])
    section = slice_for_terms(fit, region.terms)
    assert np.isfinite(section.heights(fit.estimates)).any()
    model = compile(explorer.code().split("\nplot = ")[0], "code", "exec")
    exec(model, names := {"df": table})
    assert_allclose(names["fit"].coef, fit.coef)
    region.close(), explorer.close()


@pytest.mark.parametrize(
    ("others", "at", "reason"),
    [
        ("z + w", {"x": 2, "z": 9}, ""),
        ("z", {"x": 12}, "x runs only from"),
        ("twin", {"x": 2, "twin": 9}, "no row has both x near 2 and twin near 9"),
        ("side", {"x": 2, "side": "high"}, "no row has both x near 2 and side high"),
        ("z + total", {"x": 6, "z": 6, "total": 9}, "so unusual a mix of x, z and total"),
    ],
)
def test_it_says_when_a_combination_lies_outside_the_data(table, others, at, reason):
    explorer = ff.EffectExplorer(ff.lm(f"y ~ x + {others}", table), at)
    assert reason in explorer.outside
    assert bool(reason) == ("outside the data" in text(explorer))


def test_no_fitted_row_lies_outside_the_data(table):
    explorer = ff.EffectExplorer(ff.lm("y ~ log(x) + twin + z + side", table))
    for row in table[["x", "twin", "z", "side"]][::5].to_dict("records"):
        explorer.at = row
        assert not explorer.outside


def test_a_refused_value_changes_nothing_and_reset_goes_back(table):
    explorer = ff.EffectExplorer(ff.lm("y ~ log(x) + g", table), {"x": 2})
    with pytest.raises(ff.FuncformError, match="no value at x 0"):
        explorer.at = {"x": 0}
    assert explorer.at["x"] == 2
    control(explorer, "Reset").click()
    assert explorer.at["x"] == table.x.median()


def test_a_rare_level_comes_into_its_panel(table):
    names = [f"l{code}" for code in np.minimum(np.arange(200) // 13, 15)]
    explorer = ff.EffectExplorer(ff.lm("y ~ k", table.assign(k=names)), {"k": "l15"})
    figure = figures(explorer)[0]
    assert figure.scene.x.measure.levels[int(figure.handle[0])] == "l15"


def test_the_code_keeps_the_family_the_errors_and_the_point(table):
    fit = ff.glm("n ~ log(x) + day + offset(log(w))", table, "poisson", vcov="HC0")
    explorer = ff.EffectExplorer(fit, {"day": "2020-02-01", "w": 1}, level=0.8, scale="model")
    names = run_code(explorer, table)
    assert_allclose(names["fit"].vcov(), fit.vcov())
    drawn, own = (plot.draw().axes[0] for plot in (names["plot"], explorer.plot()))
    assert_allclose(drawn.get_ylim(), own.get_ylim())
    assert figures(explorer)[0].handle[1] == pytest.approx(np.log(explorer.prediction.fit[0]))


def test_entangled_columns_get_empty_panels_and_a_reason(table):
    with pytest.warns(ff.FuncformWarning):
        fit = ff.lm("y ~ x + double", table.eval("double = 2 * x"))
    assert "cannot single out x and double" in text(ff.EffectExplorer(fit))


def test_closing_frees_every_part(table):
    before = open_widgets()
    ff.EffectExplorer(ff.lm("log(y) ~ x", table)).close()
    assert open_widgets() == before


def test_it_is_the_workbench_s_effects_view_and_keeps_its_point(table):
    bench = ff.explore(ff.lm("y ~ x + g", table))
    next(
        part for part in parts(bench) if "Effects" in getattr(part, "options", ())
    ).value = "Effects"
    parts(bench, ff.EffectExplorer)[0].at = {"x": 2, "g": "a"}
    bench.formula = "y ~ ns(x, 3) + z"
    assert parts(bench, ff.EffectExplorer)[0].at == {"x": 2, "z": table.z.median()}
    assert "1 more z goes with" in text(bench)
    bench.formula = "y ~ 1"
    assert not bench.message
    assert not parts(bench, ff.EffectExplorer)
    bench.close()
