import numpy as np
import pandas as pd
import pytest
from scipy import special

import funcform as ff
from funcform.text import spoken

MODELS = [("sold", None), ("cbind(yes, no)", None), ("calls", "poisson"), ("visits", None)]


def table(seed, n=200, is_bent=False):
    """`yes` varies more than a binomial would. If it `is_bent`, the truth is straight in log(x)."""
    rng = np.random.default_rng(seed)
    z, g = rng.normal(size=n), rng.choice(list("abc"), n)
    eta = z + 0.4 * (g == "b")
    yes = rng.binomial(400, special.expit(eta + rng.normal(0, 0.6, n)))
    columns = {
        "x": np.exp(0.8 * z) if is_bent else z,
        "g": g,
        "w": rng.lognormal(4, 1, n),
        "sold": (rng.random(n) < special.expit(1.3 * eta)).astype(int),
        "yes": yes,
        "no": 400 - yes,
        "calls": rng.poisson(np.exp(1 + 0.6 * eta)),
        "visits": rng.poisson(rng.gamma(2, np.exp(1 + 0.6 * eta) / 2)),
    }
    return pd.DataFrame(columns).rename(index="row {}".format)


@pytest.mark.parametrize("n_wrong", [1, 3])
@pytest.mark.parametrize(("y", "family"), MODELS)
def test_a_missing_value_code_in_a_predictor_is_named_with_what_it_does(y, family, n_wrong):
    data = table(0)
    wrong = data.index[(data.sold == 0) & (data.calls < 2)][:n_wrong]
    data.loc[wrong, "x"] = 99
    fit = ff.glm(f"{y} ~ x + g", data, family)
    (finding,) = fit.find("influence")
    assert set(finding.rows) == set(wrong)
    clean = ff.glm(f"{y} ~ x + g", data.drop(wrong), family)
    assert f"the slope of x from {spoken(clean.coef.x, 2)}"[:-1] in finding.sentence
    assert "rlm" not in finding.sentence
    assert not finding.cure.applied_to(fit.spec).rows[data.index.isin(wrong)].any()


def test_one_wild_count_is_blamed_and_not_the_family_or_the_shape():
    data = table(1)
    data.loc["row 7", "calls"] = 999
    fit = ff.glm("calls ~ x + g", data, "poisson")
    assert [(each.kind, each.rows) for each in fit.findings] == [("influence", ("row 7",))]
    assert not ff.check_continuous(fit, "x").linear.mend


def test_counts_that_vary_too_much_without_the_wild_one_still_say_so():
    data = table(1)
    data.loc["row 7", "visits"] = 999
    kinds = {each.kind for each in ff.glm("visits ~ x + g", data, "poisson").findings}
    assert kinds == {"influence", "dispersion"}


@pytest.mark.parametrize("is_bent", [False, True])
@pytest.mark.parametrize(
    ("y", "family", "weights"),
    [*((*each, None) for each in MODELS), ("visits", "poisson", None), ("sold", None, "w")],
)
def test_sound_rows_are_seldom_blamed(y, family, weights, is_bent):
    fits = (
        ff.glm(f"{y} ~ x + g", table(seed, 100, is_bent), family, weights) for seed in range(40)
    )
    assert sum(bool(fit.find("influence")) for fit in fits) <= 3
