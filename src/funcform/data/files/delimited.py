"""Cut the text of a CSV or TSV file into cells."""

import codecs
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, takewhile
from statistics import mode
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from funcform.data.aliases import Ints
from funcform.data.files.grid import NO_TEXT, Cells, Grid, as_rows, is_empty
from funcform.data.files.header import HEAD_LINES, find_header, has_figures, is_figure
from funcform.data.files.options import Options
from funcform.data.files.separators import find_separator, spaced_layout, widths
from funcform.errors import FuncformError

Block = tuple[Ints, list[Cells]]
"""Rows that have the same number of cells: the line that each starts on, and their columns."""

_COMMENT = re.compile(r"\s*(#(?!\w*\d)|$)")
_QUOTED = r'"(?:[^"]++|"")*+"'


def read_delimited(data: bytes, options: Options) -> Grid:
    """The cells of a text file, from its header down."""
    data = _as_utf8(data, options.encoding)
    skip = min(options.skip or 0, len(data))
    comments = sum(1 for _ in takewhile(_COMMENT.match, islice(_lines(data), skip, None)))
    lines = list(islice(_lines(data), skip + comments + HEAD_LINES))
    sep = shown = options.sep or find_separator(lines[skip + comments :] or lines[skip:])
    if options.skip is None or not options.header:
        skip += comments - (options.header and _names_in_comment(lines, comments, sep))
    if sep == " ":
        cell, titles, _ = spaced_layout([line.lstrip("# ") for line in lines[skip:]])
        skip += titles if options.skip is None else 0
        data, sep = _with_tabs(data, cell, skip), "\t"
    elif b'"' in data and b' "' in data and (f'{sep} "'.encode() in data or b'  "' in data):
        # Arrow sees a quote only at the very start of a cell.
        data = re.sub(rf"(?<![^{re.escape(sep)}\r\n]) *({_QUOTED})".encode(), rb"\1", data)
    lines = list(islice(_lines(data), skip + HEAD_LINES))

    def split(first: int, end: int | None, width: int) -> list[Block]:
        """The rows that follow `first` lines."""
        start, stop = (len("".join(lines[:count]).encode()) for count in (first, end))
        return _split_lines(data, start, stop if end else len(data), first + 1, sep, width)

    blocks = split(skip, len(lines), mode(widths(lines[skip:], sep) or [1]))
    rows = (zip(at.tolist(), as_rows(cells), strict=True) for at, cells in blocks)
    head = dict(sorted(chain(*rows)))
    labelled = options.header and _has_row_labels(head, lines, sep)
    if labelled:
        head[min(head)].insert(0, "")
    start, notes = find_header(head, options)
    names = head[start] if options.header else [""] * len(head[start])
    if "\0" in "".join(names).strip("\0"):
        raise FuncformError("it holds NUL bytes. If it is text, pass encoding=, as in 'utf-16-le'.")
    below = {line: row for line, row in head.items() if line >= start + options.header}
    width = mode([len(row) for row in below.values() if any(row)] or [1])
    grid = _joined(split(min(below, default=len(lines) + 1) - 1, None, width), names)
    if labelled and all(row[0] in (str(i), "") for i, row in enumerate(below.values(), start=1)):
        grid = replace(grid, names=names[1:], columns=grid.columns[1:])  # Row numbers say nothing.
    return replace(grid, sep=shown, notes=notes)


def _as_utf8(data: bytes, encoding: str) -> bytes:
    """The file in the one encoding that Arrow splits."""
    try:
        text = data.decode(encoding)
    except (UnicodeError, LookupError) as error:
        raise FuncformError(
            f"it cannot be read as {encoding} text ({error}). Name its encoding, such as "
            "encoding='cp1252' or encoding='utf-16'."
        ) from None
    if encoding == "utf-8" and text.find("\ufeff", 1) < 0:
        return data.removeprefix(codecs.BOM_UTF8)
    return text.replace("\ufeff", "").encode()


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def _names_in_comment(lines: list[str], comments: int, sep: str) -> bool:
    """Whether the last of the `#` lines above a table names its columns."""
    if not 0 < comments < len(lines):
        return comments > 0
    last = lines[comments - 1]
    rows = [line.lstrip("# ") for line in lines[comments - 1 : comments + 2]]
    cells = [[cell.strip('" \r\n') for cell in row.split(sep.strip(" ") or None)] for row in rows]
    fits = len(cells[0]) == len(cells[1]) if sep == " " else len(set(widths(rows[:2], sep))) < 2
    unnamed = has_figures(cells[1]) or not (last.startswith("# ") or has_figures(cells[-1]))
    return "#" in last and fits and unnamed


def _with_tabs(data: bytes, cell: re.Pattern[str], header: int) -> bytes:
    """Columns that are apart by spaces, with one tab between them and no titles or comments."""
    names, *rows = list(islice(_lines(data), header, None)) or [""]
    rows = [names.lstrip("# "), *("" if _COMMENT.match(row) else row for row in rows)]
    text = "\n".join(row.rstrip("\r\n") for row in rows)
    text = "\t".join(re.findall(f"{cell.pattern}|\n", text))
    return ("\n" * header + text.replace("\t\n", "\n").replace("\n\t", "\n")).encode()


