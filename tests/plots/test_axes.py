import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from funcform.formula.powers import LADDER
from funcform.plots.axes import Axis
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
