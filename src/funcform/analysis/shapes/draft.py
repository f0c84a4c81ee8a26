"""A model in the making, which takes columns in and out far faster than a refit could."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from funcform.data.aliases import Bools, Floats, Ints
from funcform.formula.parsing import Term
from funcform.model.cross_products import NEGLIGIBLE, find_basis, weighted
from funcform.model.family import Family

# A row with less slack than this has a coefficient to itself.
_LEAST_SLACK = 1e-7


@dataclass(frozen=True, eq=False)
class Expansion:
    """Under a link, the point at which least squares stands in for the likelihood."""

    eta: Floats
    family: Family
    """With any θ as it is there."""
    padding: float = 0.0
    """Added to every sum of squares, to bring it to what a known dispersion implies."""


@dataclass(frozen=True, eq=False)
class Draft:
    """Least squares with a constant, held as an orthonormal basis of its weighted columns."""

    target: Floats
    given_roots: Floats | None
    """The square roots of the weights."""
    present: Bools | None
    roots: Floats | None
    """The same, with 0 for a row that is not `present`."""
    blocks: Mapping[Term, Floats]
    """Each term's columns, one to a row of the array."""
    older: Floats
    newest: Floats
    """The basis, a row for each dimension: what came before the last `plus`, and what it added."""
    residuals: Floats
    """Weighted."""
    n: int
    squares: float
    """The response's about its mean."""
    expansion: Expansion | None = None

    @staticmethod
    def of(
        target: Floats,
        given_roots: Floats | None,
        blocks: Mapping[Term, Floats],
        present: Bools | None = None,
        expansion: Expansion | None = None,
    ) -> "Draft":
        roots = given_roots if present is None else weighted(present.astype(float), given_roots)
        constant = np.ones(len(target)) if roots is None else roots
        constant = constant / np.sqrt(constant @ constant)
        residuals = weighted(target - target[0], roots)
        residuals -= constant * (constant @ residuals)
        n = len(target) if present is None else int(np.count_nonzero(present))
        empty = Draft(
            target, given_roots, present, roots, {}, np.empty((0, len(target))), constant[None],
            residuals, n, float(residuals @ residuals), expansion,
        )  # fmt: skip
        return empty.plus(blocks) if blocks else empty

    @cached_property
    def rss(self) -> float:
        """Exact fits all get one floor, so that rounding does not choose among them."""
        return max(self._padded(self.residuals), NEGLIGIBLE * self.total, 1e-300)

    def _padded(self, residuals: Floats) -> float:
        return float(residuals @ residuals) + self.total - self.squares

    @property
    def total(self) -> float:
        """The RSS of the constant alone."""
        return self.squares + (self.expansion.padding if self.expansion else 0.0)

    @property
    def rank(self) -> int:
        return len(self.older) + len(self.newest)

    @cached_property
    def basis(self) -> Floats:
        return np.concatenate([self.older, self.newest])

    @cached_property
    def slack(self) -> Floats:
        """One less each row's leverage."""
        return 1 - np.einsum("ij,ij->j", self.basis, self.basis)

    def plus(self, blocks: Mapping[Term, Floats]) -> "Draft":
        columns = weighted(np.concatenate([*blocks.values()]), self.roots)
        sizes = np.einsum("ij,ij->i", columns, columns)
        columns -= (columns @ self.basis.T) @ self.basis
        new = find_basis(columns @ columns.T, sizes).coordinates(columns)
        return Draft(
            self.target, self.given_roots, self.present, self.roots, {**self.blocks, **blocks},
            self.basis, new, self.residuals - (new @ self.residuals) @ new, self.n, self.squares,
            self.expansion,
        )  # fmt: skip

    def explained_in_turn(self, columns: Floats) -> Floats:
        """How far the RSS would fall with the first of some columns, the first two, and so on."""
        columns = weighted(columns, self.roots)
        along, gram = columns @ self.basis.T, columns @ columns.T
        # The ridge passes over a column that adds nothing.
        ridge = NEGLIGIBLE * gram.diagonal().max() * np.eye(len(gram))
        lower = np.linalg.cholesky(gram - along @ along.T + ridge)
        return np.square(np.linalg.solve(lower, columns @ self.residuals)).cumsum()

    def without(self, terms: Collection[Term], present: Bools | None) -> "Draft":
        """Less some terms, on the rows that are then present."""
        blocks = {term: block for term, block in self.blocks.items() if term not in terms}
        if not blocks or present is not None or self.present is not None:
            return Draft.of(self.target, self.given_roots, blocks, present, self.expansion)
        # On the same rows, the smaller basis is a rotation of part of this one.
        along, effects = self._coordinates
        along = along[self._among(blocks)]
        turn = find_basis(along @ along.T).coordinates(along)
        lost = effects - (turn @ effects) @ turn
        return replace(
            self,
            blocks=blocks,
            older=self.basis[:1],
            newest=turn @ self.basis[1:],
            residuals=self.residuals + lost @ self.basis[1:],
        )

    @cached_property
    def _coordinates(self) -> tuple[Floats, Floats]:
        """Each column's and the response's, in the basis less its constant."""
        basis = weighted(self.basis[1:], self.roots)
        along = np.concatenate([block @ basis.T for block in self.blocks.values()])
        return along, basis @ (self.target - self.target[0])

    def _among(self, terms: Collection[Term]) -> Bools:
        """Which columns belong to some terms."""
        sizes = [len(block) for block in self.blocks.values()]
        return np.repeat([term in terms for term in self.blocks], sizes)

    def on_rows(self, present: Bools) -> "Draft":
        return self.without((), present if self.present is None else present & self.present)

    def for_target(self, target: Floats) -> "Draft":
        """The same columns, for another response."""
        spread = weighted(target - target[0], self.roots)
        spread -= self.basis[0] * (self.basis[0] @ spread)
        residuals = spread - (self.basis @ spread) @ self.basis
        return replace(self, target=target, residuals=residuals, squares=float(spread @ spread))

    def fitted(self, elsewhere: Floats) -> Floats:
        """The fitted values, with those from `elsewhere` for the rows that are absent."""
        if self.roots is None:
            return self.target - self.residuals
        has_weight = self.roots > 0
        return np.where(
            has_weight,
            self.target - self.residuals / np.where(has_weight, self.roots, 1.0),
            elsewhere,
        )

    def part_of(self, terms: Collection[Term]) -> Floats:
        """What some of its terms add to each fitted value."""
        along, effects = self._coordinates
        coefficients = find_basis(along @ along.T).coefficients(along @ effects)
        own = [block for term, block in self.blocks.items() if term in terms]
        return coefficients[self._among(terms)] @ np.concatenate(own)

    def leaving_out(self, rows: Ints) -> tuple[float, Floats]:
        """The RSS of the other rows' fit, and by how much that misses each of these."""
        own = np.concatenate([self.older[:, rows], self.newest[:, rows]])
        slack = find_basis(np.eye(len(rows)) - own.T @ own, np.ones(len(rows)))
        misses = slack.coefficients(self.residuals[rows])
        return max(self.rss - float(misses @ self.residuals[rows]), 1e-9 * self.rss), misses

    def losses(self, groups: Iterable[Collection[Term]]) -> list[float]:
        """What the RSS would gain without each group of terms."""
        along, effects = self._coordinates
        rests = (along[~self._among(group)] for group in groups)
        return [
            float(effects @ effects - find_basis(rest @ rest.T).explained(rest @ effects))
            for rest in rests
        ]

    def fall_in_deviance(self, rss: Floats | float, df: Any) -> Floats:
        """The likelihood ratio statistic of larger models, with Bartlett's factor for few rows."""
        spare = np.maximum(self.n - self.rank - np.asarray(df) / 2 - 1, 0)
        floor = max(NEGLIGIBLE * self.total, 1e-300)
        return spare * np.log(self.rss / np.maximum(rss, floor))

    def held_out_fall(self, larger: "Draft") -> float:
        """The same, by each row's error when it is left out (PRESS), with AIC's penalty given back.

        A row that either model passes through says nothing of the other rows, and counts as it was.
        """
        before = self.residuals / np.maximum(self.slack, _LEAST_SLACK)
        slack = self.slack - np.einsum("ij,ij->j", larger.newest, larger.newest)
        after = np.where(
            slack > _LEAST_SLACK, larger.residuals / np.maximum(slack, _LEAST_SLACK), before
        )
        df = larger.rank - self.rank
        ratio = max(self._padded(after), 1e-300) / max(self._padded(before), 1e-300)
        return float(self.fall_in_deviance(self.rss * ratio, df)) + 2 * df
