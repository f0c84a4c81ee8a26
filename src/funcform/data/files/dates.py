"""Read dates in their common spellings, with or without a time of day."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from funcform.data.files.grid import AmbiguousCell, Cells, cast_all, first, matches, some

_ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)? ?(Z|[-+]\d\d(:?\d\d)?)?)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
    r"|\d\d?[-/. ]+[A-Za-z]{3,9}[-/., ]+\d\d(?:\d\d)?|[A-Za-z]{3,9}[-. ]+\d\d?[-, ]+\d{4}"
)
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
_SPELLED = rf"(?P<day>{_DAY})(?:[T, ]+(?P<clock>{_CLOCK}))?"
DATE_LIKE = f"{_ISO}|{_SPELLED}"
_CLEAR_FORMATS = ["%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"]
_CLOCK_FORMATS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M%p", "%I:%M:%S%p"]


def to_dates(text: Cells, dayfirst: bool | None) -> Cells:
    """The date in each cell, or null. Times that carry an offset are given in UTC."""
    for zone in (None, "UTC"):
        if (dates := cast_all(text, pa.timestamp("us", zone))) is not None:
            return dates
    distinct = pa.chunked_array([text.unique().drop_null()])
    positions = pc.index_in(text, distinct.chunk(0))
    try:
        dates = pc.coalesce(_iso(distinct), _spelled(distinct, dayfirst))
    except AmbiguousCell as cell:
        raise AmbiguousCell(first(pc.equal(positions, cell.position)), cell.problem) from None
    zoned = some(pc.match_substring_regex(distinct, r":\d\d(\.\d+)? ?(Z|[-+]\d\d)"))
    return dates.take(positions).cast(pa.timestamp("us", "UTC" if zoned else None))


def _iso(text: Cells) -> Cells:
    candidates = text.to_pandas().where(matches(text, _ISO).to_numpy())
    dates = pd.to_datetime(candidates, format="ISO8601", errors="coerce", utc=True)
    return _as_cells(dates.dt.tz_localize(None))


def _spelled(text: Cells, dayfirst: bool | None) -> Cells:
    parts = pc.extract_regex(text, f"^{_SPELLED}$")
    day, clock = pc.struct_field(parts, "day"), pc.struct_field(parts, "clock")
    if dayfirst is None and not some(pc.match_substring_regex(day, "[-/]")):
        dayfirst = True  # Nobody who writes 01.02.2024 puts the month first.
    day = pc.replace_substring_regex(day, "[-/., ]+", " ")
    days = pc.coalesce(_parse(day, _CLEAR_FORMATS), _in_numbers(day, dayfirst))
    clock = pc.replace_substring_regex(pc.replace_substring(clock, " ", ""), "^$", "0:00")
    midnight = _parse(pa.chunked_array([["0:00"]]), _CLOCK_FORMATS[:1])[0]
    return pc.add(days, pc.subtract(_parse(clock, _CLOCK_FORMATS), midnight))


def _in_numbers(day: Cells, dayfirst: bool | None) -> Cells:
    """Dates such as 01 02 2024, in the one order that fits the column."""
    by_day, by_month = (_parse(day, [f"{o} %Y", f"{o} %y"]) for o in ("%d %m", "%m %d"))
    if dayfirst is None:
        dayfirst = some(pc.and_(by_day.is_valid(), by_month.is_null()))
        monthfirst = some(pc.and_(by_month.is_valid(), by_day.is_null()))
        differs = pc.not_equal(by_day, by_month)
        if dayfirst == monthfirst and some(differs):
            at = first(differs)
            raise AmbiguousCell(
                at,
                f"could be {by_day[at].as_py():%d %B} or {by_month[at].as_py():%d %B}. "
                "Pass dayfirst=True for the first, or dayfirst=False for the second.",
            )
    return by_day if dayfirst else by_month


def _parse(text: Cells, formats: list[str]) -> Cells:
    """Each cell in the first format that fits. Arrow's own parser would accept 31 February."""
    distinct = text.unique()
    left = distinct.to_pandas()
    found = []
    for form in formats:
        dates = pd.to_datetime(left, format=form, errors="coerce")
        found.append(_as_cells(dates))
        left = left.where(dates.isna())
    return pc.coalesce(*found).take(pc.index_in(text, distinct))


def _as_cells(dates: pd.Series) -> Cells:
    return pa.chunked_array([pa.array(dates.dt.as_unit("us"))])
