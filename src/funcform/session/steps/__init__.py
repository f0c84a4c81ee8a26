"""Steps that change a table. Each can be stored, described, and carried out with its code."""

from typing import TypeAlias

from funcform.session.steps.filters import Filter
from funcform.session.steps.leave_out import LeaveOut
from funcform.session.steps.recodings import Collapse, Recoding, Relevel, SetKind

RowStep: TypeAlias = Filter | LeaveOut
Step: TypeAlias = Filter | LeaveOut | SetKind | Relevel | Collapse

__all__ = ["Collapse", "Filter", "LeaveOut", "Recoding", "Relevel", "RowStep", "SetKind", "Step"]
