"""The likelihood's own region for two coefficients, which the ellipse only approximates."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from funcform.analysis.regions.ellipse import Region, choose_terms
from funcform.data.aliases import Floats
from funcform.model.fit import Fit

# The signed roots of the deviance at which each ray is measured: about the 95% and 99.7% regions.
_AIMS = (2.45, 3.4)
_MOST_STRETCH = 30.0
_MANY_ROWS = 5_000
_NOTABLE, _NEARLY_QUADRATIC = 1.15, 0.01


@dataclass(frozen=True)
class _Rays:
    """Along each of some directions from the estimates, in standard errors."""

    roots: Floats
    """The root of the rise in deviance, starting from 0."""
    stretches: Floats
    """How many times as far as the ellipse the likelihood reaches there."""


_MEASURED: WeakKeyDictionary[Fit, dict[tuple[str, str], _Rays]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Contour:
    outline: Floats
    least: float
    most: float
    """Its reach as a multiple of the ellipse's, where that is least and most."""

    @property
    def sentence(self) -> str:
        """Empty where the ellipse is a good guide."""
        if max(self.most, 1 / self.least) < _NOTABLE:
            return ""
        return (
            f"The ellipse is a poor guide here: the likelihood's own contour reaches from "
            f"{self.least:.2f} to {self.most:.2f} times as far. Trust the contour."
        )


def likelihood_contour(fit: Fit, region: Region, n: int = 120) -> Contour:
    """Where the profile deviance has risen as far as the classical `region`'s level allows."""
    from scipy.interpolate import CubicSpline  # Slow to import, and only glm's fits need it.

    known = _MEASURED.setdefault(fit, {})
    if region.terms not in known:
        known[region.terms] = _measure(fit, region)
    rays, radius = known[region.terms], region.radius
    logs = [np.interp(radius, *ray) for ray in zip(rays.roots, np.log(rays.stretches), strict=True)]
    turns = np.linspace(0, 2 * np.pi, len(logs) + 1)
    angles = np.linspace(0, 2 * np.pi, n)
    stretches = np.exp(CubicSpline(turns, [*logs, logs[0]], bc_type="periodic")(angles))
    outline = region.centre + (radius * stretches[:, None] * _circle(angles)) @ region.lower.T
    return Contour(outline, float(stretches.min()), float(stretches.max()))


def _circle(angles: Floats) -> Floats:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _measure(fit: Fit, region: Region) -> _Rays:
    """Each distance is aimed by the one before, and so lands near the level that it is for."""
    places, n_rays = choose_terms(fit, region.terms), 16 if fit.n <= _MANY_ROWS else 8
    roots, stretches = np.zeros((n_rays, len(_AIMS) + 2)), np.ones((n_rays, len(_AIMS) + 2))
    for ray, direction in enumerate(_circle(np.arange(n_rays) * 2 * np.pi / n_rays)):
        if ray >= n_rays // 2 and abs(stretches[: n_rays // 2] - 1).max() < _NEARLY_QUADRATIC:
            # What is left is the cubic term, which changes its sign with the direction.
            opposite = ray - n_rays // 2
            roots[ray], stretches[ray] = roots[opposite], 2 - stretches[opposite]
            continue
        for at, aim in enumerate((0.8 * _AIMS[0], *_AIMS), 1):
            last, stretch = roots[ray, at - 1], stretches[ray, at - 1]
            if at > 1 and abs(stretch - 1) < 0.03:
                # So near a quadratic, the stretch grows in step with the distance.
                roots[ray, at], stretches[ray, at] = aim, 1 + (stretch - 1) * aim / last
                continue
            distance = aim * stretch * (stretch ** (aim / last - 1) if last else 1.0)
            distance = min(distance, _MOST_STRETCH * aim)
            point = region.completed(region.centre + region.lower @ (distance * direction))
            rise = (fit.profile_deviance(places, point) - fit.deviance) / fit.dispersion
            roots[ray, at] = max(np.sqrt(max(rise, 0.0)), distance / _MOST_STRETCH)
            stretches[ray, at] = distance / roots[ray, at]
    order = roots.argsort(axis=1)
    return _Rays(*(np.take_along_axis(each, order, 1) for each in (roots, stretches)))
