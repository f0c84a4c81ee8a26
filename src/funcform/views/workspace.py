"""One table made ready for many views, so that a slider repeats as little work as it can."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from funcform.analysis.checking.adjustment import Adjustment, adjust
from funcform.analysis.choosing.plausible import plausible_terms
from funcform.analysis.columns.profile import unusable_reason
from funcform.analysis.shapes.choice import ShapeChoice, find_shape
from funcform.analysis.shapes.powers import straighter_in_logs
from funcform.analysis.shapes.shape import NOTHING
from funcform.analysis.smoothing.curves import SortedRows
from funcform.data.aliases import Bools, Floats, Table
from funcform.data.columns import (
    Kind,
    as_numbers,
    as_predictor_factor,
    as_weights,
    column_kind,
    finite_numbers,
    weights_name,
)
from funcform.data.factors import fct_collapse
from funcform.data.tables import as_frame, get_column
from funcform.errors import FuncformError
from funcform.formula.evaluation import factor_variable
from funcform.formula.expression import Column, Expression
from funcform.formula.parsing import Formula, Term, parse_formula, term_columns
from funcform.formula.powers import IDENTITY, LOG, Power
from funcform.formula.tokens import quote_name
from funcform.model.cross_products import weighted
from funcform.model.family import GAUSSIAN
from funcform.model.fit import Fit
from funcform.model.responses import Response, could_be_count, possible_families, take_response
from funcform.model.spec import Spec
from funcform.views.density import finite_range
from funcform.views.measures import ShownLevels, commonest_levels, spread_out
from funcform.views.view import Merges, View

# Roughly how many per-row results of each sort are kept, times the number of rows.
_CACHED_ROWS = 4_000_000


class Workspace:
    """Per-row results for views of a table, each remembered. Threads may share it."""

    def __init__(self, data: Table, weights: Any = None) -> None:
        self.table = as_frame(data)
        self.weights = as_weights(weights, self.table)
        self.weights_column = weights_name(weights)
        remember: Callable[[Any], Any] = lru_cache(
            min(max(_CACHED_ROWS // (len(self.table) + 1), 2), 4)
        )
        self.kind = lru_cache(None)(self._kind)
        self._taken = lru_cache(32)(lambda y, family: take_response(y, self.table, family))
        self._outcomes = remember(self._possible_values)
        self._counts_from_0 = lru_cache(8)(self._has_counts_from_0)
        self._families = lru_cache(8)(lambda y: possible_families(Column(y), self.table))
        self._ends = lru_cache(None)(lambda name: np.array(finite_range(self.numbers(name))))
        self.factor = lru_cache(32)(self._factor)
        self._levels = remember(self._shown_levels)
        self.numbers = remember(self._numbers)
        self.positions = remember(self._positions)
        self._sorts = remember(self._sorted_rows)
        self._fits = lru_cache(2)(self._fit)
        self._adjustments = lru_cache(2)(self._adjustment)
        self._choices = lru_cache(16)(self._shape_choice)
        self._aics = lru_cache(64)(lambda view: float(self.fit(view).criterion(2)))
        self._plausible = lru_cache(256)(self._plausible_terms)

    @staticmethod
    def for_model(table: pd.DataFrame, weights: str | None, response: Response) -> "Workspace":
        """A linked response that is no one column, such as `cbind(yes, no)`, is made into one."""
        if response.family.is_gaussian or isinstance(response.variable, Column):
            return Workspace(table, weights)
        trials, given = response.trials(table), as_weights(weights, table)
        table = table.copy(deep=False)
        table[response.name] = response.values(table)
        return Workspace(table, given if trials is None else weighted(trials, given))

    def response(self, view: View) -> Response:
        """How the view takes y."""
        if view.y_power == IDENTITY:
            return self._taken(view.y, view.family)
        if view.family not in (None, GAUSSIAN.name):
            raise FuncformError(
                f"a {view.family} response takes no power, since its link does that work. "
                'Set y_power to 1, or family to "gaussian".'
            )
        return self._taken(view.y, GAUSSIAN)

    def families(self, view: View) -> list[str]:
        """Those worth offering: none if y is a number that is no count, and is taken as one."""
        is_plain = self._taken(view.y, None).family.is_gaussian and not self._counts_from_0(view.y)
        return [] if is_plain and view.family in (None, GAUSSIAN.name) else self._families(view.y)

    def _has_counts_from_0(self, y: str) -> bool:
        return could_be_count(Column(y), self.table) and 0 in as_numbers(get_column(self.table, y))

    def is_missing(self, name: str) -> Bools:
        if self.kind(name) == "factor":
            return self.factor(name, ()).codes < 0
        return np.isnan(self.numbers(name))

    def is_usable(self, name: str) -> bool:
        """False for an identifier, a constant and the like."""
        return not unusable_reason(get_column(self.table, name))

    def opening_power(self, x: str, y: str, family: str | None = None) -> Power:
        """The logarithm if log-log axes are clearly straighter than plain ones; otherwise 1."""
        if self.kind(x) != "numeric" or self.kind(y) != "numeric":
            return IDENTITY
        if not self._taken(y, family).family.is_gaussian:
            return IDENTITY
        return (
            LOG if straighter_in_logs(self.numbers(x), self.numbers(y), self.weights) else IDENTITY
        )

    def variable(self, view: View, name: str) -> Expression:
        """How a formula for the view spells its `x` or its `by`."""
        if name == view.by or self.kind(name) == "factor":
            return factor_variable(self.table, name)
        return view.x_power.variable(name)

    def formula(self, view: View) -> Formula:
        """The formula that the view stands for."""
        own = [(self.variable(view, name),) for name in (view.x, view.by) if name is not None]
        if view.shape is not None:
            own[:1] = [(variable,) for variable in view.shape.variables]
        return Formula(view.y_power.variable(view.y)).with_terms([*own, *view.adjust])

    def base_fit(self, view: View) -> Fit:
        """The view's formula, without its adjusting terms, on the rows that it shows."""
        return self._fits(replace(view, adjust=()).model_part)

    def adjustment(self, view: View) -> Adjustment:
        return self._adjustments(view.model_part)

    def fit(self, view: View) -> Fit:
        return self.adjustment(view).fit if view.adjust else self.base_fit(view)

    def aic(self, view: View) -> float:
        return self._aics(view.model_part)

    def shape_choice(self, view: View) -> ShapeChoice | str:
        """`find_shape` for x, beside the view's other terms and on its rows; or why it cannot."""
        # Unless x's power costs rows, the search does not depend on it.
        power = IDENTITY if self.allows(view.x, view.x_power) else view.x_power
        return self._choices(replace(view, x_power=power, shape=NOTHING).model_part)

    def allows(self, name: str, power: Power) -> bool:
        """Whether every value of a column has a place on a power's axis."""
        return power == IDENTITY or bool(power.allows(self._ends(name)).all())

    def plausible_terms(self, view: View) -> tuple[Term, ...]:
        """The table's other predictors that are worth allowing for."""
        raw = replace(view, adjust=(), merges=(), left_out=(), shape=None)
        return self._plausible(raw.model_part)

    def read_terms(self, view: View, adjust: Any) -> tuple[Term, ...]:
        """The terms that a user's `adjust` stands for: True, formula text, or a list of either."""
        if adjust is True:
            return self.plausible_terms(view)
        shown = {view.x, view.by}
        terms = self.named_terms(view, adjust)
        return tuple(term for term in terms if shown.isdisjoint(term_columns(term)))

    def named_terms(self, view: View, adjust: Any) -> tuple[Term, ...]:
        """All that `adjust` spells out, though a term in a column on show cannot be allowed for."""
        if adjust is True or not adjust:
            return ()
        parts = [str(part) for part in ([adjust] if isinstance(adjust, str | int) else adjust)]
        text = " + ".join(quote_name(part) if part in self.table else part for part in parts)
        return parse_formula(f"{quote_name(view.y)} ~ {text}", self.table.columns).parts

    def shown_levels(self, view: View) -> ShownLevels:
        """The levels of the view's factor that have the most rows to draw."""
        needed = (view.y,) if view.by is None else (view.x, view.y)
        return self._levels(view.grouping, view.merges, needed)

    def sorted_rows(self, view: View) -> SortedRows:
        return self._sorts(View(view.x, view.y, view.by, merges=view.merges))

    def points(self, view: View) -> tuple[Floats, Floats]:
        """Each row's position, NaN where it has none. Rows that are left out keep theirs."""
        if self.kind(view.x) == "factor":
            x = spread_out(self.shown_levels(view).codes)
        else:
            x = self.positions(view.x, view.x_power)
        if not (response := self.response(view)).family.is_gaussian:
            y = self._outcomes(response)
            return x, np.where(np.isnan(self.adjustment(view).y), np.nan, y) if view.adjust else y
        if not view.adjust:
            return x, self.positions(view.y, view.y_power)
        y = self.adjustment(view).y
        if view.left_out:
            y, rows = y.copy(), list(view.left_out)
            y[rows] = self.adjustment(replace(view, left_out=())).y[rows]
        return x, y if view.y_power.increasing else -y

    def _possible_values(self, response: Response) -> Floats:
        y = response.values(self.table) if response.labels else self.numbers(response.name)
        response.require_possible(y, self.table.index)
        return y

    def _kind(self, name: str) -> Kind:
        return column_kind(get_column(self.table, name))

    def _numbers(self, name: str) -> Floats:
        return finite_numbers(get_column(self.table, name), weights=self.weights)

    def _factor(self, name: str, merges: Merges) -> pd.Categorical:
        if merges:
            return fct_collapse(pd.Series(self.factor(name, ()), name=name), dict(merges)).array
        return as_predictor_factor(get_column(self.table, name))

    def _shown_levels(self, name: str, merges: Merges, needed: tuple[str, ...]) -> ShownLevels:
        factor = self.factor(name, merges)
        complete = ~np.any([self.is_missing(column) for column in needed], axis=0)
        return commonest_levels(factor, name, complete)

    def _positions(self, name: str, power: Power) -> Floats:
        if power != IDENTITY and self.kind(name) == "date":
            raise FuncformError(f"{name} holds dates, which have no powers. Set its power to 1.")
        positions = power.to_axis(self.numbers(name))
        if np.isnan(positions[0]) and np.isnan(positions).all():
            raise FuncformError(
                f"{power.text(name)} needs positive values, and {name} has none. "
                "Choose another power."
            )
        return positions

    def _sorted_rows(self, view: View) -> SortedRows:
        if view.by is None:
            return SortedRows(self.numbers(view.x), weights=self.weights)
        levels = self.shown_levels(view)
        return SortedRows(self.numbers(view.x), levels.codes, len(levels.names), self.weights)

    def _fit(self, view: View) -> Fit:
        kept = np.ones(len(self.table), dtype=bool)
        kept[list(view.left_out)] = False
        for name, power in (view.x, view.x_power), (view.y, view.y_power):
            if power != IDENTITY:
                kept &= ~np.isnan(self.positions(name, power)) | np.isnan(self.numbers(name))
        if view.shape == NOTHING:
            kept &= ~np.isnan(self.numbers(view.x))
        table = self.table.copy(deep=False)
        if view.by is not None or self.kind(view.x) == "factor":
            table[view.grouping] = self.factor(view.grouping, view.merges)
        spec = Spec(self.formula(view), table, self.weights, self.weights_column)
        response = self.response(view)
        spec = replace(spec, family=response.family, taken=response, errors=view.errors)
        return Fit(spec.changed(rows=kept))

    def _roles(self, view: View) -> tuple[str | None, str | None]:
        """The numeric predictor and the factor."""
        return (None, view.x) if self.kind(view.x) == "factor" else (view.x, view.by)

    def _adjustment(self, view: View) -> Adjustment:
        return adjust(self.base_fit(view), view.adjust, *self._roles(view))

    def _shape_choice(self, view: View) -> ShapeChoice | str:
        try:
            return find_shape(self._fit(view), view.x)
        except FuncformError as error:
            return str(error)

    def _plausible_terms(self, view: View) -> tuple[Term, ...]:
        return plausible_terms(self.base_fit(view), *self._roles(view))
