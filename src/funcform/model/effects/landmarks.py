"""The places that a fitted curve's story turns on, less those that may be only noise."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from funcform.data.aliases import Bools, Floats
from funcform.model.covariance import Covariance
from funcform.model.inference import t_quantile

# As shares of the curve's whole height.
_LEAST_TURN, _LEAST_BEND = 0.05, 0.12
_MOST_BENDS = 2


@dataclass(frozen=True, eq=False)
class Curve:
    """A fit at some values of one column, in order."""

    positions: Floats
    """On the scale on which the curve would be drawn."""
    rows: Floats
    estimates: Floats
    """Signed so that higher is more of the response."""
    covariance: Covariance
    least_turn: float = _LEAST_TURN

    @cached_property
    def heights(self) -> Floats:
        return self.rows @ self.estimates

    @property
    def is_monotone(self) -> bool:
        steps = np.diff(self.heights)
        return bool((steps >= 0).all() or (steps <= 0).all())

    @cached_property
    def turns(self) -> dict[int, str]:
        """Each peak and trough from which the curve clearly falls or rises on both sides."""
        rises = np.diff(self.heights) > 0
        found = {
            at: 1 if rises[at - 1] else -1
            for at in (np.flatnonzero(rises[1:] != rises[:-1]) + 1).tolist()
        }
        found = {at: sign for at, sign in found.items() if self._stands_out(at)}
        for (left, sign), (right, other) in pairwise(list(found.items())):
            if sign == other:
                found[left + int(np.argmin(sign * self.heights[left:right]))] = -sign
        return {at: "peak" if found[at] > 0 else "trough" for at in sorted(found)}

    def landmarks(self) -> list[int]:
        """The turns between two ends or, with no turn, the ends and where the pace changes."""
        last = len(self.positions) - 1
        if not self.turns:
            return self._bends([0, last])
        # Rows may be too few at an end to show what is clear a little short of it.
        start, end = (
            np.flatnonzero(self._clear_of(at)) for at in (min(self.turns), max(self.turns))
        )
        return sorted({*start[:1].tolist(), *self.turns, *end[-1:].tolist()})

    def _stands_out(self, at: int) -> bool:
        """Whether it has a clear prominence: a drop on each side, before any higher ground."""
        clear = self._clear_of(at)
        return bool(clear[:at].any() and clear[at + 1 :].any())

    def _clear_of(self, at: int) -> Bools:
        """The places that clearly differ from a turn, short of any that passes it."""
        gaps = self.heights - self.heights[at]
        passes = gaps * np.sign(gaps[at - 1]) < 0
        passed = np.r_[np.cumsum(passes[:at][::-1])[::-1], np.cumsum(passes[at:])] > 0
        return self._is_clear(self.rows - self.rows[at], self.least_turn) & ~passed

    def _bends(self, places: list[int]) -> list[int]:
        """Douglas and Peucker's simplification: split a chord where the curve is farthest."""
        for _ in range(_MOST_BENDS):
            x, known = self.positions, self.positions[places]
            shares = np.array([np.interp(x, known, unit) for unit in np.eye(len(places))]).T
            off_chord = self.rows - shares @ self.rows[places]
            gaps = np.abs(off_chord @ self.estimates) * self._is_clear(off_chord, _LEAST_BEND)
            if gaps.any():
                places = sorted([*places, int(gaps.argmax())])
        return places

    def _is_clear(self, contrasts: Floats, least_share: float) -> Bools:
        gaps, errors = np.abs(contrasts @ self.estimates), self.covariance.errors_of(contrasts)
        # With no error to judge by, size alone counts.
        is_noise = gaps <= self._reach * errors
        return (gaps > least_share * np.ptp(self.heights)) & ~is_noise

    @cached_property
    def _reach(self) -> float:
        """Bonferroni's, for the pairs among the places at which such a curve is free to turn."""
        n_free = int(np.count_nonzero(np.ptp(self.rows, axis=0))) or 1
        return t_quantile(1 - 0.05 / (n_free * (n_free + 1) / 2), self.covariance.df)
