import numpy as np
import polars as pl
import pytest

import funcform as ff
from tests.analysis.choosing_cases import awkward
from tests.reference import from_r


def test_cars_prefer_the_simpler_form_of_a_tie(cars):
    found, expected = ff.find_powers("dist ~ speed", cars), from_r("choosing")
    assert found.formula == "sqrt(dist) ~ speed"
    assert found.aics[0] == pytest.approx(expected["best"]["aic"])
    assert found.aics[found.chosen] == pytest.approx(expected["cars"][found.formula]["aic"])
    assert "tie" in repr(found)


def test_diamonds_are_log_log(diamonds):
    assert ff.find_powers("price ~ carat", diamonds).formula == "log(price) ~ log(carat)"


@pytest.mark.filterwarnings("ignore:Redundant")  # The thin level has no slope of its own.
@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("terms", ["x + gappy", "x * g", "x:z", "x + z - 1", "x * z + code"])
def test_listed_forms_have_the_aic_of_a_refit(terms, weights):
    table = awkward()
    for row in ff.find_powers(f"y ~ {terms}", table, weights).table[::12].itertuples():
        fit, power = ff.lm(row.formula, table, weights=weights), row.y_power
        jacobian = np.log(abs(power or 1) * table["y"][fit.used] ** (power - 1)).sum()
        assert row.aic == pytest.approx(fit.glance()["aic"].item() - 2 * jacobian)


def test_zeros_and_negatives_rule_out_powers(cars):
    found = ff.find_powers("dist ~ speed", cars.assign(dist=cars.dist - 2, speed=cars.speed - 9))
    assert set(found.table["dist_power"]) == {0, 1 / 3, 0.5, 1, 2, 3}
    assert not found.table["formula"].str.startswith("log(").any()
    assert set(found.table["speed_power"]) == {1, 2, 3}
    assert "0 or less in 1 row" in repr(found)


def test_awkward_names_in_polars_give_a_formula_that_runs(cars):
    table = pl.DataFrame({"<b> ft": cars["dist"].to_numpy(), "class": cars["speed"].to_numpy()})
    found = ff.find_powers("`<b> ft` ~ `class`", table)
    assert found.powers == {"<b> ft": 0.5, "class": 1}
    assert ff.lm(found.formula, table).n == 50
    assert "<b>" not in found._repr_html_()


def test_a_response_with_zeros_is_tried_as_a_root_and_as_log1p():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 3, 300)
    data = {"x": x - 1, "y": rng.poisson(np.exp(x + rng.normal(0, 0.8, 300)))}
    table = ff.find_powers("y ~ x", data).table.set_index("formula")
    assert table["chosen"].idxmax() == "log1p(y) ~ x"
    expected = ff.lm("log1p(y) ~ x", data).glance()["aic"] + 2 * np.log1p(data["y"]).sum()
    assert table["aic"]["log1p(y) ~ x"] == pytest.approx(expected)
    assert table["aic"]["sqrt(y) ~ x"] == pytest.approx(ff.compare("sqrt(y) ~ x", data)["aic"][0])
