"""A relationship explorer whose factor's levels can be merged, by hand or along the merge path."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import ipywidgets
import pandas as pd

from funcform.data.aliases import Table
from funcform.data.tables import get_column
from funcform.errors import FuncformError
from funcform.views.density import MOST_DOTS
from funcform.views.merges import Merger, Merging
from funcform.views.view import View, as_merges
from funcform.views.workspace import Workspace
from funcform.widgets import controls
from funcform.widgets.binding import Setting, State
from funcform.widgets.explorer import state
from funcform.widgets.lifetime import forget
from funcform.widgets.relationship import RelationshipExplorer


class MergingExplorer(RelationshipExplorer):
    """`merges` maps each column to its groups, which are as `fct_collapse` takes them."""

    by = state()
    points = state()
    merges = state({})

    def __init__(self, data: Table, weights: Any = None, **unlisted: Any) -> None:
        super().__init__(data, weights, **unlisted)
        self._state = {**self._state, "points": len(self._table) <= MOST_DOTS}
        self._undoings: list[State] = []
        """For each merge, the changes that take it back and show its factor."""

    @property
    def levels(self) -> list[str]:
        """The factor's levels, after any merges."""
        view = self._unadjusted_view(self._state)
        return self._merger.levels(view.grouping, view.merges)

    def merge(self, levels: Sequence[Any], name: str | None = None) -> None:
        """Merge some of the factor's current levels into one."""
        view = self._unadjusted_view(self._state)
        merges = self._merger.joined(view.grouping, view.merges, levels, name)
        self._change(_with_merging(self._state, Merging(merges)))

    def merge_closest(self, n_merges: int) -> None:
        """Go `n_merges` steps along the merge path, beyond any merges made by hand."""
        if not pd.api.types.is_integer(n_merges) or n_merges < 0:
            raise FuncformError(f"n_merges must be a whole number, 0 or more, not {n_merges!r}.")
        changes = self._along_path(self._state, n_merges)
        self._merger.groups(changes["merges"][_grouping(self._state)])
        self._change(changes)

    def undo(self) -> None:
        """Take back the last merge, and show its factor."""
        if self._undoings:
            super()._change(self._undoings.pop())

    def close(self) -> None:
        super().close()
        forget(self._merger)

    def _use(self, space: Workspace) -> None:
        super()._use(space)
        self._merger = Merger(space, self.show_progress)

    def _points_toggle(self) -> Any:
        return self.bind(controls.toggle("Points", "Show the rows"), "points")

    def _merge_controls(self) -> Any:
        def steps(chosen: State) -> Setting:
            merging, most = _merging(chosen), 0
            if self._has_factor(chosen):
                most = len(self._merger.levels(_grouping(chosen), merging.by_hand)) - 1
            return Setting(min(merging.n_steps, most), range(most + 1), most > 0)

        self._picker = controls.styled(
            ipywidgets.SelectMultiple(description="Levels to merge", rows=8), "unlabelled"
        )
        merge = self.button(
            "Merge",
            "Merge the picked levels. Ctrl-click or ⌘-click to pick several",
            lambda: self.merge(self._picker.value),
        )
        self._undo = self.button("Undo", "Take back the last merge", self.undo)
        path = self.bind(controls.slider("Merges"), "merges", steps, self._along_path)
        box = ipywidgets.VBox([self._picker, controls.row(merge, self._undo), controls.row(path)])
        self._merge_box = controls.styled(box, "side")
        return self._merge_box

    def _has_factor(self, chosen: State) -> bool:
        return chosen["by"] is not None or self._space.kind(chosen["x"]) == "factor"

    def _along_path(self, chosen: State, n_steps: int) -> State:
        merging = Merging(_merging(chosen).by_hand)
        if n_steps:
            along = self._view({**chosen, **_with_merging(chosen, merging)}).model_part
            merging = replace(merging, n_steps=n_steps, along=along)
        return _with_merging(chosen, merging)

    def _change(self, changes: State) -> None:
        before = self._state
        if "merges" in changes and not self._quiet:
            after = self._after(before, changes)
            if after["merges"] != before["merges"]:
                self._undoings.append({"merges": before["merges"], "by": after["by"]})
        super()._change(changes)

    def _checked(self, name: str, value: Any, chosen: State) -> Any:
        match name:
            case "by" if value is not None:
                return str(get_column(self._table, value).name)
            case "points":
                return bool(value)
            case "merges":
                if not isinstance(value, Mapping):
                    raise FuncformError("merges must map each column to its groups of levels.")
                return {str(key): self._as_merging(str(key), each) for key, each in value.items()}
        return super()._checked(name, value, chosen)

    def _as_merging(self, column: str, groups: Any) -> Merging:
        if isinstance(groups, Merging):
            return groups
        self._space.factor(column, merges := as_merges(groups))
        return Merging(merges)

    def _reported(self, name: str, chosen: State) -> Any:
        if name != "merges":
            return super()._reported(name, chosen)
        found = {}
        for column, merging in chosen["merges"].items():
            try:
                merges = self._merger.groups(merging)
            except FuncformError:
                merges = merging.by_hand
            if merges:
                found[column] = {group: list(levels) for group, levels in merges}
        return found

    def _unadjusted_view(self, chosen: State) -> View:
        by, merges = chosen["by"], self._merger.groups(_merging(chosen))
        view = super()._unadjusted_view(chosen)
        return replace(view, by=by, merges=merges, points=by is None or chosen["points"])

    @property
    def _hint(self) -> str:  # type: ignore[override]
        if self.by is None:
            return super()._hint
        about_levels = "Point at a level to bring it and its band forward."
        return f"{about_levels} {super()._hint}" if self.points else about_levels

    def _show_controls(self) -> None:
        super()._show_controls()
        self._undo.disabled = not self._undoings
        controls.set_class(self._merge_box, "hidden", not self._has_factor(self._state))
        if self._has_factor(self._state) and list(self._picker.options) != (levels := self.levels):
            controls.offer(self._picker, levels, ())


def _grouping(chosen: State) -> str:
    return chosen["by"] or chosen["x"]


def _merging(chosen: State) -> Merging:
    return chosen["merges"].get(_grouping(chosen), Merging())


def _with_merging(chosen: State, merging: Merging) -> State:
    return {"merges": chosen["merges"] | {_grouping(chosen): merging}}
