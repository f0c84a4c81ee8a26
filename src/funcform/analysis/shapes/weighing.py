"""Choose a column's shape beside a draft of the other terms."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from funcform.analysis.shapes.cycles import Periods, cycles, likely_periods
from funcform.analysis.shapes.draft import Draft
from funcform.analysis.shapes.menu import Menu
from funcform.analysis.shapes.merit import (
    INTERACTION_PRICE,
    LEAST_BAR,
    coefficient_price,
    is_worth_a_term,
    merit_of,
    noticeable_fall,
    rests_on_few_rows,
)
from funcform.analysis.shapes.scan import Scan
from funcform.analysis.shapes.shape import NOTHING, Shape
from funcform.data.aliases import Floats, Ints
from funcform.formula.parsing import Term

MOST_CROSSED = 30
"""The most columns in one interaction."""
_MOST_FITTED = 4
# A column that is not time must owe this much of what is left to a cycle, to be given one.
_CYCLIC_SHARE, _CYCLIC_SHARE_ON_TREND = 0.2, 0.5


@dataclass(frozen=True, eq=False)
class Weighed:
    """A shape, fitted."""

    shape: Shape
    draft: Draft
    merit: float
    """The fall in deviance that it brings, less its price."""


@dataclass(frozen=True, eq=False)
class Partner:
    """The other side of an interaction that a column is in."""

    blocks: Mapping[Term, Floats]
    has_baseline: bool
    takes_whole: bool = True
    """Whether it is crossed with the column's whole shape, or only with its trend."""
    takes_curves: bool = True
    most_columns: float = MOST_CROSSED


def crossed(first: Mapping[Term, Floats], second: Mapping[Term, Floats]) -> dict[Term, Floats]:
    """The product of each of some terms' columns with each of some others'."""
    return {
        (*left, *right): (one[:, None] * other).reshape(-1, one.shape[1])
        for left, one in first.items()
        for right, other in second.items()
    }


