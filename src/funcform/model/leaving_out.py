"""How least-squares coefficients change when some rows are left out, without a refit."""

from collections.abc import Callable
from functools import partial

import numpy as np

from funcform.data.aliases import Bools, Floats, Ints
from funcform.model.cross_products import NEGLIGIBLE, find_basis
from funcform.model.solution import Solution, row_variances

_MANY_LEVELS = 100


def leaving_out(solution: Solution) -> Callable[[Ints], tuple[Floats, Bools]]:
    """A function of the rows to leave out.

    It gives how far the centred coefficients fall, and which of those rows the rest cannot predict.
    """
    places = max((each.places for each in solution.centred.dummies), key=len, default=())
    levels = np.intersect1d(places, solution.kept)
    if solution.well_conditioned and len(levels) > _MANY_LEVELS:
        return _Absorbing(solution, levels)
    return partial(_in_orthonormal_coordinates, solution)


def _in_orthonormal_coordinates(solution: Solution, rows: Ints) -> tuple[Floats, Bools]:
    root, identity = solution.centred_root, np.eye(solution.rank)
    gram, products = solution.share_of(rows)
    basis, unknown = find_basis(identity - gram, identity.diagonal()), np.zeros(len(rows), bool)
    if basis.rank < solution.rank:
        # Directions that only these rows inform: a row with any part in them is unknown.
        unseen = np.linalg.eigh(gram)[1][:, basis.rank :]
        parts = row_variances(solution.centred.take(rows), root @ unseen)
        unknown = parts > NEGLIGIBLE * parts.max()
    return root @ basis.coefficients(products), unknown


class _Absorbing:
    """One factor's cross-products are diagonal, so only the other columns need solving for.

    This is the Frisch–Waugh–Lovell theorem, and it spares each fold the cube of the levels.
    """

    def __init__(self, solution: Solution, levels: Ints) -> None:
        self._solution, self._levels = solution, levels
        self._rest = np.setdiff1d(solution.kept, levels)
        self._whole = self._blocks(solution.centred.gram(solution.weights))

    def _blocks(self, gram: Floats) -> tuple[Floats, Floats, Floats]:
        levels, rest = self._levels, self._rest
        return gram[levels, levels], gram[np.ix_(levels, rest)], gram[np.ix_(rest, rest)]

    def __call__(self, rows: Ints) -> tuple[Floats, Bools]:
        solution, levels, rest = self._solution, self._levels, self._rest
        part = solution.centred.take(rows)
        own = self._blocks(part.gram(None if solution.weights is None else solution.weights[rows]))
        sizes, between, within = map(np.subtract, self._whole, own)
        is_lost = sizes <= NEGLIGIBLE * self._whole[0]
        sizes[is_lost] = np.inf
        means = between / sizes[:, None]
        within -= between.T @ means
        basis = find_basis(within, self._whole[2].diagonal())

        def placed(for_rest: Floats, for_levels: Floats | float = 0.0) -> Floats:
            coefficients = np.zeros(part.n_columns)
            coefficients[rest], coefficients[levels] = for_rest, for_levels - means @ for_rest
            return coefficients

        unknown = part.times(placed(np.zeros(len(rest)), is_lost.astype(float))) != 0
        for at in np.setdiff1d(np.arange(len(rest)), basis.kept):
            unseen = (np.arange(len(rest)) == at) - basis.coefficients(within[at])
            parts = np.square(part.times(placed(unseen)))
            unknown |= parts > NEGLIGIBLE * parts.max()
        products = part.transposed_times(solution.weighted(solution.residuals)[rows])
        step = basis.coefficients(products[rest] - products[levels] @ means)
        return placed(step, products[levels] / sizes), unknown
