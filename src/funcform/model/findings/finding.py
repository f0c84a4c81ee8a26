"""Something that is wrong with a fit, and the change that deals with it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from funcform import display
from funcform.formula.parsing import Formula
from funcform.model.errors_choice import Errors
from funcform.model.spec import Spec


@dataclass(frozen=True)
class Cure:
    """A change to a model, as a value that a widget can apply. What is not set stays as it is."""

    label: str
    """A few words for a button."""
    formula: Formula | None = None
    family: str | None = None
    leave_out: tuple[int, ...] = ()
    """Positions in the table."""
    vcov: str | None = None
    cluster: str | None = None
    time: str | None = None
    terms: tuple[str, ...] = ()
    """Two coefficients to show, for what no change to the model cures."""

    def applied_to(self, spec: Spec) -> Spec:
        """The model with its formula, rows and errors changed. Its family stays."""
        if self.vcov or self.cluster:
            spec = replace(spec, errors=Errors.read(self.vcov, self.cluster, self.time))
        kept = np.ones(len(spec.table), dtype=bool) if spec.rows is None else spec.rows.copy()
        kept[list(self.leave_out)] = False
        return spec.changed(self.formula, kept)


@dataclass(frozen=True)
class Finding:
    """Prints as one sentence, with its size and the call that deals with it."""

    kind: str
    sentence: str
    severity: float
    """How many times as wide an interval would have to be to allow for it. 1 is harmless."""
    column: str | None = None
    rows: tuple[Hashable, ...] = ()
    """Labels from the table's index."""
    positions: tuple[int, ...] = ()
    """Where those rows are in the table, since labels may repeat."""
    cure: Cure | None = None

    def __repr__(self) -> str:
        return self.sentence


class Findings(list[Finding]):
    """Findings, worst first, which print one to a line."""

    def _lines(self) -> list[str]:
        return [finding.sentence for finding in self] or ["No findings."]

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        return display.html_block(display.html_lines(self._lines()))
