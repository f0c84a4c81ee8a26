import numpy as np
import pytest

import funcform as ff
from funcform.model.cross_validation import held_out_predictions, split_rows
from tests.analysis.choosing_cases import awkward, many_levels
from tests.reference import from_r


def test_criteria_match_r(cars):
    expected = from_r("choosing")
    table = ff.compare(expected["cars"], cars).set_index("formula")
    for formula, values in expected["cars"].items():
        assert table.loc[formula, ["aic", "bic"]].to_dict() == pytest.approx(values)
    weighted = ff.compare("log(dist) ~ speed", cars, weights=1 / cars["speed"])
    assert weighted["aic"][0] == pytest.approx(expected["weighted"]["aic"])


@pytest.mark.parametrize(("response", "undo"), [("y", np.array), ("log(y)", np.exp)])
def test_validated_error_matches_refitting_each_fold(response, undo):
    table = awkward()
    rows = table[table["w"] > 0].reset_index(drop=True)
    design = np.column_stack([np.ones(len(rows)), rows.x, rows.z, rows.x * rows.z])
    y, w = rows["y"].to_numpy(), rows["w"].to_numpy()
    target, errors = y if response == "y" else np.log(y), np.empty(len(y))
    for fold in split_rows(len(y), 10, 0):
        kept = w.copy()
        kept[fold] = 0
        fitted = design @ np.linalg.lstsq(design * kept[:, None] ** 0.5, target * kept**0.5)[0]
        smeared = undo(fitted[fold, None] + target - fitted)
        errors[fold] = y[fold] - np.average(smeared, axis=1, weights=kept)
    found = ff.compare(f"{response} ~ x * z", table, "w")["cv_rmse"][0]
    assert found == pytest.approx(np.average(errors**2, weights=w) ** 0.5)


def test_models_share_the_rows_that_all_can_use_and_say_so():
    table = awkward()
    found = ff.compare([ff.lm("y ~ x", table), "y ~ gappy"], table)
    assert set(found["n"]) == {table["gappy"].count()}
    assert found["aic"][0] == pytest.approx(
        ff.lm("y ~ x", table.dropna(subset="gappy")).glance()["aic"].item()
    )
    assert "missing gappy" in repr(found)


def test_a_level_of_one_row_is_noted():
    assert "Cannot predict 1 row" in ff.compare("y ~ g", awkward())["note"][0]


def test_different_responses_are_refused(cars):
    with pytest.raises(ff.FuncformError, match="different responses"):
        ff.compare(["dist ~ speed", "speed ~ dist"], cars)


@pytest.mark.filterwarnings("ignore:Redundant")
@pytest.mark.parametrize("terms", ["x + g + h", "0 + g + x", "region + x + g", "g + region + x"])
def test_many_levels_are_validated_as_by_refitting_each_fold(terms):
    table = many_levels()
    fit, folds = ff.lm(f"y ~ {terms}", table, "w"), split_rows(len(table), 4, 0)
    design, y, expected = fit.matrix.dense().T, table["y"].to_numpy(), np.empty(len(table))
    for fold in folds:
        roots = np.sqrt(table["w"].to_numpy())
        roots[fold] = 0
        fitted = design[fold] @ np.linalg.lstsq(design * roots[:, None], y * roots)[0]
        expected[fold] = np.where(table["g"][fold].isin(table["g"].drop(fold)), fitted, np.nan)
    found = held_out_predictions(fit, folds, lambda share: None)
    assert np.isnan(expected[:5]).all()
    assert found == pytest.approx(expected, nan_ok=True)
