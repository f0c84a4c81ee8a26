"""A control as a function of an explorer's state."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import ipywidgets

from funcform.widgets import controls

State: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Setting:
    """How a control stands. Options are as ipywidgets takes them: values, or (label, value)."""

    value: Any
    options: Sequence[Any] | None = None
    """None keeps those that the control has."""
    enabled: bool = True
    visible: bool = True


@dataclass(eq=False)
class Binding:
    """A toggle, menu or selection slider; how it stands in a state; and what moving it changes."""

    widget: Any
    setting: Callable[[State], Setting]
    changes: Callable[[State, Any], State]
    is_sent_ahead: bool = True
    """False where the neighbouring views are too slow to draw unasked."""
    shown: Setting | None = None

    @property
    def trait(self) -> str:
        """The trait that holds its position in the browser."""
        return "index" if self.widget.has_trait("index") else "value"

    @property
    def is_slider(self) -> bool:
        return isinstance(self.widget, ipywidgets.SelectionSlider)

    def values(self, setting: Setting) -> list[Any]:
        """What each position stands for."""
        if self.trait == "value":
            return [False, True]
        return controls.values_of(setting.options or self.widget.options)

    def position(self, setting: Setting) -> int:
        return self.values(setting).index(setting.value)

    def steps(self, setting: Setting, distance: int) -> Iterator[tuple[int, Any]]:
        """The positions `distance` steps away, with their values."""
        if setting.enabled and self.is_sent_ahead:
            values, at = self.values(setting), self.position(setting)
            for place in (at + distance, at - distance):
                if 0 <= place < len(values):
                    yield place, values[place]

    def show(self, setting: Setting) -> None:
        """Touch the control only if its setting has changed: its user may be moving it now."""
        if setting != self.shown:
            self.shown = setting
            if setting.options is None:
                self.widget.value = setting.value
            else:
                controls.offer(self.widget, setting.options, setting.value)
            self.widget.disabled = not setting.enabled
            controls.set_class(self.widget, "hidden", not setting.visible)
