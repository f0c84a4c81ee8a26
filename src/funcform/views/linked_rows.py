"""What a view of yes and no, or of counts, shows: binned rows and smooths that stay in range."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from funcform.analysis.smoothing.curves import Curve
from funcform.analysis.smoothing.local_scoring import ScoredGroups
from funcform.data.aliases import Bools, Floats, Ints
from funcform.data.tables import spread_rows
from funcform.errors import FuncformError
from funcform.formula.matrix import Dummies, Matrix
from funcform.model.estimation import estimate
from funcform.model.family import BINOMIAL, Family
from funcform.model.fit import Fit
from funcform.model.problem import Problem
from funcform.text import percent
from funcform.views.allowances import with_allowances
from funcform.views.binned import Binned, Bins, bin_codes
from funcform.views.density import Cloud, DrawnRows, Range, finite_range
from funcform.views.relationship import Group, PlacedRows, Relationship
from funcform.views.response_axis import linked_measure
from funcform.views.shapes import drawn_shape, linked_heights
from funcform.views.view import View
from funcform.views.workspace import Workspace

MOST_LEVELS_WITH_BARS = 4
# With more rows the chart does not wait for the fit, and its line comes from the smoother's bins.
_MOST_ROWS_FITTED = 150_000
_ROWS_FOR_THE_SCATTER = 10_000


def place_rows(space: Workspace, view: View) -> PlacedRows:
    return (PlacedRows if space.response(view).family.is_gaussian else LinkedRows)(space, view)


def relate(space: Workspace, view: View) -> Relationship:
    """Compute a view. Every row that is not drawn is counted in the notes."""
    found = place_rows(space, view).smoothed(view.method, view.span)
    return replace(with_allowances(found, space, view), shape=drawn_shape(space, view))


class LinkedRows(PlacedRows):
    """Plain counts show as rows. Everything else shows as bins, allowing for any adjustment."""

    def _summarise(self, space: Workspace, view: View) -> None:
        self._response = response = space.response(view)
        self._view, self._family = view, response.family
        self._fit: Fit | None = None
        scale = 1.0
        if view.adjust or self._n_rows <= _MOST_ROWS_FITTED:
            with suppress(FuncformError):
                self._fit = fit = space.fit(view)
                self._family, scale = fit.fitted_family, fit.dispersion
        elif self._family.n_extra or not self._family.known_dispersion:
            self._family, scale = self._rough_scatter()
        self._removed = space.adjustment(view).removed if view.adjust else None
        self._is_binned = bool(response.family == BINOMIAL or view.adjust or view.scale == "model")
        self._space, levels = space, self._levels
        if levels and not view.by:
            self._means = self._level_means(len(levels.names))
            return
        sorted_rows, to_axis = space.sorted_rows(view), view.x_power.to_axis
        samples = sorted_rows.samples(self._masked(self._all[1]), to_axis)
        offsets: list[Floats | None] = [None] * len(samples)
        if self._removed is not None:
            offsets = [each.y for each in sorted_rows.samples(self._masked(self._removed), to_axis)]
        self._pooled = ScoredGroups(samples, offsets, self._family, scale if scale > 0 else 1.0)

    def _rough_scatter(self) -> tuple[Family, float]:
        """θ or the dispersion from some of the rows, which is enough for the width of a band."""
        rows = np.flatnonzero(self._shown)
        rows = rows[spread_rows(len(rows), _ROWS_FOR_THE_SCATTER)]
        (x, y), n_levels = self._all, len(self._levels.names) if self._levels else 1
        codes = self._levels.codes[rows] if self._levels else np.zeros(len(rows), np.intp)
        by_level = Dummies(codes, np.arange(1, n_levels + 1))
        matrix = Matrix(len(rows), n_levels + 1, {0: x[rows] - x[rows[0]]}, (by_level,))
        weights = None if self._weights is None else self._weights[rows]
        found = estimate(Problem(matrix, y[rows], weights, None, self._family, False), settled=0.3)
        return found.family, found.solution.variance

    def _described(self, space: Workspace, view: View, notes: list[str]) -> Relationship:
        found = super()._described(space, view, notes)
        y = linked_measure(self._response, view.scale, is_adjusted=bool(view.adjust))
        notes = [self._response.sentence, *notes]
        if not self._is_binned:
            return replace(found, y=y, notes=tuple(notes))
        binned, n_levels = None, len(self._levels.names) if self._levels else 0
        if view.points and not n_levels:
            binned = self._bins(self._rows, 20)
        what = "shares of yes" if self._family == BINOMIAL else "means"
        if n_levels and not view.by:
            notes.append(f"Bars are the levels' {what}, with {percent(0.95)} intervals.")
        elif view.points:
            bars = f", with {percent(0.95)} intervals" if n_levels <= MOST_LEVELS_WITH_BARS else ""
            notes.append(f"Points are {what} in bins of rows{bars}.")
        nowhere = np.empty(0), np.empty(0)
        return replace(found, y=y, binned=binned, left_out=nowhere, notes=tuple(notes))

    def _cloud(self) -> Cloud | None:
        return None if self._is_binned else super()._cloud()

    def _straight_fit(self, ends: Range) -> tuple[Floats, Floats] | None:
        x = np.linspace(*ends, 80)
        if self._view.shape is not None:
            return None
        if self._fit is not None:
            return x, linked_heights(self._space, self._view, self._view.x_power.from_axis(x))
        eta = self._pooled.line(x) if isinstance(self._pooled, ScoredGroups) else None
        return None if eta is None else (x, self._place(eta))

    def smoothed(self, method: str, span: float | None) -> Relationship:
        found = super().smoothed(method, span)
        if not self._is_binned:
            return found
        binned = [each.values for each in (found.binned, *(g.binned for g in found.groups)) if each]
        means = [*(values[0] for values in binned), *(group.curve.fit for group in found.groups)]
        bounds = [*binned, *(v for g in found.groups for v in (g.curve.lower, g.curve.upper))]
        return replace(found, y_range=self._reach(means, bounds), is_binned=True)

    def _reach(self, means: list[Floats], bounds: list[Floats]) -> Range:
        """Room for every mean, and for intervals as far as they leave the means legible."""
        means, bounds = ([v[np.isfinite(v)] for v in each] for each in (means, bounds))
        if not any(map(len, means)):
            return (-3.0, 3.0) if self._view.scale == "model" else (0.0, 1.0)
        (low, high), (least, most) = finite_range(*means), finite_range(*means, *bounds)
        room = max(0.5 * (high - low), 1.0 if self._view.scale == "model" else 0.3 * high)
        return max(least, low - room), min(most, high + room)

    def drawn(self, found: Relationship) -> DrawnRows:
        nowhere = np.broadcast_to(np.nan, len(self._shown))
        return DrawnRows(nowhere, nowhere) if self._is_binned else super().drawn(found)

    def _group(self, code: int, curve: Curve) -> Group:
        fit, lower, upper = map(self._place, (curve.fit, curve.lower, curve.upper))
        curve = replace(curve, fit=fit, lower=lower, upper=upper)
        if not self._is_binned:
            return super()._group(code, curve)
        levels, binned = self._levels, None
        if levels and self._view.by and curve.n_rows and (self._view.points or not len(curve.x)):
            binned = self._bins(np.flatnonzero(self._shown & (levels.codes == code)), 8)
            if len(levels.names) > MOST_LEVELS_WITH_BARS and len(curve.x):
                binned = binned.placed(binned.values[[0, 0, 0]])
        name = levels.names[code] if levels else ""
        return Group(name, curve.n_rows / self._n_rows, curve, None, binned)

    def _place(self, eta: Floats) -> Floats:
        return eta if self._view.scale == "model" else self._family.inverse(eta)

    def _bins(self, rows: Bools | Ints | slice, most: int) -> Binned:
        x = self._all[0][rows]
        binned = self._linked_bins(rows, x, bin_codes(x, most))
        return binned.placed(self._place(binned.values))

    def _linked_bins(self, rows: Bools | Ints | slice, x: Floats, codes: Ints) -> Binned:
        """Adjusted, each bin is as far from the view's own terms as it is from the whole fit."""
        family, y = self._family, self._all[1][rows]
        bins = Bins(codes, None if self._weights is None else self._weights[rows])
        fitted, shift = None, np.zeros(1)
        if self._fit is not None and self._removed is not None:
            eta = self._fit.eta[np.cumsum(self._fit.used)[rows] - 1]
            fitted, own = family.inverse(eta), family.inverse(eta - self._removed[rows])
            means = np.array([bins.means(each) for each in (own, fitted)])
            shift = np.subtract(*family.link(means.clip(1e-12, family.limits[1] - 1e-12)))
        binned = bins.binned(x, y, family, fitted=fitted)
        return binned.placed(family.link(binned.values) + shift)

    def _level_means(self, n_levels: int) -> tuple[Curve, ...]:
        """Each level as a short flat curve, on the link's scale."""
        assert self._levels is not None
        codes = self._levels.codes[self._rows].astype(np.intp)
        counts = np.bincount(codes, minlength=n_levels)
        values = np.full((3, n_levels), np.nan)
        values[:, counts > 0] = self._linked_bins(self._rows, self._x, codes).values
        # A level of one outcome has no place on the link's scale, and is drawn far down it.
        low, high = finite_range(values[np.isfinite(values)], np.zeros(1))
        if self._view.scale == "model":
            values = values.clip(low - 1, high + 1)
        curves = []
        for code, count in enumerate(counts.tolist()):
            x = code + np.array([-0.4, 0.4] if count else [])
            fit, lower, upper = np.outer(values[:, code], np.ones(len(x)))
            curves.append(Curve(x, fit, lower, upper, count, ""))
        return tuple(curves)
