"""A data frame that shows its notes under it."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from funcform import display


class NotedFrame(pd.DataFrame):
    """An ordinary frame whose `attrs["notes"]` stay in sight, through sorting and rounding too."""

    @property
    def _constructor(self) -> type["NotedFrame"]:
        return NotedFrame

    def __repr__(self) -> str:
        with pd.option_context(
            "display.max_colwidth", None, "display.max_columns", None, "display.width", 1000
        ):
            return "\n".join([super().__repr__(), *self.attrs.get("notes", ())])

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            table = super()._repr_html_() or ""
        return display.html_block(table, display.html_lines(self.attrs.get("notes", ())))


def noted_frame(data: Any, notes: Iterable[str]) -> pd.DataFrame:
    """A frame of `data` with sentences to show under it."""
    frame = NotedFrame(data)
    frame.attrs["notes"] = list(notes)
    return frame
