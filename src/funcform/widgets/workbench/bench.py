"""`explore`, and the workbench that it returns."""

from collections.abc import Callable
from os import PathLike
from typing import TYPE_CHECKING, Any

import ipywidgets

from funcform.data.aliases import Table
from funcform.errors import require_choice
from funcform.model.fit import Fit
from funcform.session.editor import Editor
from funcform.session.story import last_step
from funcform.widgets import controls
from funcform.widgets.binding import State
from funcform.widgets.explorer import Explorer, state
from funcform.widgets.lifetime import close_parts, forget
from funcform.widgets.workbench.build_tab import BuildTab
from funcform.widgets.workbench.code_tab import CodeTab
from funcform.widgets.workbench.data_tab import DataTab
from funcform.widgets.workbench.file_page import FilePage
from funcform.widgets.workbench.header import Header
from funcform.widgets.workbench.judge_tab import JudgeTab
from funcform.widgets.workbench.resume_bar import ResumeBar
from funcform.widgets.workbench.tab import Tab

if TYPE_CHECKING:
    import plotnine as p9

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
    cluster: str | None = None,
) -> "Workbench":
    """Open a workbench on a table or a fit. With neither, it offers an upload and the bundled data.

    Every step is saved in the file `session`, from which the same call later resumes. With no
    `session`, steps are saved in your Jupyter data folder, and the workbench offers to resume them.

    >>> from funcform import datasets
    >>> bench = explore(datasets.cars(), "dist")
    >>> bench.add("I(speed^2)")
    >>> bench.formula
    'dist ~ I(speed^2)'
    """
    bench = Workbench(data, response, session, weights)
    if cluster is not None:
        with bench._closing_on_error():
            bench.set_errors(cluster=cluster)
    return bench


class Workbench(Explorer, Editor):
    """From a table to a model. `tab` is the one showing, and each edit is a method."""

    tab = state("Data")

    def __init__(
        self,
        data: Table | Fit,
        response: str | None,
        session: str | PathLike[str] | None,
        weights: str | None,
    ) -> None:
        super().__init__()
        self._made: dict[str, Tab] = {}
        self._resume_bar = ResumeBar(self, self)
        self._files: FilePage | None = None
        self._files_holder = ipywidgets.VBox()
        self._header = Header(
            self, self, self._announce, self._toggle_files, self._show_terms, self._show_reasons
        )
        self._notices = controls.text("announcement")
        self._announcement = controls.text("announcement", "hint")
        self._tabs = ipywidgets.Tab([ipywidgets.VBox() for _ in _TABS])
        for place, title in enumerate(_TABS):
            self._tabs.set_title(place, title)
        self._tabs.observe(self._follow_tabs, "selected_index")
        controls.styled(self, "workbench")
        with self._closing_on_error():
            self.begin(data, response, weights, session)
        parts = self._resume_bar, self._header, self._status, self._notices, self._announcement
        tab = "Judge" if isinstance(data, Fit) else "Data" if response is None else "Build"
        self._open(*parts, self._files_holder, self._tabs, tab=tab)

    def plot(self) -> "p9.ggplot":
        """The model along its first predictor or, until it has one, the candidate on show."""
        # plotnine is slow to load, and a live view has no need of it.
        from funcform.plots.effect import plot_effect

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

    def on_change(self, control: Any, action: Callable[[Any], object]) -> Any:
        """As for any explorer, and a control whose change is refused goes back."""

        def act(value: Any) -> None:
            try:
                action(value)
            except Exception:
                self.refresh()
                raise

        return super().on_change(control, act)

    def single_button(self, label: str, tooltip: str, action: Callable[[], object]) -> Any:
        """A button whose second press would act on what the user has not yet seen."""

        def act() -> None:
            controls.set_class(button, "busy", True)
            try:
                action()
            finally:
                controls.set_class(button, "busy", False)

        button = controls.styled(self.button(label, tooltip, act), "single")
        return button

    def answer(self, action: Callable[..., object], *arguments: Any) -> None:
        self._answer(action, *arguments)

    @property
    def _hint(self) -> str:  # type: ignore[override]
        return last_step(self.project, self.session) if self._project else ""

    def _announce(self, html: str) -> None:
        """Show something until the next edit."""
        self._announcement.value = html
        self._say("")

    def _checked(self, name: str, value: Any, chosen: State) -> Any:
        require_choice("tab", value, _TABS)
        return value

    def _follow_tabs(self, change: Any) -> None:
        self._announcement.value = ""
        self.tab = list(_TABS)[change.new or 0]

    def _tab(self, name: str) -> Tab:
        if name not in self._made:
            self._made[name] = _TABS[name](self, self)
            self._tabs.children[list(_TABS).index(name)].children = (self._made[name],)
        return self._made[name]

    def _show_terms(self, terms: tuple[str, ...]) -> None:
        self._turn_to_judge(lambda judge: judge.show_terms(terms))

    def _show_reasons(self) -> None:
        self._turn_to_judge(JudgeTab.show_reasons)

    def _turn_to_judge(self, choose: Callable[[JudgeTab], None]) -> None:
        judge = self._tab("Judge")
        assert isinstance(judge, JudgeTab)
        with self._quietly():
            choose(judge)
        self.tab = "Judge"

    def _file_page(self) -> FilePage:
        if self._files is None:
            self._files = FilePage(self, self)
            self._files_holder.children = (self._files,)
        return self._files

    def _toggle_files(self) -> None:
        page = self._file_page()
        page.is_wanted = not page.is_wanted
        if page.is_wanted:
            self.look_for_earlier_work()
        self.refresh()

    def _changed(self, is_new_table: bool = False) -> None:
        while is_new_table and self._made:
            _, stale = self._made.popitem()
            close_parts(stale, sparing=self)
            stale.close()
        self._header.forget_typing()
        self._announcement.value = ""
        self.refresh()

    def _draw(self) -> None:
        has_table = self._project is not None
        shows_files = not has_table or (self._files is not None and self._files.is_wanted)
        controls.set_class(self._files_holder, "hidden", not shows_files)
        for part in (self._header, self._tabs):
            controls.set_class(part, "hidden", not has_table)
        self._resume_bar.show()
        if shows_files:
            self._file_page().show()
        if has_table:
            self._notices.value = controls.lines([self.saving_problem], "error") + controls.lines(
                [*self.news, *self.skipped], "notice"
            )
            self._header.show()
            self._tabs.selected_index = list(_TABS).index(self.tab)
            self._tab(self.tab).show()
            self.show_progress(1.0)

    def __repr__(self) -> str:
        return f"Workbench: {self.formula or 'run the cell to choose a table and a response'}"
