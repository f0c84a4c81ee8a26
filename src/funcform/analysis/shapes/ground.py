"""A fit as the ground for a search: its rows, response, weights and clusters."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from funcform.analysis.shapes.draft import Draft, Expansion
from funcform.analysis.shapes.menu import Menu
from funcform.analysis.shapes.source import Source
from funcform.analysis.shapes.weighing import Partner, Weighed, Weighing, crossed
from funcform.data.aliases import Floats, Ints
from funcform.data.columns import as_factor
from funcform.data.tables import spread_rows
from funcform.formula.expression import Expression
from funcform.formula.parsing import Term, term_columns
from funcform.model.covariance import cluster_codes
from funcform.model.cross_products import weighted
from funcform.model.family import Family
from funcform.model.fit import Fit

MOST_ROWS = 20_000
MOST_LEVELS = 300
"""The most levels of one factor that a search holds as columns."""
_MOST_CELLS = 20_000_000
_MOST_STEPS, _SETTLED, _LONGEST_STEP = 8, 1.0, 1.5


class Ground:
    """Shapes are sought on up to `most_rows` of a fit's rows, spread evenly over them.

    If the fit has a factor with very many levels, or will have the `wide` one, they are the rows of
    some of its levels.
    """

    def __init__(self, fit: Fit, most_rows: int = MOST_ROWS, wide: str | None = None) -> None:
        self.fit, self.rows = fit, _searched_rows(fit, most_rows, wide)
        self.target = self.taken(fit.working_y)
        self.roots = (
            None if fit.working_weights is None else np.sqrt(self.taken(fit.working_weights))
        )
        self.clusters = None
        if fit.spec.cluster is not None:
            codes, _ = cluster_codes(fit.coded, fit.spec.cluster)
            self.clusters = pd.factorize(self.taken(codes))[0]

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
            if self.rows is not None:
                blocks = {term: block[block.any(axis=1)] for term, block in blocks.items()}
        draft = Draft.of(self.target, self.roots, blocks)
        if fit.fitted_family.is_gaussian:
            return draft
        return self._expanded(draft, self.taken(fit.eta), fit.fitted_family)

    def choose(self, column: str, caution: float = 0.0) -> tuple[Weighing, Weighed]:
        """A column's shapes, in place of whatever the fit has of it, and the best of them."""
        menu, partners, draft = self.menu(column), [*self._partners(column)], self.draft
        # Under a link, the weights that judge shapes must come from a fit near the best one.
        for care in [caution] if draft.expansion is None else [np.inf, caution, caution]:
            own = [term for term in draft.blocks if any(v.columns == (column,) for v in term)]
            weighing = Weighing(
                menu, draft.without(own, None) if own else draft, self.clusters, partners
            )
            best = weighing.best(caution=care)
            if (
                care == caution
                and best.shape.is_simple
                and draft.blocks.keys() == best.draft.blocks.keys()
            ):
                break
            draft = self.settled(best.draft)
        return weighing, best

    def settled(self, draft: Draft) -> Draft:
        """Under a link, the same columns with the working response and weights that they give."""
        if draft.expansion is None:
            return draft
        fit, eta, family = self.fit, draft.expansion.eta, draft.expansion.family
        y, weights = self.taken(fit.y), None if fit.weights is None else self.taken(fit.weights)
        offset = 0.0 if fit.offset is None else self.taken(fit.offset)
        for _ in range(_MOST_STEPS):
            step = draft.fitted(elsewhere=eta - offset) + offset - eta
            if np.square(weighted(step, draft.roots)).sum() < _SETTLED:
                break
            # A step from a poor fit can overshoot, and a separated level would run off.
            eta = eta + step.clip(
                -2 * _LONGEST_STEP, _LONGEST_STEP * (2 if family.limits[1] == 1 else 1)
            )
            # What the terms explain is no longer overdispersion.
            family = family.refitted(y, eta, weights, draft.n - draft.rank)
            working, information = family.working(y, eta, weights)
            draft = Draft.of(working - offset, np.sqrt(information), draft.blocks, draft.present)
        return self._expanded(draft, eta, family)

    def deviance(self, draft: Draft) -> float:
        """Of a draft that is `settled`."""
        if draft.expansion is None:
            return draft.rss
        fit = self.fit
        units = fit.fitted_family.unit_deviances(self.taken(fit.y), draft.expansion.eta)
        units = units if fit.weights is None else units * self.taken(fit.weights)
        return float(units.sum(where=True if draft.present is None else draft.present))

    def _expanded(self, draft: Draft, eta: Floats, family: Family) -> Draft:
        """Pearson's χ² of single yeses and noes says nothing of a dispersion, and can be wild."""
        padding = 0.0
        if self.fit.family == "binomial" and not (self.fit.y % 1).any():
            size = draft.n if self.fit.weights is None else self.taken(self.fit.weights).sum()
            padding = size - float(draft.residuals @ draft.residuals)
        return replace(draft, expansion=Expansion(eta, family, padding))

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


def _searched_rows(fit: Fit, most: int, wide: str | None) -> Ints | None:
    rows, width = np.arange(fit.n), fit.matrix.n_columns
    factors = [as_factor(fit.column(wide))] if wide else map(fit.values, fit.design.levels)
    widest = max(factors, key=lambda factor: len(factor.categories), default=None)
    if widest is not None and (n_levels := len(widest.categories)) > MOST_LEVELS:
        rows = rows[np.isin(widest.codes, spread_rows(n_levels, MOST_LEVELS))]
    if len(rows) > (most := min(most, _MOST_CELLS // width)):
        rows = rows[spread_rows(len(rows), most)]
    return None if len(rows) == fit.n else rows


def partner_terms(fit: Fit, column: str) -> list[Term]:
    """What a fit crosses a column with."""
    others = (
        tuple(variable for variable in term if variable.columns != (column,))
        for term in fit.parsed.terms
        if column in term_columns(term) and any(v.columns == (column,) for v in term)
    )
    return [term for term in dict.fromkeys(others) if term]
