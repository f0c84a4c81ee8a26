"""A stepwise search for each column's shape, the interactions and the response's power."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from funcform.analysis.choosing.bars import Bars
from funcform.analysis.choosing.interactions import Interactions
from funcform.analysis.choosing.promise import Candidates
from funcform.analysis.choosing.sketch import Sketch
from funcform.analysis.shapes.draft import Draft
from funcform.analysis.shapes.ground import MOST_LEVELS, Ground
from funcform.analysis.shapes.merit import coefficient_price, noticeable_fall
from funcform.analysis.shapes.response import ResponsePowers
from funcform.analysis.shapes.shape import NOTHING
from funcform.analysis.shapes.source import Source
from funcform.analysis.shapes.weighing import Weighed, Weighing
from funcform.data.aliases import Floats, Progress
from funcform.formula.parsing import Term
from funcform.formula.powers import IDENTITY
from funcform.model.cross_products import between_squares, weighted

MOST_COLUMNS, MOST_INTERACTIONS = 25, 5
MOST_ROWS_LOST = 0.2
LEAST_TWIN_PARTIAL = 0.1
_MOST_TURNED_DOWN, _FEW_COLUMNS, _MOST_TOGETHER = 12, 4, 8
_MOST_SWEEPS = 3
# While columns are still missing, a curve may stand in for one, so it must earn this much more.
_EARLY_CAUTION = 100.0
# A column is judged again once what is unexplained has moved by this share, unless it is a factor
# with this much merit to spare.
_MOVED, _CLEAR_MERIT = 0.03, 25.0


class Selection:
    """Adds columns to a fit while they earn a place, then reconsiders each beside the others."""

    def __init__(
        self, ground: Ground, names: Sequence[str], with_powers: bool, most: int = MOST_COLUMNS
    ) -> None:
        self._ground, self._most = ground, most
        self._menus = {name: ground.menu(name) for name in names}
        self._candidates = Candidates(self._menus, len(ground.target))
        self._bars = Bars(self._menus)
        ends = (ground.fit.y.min(), ground.fit.y.max()) if with_powers else None
        self._response, self.power = ResponsePowers(ground.target, ends), IDENTITY
        self.sketch = Sketch(self._menus, ground.draft, {})
        self._least_rows = (1 - MOST_ROWS_LOST) * ground.draft.n
        self._is_early, self._judged = True, dict[str, float]()
        """For each column, the share left unexplained when it was last judged."""
        self._merits: dict[str, float] = {}
        self.reasons: dict[str, str] = {}
        """Why a column is out, if not for being weak: "fixed", "twin", "groups", "gaps", "wide"."""

    def add_columns(self, progress: Progress) -> None:
        self._choose_power()
        self._add_while_earned()
        self._add_together()
        self._is_early, self._judged = False, {}
        for sweep in range(_MOST_SWEEPS):
            progress((sweep + 1) / (_MOST_SWEEPS + 1))
            if not self._sweep():
                break

    def add_interactions(self) -> None:
        interactions = Interactions(self._ground.clusters)
        others = [name for name in self._others() if not self.twins(name)]
        while len(self.sketch.pairs) < MOST_INTERACTIONS:
            least = 0.0 if self.sketch.shapes else self._bars.first(self.sketch.draft)
            if not (larger := interactions.best(self.sketch, others, least)):
                break
            self._take(larger)
        if self.sketch.pairs:
            self._sweep()

    def twins(self, name: str) -> list[str]:
        """The chosen columns that are near-duplicates of one."""
        return [twin for twin in self._candidates.twins(name) if twin in self.sketch.shapes]

    def _take(self, sketch: Sketch) -> None:
        self.sketch = replace(sketch, draft=self._ground.settled(sketch.draft))

    def _sweep(self) -> bool:
        before = self.sketch
        self._choose_power()
        for name in sorted(before.shapes, key=lambda name: self._merits.get(name, 0.0)):
            if name in self.sketch.shapes and self._is_due(name) and not self._is_settled(name):
                self._reconsider(name)
        self._add_while_earned()
        return self.sketch is not before

    def _is_due(self, name: str) -> bool:
        """Whether the model has changed enough to judge a column again. If so, it is noted."""
        draft = self.sketch.draft
        left, before = draft.rss / draft.total, self._judged.get(name)
        if before is not None and abs(left / before - 1) < _MOVED:
            return False
        self._judged[name] = left
        return True

    def _is_settled(self, name: str) -> bool:
        """Whether a column has only one shape, and would plainly be missed."""
        menu, draft = self._menus[name], self.sketch.draft
        n_levels = len(menu.source.counts)
        if (menu.is_measured and n_levels > 2) or self._ground.clusters is not None:
            return False
        fall = (draft.n - draft.rank) * np.log1p(self.sketch.losses[name] / draft.rss)
        return bool(fall > _CLEAR_MERIT + 2 * coefficient_price(draft.n) * n_levels)

    def _choose_power(self) -> None:
        if len(self._response.raised) == 1:
            return
        draft, bends = self.sketch.draft, dict[Term, Floats]()
        # Each line is free to bend, or it would hold the response to the power that suits it.
        for name, shape in self.sketch.shapes.items():
            if shape.is_simple and self._menus[name].has_curves:
                bends |= self._menus[name].bends()
        has_room = draft.n > 10 * (draft.rank + sum(map(len, bends.values())))
        power = self._response.best(draft.plus(bends) if bends and has_room else draft)
        if power != self.power:
            self._take(replace(self.sketch, draft=draft.for_target(self._response.raised[power])))
            self.power, self._judged = power, {}

    def _others(self) -> dict[str, float]:
        return self._candidates.by_promise(self.sketch.draft, self.sketch.shapes)

    def _add_while_earned(self) -> None:
        turned_down: set[str] = set()
        while len(self.sketch.shapes) < self._most:
            others = self._others()
            for name in (name for name in others if name not in turned_down):
                if len(turned_down) < (3 if self._is_early else _MOST_TURNED_DOWN):
                    if (
                        self._is_worth_weighing(name, others[name])
                        and self._is_due(name)
                        and self._add(name)
                    ):
                        break
                    turned_down.add(name)
            else:
                if self._is_early or not self._add_pair([*others]):
                    return

    def _is_worth_weighing(self, name: str, promise: float) -> bool:
        """A line and a few bins miss a cycle, and a column that the others nearly fix."""
        source = self._menus[name].source
        is_short = len(self._menus) <= _FEW_COLUMNS or source.is_factor
        return promise > 0 or is_short or source.is_time or bool(self.twins(name))

    def _add(self, name: str) -> bool:
        if not (found := self._weigh(self.sketch, name)):
            return False
        if not found.shape.is_plain:
            # A near-duplicate may do the same job with a power.
            name, found = self._best_among_twins(self.sketch, name, found) or (name, found)
        self._put(self.sketch, name, found)
        # A near-duplicate that only stood in for this one must go before it can take a curve.
        for twin in self.twins(name):
            if not self._weigh(rest := self.sketch.without(twin), twin, caution=np.inf):
                self._take(rest)
        return True

    def _add_together(self) -> None:
        """Add all the other columns, if only together they show. A sweep then drops the weak."""
        sketch = self.sketch
        names = [n for n in self._menus if n not in sketch.shapes and not self._candidates.twins(n)]
        if 1 < len(names) <= min(_MOST_TOGETHER, self._most - len(sketch.shapes)) and (
            found := self._bars.together(sketch.draft, names)
        ):
            shapes, draft = found
            self._take(replace(sketch, draft=draft, shapes={**sketch.shapes, **shapes}))
            losses = self.sketch.losses
            self._merits |= {name: losses[name] / draft.rss for name in shapes}

    def _add_pair(self, others: list[str]) -> bool:
        """Add two numbers that matter only together, as a value before and after do."""
        before, draft = self.sketch, self.sketch.draft
        first, second, explained = self._candidates.best_pair(draft, others)
        if explained < LEAST_TWIN_PARTIAL * draft.rss:
            return False
        bar = 2 * (self._bars.first(draft) + coefficient_price(draft.n))
        if draft.fall_in_deviance(draft.rss - explained, 2) < bar:
            return False
        menu = self._menus[first]
        self._put(before, first, Weighing(menu, draft, self._ground.clusters).fit(menu.line))
        del self._judged[first]
        if not self._add(second):
            self.sketch = before
        return self.sketch is not before

    def _reconsider(self, name: str) -> None:
        """Give a column another shape, drop it, or swap it for a near-duplicate."""
        sketch, rest = self.sketch, self.sketch.without(name)
        best = self._best_among_twins(rest, name, self._weigh(rest, name, sketch))
        if best is None:
            self._take(rest)
        elif best[0] != name:
            self._put(rest, *best)
        elif best[1].shape != sketch.shapes[name]:
            self._put(sketch, *best)
        else:
            self._merits[name] = best[1].merit

    def _best_among_twins(
        self, rest: Sketch, name: str, own: Weighed | None
    ) -> tuple[str, Weighed] | None:
        twins = (twin for twin in self._candidates.twins(name) if twin not in rest.shapes)
        rivals = [(name, own), *((twin, self._weigh(rest, twin)) for twin in twins)]
        found = [(each, weighed) for each, weighed in rivals if weighed]
        return max(found, key=lambda each: _worth(each[1]), default=None)

    def _put(self, sketch: Sketch, name: str, found: Weighed) -> None:
        self._take(replace(sketch, draft=found.draft, shapes={**sketch.shapes, name: found.shape}))
        self._merits[name], self._judged[name] = found.merit, found.draft.rss / found.draft.total

    def _weigh(
        self, rest: Sketch, name: str, standing: Sketch | None = None, caution: float = 0.0
    ) -> Weighed | None:
        """The column's best shape, if that earns a place. `standing` is a sketch that holds it."""
        menu = self._menus[name]
        if not menu.is_measured and len(menu.source.counts) > MOST_LEVELS:
            if _levels_could_earn(menu.source, rest.draft):
                self.reasons[name] = "wide"
            return None
        partners = [*standing.partners(name)] if standing else []
        weighing = Weighing(menu, rest.draft, self._ground.clusters, partners)
        n_chosen = len(rest.shapes)
        if self._is_early:
            # The bar is as it will be if another column proves to be of use. Under a link, the
            # weights are as yet too far off to judge a curve by.
            n_chosen += bool(n_chosen)
            caution += np.inf if rest.draft.expansion else _EARLY_CAUTION
        bar, known = (
            self._bars.after(n_chosen, rest.draft),
            [standing.shapes[name]] if standing else [],
        )
        found, base = weighing.best(bar, known, caution), weighing.rest
        is_slight = base.rss - found.draft.rss < LEAST_TWIN_PARTIAL * base.rss
        if weighing.adds_nothing:
            self.reasons[name] = "fixed"
        elif is_slight and any(twin in rest.shapes for twin in self._candidates.twins(name)):
            self.reasons[name] = "twin"
        elif found.shape is NOTHING and weighing.is_grouping:
            self.reasons[name] = "groups"
        elif found.shape is not NOTHING and base.n < self._least_rows:
            self.reasons[name] = "gaps"
        else:
            self.reasons.pop(name, None)
            if found.shape is not NOTHING:
                # One column's merit is set against another's.
                return replace(found, merit=found.merit * weighing.excess)
        return None


def _worth(found: Weighed) -> float:
    """Between near-duplicates too, a curve must be noticeably better than a power."""
    return found.merit - (0.0 if found.shape.is_simple else noticeable_fall(found.draft))


def _levels_could_earn(source: Source, rest: Draft) -> bool:
    """By a factor's mean residuals alone, which take no matrix of its levels."""
    weights = source.totals(weighted(np.ones(len(source.cells)), rest.roots) ** 2)
    sums = source.totals(weighted(rest.residuals, rest.roots))
    fall = rest.fall_in_deviance(rest.rss - between_squares(sums, weights), len(sums))
    return bool(fall > coefficient_price(rest.n * MOST_LEVELS // len(sums)) * len(sums))
