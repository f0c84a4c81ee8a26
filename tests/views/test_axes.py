import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from funcform.formula.powers import LADDER
from funcform.views.axes import Axis
from funcform.views.measures import Measure


def read(label):
    size = {"M": 1e6, "B": 1e9}.get(label[-1], 1)
    return float(label.rstrip("MB").replace(",", "").replace("−", "-")) * size


@given(st.sampled_from(LADDER), st.floats(-6, 8), st.floats(0.001, 6))
def test_ticks_name_their_own_positions_and_keep_apart(power, start, decades):
    ends = power.to_axis(10 ** np.array([start, start + decades]))
    axis = Axis.around(Measure("x", power), tuple(ends))
    positions, labels = axis.ticks()
    assert len(labels) >= 2
    assert_allclose(
        power.to_axis(np.array([read(label) for label in labels])), positions, rtol=1e-9
    )
    assert np.diff(axis.shares(positions)).min() > 0.1


@given(st.floats(-30_000, 30_000), st.floats(-3.5, 4.5))
def test_dates_get_a_few_ticks_that_read_apart(start, decades):
    axis = Axis.around(Measure("day", is_date=True), (start, start + 10**decades))
    positions, labels = axis.ticks()
    assert 2 <= len(set(labels)) == len(labels) <= 9
    assert np.abs(axis.shares(positions) - 0.5).max() < 0.55


def test_date_ticks_fall_on_the_dates_that_they_name():
    positions, labels = Axis(Measure("day", is_date=True), 18_250, 18_650).ticks()
    assert labels == ["Jan 2020", "Apr 2020", "Jul 2020", "Oct 2020", "Jan 2021"]
    assert positions.tolist() == [18_262, 18_353, 18_444, 18_536, 18_628]


@pytest.mark.parametrize("span", [(16, 92), (1.1, 8.9), (-38, 39), (510, 1490)])
def test_a_narrow_panel_has_two_ticks_or_more(span):
    for most in 3, 4, 5:
        assert len(Axis.around(Measure("age"), span).ticks(most)[1]) >= 2
