"""A stepwise search for each column's shape, the interactions and the response's power."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from funcform.analysis.choosing.interactions import Interactions
from funcform.analysis.choosing.promise import Candidates
from funcform.analysis.choosing.sketch import Sketch
from funcform.analysis.shapes.draft import Draft
from funcform.analysis.shapes.ground import Ground
from funcform.analysis.shapes.merit import LEAST_BAR, coefficient_price
from funcform.analysis.shapes.response import ResponsePowers
from funcform.analysis.shapes.shape import NOTHING
from funcform.analysis.shapes.weighing import Weighed, Weighing
from funcform.data.aliases import Floats, Progress
from funcform.formula.parsing import Term
from funcform.formula.powers import IDENTITY

MOST_COLUMNS, MOST_INTERACTIONS = 25, 5
MOST_ROWS_LOST = 0.2
LEAST_TWIN_PARTIAL = 0.1
_MOST_TURNED_DOWN = 20
_MOST_SWEEPS = 3
# What the first column must earn beyond the rest, so that pure noise is given none.
_FIRST_BAR = 7.0
# While columns are still missing, a curve may stand in for one, so it must earn this much more.
_EARLY_CAUTION = 40.0


class Selection:
    """Adds columns to a fit while they earn a place, then reconsiders each beside the others."""

    def __init__(
        self, ground: Ground, names: Sequence[str], with_powers: bool, most: int = MOST_COLUMNS
    ) -> None:
        self._clusters, self._most = ground.clusters, most
        self._menus = {name: ground.menu(name) for name in names}
        self._candidates = Candidates(self._menus, len(ground.target))
        ends = (ground.fit.y.min(), ground.fit.y.max()) if with_powers else None
        self._response, self.power = ResponsePowers(ground.target, ends), IDENTITY
        self.sketch = Sketch(self._menus, ground.roots, ground.draft, {})
        self._least_rows = (1 - MOST_ROWS_LOST) * ground.draft.n
        self._is_early, self._judged = True, dict[str, Draft]()
        """For each column, the draft that stood when it was last judged."""
        self.merits: dict[str, float] = {}
        self.reasons: dict[str, str] = {}
        """For a column that is left out for more than being weak: "fixed", "twin" or "gaps"."""

    def add_columns(self, progress: Progress) -> None:
        self._choose_power()
        self._add_while_earned()
        self._is_early, self._judged = False, {}
        for sweep in range(_MOST_SWEEPS):
            progress((sweep + 1) / (_MOST_SWEEPS + 1))
            if not self._sweep():
                break

    def add_interactions(self) -> None:
        interactions = Interactions(self._clusters)
        while len(self.sketch.pairs) < MOST_INTERACTIONS:
            if not (larger := interactions.best(self.sketch, self._others())):
                break
            self.sketch = larger
        if self.sketch.pairs:
            self._sweep()

    @property
    def columns(self) -> list[str]:
        """Those chosen, strongest first."""
        return sorted(self.sketch.shapes, key=lambda name: -self.merits.get(name, 0.0))

    @property
    def terms(self) -> list[Term]:
        return self.sketch.terms(self.columns)

    def twins(self, name: str) -> list[str]:
        """The chosen columns that are near-duplicates of one."""
        return [twin for twin in self._candidates.twins(name) if twin in self.sketch.shapes]

    def _sweep(self) -> bool:
        before = self.sketch.draft
        self._choose_power()
        for name in reversed(self.columns):
            self._reconsider(name)
        self._add_while_earned()
        return self.sketch.draft is not before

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
            self.sketch = replace(self.sketch, draft=draft.for_target(self._response.raised[power]))
            self.power = power

    def _others(self) -> list[str]:
        return self._candidates.by_promise(self.sketch.draft, self.sketch.shapes)

    def _add_while_earned(self) -> None:
        turned_down: set[str] = set()
        while len(self.sketch.shapes) < self._most:
            others = self._others()
            for name in (name for name in others if name not in turned_down):
                if len(turned_down) < _MOST_TURNED_DOWN:
                    if self._add(name):
                        break
                    turned_down.add(name)
            else:
                if self._is_early or not self._add_pair(others):
                    return

    def _add(self, name: str) -> bool:
        if self._judged.get(name) is self.sketch.draft:
            return False
        self._judged[name] = self.sketch.draft
        if found := self._weigh(self.sketch, name):
            self.sketch = self._with(self.sketch, name, found)
        return found is not None

    def _add_pair(self, others: list[str]) -> bool:
        """Add two numbers that matter only together, as a value before and after do."""
        draft = self.sketch.draft
        first, second, explained = self._candidates.best_pair(draft, others)
        bar = 2 * (self._bar(0) + coefficient_price(draft.n))
        if (
            explained < LEAST_TWIN_PARTIAL * draft.rss
            or draft.fall_in_deviance(draft.rss - explained, 2) < bar
        ):
            return False
        menu = self._menus[first]
        start = self._with(self.sketch, first, Weighing(menu, draft, self._clusters).fit(menu.line))
        if found := self._weigh(start, second):
            self.sketch = self._with(start, second, found)
        return found is not None

    def _reconsider(self, name: str) -> None:
        """Give a column another shape, drop it, or swap it for a near-duplicate."""
        sketch = self.sketch
        if name not in sketch.shapes or self._judged.get(name) is sketch.draft:
            return
        rest = sketch.without(name)
        twins = (twin for twin in self._candidates.twins(name) if twin not in rest.shapes)
        rivals = {name: self._weigh(rest, name, sketch)} | {t: self._weigh(rest, t) for t in twins}
        found = {each: weighed for each, weighed in rivals.items() if weighed}
        if not found:
            self.sketch = rest
        elif (best := max(found, key=lambda each: found[each].merit)) != name:
            self.sketch = self._with(rest, best, found[best])
        elif found[name].shape != sketch.shapes[name]:
            self.sketch = self._with(sketch, name, found[name])
        else:
            self.merits[name] = found[name].merit
        self._judged[name] = self.sketch.draft

    def _with(self, sketch: Sketch, name: str, found: Weighed) -> Sketch:
        self._judged[name], self.merits[name] = found.draft, found.merit
        return replace(sketch, draft=found.draft, shapes={**sketch.shapes, name: found.shape})

    def _weigh(self, rest: Sketch, name: str, standing: Sketch | None = None) -> Weighed | None:
        """The column's best shape, if that earns a place. `standing` is a sketch that holds it."""
        partners, known = (
            ([*standing.partners(name)], [standing.shapes[name]]) if standing else ([], [])
        )
        weighing = Weighing(self._menus[name], rest.draft, self._clusters, partners)
        # Early on, the bar is as it will be if a few more columns prove to be of use.
        ahead, caution = (2, _EARLY_CAUTION) if self._is_early else (0, 0.0)
        found, base = (
            weighing.best(self._bar(len(rest.shapes) + ahead), known, caution),
            weighing.rest,
        )
        is_slight = base.rss - found.draft.rss < LEAST_TWIN_PARTIAL * base.rss
        if weighing.adds_nothing:
            self.reasons[name] = "fixed"
        elif is_slight and any(twin in rest.shapes for twin in self._candidates.twins(name)):
            self.reasons[name] = "twin"
        elif found.shape is not NOTHING and base.n < self._least_rows:
            self.reasons[name] = "gaps"
        else:
            self.reasons.pop(name, None)
            return None if found.shape is NOTHING else found
        return None

    def _bar(self, n_chosen: int) -> float:
        """The best of many useless columns gains by luck, but less so where many are of use.

        This is Foster and Stine's (1999) penalty, which bounds the share of false choices.
        """
        luck = 2 * np.log(max(len(self._menus) / (n_chosen + 1), 1))
        return max(float(luck) + _FIRST_BAR / (n_chosen + 1) ** 3, LEAST_BAR)
