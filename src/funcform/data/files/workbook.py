"""Take the cells of one sheet from an Excel or OpenDocument workbook."""

import datetime
import io
import re

import numpy as np
import pandas as pd
import pyarrow as pa

from funcform.data.files.grid import NO_TEXT, Cells, Grid
from funcform.data.files.layout import HEAD_LINES, find_header
from funcform.data.files.options import Options
from funcform.errors import FuncformError, did_you_mean
from funcform.text import listing


def read_workbook(data: bytes, options: Options) -> Grid:
    """The cells of the chosen sheet, from its header down."""
    with pd.ExcelFile(io.BytesIO(data), engine="calamine") as book:
        sheet, notes = _choose_sheet(book, options.sheet)
        skip = options.skip or 0
        cells = _cells(book, sheet)[skip:]
    head = [[_as_text(cell) for cell in row] for row in cells[:HEAD_LINES]]
    start, doubts = find_header(head, options)
    names = head[start] if options.header else [""] * len(head[start])
    body = cells[start + options.header :]
    lines = skip + start + options.header + 1 + np.arange(len(body))
    return Grid(names, [_column(column) for column in body.T], lines, notes=notes + doubts)


def _cells(book: pd.ExcelFile, sheet: str, rows: int | None = None) -> np.ndarray:
    frame = pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False, nrows=rows)
    return frame.to_numpy()


def _choose_sheet(book: pd.ExcelFile, wanted: str | None) -> tuple[str, list[str]]:
    """The sheet asked for, or else the first that holds a table and not just a few notes."""
    names = book.sheet_names
    if wanted is not None and wanted not in names:
        raise FuncformError(f"it has no sheet named {wanted!r}. {did_you_mean(wanted, names)}")
    if wanted is not None or len(names) == 1:
        return wanted or names[0], []
    filled = {name: (_cells(book, name, HEAD_LINES) != "").sum(axis=1) for name in names}
    tables = [name for name in names if (filled[name] > 1).sum() > 1]
    chosen, *others = tables or [name for name in names if filled[name].any()] or names
    note = f"sheet {chosen!r} was read. For {listing(map(repr, others), last='or')}, pass sheet=."
    return chosen, [note] if others else []


def _column(cells: np.ndarray) -> Cells:
    """Numbers, dates and durations keep the type that the sheet gave them. The rest is text."""
    values = cells.astype(object)
    values[values == ""] = None
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int, float}:
        numbers = pa.chunked_array([pa.array(values.astype(float), from_pandas=True)])
        whole = kinds == {int} and max(abs(value) for value in values if value is not None) < 2**53
        return numbers.cast(pa.int64()) if whole else numbers
    if kinds in ({datetime.datetime}, {datetime.timedelta}):
        return pa.chunked_array([pa.array(values)])
    texts = [None if value is None else _as_text(value) for value in values]
    return pa.chunked_array([texts], NO_TEXT.type)


def _as_text(cell: object) -> str:
    text = str(cell)
    if isinstance(cell, datetime.datetime):
        return text.removesuffix(" 00:00:00")
    # A stored 1.234 is no thousand, whatever the text around it uses as its decimal mark.
    return f"{text}0" if isinstance(cell, float) and re.search(r"\.\d{3}$", text) else text
