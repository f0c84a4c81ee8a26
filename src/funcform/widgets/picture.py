"""The one widget that draws: it shows frames of SVG and HTML, and reports the pointer and keys.

A frame belongs to one position of the controls, its key. The browser holds the frames of nearby
positions, and shows one as soon as a control comes to it, without waiting for the kernel.
"""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import resources
from typing import Any, TypeAlias

import anywidget
import traitlets

from funcform.display import NO_MATH
from funcform.plots.svg import POINTING_STYLE, Figure, to_html
from funcform.widgets import controls

Event: TypeAlias = Mapping[str, Any]
"""What picture.js reports: its `type`, and what else that type needs."""


@dataclass(frozen=True, eq=False)
class Frame:
    """All that a picture shows at one moment: figures side by side, wrapping, over some text."""

    figures: tuple[Figure, ...] = ()
    text: str = ""
    """HTML."""
    inset: Figure | None = None
    """A small figure beside the text."""
    actions: str = ""
    """HTML with buttons from `action`, which a still picture leaves out."""
    is_complete: bool = True
    """False while some of the text is yet to be worked out."""

    @cached_property
    def html(self) -> str:
        parts = {
            "figures": "".join(map(to_html, self.figures)),
            "actions": self.actions,
            "text": self.text,
            "inset": to_html(self.inset) if self.inset else "",
        }
        return "".join(f'<div class="ff-{name}">{part}</div>' for name, part in parts.items())

    def figure(self, name: str) -> Figure | None:
        return next((figure for figure in self.figures if figure.name == name), None)


def _read(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


class Picture(anywidget.AnyWidget):
    """Alone, `Picture().show(Frame(figures))` is a chart that can be redrawn."""

    _esm = _read("picture.js")
    _css = _read("style.css") + POINTING_STYLE

    frame = traitlets.Dict({"html": "", "key": "", "move": "", "keep": []}).tag(sync=True)
    controls: Any = traitlets.List().tag(sync=True)
    """The model id of each control that keys are made from, and the trait that is its position."""
    pointer = traitlets.Dict().tag(sync=True, echo_update=False)
    live_style = traitlets.Unicode().tag(sync=True)
    """CSS that holds only while the picture is on a page."""

    def __init__(self, report: Callable[[Event], object] = lambda event: None) -> None:
        super().__init__()
        self.shown = Frame()
        self.is_open = False
        """Whether a browser is listening."""
        self._report = report
        self._held: dict[str, tuple[object, bool]] = {}
        """The state behind each frame that the browser holds, and whether it is complete."""
        self.sending = threading.RLock()
        controls.styled(self, "picture")
        for name in NO_MATH.split():
            self.add_class(name)
        self.observe(lambda change: self.receive(change.new), "pointer")
        self.on_msg(lambda _, event, buffers: self.receive(event))

    def receive(self, event: Event) -> None:
        if event["type"] == "opened":
            # A page that has just opened holds only the frame on show.
            with self.sending:
                self.is_open, key = True, self.frame["key"]
                self._held = {key: self._held[key]} if key in self._held else {}
        self._report(event)

    def show(
        self, frame: Frame, key: str = "", move: str = "", wanted: Mapping[str, object] = {}
    ) -> None:
        """Show the frame for `key`, in answer to the user's latest `move`.

        `wanted` maps keys to the states that they now stand for. The browser drops any frame that
        was drawn for another state.
        """
        with self.sending:
            self._held = {k: held for k, held in self._held.items() if wanted.get(k) == held[0]}
            if key in wanted:
                self._held[key] = wanted[key], frame.is_complete
            self.shown = frame
            self.frame = {"html": frame.html, "key": key, "move": move, "keep": list(self._held)}

    def holds(self, key: str, complete: bool = True) -> bool:
        held = self._held.get(key)
        return held is not None and (held[1] or not complete)

    def send_ahead(self, frame: Frame, key: str, state: object) -> None:
        with self.sending:
            self._held[key] = state, frame.is_complete
            self.send({"type": "ahead", "key": key, "text": frame.html})

    def copy(self, text: str) -> None:
        """Put text on the clipboard. The browser reports "copied" or "not copied"."""
        self.send({"type": "copy", "text": text})
