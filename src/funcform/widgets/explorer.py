"""What every explorer shares: its state, controls that follow it, errors in place, and closing."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import ipywidgets
import numpy as np
import traitlets
from IPython.display import display

from funcform.cores import ONE_CORE
from funcform.errors import FuncformError, did_you_mean
from funcform.session.turns import TURN as _TURN
from funcform.widgets import controls
from funcform.widgets.binding import Binding, Setting, State
from funcform.widgets.idle import IdleWork
from funcform.widgets.lifetime import (
    close_parts,
    close_when_cell_reruns,
    forget,
    is_running_cell,
    running_kernel,
)
from funcform.widgets.picture import Event, Picture
from funcform.widgets.still import WIDGET_TYPE, Still

# Once glibc has freed a block this large, it keeps up to twice as much for reuse (see mallopt).
# Otherwise each move returns its arrays to the system, and the next pays for them in page faults.
np.empty(24 << 20, np.uint8)


class _StateTrait(traitlets.TraitType):  # type: ignore[type-arg]
    def get(self, obj: Any, cls: Any = None) -> Any:
        return obj._reported(self.name, obj._state)

    def set(self, obj: Any, value: Any) -> None:
        obj.set(**{str(self.name): value})


def state(default: Any = None) -> Any:
    """An attribute that is part of an explorer's state: setting it redraws."""
    return _StateTrait(default).tag(state=True)


