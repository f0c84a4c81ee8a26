"""A draft's short cuts, against refitting with numpy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from funcform.analysis.shapes.draft import Draft
from funcform.analysis.shapes.shape import roundest
from funcform.formula.expression import Column

N = 40
A, B, C = ((Column(name),) for name in "abc")


def problem(seed):
    """Three correlated blocks, of which the last repeats a column, with weights half the time."""
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=(5, N)) + rng.normal(size=N)
    blocks = {A: columns[:1], B: columns[1:4], C: np.array([columns[4], 2 * columns[1]])}
    roots = rng.uniform(0.5, 2, N) if seed % 2 else None
    return 100 + columns.sum(axis=0) + rng.normal(size=N), roots, blocks


def misses(y, roots, blocks, rows=slice(None)):
    """Every row's weighted residual from a fit to `rows`."""
    roots = np.ones(N) if roots is None else roots
    x = (np.vstack([np.ones(N), *blocks]) * roots).T
    return y * roots - x @ np.linalg.lstsq(x[rows], (y * roots)[rows], rcond=1e-9)[0]


@given(st.integers(0, 10_000))
def test_adding_and_dropping_terms_is_refitting(seed):
    y, roots, blocks = problem(seed)
    draft = Draft.of(y, roots, {A: blocks[A]}).plus({B: blocks[B], C: blocks[C]})
    assert draft.rank == 6
    assert draft.residuals == pytest.approx(misses(y, roots, blocks.values()), abs=1e-7)
    for term, loss in zip(blocks, draft.losses([t] for t in blocks), strict=True):
        expected = misses(y, roots, [block for t, block in blocks.items() if t != term])
        smaller = draft.without([term], None)
        assert smaller.residuals == pytest.approx(expected, abs=1e-7)
        assert smaller.basis @ smaller.basis.T == pytest.approx(np.eye(smaller.rank), abs=1e-7)
        assert loss == pytest.approx(expected @ expected - draft.rss, abs=1e-6)


@given(st.integers(0, 10_000))
def test_leaving_rows_out_is_refitting(seed):
    y, roots, blocks = problem(seed)
    draft, out, present = Draft.of(y, roots, blocks), np.array([3, 7, 8]), np.ones(N, dtype=bool)
    present[out] = False
    expected = misses(y, roots, blocks.values(), present)
    rss, found = draft.leaving_out(out)
    assert rss == pytest.approx(expected[present] @ expected[present])
    assert found == pytest.approx(expected[out])
    assert (draft.on_rows(present).rss, draft.on_rows(present).n) == (pytest.approx(rss), N - 3)


@given(st.integers(0, 10_000))
def test_another_response_is_refitting(seed):
    y, roots, blocks = problem(seed)
    found = Draft.of(y, roots, blocks).for_target(np.log(y))
    assert found.residuals == pytest.approx(misses(np.log(y), roots, blocks.values()), abs=1e-9)


@given(st.integers(-999, 999), st.integers(-6, 6), st.floats(0, 0.4), st.floats(0.01, 0.4))
def test_a_round_number_in_the_range_is_found(digits, power, below, above):
    low, high = (digits - below) * 10.0**power, (digits + above) * 10.0**power
    assert roundest(low, high, high) == pytest.approx(digits * 10.0**power)
