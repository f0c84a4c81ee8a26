"""The state of a search for a whole model: a shape for some columns, and some interactions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from funcform.analysis.shapes.draft import Draft
from funcform.analysis.shapes.menu import Menu
from funcform.analysis.shapes.shape import Shape
from funcform.analysis.shapes.weighing import Partner, crossed
from funcform.data.aliases import Floats
from funcform.formula.parsing import Term, term_columns


@dataclass(frozen=True)
class Side:
    """One column of an interaction: its whole shape, or only its trend."""

    name: str
    is_whole: bool = True


@dataclass(frozen=True, eq=False)
class Sketch:
    menus: Mapping[str, Menu]
    """Every candidate's."""
    draft: Draft
    shapes: Mapping[str, Shape]
    pairs: tuple[tuple[Side, Side], ...] = ()

    def without(self, name: str) -> "Sketch":
        """Less a column and its interactions, and with the rows that only it lacked."""
        if name not in self.shapes:
            return self
        shapes = {other: shape for other, shape in self.shapes.items() if other != name}
        terms = [term for term in self.draft.blocks if name in term_columns(term)]
        masks = [p for other in shapes if (p := self.menus[other].source.present) is not None]
        draft = self.draft.without(terms, np.all(masks, axis=0) if masks else None)
        pairs = tuple(pair for pair in self.pairs if name not in (side.name for side in pair))
        return replace(self, draft=draft, shapes=shapes, pairs=pairs)

    @cached_property
    def losses(self) -> dict[str, float]:
        """What the RSS would gain without each column."""
        groups = ([t for t in self.draft.blocks if name in term_columns(t)] for name in self.shapes)
        return dict(zip(self.shapes, self.draft.losses(groups) if self.shapes else (), strict=True))

    @property
    def columns(self) -> list[str]:
        """Those chosen, from the one that would be missed most."""
        return sorted(self.shapes, key=lambda name: -self.losses[name])

    @property
    def terms(self) -> list[Term]:
        """The columns' own terms, then the interactions'."""
        own = [(variable,) for name in self.columns for variable in self.shapes[name].variables]
        return [*own, *(term for term in self.draft.blocks if len(term) > 1)]

    def partners(self, name: str) -> Iterator[Partner]:
        for pair in self.pairs:
            for own, other in pair, pair[::-1]:
                if own.name == name:
                    shape = self.shapes[other.name]
                    blocks = self.menus[other.name].source.blocks(shape.side(other.is_whole, False))
                    is_plain = shape.is_plain or not other.is_whole
                    yield Partner(
                        blocks, shape.has_baseline and other.is_whole, own.is_whole, is_plain
                    )

    def products(self, pair: tuple[Side, Side], shapes: Mapping[str, Shape]) -> dict[Term, Floats]:
        """An interaction's columns under some shapes; none if they cannot be crossed so."""
        sides = []
        for own, other in pair, pair[::-1]:
            against_baseline = other.is_whole and shapes[other.name].has_baseline
            variables = shapes[own.name].side(own.is_whole, against_baseline)
            sides.append(self.menus[own.name].source.blocks(variables))
        return crossed(*sides)
