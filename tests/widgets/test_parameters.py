import numpy as np
import pytest
from numpy.testing import assert_allclose

import funcform as ff
from tests.awkward import awkward_table
from tests.reference import from_r
from tests.widgets.helpers import control, figures, open_widgets, point, run_code, text


@pytest.fixture
def explorer(cars):
    return ff.ParameterExplorer(ff.lm("dist ~ speed", cars))


def test_the_point_is_inside_until_the_level_shrinks_past_it(explorer):
    edge = np.array(from_r("views")["ellipse"][10])
    explorer.point = explorer.fit.coef + 0.98 * (edge - explorer.fit.coef)
    assert "is inside the 95% region" in text(explorer)
    control(explorer, "Level").value = 0.9
    assert not explorer.inside
    assert "is outside the 90% region" in text(explorer)


def test_the_dragged_line_has_the_points_intercept_and_slope(explorer):
    point(explorer, "drag", (-25, 4.5), "region")
    assert_allclose(explorer.point, (-25, 4.5))
    (line,) = figures(explorer)[0].over
    assert_allclose(line.y, -25 + 4.5 * line.x, atol=1e-9)


def test_it_compares_the_single_interval_with_the_ellipse(explorer):
    assert "is 3.10 to 4.77. The ellipse spans 2.88 to 4.98" in text(explorer)


def test_the_power_slider_squares_speed(explorer):
    control(explorer, "Power").value = 2.0
    assert_allclose(explorer.fit.coef, [8.86005, 0.12897], rtol=1e-4)
    assert explorer.inside


@pytest.mark.parametrize("power", [1, 0, 2, -1])
def test_the_centre_slider_has_a_stop_where_rho_is_zero(explorer, power):
    explorer.power = power
    slider, correlations = control(explorer, "Centre"), {}
    for stop in range(1, len(slider.options)):
        slider.index = stop
        correlations[explorer.center] = abs(explorer.fit.correlation().iloc[0, 1])
    assert min(correlations.values()) < 1e-4
    assert power != 1 or min(correlations, key=correlations.get) == 15.4


def test_leaving_a_row_out_moves_the_fit_and_reaches_the_code(explorer, cars):
    explorer.left_out = [48]
    for fit in (explorer.fit, run_code(explorer, cars)["fit"]):
        assert_allclose(fit.coef, from_r("views")["without_49"])
    crosses = next(d for d in figures(explorer)[0].scene.dots if d.crossed)
    assert_allclose([crosses.x, crosses.y], [[24], [120]])


def test_any_pair_can_be_chosen_and_the_view_says_what_the_others_do():
    data = awkward_table()
    explorer = ff.ParameterExplorer(ff.lm("log(`unit price`) ~ log(`2020`) + class", data, "log"))
    control(explorer, "Across").value = "class[$5-$9]"
    explorer.set(vcov="HC3", overlay="bootstrap", center=4)
    assert explorer.terms == ("class[$5-$9]", "log(`2020`)")
    assert "other coefficients take their best values" in text(explorer)
    assert "500 resamples" in text(explorer)
    assert_allclose(run_code(explorer, data)["fit"].coef, explorer.fit.coef)


def test_few_clusters_are_called_rough_and_one_is_an_error_in_the_widget(cars):
    explorer = ff.ParameterExplorer(ff.lm("dist ~ speed", cars.assign(same=1)))
    control(explorer, "Cluster by").value = "speed"
    assert "rough" in text(explorer)
    control(explorer, "Cluster by").value = "same"
    assert "one cluster" in explorer.message


def test_the_simulator_reports_coverage(explorer):
    explorer.set(overlay="new samples", unequal=1.0)
    assert repr(ff.simulate_coverage(explorer.fit, unequal=1.0)) in text(explorer)


def test_closing_frees_every_part(cars):
    before = open_widgets()
    ff.ParameterExplorer(ff.lm("dist ~ speed", cars)).close()
    assert open_widgets() == before


@pytest.mark.parametrize("power", [1, 0, 2, -1])
@pytest.mark.parametrize("placed", [False, True])
def test_centring_keeps_the_points_curve(explorer, power, placed):
    explorer.power = power
    if placed:
        explorer.point = explorer.fit.coef * [1.5, 0.8]
    intercept, slope = explorer.point
    explorer.center = 10
    shift = np.log(10) if power == 0 else 10.0**power
    assert_allclose(explorer.point, (intercept + slope * shift, slope))


def test_the_uncorrelated_stop_suits_a_levels_own_pair_and_clustered_errors(diamonds):
    fit = ff.lm("price ~ carat * cut", diamonds[::20])
    explorer = ff.ParameterExplorer(fit, ("cut[Ideal]", "carat:cut[Ideal]"), cluster="table")
    slider = control(explorer, "Centre")
    slider.value = next(value for label, value in slider.options if "ρ = 0" in label)
    assert "ρ = 0.000" in text(explorer)


def test_code_keeps_to_the_rows_of_an_updated_fit(cars):
    fit = ff.lm("dist ~ speed", cars).update(rows=cars.speed > 10)
    explorer = ff.ParameterExplorer(fit, left_out=[48])
    assert run_code(explorer, cars)["fit"].n == fit.n - 1
