"""Cut the text of a CSV or TSV file into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from funcform.data.files.grid import NO_TEXT, Grid, is_empty
from funcform.data.files.layout import HEAD_LINES, find_header
from funcform.data.files.options import Options
from funcform.errors import FuncformError

# The comma comes last and loses ties: it also stands in numbers and in sentences.
_SEPARATORS = "\t;|,"
_ONE_COLUMN = "\x1f"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_NUMBER_WITH_COMMAS = re.compile(r"-?[\d.]+(,\d+|(,\d{3})+(\.\d+)?)?\s*")
_BATCH_ROWS = 20_000


def read_delimited(data: bytes, options: Options) -> Grid:
    """The cells of a text file, from its header down."""
    text = _decode(data, options.encoding)
    skip = options.skip or 0
    lines = list(islice(_lines(text), min(skip, len(text)) + HEAD_LINES))
    sep = options.sep or _find_separator(lines[skip:])
    reader = csv.reader(lines[skip:], delimiter=sep, skipinitialspace=True)
    head, ends = [], [skip]
    try:
        for row in reader:
            head.append(row)
            ends.append(skip + reader.line_num)
    except csv.Error:
        raise _bad_quotes(ends[-1] + 1) from None
    start, notes = find_header(head, options)
    if "\0" in "".join(head[start]).strip("\0"):
        raise FuncformError(
            "it holds NUL bytes. If it is text, name its encoding=, such as 'utf-16-le'."
        )
    names = head[start] if options.header else [""] * len(head[start])
    above = ends[start + options.header]
    if above > ends[start] + 1:  # A header of several lines may be a quote that was left open.
        next(_rows("".join(lines[ends[start] : above]), sep, ends[start]))
    body = text[sum(map(len, lines[:above])) :]
    del text
    width = max(len(names), len(head[min(start + 1, len(head) - 1)]))
    if (columns := _split_regular(body, sep, width)) and all(
        is_empty(extra).all() for extra in columns[len(names) :]
    ):
        return Grid(
            names, columns[: len(names)], above + 1 + np.arange(len(columns[0])), sep, notes
        )
    return replace(_split_irregular(body, sep, names, above), notes=notes)


def _decode(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise FuncformError(
            f"it cannot be read as {encoding} text ({error}). Name its encoding, such as "
            "encoding='cp1252' or encoding='utf-16'."
        ) from None


def _lines(text: str) -> Iterator[str]:
    return (line.group() for line in _LINE.finditer(text))


def _find_separator(lines: list[str]) -> str:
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
        return _ONE_COLUMN
    return sep


def _widths(lines: list[str], sep: str) -> list[int]:
    if not any(sep in line for line in lines):
        return [1]
    try:
        return [len(row) for row in csv.reader(lines, delimiter=sep, skipinitialspace=True)]
    except csv.Error:
        return [1]


def _split_regular(body: str, sep: str, width: int) -> list[pa.ChunkedArray]:
    """Arrow's fast split, or no columns unless each line is one row of `width` cells."""
    quoted = '"' in body
    if sep == " " or (quoted and f"{sep} " in body and re.search(f'{re.escape(sep)} +"', body)):
        return []
    data = body.encode()
    names = [str(number) for number in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(1 << 20, width << 13)),
            pyarrow.csv.ParseOptions(
                delimiter=sep, newlines_in_values=quoted, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, NO_TEXT.type),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return []
    # Arrow lets a stray quote swallow the lines after it without a word.
    if quoted and len(table) != data.count(b"\n") + (not data.endswith(b"\n")):
        return []
    return table.columns


def _split_irregular(body: str, sep: str, names: list[str], above: int) -> Grid:
    """Split row by row, allowing for spaces around quotes, line breaks in cells and short rows."""
    width = len(names)
    rows = _rows(body, sep, above)
    chunks: list[list[pa.Array]] = [[] for _ in names]
    lines, short = [], []
    while batch := list(islice(rows, _BATCH_ROWS)):
        for line, row in batch:
            lines.append(line)
            if len(row) > width and "".join(row[width:]).strip():
                raise FuncformError(
                    f"line {line} has {len(row)} cells, where {width} were expected: "
                    f"{sep.join(row)[:60]!r}. Put quotes around a cell that holds {sep!r}, name "
                    "every column, or pass sep= or skip= if the header was misjudged."
                )
            if len(row) < width:
                if "".join(row).strip() and "".join(names[len(row) :]).strip():
                    short.append(line)
                row.extend([""] * (width - len(row)))
        for column, cells in zip(
            chunks, zip(*(row for _, row in batch), strict=False), strict=False
        ):
            column.append(pa.array([cell or None for cell in cells], NO_TEXT.type))
    columns = [pa.chunked_array(column, NO_TEXT.type) for column in chunks]
    return Grid(names, columns, np.array(lines, dtype=int), sep, short_lines=short)


def _rows(text: str, sep: str, above: int) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line that it starts on."""
    if sep != " ":
        text = re.sub(rf'" +(?=[{re.escape(sep)}\r\n]|$)', '"', text)
    reader = csv.reader(_lines(text), delimiter=sep, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for row in reader:
            yield line, row
            line = above + reader.line_num + 1
    except csv.Error:
        raise _bad_quotes(line) from None


def _bad_quotes(line: int) -> FuncformError:
    return FuncformError(
        f"a cell on line {line} opens a quote that does not close at its end, or is longer than "
        f"{csv.field_size_limit():,} characters. Close the quote, and double any inside the cell."
    )
