"""`LevelExplorer`: are a factor's levels linear, parallel and separated?"""

from collections.abc import Iterator
from typing import Any

from funcform.data.aliases import Table
from funcform.errors import FuncformError
from funcform.widgets import controls
from funcform.widgets.merging import MergingExplorer


class LevelExplorer(MergingExplorer):
    """One smooth for each level of a factor, with a slider that steps through the factors.

    The state is that of `ScatterExplorer`, with `by`, `points` and `merges`.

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
        super().__init__(data, weights)
        self._factors = set(self._columns("factor")) - {str(y)}
        self._predictor = controls.predictor_slider([str(by)])
        self.on_change(self._predictor, lambda name: self.set(by=name))
        with self._closing_on_error():
            if by is None and not self._factors:
                raise FuncformError(
                    "the table has no factor. Name one with by=, or use ScatterExplorer."
                )
            if "x_power" not in opening and "y_power" not in opening:
                power = self._space.opening_power(str(x), str(y))
                opening |= {"x_power": power, "y_power": power}
        self._open(
            controls.row(self._predictor, self._points_toggle, self._adjust),
            self._axis_row,
            self._picture_row,
            self._status,
            controls.row(self._panel, self._merge_box),
            x=x,
            y=y,
            by=self._first_factor() if by is None else by,
            **opening,
        )

    @property
    def _predictors(self) -> list[str]:
        return [name for name in self._space.table.columns.unique() if name in self._factors]

    def _first_factor(self) -> str:
        """The first that can be drawn, which passes over an identifier in the first column."""
        usable = (name for name in self._predictors if self._space.is_usable(name))
        return next(usable, self._predictors[0])

    def _show_state(self) -> None:
        super()._show_state()
        self._factors.add(self.by)
        controls.offer(self._predictor, self._predictors, self.by)

    def _nearby(self) -> Iterator[dict[str, Any]]:
        yield from ({"by": name} for name in controls.beside(self._predictors, self.by))
        yield from super()._nearby()
