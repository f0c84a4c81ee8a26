"""Tell whether a table is the one that some generated code was written for."""

import hashlib
from collections.abc import Sequence

import pandas as pd

from funcform.data.aliases import Table
from funcform.data.tables import as_frame, get_column
from funcform.errors import FuncformError
from funcform.text import counted, listing


def checksum(frame: pd.DataFrame, columns: Sequence[str]) -> str:
    """A short digest of the rows' labels and of some columns' values, in order."""
    digest = hashlib.blake2b(digest_size=4)
    for values in (frame.index, *(get_column(frame, name) for name in columns)):
        digest.update(pd.util.hash_pandas_object(values, index=False).to_numpy().tobytes())
    return digest.hexdigest()


def same_table(data: Table, columns: Sequence[str], n_rows: int, digest: str) -> pd.DataFrame:
    """A copy of `data`, if it is the table that an explorer's code was written for.

    An explorer writes this call when its table has no name in the notebook.
    """
    frame = as_frame(data)
    if len(frame) != n_rows:
        difference = f"it has {counted(len(frame), 'row')}, not {n_rows:,}"
    elif missing := [name for name in columns if name not in frame.columns]:
        difference = f"it has no {listing(missing, last='or')}"
    elif checksum(frame, columns) != digest:
        difference = (
            f"its rows differ in their order, their labels or {listing(columns, last='or')}"
        )
    else:
        return frame.copy()
    raise FuncformError(
        f"df is not the table that the explorer showed: {difference}. Put that table in place of "
        "df. To use another on purpose, write data = ff.as_frame(df)."
    )
