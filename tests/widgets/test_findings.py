import numpy as np
import pytest

import funcform as ff
from tests.classics import classic

GROWTH = "log(weight) ~ Time + factor(Diet)"


def click(explorer, label):
    assert f'data-cure="{label}"' in explorer._picture.shown.text
    explorer._picture.receive({"type": "action", "action": "cure", "cure": label})
    assert not explorer.message


def rerun(code, **tables):
    names = dict(tables)
    exec(code, names)
    return names


def test_the_scatter_marks_the_rows_and_one_click_leaves_them_out():
    animals = classic("animals")
    explorer = ff.ScatterExplorer(animals, "body", "brain", x_power=0, y_power=0)
    (marks,) = explorer._picture.shown.figures[0].over
    np.testing.assert_allclose(np.sort(marks.x), np.log([9400, 11700, 87000]))
    click(explorer, "Leave out 3 rows")
    explorer._picture.receive({"type": "action", "action": "cure", "cure": "Leave out 3 rows"})
    assert explorer.left_out == (5, 15, 25)
    assert not explorer.findings


def test_the_robust_line_is_rlms_and_is_in_the_code():
    animals = classic("animals")
    explorer = ff.ScatterExplorer(animals, "body", "brain", x_power=0, y_power=0, robust=True)
    paths = explorer._picture.shown.figures[0].scene.paths
    (line,) = (path for path in paths if "rlm" in path.key)
    np.testing.assert_allclose(line.y, 2.04875 + 0.75129 * line.x, atol=1e-3)
    assert rerun(explorer.code(), df=animals)["robust_fit"].coef.iloc[1] == pytest.approx(
        0.75129, 1e-4
    )


def test_clustering_widens_the_bands_and_reaches_the_code():
    chicks = classic("chicks")
    explorer = ff.LevelExplorer(chicks, "Time", "weight", "Diet", x_power=1, y_power=0)

    def width():
        curve = explorer._views.relationship(explorer._view(explorer._state)).groups[0].curve
        return (curve.upper - curve.lower)[-15]

    before = width()
    click(explorer, "Cluster by Chick")
    assert width() > 1.5 * before
    assert rerun(explorer.code(), df=chicks)["fit"].spec.cluster == "Chick"
    explorer._picture.receive({"type": "action", "action": "classical"})
    assert (explorer.cluster, width()) == (None, before)


def test_a_missing_predictor_is_adjusted_for(diamonds):
    explorer = ff.ScatterExplorer(diamonds[::20], "carat", "price", x_power=0, y_power=0)
    explorer.cure(explorer.findings[0])
    assert explorer.formula == "log(price) ~ log(carat) + clarity"


def test_the_parameter_explorer_takes_hac_errors_and_shows_a_tangle():
    lake = classic("lake")
    explorer = ff.ParameterExplorer(ff.lm("level ~ year", lake))
    click(explorer, "Use HAC errors")
    for fit in explorer.fit, rerun(explorer.code(), df=lake)["fit"]:
        assert fit.tidy().std_error[1] == pytest.approx(0.015444, 1e-4)
    explorer.cluster = "year"
    assert explorer.fit.spec.errors.kind == "HC1"
    explorer = ff.ParameterExplorer(ff.lm("Employed ~ .", classic("longley")))
    click(explorer, "Show their ellipse")
    assert explorer.terms == ("GNP", "Unemployed")


def test_the_parameter_explorer_opens_on_the_fits_cluster_and_can_drop_it():
    explorer = ff.ParameterExplorer(ff.lm(GROWTH, classic("chicks"), cluster="Chick"))
    assert (explorer.cluster, list(explorer.findings)) == ("Chick", [])
    explorer.cluster = None
    assert explorer.findings[0].column == "Chick"


def test_a_cure_in_the_workbench_is_a_step_that_is_saved_reported_and_undone(tmp_path):
    chicks, file = classic("chicks"), tmp_path / "chicks.json"
    bench = ff.explore(ff.lm(GROWTH, chicks), session=file)
    assert "alike within Chick" in bench.report(tmp_path / "report.html").read_text("utf-8")
    bench._header._findings._buttons[0].click()
    assert rerun(bench.code(), df=chicks)["fit"].spec.cluster == "Chick"
    bench.close()
    bench = ff.explore(ff.lm(GROWTH, chicks), session=file)
    assert bench.fit.spec.cluster == "Chick"
    bench.tab = "Build"
    assert not bench.message
    bench.undo()
    assert bench.fit.findings[0].column == "Chick"
    assert ff.explore(chicks, "weight", cluster="Chick").fit.spec.cluster == "Chick"


def test_the_workbench_leaves_rows_out_in_one_step_and_turns_to_an_ellipse():
    bench = ff.explore(ff.lm("log(brain) ~ log(body)", classic("animals")))
    bench.apply(bench.fit.findings[0].cure)
    assert (bench.fit.n, len(bench.session.edits)) == (25, 1)
    bench = ff.explore(ff.lm("Employed ~ .", classic("longley")))
    bench._header._findings._buttons[0].click()
    assert bench._tab("Judge")._explorer.terms == ("GNP", "Unemployed")


def test_the_effect_explorer_fits_again_with_each_cure(diamonds):
    chicks = classic("chicks")
    explorer = ff.EffectExplorer(ff.lm("log(weight) ~ poly(Time, 2) + factor(Diet)", chicks))
    explorer.cure(explorer.findings[0])
    expected = ff.lm(explorer.fit.formula, chicks, cluster="Chick")
    assert explorer.fit.vcov().equals(expected.vcov())
    assert 'cluster="Chick"' in explorer.code()

    explorer = ff.EffectExplorer(ff.lm("log(price) ~ log(carat)", diamonds), at={"carat": 2})
    explorer.cure(explorer.findings[0])
    assert explorer.fit.formula == "log(price) ~ log(carat) + clarity"
    assert (explorer.at["carat"], len(explorer.at), explorer.message) == (2, 2, "")
