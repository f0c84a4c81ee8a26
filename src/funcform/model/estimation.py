"""Maximum likelihood for any family, by iteratively reweighted least squares."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from funcform.cores import ONE_CORE
from funcform.data.aliases import Bools, Floats, Ints
from funcform.data.chunks import by_chunks
from funcform.data.columns import largest_size
from funcform.model.cross_products import total_squares
from funcform.model.family import Family
from funcform.model.least_squares import solve
from funcform.model.problem import Problem
from funcform.model.solution import Solution
from funcform.model.warm_start import approach, sample_rows

MOST_STEPS = 100
# A step that moves no row further than this leaves the next one with nothing but rounding to do.
_SETTLED = 1e-6
# Over many rows, the errors in the last weights average out.
_SETTLED_IN_MANY = 1e-4
_ROUGHLY, _SHORT = 0.1, 1e-4
# For a sample. Under separation every step is at least 1 long.
_AS_A_GUIDE = 0.9
# A fall in deviance, in rows of average weight, that no longer changes any finite estimate.
_FLAT = 1e-9
_CERTAIN, _BEYOND_COUNTING = 1e-7, 30
_MOST_HALVINGS = 30
_TOO_LARGE_TO_SUBTRACT_FROM = 1e6


@dataclass(frozen=True, eq=False)
class Estimation:
    """A solved problem."""

    problem: Problem
    family: Family
    """With its own parameter fitted."""
    solution: Solution
    """The last least-squares step, whose weights and residuals are the working ones."""
    linked: Floats | None = None
    has_converged: bool = True
    separated: Bools | None = None
    """Rows that the model can predict perfectly, by sending some coefficients to infinity."""

    @property
    def is_finite(self) -> bool:
        return self.has_converged and self.separated is None

    @cached_property
    def eta(self) -> Floats:
        """The fitted values on the link's scale, with any offset."""
        return self.problem.y - self.solution.residuals if self.linked is None else self.linked

    @cached_property
    def deviance(self) -> float:
        if self.linked is None:
            return self.solution.rss
        return max(self.family.deviance(self.problem.y, self.linked, self.problem.weights), 0.0)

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
        if problem.offset is not None or not problem.intercept:
            return self.restricted(np.arange(int(problem.intercept)))[0]
        if not np.ptp(problem.y):
            return 0.0
        eta = np.full(n, family.link(np.average(problem.y, weights=problem.weights)))
        return family.deviance(problem.y, eta, problem.weights)

    def restricted(self, free: Ints, fixed: Floats | None = None) -> tuple[float, int]:
        """The least deviance, and the rank, when only some coefficients are `free`, at this θ.

        The rest are 0, or as in `fixed`, whose free ones are then where a short search starts.
        """
        problem, start = replace(self.problem, family=self.family), None
        settled = _SETTLED if fixed is None else _ROUGHLY
        if fixed is not None:
            start, held = problem.eta_at(fixed), fixed.copy()
            held[free] = 0.0
            problem = replace(problem, offset=problem.eta_at(held) if len(free) else start)
        if not len(free):
            eta = np.zeros(len(problem.y)) if problem.offset is None else problem.offset
            return self.family.deviance(problem.y, eta, problem.weights), 0
        found = estimate(problem.select(free), start, refit_family=False, settled=settled)
        return found.deviance, found.solution.rank

    def influence(self) -> dict[str, Floats]:
        """R's `fitted`, `residuals`, `rstandard`, `hatvalues` and `cooks.distance`."""
        sizes = None if self.family.is_gaussian else self.residuals
        found = {"fitted": self.means, "residual": self.residuals} | self.solution.influence(sizes)
        return found | (
            {"robust_weight": robust.weights} if (robust := self.solution.robust) else {}
        )


