"""What the workbench's tabs share."""

from collections.abc import Callable
from typing import Any, Protocol

import ipywidgets

from funcform.session.editor import Editor


class Host(Protocol):
    """The part of the workbench that makes controls, and shows their errors."""

    def button(self, label: str, tooltip: str, action: Callable[[], object]) -> Any: ...
    def single_button(self, label: str, tooltip: str, action: Callable[[], object]) -> Any: ...
    def copy_button(self, code: Callable[[], str]) -> Any: ...
    def on_change(self, control: Any, action: Callable[[Any], object]) -> Any: ...
    def answer(self, action: Callable[..., object], *arguments: Any) -> None: ...
    def refresh(self) -> None: ...


class Tab(ipywidgets.VBox):
    """Made when it is first shown, and brought up to date only while it is showing."""

    def __init__(self, editor: Editor, host: Host) -> None:
        super().__init__()
        self.editor, self.host = editor, host

    def show(self) -> None:
        """Draw the editor's current state."""
        raise NotImplementedError

    def _redraw_on(self, control: Any) -> Any:
        return self.host.on_change(control, lambda _: self.host.refresh())


def matching(names: list[str], search: str) -> list[str]:
    """The names that hold the searched text, in any case."""
    return [name for name in names if search.strip().casefold() in name.casefold()]
