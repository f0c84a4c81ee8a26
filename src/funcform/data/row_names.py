"""Name some of a table's rows in a sentence."""

import pandas as pd

from funcform.data.aliases import Ints
from funcform.data.columns import level_name
from funcform.text import listing

_MOST_NAMED, _MOST_SEARCHED = 5, 5_000


def name_rows(table: pd.DataFrame, positions: Ints) -> str:
    """By their labels and, where those are only numbers, by a first column that names every row.

    >>> name_rows(pd.DataFrame({"pet": ["cat", "dog"]}), [1]), name_rows(pd.DataFrame([5, 7]), [0])
    ('dog in row 1', 'labelled 0')
    """
    shown, first = positions[:_MOST_NAMED], table.iloc[:_MOST_SEARCHED, 0]
    names = [level_name(label) for label in table.index[shown].tolist()]
    if table.index.dtype.kind in "iu":
        if pd.api.types.is_string_dtype(first) and first.is_unique:
            pairs = zip(table.iloc[shown, 0], names, strict=True)
            names = [f"{name} in row {label}" for name, label in pairs]
        else:
            names[0] = f"labelled {names[0]}"
    more = len(positions) - len(shown)
    return listing([*names, f"{more:,} more"] if more else names)
