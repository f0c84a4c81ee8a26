"""Tell from its first lines what separates the cells of a text file."""

import re
from statistics import mode

from funcform.data.files.dates import DATE
from funcform.data.files.header import has_figures

_ONE_COLUMN = "\x1f"
# The comma comes last and loses ties: it also stands in numbers and in sentences.
_SEPARATORS = "\t;|,"
_QUOTED = re.compile(r'"[^"]*"')
_NUMBER = re.compile(r"[-+]?\d{0,3}(?:[ ,.]\d{3})*\d*(?:[.,]\d+)?(?:[eE][-+]?\d+)?(?<=\d)[*%]?")
# Cells apart by any space, and cells apart by two or more, which may hold single ones.
_WORDS = re.compile(r'#[ \t].*\S|(?:"[^"]*")+|[^ \t\r\n]+')
_PHRASES = re.compile(r'#[ \t].*\S|(?:"[^"]*")+|[^ \t\r\n]+(?: [^\s"#]+)*')


def widths(lines: list[str], sep: str) -> list[int]:
    """Roughly how many cells each row has."""
    rows = re.findall(r"[^\r\n]+", _QUOTED.sub("_", "".join(lines)))
    return [row.count(sep) + 1 for row in rows]


def find_separator(lines: list[str]) -> str:
    """The character that cuts the most lines into the same number of cells."""
    lines = [line for line in lines if line.strip()]
    if not lines:
        return ","
    if declared := re.fullmatch(r'"?sep=([\t;|,])"?\s*', lines[0]):
        return declared[1]
    if _is_spaced(lines):
        return " "
    found = {sep: widths(lines, sep) for sep in _SEPARATORS if sep == "," or sep in "".join(lines)}
    agreeing = {s: max((w.count(n) for n in set(w) - {1}), default=0) for s, w in found.items()}
    sep = max(agreeing, key=agreeing.__getitem__)
    later = found[sep][len(found[sep]) // 2 :]
    seldom_cut = agreeing[sep] < 2 or 2 * later.count(1) > len(later)
    numbers = all(_NUMBER.fullmatch(line.strip()) for line in lines[1:])
    return _ONE_COLUMN if found[sep][:1] == [1] and (seldom_cut or numbers) else sep


def spaced_layout(lines: list[str]) -> tuple[re.Pattern[str], int, list[list[str]]]:
    """How to find cells that are apart by spaces, the number of titles, and the rows below them."""
    layouts = []
    for cell in (_WORDS, _PHRASES) if any("  " in line for line in lines) else (_WORDS,):
        rows = [cell.findall(line) for line in lines]
        width = mode([len(row) for row in reversed(rows) if row] or [0])
        full = [i for i, row in enumerate(rows) if len(row) == width]
        # Titles have spaces too. The names are the last run of words as wide as the data.
        data = next((i for i in full if has_figures(rows[i][1:]) and i + 1 in full), 0)
        names = [i for i in full if i < data and not has_figures(rows[i])]
        labelled = [i for i, row in enumerate(rows[:data]) if len(row) == width - 1]
        starts = [i for i in names if i - 1 not in names][-1:] or labelled[-1:] or full[:1] or [0]
        start = 0 if lines and lines[0].startswith('"') else starts[0]
        layouts.append((len(full) if width > 1 else 0, (cell, start, rows[start:])))
    return max(layouts, key=lambda layout: layout[0])[1]


def _is_spaced(lines: list[str]) -> bool:
    """Whether spaces cut most lines alike, and set numbers or quoted cells apart."""
    if 2 * sum(" " in line for line in lines) < len(lines) and " " not in lines[0]:
        return False
    if re.fullmatch(r'"[^"\t]*"( +"[^"]*")+\s*', lines[0]):
        return True
    if all(map(_holds_separator, (lines[len(lines) // 2], lines[-1]))):
        return False
    cell, titles, rows = spaced_layout(lines)
    width = mode(len(row) for row in reversed(rows))
    full = [i for i, row in enumerate(rows) if len(row) == width]
    shown = {i: [w for w in rows[i] if _NUMBER.fullmatch(w) or _QUOTED.fullmatch(w)] for i in full}
    at = sorted(full, key=lambda i: len(shown[i]))[3 * len(full) // 4]
    row, values, line, named = rows[at], shown[at], lines[titles + at].strip(), 0 in full
    if width < 2 or 2 * len(full) < len(rows) or _holds_separator(line) or DATE.fullmatch(line):
        return False
    if "\t" in line and any("\t" in title for title in lines[: titles + 1]):
        # Tabs are the separator, unless several numbers stand between two of them.
        parts = [part for part in line.split("\t") if not _NUMBER.fullmatch(part.strip())]
        several = any(sum(word in values for word in cell.findall(part)) > 1 for part in parts)
        return several and named and "\t" not in "".join(lines[:titles])
    if lines[0].startswith('"') and line.startswith('"'):
        return True
    if named and not has_figures(rows[0]):  # "12 Elm" is an address, and "Elm 12" two cells.
        return "  " in line or bool(values[1:] if row[0].isdigit() else values)
    return 2 * len(values) > width and not (_NUMBER.fullmatch(line) and not named)


def _holds_separator(line: str) -> bool:
    words = _QUOTED.sub("", line).split()
    return any(re.search("[,;|]", word) and not _NUMBER.fullmatch(word) for word in words)
