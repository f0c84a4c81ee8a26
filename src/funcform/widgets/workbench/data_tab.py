"""The Data tab: look over the columns, change their kinds, order levels and filter rows."""

from functools import lru_cache, partial

import ipywidgets

from funcform.analysis.columns.profile import ColumnProfile, profile_columns
from funcform.data.columns import MAX_LEVELS, as_factor, drop_unused_levels, level_name
from funcform.errors import FuncformError
from funcform.session.editor import Editor
from funcform.session.fragments import profile_table
from funcform.session.project import Prepared
from funcform.session.story import story_list
from funcform.widgets import controls
from funcform.widgets.workbench.tab import Host, Tab, matching

_RULES = {
    "above": ">",
    "at least": ">=",
    "below": "<",
    "at most": "<=",
    "at least the quantile": ">= quantile",
    "at most the quantile": "<= quantile",
    "not missing": "present",
}


class DataTab(Tab):
    """Its controls stand above the long table, near the line that shows their result."""

    def __init__(self, editor: Editor, host: Host) -> None:
        super().__init__(editor, host)
        self._profiles = lru_cache(2)(self._profile)
        self._search = self._redraw_on(controls.field("Search", "search", "short", "unlabelled"))
        self._table = controls.text("columns")
        self._column = self._redraw_on(controls.menu("Column"))
        self._kind = host.on_change(
            controls.menu("Kind"), lambda kind: editor.set_kind(self._column.value, kind)
        )
        self._rule = controls.menu("Keep rows", list(_RULES.items()))
        self._bound = controls.field("Value", "value", "short", "unlabelled")
        self._levels = controls.styled(
            ipywidgets.SelectMultiple(description="Levels", rows=6), "unlabelled"
        )
        self._story = controls.text()
        keep, drop = (partial(self._filter_levels, rule) for rule in ("in", "not in"))
        self._unmerge = host.button(
            "Unmerge", "Give the merged levels back", lambda: editor.unmerge(self._column.value)
        )
        level_buttons = controls.row(
            host.single_button("Keep", "Keep the rows with the picked levels", keep),
            host.single_button("Drop", "Drop the rows with the picked levels", drop),
            host.button("Move first", "The first level is the baseline", self._move_first),
            host.button("Reverse", "Reverse the order of the levels", self._reverse),
            self._unmerge,
        )
        self._level_box = controls.styled(ipywidgets.VBox([level_buttons, self._levels]), "levels")
        filtering = host.single_button("Filter", "Keep only these rows", self._filter)
        self.children = (
            controls.row(
                self._search,
                self._column,
                self._kind,
                controls.row(self._rule, self._bound, filtering),
            ),
            controls.styled(ipywidgets.Box([self._table, self._level_box]), "panes"),
            self._story,
        )

    def show(self) -> None:
        editor, project = self.editor, self.editor.project
        prepared = project.prepared(editor.current)
        profiles = self._profiles(prepared)
        names = matching(list(profiles), self._search.value)
        self._table.value = profile_table(profiles[name] for name in names)
        names = names or list(profiles)
        name = self._column.value if self._column.value in names else names[0]
        controls.offer(self._column, names, name)
        kind, given = profiles[name].kind, project.signature.columns[name]
        controls.offer(self._kind, ["date" if given == "date" else "numeric", "factor"], kind)
        has_levels = kind == "factor" and profiles[name].n_distinct <= MAX_LEVELS
        controls.set_class(self._level_box, "hidden", not has_levels)
        controls.set_class(self._unmerge, "hidden", name not in editor.current.merged)
        used = drop_unused_levels(as_factor(prepared.table[name])).categories if has_levels else []
        levels = list(map(level_name, used))
        if list(self._levels.options) != levels:
            controls.offer(self._levels, levels, ())
        story = story_list(project, editor.session)
        self._story.value = story and f"<b>Steps</b>{story}"

    def _profile(self, prepared: Prepared) -> dict[str, ColumnProfile]:
        profiles = profile_columns(prepared.table, progress=self.editor.show_progress)
        return {profile.name: profile for profile in profiles}

    def _picked(self) -> tuple[str, ...]:
        if not self._levels.value:
            raise FuncformError("pick one or more levels first.")
        return self._levels.value

    def _filter(self) -> None:
        self.editor.filter(self._column.value, self._rule.value, self._bound.value)

    def _filter_levels(self, rule: str) -> None:
        self.editor.filter(self._column.value, rule, self._picked())

    def _move_first(self) -> None:
        self.editor.relevel(self._column.value, self._picked())

    def _reverse(self) -> None:
        self.editor.relevel(self._column.value, self._levels.options[::-1])
