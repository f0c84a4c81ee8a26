"""Rows for asking a fit about one column while the others stay put."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Floats
from funcform.data.columns import as_numbers, column_kind, level_name
from funcform.text import number

if TYPE_CHECKING:
    from funcform.model.fit import Fit


def typical_values(fit: "Fit") -> dict[str, Any]:
    """Each numeric predictor's median, and each factor's commonest level."""
    held = {name: _median(as_numbers(fit.column(name))) for name in fit.ranges}
    for variable, levels in fit.design.levels.items():
        counts = np.bincount(fit.values(variable).codes, fit.weights)
        held[variable.columns[0]] = levels.categories[int(counts.argmax())]
    return {name: held[name] for name in fit.parsed.predictors}


def _median(values: Floats) -> float:
    # Sorting is vectorised, and faster than the selection that NumPy's median runs.
    return float(np.sort(values)[(len(values) - 1) // 2 : len(values) // 2 + 1].mean())


def rows_with(held: Mapping[str, Any], varied: Mapping[str, Any]) -> pd.DataFrame:
    """A row for each position in the `varied` sequences, with the other columns as `held`."""
    length = len(next(iter(varied.values())))
    return pd.DataFrame({**held, **varied}, index=pd.RangeIndex(length))


def show_value(fit: "Fit", column: str, value: Any) -> str:
    """A predictor's value for a sentence: a level's name, a date or a short number."""
    if not isinstance(value, float) or column not in fit.ranges:
        return level_name(value)
    if column_kind(fit.column(column)) == "date":
        return level_name(pd.Timestamp(round(value * 86_400), unit="s"))
    return number(value).replace(",", "") if abs(value) < 1e4 else number(value)
