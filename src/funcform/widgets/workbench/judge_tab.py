"""The Judge tab: the current model's equation, effects, diagnostics, parameter space and rivals."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import ipywidgets

from funcform.model.fit import Fit
from funcform.session.fragments import comparison_table
from funcform.views.diagnostics import diagnose
from funcform.views.scenes.diagnostics import diagnostic_scenes
from funcform.widgets import controls
from funcform.widgets.chart import Chart
from funcform.widgets.parameters import ParameterExplorer
from funcform.widgets.workbench.tab import Tab

if TYPE_CHECKING:
    from funcform.widgets.workbench.bench import Workbench

_VIEWS = ("Equation", "Effects", "Diagnostics", "Parameter space", "Compare")


class JudgeTab(Tab):
    def __init__(self, bench: "Workbench") -> None:
        super().__init__(bench)
        self._choice = self._redraw_on(
            ipywidgets.ToggleButtons(options=_VIEWS, style={"button_width": "auto"})
        )
        self._page = controls.text("scroll", height=590)
        self._panels: list[tuple[Chart, Any]] = []
        self._grid = ipywidgets.GridBox(layout={"grid_template_columns": "1fr 1fr"})
        self._explorer: ParameterExplorer | None = None
        self._explored: Fit | None = None
        self._holder = ipywidgets.VBox()
        pin = bench.button("Pin this model", "Keep it to compare with later ones", bench.pin)
        self.children = (controls.row(controls.styled(self._choice, "grow"), pin), self._holder)

    def show(self) -> None:
        fit, choice = self.bench.fit, self._choice.value
        try:
            shown = self._view(fit, choice)
        except Exception:
            self._holder.children = ()
            raise
        self._holder.children = (shown,)

    def _view(self, fit: Fit, choice: str) -> Any:
        if choice == "Diagnostics":
            return self._diagnostics(fit)
        if choice == "Parameter space":
            return self._parameter_space(fit)
        if choice == "Equation":
            self._page.value = fit.equation().html + fit.summary()._repr_html_()
        elif choice == "Effects":
            self._page.value = fit.effects()._repr_html_()
        else:
            hint = ["Pin a model, then change it: both will be listed."] * (
                not self.bench.recipe.pinned
            )
            self._page.value = comparison_table(self.bench.comparison()) + controls.lines(
                hint, "muted"
            )
        return self._page

    def _diagnostics(self, fit: Fit) -> Any:
        found = diagnose(fit)
        if not self._panels:
            self._panels = [(Chart(260, most_ticks=6), controls.text("legend")) for _ in range(4)]
            self._grid.children = [
                controls.styled(ipywidgets.VBox(p), "column") for p in self._panels
            ]
        scenes = diagnostic_scenes(found)
        scenes[-1] = replace(scenes[-1], notes=(*scenes[-1].notes, *found.notes))
        for (chart, caption), scene in zip(self._panels, scenes, strict=True):
            chart.draw(scene)
            caption.value = controls.lines(scene.notes, "caption")
        return self._grid

    def _parameter_space(self, fit: Fit) -> Any:
        if fit is not self._explored:
            explorer = ParameterExplorer(fit)
            if self._explorer is not None:
                self._explorer.close()
            self._explorer, self._explored = explorer, fit
        return self._explorer
