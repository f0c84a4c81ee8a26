"""What a view of one column against another shows: points, smooths and the straight fit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from funcform.analysis.smoothing.curves import Curve, PooledGroups
from funcform.analysis.smoothing.local_scoring import ScoredGroups
from funcform.analysis.smoothing.spans import USUAL_SPAN
from funcform.data.aliases import Bools, Floats, Ints
from funcform.errors import FuncformError
from funcform.formula.matrix import Matrix, ones
from funcform.formula.parsing import term_text
from funcform.formula.powers import IDENTITY
from funcform.model.inference import t_quantile
from funcform.model.least_squares import solve
from funcform.text import counted, listing
from funcform.views.binned import Binned
from funcform.views.density import MOST_DOTS, Cloud, DrawnRows, Range, count_points, finite_range
from funcform.views.measures import Measure
from funcform.views.shapes import DrawnShape
from funcform.views.view import View
from funcform.views.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Group:
    """One level's smooth, with its points if they are few or there is no smooth."""

    name: str
    share: float
    curve: Curve
    points: Cloud | None
    binned: Binned | None = None


@dataclass(frozen=True, eq=False)
class Relationship:
    """Everything is in positions along the two axes, and nothing grows with the rows."""

    x: Measure
    y: Measure
    x_range: Range
    y_range: Range
    by: str | None
    is_ordered: bool
    cloud: Cloud | None
    groups: tuple[Group, ...]
    line: tuple[Floats, Floats] | None
    """The straight fit, which a link may bend."""
    left_out: tuple[Floats, Floats]
    notes: tuple[str, ...]
    span: float = USUAL_SPAN
    shape: DrawnShape | None = None
    robust_line: tuple[Floats, Floats] | None = None
    binned: Binned | None = None
    is_binned: bool = False
    """Whether rows show only as bins, so that `y_range` is that of what is drawn."""

    @property
    def stacking(self) -> list[int]:
        """The groups from the highest curve to the lowest, compared where most of them overlap."""
        grid = np.linspace(*self.x_range, 60)
        heights = np.full((len(self.groups), len(grid)), np.nan)
        for row, group in zip(heights, self.groups, strict=True):
            if len(group.curve.x):
                row[:] = np.interp(grid, group.curve.x, group.curve.fit, np.nan, np.nan)
        present = ~np.isnan(heights)
        crowd = present.sum(axis=0)
        if self.x.levels or crowd.max() < 2:
            gaps = np.array(
                [np.nanmean(g.curve.fit) if len(g.curve.x) else -np.inf for g in self.groups]
            )
        else:
            above = np.nan_to_num(heights - np.nansum(heights, axis=0) / np.maximum(crowd, 1))
            emphasis = present * (crowd / crowd.max()) ** 8
            total = emphasis.sum(axis=1)
            gaps = np.where(total > 0, (above * emphasis).sum(axis=1) / (total + 1e-300), -np.inf)
        return np.argsort(-gaps, kind="stable").tolist()


