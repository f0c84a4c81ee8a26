"""The explorer inside the Judge tab's Effects view, over the model's sentences."""

from funcform.display import html_lines
from funcform.errors import FuncformError
from funcform.model.fit import Fit
from funcform.session.editor import Editor
from funcform.widgets import controls
from funcform.widgets.effects import EffectExplorer


class ModelEffects(EffectExplorer):
    """It keeps no reference to the workbench, which closing it would otherwise close too."""

    def __init__(self, editor: Editor, earlier: "ModelEffects | None") -> None:
        self._code = editor.code
        super().__init__(editor.fit)
        sentences = controls.text()
        try:
            sentences.value = editor.fit.effects()._repr_html_()
        except FuncformError as error:
            sentences.value = html_lines([str(error)])
        self.children = (*self.children, sentences)
        if earlier is not None:
            self.set(level=earlier.level, at=earlier.moved_within(self.fit))

    def code(self) -> str:
        """The workbench's, which alone knows how the table was prepared."""
        return self._code()

    def _finding_lines(self, fit: Fit) -> str:
        """They stand above the tabs."""
        return ""
