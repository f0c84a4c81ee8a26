"""Maximum likelihood for any family, by iteratively reweighted least squares."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from funcform.data.aliases import Bools, Floats, Ints
from funcform.formula.matrix import Matrix, ones
from funcform.model.cross_products import total_squares
from funcform.model.family import Family
from funcform.model.least_squares import solve
from funcform.model.solution import Solution

MOST_STEPS = 100
# A step that moves no row further than this leaves the next one with nothing but rounding to do.
_SETTLED = 1e-6
# A fall in deviance, in rows of average weight, that no longer changes any finite estimate.
_FLAT = 1e-9
_CERTAIN = 1e-7
_MOST_HALVINGS = 30


@dataclass(frozen=True, eq=False)
class Problem:
    """A design, a response and a family, as arrays."""

    matrix: Matrix
    y: Floats
    weights: Floats | None
    offset: Floats | None
    family: Family
    intercept: bool = True
    rounding: Callable[[], Floats] | None = None

    def take(self, rows: Ints | Bools) -> "Problem":
        weights, offset = (a if a is None else a[rows] for a in (self.weights, self.offset))
        matrix = self.matrix.take(rows)
        return replace(self, matrix=matrix, y=self.y[rows], weights=weights, offset=offset)

    def less_offset(self, eta: Floats) -> Floats:
        return eta if self.offset is None else eta - self.offset

    def eta_at(self, coefficients: Floats) -> Floats:
        product = self.matrix.times(coefficients)
        return product if self.offset is None else product + self.offset

    def least_squares(self, response: Floats, weights: Floats | None) -> Solution:
        return solve(
            self.matrix, self.less_offset(response), weights, self.intercept, self.rounding
        )


@dataclass(frozen=True, eq=False)
class Estimation:
    """A solved problem."""

    problem: Problem
    family: Family
    """With its own parameter fitted."""
    solution: Solution
    """The last least-squares step, whose weights and residuals are the working ones."""
    deviance: float
    linked: Floats | None = None
    has_converged: bool = True
    separated: Bools | None = None
    """Rows that the model can predict perfectly, by sending some coefficients to infinity."""

    @cached_property
    def eta(self) -> Floats:
        """The fitted values on the link's scale, with any offset."""
        return self.problem.y - self.solution.residuals if self.linked is None else self.linked

    @cached_property
    def means(self) -> Floats:
        return self.family.inverse(self.eta)

    @cached_property
    def working_y(self) -> Floats:
        """The response, less any offset, of which the coefficients are the least-squares fit."""
        response = self.problem.y if self.linked is None else self.linked + self.solution.residuals
        return self.problem.less_offset(response)

    @cached_property
    def residuals(self) -> Floats:
        """R's `residuals`: those of the deviance, unless the family is Gaussian."""
        if self.family.is_gaussian:
            return self.solution.residuals
        return self.family.deviance_residuals(self.problem.y, self.eta, self.problem.weights)

    @cached_property
    def null_deviance(self) -> float:
        """With no terms, but any intercept and offset, and at this fit's θ."""
        problem, family, n = self.problem, self.family, len(self.problem.y)
        if family.is_gaussian:
            return total_squares(self.working_y, problem.weights, problem.intercept)
        eta = np.zeros(n) if problem.offset is None else problem.offset
        if problem.intercept and problem.offset is not None:
            bare = replace(problem, matrix=Matrix(n, 1, {0: ones(n)}), family=family, rounding=None)
            return estimate(bare, refit_family=False).deviance
        if problem.intercept:
            if not np.ptp(problem.y):
                return 0.0
            eta += family.link(np.average(problem.y, weights=problem.weights))
        return family.deviance(problem.y, eta, problem.weights)

    def influence(self) -> dict[str, Floats]:
        """R's `fitted`, `residuals`, `rstandard`, `hatvalues` and `cooks.distance`."""
        sizes = None if self.family.is_gaussian else self.residuals
        return {"fitted": self.means, "residual": self.residuals} | self.solution.influence(sizes)


def estimate(
    problem: Problem, start: Floats | None = None, refit_family: bool = True
) -> Estimation:
    """Fisher scoring, from an `eta` if one is at hand. A step that does worse is halved."""
    family, y, weights = problem.family, problem.y, problem.weights
    if family.is_gaussian:
        solution = problem.least_squares(y, weights)
        return Estimation(problem, family, solution, solution.rss)
    eta = family.start(y, weights) if start is None else start
    flat = _FLAT * (1.0 if weights is None else weights.mean())
    deviance, has_converged, separation = np.inf, False, None
    for _ in range(MOST_STEPS):
        response, working_weights = family.working(y, eta, weights)
        solution = problem.least_squares(response, working_weights)
        step = problem.eta_at(solution.coef) - eta
        reach, fall = np.abs(step).max(), working_weights @ np.square(step)
        eta, deviance = _descend(problem, family, eta, step, deviance)
        before = family
        if refit_family:
            family = family.refitted(y, eta, weights, solution.df_residual)
        if family != before:
            deviance = family.deviance(y, eta, weights)
        if reach > 0.1 and fall < flat:
            separation = _separation(problem, family, eta, solution)
        is_still = reach < _SETTLED or (reach < 0.1 and fall < flat * 1e-3)
        if has_converged := bool(separation or (is_still and _is_near(family, before, eta))):
            break
    rows, unbounded = separation or (None, None)
    solution = replace(solution, dispersion=family.known_dispersion, unbounded=unbounded)
    return Estimation(problem, family, solution, max(deviance, 0.0), eta, has_converged, rows)


def _is_near(family: Family, before: Family, eta: Floats) -> bool:
    """Whether refitting the family left the working weights as they were."""
    top = family.inverse(eta.max(keepdims=True))
    return bool(np.isclose(family.variance(top), before.variance(top), _SETTLED, 0).all())


def _descend(
    problem: Problem, family: Family, eta: Floats, step: Floats, before: float
) -> tuple[Floats, float]:
    for _ in range(_MOST_HALVINGS):
        moved = eta + step
        deviance = family.deviance(problem.y, moved, problem.weights)
        # A short step cannot overshoot, though rounding may make it seem to.
        if deviance <= before or np.abs(step).max() < 1e-4:
            break
        step = step / 2
    return moved, deviance


def _separation(
    problem: Problem, family: Family, eta: Floats, solution: Solution
) -> tuple[Bools, Floats] | None:
    """The rows fitted with certainty, and the directions that only they inform, if any."""
    certain = np.isin(problem.y, family.limits) & (
        np.abs(problem.y - family.inverse(eta)) < _CERTAIN
    )
    if certain.all():
        return certain, solution.root
    rest = problem.take(~certain)
    doubtful = rest.least_squares(rest.y, rest.weights)
    if doubtful.rank >= solution.rank:
        return None
    directions = doubtful.null_space()[:, ~solution.is_redundant[doubtful.is_redundant]]
    sizes = np.linalg.norm(doubtful.triangle, axis=0)[:, None]
    directions[np.abs(directions) * sizes < 1e-9 * (np.abs(directions) * sizes).max(axis=0)] = 0.0
    # Each is made as long as the fit's own doubt along it, which the last weights set.
    lengths = np.linalg.norm(solution.triangle @ directions, axis=0)
    return certain & doubtful.undetermined(problem.matrix), directions / lengths
