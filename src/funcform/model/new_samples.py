"""Draw new responses from a fit, and refit two of its coefficients to each."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from funcform.data.aliases import Bools, Floats
from funcform.model.covariance import cluster_codes
from funcform.model.estimation import estimate
from funcform.model.fit import Fit
from funcform.model.solution import MAX_KEPT_CELLS

# At `unequal=1`, a row's spread is its leverage on the pair to this power.
_STEEPNESS = 1.5


class PairSampler:
    """`unequal` moves the errors' variance towards the rows with most leverage on the pair.

    With a `cluster`, each cluster's errors are its residuals times one normal draw: the wild
    cluster bootstrap of Cameron, Gelbach and Miller (2008), which keeps any likeness among them.
    """

    def __init__(
        self, fit: Fit, places: tuple[int, int], unequal: float, cluster: str | None = None
    ) -> None:
        self._solution = solution = fit._solution
        # In these two directions the classical region is a circle.
        directions, self._upper = np.linalg.qr(solution.root[list(places)].T)
        self._pair = pair = np.array([solution.column_along(each) for each in directions.T])
        leverage = np.square(pair).sum(axis=0)
        spreads = (leverage / leverage.mean() + 0.01) ** (_STEEPNESS * unequal)
        self._clusters, inflation = None, 1.0
        if cluster is None:
            # A row with leverage 1 always has a residual of 0, and adds nothing to HC3.
            slack = np.where(solution.leverage < 1, 1 - solution.leverage, np.inf)
            self._sandwich = (pair[[0, 0, 1]] * pair[[0, 1, 1]] / slack**2).T
        else:
            self._clusters, count = cluster_codes(fit.coded, cluster)
            spreads *= solution.weighted_residuals
            # HC1's factor, so that the estimates spread as the clustered errors say.
            inflation = count / (count - 1) * (fit.n - 1) / fit.n
            scale, cells = (
                inflation * fit.n / solution.df_residual,
                (np.arange(fit.n), self._clusters),
            )
            self._totals = [sparse.csr_array((each * np.sqrt(scale), cells)) for each in pair]
        self._spreads = spreads * np.sqrt(inflation * solution.variance / np.square(spreads).mean())
        is_small = fit.n * len(fit.estimates) <= MAX_KEPT_CELLS
        self._basis = solution.orthonormal_rows() if is_small else None

    def draw(
        self, generator: np.random.Generator, size: int, radii: tuple[float, float]
    ) -> tuple[Floats, Bools, Bools]:
        """Each sample's error in the pair, and whether its classical and robust regions hold it."""
        if self._clusters is None:
            errors = generator.standard_normal((size, len(self._spreads)))
        else:
            errors = generator.standard_normal((size, self._totals[0].shape[1]))[:, self._clusters]
        errors *= self._spreads
        u, v = offsets = self._pair @ errors.T
        errors -= self._fitted_part(errors)
        variances = np.vecdot(errors, errors) / self._solution.df_residual
        uu, uv, vv = self._meat(errors)
        classical = u * u + v * v <= radii[0] ** 2 * variances
        robust = _is_inside(u, v, uu, uv, vv, radii[1])
        return offsets.T @ self._upper, classical, robust

    def _meat(self, residuals: Floats) -> Floats:
        """Each sample's robust covariance of the pair, as its three distinct entries."""
        if self._clusters is None:
            return (np.square(residuals) @ self._sandwich).T
        u, v = (residuals @ totals for totals in self._totals)
        return np.array([np.vecdot(u, u), np.vecdot(u, v), np.vecdot(v, v)])

    def _fitted_part(self, responses: Floats) -> Floats:
        if self._basis is not None:
            return responses @ self._basis.T @ self._basis
        solution = self._solution
        roots = 1.0 if solution.weights is None else np.sqrt(solution.weights)
        return np.array([solution.column_along(solution.rotated(r * roots)) for r in responses])


class FamilySampler:
    """As `PairSampler`, for a response that is drawn from its family and so must be refitted."""

    def __init__(self, fit: Fit, places: tuple[int, int]) -> None:
        self._fit, self._places = fit, list(places)

    def draw(
        self, generator: np.random.Generator, size: int, radii: tuple[float, float]
    ) -> tuple[Floats, Bools, Bools]:
        """A sample that separates has no estimates, and neither of its regions holds the truth."""
        fit, family = self._fit, self._fit.fitted_family
        errors, held = np.full((size, 2), np.nan), np.zeros((2, size), dtype=bool)
        for index in range(size):
            y = family.simulate(generator, fit._estimation.means, fit.weights)
            found = estimate(replace(fit.problem, y=y, family=family), fit.eta)
            if not found.is_finite:
                continue
            solution, root = found.solution, found.solution.root[self._places]
            errors[index] = u, v = (solution.coef - fit.estimates)[self._places]
            meats = (
                solution.variance * np.eye(solution.rank),
                solution.meat(solution.row_variances(2)),
            )
            for out, meat, radius in zip(held, meats, radii, strict=True):
                (uu, uv), (_, vv) = root @ meat @ root.T
                out[index] = _is_inside(u, v, uu, uv, vv, radius)
        return errors, held[0], held[1]


def _is_inside(u: Any, v: Any, uu: Any, uv: Any, vv: Any, radius: float) -> Any:
    return u * u * vv - 2 * u * v * uv + v * v * uu < radius**2 * (uu * vv - uv * uv)
