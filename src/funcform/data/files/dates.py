"""Read dates, months and times of day in their common spellings."""

import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from funcform.data.files.grid import AmbiguousCell, Cells, cast_all, first, some

_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
    r"|\d\d?[-/. ]+[A-Za-z]{3,9}[-/., ]+\d\d(?:\d\d)?|[A-Za-z]{3,9}[-. ]+\d\d?[-, ]+\d{4}"
)
_HALF = "[ \u202f]?(?P<half>[AaPp])[.]?[Mm][.]?"
_CLOCK = rf"(?P<h>\d+):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d(?:\.\d+)?))?(?:{_HALF})?"
_ZONE = r" ?(?P<utc>Z|UTC|GMT)? ?(?:(?P<sign>[-+])(?P<zh>\d\d?):?(?P<zm>\d\d)?)?"
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
DATE = re.compile(rf"{_WEEKDAY}(?P<day>{_DAY})(?:[T, ]+{_CLOCK}{_ZONE}(?P<local>[A-Z]{{2,3}}T)?)?")
_YEAR = r"(?:1[6-9]|2[01])\d\d"
MONTH = re.compile(rf"{_YEAR}[-/M]\d\d|(?:\d\d/|[A-Za-z]{{3,9}}[- ]){_YEAR}")
# 12:30 alone may be minutes and seconds, a ratio or a verse.
TIME = re.compile(rf"-?\d+:\d\d(?::\d\d(?:\.\d+)?|(?::\d\d)?{_HALF})")
_CLEAR_FORMATS = ["%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"]


def to_dates(text: Cells, dayfirst: bool | None) -> Cells:
    """The date in each cell, or null. Times that carry an offset are given in UTC."""
    for zone in (None, "UTC"):
        if (dates := cast_all(text, pa.timestamp("us", zone))) is not None:
            return dates
    distinct = text.unique()
    positions = pc.index_in(text, distinct)
    parts = _parts(distinct, DATE.pattern)
    if dayfirst is None and not some(pc.match_substring_regex(parts["day"], r"^\d\d?[-/]")):
        dayfirst = True  # Nobody who writes 01.02.2024 puts the month first.
    day = pc.replace_substring_regex(parts["day"], "[-/., ]+", " ")
    try:
        days = pc.coalesce(_parse(day, _CLEAR_FORMATS), _in_numbers(day, dayfirst))
    except AmbiguousCell as cell:
        raise AmbiguousCell(first(pc.equal(positions, cell.position)), cell.problem) from None
    clock = _seconds(parts)
    clock[clock > 86_400] = float("nan")
    # A name such as IST stands for several offsets. Within one zone, the clock will do.
    if len({re.sub("[SD]?T$", "", name) for name in parts["local"].to_pylist() if name}) > 1:
        clock[:] = float("nan")
    offset = _sign(parts) * (3600 * _number(parts["zh"]) + 60 * _number(parts["zm"]))
    zoned = any(some(pc.not_equal(parts[name], "")) for name in ("utc", "sign"))
    dates = pc.add(days, _as_durations(clock - offset)).take(positions)
    return dates.cast(pa.timestamp("us", "UTC" if zoned else None))


def to_months(text: Cells) -> Cells:
    """The first day of each month. Seasons (2008-09, 2009-10) and weeks (2020-13) are all null."""
    pairs = [re.fullmatch(r"(\d{4})[-/](\d\d)", cell or "") for cell in text.unique().to_pylist()]
    numbers = [(int(pair[1]), int(pair[2])) for pair in pairs if pair]
    seasons = numbers and all((year + 1) % 100 == month for year, month in numbers)
    if seasons or any(month > 12 for _, month in numbers):
        return pa.chunked_array([pa.nulls(len(text))])
    return _parse(text, ["%Y-%m", "%Y/%m", "%YM%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%Y", "%B-%Y"])


def to_durations(text: Cells) -> Cells:
    """The time since midnight, or the length of time, in each cell."""
    parts = _parts(text, f"(?P<sign>-?){_CLOCK}")
    seconds = _sign(parts) * _seconds(parts)
    return _as_durations(seconds.where(parts["h"].is_valid().to_numpy()))


def _parts(text: Cells, pattern: str) -> pa.Table:
    return pa.Table.from_struct_array(pc.extract_regex(text, f"^{pattern}$"))


def _number(digits: Cells) -> pd.Series:
    return pc.utf8_lpad(digits, 1, "0").cast(pa.float64()).to_pandas()


def _sign(parts: pa.Table) -> pd.Series:
    return pc.if_else(pc.equal(parts["sign"], "-"), -1.0, 1.0).to_pandas()


def _seconds(parts: pa.Table) -> pd.Series:
    hours, half = _number(parts["h"]), pc.ascii_lower(parts["half"]).to_pandas()
    hours = hours.mask(half == "a", hours % 12).mask(half == "p", hours % 12 + 12)
    return 3600 * hours.where(hours < 1e6) + 60 * _number(parts["m"]) + _number(parts["s"])


def _as_durations(seconds: pd.Series) -> Cells:
    microseconds = pa.array((seconds * 1e6).round(), pa.int64())
    return pa.chunked_array([microseconds.cast(pa.duration("us"))])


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
        found.append(pa.chunked_array([pa.array(dates.dt.as_unit("us"))]))
        left = left.where(dates.isna())
    return pc.coalesce(*found).take(pc.index_in(text, distinct))
