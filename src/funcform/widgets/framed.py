"""An explorer whose whole view is one frame for each state, so that frames can be sent ahead."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import ipywidgets
import numpy as np

from funcform.errors import FuncformError
from funcform.plots.svg import Figure
from funcform.widgets import controls
from funcform.widgets.binding import Binding, State
from funcform.widgets.explorer import Explorer
from funcform.widgets.idle import Task
from funcform.widgets.picture import Event, Frame

# How many steps each way are sent ahead for the slider that is in use. Other controls get one.
_REACH = 4
_ARROWS = {"ArrowLeft": (-1, 0), "ArrowRight": (1, 0), "ArrowDown": (0, -1), "ArrowUp": (0, 1)}
_NUDGE, _SHIFTED_NUDGE = 0.01, 0.1


class FramedExplorer(Explorer):
    """A subclass binds its controls, writes `_frame`, and opens with `_body()` among its parts."""

    _is_large = False
    """Whether views are so slow that only the nearest are drawn ahead."""

    def __init__(self, **unlisted: Any) -> None:
        super().__init__(**unlisted)
        self._drawn = self._state
        """The state of the frame on show, which is an earlier one after an error."""
        self._last_moved: Binding | None = None
        self._last_move = ""
        self._planned: dict[str, State] = {}

    def _frame(self, chosen: State, can_wait: bool) -> Frame:
        """The frame for a state. It may run on another thread, and must change nothing.

        Unless it `can_wait`, it may leave out slow text, and say that it is not complete.
        """
        raise NotImplementedError

    def _dragged(self, name: str, position: tuple[float, float]) -> State:
        """What changes when the handle of the figure called `name` is moved to a position."""
        raise NotImplementedError

    def _body(self, *beside: Any) -> Any:
        """The figures, the status line and the frame's text, with any controls `beside` that."""
        return controls.styled(ipywidgets.Box([self._picture, self._status, *beside]), "body")

    def _open(self, *children: Any, **opening: Any) -> None:
        self._picture.controls = [[each.widget.model_id, each.trait] for each in self._bindings]
        super()._open(*children, **opening)

    def _move(self, binding: Binding, value: Any) -> None:
        self._note_move(binding)
        super()._move(binding, value)

    def _note_move(self, binding: Binding) -> None:
        position = int(getattr(binding.widget, binding.trait))
        self._last_moved, self._last_move = binding, f"{self._bindings.index(binding)}:{position}"

    def _draw(self) -> None:
        chosen = self._state
        try:
            frame = self._frame(chosen, can_wait=False)
        except Exception:
            self._planned = {}
            self._picture.show(self._picture.shown, "", self._last_move)
            raise
        self._drawn, self._planned = chosen, dict(self._plan(chosen))
        self._show(frame)

    def _show(self, frame: Frame) -> None:
        self._picture.show(frame, next(iter(self._planned)), self._last_move, self._planned)

    def _plan(self, chosen: State) -> Iterator[tuple[str, State]]:
        """Keys with their states: this one, then those a few steps away, likeliest first."""
        settings = {each: each.setting(chosen) for each in self._bindings}
        positions = {each: each.position(setting) for each, setting in settings.items()}
        yield ",".join(map(str, positions.values())), chosen
        for binding, distance in self._likely_moves():
            for place, value in binding.steps(settings[binding], distance):
                key = ",".join(map(str, (positions | {binding: place}).values()))
                try:
                    yield key, self._after(chosen, binding.changes(chosen, value))
                except FuncformError:
                    continue

    def _likely_moves(self) -> list[tuple[Binding, int]]:
        """Controls, each with a number of steps."""
        if not self._bindings:
            return []
        in_use = self._last_moved or self._bindings[0]
        others = [(each, 1) for each in self._bindings if each is not in_use]
        if self._is_large:
            return [(in_use, 1)]
        further = range(2, _REACH + 1) if in_use.is_slider else ()
        return [(in_use, 1), *others, *((in_use, distance) for distance in further)]

    def _start_idle_work(self) -> None:
        planned = self._planned if self._picture.is_open else {}
        # Slow text is worked out only for the two likeliest views. It takes a user longer than that
        # to reach another control.
        quick, full = (
            [partial(self._send_ahead, planned, key, can_wait) for key in list(planned)[1:]]
            for can_wait in (False, True)
        )
        if self._is_large:
            self._idle.start([self._complete, self.still.update, *quick, *full[:2]])
        else:
            tasks: list[Task] = [*quick[:2], self.still.update, *full[:2], *quick[2:]]
            self._idle.start(tasks, urgent=[self._complete])

    def _complete(self) -> None:
        """Show the frame again, with the text that there is now time for."""
        planned = self._planned
        if planned and not self._picture.shown.is_complete:
            frame = self._frame(next(iter(planned.values())), can_wait=True)
            with self._picture.sending:
                if planned is self._planned:
                    self._show(frame)

    def _send_ahead(self, planned: dict[str, State], key: str, can_wait: bool) -> None:
        if not self._picture.holds(key, complete=can_wait):
            frame = self._frame(planned[key], can_wait)
            with self._picture.sending:
                # The user may have moved on meanwhile, and the frame may still be of use.
                if self._planned.get(key) == planned[key] and not self._picture.holds(key):
                    self._picture.send_ahead(frame, key, planned[key])

    def _handle(self, event: Event) -> None:
        figure = self._picture.shown.figure(event.get("name", "?"))
        if event["type"] == "opened":
            self._start_idle_work()
        elif figure is None or figure.handle is None:
            super()._handle(event)
        elif event["type"] == "drag":
            self._drag(figure, event["across"], event["up"])
        elif event["type"] == "key" and event["key"] in _ARROWS:
            self._drag(figure, *_nudged(figure, _ARROWS[event["key"]], event["shift"]))

    def _drag(self, figure: Figure, across: float, up: float) -> None:
        across, up = (min(max(share, 0.0), 1.0) for share in (across, up))
        position = figure.scene.x.at(across), figure.scene.y.at(up)
        self._change(self._dragged(figure.name, position))


def _nudged(figure: Figure, direction: tuple[int, int], is_shifted: bool) -> Iterator[float]:
    """Where an arrow key takes a handle, as shares of the axes. Among levels, to the next one."""
    assert figure.handle is not None
    for axis, at, sign in zip(
        (figure.scene.x, figure.scene.y), figure.handle, direction, strict=True
    ):
        step = _SHIFTED_NUDGE if is_shifted else _NUDGE
        if axis.measure.levels:
            step = 1 / (axis.high - axis.low)
        yield float(np.clip(axis.shares(np.array(at)), 0, 1)) + sign * step
