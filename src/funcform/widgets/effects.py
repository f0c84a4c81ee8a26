"""`EffectExplorer`: the whole model at a glance, through a point that can be dragged."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from funcform.data.columns import level_name, show_date
from funcform.errors import FuncformError, require_choice, require_level
from funcform.model.chosen_values import read_point
from funcform.model.findings.finding import Cure, Finding
from funcform.model.fit import Fit, require_fit
from funcform.plots.svg import Figure
from funcform.session.view_code import effects_script
from funcform.views.effect_panels import EffectPanels, Panels
from funcform.views.response_axis import SCALES, model_axis, usual_scale
from funcform.widgets import controls
from funcform.widgets.binding import Setting, State
from funcform.widgets.curing import clicked_cure, finding_lines
from funcform.widgets.explorer import state
from funcform.widgets.framed import FramedExplorer
from funcform.widgets.lifetime import forget
from funcform.widgets.picture import Event, Frame

_LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)
_STEPS = {"ArrowLeft": -1, "ArrowDown": -1, "ArrowRight": 1, "ArrowUp": 1}
_SHIFTED_STEPS = 10


class _Point(dict[str, Any]):
    """Values that came from the panels, and need no reading."""


@dataclass(frozen=True, eq=False)
class _Model:
    fit: Fit
    panels: EffectPanels
    cured_by: str

    @staticmethod
    def of(fit: Fit, cured_by: str) -> "_Model":
        return _Model(fit, EffectPanels(fit, fit.covariance()), cured_by)


class EffectExplorer(FramedExplorer):
    """A panel for each column, on one y axis. Drag a column's value, and the prediction follows.

    The state is `at`, `level`, `scale` and `points`. Each is an attribute, and a keyword here.

    >>> from funcform import datasets, lm
    >>> explorer = EffectExplorer(lm("dist ~ speed", datasets.cars()))
    >>> explorer.at
    {'speed': 15.0}
    >>> explorer.at = {"speed": 30}
    >>> explorer.prediction["fit"].round(1).item(), explorer.outside
    (100.4, 'This lies outside the data: speed runs only from 4 to 25.')
    """

    at = state()
    level = state(0.95)
    scale = state()
    points = state()

    _hint = "Drag an orange point, or click its panel and use the arrow keys."

    def __init__(self, fit: Fit, at: Mapping[str, Any] | None = None, **opening: Any) -> None:
        require_fit(fit, "EffectExplorer", takes_robust=True)
        super().__init__(models=(_Model.of(fit, ""),))
        controls.styled(self, "effects")
        level = self.bind(
            controls.slider("Level"),
            "level",
            lambda chosen: Setting(chosen["level"], controls.stops(_LEVELS, chosen["level"])),
        )
        points = self.bind(controls.toggle("Points", "Show the rows, in bins"), "points")
        reset = self.button("Reset", "Go back to the typical values", lambda: self.set(at=None))
        self._open(
            controls.row(level, *self._scale_menu(), points, reset, self.copy_button(self.code)),
            self._body(),
            **{"at": at, "scale": None, "points": None} | opening,
        )

    @property
    def fit(self) -> Fit:
        """The model, after any cures."""
        return _latest(self._state).fit

    @property
    def _panels(self) -> EffectPanels:
        return _latest(self._state).panels

    @property
    def findings(self) -> Sequence[Finding]:
        """What is wrong with the model on show, worst first."""
        return self.fit.findings

    def cure(self, finding: Finding) -> None:
        """Do what the button beside one of the `findings` does."""
        if finding.cure is None or not _can_apply(finding.cure):
            raise FuncformError(f"this explorer cannot deal with that finding. {finding}")
        self._apply(finding.cure)

    def _apply(self, cure: Cure) -> None:
        cured = _Model.of(Fit(cure.applied_to(self.fit.spec)), cure.label)
        self._show_models((*self._state["models"], cured))

    def _show_models(self, models: tuple[_Model, ...]) -> None:
        self._change({"models": models, "at": self.moved_within(models[-1].fit)})

    def moved_within(self, fit: Fit) -> dict[str, Any]:
        """The values that were moved, and that another model has too."""
        kept = {}
        for name, value in self.moved.items():
            with suppress(FuncformError):
                read_point(fit.coded, {name: value})
                kept[name] = value
        return kept

    @property
    def prediction(self) -> pd.DataFrame:
        """What `predict` gives at the point, with its confidence interval, in original units."""
        units = "original" if self.fit.scale.is_undone else "model"
        average = "median" if self.fit.fitted_family.is_gaussian else "mean"
        point = pd.DataFrame([self.at])
        return self.fit.predict(point, "confidence", self.level, units, average=average)

    @property
    def moved(self) -> dict[str, Any]:
        """The part of `at` that is not at its typical value."""
        now, typical = self._state["at"], self.fit.coded.typical
        return {name: value for name, value in self.at.items() if now[name] != typical[name]}

    @property
    def outside(self) -> str:
        """Why the point lies outside the data, or an empty string."""
        return self._shown(self._state).outside

    def plot(self) -> Any:
        """The panels as a still plot."""
        # plotnine is slow to load, and a live view has no need of it.
        from funcform.plots.effect import draw_panels

        return draw_panels(self._shown(self._state, is_steady=False))

    def code(self) -> str:
        """Python that rebuilds the model and the plot."""
        return effects_script(self.fit, self._plot_options())

    def close(self) -> None:
        super().close()
        for model in self._state["models"]:
            forget(model.panels)

    def _plot_options(self) -> dict[str, Any]:
        """What differs from the defaults of `plot_effects`."""
        chosen = self._state
        # A date, or a level such as a tuple, has no literal, and its name does as well.
        at = {
            name: value if isinstance(value, int | float) else level_name(value)
            for name, value in self.moved.items()
        }
        usual = {name: self._checked(name, None, chosen) for name in ("scale", "points")}
        usual["level"] = 0.95
        return {"at": at or None} | {k: chosen[k] for k in usual if chosen[k] != usual[k]}

    def _scale_menu(self) -> list[Any]:
        """Only where the two scales differ."""
        if self.fit.scale.transform.is_linear:
            return []
        measure = model_axis(self.fit)[0]
        names = ("probability" if self.fit.family == "binomial" else "plain", measure.scale_name)
        return [self.bind(controls.menu("Y axis", list(zip(names, SCALES, strict=True))), "scale")]

    def _checked(self, name: str, value: Any, chosen: State) -> Any:
        match name:
            case "at":
                return (
                    value
                    if isinstance(value, _Point)
                    else read_point(_latest(chosen).fit.coded, value)
                )
            case "level":
                require_level(value)
            case "scale":
                require_choice("scale", value, (None, *SCALES))
                return value or usual_scale(self.fit)
            case "points":
                return not self.fit.fitted_family.is_gaussian if value is None else bool(value)
        return value

    def _reported(self, name: str, chosen: State) -> Any:
        if name != "at":
            return chosen[name]
        coded = self.fit.coded
        dates = [name for name in coded.ranges if coded.is_date(name)]
        at = chosen["at"]
        return at | {k: pd.Timestamp(show_date(at[k])) for k in dates if isinstance(at[k], float)}

    def _shown(self, chosen: State, is_steady: bool = True) -> Panels:
        point, level, scale, points = (chosen[name] for name in ("at", "level", "scale", "points"))
        return _latest(chosen).panels.at(point, level, scale, points, is_steady)

    def _frame(self, chosen: State, can_wait: bool) -> Frame:
        shown, model = self._shown(chosen), _latest(chosen)
        undo = f'<button data-action="undo">Undo: {escape(model.cured_by)}</button>'
        n_panels = len(shown.scenes)
        size = {1: (780, 330), 2: (480, 290), 4: (480, 240)}.get(n_panels, (320, 240))
        figures = (
            Figure(scene, size, f"panel {place}", handle=shown.marks[column], is_panel=True)
            for place, (column, scene) in enumerate(shown.scenes.items())
        )
        return Frame(
            tuple(figures),
            f"<b>{controls.lines([shown.prediction])}</b>"
            + controls.lines([shown.outside], "notice")
            + controls.code_line(model.fit.formula)
            + controls.lines(shown.notes, "muted")
            + self._finding_lines(model.fit),
            actions=undo if model.cured_by else "",
        )

    def _finding_lines(self, fit: Fit) -> str:
        return finding_lines(fit.findings, _can_apply)

    def _handle(self, event: Event) -> None:
        if event.get("action") == "cure":
            if cure := clicked_cure(event, self.findings):
                self._apply(cure)
        elif event.get("action") == "undo":
            self._show_models(self._state["models"][:-1] or self._state["models"])
        elif event["type"] == "key" and event["key"] in _STEPS:
            self._step(event["name"], _STEPS[event["key"]], event["shift"])
        else:
            super()._handle(event)

    def _stops(self, name: str) -> tuple[str, Any, list[Any], float]:
        """A panel's column, its stops' positions and values, and where the point is."""
        column = self._panels.columns[int(name.removeprefix("panel "))]
        track = self._panels.track(column, self._state["at"])
        return column, *track.stops, track.place(self._state["at"][column])

    def _step(self, name: str, direction: int, is_shifted: bool) -> None:
        column, positions, values, now = self._stops(name)
        ahead = np.flatnonzero(direction * (positions - now) > 0)[::direction]
        if len(ahead):
            stop = ahead[: _SHIFTED_STEPS if is_shifted else 1][-1]
            self._change(self._moved(column, values[stop]))

    def _dragged(self, name: str, position: tuple[float, float]) -> State:
        column, positions, values, _ = self._stops(name)
        return self._moved(column, values[int(np.abs(positions - position[0]).argmin())])

    def _moved(self, column: str, value: Any) -> State:
        return {"at": _Point(self._state["at"] | {column: value})}


def _latest(chosen: State) -> _Model:
    model: _Model = chosen["models"][-1]
    return model


def _can_apply(cure: Cure) -> bool:
    """Another family would need other controls."""
    return not (cure.family or cure.terms)
