"""`LevelExplorer`: are a factor's levels linear, parallel and separated?"""

from typing import Any

from funcform.data.aliases import Table
from funcform.errors import FuncformError
from funcform.formula.powers import as_power
from funcform.views.linked_rows import MOST_LEVELS_WITH_BARS
from funcform.views.opening import opening_factor
from funcform.views.view import View
from funcform.widgets import controls
from funcform.widgets.binding import Setting, State
from funcform.widgets.merging import MergingExplorer


class LevelExplorer(MergingExplorer):
    """One smooth for each level of a factor, with a slider that steps through the factors.

    The state is that of `ScatterExplorer`, less `robust`, with `by`, `points` and `merges`.

    >>> from funcform import datasets
    >>> explorer = LevelExplorer(datasets.diamonds(clean=True), "carat", "price", by="color")
    >>> explorer.merge(["D", "E", "F", "G"], "DEFG")
    >>> explorer.formula, explorer.levels
    ('log(price) ~ log(carat) + color', ['J', 'I', 'H', 'DEFG'])
    """

    def __init__(
        self,
        data: Table,
        x: str,
        y: str,
        by: str | None = None,
        *,
        weights: Any = None,
        **opening: Any,
    ) -> None:
        super().__init__(data, weights, given=frozenset())
        self._factors = [name for name in self._columns("factor") if name != str(y)]
        with self._closing_on_error():
            if by is None and not self._factors:
                raise FuncformError(
                    "the table has no factor. Name one with by=, or use ScatterExplorer."
                )
            if "x_power" not in opening and "y_power" not in opening:
                power = self._space.opening_power(str(x), str(y), opening.get("family"))
                opening |= {"x_power": power, "y_power": power}
            if by is None:
                x_power, y_power = (as_power(opening.get(f"{side}_power", 1)) for side in "xy")
                view = View(str(x), str(y), None, x_power, y_power, family=opening.get("family"))
                by = opening_factor(self._space, view, self._factors)
            if self._space.response(View(str(x), str(y), family=opening.get("family"))).labels:
                n_levels = len(self._space.factor(str(by), ()).categories)
                opening = {"points": n_levels <= MOST_LEVELS_WITH_BARS, **opening}
        predictor = self.bind(controls.predictor_slider(), "by", self._predictor_setting)
        self._open(
            controls.row(
                predictor,
                self._points_toggle(),
                self._adjust_toggle(),
                self.copy_button(self.code),
            ),
            controls.row(*self._axis_controls()),
            controls.row(self._family_menu()),
            self._body(self._merge_controls()),
            x=x,
            y=y,
            by=by,
            **opening,
        )

    def _after(self, before: State, changes: State) -> dict[str, Any]:
        """A column of numeric codes that is given as `by` stays on the slider."""
        chosen = super()._after(before, changes)
        if chosen["by"] is None:
            raise FuncformError("by must name a factor. With none, use ScatterExplorer.")
        return chosen | {"given": before["given"].union([chosen["by"]]).difference(self._factors)}

    def _predictor_setting(self, chosen: State) -> Setting:
        return self._among_columns(chosen["by"], chosen["given"].union(self._factors))
