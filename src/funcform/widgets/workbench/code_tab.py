"""The Code tab: the Python that rebuilds the work, and where the work is saved."""

from html import escape

from funcform.session.editor import Editor
from funcform.widgets import controls
from funcform.widgets.workbench.tab import Host, Tab


class CodeTab(Tab):
    def __init__(self, editor: Editor, host: Host) -> None:
        super().__init__(editor, host)
        self._about, self._code = controls.text("grow", "hint"), controls.text()
        self.children = (controls.row(host.copy_button(editor.code), self._about), self._code)

    def show(self) -> None:
        self._about.value = controls.lines([self.editor.where_saved], "muted")
        self._code.value = f"<pre>{escape(self.editor.code())}</pre>"
