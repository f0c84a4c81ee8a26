"""Say whether a factor's levels are parallel and separated, and which stand out."""

from dataclasses import replace
from typing import Any

import numpy as np

from funcform.analysis.checking.level_measures import LevelMeasures
from funcform.analysis.checking.verdicts import Verdict
from funcform.analysis.checking.wording import Question, answer
from funcform.data.aliases import Bools, Floats
from funcform.text import digits_apart, listing, percent, spoken

_MOST_NAMED = 4


class Levels(LevelMeasures):
    """The verdicts that the measures lead to."""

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
        if self.has_heights and (ends := self._ends(self.offsets, "separated")):
            span = rows.fit.scale.gap(self.offsets[ends[1]] - self.offsets[ends[0]])
            gap = span.named if span.is_plain else span.amount
            pair = f"{rows.by} {self.names[min(ends)]} and {self.names[max(ends)]}"
            widest = "gap" if len(self.names) == 2 else "widest gap"
            opening = f"the {widest} is {gap}, between {pair}"
            if self.may_cross:
                opening = f"on average {opening}, but it changes with {rows.along}"
        question = Question(
            "separated",
            "gap",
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