class Explorer(ipywidgets.VBox):
    """The state is one mapping, replaced whole by `set`. All that is shown follows from it."""

    _hint = ""

    def __init__(self, **unlisted: Any) -> None:
        """`unlisted` opens the parts of the state that are not attributes."""
        defaults = {name: t.default_value for name, t in self.class_traits(state=True).items()}
        self._state: State = defaults | unlisted
        super().__init__()
        self._quiet = True
        self._busy_since: float | None = None
        self._idle = IdleWork()
        self._bindings: list[Binding] = []
        self._picture = Picture(self._receive)
        self._status = controls.text("status", "hint")
        self.still = Still(self)
        self._picture.live_style = self.still.hiding_style
        self.message = ""
        """Why the last choice could not be computed, or an empty string."""
        self._is_stale = False
        controls.styled(self, "explorer")

    @property
    def state(self) -> dict[str, Any]:
        """Each part of the state, which is also an attribute that can be set."""
        return self.trait_values(state=True)

    def set(self, **changes: Any) -> None:
        """Change several parts of the state, and redraw once."""
        names = self.trait_names(state=True)
        for name in changes:
            if name not in names:
                raise FuncformError(f"there is no setting {name!r}. {did_you_mean(name, names)}")
        self._change(changes)

    def plot(self) -> Any:
        """The current view as a still plot."""
        raise NotImplementedError

    def close(self) -> None:
        """Free this widget and all its parts. Its state, `plot` and `code` go on working."""
        with _TURN:
            if self.comm is not None:
                self._quiet = True
                self._idle.finish()
                super().close()
                close_parts(self)
                forget(self)

    def __del__(self) -> None:
        """An open widget is collected only as Python exits, when closing it can only fail."""

    # What a subclass says.

    def _checked(self, name: str, value: Any, chosen: State) -> Any:
        """A new value in the form that the state keeps, or a `FuncformError`."""
        return value

    def _after(self, before: State, changes: State) -> dict[str, Any]:
        """The state that some changes lead to. It must change nothing itself."""
        chosen = dict(before)
        for name, value in changes.items():
            chosen[name] = self._checked(name, value, chosen)
        return chosen

    def _reported(self, name: str, chosen: State) -> Any:
        """What an attribute reads, which may be worked out where the state leaves it open."""
        return chosen[name]

    def _draw(self) -> None:
        """Show the state in everything but the bound controls."""
        raise NotImplementedError

    def _complete(self) -> None:
        """Finish what drawing put off."""

    def _start_idle_work(self) -> None:
        self._idle.start([self.still.update])

    def _handle(self, event: Event) -> None:
        if event["type"] == "copied":
            self._tell("Copied. Paste it into a cell.")
        elif event["type"] == "not copied":
            self._status.value = controls.to_copy(event["text"])

    # Laying out.

    def _open(self, *children: Any, **opening: Any) -> None:
        """Lay out the parts and draw the opening state. Here an error is the caller's to see."""
        # The picture brings the styles and keeps the keys, so even an empty one must be there.
        is_placed = any(self._picture in getattr(child, "children", ()) for child in children)
        self.children = children if is_placed else (*children, self._picture)
        with _TURN, self._closing_on_error():
            self.set(**opening)
            self._draw()
            self._show_controls()
            self._say("")
            self._quiet = False
            self._start_idle_work()
        close_when_cell_reruns(self)

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            self.close()
            raise

    def bind(
        self,
        widget: Any,
        name: str,
        setting: Callable[[State], Setting] | None = None,
        changes: Callable[[State, Any], State] | None = None,
        is_sent_ahead: bool = True,
    ) -> Any:
        """Tie a toggle, menu or selection slider to the state. By default its value is `name`."""
        binding = Binding(
            widget,
            setting or (lambda chosen: Setting(chosen[name])),
            changes or (lambda chosen, value: {name: value}),
            is_sent_ahead,
        )
        self._bindings.append(binding)
        return self.on_change(widget, lambda value: self._move(binding, value))

    def on_change(self, control: Any, action: Callable[[Any], object]) -> Any:
        """Act when the user, and not a redraw, changes a control."""
        control.observe(lambda change: self._answer(action, change.new), "value")
        return control

    def button(self, label: str, tooltip: str, action: Callable[[], object]) -> Any:
        return controls.button(label, tooltip, lambda: self._answer(action))

    def copy_button(self, code: Callable[[], str]) -> Any:
        tooltip = "Copy Python that rebuilds this"
        return self.button("Copy code", tooltip, lambda: self._picture.copy(code()))

    # Changing.

    def _change(self, changes: State) -> None:
        with _TURN:
            before, self._state = self._state, self._after(self._state, changes)
            if self._quiet:
                return
            self.refresh()
            for name in self.trait_names(state=True):
                if before[name] != self._state[name]:
                    old, new = self._reported(name, before), getattr(self, name)
                    self.notify_change(
                        traitlets.Bunch(name=name, old=old, new=new, owner=self, type="change")
                    )

    def _move(self, binding: Binding, value: Any) -> None:
        # The control stands where its user put it. If the move is refused, it goes back.
        binding.shown = None
        try:
            self._change(binding.changes(self._state, value))
        finally:
            with self._quietly():
                self._show_controls()

    def refresh(self) -> None:
        with _TURN:
            if self._quiet:
                return
            self._idle.cancel()
            with self._quietly(), ONE_CORE:
                self.message = ""
                self._is_stale = not self._attempt(self._draw)
                self._attempt(self._show_controls)
            controls.set_class(self, "stale", self._is_stale)
            self._say(self.message)
            if is_running_cell() and self.still.is_displayed:
                # The notebook may be saved, or its kernel stopped, as soon as the cell ends.
                self._complete()
                self.still.update()
            self._start_idle_work()

    def _show_controls(self) -> None:
        for binding in self._bindings:
            binding.show(binding.setting(self._state))

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Change controls without taking that for the user's doing."""
        with _TURN:
            was_quiet, self._quiet = self._quiet, True
            try:
                yield
            finally:
                self._quiet = was_quiet

    def _receive(self, event: Event) -> None:
        self._answer(self._handle, event)

    def _answer(self, action: Callable[..., object], *arguments: Any) -> None:
        with _TURN:
            if not self._quiet:
                self._attempt(action, *arguments)

    # The status line.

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
        self._tell("")

    def _tell(self, remark: str) -> None:
        """Show a passing remark, under any error."""
        usual = "The view is out of date." if self._is_stale else "" if self.message else self._hint
        error = controls.lines([self.message], "error")
        self._status.value = error + controls.lines([remark or usual])
        controls.set_class(self._status, "hint", not self._is_stale)

    def show_progress(self, done: float) -> None:
        """A callback for long computations: a bar, once they have taken a noticeable time."""
        if self._idle.is_working_here:
            return
        self._busy_since = None if done >= 1 else self._busy_since or time.monotonic()
        if self._busy_since is not None and time.monotonic() - self._busy_since > 0.3:
            self._status.value = f'<progress value="{done:.2f}"></progress>'
        else:
            self._tell("")

    def _ipython_display_(self, **options: Any) -> None:
        """The live widget, and then the picture of it that a saved notebook keeps."""
        if not running_kernel():
            print(repr(self))
            return
        with _TURN:
            if self.comm is not None:
                view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
                display({WIDGET_TYPE: view, "text/plain": repr(self)}, raw=True)
                self._idle.cancel()
                self._complete()
                self._start_idle_work()
            self.still.display()

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.state.items())
        return f"{type(self).__name__}({settings})"
