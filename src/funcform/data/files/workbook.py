"""Take the cells of one sheet from an Excel or OpenDocument workbook."""

import datetime
import io
import re
from statistics import median
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from funcform.data.files.grid import NO_TEXT, Cells, Grid
from funcform.data.files.header import HEAD_LINES, find_header
from funcform.data.files.options import Options
from funcform.errors import FuncformError, did_you_mean
from funcform.text import listing


def read_workbook(data: bytes, options: Options, has_merges: bool) -> Grid:
    """The cells of the chosen sheet, from its header down."""
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if (wanted := options.sheet) is not None and wanted not in book.sheet_names:
            advice = did_you_mean(wanted, book.sheet_names)
            raise FuncformError(f"it has no sheet named {wanted!r}. {advice}")
        names = [wanted] if wanted else names or book.sheet_names
        sheets = [book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in names]
    sheet, *others = [s for s in sheets if _is_table(s)] or [max(sheets, key=lambda s: s.height)]
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else []:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    skip = options.skip or 0
    head = [[_as_text(cell).strip() for cell in row] for row in rows[skip : skip + HEAD_LINES]]
    start, notes = find_header(dict(enumerate(head, start=skip + 1)), options)
    names = head[start - skip - 1] if options.header else [""] * len(head[0])
    first = start + options.header
    columns = [_column(cells) for cells in zip(*rows[first - 1 :], strict=True)]
    if others:
        choices = listing((repr(other.name) for other in others), last="or")
        notes.insert(0, f"sheet {sheet.name!r} was read. For {choices}, pass sheet=.")
    return Grid(names, columns, np.arange(first, len(rows) + 1), notes=notes)


def _is_table(sheet: CalamineSheet) -> bool:
    """Whether a sheet holds more than a few notes."""
    return sum(len(row) - row.count("") > 1 for row in sheet.to_python(nrows=HEAD_LINES)) > 1


def _column(cells: tuple[Any, ...]) -> Cells:
    """A column of stored numbers keeps them. Any other is read as a text file's would be."""
    stored = [cell for cell in cells if type(cell) in (int, float)]
    if len(stored) + cells.count("") == len(cells):
        whole = stored and all(cell % 1 == 0 and abs(cell) < 2**53 for cell in stored)
        numbers = pa.chunked_array([[None if cell == "" else cell for cell in cells]], pa.float64())
        return numbers.cast(pa.int64()) if whole else numbers
    # A sheet stores 12% as 0.12, so a typed 7% beside such fractions is 0.07.
    if stored and median(map(abs, stored)) < 2:
        cells = tuple(_as_fraction(cell) if isinstance(cell, str) else cell for cell in cells)
    return pa.chunked_array([[_as_text(cell) or None for cell in cells]], NO_TEXT.type)


def _as_fraction(text: str) -> float | str:
    percent = re.fullmatch(r"\s*([-+]?\d*[.,]?\d+)\s*%\s*", text.replace("−", "-"))
    return float(f"{percent[1].replace(',', '.')}e-2") if percent else text


def _as_text(cell: object) -> str:
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        return (
            f"{'-' if cell.days < 0 else ''}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09f}"
        )
    if isinstance(cell, float):
        # A stored 1.234 is no thousand, whatever the text around it uses as its decimal mark.
        return re.sub(r"\.\d{3}$", r"\g<0>0", str(cell).removesuffix(".0"))
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime.date) else str(cell)
