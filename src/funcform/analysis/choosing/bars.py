"""The merit that one more column needs, given how many there are to choose from."""

from collections.abc import Mapping

import numpy as np
from scipy import special

from funcform.analysis.shapes.draft import Draft
from funcform.analysis.shapes.menu import Menu
from funcform.analysis.shapes.merit import LEAST_BAR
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
        if not n_chosen and (draft.n >= _MANY_ROWS or not self._has_signal(draft)):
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
        """Whether all the columns together, as lines and factors, explain more than luck would."""
        if empty.rss not in self._signals:
            self._signals[empty.rss] = self._chance_of_all(empty) < _CHANCE_OF_SIGNAL
        return self._signals[empty.rss]

    def _chance_of_all(self, empty: Draft) -> float:
        blocks: dict[Term, Floats] = {}
        for menu in self._menus.values():
            if menu.source.present is None and (
                menu.is_measured or len(menu.source.counts) < empty.n / 10
            ):
                blocks |= menu.source.blocks(
                    (menu.line if menu.is_measured else menu.levels).variables
                )
            if sum(map(len, blocks.values())) > min(empty.n / 4, _MOST_TESTED):
                return 1.0
        if not blocks or not (df := (full := empty.plus(blocks)).rank - empty.rank):
            return 1.0
        return float(special.chdtrc(df, empty.fall_in_deviance(full.rss, df)))
