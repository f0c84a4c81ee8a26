import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from funcform.formula.matrix import Dummies, Matrix, ones


def matrix_and_array(n_rows, n_plain, seed=0):
    """An intercept, numbers far from 0, a factor and its slopes; and the same written out."""
    rng = np.random.default_rng(seed)
    numbers, codes = rng.normal(5, size=(n_plain, n_rows)), rng.integers(4, size=n_rows)
    places = n_plain + np.array([-n_plain - 1, 1, 2, 3])
    dummies = Dummies(codes, places), Dummies(codes, n_plain + np.arange(4, 8), numbers[0])
    matrix = Matrix(n_rows, n_plain + 8, dict(enumerate([ones(n_rows), *numbers])), dummies)
    flags = np.eye(4)[codes].T
    return matrix, np.vstack([np.ones(n_rows), numbers, flags[1:], flags * numbers[0]]).T


@pytest.mark.parametrize(("n_rows", "n_plain"), [(7, 1), (40_000, 2), (20_001, 12), (90_001, 50)])
@pytest.mark.parametrize("is_centred", [False, True])
def test_products_are_those_of_the_matrix_written_out(n_rows, n_plain, is_centred):
    matrix, x = matrix_and_array(n_rows, n_plain)
    if is_centred:
        matrix = matrix.centred(1)
        x[:, list(matrix.shifts)] -= list(matrix.shifts.values())
    rng = np.random.default_rng(1)
    coef, weights = rng.normal(size=x.shape[1]), rng.random(n_rows)
    assert_allclose(matrix.times(coef), x @ coef, atol=1e-11)
    assert_allclose(matrix.transposed_times(weights), weights @ x, atol=1e-7)
    assert_allclose(matrix.gram(), x.T @ x, atol=1e-6)
    assert_allclose(matrix.gram(weights), x.T * weights @ x, atol=1e-6)


def test_cross_products_do_not_depend_on_the_number_of_cores():
    matrix, _ = matrix_and_array(90_001, 50)
    with threadpool_limits(1):
        alone = matrix.gram()
    with threadpool_limits(3):
        assert_array_equal(matrix.gram(), alone)
