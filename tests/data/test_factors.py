import math

import pandas as pd
import polars as pl
import pytest

import funcform as ff
from tests.reference import from_r

R = from_r("factors")
F = pd.Series(pd.Categorical(R["f"]["values"], R["f"]["levels"]), range(15, 0, -1), name="grade")
USED = F.cat.remove_unused_categories()
CALLS = {
    "rev": lambda: ff.fct_rev(F),
    "relevel": lambda: ff.fct_relevel(F, "b", "a"),
    "relevel_after": lambda: ff.fct_relevel(F, "d", after=2),
    "relevel_last": lambda: ff.fct_relevel(F, ["d", "z"], after=math.inf),
    "reorder": lambda: ff.fct_reorder(F, R["by"]),
    "reorder_desc": lambda: ff.fct_reorder(USED, R["by"], desc=True),
    "reorder_max": lambda: ff.fct_reorder(USED, R["by"], max),
    "collapse": lambda: ff.fct_collapse(F, {"late": ["e", "a"], "early": ["b", "z"]}),
    "collapse_into_level": lambda: ff.fct_collapse(F, {"b": ["d", "e"]}),
    "collapse_other": lambda: ff.fct_collapse(F, {"late": ["e", "a"]}, other_level="rest"),
    "lump": lambda: ff.fct_lump(F),
    "lump_even": lambda: ff.fct_lump(pd.Series(list("aabbcc"))),
    "lump_n1": lambda: ff.fct_lump(F, n=1),
    "lump_tie": lambda: ff.fct_lump(F, n=2),
    "lump_only_unused": lambda: ff.fct_lump(F, n=5),
    "lump_one_level": lambda: ff.fct_lump(pd.Series(list("aab")), n=1),
    "lump_none": lambda: ff.fct_lump(F, n=9),
    "lump_rarest": lambda: ff.fct_lump(F, n=-2),
    "lump_prop": lambda: ff.fct_lump(F, prop=0.1),
    "lump_prop_of_all_rows": lambda: ff.fct_lump(F, prop=0.14),
    "lump_prop_rarest": lambda: ff.fct_lump(F, prop=-0.1),
    "lump_prop_one_level": lambda: ff.fct_lump(pd.Series(list("aab")), prop=0.4),
}


@pytest.mark.parametrize("case", CALLS)
def test_the_verbs_agree_with_forcats(case):
    result = CALLS[case]()
    assert result.cat.categories.tolist() == R[case]["levels"]
    assert [None if pd.isna(value) else value for value in result] == R[case]["values"]


@pytest.mark.parametrize(
    "verb",
    [
        ff.fct_rev,
        ff.fct_lump,
        lambda factor: ff.fct_relevel(factor, "b"),
        lambda factor: ff.fct_reorder(factor, R["by"]),
        lambda factor: ff.fct_collapse(factor, {"ab": ["a", "b"]}),
    ],
)
def test_index_name_and_orderedness_are_kept_and_the_input_is_not_changed(verb):
    factor = F.cat.as_ordered()
    result = verb(factor)
    assert (result.index.tolist(), result.name) == (F.index.tolist(), "grade")
    assert result.cat.ordered
    pd.testing.assert_series_equal(factor, F.cat.as_ordered())


def test_reordering_ignores_missing_values_and_puts_a_level_with_none_last():
    result = ff.fct_reorder(pd.Series(list("aabbc")), [None, None, 5, None, 1])
    assert result.cat.categories.tolist() == ["c", "b", "a"]


def test_reordering_pairs_rows_by_label_when_by_is_the_same_rows_in_another_order():
    table = pd.DataFrame({"g": list("abc"), "y": [3, 1, 2]})
    result = ff.fct_reorder(table.g, table.y.sort_values())
    assert result.cat.categories.tolist() == ["b", "c", "a"]


def test_numeric_levels_can_be_merged_under_a_name():
    result = ff.fct_collapse(pd.Series([4, 6, 8, None]), {"big": [6, "8"]})
    assert result.cat.categories.tolist() == ["4", "big"]


def test_a_polars_series_is_accepted():
    assert ff.fct_rev(pl.Series("g", ["a", "b"])).cat.categories.tolist() == ["b", "a"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ff.fct_collapse(F, {"x": ["A"]}), "grade has no level 'A'. Did you mean 'a'"),
        (lambda: ff.fct_relevel(F, "B"), "Did you mean 'b'"),
        (lambda: ff.fct_collapse(F, {"x": "a", "y": "a"}), "in both 'x' and 'y'"),
        (lambda: ff.fct_collapse(F, ["a", "b"]), "groups must"),
        (lambda: ff.fct_reorder(F, [1, 2]), "by has 2 values"),
        (lambda: ff.fct_lump(F, n=1, prop=0.5), "not both"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(call, message):
    with pytest.raises(ff.FuncformError, match=message):
        call()
