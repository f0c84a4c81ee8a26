"""One column made ready for the search: its values on the rows searched, pooled into cells."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from funcform.analysis.columns.screening import calendar_period
from funcform.data.aliases import Bools, Floats, Ints
from funcform.data.columns import as_numbers, as_predictor_factor, column_kind
from funcform.data.names import is_named_as_group, is_named_as_label, is_named_as_time
from funcform.formula.evaluation import Learned, evaluate
from funcform.formula.expression import Column, Expression
from funcform.formula.functions import gives_levels
from funcform.formula.parsing import Term
from funcform.model.autocorrelation import lag_correlation

MOST_CELLS, MOST_CODES = 1024, 31
_BINS = 6
_MOST_CORRELATION = 0.95


class Source:
    """A cell is a level, a value or, among very many values, a narrow run of them.

    Where the column is missing, a row takes another's value and must be given no weight.
    """

    def __init__(self, column: pd.Series, rows: Ints | None) -> None:
        """`column` is on all the rows that a model would use, and `rows` are those searched."""
        self.name, kind = str(column.name), column_kind(column)
        self.column, self.is_factor, self.is_date = (
            Column(self.name),
            kind == "factor",
            kind == "date",
        )
        self.is_time = self.is_date or is_named_as_time(self.name)
        self._columns: dict[Expression, Floats] = {}
        if self.is_factor:
            values = as_predictor_factor(column).codes
            gaps = values < 0
        else:
            values = as_numbers(column)
            gaps = np.isnan(values)
            self.low, self.high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        has_gaps = gaps.any()
        filled = np.where(gaps, values[gaps.argmin()], values) if has_gaps else values
        self.values = filled if rows is None else filled[rows]
        self.present: Bools | None = ~(gaps if rows is None else gaps[rows]) if has_gaps else None

    @cached_property
    def _order(self) -> Ints:
        return self.values.argsort()

    @cached_property
    def ordered(self) -> Floats:
        order = self._order
        return self.values[order if self.present is None else order[self.present[order]]]

    @cached_property
    def distinct(self) -> Floats:
        return self.ordered[np.concatenate([[True], self.ordered[1:] != self.ordered[:-1]])]

    @cached_property
    def cells(self) -> Ints:
        """Each row's cell."""
        if self.is_factor:
            return (np.bincount(self.values) > 0).cumsum()[self.values] - 1
        if len(starts := self.distinct) > MOST_CELLS:
            # The last values get cells to themselves, since a tail's runs would be wide.
            starts = np.union1d(
                self.ordered[:: len(self.ordered) // 950 + 1], starts[np.r_[:32, -32:0]]
            )
        ends, cells = self.values[self._order].searchsorted(starts[1:]), np.empty_like(self._order)
        cells[self._order] = np.bincount(ends, minlength=len(cells)).cumsum()
        return cells

    @cached_property
    def counts(self) -> Floats:
        return np.bincount(self.cells, self.present).astype(float)

    @cached_property
    def centres(self) -> Floats:
        """Each cell's mean value, in order."""
        if len(self.counts) == len(self.distinct):
            return self.distinct
        return self.totals(self.values) / np.bincount(self.cells)

    @cached_property
    def bins(self) -> tuple[Ints, Floats]:
        """Each row's level, or one of a few even runs of the values; and 1 over their sizes."""
        bins = self.cells if self.is_factor else self.runs(_BINS)
        return bins, 1 / np.maximum(np.bincount(bins), 1.0)

    def runs(self, count: int) -> Ints:
        """Which of `count` runs of the values, with as many rows in each, each row is in."""
        before = self.counts.cumsum() - self.counts
        return (before * (count / self.counts.sum())).astype(np.intp)[self.cells]

    @cached_property
    def _members(self) -> sparse.csc_array:
        n = len(self.cells)
        return sparse.csc_array((np.ones(n), self.cells, np.arange(n + 1)), (len(self.counts), n))

    def totals(self, values: Floats) -> Floats:
        """The sum of the values within each cell."""
        return np.bincount(self.cells, values).astype(float, copy=False)

    def sums(self, columns: Floats) -> Floats:
        """The sums of each row of `columns` within the cells."""
        if len(columns) < 6:
            return np.array([self.totals(each) for each in columns])
        return (self._members @ columns.T).T

    @cached_property
    def is_whole(self) -> bool:
        return not (self.distinct % 1).any()

    @cached_property
    def is_label(self) -> bool:
        """Whether its numbers only name things."""
        most = min(MOST_CODES, len(self.values) / 2)
        is_code = is_named_as_group(self.name) and 2 < len(self.distinct) <= most
        return (is_code or is_named_as_label(self.name)) and not self.is_date and self.is_whole

    @cached_property
    def period(self) -> float | None:
        """For a calendar column such as the hour, the length after which it wraps."""
        return None if self.is_factor else calendar_period(self.name, self.low, self.high)

    def wandering(self, residuals: Floats) -> float:
        """How many times more a slow curve along a series gains by luck than independence allows.

        It is the long-run variance ratio of a first-order autoregression, for 1 row at each time.
        """
        if not self.is_time or len(self.distinct) < len(self.values):
            return 1.0
        correlation = min(max(lag_correlation(residuals[self._order]), 0.0), _MOST_CORRELATION)
        return (1 + correlation) / (1 - correlation)

    def blocks(self, variables: Iterable[Expression]) -> dict[Term, Floats]:
        return {(variable,): self.columns(variable) for variable in variables}

    def columns(self, variable: Expression) -> Floats:
        """A variable's columns on the rows searched, centred, one to a row of the array."""
        if variable not in self._columns:
            if self.is_factor or gives_levels(variable):
                found = (self.cells == np.arange(1, len(self.counts))[:, None]).astype(float)
            else:
                learned: Learned = {}
                if self.present is not None and self.present.any():
                    evaluate(variable, {self.name: self.values[self.present]}, learned)
                found = np.atleast_2d(evaluate(variable, {self.name: self.values}, learned))
            self._columns[variable] = found - found.mean(axis=1, keepdims=True)
        return self._columns[variable]
