import pytest

import funcform as ff
from tests.analysis.choosing_cases import awkward
from tests.reference import from_r


def test_gains_after_carat_match_r(diamonds):
    fit = ff.lm("log(price) ~ log(carat)", diamonds)
    ranked = ff.rank_predictors(fit, ["cut", "color", "clarity"]).set_index("predictor")
    assert list(ranked.index) == ["clarity", "color", "cut"]
    for name, expected in from_r("choosing")["added"].items():
        assert ranked.loc[name, list(expected)].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("name", ["z", "g", "code", "gappy", "sparse", "x:z"])
def test_gains_match_refits_on_the_rows_that_have_the_candidate(name, weights):
    table = awkward()
    row = ff.rank_predictors(ff.lm("log(y) ~ x", table, weights=weights), name).iloc[0]
    rows = table.dropna(subset=name.split(":"))
    small, large = (ff.lm(f"log(y) ~ x{more}", rows, weights=weights) for more in ("", f"+{name}"))
    assert row["n"] == large.n
    assert row["bic_change"] == pytest.approx(
        large.glance()["bic"].item() - small.glance()["bic"].item()
    )
    assert row["r_squared_gain"] == pytest.approx(large.r_squared - small.r_squared)


def test_a_copy_adds_nothing_and_a_misspelt_name_is_refused():
    fit = ff.lm("y ~ z", awkward().eval("twice = 2 * z"))
    assert "Adds nothing" in ff.rank_predictors(fit, "twice")["note"][0]
    with pytest.raises(ff.FuncformError, match="Did you mean 'twice'"):
        ff.rank_predictors(fit, "twise")
