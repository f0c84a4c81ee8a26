"""The comparisons that tell a numeric column's story: slopes, stretches, jumps and cycles."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from funcform.data.aliases import Bools, Floats
from funcform.formula.expression import is_call
from funcform.formula.powers import IDENTITY, LOG, Power
from funcform.model.along import Cycle, breaks_at, cycles_of, either_side
from funcform.model.effects.comparison import Comparison
from funcform.model.effects.rounds import Rounds
from funcform.model.effects.subject import Context, Subject
from funcform.text import spoken

_N_PROBES = 12
_LEAST_RIPPLE = 0.15
"""The share of a cycle's swing that a lesser peak needs."""


def tell_story(subject: Subject, context: Context) -> Iterator[Comparison]:
    """The trend, piece by piece, and then each cycle that the rows go round."""
    coded, variables = subject.coded, subject.variables
    low, high = coded.ranges[subject.column]
    transform = coded.transform(variables[0]) if len(variables) == 1 else None
    if transform and (power := transform.rung) in (IDENTITY, LOG):
        if (low, high) == (0, 1) and np.isin(coded.numbers(subject.column), (0, 1)).all():
            yield from subject.among([0.0, 1.0], context)
            return
        start = subject.held[subject.column]
        step, words = _step(subject, power, start, high - low)
        if low <= start <= high < start + step and not subject.predictor.scale.is_uniform:
            # The change depends on where it is taken, so it must be taken among the data.
            step, words = _step(subject, power, high / 1.01, max(high - start, start - low))
            start = min(start, high - step)
        yield Comparison(subject.term, subject.column, context, start, start + step, "step", words)
        return
    cycles = [c for c in cycles_of(coded, subject.column) if high - low >= 0.74 * c.period]
    parts = {cycle: _coefficients_of(subject, cycle) for cycle in cycles}
    if others := [v for v in variables if all(v != cycle.variable for cycle in cycles)]:
        rest = ~np.logical_or.reduce(list(parts.values())) if cycles else None
        trend = _Teller(subject, context, " + ".join(map(str, others)), rest)
        yield from trend.pieces(["the cycle"] if cycles else [])
    for cycle, part in parts.items():
        yield from _Teller(subject, context, str(cycle.variable), part).one_round(cycle)


def _step(subject: Subject, power: Power | None, start: float, span: float) -> tuple[float, str]:
    return (0.01 * start, f"1% more {subject.column}") if power == LOG else subject.step(span)


def _apart_from(parts: list[str]) -> str:
    return f"apart from {' and '.join(parts)}" if parts else ""


def _coefficients_of(subject: Subject, cycle: Cycle) -> Bools:
    design = subject.coded.design
    spans = [term.span for term in design.terms if cycle.variable in term.variables]
    return np.isin(np.arange(len(design.names)), np.concatenate(spans))


