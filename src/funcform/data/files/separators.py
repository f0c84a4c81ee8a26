"""Tell from its first lines what separates the cells of a text file."""

import csv
import re
from collections import Counter

# The comma comes last and loses ties: it also stands in numbers and in sentences.
_SEPARATORS = "\t;|,"
_ONE_COLUMN = "\x1f"
_NUMBER_WITH_COMMAS = re.compile(r"-?[\d.]+(,\d+|(,\d{3})+(\.\d+)?)?\s*")


def find_separator(lines: list[str]) -> str:
    """The character that cuts the most lines into the same number of cells."""
    lines = [line for line in lines if line.strip()]
    if not lines:
        return ","
    if declared := re.fullmatch(r'"?sep=([\t;|,])"?\s*', lines[0]):
        return declared[1]
    widths = {sep: _widths(lines, sep) for sep in _SEPARATORS}
    agreeing = {
        sep: max(Counter(width for width in found if width > 1).values(), default=0)
        for sep, found in widths.items()
    }
    sep = max(agreeing, key=agreeing.__getitem__)
    top, later = widths[sep][0], widths[sep][len(widths[sep]) // 2 :]
    seldom_cut = agreeing[sep] < 2 or 2 * later.count(1) > len(later)
    if top == 1 and (seldom_cut or all(map(_NUMBER_WITH_COMMAS.fullmatch, lines[1:]))):
        return " " if _is_aligned(lines) else _ONE_COLUMN
    return sep


def _is_aligned(lines: list[str]) -> bool:
    """Whether spaces cut every line alike, into columns of which several are numbers."""
    numbers = [word for word in lines[-1].split() if _NUMBER_WITH_COMMAS.fullmatch(word)]
    return (
        len(numbers) > 1
        and len(set(_widths([line.strip() for line in lines], " "))) == 1
        and " " in lines[0].strip()
    )


def _widths(lines: list[str], sep: str) -> list[int]:
    if not any(sep in line for line in lines):
        return [1]
    try:
        return [len(row) for row in csv.reader(lines, delimiter=sep, skipinitialspace=True)]
    except csv.Error:
        return [1]
