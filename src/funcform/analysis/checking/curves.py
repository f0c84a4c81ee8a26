"""Fit a flexible curve to each level, with more knots wherever its residuals ask for them."""

from functools import cached_property

import numpy as np

from funcform.analysis.checking.broken_lines import (
    ROWS_BESIDE_KNOT,
    BrokenLines,
    bent,
    flat,
    pooled,
    straight,
)
from funcform.analysis.checking.cells import Cells
from funcform.analysis.checking.check_rows import CheckRows
from funcform.analysis.checking.departures import Departure, measure
from funcform.analysis.checking.error_variance import ErrorVariance
from funcform.analysis.checking.linearising import fit_near, rows_at
from funcform.analysis.checking.verdicts import Thresholds
from funcform.data.aliases import Floats
from funcform.formula.matrix import sums_by

_MOST_SEGMENTS, _MOST_CELLS = 128, 2_048
# Lack of fit is sought between the means of 32 bins in each cell, then of 16, and so down to 2.
_BINS, _SCALES = 32, 5
_STANDARD_ERRORS = 3


class Curves:
    """The flexible curves, beside the form that the fit gives to x."""

    def __init__(self, form: BrokenLines, thresholds: Thresholds) -> None:
        self.form, self.flexible, self.thresholds = form, bent(form.cells), thresholds
        self.cells, self.rows = form.cells, form.cells.rows
        self.extra_squares = form.rss - self.flexible.rss
        self.is_fine_detail = False
        """Whether a few knots would see little of what these do."""

    @cached_property
    def errors(self) -> ErrorVariance:
        return ErrorVariance(self.flexible)

    @cached_property
    def form_errors(self) -> ErrorVariance:
        return ErrorVariance(self.form)

    @cached_property
    def bend(self) -> Departure:
        # A real bend often lies in a few far rows, which a straight line would put down to noise.
        errors = self.errors, self.form_errors
        return measure(self.form, self.flexible, *errors, self.thresholds.confidence, 2 / 3)

    def on_shared_knots(self, n_segments: int) -> "Curves":
        """The same, on knots that the levels share. A link is linearised at their one curve."""
        if len(nodes := _nodes(self.rows, n_segments)) < 2:
            return self
        rows = self.rows
        if rows.eta is None or rows.by is None:
            return Curves(_form(Cells(rows, nodes)), self.thresholds)
        shared = fit_near(rows_at(self.flexible), lambda at: shared_curve(Cells(at, nodes), True))
        return Curves(_form(shared.cells), self.thresholds)

    def segments_wanted(self) -> int:
        """How many would add enough to the bend to change its size or its verdict, or 0."""
        limit = self.thresholds.linear**2 * self.cells.total
        least = max(limit - self.extra_squares, limit / 4, self.extra_squares / 2)
        if self.flexible.rss <= least:
            return 0
        return _bins_that_lack_fit(self.cells, self.flexible.residuals, least)


def fit_curves(rows: CheckRows, thresholds: Thresholds) -> Curves:
    """Start from a few knots, and take more while the residuals show a pattern."""
    curves = broad = Curves(fit_near(rows, lambda at: _form(Cells(at))), thresholds)
    n_segments = broad.cells.grid[1]
    most = min(
        _MOST_SEGMENTS, min(_MOST_CELLS, len(rows.y) // ROWS_BESIDE_KNOT) // len(rows.levels)
    )
    while n_segments < most and (wanted := curves.segments_wanted()):
        n_segments = min(max(wanted, 2 * n_segments), most)
        curves = curves.on_shared_knots(n_segments)
    # A count's weights can draw each level's one knot so far out that no rows lie beyond it.
    is_linked = rows.eta is not None and curves is broad and n_segments < most
    if is_linked and np.isnan(curves.bend.overall.size) and len(np.unique(rows.x)) > most:
        curves = broad = curves.on_shared_knots(most)
    curves.is_fine_detail = not rows.curve and broad.extra_squares < curves.extra_squares / 4
    return curves


def shared_curve(cells: Cells, curved: bool) -> BrokenLines:
    """One line or curve for all the levels, each at its own height."""
    return pooled(cells, ~(cells.rows.uses_x & cells.rows.uses_factor), curved, own_heights=True)


def single_curve(cells: Cells, curved: bool) -> BrokenLines:
    """One line or curve that ignores the levels."""
    return pooled(cells, ~cells.rows.uses_factor, curved, own_heights=False)


def _form(cells: Cells) -> BrokenLines:
    """A curved form is among the other terms. Differing slopes are not a matter of form."""
    rows = cells.rows
    may_tilt = rows.by is not None and rows.period is None
    return straight(cells) if may_tilt or not rows.curve else flat(cells)


def _nodes(rows: CheckRows, n_segments: int) -> Floats:
    """The ends of x and, between them, values spaced half by rank and half by distance."""
    x = np.concatenate([rows.x[rows.screened], [rows.x_ends.min(), rows.x_ends.max()]])
    values, counts = np.unique(x, return_counts=True)
    if len(values) <= n_segments + 1:
        return values
    position = (counts.cumsum() - counts / 2) / len(x) + (values - values[0]) / np.ptp(values)
    steps = np.linspace(position[0], position[-1], n_segments + 1)
    return values[np.unique(np.interp(steps, position, np.arange(len(values))).round()).astype(int)]


def _bins_that_lack_fit(cells: Cells, residuals: Floats, least: float) -> int:
    """The bins that a level needs to show a sum of squares above `least` in the residuals, or 0.

    The sum between bins counts only products of different rows, so noise adds nothing to it on
    average, whatever its variance.
    """
    rows, picked = cells.rows, cells.rows.screened
    low, high = ((np.array([cells.low, cells.high]) - cells.mean) / cells.sd)[..., None]
    edges = np.hstack([low, cells.nodes[:, 1:-1].clip(low, high), high])
    widths = np.diff(edges)
    per_unit = _BINS / np.where(widths > 0, widths, np.inf)
    cell = cells.cell[picked]
    place = (cells.u[picked] - edges[:, :-1].take(cell)) * per_unit.take(cell)
    bins = cell * _BINS + place.clip(0, _BINS - 1).astype(np.intp)

    weights = None if rows.weights is None else rows.weights[picked]
    scores = residuals[picked] if weights is None else residuals[picked] * weights
    summed = (None, weights, scores, scores * scores)
    sums = np.array([sums_by(bins, each, cells.counts.size * _BINS) for each in summed])
    scales = [sums]
    for _ in range(_SCALES - 1):
        scales.append(scales[-1][:, ::2] + scales[-1][:, 1::2])
    starts = np.cumsum([0, *(scale.shape[1] for scale in scales[:-1])])
    counts, totals, score_sums, squares = np.hstack(scales)
    per_weight = 1 / np.where(counts > 1, totals, np.inf)
    between = np.add.reduceat((score_sums * score_sums - squares) * per_weight, starts)
    spread = np.square(squares * per_weight) * (1 - 1 / np.maximum(counts, 1))
    errors = np.sqrt(2 * np.add.reduceat(spread, starts))
    shows = (between > _STANDARD_ERRORS * errors) & (between > least * len(scores) / len(residuals))
    if not shows.any():
        return 0
    coarsest = np.flatnonzero(shows & (between > between[shows].max() * 2 / 3))[-1]
    return int(np.count_nonzero(scales[coarsest][0])) // len(rows.levels)
