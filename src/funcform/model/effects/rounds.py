"""The places in a cycle at which to look for its peaks and troughs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcform.data.aliases import Floats
from funcform.model.along import rounded
from funcform.model.coded_rows import CodedRows

_N_IN_A_CYCLE = 400
_SAME_PHASE = 0.01
"""As a share of the period. It takes in the unequal lengths of months and years."""


@dataclass(frozen=True, eq=False)
class Rounds:
    coded: CodedRows
    column: str
    period: float

    def first(self) -> Floats:
        """Values across the first round, in order."""
        phases = self._seasons
        if phases is None:
            phases = self.period * np.arange(_N_IN_A_CYCLE) / _N_IN_A_CYCLE
        values = np.unique(self.tidy(self._seen[0] + phases))
        return values[values < values[0] + self.period]

    def tidy(self, values: Floats) -> Floats:
        """Each as a round value or, where rows come by seasons, as its season's row has it."""
        plain = rounded(self.coded, self.column, values, self.period / 60)
        if self._seasons is None:
            return plain
        slack = _SAME_PHASE * self.period
        rows = self._seen[np.searchsorted(self._seen[:-1], values - slack)]
        return np.where(np.abs(rows - values) <= slack, rows, plain)

    @cached_property
    def _seen(self) -> Floats:
        return np.unique(self.coded.numbers(self.column))

    @cached_property
    def _seasons(self) -> Floats | None:
        """The few phases to which the rows keep returning, if they do, as monthly rows do.

        Between them the waves overshoot, with no row to hold them.
        """
        slack = _SAME_PHASE * self.period
        phases = np.sort((self._seen - self._seen[0] + slack) % self.period - slack)
        seasons = np.split(phases, np.flatnonzero(np.diff(phases) > slack) + 1)
        if not 2 <= len(seasons) <= len(phases) / 2 or max(map(np.ptp, seasons)) > slack:
            return None
        return np.array([season.mean() for season in seasons])
