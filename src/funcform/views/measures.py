"""How a column's values become positions along an axis."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from funcform.analysis.columns.screening import natural_order
from funcform.data.aliases import Bools, Floats, Ints
from funcform.data.columns import level_name
from funcform.formula.powers import IDENTITY, LOG, LOG1P, Power

MOST_LEVELS_SHOWN = 12


@dataclass(frozen=True)
class _LogOdds(Power):
    """The scale of a logit. It is no rung of the ladder, but an axis takes it as one."""

    def allows(self, values: Floats) -> Bools:
        return (values >= 0) & (values <= 1)

    def forward(self, values: Floats) -> Floats:
        return special.logit(values)

    def inverse(self, transformed: Floats) -> Floats:
        return special.expit(transformed)


LOG_ODDS = _LogOdds(0.0)


@dataclass(frozen=True)
class Measure:
    """A quantity on a power scale, a date, or levels at positions 0, 1, 2 and so on."""

    name: str
    power: Power = IDENTITY
    is_date: bool = False
    levels: tuple[str, ...] = ()

    @property
    def scale_name(self) -> str:
        """Such as "log"; where there is no power, the quantity's own name."""
        names = {LOG: "log", LOG1P: "log1p", LOG_ODDS: "log-odds", IDENTITY: self.name}
        return names.get(self.power) or f"power {self.power.label}"


@dataclass(frozen=True, eq=False)
class ShownLevels:
    """The levels of a factor that a picture has room for."""

    names: tuple[str, ...]
    codes: Ints
    """Each row's place in `names`, or -1."""
    notes: tuple[str, ...]


def commonest_levels(
    factor: pd.Categorical, name: str, counted: Bools | None = None, wanted: Collection[int] = ()
) -> ShownLevels:
    """Keep the levels with most `counted` rows, in their own order, and say if any is dropped.

    The levels whose codes are `wanted` are kept however rare.
    """
    n_levels, notes = len(factor.categories), []
    codes = factor.codes if counted is None or counted.all() else factor.codes[counted]
    counts = np.bincount(codes + 1, minlength=n_levels + 1)[1:]
    n_present = np.count_nonzero(counts)
    is_wanted = np.isin(np.arange(n_levels), list(wanted)) & (counts > 0)
    kept = np.sort(np.lexsort((-counts, ~is_wanted))[: min(n_present, MOST_LEVELS_SHOWN)])
    if n_present > len(kept):
        which = "chosen or commonest" if is_wanted.any() else "commonest"
        notes.append(
            f"Showing the {len(kept)} {which} of {n_present:,} levels of {name}; the others "
            f"have {counts.sum() - counts[kept].sum():,} rows."
        )
    names = [level_name(level) for level in factor.categories[kept].tolist()]
    # Text falls in the alphabet's order, which is no choice of its owner's.
    is_alphabetical = not factor.ordered and names == sorted(names, key=str.casefold)
    if is_alphabetical and (order := natural_order(names)):
        kept, names = kept[order], [names[at] for at in order]
    places = np.full(n_levels + 1, -1, dtype=np.int8)
    places[kept] = np.arange(len(kept))
    return ShownLevels(tuple(names), places.take(factor.codes), tuple(notes))


def spread_out(codes: Ints) -> Floats:
    """Positions for rows by level, spread sideways so that they show. NaN for the code -1."""
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(codes))
    return np.where(codes >= 0, codes + jitter, np.nan)
