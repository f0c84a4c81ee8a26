"""Find the interaction that most improves a sketch."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from funcform.analysis.choosing.sketch import Side, Sketch
from funcform.analysis.shapes.merit import (
    INTERACTION_PRICE,
    coefficient_price,
    merit_of,
    noticeable_fall,
)
from funcform.analysis.shapes.shape import Shape
from funcform.analysis.shapes.weighing import MOST_CROSSED
from funcform.data.aliases import Floats, Ints
from funcform.model.cross_products import find_basis, weighted

_SHORTLIST = 4
_MOST_SCREENED = 25
# The screen understates a product that is largely in the model already, so it charges less.
_SCREEN_DISCOUNT = 0.7
_NEW_COLUMN = 4.0


class Interactions:
    """Screens every pair of columns at once, then fits the best few."""

    def __init__(self, clusters: Ints | None) -> None:
        self._clusters, self._standard = clusters, dict[tuple[str, Shape], Floats]()

    def best(self, sketch: Sketch, others: Sequence[str], least: float) -> Sketch | None:
        """The sketch with one more interaction. It may bring in one of the `others`, or two.

        It must earn `least` more than an interaction otherwise would.
        """
        shapes = dict(sketch.shapes)
        others = [name for name in others if name not in shapes]
        for name in others[: max(_MOST_SCREENED - len(shapes), 0)]:
            menu = sketch.menus[name]
            if menu.source.present is None and (menu.is_measured or menu.has_levels):
                shapes[name] = menu.plain
        shapes = {n: s for n, s in shapes.items() if _width(sketch, n, s) <= MOST_CROSSED}
        if len(shapes) < 2:
            return None
        n_pairs = len(shapes) * (len(shapes) - 1) / 2
        luck = 2 * np.log(max(n_pairs / (len(sketch.pairs) + 1), 1))
        bar = max(luck + least, noticeable_fall(sketch.draft), 2.0)
        found = (
            self._tried(sketch, pair, shapes)
            for names in self._shortlist(sketch, shapes)
            for pair in _ways(names, shapes)
        )
        merit, best = max(found, key=lambda each: each[0], default=(0.0, sketch))
        return best if merit > bar else None

    def _shortlist(self, sketch: Sketch, shapes: dict[str, Shape]) -> list[tuple[str, str]]:
        """By each product's correlation with the residuals, taken as if it stood alone."""
        draft, names = sketch.draft, list(shapes)
        parts = [self._uncorrelated(sketch, name, shapes[name]) for name in names]
        columns, sizes = np.concatenate(parts), np.array([len(part) for part in parts])
        starts = sizes.cumsum() - sizes
        standard = weighted(draft.residuals, draft.roots) * np.sqrt(draft.n / draft.rss)
        scores = (columns * standard.astype(np.float32)) @ columns.T
        squares = np.square(columns)
        heavy = (
            squares if draft.roots is None else squares * np.square(draft.roots, dtype=np.float32)
        )
        spread = heavy @ squares.T
        each = np.square(scores) / np.maximum(spread, 1e-6)
        price = INTERACTION_PRICE * coefficient_price(draft.n)
        totals = np.add.reduceat(np.add.reduceat(each - 1, starts), starts, axis=1)
        best = np.maximum.reduceat(np.maximum.reduceat(each, starts), starts, axis=1)
        widths = np.outer(sizes, sizes)
        merits = np.triu(
            np.maximum(
                totals - (price - 1) * widths * _SCREEN_DISCOUNT, best - price * _SCREEN_DISCOUNT
            ),
            1,
        )
        for pair in sketch.pairs:
            if all(side.name in shapes for side in pair):
                merits[tuple(sorted(names.index(side.name) for side in pair))] = 0
        order = np.argsort(-merits, axis=None)[:_SHORTLIST]
        pairs = zip(*np.unravel_index(order, merits.shape), strict=True)
        return [(names[i], names[j]) for i, j in pairs if merits[i, j] > 0]

    def _uncorrelated(self, sketch: Sketch, name: str, shape: Shape) -> Floats:
        if (name, shape) not in self._standard:
            source = sketch.menus[name].source
            trend = () if shape.trend is None else (shape.trend,)
            columns = np.concatenate([*source.blocks((*trend, *shape.variables)).values()])
            basis = find_basis(columns @ columns.T / columns.shape[1])
            self._standard[name, shape] = basis.coordinates(columns).astype(np.float32)
        return self._standard[name, shape]

    def _tried(
        self, sketch: Sketch, pair: tuple[Side, Side], shapes: dict[str, Shape]
    ) -> tuple[float, Sketch]:
        rest, products = sketch.draft, sketch.products(pair, shapes)
        width = sum(map(len, products.values()))
        if not 0 < width <= MOST_CROSSED:
            return -np.inf, sketch
        new = {side.name: shapes[side.name] for side in pair if side.name not in sketch.shapes}
        blocks = dict(products)
        for name, shape in new.items():
            blocks |= sketch.menus[name].source.blocks(shape.variables)
        draft = rest.plus(blocks)
        df = draft.rank - rest.rank
        # An empty cell would leave a coefficient, and so some predictions, undetermined.
        is_sound = df == sum(map(len, blocks.values())) and draft.n - draft.rank >= 3 * df
        if not is_sound:
            return -np.inf, sketch
        price = coefficient_price(rest.n) * (
            df + (INTERACTION_PRICE - 1) * width
        ) + _NEW_COLUMN * len(new)
        merit = merit_of(rest, draft, price, self._clusters)
        return merit, replace(
            sketch, draft=draft, shapes={**sketch.shapes, **new}, pairs=(*sketch.pairs, pair)
        )


def _width(sketch: Sketch, name: str, shape: Shape) -> int:
    source = sketch.menus[name].source
    return len(source.counts) - 1 if shape.kind == "levels" else len(shape.variables)


def _ways(names: tuple[str, str], shapes: dict[str, Shape]) -> Iterator[tuple[Side, Side]]:
    """The ways to cross two columns, in each of which one side is a line or a factor."""
    options = (
        [
            Side(name),
            *([Side(name, False)] if shapes[name].trend and not shapes[name].is_simple else []),
        ]
        for name in names
    )
    for first, second in product(*options):
        if any(shapes[side.name].is_plain or not side.is_whole for side in (first, second)):
            yield first, second
