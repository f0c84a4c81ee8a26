"""A fit as the ground for a search: its rows, response, weights and clusters."""

from collections.abc import Iterator
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from funcform.analysis.shapes.draft import Draft
from funcform.analysis.shapes.menu import Menu
from funcform.analysis.shapes.source import Source
from funcform.analysis.shapes.weighing import Partner, Weighing, crossed
from funcform.data.aliases import Floats
from funcform.data.tables import spread_rows
from funcform.formula.expression import Expression
from funcform.formula.parsing import Term, term_columns
from funcform.model.covariance import cluster_codes
from funcform.model.fit import Fit

MOST_ROWS = 20_000
_MOST_CELLS = 20_000_000


class Ground:
    """Shapes are sought on up to `most_rows` of a fit's rows, spread evenly over them."""

    def __init__(self, fit: Fit, most_rows: int = MOST_ROWS) -> None:
        self.fit, most_rows = fit, min(most_rows, _MOST_CELLS // fit.matrix.n_columns)
        self.rows = spread_rows(fit.n, most_rows) if fit.n > most_rows else None
        self.target = self.taken(fit.y)
        self.roots = None if fit.weights is None else np.sqrt(self.taken(fit.weights))
        self.clusters = None
        if fit.spec.cluster is not None:
            self.clusters = pd.factorize(self.taken(cluster_codes(fit.coded, fit.spec.cluster)[0]))[
                0
            ]

    @property
    def notes(self) -> list[str]:
        if self.rows is None:
            return []
        return [
            f"Shapes were sought on {len(self.rows):,} of the {self.fit.n:,} rows, evenly spread."
        ]

    def taken(self, values: np.ndarray) -> np.ndarray:
        """Values for the fit's rows, on those searched."""
        return values if self.rows is None else values[..., self.rows]

    def menu(self, column: str) -> Menu:
        return Menu(Source(self.fit.column(column), self.rows))

    @cached_property
    def draft(self) -> Draft:
        """The fit itself."""
        fit, blocks = self.fit, {}
        if fit.design.terms:
            columns = (fit.matrix if self.rows is None else fit.matrix.take(self.rows)).dense()
            columns -= columns.mean(axis=1, keepdims=True)
            blocks = {term.variables: columns[term.span] for term in fit.design.terms}
        return Draft.of(self.target, self.roots, blocks)

    def weighing(self, column: str) -> Weighing:
        """A column's shapes, in place of whatever the fit has of it."""
        own = [term for term in self.draft.blocks if any(v.columns == (column,) for v in term)]
        return Weighing(
            self.menu(column), self.draft.without(own), self.clusters, [*self._partners(column)]
        )

    def _partners(self, column: str) -> Iterator[Partner]:
        for term in partner_terms(self.fit, column):
            sides: list[dict[Term, Floats]] = [{(v,): self._columns(v)} for v in term]
            yield Partner(reduce(crossed, sides), has_baseline=True, most_columns=np.inf)

    def _columns(self, variable: Expression) -> Floats:
        values = self.fit.values(variable)
        if isinstance(values, pd.Categorical):
            return (self.taken(values.codes) == np.arange(1, len(values.categories))[:, None]) * 1.0
        columns = np.atleast_2d(self.taken(values))
        return columns - columns.mean(axis=1, keepdims=True)


def partner_terms(fit: Fit, column: str) -> list[Term]:
    """What a fit crosses a column with."""
    others = (
        tuple(variable for variable in term if variable.columns != (column,))
        for term in fit.parsed.terms
        if column in term_columns(term) and any(v.columns == (column,) for v in term)
    )
    return [term for term in dict.fromkeys(others) if term]
