"""Read a table from a text file, a workbook, or a format that stores its own types."""

import os
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from funcform.data.files.formats import SUFFIXES, open_table
from funcform.data.files.grid import Cells, Grid
from funcform.data.files.numerals import find_decimal
from funcform.data.files.options import Options
from funcform.data.files.rows import tidy
from funcform.data.files.values import read_column
from funcform.errors import FuncformError, FuncformWarning, did_you_mean

__all__ = ["SUFFIXES", "read_table"]

_CELLS_WORTH_THREADS = 200_000


def read_table(
    path: str | os.PathLike[str] | IO[bytes],
    *,
    encoding: str = "utf-8",
    sep: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    sheet: str | None = None,
    skip: int | None = None,
    header: bool = True,
    missing: str | Iterable[Any] = (),
    text: str | Iterable[str] = (),
    all_rows: bool = False,
) -> pd.DataFrame:
    """Read a file of up to 2 GB, given as a path or as a binary file object with a `name`.

    The layout, and how numbers and dates are written, are taken from the file. Where it reads in
    two ways, the error or warning names the option that settles it:

    - `encoding`, `sep`, `decimal`: a text file's encoding, separator and decimal mark.
    - `dayfirst`: whether 01/02/2024 is in February.
    - `sheet`: the name of a workbook's sheet.
    - `skip`: the number of lines above the header. `header=False` says that there is none.
    - `missing`: more words or numbers that mean "no value".
    - `text`: columns to keep as they are typed.
    - `all_rows`: keep the rows that look like totals, descriptions, footnotes or another table.

    >>> import io
    >>> file = io.BytesIO(b"Prices\\n\\nzip;price\\n01067;1.234,5\\n80331;99")
    >>> read_table(file).to_dict("list")
    {'zip': ['01067', '80331'], 'price': [1234.5, 99.0]}
    """
    missing, text = _words(missing), _words(text)
    options = Options(
        encoding, sep, decimal, dayfirst, sheet, skip, header, missing, text, all_rows
    )
    is_path = isinstance(path, str | os.PathLike)
    name = Path(str(path if is_path else getattr(path, "name", "the file"))).name
    try:
        table = open_table(path, name, options)
        frame, notes = _typed(table, options) if isinstance(table, Grid) else (table, [])
    except FuncformError as error:
        raise FuncformError(f"cannot read {name!r}: {error}") from None
    for note in notes:
        warnings.warn(f"in {name!r}, {note}", FuncformWarning, stacklevel=2)
    frame.attrs["source"] = {"file": name, "notes": notes}
    return frame


def _words(given: Any) -> tuple[str, ...]:
    return tuple(map(str, given if pd.api.types.is_list_like(given) else [given]))


def _typed(grid: Grid, options: Options) -> tuple[pd.DataFrame, list[str]]:
    options = replace(options, decimal=options.decimal or find_decimal(grid.columns, grid.sep))
    grid = tidy(grid, options)
    if unknown := [name for name in options.text if name not in grid.names]:
        raise FuncformError(
            f"no column named {unknown[0]!r}. {did_you_mean(unknown[0], grid.names)}"
        )

    def read(name: str, cells: Cells) -> tuple[Any, list[str]]:
        values, notes = read_column(name, cells, grid, options)
        if pa.types.is_boolean(values.type) and values.null_count:
            return pd.BooleanDtype().__from_arrow__(values), notes
        if pa.types.is_primitive(values.type) and not getattr(values.type, "tz", None):
            return np.require(values.to_numpy(), requirements="W"), notes
        return values.to_pandas().array.copy(), notes  # Arrow's own memory is read-only.

    # Arrow works outside the interpreter's lock, so columns convert side by side.
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        large = len(grid.lines) * len(grid.names) > _CELLS_WORTH_THREADS
        results = list((pool.map if large else map)(read, grid.names, grid.columns))
    columns = {name: values for name, (values, _) in zip(grid.names, results, strict=True)}
    notes = [note for _, notes in results for note in notes]
    return pd.DataFrame(columns, copy=False), grid.notes + notes
