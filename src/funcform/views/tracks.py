"""One of a fit's columns as an axis, with the places along it that a curve is drawn through."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Floats, Ints
from funcform.data.names import is_named_as_group, is_named_as_label
from funcform.formula.evaluation import width
from funcform.model.along import breaks_at, cycles_of, either_side, natural_power, round_values
from funcform.model.coded_rows import rows_with
from funcform.model.fit import Fit
from funcform.views.density import Range
from funcform.views.measures import MOST_LEVELS_SHOWN, Measure, ShownLevels, commonest_levels

_N_POINTS = 60
_POINTS_A_WAVE, _POINTS_A_COLUMN = 24, 14
_MOST_POINTS, _MOST_TRIED = 2_400, 200_000
_MOST_CODES, _MOST_WAVES_SEEN = 400, 200


@dataclass(frozen=True, eq=False)
class Track:
    """A numeric column."""

    fit: Fit
    measure: Measure
    ends: Range
    notes: tuple[str, ...] = ()

    @property
    def column(self) -> str:
        return self.measure.name

    @property
    def row_values(self) -> Any:
        return self.fit.coded.numbers(self.column)

    @property
    def row_places(self) -> Floats:
        """Where each fitted row stands, or NaN."""
        return self.measure.power.to_axis(self.row_values)

    @cached_property
    def stops(self) -> tuple[Floats, list[Any]]:
        """The positions and values that a handle comes to rest at."""
        coded = self.fit.coded
        values = np.union1d(round_values(coded, self.column), list(coded.breaks(self.column)))
        return self.measure.power.to_axis(values), values.tolist()

    def place(self, value: Any) -> float:
        return float(self.measure.power.to_axis(np.array([value]))[0])

    def spread(self, places: Floats, share: float = 1.0) -> Floats:
        """Rows' places, spread sideways if they are levels, over a `share` of a level's room."""
        return places

    def grid(self, held: Mapping[str, Any]) -> tuple[Floats, Any]:
        """Positions, and the column's values there. A NaN position parts the curve."""
        coded, column, power = self.fit.coded, self.column, self.measure.power
        variables = [v for v in self.fit.parsed.using(column) if v not in self.fit.design.levels]
        needed: list[Any] = [
            _N_POINTS,
            *(_POINTS_A_COLUMN * width(variable) for variable in variables),
        ]
        span = np.ptp(power.from_axis(np.array(self.ends)))
        needed += [_POINTS_A_WAVE * c.pairs * span / c.period for c in cycles_of(coded, column)]
        positions = np.linspace(*self.ends, int(min(max(needed), _MOST_TRIED)))
        if len(positions) > _MOST_POINTS:
            positions = self._envelope(positions, held)
        values = power.from_axis(positions)
        marks = [
            mark
            for at, jumps in breaks_at(coded, column, held).items()
            for mark in ((at, *either_side(coded, column, at)) if jumps else (at,))
        ]
        if not marks and max(needed) == _N_POINTS:
            return positions, values
        # A spline's knots, and so its turns, crowd where the rows do.
        if max(map(width, variables)) > 4:
            marks += self.stops[1] if len(positions) < _MOST_POINTS / 4 else []
        # Rounding must not carry an end over a jump that lies there.
        low, high = coded.ranges[column]
        for place, end in ((0, low), (-1, high)):
            values[place] = end if positions[place] == self.place(end) else values[place]
        values = np.union1d(values, marks)
        return power.to_axis(values), values

    def _envelope(self, positions: Floats, held: Mapping[str, Any]) -> Floats:
        """Of more waves than a picture has pixels, each thin strip's lowest and highest point."""
        # An even grid might keep step with the waves, and miss their crests.
        jitter = np.random.default_rng(0).random(len(positions) - 1)
        tried = positions[:-1] + jitter * np.diff(positions)
        n_strips = _MOST_POINTS // 2
        tried = tried[np.linspace(0, len(tried) - 1, len(tried) // n_strips * n_strips).astype(int)]
        frame = rows_with(held, {self.column: self.measure.power.from_axis(tried)})
        heights = np.nan_to_num(self.fit.predictor.heights(frame)).reshape(n_strips, -1)
        picked = np.c_[heights.argmin(axis=1), heights.argmax(axis=1)]
        return np.union1d(np.take_along_axis(tried.reshape(heights.shape), picked, 1), self.ends)


@dataclass(frozen=True, eq=False, kw_only=True)
class LevelTrack(Track):
    """A factor. Its levels stand at 0, 1, 2 and so on or, for many numeric codes, at those."""

    levels: pd.Index
    positions: Floats
    codes: Ints
    """Each row's place among `levels`, or -1."""

    @property
    def row_values(self) -> Any:
        values = self.fit.values(self.fit.design.factor_of(self.column))  # type: ignore[arg-type]
        # It may enter as a number too, as in k + factor(k):x.
        return np.asarray(values) if self.column in self.fit.ranges else values

    @property
    def row_places(self) -> Floats:
        return np.append(self.positions, np.nan)[self.codes]

    @cached_property
    def stops(self) -> tuple[Floats, list[Any]]:
        return self.positions, self.levels.tolist()

    def place(self, value: Any) -> float:
        return float(self.positions[self.stops[1].index(value)])

    def spread(self, places: Floats, share: float = 1.0) -> Floats:
        room = share * np.diff(self.positions).min(initial=1.0 if self.measure.levels else np.inf)
        return places + room * np.random.default_rng(0).uniform(-0.3, 0.3, len(places))

    def grid(self, held: Mapping[str, Any]) -> tuple[Floats, Any]:
        if not self.measure.levels:
            return self.positions, self.levels
        return np.add.outer(self.positions, [-0.4, 0.4, np.nan]).ravel(), self.levels.repeat(3)


def track_of(fit: Fit, column: str, wanted: Collection[int] = ()) -> Track:
    """The levels whose codes are `wanted` are shown however rare."""
    fit.coded.require_predictor(column := str(column))
    if (factor := fit.design.factor_of(column)) is None:
        power = natural_power(fit.coded, column)
        low, high = power.to_axis(np.array(fit.ranges[column], dtype=float)).tolist()
        span = np.ptp(fit.ranges[column])
        n_rounds = max((span / cycle.period for cycle in cycles_of(fit.coded, column)), default=0)
        note = f"The cycle repeats {n_rounds:,.0f} times, so its waves run together."
        notes = (note,) if n_rounds > _MOST_WAVES_SEEN else ()
        return Track(fit, Measure(column, power, fit.coded.is_date(column)), (low, high), notes)
    values = fit.values(factor)
    levels = values.categories
    is_codes = pd.api.types.is_numeric_dtype(levels) and levels.is_monotonic_increasing
    is_codes = is_codes and not (is_named_as_label(column) or is_named_as_group(column))
    if is_codes and MOST_LEVELS_SHOWN < len(levels) <= _MOST_CODES:
        at = levels.to_numpy(float)
        ends = (at[0], at[-1])
        return LevelTrack(
            fit, Measure(column), ends, levels=levels, positions=at, codes=values.codes
        )
    shown = commonest_levels(values, column, wanted=wanted)
    at = np.arange(len(shown.names), dtype=float)
    return LevelTrack(
        fit,
        Measure(column, levels=shown.names),
        (0.0, at[-1]),
        shown.notes,
        levels=shown_levels(fit, column, shown),
        positions=at,
        codes=shown.codes,
    )


def shown_levels(fit: Fit, column: str, shown: ShownLevels) -> pd.Index:
    """The levels themselves, for their names."""
    factor = fit.design.factor_of(column)
    assert factor is not None
    places = pd.Index(fit.design.level_names(factor)).get_indexer(shown.names)
    return fit.design.levels[factor].categories[places]
