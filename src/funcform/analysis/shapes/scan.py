"""Score every shape of one column at once, from sums within its cells.

The scores are close, not exact, and only say which shapes are worth fitting.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from funcform.analysis.shapes.draft import Draft
from funcform.analysis.shapes.menu import Menu
from funcform.analysis.shapes.merit import coefficient_price
from funcform.analysis.shapes.rungs import TIE
from funcform.analysis.shapes.shape import NOTHING, SURCHARGES, Shape
from funcform.data.aliases import Floats
from funcform.formula.expression import Expression, call
from funcform.model.cross_products import NEGLIGIBLE, between_squares, find_basis, weighted

_FEWEST_GROUPS, _LEAST_GAIN = 13, 3.0
# A break needs this many rows on each side, and this share of them.
_ROWS_BESIDE_BREAK, _SHARE_BESIDE_BREAK = 8, 0.04


@dataclass(frozen=True)
class _Scanned:
    shape: Shape
    df: int
    explained: float
    """The fall in the RSS."""


class Scan:
    """A column's shapes beside a draft that lacks it. Unless `is_thorough`, only likely ones."""

    def __init__(self, menu: Menu, rest: Draft, is_thorough: bool) -> None:
        self.menu, self.rest, source = menu, rest, menu.source
        roots = rest.roots
        self.weights = source.counts if roots is None else source.totals(roots * roots)
        self.along = source.sums(weighted(rest.basis, roots))
        """Each cell's coordinates in the draft's basis."""
        self.scores = source.totals(weighted(rest.residuals, roots))

        self.simple = [each for each in self._levels_and_powers() if each.df]
        best = max((each.explained for each in self.simple if each.df == 1), default=0.0)
        self._step = _LEAST_GAIN * (rest.rss - best) / rest.n
        self._least = -np.inf if is_thorough else best + self._step
        """What a curve must explain, to be worth fitting."""
        found = (
            [*self.simple, *self._splines(), *self._breaks()]
            if self.simple and menu.has_curves
            else self.simple
        )
        self.excess = self._excess(found)
        """How many times more the rows of one value scatter together than chance would have them.

        Where numbers stand for groups, such as subjects, a shape must stand out from that.
        """
        dfs, explained = np.array([(each.df, each.explained) for each in found]).reshape(-1, 2).T
        gains = (
            rest.fall_in_deviance(rest.rss - explained, dfs) / self.excess
            - coefficient_price(rest.n) * dfs
        )
        self.estimates = {
            each.shape: gain - each.shape.surcharge
            for each, gain in zip(found, gains.tolist(), strict=True)
        }
        """Each shape's merit, at best."""

    def _excess(self, found: list[_Scanned]) -> float:
        n, n_cells = self.rest.n, len(self.scores)
        if self.menu.has_levels or not found or not _FEWEST_GROUPS <= n_cells <= n / 2:
            return 1.0
        between = between_squares(self.scores, self.weights)
        best = max(found, key=lambda each: each.explained)
        within = max(self.rest.rss - between, 1e-300) / (n - n_cells)
        ratio = (between - best.explained) / max(n_cells - 1 - best.df, 1) / within
        return min(ratio, n / n_cells) if ratio > 2 else 1.0

    def _levels_and_powers(self) -> Iterator[_Scanned]:
        menu = self.menu
        if menu.has_levels:
            basis = find_basis(np.diag(self.weights) - self.along.T @ self.along, self.weights)
            yield _Scanned(menu.levels, basis.rank, float(basis.explained(self.scores)))
        if not menu.is_measured:
            return
        trends = menu.trends
        along = trends @ self.along.T
        sizes = np.square(trends) @ self.weights
        left = sizes - np.square(along).sum(axis=1)
        left[left <= NEGLIGIBLE * sizes] = np.inf
        scores = trends @ self.scores
        explained = scores * scores / left
        yield from map(
            _Scanned, menu.simple, np.isfinite(left).astype(int).tolist(), explained.tolist()
        )
        self._trends = along, np.sqrt(left), scores / np.sqrt(left)

    def _splines(self) -> Iterator[_Scanned]:
        shapes, columns = self.menu.splines
        if shapes:
            along, scores = columns @ self.along.T, columns @ self.scores
            grams = (columns * self.weights) @ columns.mT - along @ along.mT
            grams += NEGLIGIBLE * self.weights.sum() * np.eye(columns.shape[1])
            explained = (scores * np.linalg.solve(grams, scores[..., None])[..., 0]).sum(axis=1)
            for (shape, df), gain in zip(shapes.items(), explained.tolist(), strict=True):
                if gain > self._least + (df - 2) * self._step:
                    yield _Scanned(shape, df, gain)

    def _breaks(self) -> Iterator[_Scanned]:
        """The best hinge, and the best step beside each trend that is worth trying."""
        along, lengths, effects = self._trends
        menu, source, x = self.menu, self.menu.source, self.menu.trends[0]
        above = source.counts[::-1].cumsum()[::-1]
        least = max(_ROWS_BESIDE_BREAK, _SHARE_BESIDE_BREAK * above[0])
        usable = (above >= least) & (above[0] - above >= least)
        if not usable.any():
            return
        tried = sorted({0, int(np.argmax(np.abs(effects)))})
        # The cells' coordinates along what is new in each trend.
        trends = (menu.trends[tried] * self.weights - along[tried] @ self.along) / lengths[
            tried, None
        ]
        stack = np.concatenate([[self.weights, self.weights * x, self.scores], trends, self.along])
        steps, moments = np.stack([stack, stack * x])[..., ::-1].cumsum(axis=-1)[..., ::-1]
        hinges, first = moments - steps * x, 3 + len(tried)

        def gains(sums: Floats, sizes: Floats, trend: int | None) -> Floats:
            left, scores, own = (
                sizes - np.einsum("ij,ij->j", sums[first:], sums[first:]),
                sums[2],
                0.0,
            )
            if trend is not None:
                new, own = sums[3 + tried.index(trend)], effects[trend]
                left, scores = left - new * new, scores - own * new
            return usable * (
                own * own + scores * scores / np.where(left > 1e-9 * sizes, left, np.inf)
            )

        each = gains(hinges, hinges[1] - x * hinges[0], 0)
        if each.max() > self._least:
            at, explained = self._best(each, is_step=False)
            variables = source.column, call("hinge", source.column, at)
            yield _Scanned(
                Shape("hinge", variables, SURCHARGES["hinge"], source.column), 2, explained
            )
        for trend in (None, *tried):
            if (each := gains(steps, steps[0], trend)).max() > self._least + 2 * self._step:
                at, explained = self._best(each, is_step=True)
                beside = NOTHING if trend is None else menu.simple[trend]
                terms = (*beside.variables, call("I", call(">=", source.column, at)))
                shape = Shape("step", terms, SURCHARGES["step"] + beside.surcharge, beside.trend)
                yield _Scanned(shape, len(terms), explained)

    def _best(self, explained: Floats, is_step: bool) -> tuple[Expression | float, float]:
        """The roundest place among those that tie with the best, and what the best explains."""
        best, x = int(explained.argmax()), self.menu.source.centres
        margin = TIE * max(self.rest.rss - explained[best], 0.0) / self.rest.n
        worse = np.flatnonzero(explained < explained[best] - margin)
        first = max(worse[worse < best].max(initial=0) + 1, 1)
        last = max(worse[worse > best].min(initial=len(x) - 1) - 1, best)
        if is_step:
            # Any place above one cell and up to the next gives the same step.
            low, high = x[first - 1] + 1e-6 * (x[first] - x[first - 1]), x[last]
        else:
            low, high = (x[first - 1] + x[first]) / 2, (x[last] + x[min(last + 1, len(x) - 1)]) / 2
        return self.menu.place(low, high, x[best]), float(explained[best])
