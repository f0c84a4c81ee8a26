"""An explorer's last view as a plain output, which a saved notebook keeps.

It is displayed after the widget and kept up to date, and the live widget hides it.
"""

import re
import threading
import uuid
from base64 import b64encode
from collections.abc import Iterator
from html import escape
from typing import Any

import ipywidgets
from IPython.display import display, update_display

from funcform.display import NO_MATH
from funcform.plots.svg import Figure, describe, to_svg
from funcform.widgets.picture import Picture

WIDGET_TYPE = "application/vnd.jupyter.widget-view+json"
_ADVICE = "This is a picture of the explorer's last view. Run its cell to bring it back."
_BUTTON = re.compile("<button.*?</button>")


class Still:
    """The still picture of one explorer. Threads may share it."""

    def __init__(self, explorer: ipywidgets.Box) -> None:
        self._explorer = explorer
        self._id = f"ff-{uuid.uuid4().hex}"
        self._html: str | None = None
        self._lock = threading.Lock()
        self.outer: Still | None = None
        """That of the explorer that shows this one, which then keeps the picture."""

    @property
    def hiding_style(self) -> str:
        return f".{self._id}, .jp-OutputArea-child:has(.{self._id}) {{display: none !important}}"

    @property
    def is_displayed(self) -> bool:
        return self._html is not None

    def display(self) -> None:
        with self._lock:
            self._html = self._write()
            display(self._bundle(), raw=True, display_id=self._id)

    def update(self) -> None:
        with self._lock:
            if self.is_displayed and self._html != (html := self._write()):
                self._html = html
                update_display(self._bundle(), raw=True, display_id=self._id)
        if self.outer is not None:
            self.outer.update()

    def _bundle(self) -> dict[str, Any]:
        return {"text/html": self._html, "text/plain": repr(self._explorer)}

    def _write(self) -> str:
        parts = "".join(self._parts(self._explorer))
        return f'<div class="ff-still {self._id} {NO_MATH}"><p><i>{_ADVICE}</i></p>{parts}</div>'

    def _parts(self, widget: Any) -> Iterator[str]:
        """The pictures and text that are on show in a widget, without its controls."""
        if "ff-hidden" in widget._dom_classes or "ff-hint" in widget._dom_classes:
            return
        if isinstance(inner := getattr(widget, "still", self), Still) and inner is not self:
            inner.outer = self
        if isinstance(widget, Picture):
            images = "".join(map(_image, widget.shown.figures))
            yield f"<div>{images}</div>{_BUTTON.sub('', widget.shown.text)}"
        elif isinstance(widget, ipywidgets.HTML):
            yield widget.value
        elif isinstance(widget, ipywidgets.Text) and "ff-kept" in widget._dom_classes:
            yield f"<div><code>{escape(widget.value)}</code></div>"
        elif isinstance(widget, ipywidgets.Tab):
            yield from self._parts(widget.children[widget.selected_index or 0])
        else:
            for child in getattr(widget, "children", ()):
                yield from self._parts(child)


def _image(figure: Figure) -> str:
    """As an image, since a notebook that is not trusted loses any SVG in its HTML."""
    data = b64encode(to_svg(figure).encode()).decode()
    return (
        f'<img src="data:image/svg+xml;base64,{data}" alt="{escape(describe(figure.scene))}" '
        'style="max-width:100%">'
    )
