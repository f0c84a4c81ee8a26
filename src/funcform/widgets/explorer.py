"""What every explorer shares: state in traits, errors shown in place, a picture, and closing."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib import resources
from typing import Any

import ipywidgets
import pandas as pd
import traitlets

from funcform.data.columns import level_name
from funcform.errors import FuncformError, did_you_mean
from funcform.plots.render import to_png
from funcform.text import number
from funcform.widgets import controls
from funcform.widgets.idle import IdleWork
from funcform.widgets.lifetime import close_parts, close_when_cell_reruns, forget

_STYLE = resources.files(__package__).joinpath("style.css").read_text("utf-8")
_MOST_COLUMNS_IN_HOVER = 8


def state(default: Any = None) -> Any:
    """A trait that is part of an explorer's state: setting it redraws."""
    # Unlike traitlets.Any, this passes None to validators too.
    return traitlets.TraitType(default).tag(state=True)


class Explorer(ipywidgets.VBox):
    """Controls write to the state; `_draw` brings the controls and charts in line with it."""

    _hint = "Hover over a point to identify its row, and click to leave it out."

    def __init__(self) -> None:
        super().__init__()
        self._quiet = True
        self._busy_since: float | None = None
        self._idle = IdleWork()
        self._last_changed: set[str] = set()
        self._bound: dict[str, Any] = {}
        self._status = controls.text("status")
        self._stylesheet = controls.styled(ipywidgets.HTML(f"<style>{_STYLE}</style>"), "style")
        self.message = ""
        """Why the last choice could not be computed, or an empty string."""
        controls.styled(self, "explorer")
        self.observe(lambda _: self.refresh(), list(self.traits(state=True)))

    @property
    def state(self) -> dict[str, Any]:
        """Each part of the state, which is also an attribute that can be set."""
        return self.trait_values(state=True)

    def set(self, **changes: Any) -> None:
        """Change several parts of the state, and redraw once."""
        before = self.state
        for name in changes:
            if name not in before:
                raise FuncformError(f"there is no setting {name!r}. {did_you_mean(name, before)}")
        with self._quietly():
            try:
                for name, value in changes.items():
                    setattr(self, name, value)
            except FuncformError:
                self._trait_values.update(before)
                raise
        self._last_changed = set(changes)
        self.refresh()

    def plot(self) -> Any:
        """The current view as a still plot."""
        raise NotImplementedError

    def close(self) -> None:
        """Free this widget and all its parts. Its state, `plot` and `code` go on working."""
        if self.comm is not None:
            self._quiet = True
            self._idle.finish()
            super().close()
            close_parts(self)
            forget(self)

    def __del__(self) -> None:
        """An open widget is collected only as Python exits, when closing it can only fail."""

    def _draw(self) -> None:
        raise NotImplementedError

    def _nearby(self) -> Iterator[dict[str, Any]]:
        """The changes to the state that one step of a slider would make."""
        yield from ()

    def _prepare(self, changes: dict[str, Any]) -> None:
        """Compute, and so remember, what the view would be after some changes."""

    def _preparations(self) -> list[Callable[[], None]]:
        """Tasks that ready the next views, those of the slider last moved first."""
        nearby = sorted(self._nearby(), key=self._last_changed.isdisjoint)
        return [partial(self._prepare, changes) for changes in nearby]

    def _open(self, *children: Any, **opening: Any) -> None:
        """Lay out the parts and draw the opening state. Here an error is the caller's to see."""
        self.children = (self._stylesheet, *children)
        with self._closing_on_error():
            self.set(**opening)
            self._say("")
            self._show_state()
            self._draw()
        self._quiet = False
        close_when_cell_reruns(self)

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            self.close()
            raise

    def _bind(self, control: Any, name: str) -> Any:
        """Tie a control's value to a part of the state."""
        self._bound[name] = control
        return self.on_change(control, lambda value: self.set(**{name: value}))

    def on_change(self, control: Any, action: Callable[[Any], object]) -> Any:
        """Act when the user, and not a redraw, changes a control."""
        control.observe(lambda change: self._quiet or self._attempt(action, change.new), "value")
        return control

    def button(self, label: str, tooltip: str, action: Callable[[], object]) -> Any:
        return controls.button(label, tooltip, lambda: self._attempt(action))

    def _attempt(self, action: Callable[..., object], *arguments: Any) -> bool:
        """Run an action for a control, and show any error, since no cell would."""
        try:
            action(*arguments)
        except FuncformError as error:
            self._say(str(error))
        except Exception as error:  # noqa: BLE001
            self._say(f"unexpected {type(error).__name__}: {error}")
        else:
            return True
        return False

    def _say(self, message: str) -> None:
        self.message = message
        self._status.value = controls.lines([message], "error") or controls.lines([self._hint])

    def show_progress(self, done: float) -> None:
        """A callback for long computations: a bar, once they have taken a noticeable time."""
        self._busy_since = None if done >= 1 else self._busy_since or time.monotonic()
        is_slow = self._busy_since is not None and time.monotonic() - self._busy_since > 0.3
        if is_slow:
            self._status.value = f'<progress value="{done:.2f}"></progress>'
        else:
            self._say(self.message)

    def _show_state(self) -> None:
        for name, control in self._bound.items():
            control.value = getattr(self, name)

    def refresh(self) -> None:
        if self._quiet:
            return
        self._idle.cancel()
        with self._quietly():
            self._say("")
            drawn = self._attempt(self._show_state) and self._attempt(self._draw)
        controls.set_class(self, "stale", not drawn)
        if not drawn:
            self._status.value += controls.lines(["The view is out of date."], "muted")

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        was_quiet, self._quiet = self._quiet, True
        try:
            yield
        finally:
            self._quiet = was_quiet

    def _hover(self, table: pd.DataFrame, row: int | None, first: Sequence[str], hint: str) -> None:
        """Name a row in the status line, with the columns `first` before its others."""
        if self.message:
            return
        if row is None:
            self._say("")
            return
        names = list(dict.fromkeys([*first, *table.columns]))[:_MOST_COLUMNS_IN_HOVER]
        values = (table.iat[row, table.columns.tolist().index(name)] for name in names)
        shown = (number(v, 6) if isinstance(v, float) else level_name(v) for v in values)
        cells = ", ".join(f"{name} {value[:24]}" for name, value in zip(names, shown, strict=True))
        self._status.value = controls.lines([f"Row {table.index[row]}: {cells}. {hint}"])

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """The live widget, with a picture of it for readers who have no kernel."""
        bundle = super()._repr_mimebundle_(**options) if self.comm else {"text/plain": repr(self)}
        with suppress(FuncformError):
            bundle["image/png"] = to_png(self.plot())
        return bundle

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.state.items())
        return f"{type(self).__name__}({settings})"


def checked_rows(rows: Any, n_rows: int) -> tuple[int, ...]:
    """Positions of rows, sorted and without repeats."""
    if not pd.api.types.is_list_like(rows) or not all(
        pd.api.types.is_integer(row) and 0 <= row < n_rows for row in rows
    ):
        raise FuncformError(f"left_out must list positions of rows, from 0 to {n_rows - 1:,}.")
    return tuple(sorted({int(row) for row in rows}))


def toggled(rows: tuple[int, ...], row: int) -> tuple[int, ...]:
    return tuple(sorted(set(rows) ^ {row}))


def click_hint(is_left_out: bool) -> str:
    return "Click to bring it back." if is_left_out else "Click to leave it out."
