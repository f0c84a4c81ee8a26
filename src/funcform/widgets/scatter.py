"""`ScatterExplorer`: which predictor, on which powers or in which shape, fits the data?"""

from dataclasses import replace
from typing import Any

from funcform.data.aliases import Table
from funcform.views.view import View
from funcform.widgets import controls
from funcform.widgets.binding import Setting, State
from funcform.widgets.explorer import state
from funcform.widgets.shaping import ShapingExplorer


class ScatterExplorer(ShapingExplorer):
    """The data, a smooth and the straight fit, with sliders for the predictor, powers and shape.

    The state is `x`, `y`, `x_power`, `y_power`, `shape`, `span`, `method`, `adjust`,
    `family`, `scale`, `robust`, `cluster`, `vcov`, `time` and `left_out`. Each is an attribute,
    and a keyword here.

    >>> from funcform import datasets
    >>> explorer = ScatterExplorer(datasets.cars(), "speed", "dist")
    >>> explorer.y_power = 0.5
    >>> explorer.formula
    'sqrt(dist) ~ speed'
    """

    robust = state(False)

    def __init__(self, data: Table, x: str, y: str, *, weights: Any = None, **opening: Any) -> None:
        super().__init__(data, weights, given=frozenset())
        self._numeric = frozenset(self._columns("numeric", "date"))
        predictor = self.bind(controls.predictor_slider(), "x", self._predictor_setting)
        tooltip = "Search the powers for both axes or, if none will do, the shapes"
        straighten = self.button("Straighten", tooltip, self.straighten)
        self._open(
            controls.row(
                predictor,
                straighten,
                self._adjust_toggle(),
                self._robust_toggle(),
                self.copy_button(self.code),
            ),
            controls.row(*self._axis_controls()),
            controls.row(self._family_menu(), self._shape_slider()),
            self._body(),
            x=x,
            y=y,
            **opening,
        )

    def _robust_toggle(self) -> Any:
        def setting(chosen: State) -> Setting:
            is_number = self._response(chosen).family.is_gaussian
            has_line = is_number and self._space.kind(chosen["x"]) != "factor"
            return Setting(bool(chosen["robust"]), None, has_line, is_number)

        toggle = controls.toggle("Robust", "Draw rlm's line, which wild rows do not sway")
        return self.bind(toggle, "robust", setting, is_sent_ahead=False)

    def _unadjusted_view(self, chosen: State) -> View:
        return replace(super()._unadjusted_view(chosen), robust=bool(chosen["robust"]))

    def _after(self, before: State, changes: State) -> dict[str, Any]:
        """A factor that is given as `x` stays on the slider."""
        chosen = super()._after(before, changes)
        return chosen | {"given": (before["given"] | {chosen["x"]}) - self._numeric}

    def _predictor_setting(self, chosen: State) -> Setting:
        offered = ((self._numeric | chosen["given"]) - {chosen["y"]}) | {chosen["x"]}
        return self._among_columns(chosen["x"], offered)
