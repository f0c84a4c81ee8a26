"""The live view of one column against another, which three explorers build on."""

from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from funcform.analysis.checking.verdicts import Verdict
from funcform.analysis.smoothing.curves import METHODS
from funcform.analysis.smoothing.loess import require_settings
from funcform.analysis.smoothing.spans import USUAL_SPAN
from funcform.data.aliases import Table
from funcform.data.columns import column_kind
from funcform.data.tables import get_column
from funcform.errors import FuncformError, require_choice
from funcform.formula.expression import Column
from funcform.formula.parsing import Term, term_text
from funcform.formula.powers import IDENTITY, as_power
from funcform.model.family import as_family
from funcform.model.findings.finding import Cure, Finding
from funcform.model.responses import Response
from funcform.plots.svg import Figure
from funcform.session.fragments import verdict_lines
from funcform.session.steps import Collapse
from funcform.session.view_code import view_script
from funcform.text import listing
from funcform.views.density import DrawnRows
from funcform.views.judgement import Judgement
from funcform.views.remembered import RememberedViews
from funcform.views.response_axis import SCALES
from funcform.views.straightening import straightened
from funcform.views.view import View
from funcform.views.workspace import Workspace
from funcform.widgets import controls
from funcform.widgets.binding import Setting, State
from funcform.widgets.curing import CuringExplorer, errors_button
from funcform.widgets.explorer import state
from funcform.widgets.family_controls import axis_menu, family_menu, family_options
from funcform.widgets.lifetime import forget, running_kernel
from funcform.widgets.picture import Frame

if TYPE_CHECKING:
    import plotnine as p9

# On a table with more cells, mends and notices follow the chart, so that they never hold a slider
# back. On a much larger one, so do the verdicts.
_MOST_CELLS_JUDGED_AT_ONCE, _MOST_CELLS_CHECKED_AT_ONCE = 20_000, 1_500_000
_SPANS = [step / 20 for step in range(2, 31)]


