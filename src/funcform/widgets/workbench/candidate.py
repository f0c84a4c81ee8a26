"""The explorer inside the Build tab: one candidate, adjusted for the current model."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from funcform.errors import FuncformError
from funcform.formula.parsing import Term
from funcform.formula.powers import LOG, LOG1P
from funcform.model.findings.finding import Cure, Finding
from funcform.views.view import View, as_merges
from funcform.views.workspace import Workspace
from funcform.widgets import controls
from funcform.widgets.binding import Binding, Setting, State
from funcform.widgets.curing import CuringExplorer
from funcform.widgets.merging import MergingExplorer
from funcform.widgets.shaping import ShapingExplorer


class EditingRows(CuringExplorer):
    """A click takes the row out of the workbench's table, and not only out of this view."""

    _leave_out: Callable[..., None]

    def _click(self, wants_another: bool) -> None:
        rows = self._pointed
        self._point_at(())  # The rows are about to be numbered anew.
        if rows:
            self._leave_out(rows[0])

    def _apply(self, cure: Cure) -> None:
        if cure.leave_out:
            self._leave_out(*cure.leave_out)
        else:
            super()._apply(cure)


class CandidateExplorer(EditingRows, ShapingExplorer, MergingExplorer):
    """Its powers, shape and merges are a preview, until the candidate is added.

    Its owner moves `slider` among the candidates and calls `show`. `view_of` gives the view that
    each of them opens on, so that the neighbours can be sent ahead.
    """

    _looks_further = False

    def __init__(
        self,
        space: Workspace,
        view: View,
        leave_out: Callable[..., None],
        slider: Any,
        view_of: Callable[[str], View],
    ) -> None:
        super().__init__(space.table)
        self._leave_out = leave_out
        self.opened = view
        self._use(space)
        self._candidates = Binding(
            slider,
            lambda chosen: Setting(slider.value, enabled=not slider.disabled),
            lambda chosen, name: _opening(view_of(name)),
        )
        self._bindings.append(self._candidates)
        self._open(
            controls.row(*self._axis_controls(), self._points_toggle(), self._shape_slider()),
            self._body(self._merge_controls()),
            **_opening(view),
        )

    @property
    def chosen(self) -> View:
        return self._view(self._state)

    def show(self, space: Workspace, view: View, keeps_preview: bool) -> None:
        """Turn to another candidate, model or table. The same one may keep its preview."""
        self._note_move(self._candidates)
        merges = self.merges
        if space is not self._space:
            self._use(space)
        if keeps_preview and view.grouping == self.opened.grouping:
            # The last row of a merged level may have gone.
            with suppress(FuncformError):
                for column, groups in merges.items():
                    space.factor(column, as_merges(groups))
                self.refresh()
                return
        self.opened = view
        self.set(**_opening(view))
        self._undoings.clear()
        self._undo.disabled = True

    def _findings(self, chosen: State) -> Sequence[Finding]:
        """Only those that mark rows. The model's own stand above the tabs."""
        return [finding for finding in super()._findings(chosen) if finding.positions]

    def _errors_button(self, view: View) -> str:
        return ""

    def _adjusting_terms(self, view: View, adjust: Any) -> tuple[Term, ...]:
        return tuple(adjust)

    def _unadjusted_view(self, chosen: State) -> View:
        """For a model of `log1p(y)`, that takes the log's place on the slider."""
        view = super()._unadjusted_view(chosen)
        is_log1p = view.y_power == LOG and self.opened.y_power == LOG1P
        return replace(view, y_power=LOG1P) if is_log1p else view


def _opening(view: View) -> dict[str, Any]:
    """A candidate's shape is sought again as the view changes. The model's own curve stays."""
    return {
        "x": view.x,
        "y": view.y,
        "by": view.by,
        "x_power": view.x_power.exponent,
        "y_power": view.y_power.exponent,
        "shape": view.shape.kind if view.shape and view.by is None else view.shape,
        "adjust": view.adjust,
        "family": view.family,
        "vcov": view.errors.kind,
        "cluster": view.errors.cluster,
        "time": view.errors.time,
        "merges": {},
    }