@ONE_CORE
def estimate(
    problem: Problem,
    start: Floats | None = None,
    refit_family: bool = True,
    settled: float = _SETTLED,
) -> Estimation:
    """Newton's method, from an `eta` if one is at hand. A step that does worse is halved."""
    family, y, weights = problem.family, problem.y, problem.weights
    if family.is_gaussian:
        solution = problem.least_squares(y, weights)
        return Estimation(problem, family, solution)
    if start is None and (picked := sample_rows(problem)) is not None:
        sample = estimate(problem.take(picked), None, refit_family, _AS_A_GUIDE)
        if sample.is_finite:
            settled = max(settled, _SETTLED_IN_MANY)
            start, family = approach(problem, sample.solution, sample.family, refit_family, settled)
    eta = family.start(y, weights) if start is None else start
    flat = _FLAT * (1.0 if weights is None else weights.mean())
    # An infinite deviance is one that has not been needed yet.
    stepping, deviance, has_converged, separation = problem, np.inf, False, None
    coef = None
    for _ in range(MOST_STEPS):
        # R's errors come from the expected information. Steps by it can crawl, unless very near.
        is_observed = coef is not None
        solution, step = _scoring_step(stepping, family, eta, coef, is_observed)
        reach = largest_size(step)
        fall = np.inf if coef is None else solution.effects @ solution.effects
        if coef is not None and np.isinf(deviance) and reach > _SHORT:
            deviance = family.deviance(y, eta, weights)
        share, eta, deviance = _descend(problem, family, eta, step, reach, deviance)
        coef = solution.coef if coef is None else coef + share * solution.coef
        if solution.rank == len(coef):
            # Columns that were distinct stay so, however small separation makes some weights.
            stepping = replace(stepping, rounding=None)
        before = family
        if refit_family:
            family = family.refitted(y, eta, weights, solution.df_residual)
        if family != before:
            deviance = np.inf
        is_still = reach < settled or (reach < 0.1 and fall < flat * 1e-3)
        # Under separation the steps stay long, until the weights are too small to count.
        if (reach > 0.1 and fall < flat) or (is_still and largest_size(eta) > _BEYOND_COUNTING):
            separation = _separation(problem, family, eta, solution)
        if has_converged := bool(
            separation or (is_still and _is_near(family, before, eta, settled))
        ):
            break
    assert coef is not None
    if is_observed and not family.is_canonical:
        solution = _scoring_step(stepping, family, eta, coef, observed=False)[0]
    rows, unbounded = separation or (None, None)
    solution = replace(solution, coef=coef, dispersion=family.known_dispersion, unbounded=unbounded)
    return Estimation(problem, family, solution, eta, has_converged, rows)


def _scoring_step(
    problem: Problem, family: Family, eta: Floats, coef: Floats | None, observed: bool
) -> tuple[Solution, Floats]:
    """The working fit and the change in `eta`. Given `coef`, the fit is of the change alone."""
    linearised = partial(family.linearised, observed=observed)
    residuals, weights = by_chunks(linearised, problem.y, eta, problem.weights)
    if coef is None:
        solution = problem.least_squares(eta + residuals, weights)
    else:
        matrix = problem.matrix
        solution = solve(matrix, residuals, weights, problem.intercept, problem.rounding, False)
    if largest_size(residuals) < _TOO_LARGE_TO_SUBTRACT_FROM:
        return solution, np.subtract(residuals, solution.residuals, out=residuals)
    if coef is None:
        return solution, problem.eta_at(solution.coef) - eta
    return solution, problem.matrix.times(solution.coef)


def _is_near(family: Family, before: Family, eta: Floats, tolerance: float) -> bool:
    """Whether refitting the family left the working weights as they were."""
    if family == before:
        return True
    top = family.inverse(eta.max(keepdims=True))
    return bool(np.isclose(family.variance(top), before.variance(top), tolerance, 0).all())


def _descend(
    problem: Problem, family: Family, eta: Floats, step: Floats, reach: float, before: float
) -> tuple[float, Floats, float]:
    """The share of the step that is taken, with the `eta` and deviance that it leads to."""
    for share in 0.5 ** np.arange(_MOST_HALVINGS):
        moved = eta + (step if share == 1 else share * step)
        # A short step cannot overshoot, though rounding may make it seem to.
        if share * reach < _SHORT:
            return share, moved, np.inf
        if (deviance := family.deviance(problem.y, moved, problem.weights)) <= before:
            break
    return share, moved, deviance


def _separation(
    problem: Problem, family: Family, eta: Floats, solution: Solution
) -> tuple[Bools, Floats] | None:
    """The rows fitted with certainty, and the directions that only they inform, if any."""
    certain = np.isin(problem.y, family.limits) & (
        np.abs(problem.y - family.inverse(eta)) < _CERTAIN
    )
    if not certain.any():
        return None
    if certain.all():
        return certain, solution.root
    rest = problem.take(~certain)
    uncertain = rest.least_squares(rest.y, rest.weights)
    if uncertain.rank >= solution.rank:
        return None
    directions = uncertain.null_space()[:, ~solution.is_redundant[uncertain.is_redundant]]
    sizes = np.linalg.norm(uncertain.triangle, axis=0)[:, None]
    directions[np.abs(directions) * sizes < 1e-9 * (np.abs(directions) * sizes).max(axis=0)] = 0.0
    # Each is made as long as the fit's own standard error along it, which the last weights set.
    lengths = np.linalg.norm(solution.triangle @ directions, axis=0)
    return certain & uncertain.undetermined(problem.matrix), directions / lengths
