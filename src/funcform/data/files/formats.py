"""Open a file in the format that the ending of its name gives."""

import bz2
import gzip
import io
import lzma
import os
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from funcform.data.files.delimited import read_delimited
from funcform.data.files.grid import Grid
from funcform.data.files.options import Options
from funcform.data.files.workbook import read_workbook
from funcform.errors import FuncformError
from funcform.text import listing

MOST_BYTES = 2_000_000_000
MOST_PARQUET_CELLS = 1_000_000_000

_TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat", ".data")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_TYPED = {".dta": pd.read_stata, ".feather": pd.read_feather}
_PACKED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
SUFFIXES = (*_TEXT, *_WORKBOOKS, *_PARQUET, *_TYPED, *_PACKED, ".zip")
_OTHERS = {"SPSS": ".sav .zsav .por", "SAS": ".sas7bdat .xpt", "R": ".rds .rda .rdata"}
_DAMAGE = (
    *(CalamineError, pa.ArrowException, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(struct.error, EOFError, OSError, RuntimeError, ValueError),
)


def open_table(source: Any, name: str, options: Options) -> Grid | pd.DataFrame:
    """The file's cells or, where it stores its own types, its table."""
    if isinstance(source, str) and "://" in source:
        raise FuncformError("it is a URL. Download the file, and pass its path.")
    if isinstance(source, str | os.PathLike):
        path = Path(os.path.expanduser(source))
        try:
            if path.is_dir():
                if not any(part.suffix in _PARQUET for part in path.rglob("*")):
                    raise FuncformError("it is a folder with no Parquet files. Name one file.")
                with _refusing_damage(".parquet"):
                    return _read_parquet(path)
            with path.open("rb") as file:
                return open_table(file, name, options)
        except OSError as error:
            raise FuncformError(f"{error.strerror}: {str(path.absolute())!r}.") from None
    if not hasattr(source, "read") or isinstance(source, io.TextIOBase):
        raise FuncformError(f"pass a path or a binary file, not a {type(source).__name__}.")
    if source.seekable():
        _require_size(source.seek(0, os.SEEK_END))
        source.seek(0)
    return _open(source.read(), name, options)


def _open(data: bytes, name: str, options: Options) -> Grid | pd.DataFrame:
    data, name = unpacked(data, name)
    if not data:
        raise FuncformError("it is empty.")
    with _refusing_damage(suffix := Path(name).suffix.lower()):
        if suffix in _PARQUET:
            return _read_parquet(pa.BufferReader(data))
        if suffix in _TYPED:
            return _TYPED[suffix](io.BytesIO(data))
        if suffix in _WORKBOOKS:
            if zipfile.is_zipfile(file := io.BytesIO(data)):
                _require_size(sum(m.file_size for m in zipfile.ZipFile(file).filelist), " unpacked")
            return read_workbook(data, options, has_merges=suffix != ".ods")
    if other := next((kind for kind, ends in _OTHERS.items() if suffix in ends.split()), None):
        raise FuncformError(f"{other} files are not read. Save the table as CSV or Parquet.")
    if suffix and suffix not in _TEXT and options.sep is None:
        advice = "Save it as CSV." if b"\0" in data[:1000] else "If it is a text table, pass sep=."
        raise FuncformError(f"its name must end in {listing(SUFFIXES, 20, 'or')}. {advice}")
    return read_delimited(data, options)


def _require_size(size: int, state: str = "") -> None:
    if size > MOST_BYTES:
        raise FuncformError(
            f"it is too large{state}, and the limit is {MOST_BYTES / 1e9:g} GB. "
            "Save only the columns that you need, or load it with pandas or Polars."
        )


@contextmanager
def _refusing_damage(suffix: str) -> Iterator[None]:
    try:
        yield
    except FuncformError:
        raise
    except _DAMAGE as error:
        raise FuncformError(
            f"it is damaged, locked or not a {suffix} file ({' '.join(str(error).split())}). "
            "Save it again, or correct the ending of its name."
        ) from None


def unpacked(data: bytes, name: str) -> tuple[bytes, str]:
    """The one table in a compressed file, and its name. Any other file is returned as it is."""
    suffix = Path(name).suffix.lower()
    if not data or suffix not in (*_PACKED, ".zip"):
        return data, name
    with _refusing_damage(suffix):
        if suffix in _PACKED:
            file, name = _PACKED[suffix](io.BytesIO(data)), Path(name).stem
        else:
            archive = zipfile.ZipFile(io.BytesIO(data))
            file = archive.open(name := _only_table(archive.namelist()))
        with file:
            data = file.read(MOST_BYTES + 1)
    _require_size(len(data), " unpacked")
    return data, name


def _only_table(names: list[str]) -> str:
    names = [name for name in names if name[-1] != "/" and Path(name).name[0] != "."]
    names = [name for name in names if name.lower().endswith(SUFFIXES)] or names
    names = [name for name in names if not name.lower().endswith(".txt")] or names  # A read-me.
    if len(names) != 1:
        held = listing(map(repr, names)) or "nothing"
        raise FuncformError(f"it holds {held}. Unpack it, and read one table.")
    return names[0]


def _read_parquet(source: Path | pa.BufferReader) -> pd.DataFrame:
    import pyarrow.parquet  # Slow to import, and most files are not Parquet.

    parts = pyarrow.parquet.ParquetDataset(source)
    cells = sum(part.metadata.num_rows * part.metadata.num_columns for part in parts.fragments)
    if cells > MOST_PARQUET_CELLS:
        raise FuncformError(
            f"it has {cells:,} cells, and the limit is {MOST_PARQUET_CELLS:,}. "
            "Load the columns that you need with pandas.read_parquet."
        )
    if not cells:
        raise FuncformError("it has no rows. Check the export that made it.")
    frame = pd.read_parquet(source)
    # A named index is data, and formulas see only columns.
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame
