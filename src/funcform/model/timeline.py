"""The order of a fit's rows in time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcform.data.aliases import Floats, Ints
from funcform.data.columns import as_numbers, column_kind
from funcform.data.names import is_named_as_time, name_words
from funcform.data.tables import describe_rows
from funcform.errors import FuncformError
from funcform.model.coded_rows import CodedRows

_GLANCE = 300


@dataclass(frozen=True, eq=False)
class Timeline:
    """A time for each row used, no two alike."""

    column: str | None
    """None for the table's index."""
    times: Floats
    order: Ints

    @property
    def name(self) -> str:
        return "the index" if self.column is None else self.column


def timeline_of(coded: CodedRows, name: str | None) -> Timeline | None:
    """The order that the user's column gives or, with none named, the table's own time."""
    if name is None:
        return find_timeline(coded)
    column = coded.column(name)
    times = read_times(column)
    if times is None:
        raise FuncformError(
            f"{name} cannot order the rows: it holds neither dates nor numbers. "
            "Convert it with pandas.to_datetime."
        )
    if (missing := ~np.isfinite(times)).any():
        raise FuncformError(
            f"the time {name} is missing in {describe_rows(missing, column.index)}. "
            "Fill those in, or filter the rows before fitting."
        )
    if (found := _timeline(name, times)) is None:
        raise FuncformError(
            f"HAC errors need one row at each time, but {name} repeats in "
            f"{describe_rows(pd.Index(times).duplicated(), column.index)}. Name a finer time or, "
            "for several series, give the column that tells them apart as cluster=."
        )
    return found


def find_timeline(coded: CodedRows) -> Timeline | None:
    """Dates, or numbers named for time, with one row at each value. A predictor comes first."""
    for name, column in time_columns(coded):
        # The first rows give away most columns with repeats, before all are read.
        if len(column) > _GLANCE and not _could_be_times(
            column.iloc[:_GLANCE][coded.used[:_GLANCE]]
        ):
            continue
        times = read_times(column if coded.n == len(column) else column[coded.used])
        found = None if times is None else _timeline(name, times)
        if found and (column_kind(column) != "numeric" or _is_a_clock(found)):
            return found
    return None


def time_columns(coded: CodedRows) -> Iterator[tuple[str | None, pd.Series]]:
    """Those that hold dates or are named for time, on all the table's rows. None is its index."""
    table, formula = coded.spec.table, coded.formula
    kinds = dict(zip(table.columns.tolist(), table.dtypes.tolist(), strict=True))
    for name in dict.fromkeys([*formula.predictors, *kinds]):
        is_dated = kinds[name].kind == "M" or isinstance(kinds[name], pd.PeriodDtype)
        is_wanted = (is_dated or _is_named_as_clock(name)) and name not in formula.response.columns
        if is_wanted and isinstance(column := table[name], pd.Series):
            yield name, column
    index = table.index
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex) or _is_named_as_clock(index.name):
        yield None, index.to_series()


def _is_named_as_clock(name: object) -> bool:
    """An age is a time, but rows of neighbouring ages are seldom a series."""
    return is_named_as_time(name) and not {"age", "ages"} & set(name_words(name))


def read_times(column: pd.Series) -> Floats | None:
    """None for a factor, unless its levels are dates."""
    if column_kind(column) != "factor":
        return as_numbers(column)
    for part in column.iloc[:1], column:
        dates = pd.to_datetime(part.astype("str"), format="ISO8601", errors="coerce", utc=True)
        if (dates.isna() & part.notna()).any():
            return None
    return as_numbers(dates)


def _could_be_times(head: pd.Series) -> bool:
    times = read_times(head)
    return times is not None and len(np.unique(times)) == len(times)


def _timeline(name: str | None, times: Floats) -> Timeline | None:
    if not np.isfinite(times).all():
        return None
    if (times[1:] > times[:-1]).all():
        return Timeline(name, times, np.arange(len(times)))
    order = np.argsort(times)
    return Timeline(name, times, order) if np.diff(times[order]).all() else None


def _is_a_clock(timeline: Timeline) -> bool:
    """Whether numbers are in order or mostly evenly spaced, which durations are not."""
    steps = np.diff(timeline.order)
    if (steps == 1).all() or (steps == -1).all():
        return True
    gaps = np.diff(timeline.times[timeline.order])
    return bool(np.mean(np.abs(gaps / np.median(gaps) - 1) < 0.15) > 0.5)
