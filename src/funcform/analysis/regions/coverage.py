"""Count how often confidence regions hold the truth, on samples drawn from a fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcform.analysis.regions.ellipse import choose_terms, find_region
from funcform.analysis.regions.simulation import (
    MAX_KEPT_CELLS,
    batches,
    orthonormal_rows,
    seeded_generator,
)
from funcform.data.aliases import Floats, Progress
from funcform.errors import FuncformError
from funcform.model.fit import Fit, require_fit
from funcform.model.solution import Solution
from funcform.text import percent

MAX_UNEQUAL = 2
# At `unequal=1`, a row's spread is its leverage on the pair to this power.
_STEEPNESS = 1.5


@dataclass(frozen=True, eq=False)
class Coverage:
    """Each sample's two estimates, and whether its classical and robust regions held the truth."""

    estimates: pd.DataFrame
    level: float
    unequal: float

    @property
    def classical(self) -> float:
        """The share of classical regions that held the truth."""
        return float(self.estimates.iloc[:, -2].mean())

    @property
    def robust(self) -> float:
        """The share of HC3 regions that held the truth."""
        return float(self.estimates.iloc[:, -1].mean())

    def __repr__(self) -> str:
        return (
            f"In {len(self.estimates):,} samples with {'unequal' if self.unequal else 'equal'} "
            f"variance, the classical {percent(self.level)} region held the truth "
            f"{percent(self.classical)} of the time, and the robust one {percent(self.robust)}."
        )


def simulate_coverage(
    fit: Fit,
    terms: Sequence[str] | None = None,
    n: int = 500,
    level: float = 0.95,
    unequal: float = 0.0,
    seed: int = 0,
    progress: Progress | None = None,
) -> Coverage:
    """Take the fit as the truth, draw `n` new responses, and try each one's joint regions.

    `unequal`, from 0 to 2, moves the errors' variance towards the rows that pull hardest on the
    two `terms`. The average variance stays the fit's.

    >>> from funcform import datasets, lm
    >>> coverage = simulate_coverage(lm("dist ~ speed", datasets.cars()), unequal=1)
    >>> coverage.classical < 0.85 < coverage.robust
    True
    """
    require_fit(fit, "simulate_coverage")
    if not (isinstance(unequal, int | float | np.number) and 0 <= unequal <= MAX_UNEQUAL):
        raise FuncformError(f"unequal must be from 0 (equal) to {MAX_UNEQUAL}, not {unequal!r}.")
    generator, solution = seeded_generator(n, seed), fit.solution
    region = find_region(fit, terms, level, fit.covariance())
    # In these two directions the classical region is a circle.
    directions, upper = np.linalg.qr(solution.root[list(choose_terms(fit, terms))].T)
    pulls = np.array([solution.column_along(direction) for direction in directions.T])
    spreads = _spreads(pulls, unequal) * np.sqrt(solution.variance)
    sandwich = (pulls[[0, 0, 1]] * pulls[[0, 1, 1]] * _hc3_factors(solution)).T
    fitted_part = _projection(solution)

    offsets, sums = [], []
    for size in batches(n, fit.n, progress, "Simulating"):
        errors = generator.standard_normal((size, fit.n))
        errors *= spreads
        offsets.append(errors @ pulls.T)
        errors -= fitted_part(errors)
        np.square(errors, out=errors)
        sums.append(np.column_stack([errors.sum(axis=1), errors @ sandwich]))
    (u, v), (rss, uu, uv, vv) = np.concatenate(offsets).T, np.concatenate(sums).T
    classical = u * u + v * v <= region.radius**2 * rss / solution.df_residual
    robust = u * u * vv - 2 * u * v * uv + v * v * uu < region.radius**2 * (uu * vv - uv * uv)
    table = pd.DataFrame(region.centre + np.concatenate(offsets) @ upper, columns=region.terms)
    verdicts = pd.DataFrame({"classical": classical, "robust": robust})
    return Coverage(pd.concat([table, verdicts], axis=1), level, unequal)


def _spreads(pulls: Floats, unequal: float) -> Floats:
    """Each row's standard deviation, with a mean square of 1."""
    leverage = np.square(pulls).sum(axis=0)
    spreads = (leverage / leverage.mean() + 0.01) ** (_STEEPNESS * unequal)
    return spreads / np.sqrt(np.square(spreads).mean())


def _hc3_factors(solution: Solution) -> Floats:
    """A row with leverage 1 always has a residual of 0, and adds nothing."""
    slack = 1 - solution.leverage
    return np.where(slack > 0, slack, np.inf) ** -2


def _projection(solution: Solution) -> Callable[[Floats], Floats]:
    """A function from rows of weighted responses to their fitted values."""
    if solution.centred.n_rows * solution.centred.n_columns <= MAX_KEPT_CELLS:
        basis = orthonormal_rows(solution)
        return lambda responses: responses @ basis.T @ basis
    root_weights = 1.0 if solution.weights is None else np.sqrt(solution.weights)
    return lambda responses: np.array(
        [solution.column_along(solution.rotated(each * root_weights)) for each in responses]
    )
