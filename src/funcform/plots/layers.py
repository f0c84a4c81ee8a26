"""`geom_loess`: funcform's smoother as a layer for any plotnine plot."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import plotnine as p9
from plotnine.stats.stat import stat

from funcform.analysis.smoothing.curves import SortedRows
from funcform.data.columns import as_weights
from funcform.errors import FuncformWarning
from funcform.text import counted


class _stat_loess(stat):
    """Gets each group's rows already on the scales' transforms."""

    REQUIRED_AES = {"x", "y"}
    DEFAULT_AES = {"weight": None}
    CREATES = {"ymin", "ymax"}
    DEFAULT_PARAMS = {
        "geom": "smooth",
        "position": "identity",
        "na_rm": False,
        "se": True,
        "method": "loess",
        "span": 0.75,
        "degree": 2,
        "level": 0.95,
        "n": 80,
    }

    def compute_panel(self, data: pd.DataFrame, scales: Any) -> pd.DataFrame:
        """Each piece of a curve that an empty stretch parts becomes a group of its own."""
        curves = super().compute_panel(data, scales)
        if curves.empty:
            return curves
        is_break = curves["y"].isna()
        curves["group"] += is_break.cumsum() * (data["group"].max() + 2)
        return curves[~is_break]

    def compute_group(self, data: pd.DataFrame, scales: Any) -> pd.DataFrame:
        x, y = (data[name].to_numpy(dtype=float) for name in "xy")
        weights = as_weights("weight" if "weight" in data else None, data)
        settings = (self.params[name] for name in ("method", "span", "level", "n", "degree"))
        (curve,) = SortedRows(x, weights=weights).pool(y).curves(*settings)
        if curve.note:
            message = f"geom_loess: a group of {counted(len(x), 'row')} has {curve.note}."
            warnings.warn(message, FuncformWarning, stacklevel=2)
        columns = {"x": curve.x, "y": curve.fit}
        if self.params["se"]:
            has_band = ~np.isnan(curve.lower)
            columns["ymin"] = np.where(has_band, curve.lower, curve.fit)
            columns["ymax"] = np.where(has_band, curve.upper, curve.fit)
        return pd.DataFrame(columns)


def geom_loess(mapping: Any = None, data: Any = None, **options: Any) -> p9.geom_smooth:
    """A smooth and its band for each group and panel, on every row.

    Takes `span`, `degree`, `level`, `se`, `n` and `method` ("loess" or "gam"), the `weight`
    aesthetic, and whatever styles `geom_smooth` takes.
    """
    return p9.geom_smooth(mapping, data, stat=_stat_loess, **options)
