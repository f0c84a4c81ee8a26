"""A smooth that chooses its own smoothness."""

from dataclasses import dataclass
from typing import Any

from funcform.analysis.smoothing.smooth import Smooth, read_rows
from funcform.analysis.smoothing.splines import PenalisedSpline
from funcform.errors import FuncformError


@dataclass(frozen=True, repr=False, eq=False)
class Gam(Smooth):
    """The result of `gam`."""

    n_knots: int
    effective_df: float
    """How many coefficients the curve is worth: about 1 if it is flat, and 2 if straight."""

    def _method(self) -> str:
        return f"gam with {self.n_knots} knots, worth {self.effective_df:.1f} coefficients"


def gam(x: Any, y: Any, weights: Any = None) -> Gam:
    """Smooth `y` against `x` as mgcv's `gam(y ~ s(x, bs="cs"), method="REML")` does.

    That is ggplot2's default smooth from 1,000 rows up. Rows with a missing value are left out,
    and counted in `.n_left_out`.

    >>> import funcform as ff
    >>> cars = ff.datasets.cars()
    >>> gam(cars["speed"], cars["dist"]).predict([10, 20])["fit"].round().tolist()
    [22.0, 60.0]
    """
    rows = read_rows(x, y, weights)
    if rows.sample.n_distinct < 3:
        raise FuncformError(
            f"gam needs 3 or more distinct values of {rows.x_name}, but it has 2. "
            "Two values can show only a straight line: fit one with lm."
        )
    spline = PenalisedSpline(rows.sample)
    return Gam(rows, spline, spline.n_knots, spline.effective_df)
