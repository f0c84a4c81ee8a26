"""The joint confidence region of two coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Floats
from funcform.errors import FuncformError, did_you_mean
from funcform.model.covariance import Covariance
from funcform.model.fit import Fit
from funcform.model.inference import t_quantile


def confidence_ellipse(
    fit: Fit,
    terms: Sequence[str] | None = None,
    level: float = 0.95,
    n: int = 50,
    vcov: Any = None,
    cluster: str | None = None,
) -> pd.DataFrame:
    """`n` points around the joint region of two coefficients, by default the first two.

    >>> from funcform import datasets, lm
    >>> ellipse = confidence_ellipse(lm("dist ~ speed", datasets.cars()))
    >>> ellipse.speed.agg(["min", "max"]).round(2).tolist()
    [2.88, 4.98]
    """
    region = find_region(fit, terms, level, fit.warned_covariance(vcov, cluster))
    return pd.DataFrame(region.outline(n), columns=list(region.terms))


def choose_terms(fit: Fit, terms: Sequence[str] | None) -> tuple[int, int]:
    """The places of a pair of coefficients, by default the first two that were estimated."""
    names = fit.design.names
    if terms is None:
        if fit.solution.rank < 2:
            raise FuncformError(
                " ".join([f"{fit.formula} has fewer than two coefficients.", *fit.problems])
                + " A region needs two: add a term."
            )
        terms = [names[place] for place in fit.solution.kept[:2]]
    if isinstance(terms, str) or len(terms) != 2 or terms[0] == terms[1]:
        raise FuncformError(f"terms must name two different coefficients, not {terms!r}.")
    for term in terms:
        if term not in names:
            raise FuncformError(f"no coefficient named {term!r}. {did_you_mean(term, names)}")
        if fit.is_redundant[names.index(term)]:
            raise FuncformError(f"{term} is redundant and has no estimate. Choose another term.")
    return names.index(terms[0]), names.index(terms[1])


@dataclass(frozen=True, eq=False)
class Region:
    """An ellipse around two estimates. Points are arrays whose last axis has length 2."""

    terms: tuple[str, str]
    level: float
    covariance: Covariance
    coef: Floats
    centre: Floats
    lower: Floats
    """The triangular root of the pair's covariance: it maps a circle onto the ellipse."""
    followers: Floats
    """How every coefficient moves as a point moves along that circle's two axes."""

    @property
    def std_errors(self) -> Floats:
        return np.linalg.norm(self.lower, axis=1)

    @property
    def correlation(self) -> float:
        return float(self.lower[1, 0] / self.std_errors[1])

    @property
    def radius(self) -> float:
        return self.covariance.joint_radius(self.level, 2)

    @property
    def intervals(self) -> Floats:
        """Each coefficient's own interval: a row of lower ends and a row of upper ones."""
        return self.box(t_quantile(self.level, self.covariance.df))

    def box(self, reach: float) -> Floats:
        """The corners at `reach` standard errors below and above the estimates."""
        return self.centre + np.outer([-reach, reach], self.std_errors)

    def outline(self, n: int = 50) -> Floats:
        """Points around the edge, placed as R's `ellipse` places them: the last is the first."""
        if not isinstance(n, int | np.integer) or not 3 <= n <= 1_000_000:
            raise FuncformError(f"n must be a whole number from 3 to 1,000,000, not {n!r}.")
        half_gap = np.arctan2(self.lower[1, 1], self.lower[1, 0]) / 2
        angles = np.linspace(0, 2 * np.pi, n)[:, None] + [half_gap, -half_gap]
        return self.centre + self.radius * self.std_errors * np.cos(angles)

    def _standardised(self, points: Floats) -> Floats:
        offsets = np.asarray(points, dtype=float) - self.centre
        first = offsets[..., 0] / self.lower[0, 0]
        return np.stack([first, (offsets[..., 1] - self.lower[1, 0] * first) / self.lower[1, 1]], -1)

    def holds(self, point: Floats) -> bool:
        return bool(np.linalg.norm(self._standardised(point)) <= self.radius * (1 + 1e-9))

    def completed(self, points: Floats) -> Floats:
        """All the coefficients, with the others at their best values given the pair."""
        return self.coef + self._standardised(points) @ self.followers

    def density_surface(self, n: int = 50, reach: float = 3.0) -> tuple[Floats, Floats, Floats]:
        """The estimates' normal density on an n by n grid: both coordinates, then the heights."""
        grid = np.stack(np.meshgrid(*np.linspace(*self.box(reach), n).T), axis=-1)
        squared = np.square(self._standardised(grid)).sum(axis=-1)
        heights = np.exp(-squared / 2) / (2 * np.pi * self.lower.diagonal().prod())
        return grid[..., 0], grid[..., 1], heights


def find_region(
    fit: Fit, terms: Sequence[str] | None, level: float, covariance: Covariance
) -> Region:
    """The region of a pair of coefficients, refused where it has no area."""
    first, second = places = list(choose_terms(fit, terms))
    if not fit.solution.rss:
        raise FuncformError(f"there is no confidence region to draw. {fit.problems[-1]}")
    covariance.joint_radius(level, 2)
    names = fit.design.names[first], fit.design.names[second]
    # QR of the root keeps the digits that forming the covariance would lose when ρ is near ±1.
    axes, upper = np.linalg.qr(covariance.root[places].T)
    signs = np.sign(upper.diagonal())
    if not signs.all():
        raise FuncformError(
            f"with {covariance.label} errors, the region of {names[0]} and {names[1]} is flat. "
            "Choose other terms or other errors."
        )
    coef, followers = fit.solution.coef, (covariance.root @ (axes * signs)).T
    return Region(names, level, covariance, coef, coef[places], upper.T * signs, followers)
