"""Find the period and the number of waves of a pattern that repeats along a column."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from funcform.analysis.shapes.draft import Draft
from funcform.analysis.shapes.merit import coefficient_price
from funcform.analysis.shapes.shape import SURCHARGES, Shape, roundest
from funcform.analysis.shapes.source import Source
from funcform.data.aliases import Floats
from funcform.formula.bases import waves
from funcform.formula.expression import call
from funcform.model.autocorrelation import lag_correlation
from funcform.model.cross_products import find_basis, weighted

MOST_PAIRS = 5
_FEWEST_VALUES = 12
_MOST_BINS = 1 << 14
_PADDING, _NEIGHBOURS = 4, 6
_SEARCH = 6.0
# What a curve leaves of a wandering series looks like a slow cycle.
_REPEATS_ON_A_CURVE = 7
# Hours, days, weeks and months in longer spans, and days in a year and in a lunar month.
_CALENDAR = (7, 12, 24, 52, 168, 365.25, 1, 4, 29.53)
_CALENDAR_SLACK = 0.005
_LEAST_AGREEMENT = 0.1

Periods: TypeAlias = dict[float, float]
"""Each with the price of the search for it."""


def likely_periods(source: Source, beside: Draft, on_curve: bool) -> Periods:
    """Those that may be left in a draft's residuals."""
    if source.period:
        periods = {source.period: 0.0}
    else:
        weight = beside.n if beside.roots is None else float(beside.roots @ beside.roots)
        scores = weighted(beside.residuals, beside.roots)
        periods = _periods(source, scores, weight * beside.rss / beside.n, on_curve)
    if source.is_date and len(source.distinct) > _MOST_BINS / 4:
        # In a long series, a day or a week may be finer than the periodogram's bins.
        periods |= {period: _SEARCH for period in (1, 7) if 2 * period < source.high - source.low}
    return periods


def cycles(source: Source, beside: Draft, periods: Periods) -> Iterator[tuple[Shape, int, float]]:
    """The likeliest numbers of waves for each period, with their df and their fall in the RSS."""
    for period, search_cost in periods.items():
        n_phases = len(np.unique((source.distinct[:500] / period % 1).round(6) % 1))
        if not (most := min(MOST_PAIRS, (n_phases - 1) // 2)):
            continue
        explained = beside.explained_in_turn(_waves_at_rows(source, period, most))[1::2]
        dfs, repeats = 2 * np.arange(1, most + 1), (source.high - source.low) / period
        falls = beside.fall_in_deviance(beside.rss - explained, dfs)
        best = 1 + int(np.argmax(falls - coefficient_price(beside.n) * dfs))
        is_seasonal = bool(source.period or period in _CALENDAR or repeats >= _REPEATS_ON_A_CURVE)
        for pairs in range(best, min(best + 1, most) + 1):
            variable = call("cycle", source.column, period, *([pairs] if pairs > 1 else []))
            cost = SURCHARGES["cycle"] + search_cost
            shape = Shape("cycle", (variable,), cost, is_seasonal=is_seasonal)
            yield shape, 2 * pairs, explained[pairs - 1]


def _waves_at_rows(source: Source, period: float, pairs: int) -> Floats:
    if len(source.counts) == len(source.distinct):
        return waves(source.distinct, period, pairs).take(source.cells, axis=1)
    return waves(source.values, period, pairs)


def _periods(source: Source, scores: Floats, noise: float, on_curve: bool) -> Periods:
    """The periodogram's peak and its multiples, if beyond chance, with the price of the search."""
    distinct = source.distinct
    if len(distinct) < _FEWEST_VALUES:
        return {}
    span, gaps = distinct[-1] - distinct[0], np.diff(distinct)
    is_scattered = not source.is_time and bool(np.ptp(gaps) > 1e-6 * span)
    if is_scattered and not _neighbours_agree(source.totals(scores)):
        return {}
    width = max(float(np.partition(gaps, len(gaps) // 2)[len(gaps) // 2]), span / _MOST_BINS)
    bins = ((source.values - distinct[0]) / width + 0.5).astype(np.intp).clip(0, _MOST_BINS + 1)
    length = _PADDING << int(span / width).bit_length()
    heights = np.abs(np.fft.rfft(np.bincount(bins, scores), length))
    # The pattern must repeat at least twice, with a few values in each repeat.
    first = max(int(2 * length * width / (span + width)), 1)
    last = int(length / 3.5)
    if last <= first:
        return {}
    peak = first + int(heights[first : last + 1].argmax())
    spacing = max(int(length * width / span), 1)
    before, height, after = heights[peak - 1 : peak + 2]
    # A series that wanders has broad swells in its periodogram, which a peak must rise above.
    around = np.sort(heights[max(peak - _NEIGHBOURS * spacing, 1) : peak + _NEIGHBOURS * spacing])
    swell = max(noise, around[len(around) // 2] ** 2 / np.log(2))
    if 2 * height**2 / swell < 2 * np.log(len(distinct)) + 10 or max(before, after) >= height:
        return {}
    frequency = (peak + (after - before) / (2 * height - before - after) / 2) / (length * width)
    if is_scattered:
        frequency = _refined(frequency, source.values - distinct[0], scores, 0.1 / span)
    error = (1.2 / np.sqrt(2 * height**2 / noise) + 0.06) / span
    found: dict[float, float] = {}
    # The strongest wave may be a half or a third of the pattern.
    for multiple in (1, 2, 3):
        low, near, high = multiple / (frequency + np.array([error, 0, -error]))
        repeats = (span + width) / near
        # Two humps are a curve before they are a cycle.
        cost = 2 * np.log(repeats) + (_SEARCH if repeats > 2.5 else 4 * _SEARCH)
        # Months differ in length, which blurs a year that is seen monthly.
        slack = _CALENDAR_SLACK * near * source.is_date
        if usual := next((p for p in _CALENDAR if low - slack <= p <= high + slack), None):
            found |= {usual: _SEARCH} if usual <= (span + width) / 2 * 1.01 else {}
        elif multiple == 1 and (not on_curve or repeats >= _REPEATS_ON_A_CURVE):
            found[float(f"{near:.{3 + int(np.log10(repeats))}g}")] = cost + 4
            found[roundest(low, high, near)] = cost
    return found


def _neighbours_agree(sums: Floats) -> bool:
    """Whether the residuals at one value are like those at the next, as any slow wave has them."""
    return lag_correlation(sums) > _LEAST_AGREEMENT


def _refined(frequency: float, x: Floats, scores: Floats, step: float) -> float:
    """On scattered values, the periodogram's peak is a little off that of least squares."""
    explained = []
    for each in frequency - step, frequency, frequency + step:
        columns = np.vstack([np.ones(len(x)), x, waves(x, 1 / each, 1)])
        explained.append(find_basis(columns @ columns.T).explained(columns @ scores))
    before, middle, after = explained
    bend = 2 * middle - before - after
    return frequency + step * float(np.clip((after - before) / bend / 2, -2, 2) if bend > 0 else 0)
