"""An explorer whose rows can be named by pointing, and left out or brought back by clicking."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape
from typing import Any

import pandas as pd

from funcform.data.columns import level_name
from funcform.errors import FuncformError
from funcform.text import counted, number
from funcform.views.density import DrawnRows
from funcform.widgets.binding import State
from funcform.widgets.explorer import state
from funcform.widgets.framed import FramedExplorer
from funcform.widgets.picture import Event, Frame

_REACH_IN_PIXELS = 7
_MOST_COLUMNS_NAMED = 8
_MOST_ROWS_LISTED = 12
_STEPS = {"ArrowRight": 1, "ArrowDown": 1, "ArrowLeft": -1, "ArrowUp": -1}


class RowExplorer(FramedExplorer):
    """`left_out` holds positions of rows. Any named figure that has no handle shows rows."""

    left_out = state(())
    _hint = "Hover over a point to identify its row, and click to leave it out."
    _pointed: tuple[int, ...] = ()
    """The rows under the pointer. The first is the one that is named."""

    @property
    def _table(self) -> pd.DataFrame:
        raise NotImplementedError

    def _drawn_rows(self, chosen: State, name: str) -> DrawnRows:
        """The rows that the figure called `name` draws."""
        raise NotImplementedError

    def _leading_columns(self, chosen: State) -> Sequence[str]:
        """The columns to name a row by, before the table's others."""
        raise NotImplementedError

    def _toggle_row(self, row: int) -> None:
        self.left_out = set(self.left_out) ^ {row}

    def _checked(self, name: str, value: Any, chosen: State) -> Any:
        if name != "left_out":
            return super()._checked(name, value, chosen)
        n_rows = len(self._table)
        if not pd.api.types.is_list_like(value) or not all(
            pd.api.types.is_integer(row) and 0 <= row < n_rows for row in value
        ):
            raise FuncformError(f"left_out must list positions of rows, from 0 to {n_rows - 1:,}.")
        return tuple(sorted({int(row) for row in value}))

    def _with_left_out(self, frame: Frame, chosen: State) -> Frame:
        """The frame, with a button for each row that is left out, and one for them all."""
        if not (rows := chosen["left_out"]):
            return frame
        buttons = [
            f'<button data-action="bring back" data-row="{row}" '
            f'aria-label="Bring back row {label}">{label} ×</button>'
            for row in rows[:_MOST_ROWS_LISTED]
            for label in [escape(str(self._table.index[row]))]
        ]
        if len(rows) > _MOST_ROWS_LISTED:
            buttons.append(f"and {len(rows) - _MOST_ROWS_LISTED:,} more")
        reset = '<button data-action="reset">Reset</button>'
        return replace(frame, actions=" ".join(["Left out:", *buttons, reset]))

    def _handle(self, event: Event) -> None:
        figure = self._picture.shown.figure(event.get("name", "?"))
        if event["type"] == "leave":
            self._point_at(())
        elif event.get("action") == "reset":
            self.left_out = ()
        elif event.get("action") == "bring back":
            self.left_out = set(self.left_out) - {int(event["row"])}
        elif figure is None or figure.handle is not None:
            super()._handle(event)
        elif event["type"] == "key":
            self._press(event["key"])
        else:
            x, y = figure.scene.x, figure.scene.y
            reach = (
                _REACH_IN_PIXELS * (x.high - x.low) / event["width"],
                _REACH_IN_PIXELS * (y.high - y.low) / event["height"],
            )
            at = x.at(event["across"]), y.at(event["up"])
            rows = self._drawn_rows(self._drawn, figure.name).near(at, reach, self.left_out)
            if set(rows) != set(self._pointed):
                self._point_at(rows)
            if event["type"] == "click":
                self._click(event["shift"])

    def _press(self, key: str) -> None:
        if key == "Enter":
            self._click(wants_another=False)
        elif step := _STEPS.get(key):
            self._point_at(self._pointed[step:] + self._pointed[:step])

    def _click(self, wants_another: bool) -> None:
        rows = self._pointed
        choices = [row for row in rows if not (wants_another and row in self.left_out)]
        if choices:
            self._toggle_row(choices[0])
            at = rows.index(choices[0])
            self._point_at(rows[at:] + rows[:at])

    def _point_at(self, rows: tuple[int, ...]) -> None:
        self._pointed = rows
        self._tell(self._describe(rows) if rows else "")

    def _describe(self, rows: tuple[int, ...]) -> str:
        table, row = self._table, rows[0]
        columns = table.columns.tolist()
        names = list(dict.fromkeys([*self._leading_columns(self._drawn), *columns]))
        values = {name: table.iat[row, columns.index(name)] for name in names[:_MOST_COLUMNS_NAMED]}
        cells = ", ".join(
            f"{name} {(number(value, 6) if isinstance(value, float) else level_name(value))[:24]}"
            for name, value in values.items()
        )
        advice = "Click to bring it back." if row in self.left_out else "Click to leave it out."
        if len(rows) > 1:
            advice += (
                f" {counted(len(rows), 'row')} are here: after a click, arrow keys step through "
                "them and Shift-click leaves out another."
            )
        return f"Row {table.index[row]}: {cells}. {advice}"
