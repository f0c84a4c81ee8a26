import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from funcform.analysis.smoothing.neighbours import reach


@given(n=st.integers(1, 70_000), share=st.floats(0, 1), decimals=st.integers(0, 6))
def test_reach_is_the_distance_that_sorting_every_distance_gives(n, share, decimals):
    rng = np.random.default_rng(n)
    x, count = np.sort(rng.lognormal(size=n).round(decimals)), max(1, round(share * n))
    at = np.r_[-1, x[-1] + 1, rng.choice(x, 2), rng.lognormal(size=3)]
    expected = np.partition(np.abs(x - at[:, None]), count - 1, axis=1)[:, count - 1]
    assert_allclose(reach(x, at, count), expected, atol=1e-12)
