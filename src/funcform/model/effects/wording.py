"""A measured comparison as a sentence."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from funcform.model.coded_rows import CodedRows
from funcform.model.effects.comparison import Comparison, Measured
from funcform.model.response_scale import ResponseScale
from funcform.text import digits_apart, listing, number, percent

_LARGEST_PERCENTAGE = 1000


def write_sentence(
    measured: Measured,
    coded: CodedRows,
    scale: ResponseScale,
    level: float,
    held: Mapping[str, Any],
) -> str:
    """`held` has the values to state, beside those of the columns that it interacts with."""
    comparison, (value, low, high) = measured.comparison, measured.change
    least = 2 if comparison.kind == "level" and scale.unit == "%" else 3
    digits = digits_apart(low, high, least=least)
    is_unclear = comparison.kind == "stretch" and low < 0 < high
    amount: Callable[[float, int], str] = scale.amount
    if not np.isfinite(value):
        sentence = _unknown(comparison)
    elif is_unclear:
        change = amount(value, digits)
        sentence = f"{comparison.subject}, {response_name(scale)} shows no clear change: {change}"
    elif comparison.kind == "stretch" and scale.unit == "%" and value >= _LARGEST_PERCENTAGE:
        amount = _as_multiple
        sentence = f"{comparison.subject}, {scale.name} rises {amount(value, digits)}"
    else:
        sentence = _statement(comparison, scale, value, amount(abs(value), digits))
    if np.isfinite([value, low, high]).all() and low < high:
        # After "less" or "below", the interval too counts downwards.
        ends = (-high, -low) if value < 0 and not is_unclear else (low, high)
        interval = " to ".join(amount(end, digits) for end in ends)
        sentence += f" ({percent(level)} interval {interval})"
    stated = {name: at for name, at in held.items() if name != comparison.column}
    if comparison.kind == "step" and not scale.is_uniform:
        stated = {comparison.column: comparison.start} | stated
    sentence = ", ".join(filter(None, [comparison.scope, sentence]))
    # A column's name keeps its case, even at the start.
    if comparison.scope or comparison.kind in ("stretch", "jump", "spike") or np.isnan(value):
        sentence = sentence[0].upper() + sentence[1:]
    return f"{sentence}{where(coded, stated | dict(comparison.context))}."


def where(coded: CodedRows, values: Mapping[str, Any]) -> str:
    return f", where {name_values(coded, values)}" if values else ""


def name_values(coded: CodedRows, values: Mapping[str, Any]) -> str:
    places = [f"{name} is {coded.show_value(name, value)}" for name, value in values.items()]
    return listing(places, len(places))


def response_name(scale: ResponseScale) -> str:
    return scale.name if scale.is_uniform else f"median {scale.name}"


def _as_multiple(percentage: float, digits: int) -> str:
    return f"{number(1 + percentage / 100, digits)}-fold"


def _statement(comparison: Comparison, scale: ResponseScale, value: float, size: str) -> str:
    subject, name, falls = comparison.subject, response_name(scale), value < 0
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
        case "flat":
            return f"the model gives {subject} no effect"
    return f"{subject} goes with {size} {'less' if falls else 'more'} {name}"


def _unknown(comparison: Comparison) -> str:
    subject = comparison.subject
    if comparison.kind in ("stretch", "jump", "spike"):
        subject = f"the change {subject}"
    baseline = f" from {comparison.baseline}" if comparison.baseline else ""
    return f"the data cannot single out {subject}{baseline}"
