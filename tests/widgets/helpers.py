"""Find an explorer's parts as a user would: by their labels."""

import html
import re

import ipywidgets

from funcform.widgets.picture import Picture


def parts(widget, kind=ipywidgets.Widget):
    found = [widget] if isinstance(widget, kind) else []
    return found + [
        part for child in getattr(widget, "children", ()) for part in parts(child, kind)
    ]


def control(widget, label):
    return next(part for part in parts(widget) if getattr(part, "description", None) == label)


def markup(widget):
    frames = [picture.frame["html"] for picture in parts(widget, Picture)]
    return " ".join([*frames, *(part.value for part in parts(widget, ipywidgets.HTML))])


def figures(widget):
    return [figure for picture in parts(widget, Picture) for figure in picture.shown.figures]


def point(widget, kind, at, name="rows", shift=False):
    """Report a "hover", "click" or "drag" at a position on a figure's axes, as a browser would."""
    picture = next(each for each in parts(widget, Picture) if each.shown.figure(name))
    scene = picture.shown.figure(name).scene
    place = {"across": float(scene.x.shares(at[0])), "up": float(scene.y.shares(at[1]))}
    picture.receive(
        {"type": kind, "name": name, "width": 600, "height": 300, "shift": shift, **place}
    )


def text(widget):
    return html.unescape(re.sub("<[^>]*>", " ", markup(widget)))


def run_code(widget, df):
    """The names that the widget's code binds."""
    names = {"df": df}
    exec(widget.code(), names)
    return names


def open_widgets():
    module = ipywidgets.widgets.widget
    return len(module._instances if hasattr(module, "_instances") else module.Widget.widgets)
