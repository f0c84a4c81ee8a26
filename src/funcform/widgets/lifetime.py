"""Free widgets. ipywidgets keeps every one alive until it is closed, shown or not."""

from collections.abc import Iterator
from typing import Any

import ipywidgets
from IPython.core.getipython import get_ipython

_made_by_cell: dict[str, tuple[str, list[ipywidgets.Widget]]] = {}


def running_kernel() -> Any:
    """The Jupyter kernel that this runs in, or None."""
    return getattr(get_ipython(), "kernel", None)


def _request() -> dict[str, Any]:
    """The message that the kernel is answering."""
    kernel = running_kernel()
    return kernel.get_parent() if kernel else {}


def is_running_cell() -> bool:
    return "code" in _request().get("content", {})


def close_when_cell_reruns(widget: ipywidgets.Widget) -> None:
    """Close what the running cell made when it last ran, and note `widget` for next time."""
    request = _request()
    about = request.get("metadata", {})
    # JupyterLab's name for the cell, or Colab's. With neither, two cells cannot be told apart.
    cell = about.get("cellId") or about.get("colab", about).get("cell_id")
    if not cell or not is_running_cell():
        return
    run = request["header"]["msg_id"]
    last_run, made = _made_by_cell.get(cell, (run, []))
    if last_run != run:
        while made:
            made.pop().close()
    _made_by_cell[cell] = (run, [*made, widget])


def forget(holder: object) -> None:
    """Empty an object's caches. A notebook's output history keeps closed widgets alive."""
    for value in vars(holder).values():
        if hasattr(value, "cache_clear"):
            value.cache_clear()


def close_parts(widget: ipywidgets.Widget, sparing: ipywidgets.Widget | None = None) -> None:
    """Close every widget that `widget` refers to, however deeply, but not by way of `sparing`."""
    seen, waiting = {id(widget), id(sparing)}, [widget]
    parts = []
    while waiting:
        for part in _widgets_in(list(_references(waiting.pop()))):
            if id(part) not in seen:
                seen.add(id(part))
                waiting.append(part)
                parts.append(part)
    for part in parts:
        part.close()
        forget(part)


def _references(widget: ipywidgets.Widget) -> Iterator[Any]:
    yield from (getattr(widget, name) for name in widget.keys)
    yield from (value for name, value in vars(widget).items() if not name.startswith("_trait"))


def _widgets_in(value: Any) -> Iterator[ipywidgets.Widget]:
    if isinstance(value, ipywidgets.Widget):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _widgets_in(item)
