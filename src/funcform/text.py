"""Numbers and lists as words."""

import json
import math
from collections.abc import Iterable


def number(value: float, digits: int = 4) -> str:
    """A number to a few significant digits, in full unless it is very large or very small.

    >>> number(4706.7), number(0.12897), number(1234567), number(1.5e-12)
    ('4,707', '0.129', '1,234,567', '1.5e-12')
    """
    if math.isnan(value):
        return "NaN"
    short = f"{value + 0.0:.{digits}g}"
    # Rounding may carry it up to a power of ten, as 99.7 at two digits.
    if 10 ** min(digits, 3) <= (size := abs(float(short))) < 1e12:
        return f"{value:,.{max(digits - len(str(int(size))), 0)}f}"
    return short


def with_minus(text: str) -> str:
    """A number with a true minus sign, as sentences and labels have it."""
    return "−" + text[1:] if text.startswith("-") else text


def spoken(value: float, digits: int = 4, decimals: int | None = None) -> str:
    """A value for a sentence or a label, to some digits or `decimals`. A year gets no comma.

    >>> spoken(2005), spoken(-12345.6), spoken(-0.0004, decimals=3)
    ('2005', '−12,346', '0.000')
    """
    text = number(value, digits) if decimals is None else f"{value:z,.{decimals}f}"
    return with_minus(text.replace(",", "") if abs(value) < 1e4 else text)


def percent(share: float, digits: int = 3) -> str:
    """A share as a percentage.

    >>> percent(0.01281), percent(0.174, 2), percent(0.9999, 2)
    ('1.28%', '17%', '100%')
    """
    return f"{number(100 * share, digits)}%"


def digits_apart(*values: float, least: int = 3) -> int:
    """The fewest digits, from `least` up, at which values that differ also read differently.

    >>> digits_apart(1.8812, 1.8843), digits_apart(1.9, 1.9)
    (4, 3)
    """
    distinct = {f"{value:.10g}" for value in values}
    enough = (d for d in range(least, 10) if len({number(v, d) for v in values}) >= len(distinct))
    return next(enough, 10)


def p_value(value: float) -> str:
    """A p-value, cut off where R's are."""
    return "< 2.2e-16" if value < 2.2e-16 else number(value, 3)


def quoted(text: str) -> str:
    """Text as it is typed in a call.

    >>> print(quoted("Chick"))
    "Chick"
    """
    return json.dumps(text, ensure_ascii=False)


def counted(count: int, noun: str) -> str:
    """Write a count with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(items: Iterable[object], most: int = 8, last: str = "and") -> str:
    """Join items as a sentence would, cutting a long list short.

    >>> listing("abc"), listing("abcde", most=2)
    ('a, b and c', 'a, b and 3 more')
    """
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)
