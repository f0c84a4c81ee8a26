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
from funcform.analysis.checking.cells import Cells, sums_by
from funcform.analysis.checking.check_rows import CheckRows
from funcform.analysis.checking.departures import Departure, measure
from funcform.analysis.checking.error_variance import ErrorVariance
from funcform.analysis.checking.linearising import fit_near
from funcform.analysis.checking.verdicts import Thresholds
from funcform.data.aliases import Floats

_MOST_SEGMENTS, _MOST_CELLS = 128, 2_048
# Lack of fit is sought between the means of 32, of 8 and of 2 bins in each cell.
_BINS, _SCALES = 32, 3
_STANDARD_ERRORS = 4


class Curves:
    """The flexible curves, beside the form that the fit gives to x."""

    def __init__(self, form: BrokenLines, thresholds: Thresholds) -> None:
        self.form, self.flexible, self.thresholds = form, bent(form.cells), thresholds
        self.cells, self.rows = form.cells, form.cells.rows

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
        if rows.eta is not None and rows.by is not None:
            rows = fit_near(rows, lambda at: shared_curve(Cells(at, nodes), curved=True)).cells.rows
        return Curves(_form(Cells(rows, nodes)), self.thresholds)

    def misses_shape(self) -> bool:
        """Whether a finer curve would add enough to the bend to change its size or its verdict."""
        cells, found = self.cells, self.form.rss - self.flexible.rss
        limit = self.thresholds.linear**2 * cells.total
        least = max(limit - found, limit / 4, found / 10)
        return self.flexible.rss > least and _lack_of_fit(cells, self.flexible.residuals) > least


def fit_curves(rows: CheckRows, thresholds: Thresholds) -> Curves:
    """Start from a few knots, and take four times as many while a pattern is left."""
    curves = Curves(fit_near(rows, lambda at: _form(Cells(at))), thresholds)
    n_levels = len(rows.levels)
    most = min(_MOST_SEGMENTS, min(_MOST_CELLS, len(rows.y) // ROWS_BESIDE_KNOT) // n_levels)
    n_segments = curves.cells.grid[1]
    while n_segments < most and curves.misses_shape():
        n_segments = min(4 * n_segments, most)
        curves = curves.on_shared_knots(n_segments)
    return curves


def shared_curve(cells: Cells, curved: bool) -> BrokenLines:
    """One line or curve for all the levels, each at its own height."""
    return pooled(cells, ~(cells.rows.uses_x & cells.rows.uses_factor), curved, own_heights=True)


def _form(cells: Cells) -> BrokenLines:
    """A curved form is among the other terms. Differing slopes are not a matter of form."""
    rows = cells.rows
    may_tilt = rows.by is not None and rows.period is None
    return straight(cells) if may_tilt or not rows.curve else flat(cells)


def _nodes(rows: CheckRows, n_segments: int) -> Floats:
    """The ends of x and, between them, values spaced half by rank and half by distance."""
    x = np.concatenate([rows.x[rows.screened], [rows.x.min(), rows.x.max()]])
    values, counts = np.unique(x, return_counts=True)
    if len(values) <= n_segments + 1:
        return values
    position = (counts.cumsum() - counts / 2) / len(x) + (values - values[0]) / np.ptp(values)
    steps = np.linspace(position[0], position[-1], n_segments + 1)
    return values[np.unique(np.interp(steps, position, np.arange(len(values))).round()).astype(int)]


def _lack_of_fit(cells: Cells, residuals: Floats) -> float:
    """The sum of squares between the residuals' means in bins of x, or 0 if it may be noise.

    It counts only products of different rows, so noise adds nothing whatever its variance.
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
    found = 0.0
    for _ in range(_SCALES):
        counts, totals, score_sums, squares = sums[:, sums[0] > 1]
        between = ((score_sums * score_sums - squares) / totals).sum()
        variance = 2 * np.square(squares / totals) @ (1 - 1 / counts)
        if between > _STANDARD_ERRORS * np.sqrt(variance):
            found = max(found, between * len(residuals) / len(scores))
        sums = sums.reshape(4, -1, min(4, sums.shape[1] // cells.counts.size)).sum(axis=2)
    return found
