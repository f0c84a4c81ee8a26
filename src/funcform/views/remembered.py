"""The scenes and verdicts of a table's latest views, for an explorer that moves among them."""

from collections import deque
from dataclasses import replace
from functools import lru_cache, partial

from funcform.analysis.checking.verdicts import Advice
from funcform.views.allowances import with_allowances
from funcform.views.density import DrawnRows
from funcform.views.judgement import Judgement, check_view, view_findings, with_notices
from funcform.views.linked_rows import place_rows
from funcform.views.relationship import PlacedRows, Relationship
from funcform.views.scenes.relationship import relationship_scene
from funcform.views.shapes import drawn_shape
from funcform.views.view import View
from funcform.views.workspace import Workspace

_VIEWS_KEPT = 48


class RememberedViews:
    """Threads may share it. `look_further` is as for `judge_view`."""

    def __init__(self, space: Workspace, look_further: bool) -> None:
        self._space = space
        self._smoothed = lru_cache(4)(self._smooth)
        self._shapes = lru_cache(_VIEWS_KEPT)(partial(drawn_shape, space))
        self._placed = lru_cache(3)(partial(place_rows, space))
        # Until their mends are found, verdicts hold on to their fit.
        self._checked = checked = lru_cache(2)(partial(check_view, space))

        def judge(view: View) -> Judgement:
            found = with_notices(checked(view), space, view, look_further)
            verdicts = tuple(each.settled() for each in found.verdicts)
            return replace(found, verdicts=verdicts, findings=view_findings(space, view))

        self._judged = lru_cache(_VIEWS_KEPT)(judge)
        self._judged_lately: deque[View] = deque(maxlen=_VIEWS_KEPT)
        self.relationship = lru_cache(_VIEWS_KEPT)(self._relationship)
        self.drawn_rows = lru_cache(1)(self._drawn_rows)
        self.scene = lru_cache(_VIEWS_KEPT)(
            lambda view: relationship_scene(self.relationship(view), line=True)
        )

    def verdicts(self, view: View) -> Judgement:
        """The judgement less its notices and mends, which each take a search."""
        found = self._checked(view.model_part)
        return replace(found, verdicts=tuple(replace(v, advise=Advice) for v in found.verdicts))

    def judgement(self, view: View) -> Judgement:
        found = self._judged(view.model_part)
        self._judged_lately.append(view.model_part)
        return found

    def is_judged(self, view: View) -> bool:
        return view.model_part in tuple(self._judged_lately)

    def _rows(self, view: View) -> PlacedRows:
        plain = replace(_for_points(view), method=View.method, span=View.span, robust=False)
        return self._placed(plain)

    def _relationship(self, view: View) -> Relationship:
        return replace(
            self._smoothed(_for_points(view)),
            shape=self._shapes(replace(view.model_part, scale=view.scale)),
        )

    def _smooth(self, view: View) -> Relationship:
        return with_allowances(self._rows(view).smoothed(view.method, view.span), self._space, view)

    def _drawn_rows(self, view: View) -> DrawnRows:
        return self._rows(view).drawn(self.relationship(view))


def _for_points(view: View) -> View:
    """A shape moves the points only through the terms that are adjusted for."""
    return view if view.adjust else replace(view, shape=None)
