"""`ParameterExplorer`: the data beside the region of two coefficients."""

from collections.abc import Iterator
from dataclasses import fields
from functools import lru_cache
from typing import Any

import ipywidgets
import numpy as np
import traitlets

from funcform.analysis.regions.ellipse import Region, choose_terms
from funcform.data.aliases import Floats
from funcform.data.tables import get_column
from funcform.errors import FuncformError, require_choice, require_level
from funcform.formula.powers import as_power
from funcform.model.covariance import KINDS
from funcform.model.fit import Fit, require_fit
from funcform.plots.parameters import side_by_side
from funcform.session.code import parameter_script
from funcform.views import palette
from funcform.views.parameter_space import OVERLAYS, ParameterSpace, ParameterView
from funcform.views.scene import Path, Scene
from funcform.views.scenes.parameters import lines_scene, region_scene
from funcform.views.scenes.surface import surface_scene
from funcform.widgets import controls
from funcform.widgets.chart import Chart, legend_html
from funcform.widgets.explorer import Explorer, checked_rows, click_hint, state, toggled
from funcform.widgets.lifetime import forget
from funcform.widgets.parameter_controls import ParameterControls

_CENTER_STEPS = 40


class ParameterExplorer(Explorer):
    """Drag a point around the confidence ellipse, and watch its curve move through the data.

    The state is `terms`, `level`, `point`, `power`, `center`, `vcov`, `cluster`, `overlay`,
    `unequal`, `turn` and `left_out`. Each is an attribute, and a keyword here.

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
    vcov = state("classical")
    cluster = state()
    overlay = state(OVERLAYS[0])
    unequal = state(0.0)
    turn = state(-30)
    left_out = state(())

    def __init__(self, fit: Fit, terms: Any = None, level: float = 0.95, **opening: Any) -> None:
        require_fit(fit, "ParameterExplorer")
        self._space = ParameterSpace(fit, self.show_progress)
        self._scenes = lru_cache(16)(self._compute_scenes)
        self._centers = lru_cache(4)(self._compute_centers)
        super().__init__()
        self._drawn: ParameterView | None = None
        self._drawn_point = None
        self._controls = ParameterControls(self, fit)
        self._data_chart, self._region_chart = (Chart(320, most_ticks=6) for _ in range(2))
        self._surface_chart = Chart(185, axes=False)
        self._dragged_line = self._data_chart.add_line()
        self._place_handle = self._region_chart.add_handle(palette.VERMILION, self._drag)
        self._data_chart.watch_points(self._points, self._describe_row, self._toggle_row)
        self._legends = [controls.text("legend", "below") for _ in range(2)]
        self._panel = controls.text("panel", height=215)
        charts = zip((self._data_chart, self._region_chart), self._legends, strict=True)
        turn = ipywidgets.IntSlider(description="Turn", min=-180, max=180, step=5)
        surface = ipywidgets.VBox([self._surface_chart, controls.row(self._bind(turn, "turn"))])
        self._open(
            self._controls,
            ipywidgets.HBox([controls.styled(ipywidgets.VBox(pair), "column") for pair in charts]),
            self._status,
            ipywidgets.HBox([self._panel, controls.styled(surface, "surface")]),
            terms=terms,
            level=level,
            **opening,
        )

    @property
    def fit(self) -> Fit:
        """The model as it now stands: on the chosen power and centre, less the rows left out."""
        return self._space.refitted(self._view()).fit

    @property
    def inside(self) -> bool:
        """Whether `point` is inside the region."""
        return self._space.region(self._view()).holds(np.array(self.point))

    def plot(self) -> Any:
        """The data beside the parameter space, as a still plot."""
        return side_by_side(*self._scenes(self._view())[1:3])

    def code(self) -> str:
        """Python that rebuilds the model and the plot from `df`."""
        return parameter_script(self._space, self._view())

    def close(self) -> None:
        super().close()
        forget(self._space)

    @traitlets.validate(
        "terms", "level", "point", "power", "center", "vcov", "cluster", "overlay", "left_out"
    )
    def _check(self, proposal: Any) -> Any:
        fit, value = self._space.fit, proposal.value
        match proposal.trait.name:
            case "terms":
                return tuple(fit.design.names[place] for place in choose_terms(fit, value))
            case "level":
                require_level(value)
            case "vcov":
                require_choice("vcov", value, KINDS)
            case "overlay":
                require_choice("overlay", value, OVERLAYS)
            case "left_out":
                return checked_rows(value, len(fit.table))
            case _ if value is None:
                pass
            case "cluster":
                return str(get_column(fit.table, value).name)
            case "point":
                if np.shape(value) != (2,):
                    raise FuncformError("point must be two numbers, one for each of the terms.")
                return tuple(map(float, value))
            case name if self._space.predictor(self.terms) is None:
                raise FuncformError(
                    f"{name} needs a numeric predictor that is on the ladder of powers."
                )
            case name:
                return as_power(value).exponent if name == "power" else float(value)
        return value

    @traitlets.observe("terms")
    def _follow_terms(self, change: Any) -> None:
        """Another column starts from its own power, uncentred."""
        predictor = self._space.predictor(change.new)
        if change.old is None or predictor != self._space.predictor(change.old):
            with self._quietly():
                self.power, self.center = predictor and predictor.power.exponent, None

    def _view(self, **changes: Any) -> ParameterView:
        chosen = self.state | changes
        chosen["power"] = None if chosen["power"] is None else as_power(chosen["power"])
        chosen["unequal"] *= chosen["overlay"] == "new samples"
        return ParameterView(**{field.name: chosen[field.name] for field in fields(ParameterView)})

    def _nearby(self) -> Iterator[dict[str, Any]]:
        # Overlays are slow, and would show their progress for a view that no one asked for.
        if self.power is not None and self.overlay == OVERLAYS[0]:
            centers = [None, *self._centers(self.terms, self.power)]
            yield from ({"power": each} for each in controls.powers_beside(self.power))
            yield from ({"center": each} for each in controls.beside(centers, self.center))

    def _prepare(self, changes: dict[str, Any]) -> None:
        view = self._view(**changes)
        self._scenes(view)
        self._centers(view.terms, changes.get("power", self.power))

    def _compute_centers(self, terms: tuple[str, str], power: float | None) -> list[float]:
        """Round values across the data, and the one at which ρ is 0."""
        predictor, fit = self._space.predictor(terms), self._space.fit
        if predictor is None or power is None or not fit.design.intercept:
            return []
        return predictor.centers(fit, as_power(power), _CENTER_STEPS)

    def _compute_scenes(self, view: ParameterView) -> tuple[Region, Scene, Scene, str]:
        found, region = self._space.refitted(view), self._space.region(view)
        cloud, about_cloud = self._space.overlay(view)
        lines = lines_scene(found.section, region, left_out=found.left_out)
        return region, lines, region_scene(found.fit, region, cloud), about_cloud

    def _show_state(self) -> None:
        super()._show_state()
        self._controls.show(self._centers(self.terms, self.power))

    def _draw(self) -> None:
        view = self._view()
        region, lines, space, about_cloud = self._scenes(view)
        found, before, self._drawn = self._space.refitted(view), self._drawn, view
        # A point's coordinates mean nothing once the coefficients have changed their meaning.
        moved_on = before and before.coefficients != view.coefficients
        if self.point is None or (moved_on and self.point == self._drawn_point):
            self.point = region.example_point()
        self._drawn_point, point = self.point, np.array(self.point)
        for chart, legend, scene in zip(
            (self._data_chart, self._region_chart), self._legends, (lines, space), strict=True
        ):
            chart.draw(scene)
            legend.value = legend_html(scene)
        curve = Path(
            found.section.grid, found.section.heights(region.completed(point)), palette.VERMILION
        )
        self._data_chart.draw_shapes(self._dragged_line, [curve])
        self._place_handle(point)
        self._surface_chart.draw(
            surface_scene(round(region.correlation, 6), region.terms, self.turn)
        )
        notices = [note for note in space.notes if note not in lines.notes]
        self._panel.value = (
            controls.code_line(found.fit.formula)
            + f"<b>{controls.lines([region.locate(point)])}</b>"
            + controls.lines([about_cloud, *notices], "notice")
            + controls.lines([region.compare_intervals()])
            + controls.lines(lines.notes, "muted")
        )
        self.show_progress(1.0)
        self._idle.start(self._preparations())

    def _drag(self, point: tuple[float, float]) -> None:
        self.point = point

    def _points(self) -> tuple[Floats, Floats] | None:
        if self._drawn is None:
            return None
        found = self._space.refitted(self._drawn)
        (x, y), (out_x, out_y) = found.section.points, found.left_out
        return (np.append(x, out_x), np.append(y, out_y)) if len(out_x) else (x, y)

    def _row(self, point: int) -> int:
        """The position in the table of one of `_points`."""
        assert self._drawn is not None
        rows = self._space.refitted(self._drawn).rows
        return int(rows[point]) if point < len(rows) else self._drawn.left_out[point - len(rows)]

    def _describe_row(self, point: int | None) -> None:
        row, fit = None if point is None else self._row(point), self._space.fit
        self._hover(fit.table, row, fit.parsed.columns, click_hint(row in self.left_out))

    def _toggle_row(self, point: int) -> None:
        self.left_out = toggled(self.left_out, self._row(point))
