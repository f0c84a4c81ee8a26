import pandas as pd

import funcform as ff


def test_a_level_with_exactly_the_share_is_lumped_as_in_forcats():
    values = pd.Series(list("aaaabbcd"))
    assert ff.fct_lump(values, prop=0.25).cat.categories.tolist() == ["a", "Other"]
    assert ff.fct_lump(values, prop=-0.25).cat.categories.tolist() == ["b", "c", "d", "Other"]