def _has_row_labels(head: dict[int, list[str]], lines: list[str], sep: str) -> bool:
    """Whether each row starts with a label of its own that the header lacks, as R writes them."""
    names, *rows = [row for row in head.values() if any(row)][:6] or [[]]
    labels = [row[0] for row in rows]
    if {len(row) for row in rows} != {len(names) + 1} or len(set(labels)) < len(rows):
        return False
    quoted = all(lines[line - 1].startswith('"') for line in list(head)[:2])
    counted = "".join(labels) in "012345" and (len(rows) > 3 or sep != ",")
    worded = sep != "," and not is_figure(labels[0]) and is_figure(rows[0][1])
    titled = len(names) == 1 and not (is_figure(labels[0]) or has_figures(rows[0]))
    ends_in_separator = not any(row[-1] for row in rows)
    return bool(quoted or counted or worded) and not (titled or ends_in_separator)


def _split_lines(
    data: bytes, start: int, stop: int, line: int, sep: str, width: int
) -> list[Block]:
    """The rows in a stretch of the file that begins on `line`."""
    if start == stop:
        return []
    quoted = data.find(b'"', start, stop) >= 0
    blocks = _split(pa.py_buffer(data)[start:stop], sep, width, quoted, stop - start > 1 << 20)
    count = sum(len(at) for at, _ in blocks)
    if not quoted or count == data.count(b"\n", start, stop - 1) + 1:
        if quoted and stop == len(data):
            _require_closed_quotes(data, max(start, data.rfind(b"\n", 0, -1) + 1), sep)
        return [(line + at, columns) for at, columns in blocks]
    _require_closed_quotes(data, start, sep)
    spans = np.ones(count, dtype=int)
    for at, columns in blocks:
        for column in columns:
            spans[at] += pc.count_substring_regex(column, r"\r\n?|\n").fill_null(0).to_numpy()
    lines = line + spans.cumsum() - spans
    return [(lines[at], columns) for at, columns in blocks]


def _split(text: Any, sep: str, width: int, quoted: bool, threads: bool = False) -> list[Block]:
    """The rows by their number of cells, with their positions. Most should have `width`."""
    names = [str(number) for number in range(width)]
    uneven = defaultdict(list)

    def set_aside(row: csv.InvalidRow) -> str:
        uneven[row.actual_columns].append(row)
        return "skip"

    block = max(1 << 20, width << 13) if threads else min(len(text) + 1, 2**31 - 1)
    reading = csv.ReadOptions(use_threads=threads, block_size=block, column_names=names)
    parsing = csv.ParseOptions(delimiter=sep, newlines_in_values=quoted, ignore_empty_lines=False)
    if not threads:
        parsing.invalid_row_handler = set_aside
    cells = csv.ConvertOptions(check_utf8=False, null_values=[""], strings_can_be_null=True)
    cells.column_types = dict.fromkeys(names, NO_TEXT.type)
    try:
        table = csv.read_csv(pa.BufferReader(text), reading, parsing, cells)
    except pa.ArrowInvalid:
        if not threads:
            raise
        return _split(text, sep, width, quoted)  # Only one thread can number the uneven rows.
    positions = np.arange(len(table) + sum(map(len, uneven.values())))
    blocks = []
    for count, rows in uneven.items():
        [(_, columns)] = _split("\n".join(row.text for row in rows).encode(), sep, count, quoted)
        blocks.append((np.array([row.number - 1 for row in rows]), columns))
    even = np.delete(positions, np.concatenate([at for at, _ in blocks])) if blocks else positions
    return [(even, table.columns), *blocks]


def _require_closed_quotes(data: bytes, start: int, sep: str) -> None:
    """Refuse a stray quote, which Arrow would let swallow the lines after it without a word."""
    end = rf"{re.escape(sep)}\r\n"
    cell = rf'(?:{_QUOTED} *|"[^"\r\n]*+"[^"{end}][^{end}]*+|(?!")[^{end}]*+)(?:[{end}]|\Z)'
    sound = re.compile(f"(?:{cell})*+".encode()).match(data, start)
    if sound and sound.end() < len(data):
        raise FuncformError(
            f"a cell on line {len(data[: sound.end() + 1].splitlines())} opens a quote that does "
            "not close at its end. Close the quote, and double any inside the cell."
        )


def _joined(blocks: list[Block], names: list[str]) -> Grid:
    """The rows in their order, each cut or filled to the header's width."""
    width = len(names)
    short: list[int] = []
    extra: dict[int, list[str]] = {}
    chunks: list[list[pa.Array]] = [[] for _ in names]
    for lines, columns in blocks:
        if "".join(names[len(columns) :]).strip():
            short.extend(lines)
        if beyond := columns[width:]:
            filled = np.flatnonzero(~np.all([is_empty(column) for column in beyond], axis=0))
            extra.update(zip(lines[filled], as_rows([c.take(filled) for c in beyond]), strict=True))
        nothing = [pa.nulls(len(lines), NO_TEXT.type)] if len(columns) < width else []
        for j, column in enumerate(chunks):
            column += columns[j].chunks if j < len(columns) else nothing
    columns = [pa.chunked_array(column, NO_TEXT.type) for column in chunks]
    lines = np.concatenate([lines for lines, _ in blocks] or [np.arange(0)])
    grid = Grid(names, columns, lines, short_lines=short, extra_cells=extra)
    return grid.take(np.argsort(lines, kind="stable")) if len(blocks) > 1 else grid
