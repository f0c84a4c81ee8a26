"""What the workbench's tabs share."""

from typing import TYPE_CHECKING, Any

import ipywidgets

if TYPE_CHECKING:
    from funcform.widgets.workbench.bench import Workbench


class Tab(ipywidgets.VBox):
    """Made when it is first shown, and brought up to date only while it is showing."""

    def __init__(self, bench: "Workbench") -> None:
        super().__init__()
        self.bench = bench

    def show(self) -> None:
        """Draw the workbench's current recipe."""
        raise NotImplementedError

    def _redraw_on(self, control: Any) -> Any:
        return self.bench.on_change(control, lambda _: self.bench.refresh())


def matching(names: list[str], search: str) -> list[str]:
    """The names that hold the searched text, in any case."""
    return [name for name in names if search.strip().casefold() in name.casefold()]