class PlacedRows:
    """The per-row work of a view, which a new span or smoother does not repeat."""

    def __init__(self, space: Workspace, view: View) -> None:
        x_is_factor = space.kind(view.x) == "factor"
        if view.y in (view.x, view.by) or view.x == view.by:
            raise FuncformError("x, y and by must be different columns. Choose another.")
        if x_is_factor and view.by is not None:
            raise FuncformError(
                f"{view.x} is a factor, and a smooth needs a numeric x. Choose one."
            )
        x, y = space.points(view)
        shown, notes = _shown_rows(space, view, x, y)
        self._n_rows = np.count_nonzero(shown)
        self._levels = levels = space.shown_levels(view) if view.by or x_is_factor else None
        if levels:
            shown &= levels.codes >= 0
            notes += levels.notes
        if not shown.any():
            raise FuncformError(" ".join(["no row is left to draw.", *notes]))
        self._shown, self._rows = shown, slice(None) if shown.all() else shown
        self._all, self._weights = (x, y), space.weights
        self._crossed = [row for row in view.left_out if not levels or levels.codes[row] >= 0]
        self._dots_by_level = (
            view.by is not None and view.points and np.count_nonzero(shown) <= MOST_DOTS
        )
        self._pooled: PooledGroups | ScoredGroups | None = None
        self._summarise(space, view)
        self._unsmoothed = self._described(space, view, notes)

    def _summarise(self, space: Workspace, view: View) -> None:
        """Pool the rows for smoothing or, along a factor, find its levels' means."""
        if (levels := self._levels) and not view.by:
            codes = levels.codes[self._rows]
            self._means = level_means(codes, len(levels.names), self._y, self._shown_weights)
        else:
            y = self._masked(self._all[1])
            self._pooled = space.sorted_rows(view).pool(y, view.x_power.to_axis)

    def _described(self, space: Workspace, view: View, notes: list[str]) -> Relationship:
        (x, y), (x_ends, y_ends), levels = self._all, self._ends(), self._levels
        left_out = x[self._crossed], y[self._crossed]
        x_range = finite_range(x_ends, left_out[0])
        x_levels = levels.names if levels and not view.by else ()
        y_name = f"{view.y}, adjusted" if view.adjust else view.y
        return Relationship(
            x=Measure(view.x, view.x_power, space.kind(view.x) == "date", x_levels),
            y=Measure(y_name, view.y_power, space.kind(view.y) == "date"),
            x_range=x_range,
            y_range=finite_range(y_ends, left_out[1]),
            by=view.by,
            is_ordered=view.by is not None and bool(space.factor(view.by, view.merges).ordered),
            cloud=self._cloud() if view.points and not self._dots_by_level else None,
            groups=(),
            line=None if levels else self._straight_fit(x_range),
            left_out=left_out,
            notes=tuple(notes),
        )

    def _masked(self, values: Floats) -> Floats:
        return values if isinstance(self._rows, slice) else np.where(self._shown, values, np.nan)

    def _ends(self) -> tuple[Floats, Floats]:
        x, y = (
            self._pooled.extremes if isinstance(self._pooled, PooledGroups) else (self._x, self._y)
        )
        return x, y

    def _cloud(self) -> Cloud | None:
        return count_points(self._x, self._y)

    def _straight_fit(self, ends: Range) -> tuple[Floats, Floats] | None:
        x, at = self._x, np.array(ends)
        line = solve(Matrix(len(x), 2, {0: ones(len(x)), 1: x}), self._y, self._shown_weights)
        return (at, line.coef[0] + line.coef[1] * at) if line.rank == 2 else None

    @property
    def _shown_weights(self) -> Floats | None:
        return None if self._weights is None else self._weights[self._rows]

    @cached_property
    def _x(self) -> Floats:
        """The shown rows' positions, which smooths by level never ask for."""
        return self._all[0][self._rows]

    @cached_property
    def _y(self) -> Floats:
        return self._all[1][self._rows]

    def smoothed(self, method: str, span: float | None) -> Relationship:
        pooled, notes = self._pooled, list(self._unsmoothed.notes)
        if span is None:
            span = pooled.fitting_span if pooled and method == "loess" else USUAL_SPAN
            if span != USUAL_SPAN:
                notes.append(f"The span is {span:g}, since the usual 0.75 misses the shape.")
        curves = pooled.curves(method, span) if pooled else self._means
        groups = tuple(self._group(code, curve) for code, curve in enumerate(curves))
        if not self._levels and curves[0].note:
            notes.append(f"The rows do not bear a full smooth: {curves[0].note}.")
        return replace(self._unsmoothed, groups=groups, notes=tuple(notes), span=span)

    def drawn(self, found: Relationship) -> DrawnRows:
        """The rows that can be seen in one of its results, as points or as crosses."""
        x, y = self._all
        is_drawn = np.zeros(len(x), dtype=bool)
        is_drawn[self._rows] = True
        if found.cloud is None:
            has_points = np.array([group.points is not None for group in found.groups])
            is_drawn &= has_points[self._levels.codes] if self._levels else False
        is_drawn[self._crossed] = True
        return DrawnRows(x if is_drawn.all() else np.where(is_drawn, x, np.nan), y)

    def _group(self, code: int, curve: Curve) -> Group:
        levels, points = self._levels, None
        wants_points = self._dots_by_level or not len(curve.x)
        if levels and self._unsmoothed.by and curve.n_rows and wants_points:
            own = levels.codes[self._rows] == code
            points = count_points(self._x[own], self._y[own])
        return Group(
            levels.names[code] if levels else "", curve.n_rows / self._n_rows, curve, points
        )


def level_means(codes: Ints, n_levels: int, y: Floats, weights: Floats | None) -> tuple[Curve, ...]:
    """Each level's mean and its 95% interval, as a short flat curve."""
    counts, totals = np.bincount(codes, minlength=n_levels), np.bincount(codes, weights, n_levels)
    weights = ones(len(y)) if weights is None else weights
    with np.errstate(invalid="ignore", divide="ignore"):
        means = np.bincount(codes, weights * y, n_levels) / totals
        squares = np.bincount(codes, weights * (y - means[codes]) ** 2, n_levels)
        errors = np.sqrt(squares / (counts - 1) / totals)
    curves = []
    for code, (count, mean, error) in enumerate(zip(counts.tolist(), means, errors, strict=True)):
        x = code + np.array([-0.4, 0.4] if count else [])
        fit, reach = np.full(len(x), mean), error * t_quantile(0.95, count - 1)
        curves.append(Curve(x, fit, fit - reach, fit + reach, count, ""))
    return tuple(curves)


def _shown_rows(space: Workspace, view: View, x: Floats, y: Floats) -> tuple[Bools, list[str]]:
    shown, notes = np.ones(len(x), dtype=bool), []

    def leave_out(rows: Bools, reason: str) -> None:
        if count := int(np.count_nonzero(rows & shown)):
            notes.append(f"{counted(count, 'row')} left out: {reason}.")
            shown[rows] = False

    for name, power, positions in ((view.x, view.x_power, x), (view.y, view.y_power, y)):
        if (name == view.y or space.kind(name) != "factor") and np.isnan(positions).any():
            leave_out(space.is_missing(name), f"missing {name}")
            if power != IDENTITY:
                rule = "negative" if power.exponent > 0 else "0 or less"
                leave_out(np.isnan(space.positions(name, power)), f"{name} is {rule}")
    if view.by or space.kind(view.x) == "factor":
        leave_out(space.factor(view.grouping, view.merges).codes < 0, f"missing {view.grouping}")
    if space.weights is not None:
        leave_out(~(space.weights > 0), "weight missing or 0")
    if view.left_out:
        leave_out(np.bincount(view.left_out, minlength=len(x)) > 0, "by your choice")
    if view.adjust:
        leave_out(np.isnan(y), "missing a term adjusted for")
        notes.insert(0, f"Adjusted for {listing(map(term_text, view.adjust))}.")
    return shown, notes
