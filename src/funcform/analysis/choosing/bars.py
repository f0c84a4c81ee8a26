"""The merit that one more column needs, given how many there are to choose from."""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy import special

from funcform.analysis.shapes.draft import Draft
from funcform.analysis.shapes.menu import Menu
from funcform.analysis.shapes.merit import LEAST_BAR
from funcform.analysis.shapes.shape import Shape
from funcform.data.aliases import Floats
from funcform.formula.parsing import Term

# On fewer rows than this, missing a real predictor is the greater risk, and the bars are lower.
_MANY_ROWS = 1000
# Past this many candidates for each one chosen, most are useless, and each has several shapes.
_MANY_COLUMNS, _WIDE_MARGIN = 12, 2.0
_CHANCE_OF_SIGNAL, _MOST_TESTED = 0.007, 60


class Bars:
    def __init__(self, menus: Mapping[str, Menu]) -> None:
        self._menus, self._signals = menus, dict[float, bool]()

    def first(self, draft: Draft) -> float:
        """High enough that a table of noise is seldom given any predictor."""
        return self._luck(0) + float(np.clip(draft.n / 200, 5.5, 10))

    def after(self, n_chosen: int, draft: Draft) -> float:
        if not n_chosen and not self._has_signal(draft):
            return self.first(draft)
        luck, lowered = self._luck(n_chosen), min(draft.n / _MANY_ROWS, 1) ** 0.4
        modest = min(luck, 2 * np.log(_MANY_COLUMNS))
        return float(max(lowered * modest + _WIDE_MARGIN * (luck - modest), LEAST_BAR))

    def _luck(self, n_chosen: int) -> float:
        """The best of many useless columns gains by luck, but less so where many are of use.

        This is Foster and Stine's (1999) penalty, which bounds the share of false choices.
        """
        return 2 * float(np.log(max(len(self._menus) / (n_chosen + 1), 1)))

    def _has_signal(self, empty: Draft) -> bool:
        if empty.rss not in self._signals:
            self._signals[empty.rss] = self.together(empty, self._menus) is not None
        return self._signals[empty.rss]

    def together(self, rest: Draft, names: Iterable[str]) -> tuple[dict[str, Shape], Draft] | None:
        """All of some columns, as lines and factors, if they explain more than luck would.

        On few rows, each may be lost in the noise that the others make.
        """
        if rest.n >= _MANY_ROWS:
            return None
        shapes, blocks = {}, dict[Term, Floats]()
        for name in names:
            menu = self._menus[name]
            is_small = menu.is_measured or len(menu.source.counts) < rest.n / 5
            if menu.source.present is None and is_small:
                shapes[name] = menu.plain
                blocks |= menu.source.blocks(shapes[name].variables)
            if sum(map(len, blocks.values())) > min((rest.n - rest.rank) / 3, _MOST_TESTED):
                return None
        if not blocks or not (df := (full := rest.plus(blocks)).rank - rest.rank):
            return None
        chance = special.chdtrc(df, rest.fall_in_deviance(full.rss, df))
        return (shapes, full) if chance < _CHANCE_OF_SIGNAL else None
