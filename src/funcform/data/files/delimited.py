"""Cut the text of a CSV or TSV file into cells."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from funcform.data.files.grid import NO_TEXT, Cells, Grid, is_empty
from funcform.data.files.layout import HEAD_LINES, find_header
from funcform.data.files.options import Options
from funcform.data.files.separators import find_separator
from funcform.errors import FuncformError

_BATCH_ROWS = 20_000


def read_delimited(data: bytes, options: Options) -> Grid:
    """The cells of a text file, from its header down."""
    data = _as_utf8(data, options.encoding)
    skip = options.skip or 0
    lines = list(islice(_lines(data), min(skip, len(data)) + HEAD_LINES))
    sep = options.sep or find_separator(lines[skip:])
    head, ends = _head(lines, skip, sep)
    start, notes = find_header(head, options)
    names = head[start] if options.header else [""] * len(head[start])
    above = ends[start + options.header]
    if "\0" in "".join(names).strip("\0"):
        raise FuncformError(
            "it holds NUL bytes. If it is text, name its encoding=, such as 'utf-16-le'."
        )
    if above > ends[start] + 1:  # A header of several lines may be a quote that was left open.
        next(_rows(lines[ends[start] : above], sep, ends[start]))
    if options.header and _has_row_numbers(head[start:]):
        names = ["", *names]
    offset = len("".join(lines[:above]).encode())
    width = max(len(names), len(head[min(start + 1, len(head) - 1)]))
    columns = _split_regular(data, offset, sep, width)
    if columns and all(is_empty(extra).all() for extra in columns[len(names) :]):
        row_lines = np.arange(above + 1, above + 1 + len(columns[0]))
        return Grid(names, columns[: len(names)], row_lines, sep, notes)
    return replace(_split_irregular(_lines(data, offset), sep, names, above), notes=notes)


def _head(lines: list[str], skip: int, sep: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the number of lines before and after each. The last may be cut short."""
    reader = csv.reader(lines[skip:], delimiter=sep, skipinitialspace=True)
    head, ends = [], [skip]
    try:
        for row in reader:
            head.append(row)
            ends.append(skip + reader.line_num)
    except csv.Error:
        raise _bad_quotes(ends[-1] + 1) from None
    return head, ends


def _has_row_numbers(rows: list[list[str]]) -> bool:
    """Whether rows begin 1, 2, 3… in a column that the header lacks, as R's write.table has it."""
    header, *body = rows
    return len(body) > 3 and all(
        len(row) == len(header) + 1 and row[0] == str(number) and row[-1].strip()
        for number, row in enumerate(body, start=1)
    )


def _as_utf8(data: bytes, encoding: str) -> bytes:
    """The file in the one encoding that Arrow splits."""
    try:
        text = data.decode(encoding)
    except (UnicodeError, LookupError) as error:
        raise FuncformError(
            f"it cannot be read as {encoding} text ({error}). Name its encoding, such as "
            "encoding='cp1252' or encoding='utf-16'."
        ) from None
    return (data if encoding == "utf-8" else text.encode()).removeprefix(codecs.BOM_UTF8)


def _lines(data: bytes, offset: int = 0) -> Iterator[str]:
    stream = io.BytesIO(data)
    stream.seek(offset)
    return io.TextIOWrapper(stream, "utf-8", newline="")


def _split_regular(data: bytes, offset: int, sep: str, width: int) -> list[Cells]:
    """Arrow's fast split, or no columns unless each line is one row of `width` cells."""
    quoted = data.find(b'"', offset) >= 0
    if sep == " " or (
        quoted and b' "' in data and re.search(f'{re.escape(sep)} +"'.encode(), data)
    ):
        return []
    names = [str(number) for number in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data).slice(offset),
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
    if quoted and len(table) != data.count(b"\n", offset) + (not data.endswith(b"\n")):
        return []
    return table.columns


def _split_irregular(body: Iterable[str], sep: str, names: list[str], above: int) -> Grid:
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


def _rows(lines: Iterable[str], sep: str, above: int) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line that it starts on."""
    padding = re.compile(r'" +(?=[\r\n]|$' + ("" if sep == " " else f"|{re.escape(sep)}") + ")")
    unpadded = (padding.sub('"', line) if '" ' in line else line for line in lines)
    reader = csv.reader(unpadded, delimiter=sep, skipinitialspace=True, strict=True)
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
