"""`ParameterExplorer`: the data beside the region of two coefficients."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields, replace
from functools import lru_cache, partial
from typing import Any
from weakref import WeakSet

import numpy as np
import pandas as pd

from funcform.analysis.regions.coverage import MAX_UNEQUAL
from funcform.analysis.regions.ellipse import choose_terms
from funcform.errors import FuncformError, require_choice, require_level
from funcform.formula.powers import as_power
from funcform.model.findings.finding import Cure, Finding
from funcform.model.fit import Fit, require_fit
from funcform.plots.svg import Figure
from funcform.session.view_code import parameter_script
from funcform.views import palette
from funcform.views.density import DrawnRows
from funcform.views.parameter_point import PlacedPoint, point_in
from funcform.views.parameter_space import OVERLAYS, ParameterSpace, ParameterView
from funcform.views.response_axis import SCALES
from funcform.views.scene import Path
from funcform.views.scenes.parameters import ParameterScenes, parameter_scenes
from funcform.views.scenes.surface import surface_scene
from funcform.widgets import controls
from funcform.widgets.binding import Binding, State
from funcform.widgets.curing import CuringExplorer
from funcform.widgets.explorer import state
from funcform.widgets.lifetime import forget, running_kernel
from funcform.widgets.parameter_controls import parameter_controls
from funcform.widgets.picture import Frame

_HALF, _INSET = (490, 320), (270, 185)
_MOST_ROWS_DRAWN_AHEAD, _MOST_ROWS_EXAMINED_AT_ONCE = 200_000, 10_000


class ParameterExplorer(CuringExplorer):
    """Drag a point around the confidence ellipse, and watch its curve move through the data.

    The state is `terms`, `level`, `point`, `power`, `center`, `vcov`, `cluster`, `time`,
    `overlay`, `unequal`, `turn`, `scale` and `left_out`. Each is an attribute, and a keyword.

    >>> from funcform import datasets, lm
    >>> explorer = ParameterExplorer(lm("dist ~ speed", datasets.cars()))
    >>> explorer.point = (-17, 5)
    >>> explorer.inside
    False
    >>> explorer.power = 2
    >>> explorer.fit.formula
    'dist ~ I(speed^2)'
    """

    terms = state()
    level = state(0.95)
    point = state()
    power = state()
    center = state()
    overlay = state(OVERLAYS[0])
    unequal = state(0.0)
    turn = state(-30)
    scale = state("original")

    _hint = (
        "Drag the orange point, or move it with the arrow keys. Hover over a row to identify it, "
        "and click to leave it out."
    )

    def __init__(self, fit: Fit, terms: Any = None, level: float = 0.95, **opening: Any) -> None:
        require_fit(fit, "ParameterExplorer")
        self._space = ParameterSpace(fit, self.show_progress)
        self._scenes = lru_cache(32)(partial(parameter_scenes, self._space))
        if not fit.fitted_family.is_gaussian:
            self._hint = "Drag the orange point, or move it with the arrow keys."
        self._is_large = fit.n > _MOST_ROWS_DRAWN_AHEAD
        self._examined: WeakSet[Fit] = WeakSet()
        self._latest_findings: tuple[Finding, ...] = ()
        super().__init__(others=())
        rows = parameter_controls(self, self._space, self._view, self.copy_button(self.code))
        if opening.keys().isdisjoint(["vcov", "cluster", "time"]):
            opening |= fit.spec.errors.arguments
        self._open(*rows, self._body(), terms=terms, level=level, **opening)

    @property
    def fit(self) -> Fit:
        """The model as it now stands: on the chosen power and centre, less the rows left out."""
        return self._space.refitted(self._view(self._state)).fit

    @property
    def inside(self) -> bool:
        """Whether `point` is inside the region."""
        return self._space.region(self._view(self._state)).holds(np.array(self.point))

    def plot(self) -> Any:
        """The data beside the parameter space, as a still plot."""
        # plotnine is slow to load, and a live view has no need of it.
        from funcform.plots.parameters import side_by_side

        shown = self._scenes(self._view(self._state), tuple(self.findings), True)
        return side_by_side(shown.lines, shown.space)

    def code(self) -> str:
        """Python that rebuilds the model and the plot."""
        return parameter_script(self._space, self._view(self._state))

    def close(self) -> None:
        super().close()
        forget(self._space)

    @property
    def _table(self) -> pd.DataFrame:
        return self._space.fit.spec.table

    def _checked(self, name: str, value: Any, chosen: State) -> Any:
        match name:
            case "level":
                require_level(value)
            case "overlay":
                require_choice("overlay", value, OVERLAYS)
            case "scale":
                require_choice("scale", value, SCALES)
            case "turn":
                return _number_within(name, value, -360, 360)
            case "unequal":
                return _number_within(name, value, 0, MAX_UNEQUAL)
            case "point" if value is not None:
                if np.shape(value) != (2,):
                    raise FuncformError("point must be two numbers, one for each of the terms.")
                first, second = (_number_within(name, each) for each in value)
                return PlacedPoint((first, second), self._view(chosen))
            case "power" | "center":
                predictor = self._space.predictor(chosen["terms"])
                if value is None:
                    return predictor.power.exponent if predictor and name == "power" else None
                if predictor is None:
                    raise FuncformError(
                        f"{name} needs a numeric predictor that is on the ladder of powers."
                    )
                return as_power(value).exponent if name == "power" else _number_within(name, value)
        return super()._checked(name, value, chosen)

    def _after(self, before: State, changes: State) -> dict[str, Any]:
        """The terms say what the power and centre apply to, and all three what the point means."""
        if "terms" in changes:
            before = self._with_terms(before, changes["terms"])
        names = sorted(changes.keys() - {"terms"}, key=lambda name: name == "point")
        return super()._after(before, {name: changes[name] for name in names})

    def _with_terms(self, before: State, terms: Any) -> State:
        """Power and Centre turn to the new pair's predictor, and the model stays as it is."""
        fit = self._space.fit
        first, second = (fit.design.names[place] for place in choose_terms(fit, terms))
        shapes = {column: shape for column, *shape in before["others"]}
        if old := before["terms"] and self._space.predictor(before["terms"]):
            shapes[old.column] = [before["power"], before["center"]]
        power = center = None
        if new := self._space.predictor((first, second)):
            power, center = shapes.pop(new.column, [new.power.exponent, None])
        others = tuple((column, *shapes[column]) for column in sorted(shapes))
        return {
            **before,
            "terms": (first, second),
            "power": power,
            "center": center,
            "others": others,
        }

    def _reported(self, name: str, chosen: State) -> Any:
        if name != "point":
            return super()._reported(name, chosen)
        with suppress(FuncformError):
            return tuple(point_in(self._space, self._view(chosen), chosen["point"]).tolist())
        return chosen["point"] and chosen["point"].values

    def _view(self, chosen: State) -> ParameterView:
        chosen = {**chosen, "errors": self._errors(chosen)}
        parts = {field.name: chosen[field.name] for field in fields(ParameterView)}
        parts["power"] = None if chosen["power"] is None else as_power(chosen["power"])
        parts["unequal"] = chosen["unequal"] if chosen["overlay"] == "new samples" else 0.0
        return ParameterView(**parts)

    def _frame(self, chosen: State, can_wait: bool) -> Frame:
        view = self._view(chosen)
        found = self._space.refitted(view)
        is_complete = can_wait or self._can_examine(found.fit)
        findings = tuple(self._findings(chosen)) if is_complete else ()
        if is_complete and chosen is self._state:
            self._latest_findings = findings
        # Until its own are found, the last view's findings keep a rival region from blinking.
        allowed_for = findings if is_complete else self._latest_findings
        shown = self._scenes(view, allowed_for, is_complete)
        point = point_in(self._space, view, chosen["point"])
        section, region = found.section, shown.region
        curve = Path(section.grid, section.heights(region.completed(point)), palette.VERMILION)
        surface = surface_scene(round(region.correlation, 6), region.terms, chosen["turn"])
        marks = self._marks(findings, *section.points, found.rows)
        frame = Frame(
            (
                Figure(shown.lines, _HALF, "rows", over=(*marks, curve)),
                Figure(shown.space, _HALF, "region", handle=(point[0], point[1])),
            ),
            _text(shown, section.fit.formula, region.locate(point), allowed_for)
            + self._finding_lines(findings),
            Figure(surface, _INSET, has_axes=False),
            is_complete=is_complete,
        )
        return self._with_left_out(frame, chosen)

    def _findings(self, chosen: State) -> Sequence[Finding]:
        findings = (fit := self._space.refitted(self._view(chosen)).fit).findings
        self._examined.add(fit)
        return findings

    def _can_examine(self, fit: Fit) -> bool:
        """Whether its findings would hold no slider back."""
        is_awaited = running_kernel() and not self._idle.is_working_here and self._examined
        return not is_awaited or fit in self._examined or fit.n <= _MOST_ROWS_EXAMINED_AT_ONCE

    def _changes_for(self, cure: Cure) -> State:
        if not cure.terms:
            return super()._changes_for(cure)
        # A power renames coefficients, and the state keeps their first names.
        shown = self._space.refitted(replace(self._view(self._drawn), left_out=())).fit.design.names
        names = dict(zip(shown, self._space.fit.design.names, strict=True))
        return {"terms": [names.get(term, term) for term in cure.terms]}

    def _can_apply(self, cure: Cure) -> bool:
        return not (cure.formula or cure.family)

    def _likely_moves(self) -> list[tuple[Binding, int]]:
        """Each view with an overlay takes 500 fits, too many to make unasked."""
        return super()._likely_moves() if self.overlay == OVERLAYS[0] else []

    def _dragged(self, name: str, position: tuple[float, float]) -> State:
        return {"point": position}

    def _drawn_rows(self, chosen: State, name: str) -> DrawnRows:
        view = self._view(chosen)
        found = self._space.refitted(view)
        (x, y), (out_x, out_y) = found.section.points, found.left_out
        if not view.left_out:
            return DrawnRows(x, y, found.rows)
        rows = np.append(found.rows, view.left_out)
        return DrawnRows(np.append(x, out_x), np.append(y, out_y), rows)

    def _leading_columns(self, chosen: State) -> Sequence[str]:
        return self._space.fit.parsed.columns


def _text(shown: ParameterScenes, formula: str, where: str, findings: Sequence[Finding]) -> str:
    region = shown.region
    said = {*shown.lines.notes, *map(str, findings)}
    notices = [note for note in shown.space.notes if note not in said]
    return (
        controls.code_line(formula)
        + controls.lines([f"The fit has {region.name_values(region.centre)}."])
        + f"<b>{controls.lines([where])}</b>"
        + controls.lines([shown.about_overlay, *notices], "notice")
        + controls.lines([region.compare_intervals()])
        + controls.lines(shown.lines.notes, "muted")
    )


def _number_within(name: str, value: Any, low: float = -np.inf, high: float = np.inf) -> float:
    if not (isinstance(value, int | float | np.number) and np.isfinite(value)):
        raise FuncformError(f"{name} needs a finite number, not {value!r}.")
    if not low <= value <= high:
        raise FuncformError(f"{name} must be from {low:g} to {high:g}, not {value!r}.")
    return float(value)
