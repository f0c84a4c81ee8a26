"""The explorer inside the Build tab: one candidate, adjusted for the current model."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from funcform.views.view import View
from funcform.views.workspace import Workspace
from funcform.widgets import controls
from funcform.widgets.merging import MergingExplorer


class CandidateExplorer(MergingExplorer):
    """Its powers and merges are a preview, until the candidate is added."""

    _looks_further = False

    def __init__(self, space: Workspace, view: View, leave_out: Callable[[int], None]) -> None:
        super().__init__(space.table)
        self._leave_out = leave_out
        self.opened = view
        self.upcoming: list[View] = []
        """The views that are likely to be asked for next."""
        self._use(space)
        self._axis_row.children += (self._points_toggle,)
        self._open(
            self._axis_row,
            self._picture_row,
            self._status,
            controls.row(self._panel, self._merge_box),
            **_settings(view),
        )

    @property
    def chosen(self) -> View:
        return self._view()

    def show(self, space: Workspace, view: View) -> None:
        """Turn to another candidate, model or table."""
        if space is self._space and view == self.opened:
            return
        if space is not self._space:
            self._use(space)
        self.opened = view
        self._earlier_merges.clear()
        self.set(merges={}, **_settings(view))

    def _view(self, **changes: Any) -> View:
        chosen = self.state | changes
        return replace(self._unadjusted_view(chosen), adjust=chosen["adjust"])

    def _nearby(self) -> Any:
        yield from ({"merges": {}, **_settings(view)} for view in self.upcoming)
        yield from super()._nearby()

    def _toggle_row(self, row: int) -> None:
        self._attempt(self._leave_out, row)


def _settings(view: View) -> dict[str, Any]:
    powers = {"x_power": view.x_power, "y_power": view.y_power}
    return {"x": view.x, "y": view.y, "by": view.by, "adjust": view.adjust, **powers}
