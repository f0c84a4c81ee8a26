"""Read numbers as people write them: 1234.5, 1,234.5, 1.234,5, $12, (12) or 12%."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from funcform.data.files.grid import (
    AmbiguousCell,
    Cells,
    blanked,
    cast_all,
    first,
    is_text,
    matches,
    some,
)

_SYMBOLS = "$€£¥₹%"
_OTHER_MARK = {".": ",", ",": "."}


def _pattern(decimal: str) -> str:
    mark, group = re.escape(decimal), f"[{_OTHER_MARK[decimal]} '’]"
    # Groups of two are Indian: 12,34,567.
    whole = rf"\d+|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?(,\d\d)+{group}\d{{3}}"
    return rf"[-+]?(({whole})({mark}\d*)?|{mark}\d+)([eE][-+]?\d+)?|[-+]?(?i:inf|infinity)"


_NUMBER = {mark: _pattern(mark) for mark in ".,"}
_COMPILED = {mark: re.compile(pattern) for mark, pattern in _NUMBER.items()}


def find_decimal(columns: list[Cells], sep: str | None) -> str | None:
    """The decimal mark that the first rows show, or None if they show both or neither."""
    shown = set()
    for column in filter(is_text, columns):
        cells = [cell.strip(_SYMBOLS + " ") for cell in column[:50].to_pylist() if cell]
        marked = [cell for cell in cells if "." in cell or "," in cell]
        fitting = [mark for mark in ".," if all(map(_COMPILED[mark].fullmatch, marked))]
        if len(fitting) == 1:
            shown.update(fitting)
    if len(shown) == 1:
        return shown.pop()
    return "." if sep == "," else None


def to_numbers(text: Cells, decimal: str | None, sep: str | None) -> Cells:
    """The number in each cell, or null. With no `decimal`, the column must show its own."""
    preferred = _parse(text, decimal or ".")
    if decimal == "." or (decimal and preferred.null_count == text.null_count):
        return preferred
    # Semicolons are the separator where the comma is the decimal mark and 1.200 is a thousand.
    if not decimal and not some(pc.match_substring_regex(text, "[.,]" if sep == ";" else ",")):
        return preferred
    other = _parse(text, _OTHER_MARK[decimal or "."])
    if other.null_count < preferred.null_count:
        return other
    differs = pc.not_equal(preferred, other)
    if not decimal and other.null_count == preferred.null_count and some(differs):
        at = first(differs)
        raise AmbiguousCell(
            at,
            f"could be {preferred[at].as_py():.15g} or {other[at].as_py():.15g}. "
            "Pass decimal='.' for the first, or decimal=',' for the second.",
        )
    return preferred


def plain_numbers(text: Cells) -> Cells | None:
    """The numbers of a column in which every cell is written as a program would write it."""
    numbers = cast_all(text, pa.float64())
    if numbers is None:
        return None
    if cast_all(text[:100], pa.int64()) is None:
        return numbers
    whole = cast_all(numbers, pa.int64())
    return numbers if whole is None else whole


def are_codes(text: Cells, numbers: Cells) -> bool:
    """Whether reading the cells as numbers would lose a leading zero or a last digit."""
    from_zero = text.filter(pc.starts_with(text, "0"))
    # "0" and "0.5" sort before "00", which spares most columns the slower regular expression.
    if (pc.max(from_zero).as_py() or "") >= "00" and some(matches(from_zero, r"0\d.*")):
        return True
    ends = pc.min_max(numbers).as_py().values()
    if not any(end is not None and abs(end) >= 2**53 for end in ends):
        return False
    return not some(pc.invert(matches(text, r"[-+]?\d+")))


def _parse(text: Cells, decimal: str) -> Cells:
    if decimal == ".":
        numbers = plain_numbers(text)
    elif some(pc.match_substring(text, ".")):
        numbers = None
    else:
        numbers = plain_numbers(pc.replace_substring(text, ",", "."))
    if numbers is not None:
        return numbers
    text = _without_ornament(text)
    text = blanked(text, pc.invert(matches(text, _NUMBER[decimal])))
    text = pc.replace_substring_regex(text, rf"^\+|[{_OTHER_MARK[decimal]} '’]", "")
    return plain_numbers(pc.replace_substring(text, ",", "."))


def _without_ornament(text: Cells) -> Cells:
    """Plain digits and signs, without the column's one currency or percent sign."""
    if some(pc.invert(pc.string_is_ascii(text))):
        text = blanked(text, pc.match_substring_regex(text, r"\p{No}"))  # 10² is not 102.
        text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "^[−–]", "-")
    symbols = [symbol for symbol in _SYMBOLS if some(pc.match_substring(text, symbol))]
    if len(symbols) == 1:
        symbol = re.escape(symbols[0])
        text = pc.replace_substring_regex(text, rf"^([-+(]?){symbol} ?| ?{symbol}(\)?)$", r"\1\2")
    return pc.replace_substring_regex(text, r"^\(([\d.,' ]+)\)$|^([\d.,' ]+)-$", r"-\1\2")
