"""Find the period and the number of waves of a pattern that repeats along a column."""

from collections.abc import Iterator

import numpy as np

from funcform.analysis.shapes.draft import Draft
from funcform.analysis.shapes.merit import coefficient_price
from funcform.analysis.shapes.shape import SURCHARGES, Shape, roundest
from funcform.analysis.shapes.source import Source
from funcform.data.aliases import Floats
from funcform.formula.bases import waves
from funcform.formula.expression import call
from funcform.model.cross_products import weighted

MOST_PAIRS = 5
_FEWEST_VALUES = 12
_MOST_BINS = 1 << 14
_PADDING = 4
# Hours, days, weeks and months in longer spans, and days in a year and in a lunar month.
_CALENDAR = (7, 12, 24, 52, 168, 365.25, 1, 4, 29.53)


def cycles(source: Source, beside: Draft) -> Iterator[tuple[Shape, int, float]]:
    """Cycles that may be left in a draft's residuals, each with its df and its fall in the RSS."""
    scores = weighted(beside.residuals, beside.roots)
    weight = beside.n if beside.roots is None else float(beside.roots @ beside.roots)
    variance, price = beside.rss / beside.n, coefficient_price(beside.n)
    periods = {source.period: 0.0} if source.period else _periods(source, scores, weight * variance)
    by_cell = len(source.counts) == len(source.distinct)
    x, scores = (
        (source.distinct, source.totals(scores)) if by_cell and periods else (source.values, scores)
    )
    for period, search_cost in periods.items():
        n_phases = len(np.unique((source.distinct[:500] / period % 1).round(6) % 1))
        if most := min(MOST_PAIRS, (n_phases - 1) // 2):
            # Waves are nearly orthogonal, so each pair's share can be taken alone.
            shares = np.square(waves(x, period, most) @ scores).reshape(most, 2).sum(axis=1)
            explained = np.minimum(2 * shares.cumsum() / weight, beside.rss)
            counts = np.arange(1, most + 1)
            falls = beside.fall_in_deviance(beside.rss - 0.98 * explained, 2 * counts)
            best = int(np.argmax(falls - 2 * price * counts))
            for pairs in counts[best : best + 2].tolist():
                variable = call("cycle", source.column, period, *([pairs] if pairs > 1 else []))
                yield (
                    Shape("cycle", (variable,), SURCHARGES["cycle"] + search_cost),
                    2 * pairs,
                    explained[pairs - 1],
                )


def _periods(source: Source, scores: Floats, noise: float) -> dict[float, float]:
    """The periodogram's peak and its multiples, if beyond chance, with the price of the search."""
    distinct = source.distinct
    if len(distinct) < _FEWEST_VALUES:
        return {}
    span, gaps = distinct[-1] - distinct[0], np.diff(distinct)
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
    before, height, after = heights[peak - 1 : peak + 2]
    chi_squared, search_cost = 2 * height**2 / noise, 2 * np.log(len(distinct)) + 4
    if chi_squared < search_cost + 6 or max(before, after) >= height:
        return {}
    frequency = (peak + (after - before) / (2 * height - before - after) / 2) / (length * width)
    error = (1.2 / np.sqrt(chi_squared) + 0.06) / span
    found = {}
    # The strongest wave may be a half or a third of the pattern.
    for multiple in (1, 2, 3):
        low, near, high = multiple / (frequency + np.array([error, 0, -error]))
        usual = next((period for period in _CALENDAR if low <= period <= high), None)
        if multiple == 1 and not usual:
            found[float(f"{near:.{2 + int(np.log10(frequency * span * 10))}g}")] = search_cost + 8
        if (usual or multiple == 1) and (period := usual or roundest(low, high, near)) <= (
            span + width
        ) / 2:
            found[period] = search_cost
    return found
