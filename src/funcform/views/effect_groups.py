"""The values of a second column at which curves are drawn, and the rows that go with each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Ints
from funcform.errors import FuncformError
from funcform.model.along import quartiles
from funcform.model.fit import Fit
from funcform.views import palette
from funcform.views.measures import MOST_LEVELS_SHOWN, commonest_levels
from funcform.views.tracks import shown_levels

_FEW_VALUES = 5


@dataclass(frozen=True, eq=False)
class Groups:
    column: str
    values: pd.Index
    codes: Ints
    """Each row's place among `values`, or -1."""
    colors: list[str]
    notes: tuple[str, ...]


def groups_of(fit: Fit, column: str, chosen: list[Any] | None) -> Groups:
    """At the `chosen` values; or else a factor's commonest levels, or a number's quartiles."""
    fit.coded.require_predictor(column)
    if chosen and len(chosen) > MOST_LEVELS_SHOWN:
        raise FuncformError(
            f"at gives {len(chosen)} values for {column}, and only {MOST_LEVELS_SHOWN} curves can "
            "be told apart. Give fewer."
        )
    if (factor := fit.design.factor_of(column)) is None:
        numbers = fit.coded.numbers(column)
        if not chosen:
            distinct = pd.unique(numbers)
            chosen = (
                distinct.tolist() if len(distinct) <= _FEW_VALUES else quartiles(fit.coded, column)
            )
        at = np.sort(chosen)
        note = f"Each row is moved to the curve nearest to its {column}."
        codes = np.searchsorted((at[1:] + at[:-1]) / 2, numbers)
        return Groups(column, pd.Index(at), codes, palette.level_colors(len(at), True), (note,))
    rows = fit.values(factor)
    counted = np.asarray(rows.isin(chosen)) if chosen else None
    shown = commonest_levels(rows, column, counted)
    colors = palette.level_colors(len(shown.names), bool(rows.ordered))
    return Groups(column, shown_levels(fit, column, shown), shown.codes, colors, shown.notes)
