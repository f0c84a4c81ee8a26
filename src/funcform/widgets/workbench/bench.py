"""`explore`, and the workbench that it returns."""

from collections.abc import Sequence
from functools import partial
from os import PathLike
from typing import Any

import ipywidgets
import plotnine as p9

from funcform.data.aliases import Table
from funcform.data.columns import column_kind, is_boolean
from funcform.errors import FuncformError, require_choice
from funcform.model.fit import Fit
from funcform.plots.effect import plot_effect
from funcform.session.editor import Editor
from funcform.text import counted, number
from funcform.widgets import controls
from funcform.widgets.binding import State
from funcform.widgets.explorer import Explorer, state
from funcform.widgets.lifetime import close_parts, forget
from funcform.widgets.workbench.build_tab import BuildTab
from funcform.widgets.workbench.code_tab import CodeTab
from funcform.widgets.workbench.data_tab import DataTab
from funcform.widgets.workbench.judge_tab import JudgeTab
from funcform.widgets.workbench.start import start_page
from funcform.widgets.workbench.tab import Tab

_TABS: dict[str, type[Tab]] = {
    "Data": DataTab,
    "Build": BuildTab,
    "Judge": JudgeTab,
    "Code": CodeTab,
}


def explore(
    data: Table | Fit = None,
    response: str | None = None,
    session: str | PathLike[str] | None = None,
    *,
    weights: str | None = None,
) -> "Workbench":
    """Open a workbench on a table or, with none, offer the bundled data and an upload button.

    >>> from funcform import datasets
    >>> bench = explore(datasets.cars(), "dist")
    >>> bench.add("I(speed^2)")
    >>> bench.formula
    'dist ~ I(speed^2)'
    """
    return Workbench(data, response, session, weights)


class Workbench(Explorer, Editor):
    """From a table to a model. `tab` is the one showing, and each edit is a method."""

    tab = state("Data")
    _hint = ""

    def __init__(
        self,
        data: Table,
        response: str | None,
        session: str | PathLike[str] | None,
        weights: str | None,
    ) -> None:
        super().__init__()
        self._made: dict[str, Tab] = {}
        self._start_page = start_page(self) if data is None else ipywidgets.VBox()
        self._response = ipywidgets.Dropdown(description="Response")
        self._formula = controls.styled(ipywidgets.Text(continuous_update=False), "grow", "kept")
        for name, control in (("response", self._response), ("formula", self._formula)):
            self.on_change(control, partial(setattr, self, name))
        self._undo = self.button("Undo", "Take back the last step", self.undo)
        self._redo = self.button("Redo", "Take the undone step again", self.redo)
        propose = self.button("Suggest", "Propose powers, predictors and merges", self._propose)
        self._summary = controls.text("one-line")
        self._announcement = controls.text("announcement")
        self._tabs = ipywidgets.Tab([ipywidgets.VBox() for _ in _TABS])
        for place, title in enumerate(_TABS):
            self._tabs.set_title(place, title)
        self._tabs.observe(self._follow_tabs, "selected_index")
        header = controls.row(self._response, self._formula, self._undo, self._redo, propose)
        self._head = ipywidgets.VBox([header, self._summary])
        with self._closing_on_error():
            self.begin(data, response, weights, session)
        tab = "Data" if response is None else "Build"
        self._open(
            self._start_page, self._head, self._status, self._announcement, self._tabs, tab=tab
        )

    def plot(self) -> p9.ggplot:
        """The model along its first predictor or, until it has one, the candidate on show."""
        if predictors := self.fit.parsed.predictors:
            return plot_effect(self.fit, predictors[0])
        build = self._tab("Build")
        assert isinstance(build, BuildTab)
        with self._quietly():
            build.show()
        return build.showing().plot()

    def close(self) -> None:
        super().close()
        if self._project is not None:
            forget(self._project)

    def announce(self, sentences: Sequence[str]) -> None:
        """Show some sentences until the next edit."""
        self._announcement.value = controls.lines(sentences, "notice")

    def _checked(self, name: str, value: Any, chosen: State) -> Any:
        require_choice("tab", value, _TABS)
        return value

    def _follow_tabs(self, change: Any) -> None:
        self.tab = list(_TABS)[change.new or 0]

    def _tab(self, name: str) -> Tab:
        if name not in self._made:
            self._made[name] = _TABS[name](self)
            self._tabs.children[list(_TABS).index(name)].children = (self._made[name],)
        return self._made[name]

    def _propose(self) -> None:
        proposal = self.suggest()
        self._announcement.value = proposal._repr_html_()

    def _changed(self, is_new_table: bool = False) -> None:
        while is_new_table and self._made:
            _, stale = self._made.popitem()
            close_parts(stale, sparing=self)
            stale.close()
        self.announce(self.news)
        self.refresh()

    def _draw(self) -> None:
        has_table = self._project is not None
        controls.set_class(self._start_page, "hidden", has_table)
        for part in (self._head, self._tabs):
            controls.set_class(part, "hidden", not has_table)
        if not has_table:
            return
        data = self.data
        numeric = [
            name
            for name, c in data.items()
            if column_kind(c) == "numeric" or is_boolean(c) or name == self.response
        ]
        controls.offer(self._response, numeric, self.response)
        self._formula.value = self.formula
        self._undo.disabled, self._redo.disabled = not self.session.edits, not self.session.undone
        self._summary.value = controls.lines([self._headline()], "muted")
        self._tabs.selected_index = list(_TABS).index(self.tab)
        self._tab(self.tab).show()
        self.show_progress(1.0)

    def _headline(self) -> str:
        try:
            fit = self.fit
        except FuncformError as error:
            return f"{counted(len(self.data), 'row')}; {error}"
        size = f"{counted(fit.n, 'row')}, {counted(fit.rank, 'coefficient')}"
        return " ".join([f"{size}, R² {number(fit.r_squared)}.", *fit.notes])

    def __repr__(self) -> str:
        return f"Workbench: {self.formula or 'run the cell to choose a table and a response'}"
