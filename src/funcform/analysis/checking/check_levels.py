"""Compare a factor's levels: are they parallel and separated, and which stand out?"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from funcform.analysis.checking.broken_lines import ROWS_BESIDE_KNOT, pooled, straight
from funcform.analysis.checking.curves import Curves, shared_curve
from funcform.analysis.checking.departures import measure
from funcform.analysis.checking.error_variance import ErrorVariance
from funcform.analysis.checking.verdicts import Verdict
from funcform.analysis.checking.wording import Question, answer
from funcform.data.aliases import Bools, Floats
from funcform.text import digits_apart, listing, percent, spoken

FEWEST_ROWS = 2 * ROWS_BESIDE_KNOT
_MOST_NAMED = 4


class Levels:
    """Each level's slope, height and verdicts. Where levels bend, their curves are compared."""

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
        single = pooled(cells, ~rows.uses_factor, curved, own_heights=False)
        self.separation = measure(single, own if self.may_cross else self.shared, *errors)

        self.slopes, self.offsets = self._slopes(), self._offsets()
        self.overlaps = self._overlaps()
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

    def _slopes(self) -> Floats:
        """Each level's least-squares slope, given the terms that do not involve x."""
        cells = self.cells
        lines = straight(cells) if self.rows.period else self.curves.form
        slopes = lines.lines(lines.coef * ~self.rows.uses_x)[:, 0, 1] / cells.sd
        return np.where(cells.low < cells.high, slopes, np.nan)

    def _offsets(self) -> Floats:
        """Each level's height above the average level, when all share one slope or curve."""
        cells = self.cells
        if not cells.compared.any():
            return np.full(len(self.names), np.nan)
        lines = self.shared.lines(self.shared.coef * ~self.rows.uses_factor)[:, 0]
        heights = lines[:, 0] + lines[:, 1] * (cells.mean.mean() - cells.mean) / cells.sd
        weights = cells.level_weights * cells.compared
        return np.where(cells.compared, heights - heights @ weights / weights.sum(), np.nan)

    def _overlaps(self) -> tuple[tuple[str, str], ...]:
        cells, thresholds = self.cells, self.thresholds
        judged = np.flatnonzero(cells.compared & ~self.thin)
        order = judged[np.argsort(self.offsets[judged])]
        variances = self.curves.errors.hc3[..., 0, 0].sum(axis=1) / cells.level_weights**2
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

    def parallel(self) -> Verdict:
        rows, opening = self.rows, ""
        if not self.curved and (ends := self._ends(self.slopes, "parallel")):
            slopes = self.slopes[list(ends)]
            low, high = (spoken(slope, min(digits_apart(*slopes), 4)) for slope in slopes)
            first, last = (f"{rows.by} {self.names[end]}" for end in ends)
            opening = f"slopes run from {low} for {first} to {high} for {last}"
            opening = f"every slope is {low}" if low == high else opening
        lacking = f"Fewer than two levels have a {self.noun} of their own in {rows.along}."
        question = Question(
            "parallel",
            "difference",
            f"one shared {self.noun} in {rows.variable}",
            self._obstacle(lacking),
            opening,
        )
        return self.qualify(answer(question, self.tilt, self.curves))

    def separated(self) -> Verdict:
        rows, opening = self.rows, ""
        if ends := self._ends(self.offsets, "separated"):
            span = rows.fit.scale.gap(self.offsets[ends[1]] - self.offsets[ends[0]])
            gap = span.named if span.is_plain else span.amount
            pair = f"{rows.by} {self.names[min(ends)]} and {self.names[max(ends)]}"
            widest = "gap" if len(self.names) == 2 else "widest gap"
            opening = f"the {widest} is {gap}, between {pair}"
            if self.may_cross:
                opening = f"on average {opening}, but it changes with {rows.along}"
        question = Question(
            "separated",
            "separation",
            f"ignoring {rows.by}",
            self._obstacle(f"The other terms already fix the levels of {rows.by}."),
            opening,
        )
        return self.qualify(answer(question, self.separation, self.curves))

    def _ends(self, values: Floats, name: str) -> tuple[int, int] | None:
        """The levels with the least and the greatest value, of two or more that can be judged."""
        judged = np.flatnonzero(self.reasons[name] == "")
        order = judged[values[judged].argsort()]
        return (order[0], order[-1]) if len(order) > 1 else None

    def _obstacle(self, otherwise: str) -> str:
        apart = f"The levels of {self.rows.by} have no shared range of {self.rows.along}."
        return otherwise if self.cells.compared.any() else apart

    def qualify(self, verdict: Verdict) -> Verdict:
        """The verdict, naming the levels at fault, the overlaps, and the levels left unjudged."""
        if np.isnan(verdict.size) or not verdict.upper:
            return verdict
        reasons = self.reasons[verdict.name]
        unjudged = "; ".join(
            f"{self._named(reasons == reason)} ({reason})"
            for reason in dict.fromkeys(reasons[reasons != ""].tolist())
        )
        # Finding no departure means little when most rows had no chance to show one.
        if verdict.upper < verdict.threshold and self._share(reasons != "") > 0.5:
            finding = f"Most rows are in levels that cannot be judged: {unjudged}."
            return replace(
                verdict, status="unsure", is_real=False, answer="unsure", finding=finding
            )
        if verdict.name != "separated":
            verdict = self._with_faults(verdict)
        elif verdict.status == "pass" and self.overlaps and len(self.names) > 2:
            verdict = verdict.adding(self._overlap_sentence())
        return verdict.adding(f"Not judged alone: {unjudged}.") if unjudged else verdict

    def _with_faults(self, verdict: Verdict) -> Verdict:
        at_fault = self.statuses[verdict.name] == "fail"
        if not at_fault.any():
            return verdict
        if at_fault.all():
            return verdict.adding("Every level bends.") if self._is_bend(verdict) else verdict
        names, one = self._named(at_fault), at_fault.sum() == 1
        if self._is_bend(verdict):
            fault = f"the {'line' if one else 'lines'} for {names} {'bends' if one else 'bend'}"
        elif verdict.name == "linear":
            fault = f"it misses the shape for {names}"
        elif len(at_fault) == 2:
            # Of two levels, neither is the odd one out.
            return verdict
        else:
            fault = (
                f"{names}'s {self.noun} differs" if one else f"the {self.noun}s of {names} differ"
            )
        fault = f"{fault}, on {percent(self._share(at_fault))} of rows"
        if verdict.status != "pass":
            lead = "Level by level" if verdict.is_real else "Taken alone, though"
            return verdict.adding(f"{lead}, {fault}.")
        return replace(verdict, answer="yes, on the whole").adding(f"As an exception, {fault}.")

    def _is_bend(self, verdict: Verdict) -> bool:
        return verdict.name == "linear" and not self.rows.curve

    def _overlap_sentence(self) -> str:
        first, *rest = (f"{a} and {b}" for a, b in self.overlaps)
        if len(rest) > 2:
            rest[1:] = [f"{len(rest) - 1} more pairs"]
        also = f", as do {', and '.join(rest)}" if rest else ""
        where = " in average height" if self.may_cross else ""
        return f"Not every level stands apart{where}: {self.rows.by} {first} overlap{also}."

    def _named(self, chosen: Bools) -> str:
        return f"{self.rows.by} {listing(self.names[chosen], _MOST_NAMED)}"

    def _share(self, chosen: Bools) -> float:
        return float(self.counts[chosen].sum() / self.counts.sum())

    def columns(self) -> dict[str, Any]:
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
        return columns | {"note": ["; ".join(filter(None, dict.fromkeys(r))) for r in reasons]}