@dataclass(frozen=True, eq=False)
class _Teller:
    subject: Subject
    context: Context
    term: str
    part: Bools | None

    def pieces(self, set_aside: list[str]) -> Iterator[Comparison]:
        subject, column = self.subject, self.subject.column
        low, high = subject.coded.ranges[column]
        breaks = breaks_at(subject.coded, column, {**subject.held, **self.context})
        jumps = {at: found for at in breaks if breaks[at] and (found := self._jump(at))}
        edges = sorted({low, *breaks, high})
        told = [self._piece(start, end, bool(breaks)) for start, end in pairwise(edges)]
        if self._share_a_slope(told):
            # One sentence will do, beside the jumps.
            aside = [f"the jump{'s' if len(jumps) > 1 else ''}"] if jumps else []
            if told[0][0].kind == "step" or not jumps:
                usual = subject.held[column]
                nearest = min((piece[0] for piece in told), key=lambda c: abs(c.start - usual))
                yield replace(nearest, scope=_apart_from([*set_aside, *aside]))
            yield from jumps.values()
            return
        for edge, piece in zip(edges, [*told, []], strict=True):
            yield from [jumps[edge]] if edge in jumps else []
            for each in piece:
                scopes = _apart_from(set_aside), each.scope
                yield replace(each, scope=", ".join(filter(None, scopes)))
        if not told:
            yield from subject.among([low], self.context)

    def one_round(self, cycle: Cycle) -> Iterator[Comparison]:
        """From the lowest point, round to it again."""
        subject, column, period = self.subject, self.subject.column, cycle.period
        high, rounds = subject.coded.ranges[column][1], Rounds(subject.coded, column, period)
        values = rounds.first()
        lowest = int(subject.curve(values, self.context, self.part).heights.argmin())
        # A calendar column, such as the month, wraps; any other goes on into its second round.
        again = values[: lowest + 1]
        if again[-1] + period <= high:
            again = rounds.tidy(again + period)
        values = np.r_[values[lowest:], again]
        curve = replace(subject.curve(values, self.context, self.part), least_turn=_LEAST_RIPPLE)
        turns = curve.turns and {0: "trough", **curve.turns, len(values) - 1: "trough"}
        scope = f"in {self._which_round(cycle)} cycle of {self._length(period)}"
        if not turns:
            # Against half a cycle later, which was not picked for its height.
            opposite = values[np.abs(values - values.min() - period / 2).argmin()]
            stretches = [self._stretch(np.array([values.min(), opposite]), 0, 1, {})]
        else:
            stretches = [self._stretch(values, *ends, turns) for ends in pairwise(turns)]
        # With one peak, the way down only undoes the way up.
        for each in stretches[:1] if len(stretches) == 2 else stretches:
            yield replace(each, scope=scope)

    def _which_round(self, cycle: Cycle) -> str:
        """A swing that changes along the column is told for one round alone."""
        subject = self.subject
        terms = [term for term in subject.coded.formula.terms if cycle.variable in term]
        grows = any(sum(subject.column in v.columns for v in term) > 1 for term in terms)
        drifts = len(subject.variables) > 1 and not subject.predictor.scale.is_uniform
        return "the first" if grows or drifts else "each"

    def _length(self, period: float) -> str:
        if not self.subject.coded.is_date(self.subject.column):
            return spoken(period)
        return "1 day" if period == 1 else f"{spoken(period, 5)} days"

    def _compare(
        self, start: float, end: float, kind: Any, words: str, scope: str = ""
    ) -> Comparison:
        column = self.subject.column
        return Comparison(
            self.term, column, self.context, start, end, kind, words, "", scope, self.part
        )

    def _rows(self, values: Any) -> Floats:
        return self.subject.rows(np.asarray(values), self.context, self.part)

    def _jump(self, at: float) -> Comparison | None:
        subject = self.subject
        below, above = either_side(subject.coded, subject.column, at)
        rows = self._rows([below, at, above])
        arrives, leaves = (not np.allclose(*pair, 1e-5, 1e-5) for pair in pairwise(rows))
        place = f"{subject.column} {subject.show(at)}"
        if arrives and leaves:
            return self._compare(below, at, "spike", f"at exactly {place}")
        if arrives or leaves:
            return self._compare(
                below, above, "jump", f"{'at' if arrives else 'just past'} {place}"
            )
        return None

    def _piece(self, low: float, high: float, is_broken: bool) -> list[Comparison]:
        """What happens between two breaks."""
        subject, column = self.subject, self.subject.column
        start, end = low, high
        if is_broken:
            start = either_side(subject.coded, column, low)[1]
            end = either_side(subject.coded, column, high)[0]
        scope = self._scope(low, high)
        for power in (IDENTITY, LOG) if start > 0 else (IDENTITY,):
            ends = power.to_axis(np.array([start, end]))
            probes = np.linspace(ends[0], ends[1], _N_PROBES)
            rows = self._rows(power.from_axis(probes).clip(start, end))
            spread = np.ptp(rows, axis=0)
            if not spread.any():
                return [self._compare(start, end, "flat", column, scope=scope)]
            rounding = 1e-7 * spread + 1e-14 * np.abs(rows).max(axis=0)
            if (np.abs(np.diff(rows, 2, axis=0)) <= rounding).all():
                usual = subject.held[column]
                step, words = _step(subject, power, end / 1.01, high - low)
                first = usual if start <= usual <= end - step else start
                step, _ = _step(subject, power, first, high - low)
                if step <= (high - low) * (1 + 1e-6):
                    last = min(first + step, end)
                    return [self._compare(first, last, "step", words, scope=scope)]
        return self._bending(start, end, is_broken)

    def _bending(self, start: float, end: float, is_broken: bool) -> list[Comparison]:
        subject, values = self.subject, self.subject.round_values
        values = values[(values >= start) & (values <= end)]
        if is_broken or len(values) < 2:
            values = np.union1d(values, [start, end])
        elif self.context:
            values = subject.seen_in(self.context, values)
        curve = subject.curve(values, self.context, self.part)
        is_plain = not is_broken and self.part is None
        if is_plain and curve.is_monotone and not any(is_call(v, "ns") for v in subject.variables):
            return list(subject.among(subject.usual_values, self.context))
        return [self._stretch(values, *ends, curve.turns) for ends in pairwise(curve.landmarks())]

    def _stretch(self, values: Floats, first: int, last: int, turns: dict[int, str]) -> Comparison:
        start, end = float(values[first]), float(values[last])
        origin = f"{self.subject.column} {self.subject.show(start)}"
        origin = f"the {turns[first]} at {origin}" if first in turns else origin
        goal = self.subject.show(end)
        goal = f"a {turns[last]} at {goal}" if last in turns else goal
        return self._compare(start, end, "stretch", f"from {origin} to {goal}")

    def _scope(self, low: float, high: float) -> str:
        subject, column = self.subject, self.subject.column
        least, most = subject.coded.ranges[column]
        below, above, between = (
            ("before", "after", "between")
            if subject.coded.is_date(column)
            else (f"below {column}", f"above {column}", f"between {column}")
        )
        if low == least:
            return "" if high == most else f"{below} {subject.show(high)}"
        if high == most:
            return f"{above} {subject.show(low)}"
        return f"{between} {subject.show(low)} and {subject.show(high)}"

    def _share_a_slope(self, told: list[list[Comparison]]) -> bool:
        firsts = [piece[0] for piece in told]
        alike = {(each.kind, each.subject) for each in firsts}
        if len(alike) != 1 or firsts[0].kind not in ("step", "flat"):
            return False
        rows = self._rows([end for each in firsts for end in (each.start, each.end)])
        steps = rows[1::2] - rows[::2]
        return bool(np.allclose(steps, steps[0], 1e-6, 1e-9 * np.abs(steps).max()))
