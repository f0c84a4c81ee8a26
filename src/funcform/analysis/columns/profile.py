"""Describe a table's columns, and say which cannot serve as predictors."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcform.analysis.columns.duplicates import near_duplicates
from funcform.analysis.columns.screening import screen
from funcform.data.aliases import Ints, Progress, Table
from funcform.data.columns import MAX_LEVELS, Kind, as_numbers, column_kind
from funcform.data.names import is_named_as_label
from funcform.data.tables import as_frame, get_column

MOST_BINS = 16
# Fewer distinct whole numbers than this are as likely doses or codes as row numbers.
_FEWEST_IDS = 30


@dataclass(frozen=True)
class ColumnProfile:
    """One column at a glance."""

    name: str
    kind: Kind
    missing_share: float
    n_distinct: int
    counts: tuple[int, ...]
    """Rows in each of a few equal bins or, for a factor, in each of its commonest levels."""
    flag: str
    """Why to leave the column out, such as "identifier" or "near-duplicate of carat"; or ""."""


def profile_columns(
    frame: Table, names: Sequence[str] | None = None, progress: Progress | None = None
) -> tuple[ColumnProfile, ...]:
    """Profile every column, or only `names`. Near-duplicates are sought in the whole table.

    >>> from funcform import datasets
    >>> {p.name: p.flag for p in profile_columns(datasets.diamonds(), ["price", "x"])}
    {'price': '', 'x': 'near-duplicate of carat'}
    """
    table = as_frame(frame)
    repeats = {
        name: f"near-duplicate of {first}"
        for first, *rest in near_duplicates(table, table.columns.tolist())
        for name in rest
    }
    names = table.columns.tolist() if names is None else names
    profiles = []
    for done, name in enumerate(names, start=1):
        column = get_column(table, name)
        kind = column_kind(column)
        present, distinct, counts = (_count_levels if kind == "factor" else _count_bins)(column)
        missing = 1 - present / max(len(column), 1)
        flag = unusable_reason(column) or repeats.get(name, "")
        profiles.append(ColumnProfile(name, kind, missing, distinct, tuple(counts.tolist()), flag))
        if progress:
            progress(done / len(names))
    return tuple(profiles)


def unusable_reason(column: pd.Series) -> str:
    """Why the column cannot be a predictor, such as "constant" or "identifier"; or "".

    >>> rows = pd.Series(range(1, 51), name="id")
    >>> [unusable_reason(c) for c in (rows, rows.rename("dose"), rows / 7, rows * 0)]
    ['identifier', '', '', 'constant']
    """
    if column_kind(column) == "factor":
        return _factor_reason(column)
    numbers = as_numbers(column)
    low = float(np.fmin.reduce(numbers, initial=np.inf))
    high = float(np.fmax.reduce(numbers, initial=-np.inf))
    if low > high:
        return "empty"
    if np.isinf([low, high]).any():
        return "infinite"
    if low == high:
        return "constant"
    return "identifier" if _numbers_rows(column) else ""


def _factor_reason(column: pd.Series) -> str:
    if column.dtype.kind == "c" or (
        column.dtype.type in (list, dict, np.object_) and _holds_containers(column)
    ):
        return "not plain values"
    # A column with very many levels shows it in a few rows, at a fraction of the cost.
    counts = _level_counts(screen(column))
    if len(counts) < 2 or MAX_LEVELS / 4 < len(counts) <= MAX_LEVELS:
        counts = _level_counts(column)
    n_levels, n_rows = len(counts), counts.sum()
    if n_levels < 2:
        return "constant" if n_levels else "empty"
    if n_levels > 0.9 * n_rows and (n_rows == column.count() or _is_mostly_distinct(column)):
        return "identifier"
    return "too many levels" if n_levels > min(MAX_LEVELS, max(n_rows / 2, 5)) else ""


def _holds_containers(column: pd.Series) -> bool:
    return not all(isinstance(value, Hashable) for value in screen(column, 500).tolist())


def _is_mostly_distinct(column: pd.Series) -> bool:
    counts = _level_counts(screen(column, 20 * MAX_LEVELS))
    return bool(len(counts) > 0.9 * counts.sum())


def _numbers_rows(column: pd.Series) -> bool:
    """Whether whole numbers label rows. Only the name can tell, since doses count up as well."""
    if not is_named_as_label(column.name) or column_kind(column) == "date":
        return False
    sample = as_numbers(screen(column))
    sample = sample[~np.isnan(sample)]
    return not (sample % 1).any() and len(np.unique(sample)) >= min(_FEWEST_IDS, len(sample))


def _level_counts(column: pd.Series) -> Ints:
    """The rows in each level that occurs, commonest first."""
    try:
        counts = column.value_counts().to_numpy(dtype=np.intp)
    except (TypeError, NotImplementedError):
        counts = column.dropna().map(str).value_counts().to_numpy(dtype=np.intp)
    return counts[counts > 0]


def _count_levels(column: pd.Series) -> tuple[int, int, Ints]:
    counts = _level_counts(column)
    return int(counts.sum()), len(counts), counts[:MOST_BINS]


def _count_bins(column: pd.Series) -> tuple[int, int, Ints]:
    ordered = np.sort(as_numbers(column))
    present = ordered[: np.searchsorted(ordered, np.nan)]
    distinct = int(np.count_nonzero(present[1:] != present[:-1])) + bool(len(present))
    finite = present[np.searchsorted(present, -np.inf, "right") : np.searchsorted(present, np.inf)]
    if not len(finite):
        return len(present), distinct, np.zeros(0, dtype=np.intp)
    edges = np.linspace(finite[0], finite[-1], min(distinct, MOST_BINS) + 1)
    return len(present), distinct, np.diff(np.searchsorted(finite, edges[:-1]), append=len(finite))
