"""Measure a factor's levels: their slopes and heights, and how far they differ in each."""

import numpy as np
from scipy import special

from funcform.analysis.checking.broken_lines import ROWS_BESIDE_KNOT, BrokenLines, pooled, straight
from funcform.analysis.checking.cells import Cells
from funcform.analysis.checking.curves import Curves, shared_curve, single_curve
from funcform.analysis.checking.departures import measure
from funcform.analysis.checking.error_variance import ErrorVariance
from funcform.analysis.checking.linearising import fit_near
from funcform.data.aliases import Floats

FEWEST_ROWS = 2 * ROWS_BESIDE_KNOT


class LevelMeasures:
    """Each level's slope and height. Where levels bend, their curves are compared."""

    def __init__(self, curves: Curves) -> None:
        self.rows, self.thresholds = rows, thresholds = curves.rows, curves.thresholds
        bend = curves.bend
        bends = bend.overall.upper > thresholds.linear and bend.overall.counts(0, thresholds.linear)
        curved = bool(bends or rows.curve)
        if curved and not curves.cells.shares_knots:
            curves = curves.on_shared_knots(curves.cells.grid[1])
        self.curves, self.cells = curves, cells = curves, curves.cells
        self.curved = curved = curved and cells.shares_knots
        self.noun = "curve" if curved else "slope"
        self.names = np.array(rows.levels, dtype=object)
        self.counts = cells.counts.sum(axis=1).astype(int)
        self.thin = self.counts < FEWEST_ROWS

        own = curves.flexible if curved else curves.form
        self.shared = shared_curve(cells, curved)
        errors = curves.errors, ErrorVariance(self.shared), thresholds.confidence
        self.tilt = measure(self.shared, own, *errors)
        # Lines that cross have the same height on average, yet are not one line.
        self.may_cross = self.tilt.overall.counts(thresholds.separated, thresholds.parallel)
        single = single_curve(cells, curved)
        n_free = self._free_heights()
        self.has_heights = 0 < n_free == np.count_nonzero(cells.compared) - 1
        """Whether the other terms leave every gap between levels to be measured."""
        larger = single if n_free < 1 else own if self.may_cross else self.shared
        self.separation = measure(single, larger, *errors)
        parallel, variance = self.shared, curves.errors
        if larger is self.shared and self._has_certain_level():
            # At the levels' own fit such a one has no weight, so the test is by score.
            single = fit_near(rows, lambda at: single_curve(Cells(at, cells.shared_nodes), curved))
            parallel, variance = shared_curve(single.cells, curved), ErrorVariance(single)
            self.separation = measure(single, parallel, variance, variance, thresholds.confidence)

        self.slopes, self.offsets = self._slopes(), self._offsets(parallel)
        self.overlaps = self._overlaps(variance)
        self.sizes = {"linear": bend.levels.size, "parallel": self.tilt.levels.size}
        self.reasons = self._reasons()
        self.statuses = {
            name: np.where(self.reasons[name] == "", sizes.status(threshold), "unsure")
            for name, sizes, threshold in [
                ("linear", bend.levels, thresholds.linear),
                # Within one sd of its mean x, a level's tilt opens a gap of twice its RMS.
                ("parallel", self.tilt.levels, thresholds.parallel / 2),
            ]
        }

    def _has_certain_level(self) -> bool:
        """Whether some level is always no, always yes or always 0."""
        rows = self.rows
        if rows.eta is None:
            return False
        means = np.bincount(rows.codes, rows.fit.y) / self.counts
        return bool(np.isin(means, rows.fit.fitted_family.limits).any())

    def _free_heights(self) -> int:
        """How many gaps between levels the other terms leave open. A nested factor fixes all."""
        chosen = ~(self.rows.uses_x & self.rows.uses_factor)
        if self.shared.others.rank == np.count_nonzero(chosen):
            return int(np.count_nonzero(self.cells.compared)) - 1
        return self.shared.rank - pooled(self.cells, chosen, self.curved, own_heights=False).rank

    def _slopes(self) -> Floats:
        """Each level's least-squares slope, given the terms that do not involve x."""
        cells = self.cells
        lines = straight(cells) if self.rows.period else self.curves.form
        slopes = lines.lines(lines.coef * ~self.rows.uses_x)[:, 0, 1] / cells.sd
        return np.where(cells.low < cells.high, slopes, np.nan)

    def _offsets(self, shared: BrokenLines) -> Floats:
        """Each level's height above the average level, when all share one slope or curve."""
        cells = shared.cells
        if not self.has_heights:
            return np.full(len(self.names), np.nan)
        lines = shared.lines(shared.coef * ~self.rows.uses_factor)[:, 0]
        heights = lines[:, 0] + lines[:, 1] * (cells.mean.mean() - cells.mean) / cells.sd
        weights = cells.level_weights * cells.compared
        return np.where(cells.compared, heights - heights @ weights / weights.sum(), np.nan)

    def _overlaps(self, errors: ErrorVariance) -> tuple[tuple[str, str], ...]:
        cells, thresholds = errors.fitted.cells, self.thresholds
        judged = np.flatnonzero(cells.compared & ~self.thin)
        order = judged[np.argsort(self.offsets[judged])]
        variances = errors.hc3[..., 0, 0].sum(axis=1) / cells.level_weights**2
        variances = variances[order] * self.separation.design_effect
        margins = special.ndtri(thresholds.confidence) * np.sqrt(variances[1:] + variances[:-1])
        close = np.diff(self.offsets[order]) - margins <= thresholds.separated * cells.sd_y
        pairs = sorted(map(sorted, zip(order[:-1][close], order[1:][close], strict=True)))
        return tuple((self.names[a], self.names[b]) for a, b in pairs)

    def _reasons(self) -> dict[str, np.ndarray]:
        """For each check, why each level cannot be judged by it, or ""."""
        narrow = f"too little spread in {self.rows.along}"
        apart = np.where(self.cells.compared, "", f"no shared range of {self.rows.along}")
        causes = {
            "linear": np.where(np.isnan(self.sizes["linear"]), narrow, ""),
            "parallel": np.where(np.isnan(self.slopes) & self.cells.compared, narrow, apart),
            "separated": apart,
        }
        return {name: np.where(self.thin, "too few rows", why) for name, why in causes.items()}
