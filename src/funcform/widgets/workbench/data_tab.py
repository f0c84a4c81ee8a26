"""The Data tab: look over the columns, change their kinds, order levels and filter rows."""

from functools import lru_cache
from typing import TYPE_CHECKING

import ipywidgets

from funcform.analysis.columns.profile import profile_columns
from funcform.data.columns import MAX_LEVELS, as_factor, column_kind, level_name
from funcform.errors import FuncformError
from funcform.session.fragments import profile_table
from funcform.session.story import story_list
from funcform.widgets import controls
from funcform.widgets.workbench.tab import Tab, matching

if TYPE_CHECKING:
    from funcform.widgets.workbench.bench import Workbench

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
    def __init__(self, bench: "Workbench") -> None:
        super().__init__(bench)
        self._profiles = lru_cache(2)(
            lambda prepared: profile_columns(prepared.table, progress=bench.show_progress)
        )
        self._search = self._redraw_on(
            ipywidgets.Text(description="Search", placeholder="column name")
        )
        self._table = controls.text("scroll", height=290)
        self._column = self._redraw_on(ipywidgets.Dropdown(description="Column"))
        self._kind = ipywidgets.Dropdown(description="Kind")
        bench.on_change(self._kind, lambda kind: bench.set_kind(self._column.value, kind))
        self._rule = ipywidgets.Dropdown(description="Keep rows", options=list(_RULES.items()))
        self._bound = ipywidgets.Text(placeholder="value", layout={"flex": "0 1 110px"})
        self._levels = ipywidgets.SelectMultiple(rows=6)
        self._story = controls.text("panel", height=150)
        self._level_box = controls.row(
            self._levels,
            ipywidgets.VBox(
                [
                    bench.button(
                        "Keep",
                        "Keep the rows with the picked levels",
                        lambda: self._filter_levels("in"),
                    ),
                    bench.button(
                        "Drop",
                        "Drop the rows with the picked levels",
                        lambda: self._filter_levels("not in"),
                    ),
                    bench.button("Move first", "The first level is the baseline", self._move_first),
                    bench.button("Reverse", "Reverse the order of the levels", self._reverse),
                ],
                layout={"flex": "none"},
            ),
        )
        self.children = (
            controls.row(self._search),
            self._table,
            controls.row(
                controls.styled(self._column, "grow"),
                self._kind,
                controls.styled(self._rule, "grow"),
                self._bound,
                bench.button("Filter", "Keep only these rows", self._filter),
            ),
            ipywidgets.HBox([self._story, self._level_box]),
        )

    def show(self) -> None:
        data = self.bench.data
        names = matching(list(data.columns), self._search.value)
        profiles = {
            profile.name: profile
            for profile in self._profiles(self.bench.project.prepared(self.bench.current))
        }
        self._table.value = profile_table(profiles[name] for name in names)
        names = names or list(data.columns)
        name = self._column.value if self._column.value in names else names[0]
        controls.offer(self._column, names, name)
        kind = column_kind(data[name])
        controls.offer(self._kind, list(dict.fromkeys([kind, "numeric", "factor"])), kind)
        has_levels = kind == "factor" and profiles[name].n_distinct <= MAX_LEVELS
        controls.set_class(self._level_box, "hidden", not has_levels)
        levels = as_factor(data[name]).categories.tolist() if has_levels else []
        controls.offer(self._levels, [level_name(level) for level in levels], ())
        self._story.value = story_list(self.bench.project, self.bench.session) or controls.lines(
            ["No steps yet."], "muted"
        )

    def _picked(self) -> tuple[str, ...]:
        if not self._levels.value:
            raise FuncformError("pick one or more levels first.")
        return self._levels.value

    def _filter(self) -> None:
        self.bench.filter(self._column.value, self._rule.value, self._bound.value)

    def _filter_levels(self, rule: str) -> None:
        self.bench.filter(self._column.value, rule, self._picked())

    def _move_first(self) -> None:
        self.bench.relevel(self._column.value, self._picked())

    def _reverse(self) -> None:
        self.bench.relevel(self._column.value, self._levels.options[::-1])
