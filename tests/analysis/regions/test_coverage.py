import numpy as np
import pytest

import funcform as ff
from funcform.analysis.regions.ellipse import find_region
from funcform.model import new_samples


def test_with_equal_variance_the_classical_region_covers_at_its_level(cars):
    result = ff.simulate_coverage(ff.lm("dist ~ speed", cars), n=20_000, level=0.8)
    assert result.classical == pytest.approx(0.8, abs=0.01)
    assert repr(result).startswith("In 20,000 samples with equal variance, the classical 80%")


def test_unequal_variance_breaks_the_classical_region_but_not_the_robust_one(cars, diamonds):
    for fit in ff.lm("dist ~ speed", cars), ff.lm("log(price) ~ log(carat)", diamonds[::20]):
        result = ff.simulate_coverage(fit, n=2000, unequal=1)
        assert result.classical < 0.85
        assert result.robust > 0.9


@pytest.mark.parametrize("kept_cells", [0, 10**6], ids=["by columns", "by a kept basis"])
def test_each_sample_agrees_with_refitting_it(cars, monkeypatch, kept_cells):
    monkeypatch.setattr(new_samples, "MAX_KEPT_CELLS", kept_cells)
    formula, terms, weights = "dist ~ speed + I(speed^2)", ["I(speed^2)", "speed"], 1 / cars.speed
    fit = ff.lm(formula, cars, weights)
    result = ff.simulate_coverage(fit, terms, n=30, level=0.5).estimates
    assert result.columns.tolist() == [*terms, "classical", "robust"]
    errors = np.random.default_rng(0).standard_normal((30, 50)) * fit.glance().sigma
    for error, (*pair, classical, robust) in zip(errors, result.to_numpy(), strict=True):
        again = ff.lm(formula, cars.assign(dist=fit.fitted + error / np.sqrt(weights)), weights)
        np.testing.assert_allclose(pair, again.coef[terms])
        for kind, held in ("classical", classical), ("HC3", robust):
            region = find_region(again, terms, 0.5, again.covariance(kind))
            assert region.holds(fit.coef[terms]) == held


@pytest.mark.parametrize("bad", [{"unequal": -1}, {"level": 95}, {"n": 2.5}, {"terms": "speed"}])
def test_a_bad_argument_is_refused_by_name(cars, bad):
    with pytest.raises(ff.FuncformError, match=f"{next(iter(bad))} must"):
        ff.simulate_coverage(ff.lm("dist ~ speed", cars), **bad)


def test_clustered_samples_spread_as_the_clustered_errors_say_and_defeat_the_classical_region():
    rng, school = np.random.default_rng(0), np.arange(3000) // 20
    x = rng.normal(size=150)[school] + rng.normal(size=3000)
    y = x + rng.normal(size=150)[school] + rng.normal(size=3000)
    fit = ff.lm("y ~ x", {"x": x, "y": y, "school": school}, weights=rng.uniform(1, 2, 3000))
    found = ff.simulate_coverage(fit, n=3000, cluster="school")
    spread = found.estimates.iloc[:, :2].std()
    assert np.allclose(spread, fit.tidy(cluster="school")["std_error"], rtol=0.05)
    assert found.classical < 0.6
    assert 0.92 < found.robust < 0.97
