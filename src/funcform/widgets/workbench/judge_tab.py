"""The Judge tab: the current model's equation, effects, diagnostics, parameter space and rivals."""

from typing import TYPE_CHECKING, Any

import ipywidgets

from funcform.model.fit import Fit
from funcform.plots.svg import Figure
from funcform.session.fragments import comparison_table
from funcform.views.diagnostics import diagnose
from funcform.views.scenes.diagnostics import diagnostic_scenes
from funcform.widgets import controls
from funcform.widgets.parameters import ParameterExplorer
from funcform.widgets.picture import Frame, Picture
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
        self._picture = Picture()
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
                not self.bench.current.pins
            )
            self._page.value = comparison_table(self.bench.comparison()) + controls.lines(
                hint, "muted"
            )
        return self._page

    def _diagnostics(self, fit: Fit) -> Any:
        found = diagnose(fit)
        scenes = diagnostic_scenes(found)
        readings = [f"{scene.title}: {scene.notes[0]}" for scene in scenes]
        figures = tuple(Figure(scene, (640, 260)) for scene in scenes)
        self._picture.show(Frame(figures, controls.lines([*readings, *found.notes])))
        return self._picture

    def _parameter_space(self, fit: Fit) -> Any:
        if fit is not self._explored:
            explorer = ParameterExplorer(fit)
            if self._explorer is not None:
                self._explorer.close()
            self._explorer, self._explored = explorer, fit
        return self._explorer
