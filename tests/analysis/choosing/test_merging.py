from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import funcform as ff
from tests.analysis.choosing_cases import awkward, many_levels


@pytest.mark.filterwarnings("ignore:Redundant")
@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("terms", ["log(x) + {}", "0 + {} + h:x + z + twice"])
def test_each_step_is_the_best_merge_by_refitting(terms, weights):
    table = awkward().assign(h=["p", "q", "q"] * 100, twice=lambda rows: 2 * rows.z)

    def refit(groups):
        formula = "log(y) ~ " + terms.format("g" if groups.nunique() > 1 else "1")
        return ff.lm(formula, table.assign(g=groups), weights=weights)

    groups = table["g"]
    path = ff.merge_path(refit(groups), "g")
    for bic in path.table["bic"][1:]:
        merges = (groups.replace(*pair) for pair in combinations(groups.unique(), 2))
        groups = min(merges, key=lambda merged: refit(merged).glance()["bic"].item())
        assert bic == pytest.approx(refit(groups).glance()["bic"].item())


def test_numeric_codes_merge_into_the_true_groups():
    path = ff.merge_path(ff.lm("log(y) ~ log(x) + z", awkward()), "code")
    assert sorted(path.groups(2).values()) == [[0, 1], [2, 3]]
    with pytest.raises(ff.FuncformError, match="from 1 to 4"):
        path.groups(5)


def test_an_ordered_factor_merges_only_neighbours(diamonds):
    path = ff.merge_path(ff.lm("price ~ depth", diamonds), "clarity")
    for k in range(1, 8):
        for members in path.groups(k).values():
            start = path.levels.index(members[0])
            assert tuple(members) == path.levels[start : start + len(members)]


@pytest.mark.parametrize("ordered", [False, True])
def test_a_long_path_agrees_with_refitting_its_groups(ordered):
    table = many_levels()
    table["g"] = pd.Categorical(table["g"], ordered=ordered)
    path = ff.merge_path(ff.lm("y ~ x + h + g", table, "w"), "g")
    for k in (149, 118, 117, 80, 30, 2):
        merged = table.assign(g=ff.fct_collapse(table["g"], path.groups(k)))
        fit = ff.lm("y ~ x + h + g", merged, "w")
        assert merged["g"].nunique() == k
        assert path.table["bic"][150 - k] == pytest.approx(fit.glance()["bic"].item())
        heights = fit.predict(merged[:150].assign(x=50, h="p")).to_numpy().ravel()
        assert np.ptp(heights - path.constants[150 - k]) < 1e-9