class RelationshipExplorer(CuringExplorer):
    """Powers are exponents, with 0 for the logarithm."""

    x = state()
    y = state()
    x_power = state(1.0)
    y_power = state(1.0)
    span = state(View.span)
    method = state(View.method)
    adjust = state(False)
    family = state()
    scale = state(View.scale)

    _looks_further = True

    def __init__(self, data: Table, weights: Any = None, **unlisted: Any) -> None:
        space = Workspace(data, weights)
        super().__init__(**unlisted)
        self._use(space)

    @property
    def formula(self) -> str:
        """The formula that the view stands for."""
        return str(self._space.formula(self._view(self._state)))

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        return self._views.judgement(self._view(self._state)).verdicts

    @property
    def notices(self) -> tuple[str, ...]:
        """What adjusting or a merge would reveal that the picture does not."""
        return self._views.judgement(self._view(self._state)).notices

    def straighten(self) -> None:
        """Move both axes to the powers that `find_powers` picks."""
        view = straightened(self._space, self._view(self._state), self.show_progress)
        self.set(x_power=view.x_power, y_power=view.y_power)

    def plot(self) -> "p9.ggplot":
        """The current view as a still plot."""
        # plotnine is slow to load, and a live view has no need of it.
        from funcform.plots.relationship import plot_view

        return plot_view(self._space, self._view(self._state), line=True)

    def code(self) -> str:
        """Python that rebuilds the view, and the model that it stands for."""
        return view_script(self._space, self._view(self._state))

    def close(self) -> None:
        super().close()
        forget(self._space)
        forget(self._views)

    def _use(self, space: Workspace) -> None:
        """Turn to a table."""
        self._space, self._views = space, RememberedViews(space, self._looks_further)
        self._is_large = space.table.size > _MOST_CELLS_CHECKED_AT_ONCE
        self._state = {**self._state, "space": space}

    @property
    def _table(self) -> pd.DataFrame:
        return self._space.table

    def _columns(self, *kinds: str) -> list[str]:
        """The table's columns of some kinds, in its own order."""
        columns = self._table.items()
        return list(dict.fromkeys(name for name, column in columns if column_kind(column) in kinds))

    def _among_columns(self, name: str, offered: Set[str]) -> Setting:
        """A predictor slider's setting, with its columns in the table's order."""
        names = [each for each in dict.fromkeys(self._table.columns.tolist()) if each in offered]
        return Setting(name, names, len(names) > 1)

    def _axis_controls(self) -> list[Any]:
        def power(name: str) -> Any:
            def setting(chosen: State) -> Setting:
                has_powers = self._has_powers(name, chosen)
                value = chosen[f"{name}_power"] if has_powers else 1.0
                is_linked = name == "y" and not self._response(chosen).family.is_gaussian
                return Setting(value, None, has_powers and not is_linked, not is_linked)

            return self.bind(controls.power_slider(f"{name} power"), f"{name}_power", setting)

        def span(chosen: State) -> Setting:
            value = self._reported("span", chosen)
            return Setting(value, controls.stops(_SPANS, value), chosen["method"] == "loess")

        return [
            power("x"),
            power("y"),
            axis_menu(self, self._response),
            self.bind(controls.slider("Span"), "span", span),
            self.bind(controls.menu("Smoother", METHODS, "unlabelled"), "method"),
        ]

    def _has_powers(self, side: str, chosen: State) -> bool:
        return self._space.kind(chosen[side]) == "numeric"

    def _response(self, chosen: State) -> Response:
        """Where y cannot be taken as asked, the chart says why, and the controls stay usable."""
        with suppress(FuncformError):
            return self._space.response(self._unadjusted_view(chosen))
        return Response(Column(chosen["y"]))

    def _family_menu(self) -> Any:
        def setting(chosen: State) -> Setting:
            current, names = self._response(chosen).family.name, list[str]()
            with suppress(FuncformError):
                names = self._space.families(self._unadjusted_view(chosen))
            options = family_options([current, *names])
            return Setting(current, options, len(options) > 1, len(options) > 1)

        return self.bind(family_menu(), "family", setting, is_sent_ahead=False)

    def _after(self, before: State, changes: State) -> dict[str, Any]:
        """A link takes the place of y's power, and another response is taken afresh."""
        chosen = super()._after(before, changes)
        if "family" not in changes and chosen["y"] != before["y"]:
            chosen["family"] = None
        if "y_power" not in changes and changes.get("family") and chosen["family"] != "gaussian":
            chosen["y_power"] = 1.0
        return chosen

    def _adjust_toggle(self) -> Any:
        toggle = controls.toggle("Adjust", "Allow for the table's other predictors")
        return self.bind(toggle, "adjust", lambda chosen: Setting(bool(chosen["adjust"])))

    def _checked(self, name: str, value: Any, chosen: State) -> Any:
        match name:
            case "x" | "y":
                return str(get_column(self._table, value).name)
            case "x_power" | "y_power":
                return as_power(value).exponent
            case "span" if value is not None:
                require_settings(value, 2)
                return float(value)
            case "family" if value is not None:
                return as_family(value).name
            case "scale":
                require_choice("scale", value, SCALES)
            case "method":
                require_choice("method", value, METHODS)
            case "adjust" if pd.api.types.is_list_like(value):
                return tuple(value)
        return super()._checked(name, value, chosen)

    def _reported(self, name: str, chosen: State) -> Any:
        if name == "family":
            return self._response(chosen).family.name
        if name == "span" and chosen["span"] is None:
            with suppress(FuncformError):
                return self._views.relationship(self._view(chosen)).span
            return USUAL_SPAN
        return super()._reported(name, chosen)

    def _view(self, chosen: State) -> View:
        view = self._unadjusted_view(chosen)
        return replace(view, adjust=self._adjusting_terms(view, chosen["adjust"]))

    def _adjusting_terms(self, view: View, adjust: Any) -> tuple[Term, ...]:
        return self._space.read_terms(view, adjust)

    def _unadjusted_view(self, chosen: State) -> View:
        x, y = chosen["x"], chosen["y"]
        x_power, y_power = (
            as_power(chosen[f"{side}_power"]) if self._has_powers(side, chosen) else IDENTITY
            for side in "xy"
        )
        smooth = chosen["method"], chosen["span"]
        taken = {name: chosen[name] for name in ("left_out", "family", "scale")}
        return View(x, y, None, x_power, y_power, *smooth, errors=self._errors(chosen), **taken)

    def _frame(self, chosen: State, can_wait: bool) -> Frame:
        view = self._view(chosen)
        scene = self._views.scene(view)
        is_slow = self._table.size > _MOST_CELLS_JUDGED_AT_ONCE and not self._views.is_judged(view)
        is_complete = can_wait or not is_slow or not running_kernel()
        if is_complete:
            found: Judgement | None = self._views.judgement(view)
        else:
            found = None if self._is_large else self._views.verdicts(view)
        parts = [controls.code_line(str(self._space.formula(view)))]
        if view.merges:
            parts.append(controls.code_line(Collapse(view.grouping, view.merges).code()))
        if is_complete or not self._is_large:
            parts.append(controls.lines(self._remarks(chosen, view), "remark"))
        notes = list(scene.notes)
        if chosen["adjust"] is True and not view.adjust:
            notes.append("No other column is worth adjusting for.")
        notes += self._passed_over(view, chosen["adjust"])
        parts += [controls.lines([" ".join(notes)], "muted"), _judgement(found)]
        findings = self._findings(chosen) if is_complete else ()
        parts.append(self._finding_lines(findings))
        has_rows = any(finding.positions for finding in findings)
        marks = self._marks(findings, *self._space.points(view)) if has_rows else ()
        figure = Figure(scene, name="rows", over=marks)
        frame = self._with_left_out(
            Frame((figure,), "".join(parts), is_complete=is_complete), chosen
        )
        return replace(frame, actions=self._errors_button(view) + frame.actions)

    def _passed_over(self, view: View, adjust: Any) -> list[str]:
        """Say which of the terms asked for are not in the view's model."""
        if adjust == view.adjust:
            return []
        taken = self._space.formula(view).parts
        terms = [term for term in self._space.named_terms(view, adjust) if term not in taken]
        names = listing(map(term_text, terms))
        return [f"Not adjusted for {names}: Adjust skips a column on show."] if terms else []

    def _errors_button(self, view: View) -> str:
        return errors_button(view.errors)

    def _findings(self, chosen: State) -> Sequence[Finding]:
        return self._views.judgement(self._view(chosen)).findings

    def _changes_for(self, cure: Cure) -> State:
        if cure.family:
            return {"family": cure.family}
        if cure.formula:
            view = self._view(self._drawn)
            added = (
                term for term in cure.formula.terms if term not in self._space.formula(view).terms
            )
            return {"adjust": [term_text(term) for term in (*view.adjust, *added)]}
        return super()._changes_for(cure)

    def _can_apply(self, cure: Cure) -> bool:
        return not cure.terms

    @property
    def _hint(self) -> str:  # type: ignore[override]
        """Bins have no one row to point at."""
        with suppress(FuncformError):
            if not self._response(self._state).family.is_gaussian and (
                self._views.relationship(self._view(self._state)).is_binned
            ):
                return ""
        return super()._hint

    def _remarks(self, chosen: State, view: View) -> list[str]:
        """Sentences to stand under the formula."""
        return []

    def _drawn_rows(self, chosen: State, name: str) -> DrawnRows:
        return self._views.drawn_rows(self._view(chosen))

    def _leading_columns(self, chosen: State) -> Sequence[str]:
        return [name for name in (chosen["x"], chosen["y"], chosen.get("by")) if name]


def _judgement(found: Judgement | None) -> str:
    if found is None:
        return controls.lines(["Checking…"], "muted")
    offer = " Press Adjust to see it." if found.overturned else ""
    notices = controls.lines((notice + offer for notice in found.notices), "notice")
    return verdict_lines(found.verdicts) + notices
