"""The AIC of a model under other powers, from one pass over the rows."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from math import prod
from typing import Any, TypeAlias

import numpy as np

from funcform.data.aliases import Floats, Ints, Progress
from funcform.formula.design import CodedTerm, Design
from funcform.formula.expression import Call, Expression, Number
from funcform.formula.parsing import Formula
from funcform.formula.powers import Power
from funcform.model.cross_products import NEGLIGIBLE, find_basis
from funcform.model.fit import Fit

Form: TypeAlias = tuple[int, ...]
"""For each searched predictor, the place of its power among those that it can take."""
Block: TypeAlias = tuple[int, Form]
"""A term's number, and the powers of the searched predictors in it."""

# Cross-products of this many columns take 50 MB.
_WIDEST = 2_500
_CHUNK_CELLS = 1 << 21


class PowerScores:
    """Scores forms, for every power of the response at once.

    The cross-products of each term under each of its powers hold all that any form needs. Where
    they would be too many, as for a product of four predictors, they are made as needed.
    """

    def __init__(
        self,
        fit: Fit,
        rungs: dict[Expression, list[Power]],
        jacobians: dict[Power | None, float],
        progress: Progress,
    ) -> None:
        """`jacobians` has the response's powers; None stands for the response as it is."""
        self.aic: dict[Form, Floats] = {}
        self._fit, self._progress = fit, progress
        self._variables, self._rungs = list(rungs), list(rungs.values())
        self._responses = list(jacobians)
        self._jacobians = np.array(list(jacobians.values()))
        self._searched = [
            [self._variables.index(v) for v in term if v in rungs] for term in fit.parsed.terms
        ]
        self._spans = [len(term.span) for term in fit.design.terms]
        self._places: dict[Block, Ints] = {}
        choices = [[range(len(self._rungs[i])) for i in among] for among in self._searched]
        width = sum(
            span * prod(map(len, each)) for span, each in zip(self._spans, choices, strict=True)
        )
        self.holds_every_form = width <= _WIDEST
        if self.holds_every_form:
            self._read_rows(
                (term, form) for term, each in enumerate(choices) if each for form in product(*each)
            )

    def score(self, forms: Sequence[Form]) -> None:
        """Put these forms in `aic`."""
        new = {form: self._blocks(form) for form in forms if form not in self.aic}
        if new and not self.holds_every_form:
            blocks = dict.fromkeys(block for each in new.values() for block in each)
            if len(new) > 1 and sum(self._spans[term] for term, _ in blocks) > _WIDEST:
                self.score(list(new)[: len(new) // 2])
                self.score(list(new))
                return
            self._read_rows(blocks)
        for form, needed in new.items():
            self.aic[form] = self._aic(needed)

    def _blocks(self, form: Form) -> list[Block]:
        return [
            (term, tuple([form[i] for i in among]))
            for term, among in enumerate(self._searched)
            if among
        ]

    def _aic(self, blocks: list[Block]) -> Floats:
        places = np.concatenate([np.zeros(0, np.intp), *(self._places[b] for b in blocks)])
        basis = find_basis(self._gram[places[:, None], places], self._sizes[places])
        ys = slice(-len(self._responses), None)
        explained = basis.explained(self._gram[places, ys])
        # Exact fits all get the same floor, so that rounding does not choose among them.
        rss = np.maximum(self._gram.diagonal()[ys] - explained, self._floor)
        return self._fit.criterion(2, rss, self._n_fixed + basis.rank) - 2 * self._jacobians

    def _read_rows(self, blocks: Iterable[Block]) -> None:
        """Keep the cross-products of these blocks and the responses, given the other terms."""
        fit = self._fit
        unsearched = [(term, ()) for term, among in enumerate(self._searched) if not among]
        start = int(fit.parsed.intercept) + sum(self._spans[term] for term, _ in unsearched)
        sources: dict[Expression, tuple[Expression, Power | None]] = {}

        def raised(variable: Expression, power: Power | None) -> Expression:
            key = variable if power is None else Call("^", (variable, Number(power.exponent)))
            sources[key] = variable, power
            return key

        terms, width, self._places = [], int(fit.parsed.intercept), {}
        for number, form in [*unsearched, *blocks]:
            term, among = fit.design.terms[number], self._searched[number]
            powers = {
                self._variables[i]: self._rungs[i][at] for i, at in zip(among, form, strict=True)
            }
            places = np.where(term.places < 0, -1, term.places - term.span[0] + width)
            terms.append(CodedTerm(tuple(raised(v, powers.get(v)) for v in term.variables), places))
            self._places[number, form] = np.arange(self._spans[number]) + width - start
            width += self._spans[number]
        for place, power in enumerate(self._responses, width):
            terms.append(CodedTerm((raised(fit.parsed.response, power),), np.array([place])))
        names = ("",) * (width + len(self._responses))
        design = Design(fit.parsed.intercept, tuple(terms), names, fit.design.levels)

        gram = _cross_products(fit, design, sources, self._progress)
        fixed = find_basis(gram[:start, :start])
        shared = fixed.coordinates(gram[:start, start:])
        self._gram = gram[start:, start:] - shared.T @ shared
        self._sizes, self._n_fixed = gram.diagonal()[start:].copy(), fixed.rank
        self._floor = np.maximum(NEGLIGIBLE / 100 * self._sizes[width - start :], 1e-300)


class RefittedScores:
    """As `PowerScores`, for a family whose likelihood no cross-products can give."""

    holds_every_form = False

    def __init__(self, fit: Fit, formula_of: Callable[[Form], Formula]) -> None:
        self.aic: dict[Form, Floats] = {}
        self._fit, self._formula_of = fit, formula_of

    def score(self, forms: Sequence[Form]) -> None:
        for form in forms:
            if form not in self.aic:
                other = self._fit.update(self._formula_of(form))
                self.aic[form] = np.array([self._fit.criterion_of(other, 2)])


def _cross_products(
    fit: Fit,
    design: Design,
    sources: dict[Expression, tuple[Expression, Power | None]],
    progress: Progress,
) -> Floats:
    """X'WX for a design of raised variables, which are computed a run of rows at a time."""
    columns: dict[tuple[Expression, bool], Any] = {
        (v, as_is): _as_fitted(fit, v) if as_is else fit.coded.numbers(v.columns[0])
        for v, as_is in {(v, power is None) for v, power in sources.values()}
    }
    movable = {v for v, _ in columns if v not in design.levels and _origin_is_free(fit, v)}
    gram, shifts = np.zeros((len(design.names),) * 2), {}
    size = int(np.clip(_CHUNK_CELLS // len(sources), 4096, 1 << 15))
    for start in range(0, fit.n, size):
        rows, values = slice(start, min(start + size, fit.n)), {}
        for key, (variable, power) in sources.items():
            part = columns[variable, power is None][..., rows]
            part = part if power is None else power.forward(part)
            if variable in movable:
                if key not in shifts:
                    shifts[key] = part.mean(axis=-1, keepdims=True)
                part = part - shifts[key]
            values[key] = part
        weights = None if fit.weights is None else fit.weights[rows]
        gram += design.matrix(values, rows.stop - start).gram(weights)
        progress(rows.stop / fit.n)
    return gram


def _as_fitted(fit: Fit, variable: Expression) -> Any:
    return fit.working_y if variable == fit.parsed.response else fit.values(variable)


def _origin_is_free(fit: Fit, variable: Expression) -> bool:
    """Whether shifting a variable leaves the model the same. Centring it then saves digits."""
    terms = {frozenset(term) for term in fit.parsed.terms}
    margins = (term - {variable} for term in terms if variable in term)
    return fit.parsed.intercept and all(not margin or margin in terms for margin in margins)
