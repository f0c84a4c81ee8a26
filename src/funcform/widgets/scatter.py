"""`ScatterExplorer`: which predictor, on which powers, makes the data straight?"""

from collections.abc import Iterator
from typing import Any

from funcform.data.aliases import Table
from funcform.widgets import controls
from funcform.widgets.relationship import RelationshipExplorer


class ScatterExplorer(RelationshipExplorer):
    """The data, a smooth and the straight fit, with sliders for the predictor and the powers.

    The state is `x`, `y`, `x_power`, `y_power`, `span`, `method`, `adjust` and `left_out`. Each is
    an attribute, and a keyword here.

    >>> from funcform import datasets
    >>> explorer = ScatterExplorer(datasets.cars(), "speed", "dist")
    >>> explorer.y_power = 0.5
    >>> explorer.formula
    'sqrt(dist) ~ speed'
    """

    def __init__(self, data: Table, x: str, y: str, *, weights: Any = None, **opening: Any) -> None:
        super().__init__(data, weights)
        self._numeric = self._columns("numeric", "date")
        self._predictor = controls.predictor_slider([str(x)])
        self.on_change(self._predictor, lambda name: self.set(x=name))
        straighten = self.button("Straighten", "Search the powers for both axes", self.straighten)
        self._open(
            controls.row(self._predictor, straighten, self._adjust),
            self._axis_row,
            self._picture_row,
            self._status,
            controls.row(self._panel),
            x=x,
            y=y,
            **opening,
        )

    @property
    def _predictors(self) -> list[str]:
        others = [name for name in self._numeric if name != self.y]
        return others if self.x in others else [self.x, *others]

    def _show_state(self) -> None:
        super()._show_state()
        controls.offer(self._predictor, self._predictors, self.x)

    def _nearby(self) -> Iterator[dict[str, Any]]:
        yield from ({"x": name} for name in controls.beside(self._predictors, self.x))
        yield from super()._nearby()
