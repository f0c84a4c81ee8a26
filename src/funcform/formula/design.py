"""Code a formula's terms as columns, by R's rules, and do the same again for new rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from funcform.data.aliases import Floats, Ints
from funcform.data.columns import level_name
from funcform.errors import FuncformError
from funcform.formula.expression import Expression, is_comparison
from funcform.formula.matrix import Dummies, Matrix, ones
from funcform.formula.parsing import Formula, Term, term_text

MAX_COEFFICIENTS = 2_500
MAX_CELLS = 5_000_000_000
INTERCEPT = "(Intercept)"

Values: TypeAlias = Mapping[Expression, Floats | pd.Categorical]
"""Each variable's values: a factor, a column of numbers or, for a basis, one row a column."""


@dataclass(frozen=True)
class CodedTerm:
    """Where a term's coefficients sit among the model's."""

    variables: Term
    places: Ints
    """An axis for each variable, along its levels or columns. -1 where there is no coefficient."""

    @property
    def text(self) -> str:
        return term_text(self.variables)

    @property
    def span(self) -> Ints:
        """The term's coefficients, in order."""
        return np.sort(self.places[self.places >= 0])

    def by_level(self, values: Floats) -> Floats:
        """Values for the model's coefficients, laid out as `places` is, with 0 for a baseline."""
        picked = values[self.places]
        picked[self.places < 0] = 0.0
        return picked


@dataclass(frozen=True)
class Design:
    """The coding of every term."""

    intercept: bool
    terms: tuple[CodedTerm, ...]
    names: tuple[str, ...]
    levels: dict[Expression, pd.CategoricalDtype]

    def factor_of(self, column: str) -> Expression | None:
        """The variable that holds a column's levels, if it enters as a factor."""
        return next((variable for variable in self.levels if variable.columns == (column,)), None)

    def main_term(self, variable: Expression) -> CodedTerm | None:
        """The term that holds a variable alone."""
        return next((term for term in self.terms if term.variables == (variable,)), None)

    def level_names(self, variable: Expression) -> list[str]:
        return [level_name(level) for level in self.levels[variable].categories.tolist()]

    def matrix(self, values: Values, n_rows: int) -> Matrix:
        """The design matrix of rows whose factors have this design's levels."""
        plain = {0: ones(n_rows)} if self.intercept else {}
        dummies = []
        for term in self.terms:
            factors = [v for v in term.variables if v in self.levels]
            numeric = [v for v in term.variables if v not in self.levels]
            cells = _cells([values[variable] for variable in factors]) if factors else None
            places = term.places.transpose([term.variables.index(v) for v in numeric + factors])
            for degrees in np.ndindex(places.shape[: len(numeric)]):
                if places[degrees].max() < 0:
                    continue
                parts = [_column(v, values[v], d) for v, d in zip(numeric, degrees, strict=True)]
                column = prod(parts[1:], start=parts[0]) if parts else None
                if cells is not None:
                    dummies.append(Dummies(cells, places[degrees].ravel(), column))
                elif column is not None:
                    plain[int(places[degrees])] = column
        return Matrix(n_rows, len(self.names), plain, tuple(dummies))


def plan_design(formula: Formula, values: Values, n_rows: int) -> Design:
    """Decide each term's columns, refusing a design past the limits before any is built."""
    levels = {
        v: values[v].dtype for v in formula.variables if isinstance(values[v], pd.Categorical)
    }
    labels = {variable: _labels(variable, values[variable]) for variable in formula.variables}
    names, terms = [INTERCEPT] if formula.intercept else [], []
    has_constant = formula.intercept
    for position, term in enumerate(formula.terms):
        factors = [i for i, v in enumerate(term) if v in levels or is_comparison(v)]
        starts = [
            int(i in factors and _has_margin(term, v, formula.terms[:position]))
            for i, v in enumerate(term)
        ]
        if not has_constant and factors:
            # With no intercept, R gives the first factor a column for every level.
            starts[factors[0]], has_constant = 0, True
        coded = [labels[variable][start:] for variable, start in zip(term, starts, strict=True)]
        count = prod(map(len, coded))
        _check_size(term, len(names) + count, n_rows)
        places = np.full([len(labels[variable]) for variable in term], -1)
        # The first variable's levels change fastest, as in R.
        numbers = np.arange(len(names), len(names) + count).reshape(
            list(map(len, coded)), order="F"
        )
        places[tuple(slice(start, None) for start in starts)] = numbers
        names += [":".join(reversed(parts)) for parts in product(*reversed(coded))]
        terms.append(CodedTerm(term, places))
    return Design(formula.intercept, tuple(terms), tuple(names), levels)


def _labels(variable: Expression, values: Floats | pd.Categorical) -> list[str]:
    if isinstance(values, pd.Categorical):
        if len(values.categories) < 2:
            raise FuncformError(
                f"{variable} is constant: its only level in the rows used is "
                f"{level_name(values.categories[0])!r}. Drop it from the formula."
            )
        return [f"{variable}[{level_name(level)}]" for level in values.categories.tolist()]
    if is_comparison(variable):
        return [f"{variable}[False]", f"{variable}[True]"]
    if values.ndim == 1 or len(values) == 1:
        return [str(variable)]
    return [f"{variable}[{degree + 1}]" for degree in range(len(values))]


def _column(variable: Expression, values: Any, index: int) -> Floats:
    """As in R, a comparison is coded as a factor, though to all else it is a step in a number."""
    if is_comparison(variable):
        return values if index else 1 - values
    return np.atleast_2d(values)[index]


def _has_margin(term: Term, factor: Expression, earlier: tuple[Term, ...]) -> bool:
    """Whether the rest of the term is already in the model, so the factor needs a baseline."""
    rest = set(term) - {factor}
    return not rest or any(rest <= set(other) for other in earlier)


def _check_size(term: Term, n_coefficients: int, n_rows: int) -> None:
    if n_coefficients > MAX_COEFFICIENTS or n_coefficients * n_rows > MAX_CELLS:
        raise FuncformError(
            f"{term_text(term)} brings the model to {n_coefficients:,} coefficients on {n_rows:,} "
            f"rows. The limits are {MAX_COEFFICIENTS:,} coefficients, and {MAX_CELLS:,} for rows "
            "times coefficients. Drop the term, or merge its levels with fct_lump."
        )


def _cells(factors: list[pd.Categorical]) -> Ints:
    cells = factors[0].codes
    for factor in factors[1:]:
        cells = cells.astype(np.int32) * len(factor.categories) + factor.codes
    return cells
