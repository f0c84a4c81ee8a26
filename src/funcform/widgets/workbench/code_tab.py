"""The Code tab: the Python that keeps the work past a kernel restart."""

from html import escape
from typing import TYPE_CHECKING

from funcform.widgets import controls
from funcform.widgets.workbench.tab import Tab

if TYPE_CHECKING:
    from funcform.widgets.workbench.bench import Workbench

# The clipboard is the browser's, so only the page can write to it.
_COPY_BUTTON = (
    '<button class="jupyter-button widget-button" onclick="'
    "getSelection().selectAllChildren(this.nextElementSibling); document.execCommand('copy'); "
    "this.textContent = 'Copied'\">Copy</button>"
)
_ADVICE = (
    "The workbench forgets everything when the kernel restarts. Paste this into a cell to keep "
    'your work. For a page to share, call .report("model.html").'
)


class CodeTab(Tab):
    def __init__(self, bench: "Workbench") -> None:
        super().__init__(bench)
        self._page = controls.text()
        self.children = (self._page,)

    def show(self) -> None:
        code = f"<pre>{escape(self.bench.code())}</pre>"
        self._page.value = controls.lines([_ADVICE], "muted") + _COPY_BUTTON + code
