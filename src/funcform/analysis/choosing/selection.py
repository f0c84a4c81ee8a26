"""Add predictors while they earn a place, then reconsider each beside the others."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from funcform.analysis.choosing.ranking import Candidate, rank_candidates
from funcform.analysis.shapes.powers import search_powers
from funcform.data.aliases import Floats, Progress
from funcform.formula.expression import Column
from funcform.formula.parsing import Formula
from funcform.model.fit import Fit
from funcform.model.gains import Gain
from funcform.model.spec import Spec
from funcform.text import counted, listing, number, percent

LEAST_PARTIAL = 0.01
MOST_ROWS_LOST = 0.2
MOST_TERMS = 25
_MOST_ROUNDS = 3


class Selection:
    """A stepwise search. Every model that it looks at is on its own best powers."""

    def __init__(
        self,
        table: pd.DataFrame,
        response: str,
        weights: Floats | None,
        candidates: Sequence[str],
        groups: Sequence[Sequence[str]],
    ) -> None:
        self._table, self._response, self._weights = table, response, weights
        self._candidates = candidates
        self._rivals = {name: tuple(group) for group in groups for name in group}
        self._model = lru_cache(2)(self._fit)
        self._least_rows = (1 - MOST_ROWS_LOST) * self._model(()).n
        # The best of many useless columns, on the best of its powers, improves BIC by luck.
        self._bar = -2 - 2 * np.log(max(len(candidates), 1))
        self.chosen: tuple[str, ...] = ()
        self.steps: list[str] = []

    @property
    def fit(self) -> Fit:
        return self._model(self.chosen)

    def run(self, progress: Progress) -> None:
        for _ in range(_MOST_ROUNDS):
            while len(self.chosen) < MOST_TERMS and self._add():
                progress(1 - 0.8 ** len(self.chosen))
            if not [name for name in self.chosen if self._reconsider(name)]:
                break
        self._explain_rest()

    def _fit(self, columns: tuple[str, ...]) -> Fit:
        formula = Formula(Column(self._response), tuple((Column(name),) for name in columns))
        plain = Fit(Spec(formula, self._table, self._weights))
        if not plain.deviance:
            return plain
        return plain.update(search_powers(plain).parsed)

    def _others(self) -> list[str]:
        taken = {rival for name in self.chosen for rival in self._rivals.get(name, (name,))}
        return [name for name in self._candidates if name not in taken]

    def _earns_place(self, gain: Gain | None) -> bool:
        if gain is None or gain.partial_r_squared < LEAST_PARTIAL:
            return False
        # Bartlett's correction: with few rows to spare, luck alone gives a large likelihood ratio.
        overstated = 1 - (gain.df_residual + gain.df / 2 - 1) / gain.n
        return bool(gain.bic_change - overstated * gain.deviance_change < self._bar)

    def _best(self, fit: Fit, names: Sequence[str]) -> Candidate | None:
        for each in rank_candidates(fit, names, straighten=True) if fit.deviance else ():
            if each.gain and self._earns_place(each.gain) and each.gain.n >= self._least_rows:
                return each
        return None

    def _add(self) -> bool:
        if best := self._best(self.fit, self._others()):
            self.chosen += (best.name,)
            self.steps.append(f"Add {best.name}: it {_worth(best)}. Now {self.fit.formula}.")
        return best is not None

    def _reconsider(self, name: str) -> bool:
        """Drop a column that later ones made needless, or swap it for a better near-duplicate."""
        without = self.fit.update(self.fit.parsed.without(name), self.fit.used)
        rivals = self._rivals.get(name, (name,))
        # The column is judged on the power that it has, which may not be a simple one.
        own = next(str(v) for v in self.fit.parsed.variables if name in v.columns)
        best = self._best(without, [own, *(rival for rival in rivals if rival != name)])
        if best is None:
            self.chosen = tuple(each for each in self.chosen if each != name)
            self.steps.append(f"Drop {name}: beside the later terms it no longer matters.")
        elif best.name != own:
            self.chosen = tuple(best.name if each == name else each for each in self.chosen)
            self.steps.append(
                f"Swap {name} for its near-duplicate {best.name}, which does better beside the "
                f"other terms. Now {self.fit.formula}."
            )
        return best is None or best.name != own

    def _explain_rest(self) -> None:
        for name in self.chosen:
            if rivals := [rival for rival in self._rivals.get(name, ()) if rival != name]:
                self.steps.append(f"Leave out {listing(rivals)}: near-duplicates of {name}.")
        rest = rank_candidates(self.fit, self._others(), True) if self.fit.deviance else []
        for each in rest:
            if each.gain and self._earns_place(each.gain) and each.gain.n < self._least_rows:
                lost = counted(self.fit.n - each.gain.n, "row")
                self.steps.append(f"Leave out {each.name}: it helps, but is missing in {lost}.")
        if len(self.chosen) == MOST_TERMS:
            self.steps.append(f"Stop at {MOST_TERMS} terms, the most that the search takes.")
        elif weak := [each.name for each in rest if not self._earns_place(each.gain)]:
            self.steps.append(
                f"Leave out {listing(weak)}: too little to add, or no more than luck."
            )


def _worth(candidate: Candidate) -> str:
    assert candidate.gain is not None
    share, change = candidate.gain.partial_r_squared, candidate.gain.bic_change
    return f"explains {percent(share)} of what was left, and improves BIC by {number(-change, 3)}"
