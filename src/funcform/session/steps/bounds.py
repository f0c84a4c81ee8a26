"""Compare a column with a bound, which is kept as text: a number, a date or a duration."""

import datetime
import math
import operator
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from funcform.data.columns import column_kind
from funcform.data.files.dates import to_dates
from funcform.data.files.grid import AmbiguousCell
from funcform.data.files.numerals import to_numbers
from funcform.errors import FuncformError
from funcform.session.code import literal
from funcform.session.steps.coded import Coded

COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_EXACT_IN_FLOATS = 2**53
_YEAR_TO_DAY = r"\d{4}(Q[1-4]|-\d\d(-\d\d)?)?"


def read_bound(column: pd.Series, value: Any) -> str:
    """A value, as typed or from Python, in the one spelling that `compare_with` reads."""
    text = str(value).strip()
    if column_kind(column) == "date":
        read, example = _date_text, "a date such as 2024-01-31"
        with suppress(AttributeError, ValueError):
            if str(pd.Period(text, column.dtype.freq)) == text:
                return text
    elif _holds_durations(column):
        read, example = _duration_text, "a number of days, or a duration such as 90 min or 1:30"
    else:
        read, example = _number_text, "a number"
    try:
        return read(text)
    except (ValueError, OverflowError, AmbiguousCell):
        raise FuncformError(f"cannot filter {column.name} by {text!r}. Give {example}.") from None


def read_share(value: Any) -> str:
    """A quantile's probability, which may be typed as a percentage."""
    text = str(value).strip()
    with suppress(ValueError):
        share = Decimal(_number_text(text)) / (100 if text.endswith("%") else 1)
        if 0 <= share <= 1:
            return str(share)
    raise FuncformError(f"a quantile is between 0 and 1, such as 0.99, not {text!r}.")


def compare_with(column: Coded, sign: str, text: str) -> Coded:
    """Which rows lie on one side of a bound from `read_bound`."""
    column = _comparable(column)
    if isinstance(column.value.dtype, pd.PeriodDtype):
        bound = _period(column.value, sign, text)
    elif column_kind(column.value) == "date":
        sign, text = _moment(sign, text)
        bound = _timestamp(column.value, text)
    elif _holds_durations(column.value):
        bound = Coded(pd.Timedelta(text), f"pd.Timedelta({literal(text)})")
    else:
        number = int(text) if text.lstrip("-").isdigit() else float(text)
        bound = Coded(number, literal(number))
    return _compare(column, sign, bound)


def compare_with_quantile(column: Coded, sign: str, share: str) -> Coded:
    """Which rows are at least, or at most, a quantile."""
    values, code = column = _comparable(column)
    is_coarse = isinstance(values.dtype, pd.PeriodDtype) or (
        pd.api.types.infer_dtype(values) == "integer"
        and max(int(values.max()), -int(values.min())) > _EXACT_IN_FLOATS
    )
    if not is_coarse:
        return _compare(
            column, sign, Coded(values.quantile(float(share)), f"{code}.quantile({share})")
        )
    # A point between two such values cannot be held. The nearer one inside keeps the same rows.
    present = values.dropna().sort_values()
    place = (math.ceil if sign == ">=" else math.floor)(Decimal(share) * (len(present) - 1))
    return compare_with(column, sign, str(present.iloc[place]))


def _compare(column: Coded, sign: str, bound: Coded) -> Coded:
    kept = COMPARISONS[sign](column.value, bound.value)
    return Coded(kept, f"{column.code} {sign} {bound.code}")


def _holds_durations(column: pd.Series) -> bool:
    return column.dtype.kind == "m" or pd.api.types.infer_dtype(column) == "timedelta"


def _comparable(column: Coded) -> Coded:
    """Python's own dates and decimals as pandas' types, which compare as they are written."""
    values, code = column
    if isinstance(values.dtype, pd.ArrowDtype) and values.dtype.type is Decimal:
        return Coded(values.astype(float), f"{code}.astype(float)")
    is_python = values.dtype == object or values.dtype.type is datetime.date
    if not is_python or pd.api.types.infer_dtype(values) == "integer":
        return column
    if column_kind(values) == "date":
        if getattr(values.dropna().iloc[0], "tzinfo", None):
            return Coded(pd.to_datetime(values, utc=True), f"pd.to_datetime({code}, utc=True)")
        return Coded(pd.to_datetime(values), f"pd.to_datetime({code})")
    convert = pd.to_timedelta if _holds_durations(values) else pd.to_numeric
    return Coded(convert(values), f"pd.{convert.__name__}({code})")


def _moment(sign: str, text: str) -> tuple[str, str]:
    """A day, month or year counts whole: "at most 20 January" holds that afternoon."""
    if re.fullmatch(_YEAR_TO_DAY, text):
        span = pd.Period(text)
        if sign in (">", "<="):
            sign, span = {">": ">=", "<=": "<"}[sign], span + 1
        text = span.start_time.date().isoformat()
    return sign, text


def _timestamp(column: pd.Series, text: str) -> Coded:
    """A time with no zone of its own is in the column's."""
    moment, zone = pd.Timestamp(text), column.dt.tz
    if moment.tz is not None and zone is None:
        raise FuncformError(f"{column.name} has no time zone, and {text} has one. Leave it off.")
    if zone is not None and moment.tz is None:
        moment = moment.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
        text = moment.isoformat(" ")
    return Coded(moment, f"pd.Timestamp({literal(text)})")


def _period(column: pd.Series, sign: str, text: str) -> Coded:
    frequency = column.array.freqstr
    period = pd.Period(text, frequency)
    if str(period) != text and re.fullmatch(_YEAR_TO_DAY, text):
        period = pd.Period(text).asfreq(frequency, "end" if sign in (">", "<=") else "start")
    return Coded(period, f"pd.Period({literal(str(period))}, {literal(frequency)})")


def _number_text(text: str) -> str:
    if re.fullmatch(r"[-+]?(\d+|[1-9]\d{0,2}(,\d{3})+)", text):
        return str(int(text.replace(",", "")))  # A float would round a long one.
    cell = pa.chunked_array([[text]])
    for decimal in ".,":
        number = to_numbers(cell, decimal, None)[0].as_py()
        if number is not None and not np.isnan(number):
            return repr(float(number)).removesuffix(".0")
    raise ValueError(text)


def _date_text(text: str) -> str:
    if re.fullmatch(_YEAR_TO_DAY, text):
        return str(pd.Period(text))
    moment = to_dates(pa.chunked_array([[text]]), None)[0].as_py()
    if moment is None:
        raise ValueError(text)
    return moment.isoformat(" ") if ":" in text else moment.date().isoformat()


def _duration_text(text: str) -> str:
    with suppress(ValueError):
        text = f"{_number_text(text)} days"
    duration = pd.Timedelta(f"{text}:00" if re.fullmatch(r"\d+:\d\d", text) else text)
    if pd.isna(duration):
        raise ValueError(text)
    return str(duration).removesuffix(" 00:00:00")
