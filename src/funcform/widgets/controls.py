"""The controls and boxes that the explorers are laid out with."""

from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import Any

import ipywidgets

from funcform.formula.powers import LADDER


def styled(widget: Any, *classes: str) -> Any:
    """The widget, with classes from style.css."""
    widget._dom_classes = (*widget._dom_classes, *(f"ff-{name}" for name in classes))
    return widget


def set_class(widget: Any, name: str, present: bool) -> None:
    (widget.add_class if present else widget.remove_class)(f"ff-{name}")


def row(*children: Any) -> ipywidgets.HBox:
    return styled(ipywidgets.HBox(children), "row")


def text(*classes: str, height: int | None = None) -> ipywidgets.HTML:
    """A place for HTML. A fixed height keeps what is below it from jumping."""
    layout = {} if height is None else {"height": f"{height}px"}
    return styled(ipywidgets.HTML(layout=layout), *classes)


def button(label: str, tooltip: str, action: Callable[[], object]) -> ipywidgets.Button:
    made = ipywidgets.Button(description=label, tooltip=tooltip)
    made.on_click(lambda _: action())
    return made


def predictor_slider(names: Sequence[str]) -> ipywidgets.SelectionSlider:
    return styled(ipywidgets.SelectionSlider(description="Predictor", options=names), "predictor")


def power_slider(label: str) -> ipywidgets.SelectionSlider:
    rungs = [(rung.label, rung.exponent) for rung in LADDER]
    return ipywidgets.SelectionSlider(description=label, options=rungs, value=1.0)


def offer(control: Any, options: Sequence[Any], value: Any) -> None:
    """Give a selection control its options and value, in one message and only if they differ."""
    with control.hold_sync():
        if tuple(control.options) != tuple(options):
            control.options = tuple(options)
        control.value = value


def lines(sentences: Iterable[str], style: str = "") -> str:
    """Sentences as HTML blocks, with a class from style.css."""
    return "".join(f'<div class="ff-{style}">{escape(each)}</div>' for each in sentences if each)


def code_line(code: str) -> str:
    return f"<div><code>{escape(code)}</code></div>"


def beside(options: Sequence[Any], current: Any) -> list[Any]:
    """The options one step after and one step before the current one."""
    at = options.index(current) if current in options else 0
    return [*options[at + 1 : at + 2], *options[max(at - 1, 0) : at]]


def powers_beside(exponent: float) -> list[float]:
    return beside([rung.exponent for rung in LADDER], exponent)
