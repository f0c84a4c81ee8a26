"""The Judge tab: the current model's equation, effects, diagnostics, parameter space and rivals."""

from typing import Any

import ipywidgets

from funcform.errors import FuncformError
from funcform.model.fit import Fit
from funcform.plots.svg import Figure
from funcform.session.editor import Editor
from funcform.session.fragments import comparison_table, summary_without
from funcform.session.story import latest_reasons
from funcform.views.diagnostics import diagnose
from funcform.views.scenes.diagnostics import diagnostic_scenes
from funcform.widgets import controls
from funcform.widgets.picture import Event, Frame, Picture
from funcform.widgets.workbench.model_effects import ModelEffects
from funcform.widgets.workbench.model_parameters import ModelParameters
from funcform.widgets.workbench.tab import Host, Tab

_VIEWS = ("Equation", "Effects", "Diagnostics", "Parameter space", "Compare", "Reasons")


class JudgeTab(Tab):
    def __init__(self, editor: Editor, host: Host) -> None:
        super().__init__(editor, host)
        self._choice = self._redraw_on(
            ipywidgets.ToggleButtons(options=_VIEWS, style={"button_width": "auto"})
        )
        self._picture = Picture(lambda event: host.answer(self._act_on_pin, event))
        self._explorer: ModelParameters | None = None
        self._effects_explorer: ModelEffects | None = None
        self._holder = controls.styled(ipywidgets.VBox(), "judged")
        self._pin = host.button("Pin this model", "Keep it to compare with later ones", editor.pin)
        self.children = (
            controls.row(controls.styled(self._choice, "grow"), self._pin),
            self._holder,
        )

    def show(self) -> None:
        state = self.editor.current
        self._pin.disabled = state.as_pin in state.pins
        try:
            self._holder.children = (self._view(self._choice.value),)
        except Exception:
            self._holder.children = ()
            raise

    def show_terms(self, terms: tuple[str, ...]) -> None:
        """Turn to the ellipse of two coefficients."""
        self._choice.value = "Parameter space"
        self._parameter_space().terms = terms

    def show_reasons(self) -> None:
        self._choice.value = "Reasons"

    def _view(self, choice: str) -> Any:
        if choice == "Compare":
            frame = self._comparison()
        elif choice == "Reasons":
            frame = Frame(text=latest_reasons(self.editor.session))
        elif choice == "Diagnostics":
            frame = _diagnostics(self.editor.fit)
        elif choice == "Effects" and self.editor.fit.parsed.predictors:
            return self._effects()
        elif choice == "Effects":
            frame = Frame(text=self.editor.fit.effects()._repr_html_())
        elif choice == "Equation":
            fit = self.editor.fit
            frame = Frame(text=fit.equation().html + summary_without(fit, fit.notes))
        else:
            return self._parameter_space()
        self._picture.show(frame)
        return self._picture

    def _comparison(self) -> Frame:
        table = comparison_table(self.editor.comparison(), has_buttons=True)
        hint = (
            "" if self.editor.current.pins else "Pin a model, then change it: both will be listed."
        )
        return Frame(text=table + controls.lines([hint], "muted"))

    def _act_on_pin(self, event: Event) -> None:
        actions = {"restore": self.editor.restore, "remove": self.editor.unpin}
        if event.get("action") in actions:
            actions[event["action"]](int(event["row"]))

    def _effects(self) -> ModelEffects:
        old = self._effects_explorer
        if old is not None and old.fit is self.editor.fit:
            return old
        self._effects_explorer = ModelEffects(self.editor, old)
        if old is not None:
            self._holder.children = (self._effects_explorer,)
            old.close()
        return self._effects_explorer

    def _parameter_space(self) -> ModelParameters:
        old = self._explorer
        if old is not None and old.explored is self.editor.fit:
            return old
        # Where only rows have changed, the controls stay as they are if they can.
        settings = old.state if old is not None and old.model == self.editor.current.model else {}
        try:
            self._explorer = ModelParameters(self.editor, **settings)
        except FuncformError:
            self._explorer = ModelParameters(self.editor)
        if old is not None:
            self._holder.children = (self._explorer,)
            old.close()
        return self._explorer


def _diagnostics(fit: Fit) -> Frame:
    found = diagnose(fit)
    scenes = diagnostic_scenes(found)
    readings = [f"{scene.title}: {scene.notes[0]}" for scene in scenes]
    figures = tuple(Figure(scene, (640, 260)) for scene in scenes)
    return Frame(figures, controls.lines([*readings, *found.notes]))
