"""`find_shape`, and the choice that it returns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

import numpy as np
import pandas as pd

from funcform import display
from funcform.analysis.columns.profile import unusable_reason
from funcform.analysis.shapes.ground import Ground, partner_terms
from funcform.analysis.shapes.shape import Kind, Shape
from funcform.analysis.shapes.weighing import Weighed, Weighing
from funcform.data.columns import finite_numbers
from funcform.errors import FuncformError
from funcform.formula.parsing import Formula, Term
from funcform.model.fit import Fit, require_fit
from funcform.text import number

# Rivals this close in merit fit about as well, for the explaining that they take.
_TIE = 4.0


@dataclass(frozen=True, eq=False, repr=False)
class ShapeChoice:
    """The shape that suits a column, and the best of each other kind."""

    given: Fit
    column: str
    _weighing: Weighing
    _chosen: Weighed
    _notes: list[str]

    @property
    def shape(self) -> Kind:
        return self._chosen.shape.kind

    @cached_property
    def parsed(self) -> Formula:
        return with_shape(self.given, self.column, self._chosen.shape)

    @property
    def formula(self) -> str:
        return str(self.parsed)

    @cached_property
    def _merits(self) -> dict[Shape, float]:
        return self._weighing.by_kind(self._chosen.shape)

    @property
    def shapes(self) -> list[Shape]:
        """The best of each kind, easiest to explain first."""
        return sorted(self._merits, key=lambda shape: get_args(Kind).index(shape.kind))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each of `shapes`, fitted to all the rows that have the column."""
        given = self.given
        present = given.spec.table[self.column].notna().to_numpy()
        rows = None if present.all() else given.used & present
        fits = [given.update(with_shape(given, self.column, shape), rows) for shape in self.shapes]
        aics = np.array([fit.criterion(2) for fit in fits])
        chosen = self.shapes.index(self._chosen.shape)
        return pd.DataFrame(
            {
                "shape": [shape.kind for shape in self.shapes],
                "formula": [fit.formula for fit in fits],
                "n_coef": [fit.rank for fit in fits],
                "r_squared": [fit.r_squared for fit in fits],
                "aic": aics,
                "delta_aic": np.subtract(
                    aics, aics.min(), out=np.zeros(len(aics)), where=aics > aics.min()
                ),
                "tie": [
                    at >= chosen and self._chosen.merit - self._merits[shape] <= _TIE
                    for at, shape in enumerate(self.shapes)
                ],
                "chosen": [at == chosen for at in range(len(fits))],
            }
        )

    @property
    def notes(self) -> list[str]:
        table, notes = self.table, [*self.given.notes, *self._notes]
        if table["delta_aic"][table["chosen"]].item() > _TIE:
            notes.append(
                "A shape with a lower AIC is passed over when it adds too little to be worth "
                "explaining, or rests on a few rows."
            )
        return notes

    def _headline(self) -> str:
        if self._weighing.adds_nothing:
            return f"{self.column} is fixed by the other terms: {self.formula}"
        return f"{self.column} {self._chosen.shape.describe()}: {self.formula}"

    def _cells(self) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
        table = self.table
        columns = (
            table["shape"],
            [shape.text for shape in self.shapes],
            map(str, table["n_coef"]),
            [number(share, 3) for share in table["r_squared"]],
            [f"{behind:,.1f}" for behind in table["delta_aic"]],
            np.where(table["chosen"], "chosen", np.where(table["tie"], "tie", "")).tolist(),
        )
        header = ("shape", "terms", "coefficients", "R²", "AIC behind best", "")
        return header, list(zip(*columns, strict=True))

    def __repr__(self) -> str:
        return "\n".join([self._headline(), display.text_table(*self._cells()), *self.notes])

    def _repr_html_(self) -> str:
        lines, table = display.html_lines, display.html_table(*self._cells(), n_left=2)
        return display.html_block(lines([self._headline()]), table, lines(self.notes))


def find_shape(fit: Fit, column: str) -> ShapeChoice:
    """Weigh no term, a line, a power, a hinge, a step, a cycle, a spline and levels for a column.

    The fit's other terms are allowed for, and the column need not be among them yet. Of shapes that
    fit about as well, the easiest to explain is chosen.

    >>> from funcform import datasets, lm
    >>> found = find_shape(lm("log(price) ~ 1", datasets.diamonds(clean=True)), "carat")
    >>> found.shape, found.formula
    ('power', 'log(price) ~ log(carat)')
    """
    require_fit(fit, "find_shape")
    column = str(column)
    values = fit.column(column)
    if column in fit.parsed.response.columns:
        raise FuncformError(f"{column} is the response. Name a column that might predict it.")
    if (reason := unusable_reason(values)) == "infinite":
        finite_numbers(values)
    if reason and (reason != "identifier" or values.dtype.kind not in "iuf"):
        raise FuncformError(f"{column} has no shape to find ({reason}). Choose another column.")
    ground = Ground(fit)
    return ShapeChoice(fit, column, *ground.choose(column), ground.notes)


def with_shape(fit: Fit, column: str, shape: Shape) -> Formula:
    """A fit's formula with a column in another shape, in its place and in its interactions."""
    terms: list[Term] = []
    partners: list[Term] = [(), *partner_terms(fit, column)]
    new = [(variable, *partner) for partner in partners for variable in shape.variables]
    for term in fit.parsed.terms:
        is_own = any(variable.columns == (column,) for variable in term)
        terms += new if is_own else [term]
    formula = fit.parsed.with_terms([*terms, *new])
    return formula if formula.terms else replace(formula, intercept=True)
