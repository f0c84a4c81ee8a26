"""What a column's name says about it."""

import re
from functools import lru_cache

_LABEL_WORDS = {"id", "uid", "key", "rowid", "rownames", "rownum", "unnamed", "zip", "postcode"}
_LABEL_WORDS |= {"stratum", "strata"}
_LABEL_NAMES = {"", "index", "idx", "no", "nr", "obs", "observation", "subject", "serial"}
_LABEL_NAMES |= {
    f"{thing}{ending}" for thing in ("row", "case", "record") for ending in ("", " no", " number")
}
_GROUP_WORDS = {"group", "treatment", "trt", "arm", "diet", "method", "type", "category", "code"}
_GROUP_WORDS |= {"region", "district", "state", "country", "origin", "site", "block", "batch"}
_GROUP_WORDS |= {"species", "variety", "breed", "race", "brand", "department", "occupation"}
_TIME_WORDS = {"t", "time", "year", "yr", "quarter", "month", "week", "day", "date", "hour"}
_TIME_WORDS |= {"minute", "second", "period", "trend", "age", "step", "epoch"}
_TIME_WORDS |= {"timestamp", "datetime"}


def name_words(name: object) -> list[str]:
    """The words of a column's name, in lower case.

    >>> name_words("PassengerId")
    ['passenger', 'id']
    """
    return [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(name))]


def is_named_as_label(name: object) -> bool:
    """Whether a column's name says that it labels rows or things, as `id` and `row_number` do."""
    words = name_words(name)
    return (
        not _LABEL_WORDS.isdisjoint(words)
        or re.sub(r"[_. ]+", " ", str(name)).strip().lower() in _LABEL_NAMES
    )


def is_named_as_group(name: object) -> bool:
    """Whether a column's name says that its values are kinds, which have no order.

    >>> is_named_as_group("Diet"), is_named_as_group("group_size")
    (True, False)
    """
    return not _GROUP_WORDS.isdisjoint(name_words(name)[-1:])


@lru_cache(maxsize=4096)
def is_named_as_time(name: object) -> bool:
    return not _TIME_WORDS.isdisjoint(word.removesuffix("s") for word in name_words(name))
