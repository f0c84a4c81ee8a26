"""A file that was uploaded, before it is opened: its first rows under any reading options."""

import io
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from html import escape

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from funcform.data.columns import column_kind, level_name
from funcform.data.files.formats import unpacked
from funcform.data.uploads import save_upload, upload_limit_mb
from funcform.display import html_table
from funcform.errors import FuncformError
from funcform.session.code import call
from funcform.session.sources import FileSource, ReadingOptions

_ROWS, _COLUMNS, _CHARACTERS = 10, 30, 200


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    content: bytes

    def __post_init__(self) -> None:
        if len(self.content) > upload_limit_mb() * 10**6:
            raise FuncformError(
                f"{self.name} is over {upload_limit_mb()} MB. "
                f"Use ff.explore({call('ff.read_table', self.name)})."
            )

    def read(self, options: ReadingOptions) -> pd.DataFrame:
        file = io.BytesIO(self.content)
        file.name = self.name
        return options.read(file)

    def save(self, options: ReadingOptions) -> FileSource:
        return FileSource(str(save_upload(self.name, self.content)), options)

    @cached_property
    def sheets(self) -> list[str]:
        return [] if self._workbook is None else self._workbook.sheet_names

    def as_it_stands(self, options: ReadingOptions) -> str:
        """HTML of its first lines, numbered, for when they cannot be read as a table."""
        if self._workbook is not None:
            with suppress(CalamineError, IndexError):
                sheet = self._workbook.get_sheet_by_name(
                    options.sheet or self.sheets[0], load_merged_cells=False
                )
                rows = sheet.to_python(skip_empty_area=False, nrows=_ROWS)
                cells = [
                    [str(n), *map(level_name, row[:_COLUMNS])] for n, row in enumerate(rows, 1)
                ]
                return html_table([], cells, n_left=0)
        text = self._unpacked[:50_000].decode(options.encoding or "utf-8", "replace")
        is_text = text.count("\ufffd") < len(text) / 4
        lines = text.replace("\0", "").splitlines()[:_ROWS] if is_text else []
        shown = "\n".join(f"{n:>2}  {line[:_CHARACTERS]}" for n, line in enumerate(lines, 1))
        return shown and f"<pre>{escape(shown)}</pre>"

    @cached_property
    def _unpacked(self) -> bytes:
        try:
            return unpacked(self.content, self.name)[0]
        except FuncformError:
            return b""

    @cached_property
    def _workbook(self) -> CalamineWorkbook | None:
        with suppress(CalamineError):
            return CalamineWorkbook.from_filelike(io.BytesIO(self._unpacked))
        return None


def first_rows(table: pd.DataFrame) -> str:
    """HTML of the first rows as they were read, under each column's kind."""
    head = table.iloc[:_ROWS, :_COLUMNS]
    columns = [
        [column_kind(table.iloc[:, place]), *map(_cell, head.iloc[:, place])]
        for place in range(head.shape[1])
    ]
    return html_table(list(map(str, head.columns)), zip(*columns, strict=True), n_left=0)


def _cell(value: object) -> str:
    return "" if pd.isna(value) is True else level_name(value)[:40]
