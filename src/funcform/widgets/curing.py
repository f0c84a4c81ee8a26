"""An explorer that shows its model's findings, rings their rows, and applies a cure on a click."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import numpy as np

from funcform.data.tables import get_column
from funcform.errors import FuncformError
from funcform.model.errors_choice import CLUSTERED_KINDS, Errors
from funcform.model.findings.finding import Cure, Finding
from funcform.views import palette
from funcform.views.density import MOST_DOTS
from funcform.views.scene import Dots
from funcform.widgets.binding import State
from funcform.widgets.explorer import state
from funcform.widgets.picture import Event
from funcform.widgets.rows import RowExplorer


class CuringExplorer(RowExplorer):
    """`vcov`, `cluster` and `time` choose the errors, as they do in `lm`."""

    vcov = state("classical")
    cluster = state()
    time = state()

    @property
    def findings(self) -> Sequence[Finding]:
        """What is wrong with the model on show, worst first."""
        return self._findings(self._state)

    def cure(self, finding: Finding) -> None:
        """Do what the button beside one of the `findings` does."""
        if finding.cure is None or not self._can_apply(finding.cure):
            raise FuncformError(f"this explorer cannot deal with that finding. {finding}")
        self._apply(finding.cure)

    def _findings(self, chosen: State) -> Sequence[Finding]:
        raise NotImplementedError

    def _changes_for(self, cure: Cure) -> State:
        """What a cure does to the state. Nothing, if this explorer cannot apply it."""
        if cure.leave_out:
            return {"left_out": (*self._drawn["left_out"], *cure.leave_out)}
        if cure.cluster or cure.vcov:
            return {"vcov": cure.vcov or "classical", "cluster": cure.cluster, "time": cure.time}
        return {}

    def _can_apply(self, cure: Cure) -> bool:
        return bool(self._changes_for(cure))

    def _apply(self, cure: Cure) -> None:
        self.set(**self._changes_for(cure))

    def _errors(self, chosen: State) -> Errors:
        time = chosen["time"] if chosen["vcov"] == "HAC" else None
        return Errors.read(chosen["vcov"], chosen["cluster"], time)

    def _checked(self, name: str, value: Any, chosen: State) -> Any:
        if name == "vcov":
            return Errors.read(value).kind
        if name in ("cluster", "time"):
            return None if value is None else str(get_column(self._table, value).name)
        return super()._checked(name, value, chosen)

    def _after(self, before: State, changes: State) -> dict[str, Any]:
        """A time implies HAC errors, and a cluster a kind that has a clustered form."""
        chosen = super()._after(before, changes)
        if "vcov" not in changes and changes.get("time") is not None:
            chosen |= {"vcov": "HAC", "cluster": changes.get("cluster")}
        elif "vcov" not in changes and changes.get("cluster") is not None:
            chosen["vcov"] = chosen["vcov"] if chosen["vcov"] in CLUSTERED_KINDS else "classical"
        return chosen

    def _handle(self, event: Event) -> None:
        if event.get("action") == "cure":
            if cure := clicked_cure(event, self._findings(self._drawn)):
                self._apply(cure)
        elif event.get("action") == "classical":
            self.set(vcov="classical", cluster=None, time=None)
        else:
            super()._handle(event)

    def _finding_lines(self, findings: Sequence[Finding]) -> str:
        return finding_lines(findings, self._can_apply)

    def _marks(
        self, findings: Sequence[Finding], x: Any, y: Any, rows: Any = None
    ) -> tuple[Dots, ...]:
        """A halo about each row that a finding names. `rows` are the positions of `x` and `y`."""
        named = [position for finding in findings for position in finding.positions][:MOST_DOTS]
        if not named:
            return ()
        at = named if rows is None else np.flatnonzero(np.isin(rows, named))
        return (Dots(x[at], y[at], palette.ORANGE, 9.0, 0.45),)


def finding_lines(findings: Sequence[Finding], can_apply: Callable[[Cure], bool]) -> str:
    """Each finding, with a button for its cure."""

    def button(cure: Cure | None) -> str:
        if cure is None or not can_apply(cure):
            return ""
        label = escape(cure.label)
        return f' <button data-action="cure" data-cure="{label}">{label}</button>'

    return "".join(
        f'<div class="ff-notice ff-finding">{escape(each.sentence)}{button(each.cure)}</div>'
        for each in findings
    )


def clicked_cure(event: Event, findings: Sequence[Finding]) -> Cure | None:
    """None for a second click, which may come after the finding has gone."""
    cures = (finding.cure for finding in findings)
    return next((each for each in cures if each and each.label == event["cure"]), None)


def errors_button(errors: Errors) -> str:
    """Says which errors are in use, and goes back to classical ones."""
    if errors.kind == "classical":
        return ""
    label = escape(errors.title)
    return f'<button data-action="classical" title="Use classical errors">{label} ×</button> '
