"""Read numbers as people write them: 1234.5, 1,234.5, 1.234,5, $12, (12) or 12%."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from funcform.data.files.grid import (
    NO_TEXT,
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
        cells = column[:50].to_pylist()
        marked = [c.strip(_SYMBOLS + " ") for c in cells if c and ("." in c or "," in c)]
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


def numbers_among(words: tuple[str, ...]) -> list[float]:
    """The words that are numbers, and not codes with a leading zero."""
    text = pa.chunked_array([[word for word in words if not re.match(r"0\d", word)]], NO_TEXT.type)
    return to_numbers(text, ".", None).drop_null().to_pylist() if len(text) else []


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
    if any(map(_has_leading_zero, text.chunks)):
        return True
    ends = pc.min_max(numbers).as_py().values()
    if not any(end is not None and abs(end) >= 2**53 for end in ends):
        return False
    if some(pc.invert(matches(text, r"[-+]?\d+([eE]\d+)?"))):
        return False
    # 1E20 is a number. Nobody writes one as 4758E59, or past the largest that there is.
    coded = pc.and_(matches(text, r"[-+]?\d+|\d{3,}[eE]\d+"), pc.greater(pc.abs(numbers), 9e15))
    return some(pc.or_(coded, pc.is_inf(numbers)))


def _has_leading_zero(text: pa.Array) -> bool:
    text = text.drop_null() if text.null_count else text
    _, offsets, stored = text.buffers()
    starts = np.frombuffer(offsets, np.int64, len(text) + 1, 8 * text.offset)
    starts = starts[:-1][starts[1:] - starts[:-1] > 1]
    digits = np.frombuffer(stored or b"", np.uint8)
    return bool((digits[starts[digits[starts] == ord("0")] + 1] - ord("0") < 10).any())


def _parse(text: Cells, decimal: str) -> Cells:
    numbers = plain_numbers(text if decimal == "." else _marks_swapped(text))
    if numbers is not None:
        return numbers
    text = _without_ornament(text)
    text = blanked(text, pc.invert(matches(text, _NUMBER[decimal])))
    text = pc.replace_substring_regex(text, rf"^\+|[{_OTHER_MARK[decimal]} '’]", "")
    return plain_numbers(pc.replace_substring(text, ",", "."))


def _marks_swapped(text: Cells) -> Cells:
    """Commas for points and points for commas, in the bytes, which is far quicker than by cell."""
    chunks = []
    for chunk in text.chunks:
        *layout, stored = chunk.buffers()
        swapped = pa.py_buffer(bytes(stored or b"").translate(bytes.maketrans(b",.", b".,")))
        chunks.append(
            pa.Array.from_buffers(chunk.type, len(chunk), [*layout, swapped], -1, chunk.offset)
        )
    return pa.chunked_array(chunks, text.type)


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