class Weighing:
    """One column's shapes. Each is also crossed with the column's `partners` in interactions."""

    def __init__(
        self, menu: Menu, rest: Draft, clusters: Ints | None, partners: Sequence[Partner] = ()
    ) -> None:
        present = menu.source.present
        self.menu, self.rest = menu, rest if present is None else rest.on_rows(present)
        self._partners, self._clusters = partners, clusters
        self._price = coefficient_price(self.rest.n)
        self._scan = Scan(menu, self.rest, is_thorough=bool(partners))
        self._nothing = Weighed(NOTHING, self.rest, 0.0)
        # Drafts are large, so of the shapes that lose only the merit is kept.
        self._merits = {NOTHING: 0.0}
        self._periods: Periods = {}
        """Those found so far, which one trend may show and another hide."""

    @property
    def adds_nothing(self) -> bool:
        """Whether the column is constant, or the other terms already fix it."""
        return not self._scan.simple

    @property
    def excess(self) -> float:
        """What its merits were divided by, for rows that share a value being alike."""
        return self._scan.excess

    @property
    def is_grouping(self) -> bool:
        """Whether rows that share a value are alike, in a way that no shape follows."""
        return self.excess > 1 and self.menu.source.is_whole

    def best(
        self, bar: float = LEAST_BAR, known: Sequence[Shape] = (), caution: float = 0.0
    ) -> Weighed:
        """The shape of most merit, or nothing unless that passes `bar`.

        `known` shapes are tried too. A curve must beat the best simple shape by `caution` at least.
        """
        simple, bar = self._best_simple(bar, known, caution)
        best = self._best_of(lambda shape: not self._is_simple(shape), simple, bar, known)
        if self.menu.has_curves:
            best = self._best_cycle(simple, best, bar)
        return best if is_worth_a_term(self.rest, best.draft) else self._nothing

    def by_kind(self, chosen: Shape) -> dict[Shape, float]:
        """The best shape of each kind with its merit, and `chosen` for its own kind."""
        estimates = Scan(self.menu, self.rest, is_thorough=True).estimates
        shapes = [*{s.kind: s for s in sorted(estimates, key=estimates.__getitem__)}.values()]
        if self.menu.source.period and self.menu.has_curves:
            shapes += [shape for shape, _ in self._cycles(self._nothing)]
        for shape in shapes:
            if shape not in self._merits:
                self.fit(shape)
        usable = (shape for shape, merit in self._merits.items() if merit > -np.inf)
        best = {s.kind: s for s in (*sorted(usable, key=self._merits.__getitem__), chosen)}
        return {shape: self._merits[shape] for shape in best.values()}

    def fit(self, shape: Shape) -> Weighed:
        found = self._weigh(shape) if shape.variables else self._nothing
        self._merits[shape] = found.merit
        return found

    def _weigh(self, shape: Shape) -> Weighed:
        source, rest = self.menu.source, self.rest
        blocks = source.blocks(shape.variables)
        n_own = sum(map(len, blocks.values()))
        for partner in self._partners:
            side = shape.side(partner.takes_whole, partner.has_baseline)
            products = crossed(source.blocks(side), partner.blocks)
            is_refused = partner.takes_whole and not partner.takes_curves and not shape.is_plain
            if is_refused or not 0 < sum(map(len, products.values())) <= partner.most_columns:
                return Weighed(shape, rest, -np.inf)
            blocks |= products
        draft = rest.plus(blocks)
        df = draft.rank - rest.rank
        price = self._price * (df + (INTERACTION_PRICE - 1) * max(df - n_own, 0)) + shape.surcharge
        if not shape.is_plain and not shape.is_seasonal:
            beyond_a_line = self._price * (n_own - 1) + shape.surcharge
            price += beyond_a_line * (source.wandering(draft.residuals) - 1)
        return Weighed(
            shape, draft, merit_of(rest, draft, price, self._clusters, self._scan.excess)
        )

    def _is_simple(self, shape: Shape) -> bool:
        return shape.is_simple or not self.menu.is_measured

    def _best_simple(
        self, bar: float, known: Sequence[Shape], caution: float
    ) -> tuple[Weighed, float]:
        """The best line, power or factor, and the merit that a curve needs to beat it."""
        best = self._best_of(
            lambda s: self._is_simple(s) and not s.is_odd, self._nothing, bar, known
        )
        # An odd power must straighten a bend that a reader would notice.
        line = self._scan.estimates.get(self.menu.line, 0.0)
        if not self._partners or best.shape.kind == "line":
            line = best.merit if best.shape.kind == "line" else line
            odd_bar = max(bar, line + noticeable_fall(best.draft))
            best = self._best_of(lambda shape: shape.is_odd, best, odd_bar, known)
        return best, max(bar, best.merit + max(noticeable_fall(best.draft), caution))

    def _best_of(
        self, is_wanted: Callable[[Shape], bool], best: Weighed, bar: float, known: Sequence[Shape]
    ) -> Weighed:
        """Fit the shapes that scan best, until none that is left could beat the best so far."""
        estimates, start = self._scan.estimates, best
        ranked = sorted(filter(is_wanted, estimates), key=estimates.__getitem__, reverse=True)
        # The scan sees only what the partners share, so there each kind gets a turn.
        firsts = {shape.kind: shape for shape in reversed(ranked)}.values()
        unscanned = [s for s in known if is_wanted(s) and (self._partners or s not in estimates)]
        for shape in [*unscanned, *(firsts if self._partners else ranked[:_MOST_FITTED])]:
            estimate = np.inf if self._partners else estimates.get(shape, np.inf)
            if shape != best.shape and self._merits.get(shape, estimate) > max(best.merit, bar):
                best = self._better(best, self.fit(shape), bar, start)
        return best

    def _better(self, best: Weighed, rival: Weighed, bar: float, simpler: Weighed) -> Weighed:
        if rival.merit <= max(best.merit, bar):
            return best
        surcharge = 0.0 if rival.shape.is_simple else rival.shape.surcharge
        is_shaky = rival.shape.kind != "levels" and rests_on_few_rows(
            simpler.draft, rival.draft, surcharge
        )
        return best if is_shaky else rival

    def _best_cycle(self, simple: Weighed, best: Weighed, bar: float) -> Weighed:
        """A cycle that wraps a calendar column, or that lies on a trend; otherwise `best`."""
        if self.menu.source.period:
            trends = [self._nothing]
        else:
            trends = [simple] if best.shape.kind in ("levels", "cycle") else [*{simple: 0, best: 0}]
        best, waves = self._best_waves(trends, simple, best, bar)
        if waves is None or self.menu.source.period:
            return best
        # The trend shows best once the cycle is out of the way.
        beside = Weighing(
            self.menu, self.rest.plus(self.menu.source.blocks(waves.variables)), self._clusters
        )
        line, curve_bar = beside._best_simple(LEAST_BAR, (), 0.0)
        trend = beside._best_of(lambda shape: not shape.is_plain, line, curve_bar, ())
        best = self._better(best, self.fit(_on_trend(waves, trend.shape)), bar, simple)
        if trend.shape in (each.shape for each in trends):
            return best
        # So do the finer waves, once the trend is.
        return self._best_waves([self.fit(trend.shape)], simple, best, bar)[0]

    def _best_waves(
        self, trends: list[Weighed], simple: Weighed, best: Weighed, bar: float
    ) -> tuple[Weighed, Shape | None]:
        """The best with a cycle on one of the trends, and that cycle, if any beats `best`."""
        waves = None
        for trend in trends:
            for cycle, estimate in self._cycles(trend):
                if self._partners or estimate > max(best.merit, bar) - 2 * self._price:
                    rival = self.fit(_on_trend(cycle, trend.shape))
                    if self._better(best, rival, bar, simple) is rival:
                        best, waves = rival, cycle
        return best, waves

    def _cycles(self, trend: Weighed) -> Iterator[tuple[Shape, float]]:
        """Each cycle that may lie on a trend, with the estimated merit of both."""
        source, draft = self.menu.source, trend.draft
        is_slight = self.rest.rss < 2 * draft.rss
        least = (_CYCLIC_SHARE if is_slight else _CYCLIC_SHARE_ON_TREND) * draft.rss
        self._periods |= likely_periods(source, draft, on_curve=not trend.shape.is_simple)
        for cycle, df, explained in cycles(source, draft, self._periods):
            if source.is_time or source.period or explained > least:
                both = df + draft.rank - self.rest.rank
                fall = float(self.rest.fall_in_deviance(draft.rss - explained, both))
                yield cycle, fall - self._price * both - cycle.surcharge - trend.shape.surcharge


def _on_trend(cycle: Shape, trend: Shape) -> Shape:
    variables, surcharge = (*trend.variables, *cycle.variables), trend.surcharge + cycle.surcharge
    return replace(cycle, variables=variables, surcharge=surcharge, trend=trend.trend)
