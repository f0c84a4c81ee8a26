"""One column of a fit, with the comparisons that need no look at its curve."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from funcform.data.aliases import Bools, Floats
from funcform.data.columns import level_name
from funcform.formula.expression import Expression
from funcform.model.along import as_said, design_along, natural_power, quartiles, round_values
from funcform.model.coded_rows import CodedRows
from funcform.model.covariance import Covariance
from funcform.model.effects.comparison import Comparison
from funcform.model.effects.landmarks import Curve
from funcform.model.prediction import Predictor

_DAYS = {"day": 1.0, "hour": 1 / 24, "minute": 1 / 1440, "second": 1 / 86_400}
_YEAR = 365.25
_SHORTEST_WORD, _FEWEST_ROWS = 4, 10

Context = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Subject:
    column: str
    predictor: Predictor
    covariance: Covariance
    held: Mapping[str, Any]

    @property
    def coded(self) -> CodedRows:
        return self.predictor.coded

    @cached_property
    def variables(self) -> list[Expression]:
        return self.coded.formula.using(self.column)

    @cached_property
    def factor(self) -> Expression | None:
        return self.coded.design.factor_of(self.column)

    @cached_property
    def term(self) -> str:
        return " + ".join(map(str, self.variables))

    @cached_property
    def round_values(self) -> Floats:
        return round_values(self.coded, self.column)

    @cached_property
    def usual_values(self) -> list[Any]:
        """The levels, or the quartiles."""
        if self.factor:
            return list(self.coded.design.levels[self.factor].categories.tolist())
        return quartiles(self.coded, self.column)

    def seen_in(self, context: Context, values: Floats) -> Floats:
        """Those of some values that lie among the rows like `context`, if there are enough."""
        coded, is_like = self.coded, np.ones(self.coded.n, dtype=bool)
        for name, value in context.items():
            if factor := coded.design.factor_of(name):
                is_like &= coded.values[factor] == value
            else:
                numbers = coded.numbers(name)
                is_like &= np.abs(numbers - value) <= numbers.std() / 2
        if len(own := coded.numbers(self.column)[is_like]) < _FEWEST_ROWS:
            return values
        seen = values[(values >= own.min()) & (values <= own.max())]
        return seen if len(seen) > 1 else values

    def show(self, value: Any) -> str:
        return self.coded.show_value(self.column, as_said(self.coded, self.column, value))

    def rows(self, values: Any, context: Context, part: Bools | None = None) -> Floats:
        """The design at some values, with only the columns in `part`."""
        rows = design_along(self.coded, {**self.held, **context}, self.column, values)[0]
        return rows if part is None else rows * part

    def curve(self, values: Floats, context: Context, part: Bools | None = None) -> Curve:
        sign = 1 if self.predictor.scale.transform.increasing else -1
        positions = (
            values if self.factor else natural_power(self.coded, self.column).to_axis(values)
        )
        rows = np.nan_to_num(self.rows(values, context, part))
        return Curve(positions, rows, sign * self.predictor.estimates, self.covariance)

    def among(self, values: Sequence[Any], context: Context) -> Iterator[Comparison]:
        """Each level with the first, or each number with the one before."""
        if self.factor:
            yield from (self.between_levels(values[0], level, context) for level in values[1:])
            return
        for start, end in pairwise(values if len(values) > 1 else [*values, *values]):
            subject = f"{self.column} at {self.show(end)} rather than {self.show(start)}"
            yield Comparison(self.term, self.column, context, start, end, "values", subject)

    def between_levels(self, first: Any, level: Any, context: Context) -> Comparison:
        name, baseline = level_name(level), level_name(first)
        # "Above Fair" can be read, where "above 4" and "above No" cannot.
        is_word = baseline.isalpha() and len(baseline) >= _SHORTEST_WORD
        if not is_word or baseline.lower() in ("true", "false"):
            baseline = f"{self.column} {baseline}"
        term, subject = f"{self.factor}[{name}]", f"{self.column} {name}"
        return Comparison(term, self.column, context, first, level, "level", subject, baseline)

    def step(self, span: float) -> tuple[float, str]:
        """One unit, unless `span` is less: then the largest round step that it holds."""
        span = span * (1 + 1e-6) or 1.0
        if self.coded.is_date(self.column):
            if span >= _YEAR and self._runs_for_years:
                return _YEAR, f"{self.column} later by 1 year"
            unit = next((unit for unit, days in _DAYS.items() if days <= span), "second")
            return _DAYS[unit], f"{self.column} later by 1 {unit}"
        step = min(1.0, 10 ** np.floor(np.log10(span)))
        return step, f"{step:g} more {self.column}"

    @cached_property
    def _runs_for_years(self) -> bool:
        """Every piece between breaks must hold a year, so that their slopes share a unit."""
        edges = np.unique([*self.coded.ranges[self.column], *self.coded.breaks(self.column)])
        return bool(np.ptp(edges) >= 2 * _YEAR and np.diff(edges).min() >= _YEAR)
