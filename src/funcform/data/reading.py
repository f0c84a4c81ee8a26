"""Read a table from a CSV, TSV, Excel or Parquet file."""

import io
import os
import warnings
import zipfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from funcform.data.files.delimited import read_delimited
from funcform.data.files.grid import Cells, Grid
from funcform.data.files.layout import tidy
from funcform.data.files.numerals import find_decimal
from funcform.data.files.options import Options
from funcform.data.files.values import read_column
from funcform.data.files.workbook import read_workbook
from funcform.errors import FuncformError, FuncformWarning, did_you_mean
from funcform.text import listing

_TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat", ".data")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
SUFFIXES = _TEXT + _WORKBOOKS + _PARQUET

MOST_BYTES = 2_000_000_000
MOST_PARQUET_CELLS = 1_000_000_000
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
) -> pd.DataFrame:
    """Read a file of up to 2 GB, given as a path or as a binary file object with a `name`.

    The layout, and how numbers and dates are written, are taken from the file. Where it reads in
    two ways, the error or warning names the option that settles it:

    - `encoding`, `sep`, `decimal`: a text file's encoding, separator and decimal mark.
    - `dayfirst`: whether 01/02/2024 is in February.
    - `sheet`: the name of a workbook's sheet.
    - `skip`: the number of lines above the header. `header=False` says that there is none.
    - `missing`: more words that mean "no value".
    - `text`: columns to keep as they are typed.

    >>> file = io.BytesIO(b"Prices\\n\\nzip;price\\n01067;1.234,5\\n80331;99")
    >>> read_table(file).to_dict("list")
    {'zip': ['01067', '80331'], 'price': [1234.5, 99.0]}
    """
    options = Options(
        encoding, sep, decimal, dayfirst, sheet, skip, header, _words(missing), _words(text)
    )
    is_path = isinstance(path, str | os.PathLike)
    name = Path(str(path if is_path else getattr(path, "name", "the file"))).name
    try:
        frame, notes = _read(_load(path), Path(name).suffix.lower(), options)
    except FuncformError as error:
        raise FuncformError(f"cannot read {name!r}: {error}") from None
    for note in notes:
        warnings.warn(f"in {name!r}, {note}", FuncformWarning, stacklevel=2)
    return frame


def _words(given: Any) -> tuple[str, ...]:
    return tuple(map(str, given if pd.api.types.is_list_like(given) else [given]))


def _load(source: Any) -> bytes:
    if isinstance(source, str) and "://" in source:
        raise FuncformError("it is a URL. Download the file, and pass its path.")
    if isinstance(source, str | os.PathLike):
        path = Path(os.path.expanduser(source))
        try:
            with path.open("rb") as file:
                return _load(file)
        except OSError as error:
            raise FuncformError(f"{error.strerror}: {str(path.absolute())!r}.") from None
    if not hasattr(source, "read") or isinstance(source, io.TextIOBase):
        raise FuncformError(f"pass a path or a binary file, not a {type(source).__name__}.")
    if source.seekable():
        _require_size(source.seek(0, os.SEEK_END))
        source.seek(0)
    return source.read()


def _require_size(size: int, state: str = "") -> None:
    if size > MOST_BYTES:
        raise FuncformError(
            f"it takes {size / 1e9:.1f} GB{state}, and the limit is {MOST_BYTES / 1e9:g} GB. "
            "Save only the columns that you need, or load it with pandas or Polars."
        )


def _read(data: bytes, suffix: str, options: Options) -> tuple[pd.DataFrame, list[str]]:
    if not data:
        raise FuncformError("it is empty.")
    try:
        if suffix in _PARQUET:
            return _read_parquet(data), []
        if suffix in _WORKBOOKS:
            _require_size(_unpacked_size(data), " unpacked")
            return _as_frame(read_workbook(data, options), options)
    except (CalamineError, zipfile.BadZipFile, pa.ArrowException, OSError) as error:
        raise FuncformError(
            f"it is damaged, locked or not a {suffix} file ({' '.join(str(error).split())}). "
            "Save it again, or correct the ending of its name."
        ) from None
    if suffix and suffix not in _TEXT and options.sep is None:
        raise FuncformError(
            f"its name must end in {listing(SUFFIXES, most=20, last='or')}. "
            "If it is a text table all the same, pass sep=."
        )
    return _as_frame(read_delimited(data, options), options)


def _unpacked_size(data: bytes) -> int:
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return len(data)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return sum(member.file_size for member in archive.infolist())


def _read_parquet(data: bytes) -> pd.DataFrame:
    import pyarrow.parquet  # Slow to import, and most files are not Parquet.

    shape = pyarrow.parquet.read_metadata(pa.BufferReader(data))
    if (cells := shape.num_rows * shape.num_columns) > MOST_PARQUET_CELLS:
        raise FuncformError(
            f"it has {cells:,} cells, and the limit is {MOST_PARQUET_CELLS:,}. "
            "Load the columns that you need with pandas.read_parquet."
        )
    if not cells:
        raise FuncformError("it has no rows. Check the export that made it.")
    frame = pd.read_parquet(pa.BufferReader(data))
    # A named index is data, and formulas see only columns.
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def _as_frame(grid: Grid, options: Options) -> tuple[pd.DataFrame, list[str]]:
    grid = tidy(grid)
    if unknown := [name for name in options.text if name not in grid.names]:
        raise FuncformError(
            f"no column named {unknown[0]!r}. {did_you_mean(unknown[0], grid.names)}"
        )
    options = replace(options, decimal=options.decimal or find_decimal(grid.columns, grid.sep))

    def read(name: str, cells: Cells) -> tuple[Any, list[str]]:
        values, notes = read_column(name, cells, grid.lines, grid.sep, options)
        if pa.types.is_boolean(values.type) and values.null_count:
            return pd.BooleanDtype().__from_arrow__(values), notes
        return values.to_pandas().copy(), notes  # Arrow's own memory is read-only.

    # Arrow works outside the interpreter's lock, so columns convert side by side.
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        large = len(grid.lines) * len(grid.names) > _CELLS_WORTH_THREADS
        results = list((pool.map if large else map)(read, grid.names, grid.columns))
    columns = {name: values for name, (values, _) in zip(grid.names, results, strict=True)}
    notes = [note for _, notes in results for note in notes]
    return pd.DataFrame(columns, copy=False), grid.notes + notes
