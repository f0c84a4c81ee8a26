"""The live view of one column against another, which three explorers build on."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import ipywidgets
import plotnine as p9
import traitlets

from funcform.analysis.checking.verdicts import Verdict
from funcform.analysis.choosing.powers import search_powers
from funcform.analysis.smoothing.curves import METHODS
from funcform.analysis.smoothing.loess import require_settings
from funcform.data.aliases import Floats, Table
from funcform.data.columns import column_kind
from funcform.data.tables import get_column
from funcform.errors import require_choice
from funcform.formula.powers import IDENTITY, as_power
from funcform.plots.relationship import plot_view
from funcform.session.code import is_plain_frame, view_script
from funcform.session.fragments import verdict_lines
from funcform.session.steps import Collapse
from funcform.views.judgement import Judgement, judge_view
from funcform.views.relationship import PlacedRows
from funcform.views.scene import Scene
from funcform.views.scenes.relationship import relationship_scene
from funcform.views.view import View
from funcform.views.workspace import Workspace
from funcform.widgets import controls
from funcform.widgets.chart import Chart, legend_html
from funcform.widgets.explorer import Explorer, checked_rows, click_hint, state, toggled
from funcform.widgets.lifetime import forget, running_kernel

# On a table with more cells, verdicts wait for a pause, so that they never hold a slider back.
_MOST_CELLS_JUDGED_AT_ONCE = 1_500_000
_VIEWS_KEPT = 48


class RelationshipExplorer(Explorer):
    """Powers are exponents, with 0 for the logarithm. `left_out` holds positions of rows."""

    x = state()
    y = state()
    x_power = state(1.0)
    y_power = state(1.0)
    span = state(View.span)
    method = state(View.method)
    adjust = state(False)
    left_out = state(())

    _looks_further = True

    def __init__(self, data: Table, weights: Any = None) -> None:
        self._use(Workspace(data, weights))
        self._is_plain = is_plain_frame(data)
        self._shown: View | None = None
        super().__init__()
        self._chart = Chart(height=370)
        self._chart.watch_points(self._points, self._describe_row, self._toggle_row)
        self._legend = controls.text("legend", "beside")
        self._picture_row = ipywidgets.HBox([self._chart, self._legend])
        self._panel = controls.text("panel", height=130)
        self._span = ipywidgets.FloatSlider(
            description="Span", value=View.span, min=0.1, max=1.5, step=0.05
        )
        self._axis_row = controls.row(
            self._bind(controls.power_slider("x power"), "x_power"),
            self._bind(controls.power_slider("y power"), "y_power"),
            self.on_change(self._span, lambda span: self.set(span=round(span, 2))),
            self._bind(ipywidgets.Dropdown(options=METHODS, layout={"flex": "0 0 80px"}), "method"),
        )
        self._adjust = ipywidgets.ToggleButton(
            description="Adjust", tooltip="Allow for the table's other predictors"
        )
        self.on_change(self._adjust, lambda on: self.set(adjust=on))

    @property
    def formula(self) -> str:
        """The formula that the view stands for."""
        return str(self._space.formula(self._view()))

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        return self._judgement(self._view()).verdicts

    @property
    def notices(self) -> tuple[str, ...]:
        """What adjusting or a merge would reveal that the picture does not."""
        return self._judgement(self._view()).notices

    def straighten(self) -> None:
        """Move both axes to the powers that `find_powers` picks."""
        view = replace(self._view(), x_power=IDENTITY, y_power=IDENTITY)
        fit = self._space.fit(view)
        others = [name for name in fit.parsed.predictors if name != view.x]
        powers = search_powers(fit, others, self.show_progress).powers
        self.set(x_power=powers.get(view.x, 1), y_power=powers.get(view.y, 1))

    def plot(self) -> p9.ggplot:
        """The current view as a still plot."""
        return plot_view(self._space, self._view(), line=True)

    def code(self) -> str:
        """Python that rebuilds the view, and the model that it stands for, from `df`."""
        return view_script(self._space, self._view(), self._is_plain)

    def close(self) -> None:
        super().close()
        forget(self._space)

    def _use(self, space: Workspace) -> None:
        self._space = space
        self._placed = placed = lru_cache(3)(partial(PlacedRows, space))

        def scene(view: View) -> Scene:
            rows = placed(replace(view, method=View.method, span=View.span))
            return relationship_scene(rows.smoothed(view.method, view.span), line=True)

        self._scene = lru_cache(_VIEWS_KEPT)(scene)
        self._judged_lately: deque[View] = deque(maxlen=_VIEWS_KEPT)
        self._judged = lru_cache(_VIEWS_KEPT)(
            partial(judge_view, space, look_further=self._looks_further)
        )

    @property
    def _is_large(self) -> bool:
        return self._space.table.size > _MOST_CELLS_JUDGED_AT_ONCE

    def _judgement(self, view: View) -> Judgement:
        found = self._judged(view.model_part)
        self._judged_lately.append(view.model_part)
        return found

    def _columns(self, *kinds: str) -> list[str]:
        """The table's columns of some kinds, in its own order."""
        columns = self._space.table.items()
        return list(dict.fromkeys(name for name, column in columns if column_kind(column) in kinds))

    @traitlets.validate("x", "y")
    def _check_column(self, proposal: Any) -> str:
        return str(get_column(self._space.table, proposal.value).name)

    @traitlets.validate("x_power", "y_power")
    def _check_power(self, proposal: Any) -> float:
        return as_power(proposal.value).exponent

    @traitlets.validate("span")
    def _check_span(self, proposal: Any) -> float:
        require_settings(proposal.value, 2)
        return float(proposal.value)

    @traitlets.validate("method")
    def _check_method(self, proposal: Any) -> str:
        require_choice("method", proposal.value, METHODS)
        return proposal.value

    @traitlets.validate("left_out")
    def _check_rows(self, proposal: Any) -> tuple[int, ...]:
        return checked_rows(proposal.value, len(self._space.table))

    def _view(self, **changes: Any) -> View:
        """The view for the state, or for the state with some parts changed."""
        chosen = self.state | changes
        view = self._unadjusted_view(chosen)
        return replace(view, adjust=self._space.read_terms(view, chosen["adjust"]))

    def _unadjusted_view(self, chosen: dict[str, Any]) -> View:
        x, y = chosen["x"], chosen["y"]
        x_power, y_power = (
            as_power(chosen[power]) if self._space.kind(name) == "numeric" else IDENTITY
            for name, power in ((x, "x_power"), (y, "y_power"))
        )
        smooth = chosen["method"], chosen["span"]
        return View(x, y, None, x_power, y_power, *smooth, left_out=chosen["left_out"])

    def _nearby(self) -> Iterator[dict[str, Any]]:
        for name in ("x_power", "y_power"):
            yield from ({name: each} for each in controls.powers_beside(getattr(self, name)))

    def _show_state(self) -> None:
        super()._show_state()
        self._span.value, self._span.disabled = self.span, self.method != "loess"
        self._adjust.value = bool(self.adjust)
        self._bound["x_power"].disabled = self._space.kind(self.x) != "numeric"

    def _draw(self) -> None:
        view = self._view()
        scene = self._scene(view)
        self._chart.draw(scene)
        self._legend.value = legend_html(scene)
        self._shown = view
        tasks = self._preparations()[: 2 if self._is_large else None]
        is_slow = self._is_large and view.model_part not in tuple(self._judged_lately)
        if is_slow and running_kernel():
            self._write_panel(view, scene, None)
            tasks.insert(0, partial(self._judge_late, view, scene))
        else:
            self._write_panel(view, scene, self._judgement(view))
        self._idle.start(tasks)

    def _prepare(self, changes: dict[str, Any]) -> None:
        view = self._view(**changes)
        self._scene(view)
        self._judgement(view)

    def _judge_late(self, view: View, scene: Scene) -> None:
        found = self._judgement(view)
        if self._shown is view:
            self._write_panel(view, scene, found)

    def _write_panel(self, view: View, scene: Scene, found: Judgement | None) -> None:
        parts = [controls.code_line(str(self._space.formula(view)))]
        if view.merges:
            parts.append(controls.code_line(Collapse(view.grouping, view.merges).code()))
        notes = list(scene.notes)
        if self.adjust is True and not view.adjust:
            notes.append("No other column is worth adjusting for.")
        parts.append(controls.lines([" ".join(notes)], "muted"))
        if found is None:
            parts.append(controls.lines(["Checking…"], "muted"))
        else:
            offer = " Press Adjust to see it." * found.overturned
            parts.append(controls.lines((notice + offer for notice in found.notices), "notice"))
            parts.append(verdict_lines(found.verdicts))
        self._panel.value = "".join(parts)

    def _points(self) -> tuple[Floats, Floats] | None:
        return self._space.points(self._shown) if self._shown and self._shown.points else None

    def _describe_row(self, row: int | None) -> None:
        first = [name for name in (self.x, self.y, self._shown and self._shown.by) if name]
        self._hover(self._space.table, row, first, click_hint(row in self.left_out))

    def _toggle_row(self, row: int) -> None:
        self.left_out = toggled(self.left_out, row)
        self._describe_row(row)
