"""The mean in original units: Duan's (1983) smearing, by residuals scaled to each row's spread."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Floats, Ints
from funcform.data.tables import spread_rows
from funcform.formula.matrix import sums_by
from funcform.formula.transforms import Transform
from funcform.model.cross_products import weighted
from funcform.model.spread import Spread, fit_spread

SPREAD_ROWS = 20_000
_POINTS = 24
_BINS = 4096
_SPREADS_TRIED = 33


@dataclass(frozen=True, eq=False)
class Smearing:
    """A fit's residuals, as a spread for each row times one distribution."""

    transform: Transform
    residuals: Floats
    weights: Floats | None
    spread: Spread
    spreads: Floats | None
    """Each residual's, or None if there is one spread for all."""

    @staticmethod
    def of(
        transform: Transform, residuals: Floats, weights: Floats | None, sources: Mapping[Any, Any]
    ) -> "Smearing":
        """`sources` come from `spread_sources`."""
        rows = spread_rows(len(residuals), SPREAD_ROWS)
        spread = fit_spread(residuals[rows], {name: each[rows] for name, each in sources.items()})
        return Smearing(transform, residuals, weights, spread, spread.at(sources))

    def without(self, rows: Ints, residuals: Floats) -> "Smearing":
        """By a refit's residuals, less those of some rows."""
        weights, spreads = (
            a if a is None else np.delete(a, rows) for a in (self.weights, self.spreads)
        )
        return replace(self, residuals=np.delete(residuals, rows), weights=weights, spreads=spreads)

    def means(self, centres: Floats, spreads: Floats | None) -> Floats:
        """The undone transform, averaged over every residual as each row's spread scales it."""
        undo, unit = self.transform.inverse, self.transform.log_unit
        standard, weights = self.residuals, self.weights
        if self.spreads is not None:
            # Weights that only restate the spread leave the standardised residuals equal.
            standard = standard / self.spreads
            weights = None if weights is None else weights * np.square(self.spreads)
        elif unit:
            return undo(centres) * np.average(np.exp(standard * unit), weights=weights)
        # A wild row from a quiet part of the table must not be stretched past any that was seen.
        limits = self.residuals.min(), self.residuals.max()
        points, shares = _binned(standard, weights)
        if unit and spreads is not None:
            tried = np.linspace(spreads.min(), spreads.max(), _SPREADS_TRIED)
            factors = np.exp(np.outer(tried, points).clip(*limits) * unit) @ shares
            return undo(centres) * np.exp(np.interp(spreads, tried, np.log(factors)))
        mean = np.zeros(np.shape(centres))
        for point, share in zip(*_gauss_rule(points, shares), strict=True):
            mean += share * undo(
                centres + (point if spreads is None else (point * spreads).clip(*limits))
            )
        return mean


def spread_sources(
    fitted: Floats, values: Mapping[Any, Any], weights: Floats | None
) -> dict[Any, Any]:
    """What a spread may follow: the fit, any weights, each factor, and each number or curve."""
    # In single precision, no knot can fall between values that differ by rounding alone.
    sources: dict[Any, Any] = {"fitted": fitted.astype(np.float32)}
    if weights is not None:
        sources["weight"] = np.fmax(weights, 1e-300) ** -0.5
    return sources | {
        variable: each.codes if isinstance(each, pd.Categorical) else np.atleast_2d(each)[0]
        for variable, each in values.items()
    }


def _binned(values: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The means of narrow bins, which stand for many values to about seven digits, and shares."""
    if len(values) > _BINS and (span := values.max() - (low := values.min())):
        bins = ((values - low) * (_BINS / span)).astype(np.intp)
        totals, sums = (
            sums_by(bins, each, _BINS + 1) for each in (weights, weighted(values, weights))
        )
        values, weights = sums[totals > 0] / totals[totals > 0], totals[totals > 0]
    totals = np.ones(len(values)) if weights is None else weights
    return values, totals / totals.sum()


def _gauss_rule(values: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """A few weighted points with the same first 47 moments as the values, by Lanczos' method."""
    if len(values) <= 4 * _POINTS:
        return values, shares
    previous, current = np.zeros(len(values)), np.sqrt(shares)
    diagonal, beside = [], [0.0]
    negligible = 1e-12 * np.abs(values).max()
    for _ in range(_POINTS):
        following = values * current - beside[-1] * previous
        diagonal.append(following @ current)
        following -= diagonal[-1] * current
        beside.append(float(np.linalg.norm(following)))
        if beside[-1] <= negligible:
            break
        previous, current = current, following / beside[-1]
    points, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(beside[1:-1], -1))
    return points, vectors[0] ** 2
