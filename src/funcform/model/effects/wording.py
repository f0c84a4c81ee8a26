"""A measured comparison as a sentence."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from funcform.data.aliases import Floats
from funcform.formula.parsing import term_columns
from funcform.model.coded_rows import CodedRows
from funcform.model.effects.comparison import Comparison, Measured
from funcform.model.link_scale import ChanceScale, LinkScale
from funcform.model.response_scale import ResponseScale
from funcform.text import digits_apart, listing, number, percent, spoken

_LARGEST_PERCENTAGE = 1000
_LEAST_CHANCE = 1e-5


def write_sentence(
    measured: Measured,
    coded: CodedRows,
    scale: ResponseScale,
    level: float,
    held: Mapping[str, Any],
) -> str:
    """`held` has the values to state, beside those of the columns that it interacts with."""
    comparison, value = measured.comparison, measured.change[0]
    if np.isfinite(value):
        sentence = _finding(measured, scale, level)
    elif np.isinf(measured.difference[0]):
        start = comparison.baseline or "where it starts"
        sentence = (
            f"{comparison.subject} has no finite ratio to {start}, whose mean {scale.name} is 0"
        )
    else:
        sentence = _unknown(comparison)
    sentence = ", ".join(filter(None, [comparison.scope, sentence]))
    # A column's name keeps its case, even at the start.
    if comparison.scope or comparison.kind not in ("step", "values", "level") or np.isnan(value):
        sentence = sentence[0].upper() + sentence[1:]
    exposures = [name for name in term_columns(coded.formula.offsets) if name != comparison.column]
    if exposures and scale.is_uniform and np.isfinite(value):
        sentence += f", for the same {listing(exposures)}"
    return f"{sentence}{where(coded, {**held, **comparison.context})}."


def ratio_name(scale: ResponseScale) -> str | None:
    """What the exponential of a difference is called, for a fit from `glm`."""
    if not isinstance(scale, LinkScale):
        return None
    return "odds ratio" if isinstance(scale, ChanceScale) else "rate ratio"


def ratios(measured: Measured) -> Floats:
    """With its bounds. With none, as under separation, it is only where the search stopped."""
    with np.errstate(over="ignore"):
        return (
            np.exp(measured.difference)
            if np.isfinite(measured.difference[1])
            else np.full(3, np.nan)
        )


def _finding(measured: Measured, scale: ResponseScale, level: float) -> str:
    comparison, (value, low, high) = measured.comparison, measured.change
    if comparison.kind == "flat":
        return f"the model gives {comparison.subject} no effect"
    least = 2 if comparison.kind == "level" and scale.unit == "%" else 3
    digits, name = digits_apart(low, high, least=least), response_name(scale)
    is_chance, is_stretch = isinstance(scale, ChanceScale), comparison.kind == "stretch"
    bound: Callable[[float, int], str] = spoken if is_chance else scale.amount
    if is_stretch and low <= 0 <= high:
        finding = (
            f"{comparison.subject}, {name} shows no clear change: {scale.amount(value, digits)}"
        )
    elif is_stretch and scale.unit == "%" and value >= _LARGEST_PERCENTAGE:
        bound = _as_multiple
        finding = f"{comparison.subject}, {name} rises {bound(value, digits)}"
    else:
        # A fall too small for a float keeps its sign on the model's scale.
        falls = value < 0 or (value == 0 and is_chance and measured.difference[0] < 0)
        finding = _statement(comparison, scale, falls, scale.amount(abs(value), digits))
        # After "less" or "below", the interval too counts downwards.
        low, high = (-high, -low) if value < 0 else (low, high)
    details = []
    if np.isfinite([low, high]).all() and low < high:
        details.append(f"{percent(level)} interval {bound(low, digits)} to {bound(high, digits)}")
    if is_chance and comparison.kind != "step":
        start, end = scale.mean_at(measured.height + np.array([0, measured.difference[0]]))
        start, end = (chance(each, digits_apart(start, end, least=2)) for each in (start, end))
        details.append(f"from {start} to {end}" if is_stretch else f"{end} against {start}")
    if (called := ratio_name(scale)) and np.isfinite(ratio := ratios(measured)[0]):
        digits = 3 + int(np.clip(-np.log10(abs(ratio - 1) or 1), 0, 6))
        details.append(f"{called} {number(ratio, digits)}")
    return f"{finding} ({'; '.join(details)})" if details else finding


def chance(share: float, digits: int = 3) -> str:
    """A probability as a percentage that never rounds to certainty.

    >>> chance(0.1234), chance(0.99962), chance(1e-9)
    ('12.3%', '99.96%', 'under 0.001%')
    """
    if not _LEAST_CHANCE <= share <= 1 - _LEAST_CHANCE:
        return "under 0.001%" if share < 0.5 else "over 99.999%"
    return percent(share, digits_apart(100 * share, 100, least=digits))


def where(coded: CodedRows, values: Mapping[str, Any]) -> str:
    return f", where {name_values(coded, values)}" if values else ""


def name_values(coded: CodedRows, values: Mapping[str, Any]) -> str:
    places = [f"{name} is {coded.show_value(name, value)}" for name, value in values.items()]
    return listing(places, len(places))


def response_name(scale: ResponseScale) -> str:
    is_mean = scale.is_uniform or isinstance(scale, LinkScale)
    return scale.name if is_mean else f"median {scale.name}"


def _as_multiple(percentage: float, digits: int) -> str:
    return f"{number(1 + percentage / 100, digits)}-fold"


def _statement(comparison: Comparison, scale: ResponseScale, falls: bool, size: str) -> str:
    subject, name = comparison.subject, response_name(scale)
    match comparison.kind:
        case "level":
            side = "below" if falls else "above"
            return f"{subject} is {size} {side} {comparison.baseline} in {name}"
        case "stretch":
            return f"{subject}, {name} {'falls' if falls else 'rises'} by {size}"
        case "jump":
            return f"{subject}, {name} jumps {'down' if falls else 'up'} by {size}"
        case "spike":
            return f"{subject}, {name} is {size} {'lower' if falls else 'higher'} than just beside"
    if isinstance(scale, ChanceScale):
        return f"{subject} goes with a {'fall' if falls else 'rise'} of {size} in {name}"
    return f"{subject} goes with {size} {'less' if falls else 'more'} {name}"


def _unknown(comparison: Comparison) -> str:
    subject = comparison.subject
    if comparison.kind in ("stretch", "jump", "spike"):
        subject = f"the change {subject}"
    baseline = f" from {comparison.baseline}" if comparison.baseline else ""
    return f"the data cannot single out {subject}{baseline}"
