"""The explorer inside the Judge tab: the current model's parameter space."""

from collections.abc import Sequence
from typing import Any

from funcform.model.findings.finding import Finding
from funcform.session.editor import Editor
from funcform.widgets.parameters import ParameterExplorer
from funcform.widgets.workbench.candidate import EditingRows


class ModelParameters(EditingRows, ParameterExplorer):
    """It keeps no reference to the workbench, which closing it would otherwise close too."""

    def __init__(self, editor: Editor, **opening: Any) -> None:
        self._leave_out, self._code = editor.leave_out, editor.code
        self.explored, self.model = editor.fit, editor.current.model
        super().__init__(editor.fit, **opening)

    def _finding_lines(self, findings: Sequence[Finding]) -> str:
        """They stand above the tabs."""
        return ""

    def code(self) -> str:
        """The workbench's, which alone knows how the table was prepared."""
        return self._code()
