"""Find an explorer's parts as a user would: by their labels."""

import html
import re

import ipywidgets


def parts(widget, kind=ipywidgets.Widget):
    found = [widget] if isinstance(widget, kind) else []
    return found + [
        part for child in getattr(widget, "children", ()) for part in parts(child, kind)
    ]


def control(widget, label):
    return next(part for part in parts(widget) if getattr(part, "description", None) == label)


def markup(widget):
    return " ".join(p.value for p in parts(widget, ipywidgets.HTML) if "<style>" not in p.value)


def text(widget):
    return html.unescape(re.sub("<[^>]*>", " ", markup(widget)))


def run_code(widget, df):
    """The names that the widget's code binds."""
    names = {"df": df}
    exec(widget.code(), names)
    return names


def open_widgets():
    return len(ipywidgets.widgets.widget._instances)
