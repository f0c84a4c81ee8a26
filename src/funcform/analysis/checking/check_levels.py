"""Compare a factor's levels one by one, and name those that stand out."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from funcform.analysis.checking.broken_lines import ROWS_BESIDE_KNOT, Shape
from funcform.analysis.checking.departures import Departure, Noise, measure
from funcform.analysis.checking.verdicts import Thresholds, Verdict
from funcform.data.aliases import Bools, Floats
from funcform.text import listing, number, percent

FEWEST_ROWS = 2 * ROWS_BESIDE_KNOT
_MOST_NAMED = 4


class Levels:
    """Each level's slope, height and verdicts."""

    def __init__(self, noise: Noise, bend: Departure, thresholds: Thresholds) -> None:
        self.cells = cells = noise.cells
        self.rows = rows = cells.rows
        self.names = np.array(rows.levels, dtype=object)
        self.counts = cells.counts.sum(axis=1).astype(int)
        self.thin = self.counts < FEWEST_ROWS
        self.compared = _shares_range(cells.low, cells.high)

        uncrossed = ~(rows.uses_x & rows.uses_factor)
        self.straight = cells.straight(np.ones_like(uncrossed))
        self.parallel = cells.parallel(uncrossed, self.compared)
        self.doubt = Noise(cells, self.parallel)
        self.tilt = measure(self.parallel, self.straight, noise, self.doubt, thresholds.confidence)
        self.slopes, self.offsets = self._slopes(), self._offsets()
        self.overlaps = self._overlaps(noise, thresholds)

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

    def _parallel_lines(self, shape: Shape, kept: Bools) -> tuple[Floats, Floats]:
        """Each level's mean and shared slope, after removing the other terms but the `kept`."""
        lines = self.parallel.lines(self.cells.adjusted_sums(shape.coef * ~kept))[:, 0]
        return lines[:, 0], lines[:, 1] / self.cells.sd

    def _slopes(self) -> Floats:
        uses_x, uses_factor = self.rows.uses_x, self.rows.uses_factor
        _, shared = self._parallel_lines(self.straight, uses_x)
        sums = self.cells.adjusted_sums(self.straight.coef * ~(uses_x & uses_factor))
        own = (self.straight.lines(sums) - self.parallel.lines(sums))[:, 0, 1] / self.cells.sd
        return np.where(self.cells.low < self.cells.high, shared + own, np.nan)

    def _offsets(self) -> Floats:
        """Each level's height above the average level, when all share one slope."""
        if not self.compared.any():
            return np.full(len(self.names), np.nan)
        means, slopes = self._parallel_lines(self.parallel, self.rows.uses_factor)
        heights = means - slopes * (self.cells.mean - self.cells.mean.mean())
        heights -= np.average(heights, weights=self.cells.level_weights * self.compared)
        return np.where(self.compared, heights, np.nan)

    def _overlaps(self, noise: Noise, thresholds: Thresholds) -> tuple[tuple[str, str], ...]:
        judged = np.flatnonzero(self.compared & ~self.thin)
        order = judged[np.argsort(self.offsets[judged])]
        variances = (noise.cautious[..., 0, 0].sum(axis=1) / self.cells.level_weights**2)[order]
        margins = special.ndtri(thresholds.confidence) * np.sqrt(variances[1:] + variances[:-1])
        close = np.diff(self.offsets[order]) - margins <= thresholds.separated * noise.sd_y
        pairs = np.sort(np.column_stack([order[:-1], order[1:]])[close], axis=1)
        return tuple((self.names[a], self.names[b]) for a, b in sorted(pairs.tolist()))

    def _reasons(self) -> dict[str, np.ndarray]:
        """For each check, why each level cannot be judged by it, or ""."""
        x = self.rows.along
        thin, few = (self.thin, "too few rows"), f"too little spread in {x}"
        apart = ~self.compared, f"no shared range of {x}"
        causes = {
            "linear": [thin, (np.isnan(self.sizes["linear"]), few)],
            "parallel": [thin, apart, (np.isnan(self.slopes), few)],
            "separated": [thin, apart],
        }
        return {
            name: np.select([where for where, _ in each], [why for _, why in each], "")
            for name, each in causes.items()
        }

    @property
    def obstacle(self) -> str:
        """Why no two levels can be compared, or ""."""
        x = self.rows.along
        return "" if self.compared.any() else f"The levels have no shared range of {x}"

    def slope_range(self) -> str:
        slopes = self._judged(self.slopes, "parallel")
        if not len(slopes):
            return "No level has enough rows for a slope of its own"
        low, high = number(slopes.min(), 3), number(slopes.max(), 3)
        return f"Every slope is {low}" if low == high else f"Slopes run from {low} to {high}"

    def offset_range(self) -> str:
        offsets = self._judged(self.offsets, "separated")
        if len(offsets) < 2:
            return "Few levels have enough rows for a height of their own"
        levels = "levels" if len(offsets) == len(self.offsets) else f"{len(offsets)} levels judged"
        return f"The {levels} span {self.rows.fit.scale.gap(np.ptp(offsets)).named}"

    def _judged(self, values: Floats, name: str) -> Floats:
        return values[self.reasons[name] == ""]

    def qualify(self, verdict: Verdict) -> Verdict:
        """The verdict, naming the levels at fault, the overlaps, and the levels left unjudged."""
        if np.isnan(verdict.size):
            return verdict
        reasons = self.reasons[verdict.name]
        clauses = [verdict.finding, *self._exceptions(verdict)]
        for reason in dict.fromkeys(reasons[reasons != ""].tolist()):
            clauses.append(f"unsure of {self._named(reasons == reason)} ({reason})")
        verdict = replace(verdict, finding="; ".join(clauses))
        # Finding no departure means little when most rows had no chance to show one.
        if verdict.upper < verdict.threshold and self._share(reasons != "") > 0.5:
            return replace(verdict, status="unsure", mend="")
        return verdict

    def _exceptions(self, verdict: Verdict) -> list[str]:
        if verdict.name == "separated":
            return [self._overlap_clause()] if self.overlaps and verdict.status == "pass" else []
        at_fault = self.statuses[verdict.name] == "fail"
        if not at_fault.any():
            return []
        names, one = self._named(at_fault), at_fault.sum() == 1
        if verdict.name == "linear":
            fault = f"{names} {'bends' if one else 'bend'}"
        else:
            fault = f"{names}'s slope differs" if one else f"the slopes of {names} differ"
        return [f"{fault}, on {percent(self._share(at_fault))} of rows"]

    def _overlap_clause(self) -> str:
        first, *rest = (f"{a} and {b}" for a, b in self.overlaps)
        if len(rest) >= _MOST_NAMED:
            rest[_MOST_NAMED - 2 :] = [f"{len(rest) - _MOST_NAMED + 2} more pairs"]
        return f"{first} overlap" + (f", as do {', '.join(rest)}" if rest else "")

    def _named(self, chosen: Bools) -> str:
        return listing(self.names[chosen], _MOST_NAMED)

    def _share(self, chosen: Bools) -> float:
        return float(self.counts[chosen].sum() / self.counts.sum())

    def table(self) -> pd.DataFrame:
        columns = {
            "level": self.rows.levels,
            "n": self.counts,
            "share": self.counts / self.counts.sum(),
            "slope": self.slopes,
            "offset": self.offsets,
        }
        for name, statuses in self.statuses.items():
            columns |= {name: statuses.tolist(), f"{name}_size": self.sizes[name]}
        reasons = zip(*(each.tolist() for each in self.reasons.values()), strict=True)
        notes = ["; ".join(filter(None, dict.fromkeys(each))) for each in reasons]
        return pd.DataFrame(columns | {"note": notes})


def _shares_range(low: Floats, high: Floats) -> Bools:
    """For each range, whether any other meets it."""
    met = np.searchsorted(np.sort(low), high, "right") - np.searchsorted(np.sort(high), low)
    return met > 1
