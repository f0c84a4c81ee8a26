"""The joint confidence region of two coefficients."""

import itertools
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
from funcform.text import percent, spoken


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
        if fit.rank < 2:
            raise FuncformError(
                " ".join([f"{fit.formula} has fewer than two coefficients.", *fit.problems])
                + " A region needs two: add a term."
            )
        terms = [names[place] for place in np.flatnonzero(~fit.is_redundant)[:2]]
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
        gap = np.arctan2(self.lower[1, 1], self.lower[1, 0])
        return self.centre + self.radius * self.std_errors * _unit_outline(gap, n)

    def _standardised(self, points: Floats) -> Floats:
        offsets = np.asarray(points, dtype=float) - self.centre
        first = offsets[..., 0] / self.lower[0, 0]
        return np.stack(
            [first, (offsets[..., 1] - self.lower[1, 0] * first) / self.lower[1, 1]], -1
        )

    def holds(self, point: Floats) -> bool:
        return bool(np.linalg.norm(self._standardised(point)) <= self.radius * (1 + 1e-9))

    def example_point(self, along: int = 1) -> Floats:
        """A point inside the region: one coefficient raised, the other at its best given that."""
        direction = self.lower @ self.lower[along] / self.std_errors[along]
        return self.centre + 0.5 * self.radius * direction

    def name_values(self, point: Floats) -> str:
        return ", ".join(
            f"{term} = {self._show(point[axis], axis)}" for axis, term in enumerate(self.terms)
        )

    def locate(self, point: Floats) -> str:
        """Say where a point is."""
        where = "inside" if self.holds(point) else "outside"
        return f"The point is {where} the {percent(self.level)} region: {self.name_values(point)}."

    def compare_intervals(self) -> str:
        """Say how the region differs from the box of the single intervals."""
        single, joint = (
            " to ".join(self._show(end, 1) for end in box[:, 1])
            for box in (self.intervals, self.box(self.radius))
        )
        corners = itertools.product(*self.intervals.T)
        ending = (
            ". It holds every pair that the two intervals allow."
            if all(self.holds(np.array(corner)) for corner in corners)
            else "; yet it leaves out pairs that each interval would allow."
        )
        return (
            f"Alone, the interval for {self.terms[1]} is {single}. The ellipse spans {joint}, "
            f"because it must hold both coefficients at once{ending}"
        )

    def _show(self, value: float, axis: int) -> str:
        """A coefficient's value, to two significant digits of its standard error."""
        decimals = 1 - int(np.floor(np.log10(self.std_errors[axis])))
        return spoken(value, decimals=max(decimals, 0) if decimals < 9 else None)

    def completed(self, points: Floats) -> Floats:
        """All the coefficients, with the others at their best values given the pair."""
        return self.coef + self._standardised(points) @ self.followers

    def density_surface(self, reach: float = 3.0, n: int = 41) -> tuple[Floats, Floats, Floats]:
        """The estimates' normal density: both coordinates, then the heights.

        The mesh follows the contours, since a square one makes a narrow ridge jagged.
        """
        radii = np.linspace(0, reach, n // 2)[:, None, None]
        mesh = self.centre + radii * (self.outline(n) - self.centre) / self.radius
        squared = np.square(self._standardised(mesh)).sum(axis=-1)
        heights = np.exp(-squared / 2) / (2 * np.pi * self.lower.diagonal().prod())
        return mesh[..., 0], mesh[..., 1], heights


def find_region(
    fit: Fit, terms: Sequence[str] | None, level: float, covariance: Covariance
) -> Region:
    """The region of a pair of coefficients, refused where it has no area."""
    first, second = places = list(choose_terms(fit, terms))
    if fit.is_exact:
        raise FuncformError(f"there is no confidence region to draw. {fit.problems[-1]}")
    if np.isnan(covariance.std_errors[places]).any():
        reason = covariance.unseen_note or fit.problems[-1]
        raise FuncformError(f"there is no confidence region to draw. {reason}")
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
    coef, followers = fit.estimates, (covariance.root @ (axes * signs)).T
    return Region(names, level, covariance, coef, coef[places], upper.T * signs, followers)


def density_contours(correlation: float, reach: float, n: int = 28) -> tuple[Floats, Floats]:
    """Rings of equal density, in standard errors from `reach` inwards, and each one's height.

    The heights are shares of the peak.
    """
    heights = np.linspace(np.exp(-(reach**2) / 4), 0.998, n) ** 2
    ring = _unit_outline(np.arccos(correlation), 41)[:-1]
    return np.sqrt(-2 * np.log(heights))[:, None, None] * ring, heights


def _unit_outline(gap: float, n: int) -> Floats:
    """The ellipse of two standardised estimates whose correlation is cos(gap)."""
    return np.cos(np.linspace(0, 2 * np.pi, n)[:, None] + [gap / 2, -gap / 2])
