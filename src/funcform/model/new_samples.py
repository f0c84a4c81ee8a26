"""Draw new responses from a fit, and refit two of its coefficients to each."""

import numpy as np

from funcform.data.aliases import Bools, Floats
from funcform.model.fit import Fit
from funcform.model.solution import MAX_KEPT_CELLS

# At `unequal=1`, a row's spread is its leverage on the pair to this power.
_STEEPNESS = 1.5


class PairSampler:
    """`unequal` moves the errors' variance towards the rows with most leverage on the pair."""

    def __init__(self, fit: Fit, places: tuple[int, int], unequal: float) -> None:
        self._solution = solution = fit._solution
        # In these two directions the classical region is a circle.
        directions, self._upper = np.linalg.qr(solution.root[list(places)].T)
        self._pair = pair = np.array([solution.column_along(each) for each in directions.T])
        leverage = np.square(pair).sum(axis=0)
        spreads = (leverage / leverage.mean() + 0.01) ** (_STEEPNESS * unequal)
        self._spreads = spreads * np.sqrt(solution.variance / np.square(spreads).mean())
        # A row with leverage 1 always has a residual of 0, and adds nothing to HC3.
        slack = np.where(solution.leverage < 1, 1 - solution.leverage, np.inf)
        self._sandwich = (pair[[0, 0, 1]] * pair[[0, 1, 1]] / slack**2).T
        is_small = fit.n * len(fit.estimates) <= MAX_KEPT_CELLS
        self._basis = solution.orthonormal_rows() if is_small else None

    def draw(
        self, generator: np.random.Generator, size: int, radius: float
    ) -> tuple[Floats, Bools, Bools]:
        """Each sample's error in the pair, and whether its classical and HC3 regions hold it."""
        errors = generator.standard_normal((size, len(self._spreads)))
        errors *= self._spreads
        u, v = offsets = self._pair @ errors.T
        errors -= self._fitted_part(errors)
        np.square(errors, out=errors)
        variances, (uu, uv, vv) = (
            errors.sum(axis=1) / self._solution.df_residual,
            (errors @ self._sandwich).T,
        )
        classical = u * u + v * v <= radius**2 * variances
        robust = u * u * vv - 2 * u * v * uv + v * v * uu < radius**2 * (uu * vv - uv * uv)
        return offsets.T @ self._upper, classical, robust

    def _fitted_part(self, responses: Floats) -> Floats:
        if self._basis is not None:
            return responses @ self._basis.T @ self._basis
        solution = self._solution
        roots = 1.0 if solution.weights is None else np.sqrt(solution.weights)
        return np.array([solution.column_along(solution.rotated(r * roots)) for r in responses])
