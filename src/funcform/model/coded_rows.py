"""The rows that a model uses, as numbers, and new rows coded in the same way."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Bools, Floats
from funcform.data.columns import as_factor, as_numbers, column_kind, level_name, show_date
from funcform.data.tables import get_column
from funcform.errors import FuncformError, did_you_mean
from funcform.formula.design import plan_design
from funcform.formula.evaluation import evaluate, explain_undefined
from funcform.formula.expression import Expression
from funcform.formula.frame import read_variables
from funcform.formula.matrix import Matrix
from funcform.formula.parsing import term_columns
from funcform.formula.precision import relative_rounding
from funcform.formula.transforms import Transform, find_breaks, find_transform
from funcform.model.cross_products import weighted
from funcform.model.family import BINOMIAL
from funcform.model.spec import Spec
from funcform.text import listing, spoken


@dataclass(frozen=True)
class NewRows:
    values: dict[Expression, Any]
    matrix: Matrix
    missing: Bools
    outside: Bools
    """Rows with a numeric predictor beyond the range that the fit saw."""


class CodedRows:
    """All that a fit knows before it is solved."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.formula = spec, spec.formula
        table, weights = spec.table, spec.weights
        self.response = response = spec.response
        labelled = response.columns(table) if response.labels else {}
        if spec.rows is not None:
            table = table.loc[spec.rows, table.columns.isin(self.formula.columns)]
            weights = None if weights is None else weights[spec.rows]
            labelled = {name: values[spec.rows] for name, values in labelled.items()}
        if (trials := response.trials(table)) is not None:
            weights = weighted(trials, weights)
        frame = read_variables(self.formula, table, weights, labelled)
        self.values: Mapping[Expression, Any] = frame.values
        self.learned, self.notes = frame.learned, frame.notes
        self.complete, self.used = self._on_table(frame.complete), self._on_table(frame.used)
        self.y: Floats = self.values[self.formula.response]
        self.n = len(self.y)
        self.weights = None if weights is None else weights[frame.used]
        self.trials = None if trials is None else trials[frame.used]
        self.offset = _total([self.values[offset] for offset in self.formula.offsets])
        if not spec.family.is_gaussian:
            response.require_possible(self.y, table.index[frame.used])
        self.design = plan_design(self.formula, frame.values, self.n)
        self.matrix = self.design.matrix(frame.values, self.n)
        self._numeric = tuple(v for v in self.formula.variables if v not in self.design.levels)

    def _on_table(self, flags: Bools) -> Bools:
        if self.spec.rows is None:
            return flags
        spread = self.spec.rows.copy()
        spread[spread] = flags
        return spread

    @cached_property
    def data(self) -> pd.DataFrame:
        return self.spec.table if self.n == len(self.used) else self.spec.table[self.used]

    def column(self, name: str) -> pd.Series:
        """Any column of the table, on the rows used."""
        column = get_column(self.spec.table, name)
        return column if self.n == len(column) else column[self.used]

    def numbers(self, name: str) -> Floats:
        """A numeric column of the table, on the rows used."""
        values = as_numbers(get_column(self.spec.table, name))
        return values if self.n == len(values) else values[self.used]

    def is_date(self, name: str) -> bool:
        return column_kind(get_column(self.spec.table, name)) == "date"

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The least and greatest value of each numeric predictor."""
        columns = ((name, self.numbers(name)) for name in term_columns(self._numeric))
        return {name: (values.min(), values.max()) for name, values in columns}

    @property
    def binomial_trials(self) -> Floats | None:
        """Where a row stands for several trials: `cbind`'s sums, or else a share's weights."""
        if self.spec.family != BINOMIAL or self.response.labels is not None:
            return None
        return self.weights if self.trials is None else self.trials

    @property
    def has_one_column(self) -> bool:
        """Whether a curve along a predictor leaves nothing else to hold still."""
        return len({*self.formula.predictors, *term_columns(self.formula.offsets)}) == 1

    @cached_property
    def typical(self) -> dict[str, Any]:
        """Each numeric predictor's median, and each factor's commonest level; then any offset's."""
        return self.typical_among(slice(None))

    def typical_among(self, rows: Bools | slice) -> dict[str, Any]:
        held: dict[str, Any] = {}
        exposures = term_columns(self.formula.offsets)
        for name in (*self.ranges, *exposures):
            # Sorting is vectorised, and faster than the selection that NumPy's median runs.
            ordered = np.sort(self.numbers(name)[rows])
            middle = ordered[[(len(ordered) - 1) // 2, len(ordered) // 2]]
            # Halfway between two dates is a time of day, or of the month, that no row has.
            held[name] = float(middle[0] if self.is_date(name) else middle.mean())
        for variable, levels in self.design.levels.items():
            weights = None if self.weights is None else self.weights[rows]
            counts = np.bincount(self.values[variable].codes[rows], weights)
            held[variable.columns[0]] = levels.categories[int(counts.argmax())]
        return {name: held[name] for name in (*self.formula.predictors, *exposures)}

    def show_value(self, column: str, value: Any) -> str:
        """A predictor's value for a sentence: a level's name, a date or a short number."""
        if not isinstance(value, float) or (
            column not in self.ranges and self.design.factor_of(column)
        ):
            return level_name(value)
        if self.is_date(column):
            return show_date(value)
        # A round value, such as a break at 1999.5, keeps its last digit or two.
        digits = (4, 5, 6) if abs(value) >= 1000 else (4, 5) if abs(value) >= 100 else ()
        exact = (d for d in digits if abs(float(f"{value:.{d}g}") - value) <= 1e-9 * abs(value))
        # Leading digits that all the rows share, as decimal years do, tell no value from another.
        span = np.ptp(self.ranges.get(column, 0.0))
        shared = int(np.ceil(np.log10(abs(value) / span))) if 0 < 10 * span <= abs(value) else 0
        return spoken(value, next(exact, min(4 + shared, 15)))

    def transform(self, variable: Expression) -> Transform | None:
        """A variable as a transform, if it can be undone on these rows."""
        found = find_transform(variable, self.learned)
        if not found or not found.steps:
            return found
        values = self.numbers(found.column)
        return found if found.allows(np.array([values.min(), values.max()])) else None

    def breaks(self, column: str) -> dict[float, bool]:
        """Where the model turns a corner within a column's range, and whether it jumps there."""
        low, high = self.ranges[column]
        found: dict[float, bool] = {}
        for variable in self.formula.using(column):
            for value, jumps in find_breaks(variable, self.learned):
                if low <= value <= high:
                    found[value] = found.get(value, False) or jumps
        return dict(sorted(found.items()))

    def rounding(self) -> Floats:
        """For each column of the design, the share of its size that may be rounding."""
        columns = {name: self.numbers(name) for name in term_columns(self._numeric)}
        by_variable = relative_rounding(list(self._numeric), columns, self.learned)
        shares = np.zeros(self.matrix.n_columns)
        for term in self.design.terms:
            shares[term.span] = sum(by_variable.get(variable, 0.0) for variable in term.variables)
        return shares

    def code(self, frame: pd.DataFrame, strict: bool = True) -> NewRows:
        """Code new rows. Unless `strict`, one that the model has no columns for is missing."""
        columns = {name: as_numbers(get_column(frame, name)) for name in self.ranges}
        missing, outside = np.zeros(len(frame), dtype=bool), np.zeros(len(frame), dtype=bool)
        for name, column in columns.items():
            low, high = self.ranges[name]
            missing |= ~np.isfinite(column)
            outside |= (column < low) | (column > high)
        values: dict[Expression, Any] = {}
        for variable in self.design.levels:
            values[variable], absent = self._known_levels(variable, frame, strict)
            missing |= absent
        for variable in self._numeric:
            computed = evaluate(variable, columns, self.learned)
            if not (finite := np.isfinite(computed)).all():
                error = explain_undefined(variable, columns, self.learned, ~missing, frame.index)
                if strict and error:
                    raise error
                missing |= ~np.atleast_2d(finite).all(axis=0)
                computed = np.where(finite, computed, 0.0)
            values[variable] = computed
        return NewRows(values, self.design.matrix(values, len(frame)), missing, outside)

    def response_in(self, frame: pd.DataFrame) -> Floats:
        """The response of other rows, on the model's scale."""
        return evaluate(self.formula.response, self.response.columns(frame), self.learned)

    def offset_in(self, frame: pd.DataFrame, strict: bool = False) -> Any:
        """The offset of other rows, or 0 if there is none. Unless `strict`, NaN where undefined."""
        offsets = self.formula.offsets
        columns = {name: as_numbers(get_column(frame, name)) for name in term_columns(offsets)}
        for offset in offsets if strict else ():
            present = np.isfinite(np.sum([columns[name] for name in offset.columns], axis=0))
            if error := explain_undefined(offset, columns, self.learned, present, frame.index):
                raise error
        total = _total([evaluate(offset, columns, self.learned) for offset in offsets])
        return 0.0 if total is None else np.where(np.isfinite(total), total, np.nan)

    def with_fitted_kinds(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Read ISO text as dates. Refuse a year given for a date, which would count as days."""
        frame = frame.copy(deep=False)
        for name in self.ranges.keys() & set(frame.columns):
            given, is_date = get_column(frame, name), self.is_date(name)
            if is_date and column_kind(given) == "factor":
                with suppress(ValueError):
                    frame[name] = given = pd.to_datetime(given, format="ISO8601")
            if is_date != (column_kind(given) == "date") and given.notna().any():
                wanted = "dates, such as '2024-01-31'" if is_date else "numbers"
                raise FuncformError(f"{name} held {wanted} in the fit. Give it the same here.")
        return frame

    def require_predictor(self, name: str) -> None:
        if name not in self.formula.predictors:
            raise FuncformError(
                f"{name!r} is not a predictor in {self.formula}. "
                + did_you_mean(name, self.formula.predictors)
            )

    def _known_levels(
        self, variable: Expression, frame: pd.DataFrame, strict: bool
    ) -> tuple[pd.Categorical, Bools]:
        given = as_factor(get_column(frame, variable.columns[0]))
        known = {name: code for code, name in enumerate(self.design.level_names(variable))}
        names = [level_name(level) for level in given.categories.tolist()]
        codes = np.array([*(known.get(name, -1) for name in names), 0], dtype=np.int16)[given.codes]
        if (is_new := codes < 0).any() and strict:
            unseen = [names[code] for code in pd.unique(given.codes[is_new])]
            raise FuncformError(
                f"the fit never saw {listing(map(repr, unseen))} as a level of "
                f"{variable.columns[0]}, so it cannot predict there. "
                + did_you_mean(unseen[0], known)
            )
        factor = pd.Categorical.from_codes(codes.clip(0), dtype=self.design.levels[variable])
        return factor, is_new | (given.codes < 0)


def _total(parts: list[Floats]) -> Floats | None:
    return sum(parts[1:], parts[0]) if parts else None


def rows_with(held: Mapping[str, Any], varied: Mapping[str, Any]) -> pd.DataFrame:
    """A row for each position in the `varied` sequences, with the other columns as `held`."""
    length = len(next(iter(varied.values())))
    # A level may be a tuple, which pandas would take for a column of its own.
    still = {name: pd.Series([value]).array.repeat(length) for name, value in held.items()}
    return pd.DataFrame({**still, **varied}, index=pd.RangeIndex(length))
