"""Local regression with a confidence band, on every row."""

import math
import warnings
from dataclasses import dataclass
from numbers import Real
from typing import Any

from funcform.analysis.smoothing.local_regression import LocalRegression
from funcform.analysis.smoothing.smooth import Estimate, Smooth, read_rows
from funcform.data.aliases import Floats
from funcform.errors import FuncformError, FuncformWarning, require_choice


@dataclass(frozen=True, repr=False, eq=False)
class Loess(Smooth):
    """The result of `loess`."""

    _smoother: LocalRegression
    span: float
    degree: int

    def _method(self) -> str:
        return f"loess with span {self.span:g} and degree {self.degree}"

    def _estimate(self, at: Floats) -> Estimate:
        estimate = self._smoother.estimate_precisely(at)
        if estimate.is_lowered:
            warnings.warn(
                f"some neighbourhoods hold too few distinct values of {self._rows.x_name} for "
                f"degree {self.degree}, so a lower degree was used there. Raise span, or lower "
                "degree.",
                FuncformWarning,
                stacklevel=4,
            )
        return estimate


def loess(x: Any, y: Any, span: float = 0.75, degree: int = 2, weights: Any = None) -> Loess:
    """Smooth `y` against `x` by local regression, as R's `loess(surface="direct")` does.

    Around each x, a polynomial of `degree` 0, 1 or 2 is fitted to the nearest `span` share of
    the rows. Rows with a missing value are left out, and counted in `.n_left_out`.

    >>> import funcform as ff
    >>> cars = ff.datasets.cars()
    >>> loess(cars["speed"], cars["dist"]).predict([10, 20]).round(1)
          x   fit   se  lower  upper
    0  10.0  21.9  4.1   13.6   30.2
    1  20.0  56.4  4.1   48.3   64.6
    """
    require_settings(span, degree)
    rows = read_rows(x, y, weights)
    span, degree = float(span), int(degree)
    return Loess(rows, LocalRegression(rows.sample, span, degree), span, degree)


def require_settings(span: object, degree: object) -> None:
    """Refuse a span or a degree that loess cannot use."""
    if not (isinstance(span, Real) and 0 < float(span) < math.inf):
        raise FuncformError(
            f"span must be a positive number, such as 0.75 for the nearest 75% of the rows, "
            f"not {span!r}."
        )
    require_choice("degree", degree, (0, 1, 2))
