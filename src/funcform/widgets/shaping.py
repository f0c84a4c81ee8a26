"""A relationship explorer with a Shape slider, which draws the search's candidates for x."""

from typing import Any

from funcform.analysis.shapes.shape import Shape
from funcform.errors import FuncformError
from funcform.views.shapes import (
    KINDS,
    read_shape,
    shape_argument,
    shape_sentence,
    with_shape_drawn,
)
from funcform.views.straightening import straightened
from funcform.views.view import View
from funcform.widgets import controls
from funcform.widgets.binding import Setting, State
from funcform.widgets.explorer import state
from funcform.widgets.relationship import RelationshipExplorer

# ipywidgets takes a value of None for no selection.
_OFF = "off"


class ShapingExplorer(RelationshipExplorer):
    """`shape` is a kind of `find_shape`'s, or terms in x. None is the straight fit on the axes."""

    shape = state()

    def straighten(self) -> None:
        """Move both axes to the powers that `find_powers` picks or, if none will do, to a shape."""
        view = straightened(self._space, self._view(self._state), self.show_progress)
        changes: dict[str, Any] = {"x_power": view.x_power, "y_power": view.y_power}
        if view.by is None:
            changes["shape"] = view.shape and view.shape.kind
        self.set(**changes)
        if changes.get("shape") and not self.message:
            self._tell(f"No power makes it straight, so the Shape slider is on {self.shape}.")

    def _shape_slider(self) -> Any:
        return self.bind(
            controls.slider("Shape", [_OFF], "shape"),
            "shape",
            self._shape_setting,
            lambda chosen, stop: {"shape": None if stop == _OFF else stop},
        )

    def _shape_setting(self, chosen: State) -> Setting:
        """While it is off nothing is searched, so it offers every kind."""
        wanted = chosen["shape"]
        stop: Any = wanted.kind if isinstance(wanted, Shape) else wanted or _OFF
        is_enabled = self._has_shapes(chosen)
        kinds, best = set(KINDS), None
        if wanted and is_enabled:
            choice = self._space.shape_choice(self._unshaped_view(chosen))
            if not isinstance(choice, str):
                kinds, best = {stop, *(shape.kind for shape in choice.shapes)}, choice.shape
        stops = [(f"{kind} ★" if kind == best else kind, kind) for kind in KINDS if kind in kinds]
        return Setting(stop, [(_OFF, _OFF), *stops], is_enabled)

    def _has_shapes(self, chosen: State) -> bool:
        return chosen.get("by") is None and self._space.kind(chosen["x"]) != "factor"

    def _after(self, before: State, changes: State) -> dict[str, Any]:
        """A kind outlasts a change of x, and terms do not. A line or a power follows x's axis."""
        chosen = super()._after(before, changes)
        shape = read_shape(chosen["shape"], chosen["x"], chosen["y"])
        is_factor = self._space.kind(chosen["x"]) == "factor"
        if "shape" in changes and shape and is_factor:
            raise FuncformError(f"{chosen['x']} is a factor, so it has no other shape to take.")
        if "shape" not in changes and (
            is_factor
            or (isinstance(shape, Shape) and chosen["x"] != before["x"])
            or (shape in ("line", "power") and chosen["x_power"] != before["x_power"])
        ):
            shape = None
        return chosen | {"shape": shape}

    def _reported(self, name: str, chosen: State) -> Any:
        value = super()._reported(name, chosen)
        return shape_argument(value) if isinstance(value, Shape) else value

    def _unshaped_view(self, chosen: State) -> View:
        return super()._view(chosen)

    def _view(self, chosen: State) -> View:
        return with_shape_drawn(self._space, self._unshaped_view(chosen), chosen["shape"])

    def _remarks(self, chosen: State, view: View) -> list[str]:
        if not chosen["shape"] or not self._has_shapes(chosen):
            return []
        return [shape_sentence(self._space, view, chosen["shape"])]
