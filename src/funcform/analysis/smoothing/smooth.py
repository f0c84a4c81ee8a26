"""What the smoothers share: reading their input, and turning estimates into a band."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from funcform.analysis.smoothing.pooling import Sample
from funcform.data.aliases import Floats
from funcform.data.columns import as_numbers, as_weights, column_kind, finite_numbers
from funcform.data.tables import as_series
from funcform.errors import FuncformError, require_level
from funcform.text import counted

_COLUMNS = pd.Index(["x", "fit", "se", "lower", "upper"])


class Estimate(NamedTuple):
    """A smooth's height and standard error at some x."""

    fit: Floats
    se: Floats
    is_lowered: bool = False
    """Whether some of them came from a lower degree than was asked for."""

    def interpolated(self, known: Floats, at: Floats) -> "Estimate":
        """Join estimates made at `known` by straight lines, and read them off at `at`."""
        fit, se = (np.interp(at, known, values) for values in (self.fit, self.se))
        return Estimate(fit, se, self.is_lowered)


class Smoother(Protocol):
    """A fitted curve. `sigma` and `df_residual` are NaN if it passes through every row."""

    sigma: float
    df_residual: float

    def estimate(self, at: Floats) -> Estimate:
        """Evaluate at finite, ascending x."""


def band(fit: Floats, se: Floats, df_residual: float, level: float) -> tuple[Floats, Floats]:
    """The lower and upper ends of the pointwise confidence band."""
    margin = se * stdtrit(df_residual, (1 + level) / 2)
    return fit - margin, fit + margin


@dataclass(frozen=True)
class Rows:
    """The usable rows of a smoother's input, and what is needed to describe them."""

    sample: Sample
    x_name: str
    y_name: str
    is_dated: bool
    n_missing: int
    n_weightless: int


def read_rows(x: Any, y: Any, weights: Any) -> Rows:
    """Pair x with y by position, leave out incomplete rows, and sort the rest."""
    x_column, y_column = as_series(x, "x"), as_series(y, "y")
    x_name, y_name = str(x_column.name), str(y_column.name)
    if len(x_column) != len(y_column):
        raise FuncformError(
            f"{x_name} has {counted(len(x_column), 'value')}, but {y_name} has "
            f"{len(y_column):,}. Give one of each a row."
        )
    if isinstance(weights, str):
        raise FuncformError(f"weights must be one number a row here, such as data[{weights!r}].")
    weights = None if weights is None else as_weights(weights, x_column.to_frame())
    columns = [finite_numbers(column, weights=weights) for column in (x_column, y_column)]
    if weights is not None:
        columns.append(weights)
    missing = np.logical_or.reduce([np.isnan(column) for column in columns])
    if n_missing := int(np.count_nonzero(missing)):
        columns = [column[~missing] for column in columns]
    order = columns[0].argsort()
    sample = Sample(*(column.take(order) for column in columns))
    if sample.n_distinct < 2:
        raise FuncformError(
            f"a smooth needs 2 or more distinct values of {x_name}, but it has "
            f"{sample.n_distinct} in the {counted(sample.n_rows, 'usable row')}. "
            "Choose a column that varies, or keep more rows."
        )
    is_dated = column_kind(x_column) == "date"
    return Rows(sample, x_name, y_name, is_dated, n_missing, len(order) - sample.n_rows)


@dataclass(frozen=True, repr=False, eq=False)
class Smooth(ABC):
    """A smooth of y on x, as `loess` and `gam` return it."""

    _rows: Rows
    _smoother: Smoother

    @property
    def n_rows(self) -> int:
        """How many rows the curve was fitted to."""
        return self._rows.sample.n_rows

    @property
    def n_left_out(self) -> int:
        """How many rows had a missing value or a weight of 0."""
        return self._rows.n_missing + self._rows.n_weightless

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return self._smoother.sigma

    @property
    def df_residual(self) -> float:
        """The degrees of freedom of the band's t distribution."""
        return self._smoother.df_residual

    def predict(self, x: Any, level: float = 0.95) -> pd.DataFrame:
        """The curve and its confidence band at `x`, in the columns x, fit, se, lower and upper.

        A Series lends the result its index. A missing x gives a missing row.
        """
        require_level(level)
        column = as_series([x] if np.ndim(x) == 0 else x, "x")
        if not self._rows.is_dated and column_kind(column) == "date":
            raise FuncformError(
                f"{self._rows.x_name} holds numbers, so x cannot be dates. Give numbers."
            )
        at = as_numbers(column)
        if np.isinf(at).any():
            raise FuncformError("a smooth has no value at an infinite x. Filter those values.")
        fit, se = self._estimate_in_any_order(at)
        values = np.array([at, fit, se, *band(fit, se, self.df_residual, level)])
        frame = pd.DataFrame(values.T, index=column.index, columns=_COLUMNS.view(), copy=False)
        if column.dtype.kind not in "fiu":
            frame["x"] = column
        return frame

    def _estimate_in_any_order(self, at: Floats) -> tuple[Floats, Floats]:
        if len(at) > 1 and (at[1:] > at[:-1]).all():
            return self._estimate(at)[:2]
        distinct, position = np.unique(at, return_inverse=True)
        fit, se = np.full((2, len(distinct)), np.nan)
        if (present := ~np.isnan(distinct)).any():
            fit[present], se[present], _ = self._estimate(distinct[present])
        return fit[position], se[position]

    def _estimate(self, at: Floats) -> Estimate:
        return self._smoother.estimate(at)

    @abstractmethod
    def _method(self) -> str:
        """The method and its settings, in a few words."""

    def __repr__(self) -> str:
        rows = self._rows
        lines = [
            f"Smooth of {rows.y_name} on {rows.x_name}, from {counted(self.n_rows, 'row')}: "
            f"{self._method()}.",
            "It passes through every row, so it has no band."
            if np.isnan(self.sigma)
            else f"Residual standard error {self.sigma:.4g} on {self.df_residual:,.1f} "
            "degrees of freedom.",
        ]
        reasons = {"a missing value": rows.n_missing, "a weight of 0": rows.n_weightless}
        lines += [f"Left out {counted(n, 'row')} with {why}." for why, n in reasons.items() if n]
        return "\n".join(lines)
