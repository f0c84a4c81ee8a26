"""The controls and boxes that the explorers are laid out with."""

from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import Any

import ipywidgets

from funcform.formula.powers import LADDER
from funcform.text import with_minus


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


def slider(label: str, options: Sequence[Any] = ("",), *classes: str) -> Any:
    return styled(ipywidgets.SelectionSlider(description=label, options=options), *classes)


def menu(label: str, options: Sequence[Any] = ("",), *classes: str) -> Any:
    """With the class "unlabelled", the label is for screen readers alone."""
    return styled(ipywidgets.Dropdown(description=label, options=options), *classes)


def field(label: str, placeholder: str, *classes: str) -> Any:
    return styled(ipywidgets.Text(description=label, placeholder=placeholder), *classes)


def toggle(label: str, tooltip: str) -> Any:
    return ipywidgets.ToggleButton(description=label, tooltip=tooltip)


def predictor_slider(names: Sequence[str] = ("",)) -> Any:
    return slider("Predictor", names, "predictor")


def power_slider(label: str) -> Any:
    return slider(label, [(rung.label, rung.exponent) for rung in LADDER])


def stops(usual: Iterable[float], value: float | None) -> list[tuple[str, float]]:
    """Options for a slider of numbers, with a stop for a value that was set from Python."""
    values = sorted({*usual} if value is None else {*usual, value})
    return [(with_minus(f"{stop:.12g}"), stop) for stop in values]


def values_of(options: Iterable[Any]) -> list[Any]:
    return [option[1] if isinstance(option, tuple) else option for option in options]


def offer(control: Any, options: Sequence[Any], value: Any) -> None:
    """Give a selection control its options and value, only if they differ."""
    if tuple(control.options) != tuple(options):
        # The browser cuts a slider's new index to its old length, so the options go first.
        with control.hold_sync():
            index, control.options = control.index, tuple(options)
            if isinstance(control, ipywidgets.SelectionSlider):
                control.index = min(index, len(options) - 1)
        # It keeps the old length if the index moved meanwhile, until anything else changes.
        set_class(control, "relisted", "ff-relisted" not in control._dom_classes)
    control.value = value


def lines(sentences: Iterable[str], style: str = "") -> str:
    """Sentences as HTML blocks, with a class from style.css."""
    return "".join(f'<div class="ff-{style}">{escape(each)}</div>' for each in sentences if each)


def code_line(code: str) -> str:
    return f"<div><code>{escape(code)}</code></div>"


def to_copy(code: str) -> str:
    advice = lines(["The browser did not allow copying. Click the code, and copy it yourself."])
    return f"{advice}<pre>{escape(code)}</pre>"
