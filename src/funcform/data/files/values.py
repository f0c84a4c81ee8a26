"""Give a column of cells its type: numbers, dates, true and false, or text."""

import re
import unicodedata
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from funcform.data.files.dates import DATE, MONTH, TIME, to_dates, to_durations, to_months
from funcform.data.files.grid import (
    NO_TEXT,
    AmbiguousCell,
    Cells,
    Grid,
    blanked,
    first,
    is_text,
    matches,
    sample,
    some,
    trimmed,
)
from funcform.data.files.numerals import are_codes, numbers_among, plain_numbers, to_numbers
from funcform.data.files.options import Options
from funcform.errors import FuncformError
from funcform.text import counted

_MISSING = pa.array(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"])
# Among numbers or dates these mean "no value". Among words they may be levels.
NO_VALUE = r"[-–—.?]+|\*{3,}|(?i:n\.?/?a\.?|nan|nat|null)|#[A-Z/0]+[!?]"
_NUMBER_LIKE = r"[\W\d]{0,40}\d[\W\d]{0,40}([eE][-+]?\d+)?|[-+]?(?i:inf|infinity)"
_MEASUREMENT = r"[$€£¥₹]? ?-?\d+([.,]\d+){0,2} ?([^\d\s.,:/-][^\d\s]{0,7})?"
_MARKS = "*#†‡"
_MARKED = rf"[-+]?[\d.,]*\d[{_MARKS}]+"
_BOOLEAN = "(?i:true|false)"
_FEW_LEVELS = 10


def read_column(name: str, cells: Cells, grid: Grid, options: Options) -> tuple[Cells, list[str]]:
    """The column's values, and what the user should know about how they were read."""
    if not options.missing:
        return _read(name, cells, grid, options)
    words = pa.chunked_array([options.missing], NO_TEXT.type)
    cells = blanked(cells, pc.is_in(trimmed(cells), words))
    values, notes = _read(name, cells, grid, options)
    # A code for "no value" is the same code however it is spelled: -999, -999.0 or -9.99e2.
    if pa.types.is_timestamp(values.type):
        codes = to_dates(words, options.dayfirst is not False).cast(values.type)
        return blanked(values, pc.is_in(values, codes.drop_null())), notes
    numbers = numbers_among(options.missing)
    if is_text(values) and name not in options.text:
        spelled = [f"{n:.{digits}f}" for n in numbers for digits in range(3) if n % 1 == 0]
        return blanked(values, pc.is_in(values, pa.array(spelled, values.type))), notes
    if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        return blanked(values, pa.array(np.isin(values.to_numpy(), numbers))), notes
    return values, notes


def _read(name: str, cells: Cells, grid: Grid, options: Options) -> tuple[Cells, list[str]]:
    if name in options.text:
        text = trimmed(cells)
        return blanked(text, pc.equal(text, "")), []
    if not is_text(cells):
        return cells, []
    points_are_decimal = options.decimal == "." or (options.decimal is None and grid.sep != ";")
    numbers = plain_numbers(cells) if points_are_decimal else None
    if numbers is not None and not are_codes(cells, numbers):
        return numbers, []
    text = trimmed(cells)
    text = blanked(text, pc.is_in(text, _MISSING))

    def cell(position: int) -> str:
        return f"{text[position].as_py()[:40]!r} on line {grid.lines[position]}"

    try:
        found = _convert(text, grid.sep, options)
    except AmbiguousCell as error:
        raise FuncformError(f"in column {name!r}, {cell(error.position)} {error.problem}") from None
    if found is None:
        return _as_words(text), []
    if found.null_count == text.null_count:
        return found, []
    notes = []
    kind = "date" if pa.types.is_temporal(found.type) else "number"
    if kind == "number" and some(marked := matches(text, _MARKED)):
        found = to_numbers(pc.utf8_rtrim(text, _MARKS), options.decimal or ".", grid.sep)
        notes.append(f"in column {name!r}, marks were ignored, as in {cell(first(marked))}.")
    stray = pc.and_(found.is_null(), pc.invert(matches(text, NO_VALUE)))
    if not some(stray):
        return found, notes
    count, at = pc.sum(stray).as_py(), first(stray)
    values, outcome = _settle_strays(text, found, count)
    return values, [
        *([] if is_text(values) else notes),
        f"column {name!r} looks like {kind}s, but not in {counted(count, 'cell')}, "
        f"such as {cell(at)}. {outcome} Pass missing=[{text[at].as_py()[:40]!r}] "
        f"if that means no value, or text=[{name!r}] if the column is text.",
    ]


def _convert(text: Cells, sep: str | None, options: Options) -> Cells | None:
    """What most of the cells are, with null for the others. None if the column is words."""
    if text.null_count == len(text):
        return text.cast(pa.float64())
    few = sample(text)
    if any(re.fullmatch(NO_VALUE, cell) for cell in few):
        few = sample(blanked(text, matches(text, NO_VALUE)))
    if _mostly(_BOOLEAN, few) and not some(pc.invert(matches(text.unique(), _BOOLEAN))):
        return pc.equal(pc.ascii_lower(text), "true")
    dates = partial(to_dates, dayfirst=options.dayfirst)
    for pattern, convert in ((DATE, dates), (MONTH, to_months), (TIME, to_durations)):
        if _mostly(pattern, few):
            found = convert(text)
            return found if found.null_count < len(found) else None
    measured = len(few) > _FEW_LEVELS and _mostly(_MEASUREMENT, few)
    if not (measured or _mostly(_NUMBER_LIKE, few)):
        return None
    numbers = to_numbers(text, options.decimal, sep)
    if numbers.null_count == len(numbers):
        return numbers if measured else None
    return None if are_codes(blanked(text, numbers.is_null()), numbers) else numbers


def _mostly(pattern: str | re.Pattern[str], cells: set[str]) -> bool:
    return 2 * sum(map(bool, map(re.compile(pattern).fullmatch, cells))) >= max(len(cells), 1)


def _settle_strays(text: Cells, found: Cells, strays: int) -> tuple[Cells, str]:
    """A few words among measurements are gaps. Many, or any among a few grades, are levels."""
    read = len(found) - found.null_count
    distinct = pc.count_distinct(found).as_py()
    graded = distinct <= _FEW_LEVELS and 2 * distinct <= read
    if strays < read and strays <= max(2, 0.05 * read) and not graded:
        return found, "Those cells were read as missing."
    return _as_words(text), "It was kept as text."


def _as_words(text: Cells) -> Cells:
    """Text in which cells that look the same are the same, and so make one level."""
    if pc.all(pc.string_is_ascii(text)).as_py():
        return text
    words = text.unique().drop_null()
    plain = [unicodedata.normalize("NFC", word).replace("\xa0", " ") for word in words.to_pylist()]
    return pa.chunked_array([plain], text.type).take(pc.index_in(text, words))
