"""A relationship explorer whose factor's levels can be merged, by hand or along the merge path."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import ipywidgets
import traitlets

from funcform.analysis.choosing.merging import group_name, merge_path
from funcform.data.aliases import Table
from funcform.data.columns import level_name
from funcform.data.tables import get_column
from funcform.errors import FuncformError
from funcform.views.density import MOST_DOTS
from funcform.views.view import Merges, View, as_merges
from funcform.views.workspace import Workspace
from funcform.widgets import controls
from funcform.widgets.explorer import state
from funcform.widgets.relationship import RelationshipExplorer


class MergingExplorer(RelationshipExplorer):
    """`merges` maps each column to its groups, which are as `fct_collapse` takes them."""

    by = state()
    points = state(False)
    merges = state({})

    def __init__(self, data: Table, weights: Any = None) -> None:
        super().__init__(data, weights)
        self._panel.layout.height = "215px"
        self._earlier_merges: list[Any] = []
        self.points = len(self._space.table) <= MOST_DOTS
        self._points_toggle = self._bind(ipywidgets.ToggleButton(description="Points"), "points")
        self._picker = ipywidgets.SelectMultiple(
            rows=8, tooltip="Ctrl-click or ⌘-click to pick several"
        )
        self._path_slider = ipywidgets.IntSlider(
            description="Merges", tooltip="Merge the closest levels, one pair at a time", max=1
        )
        self.on_change(self._path_slider, self.merge_closest)
        self._undo = self.button("Undo", "Take back the last merge", self.undo)
        merge = self.button(
            "Merge", "Merge the picked levels", lambda: self.merge(self._picker.value)
        )
        self._merge_box = controls.styled(
            ipywidgets.VBox(
                [self._picker, controls.row(merge, self._undo), controls.row(self._path_slider)]
            ),
            "side",
        )

    @property
    def levels(self) -> list[str]:
        """The factor's levels, after any merges."""
        view = self._unadjusted_view(self.state)
        return self._level_names(view.grouping, view.merges)

    def merge(self, levels: Sequence[Any], name: str | None = None) -> None:
        """Merge some of the factor's current levels into one."""
        column, picked = self._grouping, list(dict.fromkeys(map(level_name, levels)))
        if len(picked) < 2:
            raise FuncformError(
                "a merge takes two or more levels. Ctrl-click or ⌘-click to pick them."
            )
        groups = dict(self.merges.get(column, {}))
        members = [member for level in picked for member in groups.pop(level, [level])]
        order = {level: place for place, level in enumerate(self._level_names(column, ()))}
        members.sort(key=lambda member: order.get(member, -1))
        taken = [level for level in self.levels if level not in picked]
        if name in taken:
            raise FuncformError(f"{column} already has a level {name!r}. Choose another name.")
        self._change_merges(groups | {name or group_name(members, taken): members})

    def merge_closest(self, n_merges: int) -> None:
        """Go `n_merges` steps along the merge path of the view's model."""
        view = replace(self._view(), merges=()).model_part
        path = self._path(view)
        # The path lacks any level whose rows are all incomplete.
        self._change_merges(path.groups(max(len(path.levels) - n_merges, 1)))

    def undo(self) -> None:
        """Take back the last merge."""
        if self._earlier_merges:
            self.merges = self._earlier_merges.pop()

    @property
    def _grouping(self) -> str:
        return self.by or self.x

    def _change_merges(self, groups: Mapping[str, Sequence[Any]]) -> None:
        before = self.merges
        self.merges = before | {self._grouping: groups}
        self._earlier_merges.append(before)
        self._undo.disabled = False

    def _use(self, space: Workspace) -> None:
        super()._use(space)
        self._path = lru_cache(4)(
            lambda view: merge_path(space.fit(view), view.grouping, self.show_progress)
        )

    def _level_names(self, column: str, merges: Merges) -> list[str]:
        return [
            level_name(level) for level in self._space.factor(column, merges).categories.tolist()
        ]

    @traitlets.validate("by")
    def _check_factor(self, proposal: Any) -> str | None:
        return (
            None
            if proposal.value is None
            else str(get_column(self._space.table, proposal.value).name)
        )

    @traitlets.validate("merges")
    def _check_merges(self, proposal: Any) -> dict[str, dict[str, list[str]]]:
        checked = {}
        for column, groups in proposal.value.items():
            if merges := as_merges(groups):
                self._space.factor(str(column), merges)
                checked[str(column)] = {name: list(levels) for name, levels in merges}
        return checked

    def _unadjusted_view(self, chosen: dict[str, Any]) -> View:
        by = chosen["by"]
        merges = as_merges(chosen["merges"].get(by or chosen["x"], {}))
        view = super()._unadjusted_view(chosen)
        return replace(view, by=by, merges=merges, points=by is None or bool(chosen["points"]))

    @property
    def _hint(self) -> str:  # type: ignore[override]
        return super()._hint if self.points or self.by is None else ""

    def _show_state(self) -> None:
        super()._show_state()
        self._undo.disabled = not self._earlier_merges

    def _draw(self) -> None:
        super()._draw()
        has_factor = self.by is not None or self._space.kind(self.x) == "factor"
        controls.set_class(self._merge_box, "hidden", not has_factor)
        if has_factor:
            levels, n_unmerged = self.levels, len(self._level_names(self._grouping, ()))
            if list(self._picker.options) != levels:
                controls.offer(self._picker, levels, ())
            with self._path_slider.hold_sync():
                self._path_slider.max = n_unmerged - 1
                self._path_slider.value = n_unmerged - len(levels)
