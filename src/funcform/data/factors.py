"""Verbs that reorder and merge a factor's levels, as R's forcats does."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Ints
from funcform.data.columns import as_factor, as_numbers, level_name, recoded, same_labels_reordered
from funcform.data.tables import as_series
from funcform.errors import FuncformError, did_you_mean


def fct_rev(values: pd.Series) -> pd.Series:
    """Reverse the order of a factor's levels.

    >>> fct_rev(pd.Series(["a", "b"])).cat.categories.tolist()
    ['b', 'a']
    """
    factor = _factor_series(values)
    return _reorder(factor, np.arange(len(factor.array.categories))[::-1])


def fct_relevel(values: pd.Series, *levels: Any, after: float = 0) -> pd.Series:
    """Move `levels` to the front, or behind the first `after` of the others.

    >>> fct_relevel(pd.Series(["a", "b", "c"]), "c").cat.categories.tolist()
    ['c', 'a', 'b']
    """
    factor = _factor_series(values)
    moved = dict.fromkeys(_find(factor, [each for level in levels for each in _listed(level)]))
    places = {level: place for place, level in enumerate(factor.array.categories.tolist())}
    front = [places.pop(level) for level in moved]
    rest = list(places.values())
    cut = int(min(after, len(rest)))
    return _reorder(factor, np.array([*rest[:cut], *front, *rest[cut:]], dtype=np.intp))


def fct_reorder(
    values: pd.Series,
    by: Any,
    fun: str | Callable[[pd.Series], float] = "median",
    desc: bool = False,
) -> pd.Series:
    """Order the levels by a summary of `by` within each. Levels with no value go last.

    >>> fct_reorder(pd.Series(["a", "b", "a"]), [9, 1, 7]).cat.categories.tolist()
    ['b', 'a']
    """
    factor, numbers = _factor_series(values), as_numbers(by, "by")
    if len(numbers) != len(factor):
        raise FuncformError(
            f"by has {len(numbers):,} values, but the factor has {len(factor):,}. Give one a row."
        )
    if isinstance(by, pd.Series) and same_labels_reordered(by.index, factor.index):
        numbers = numbers[by.index.get_indexer(factor.index)]
    codes = factor.array.codes
    present = ~np.isnan(numbers) & (codes >= 0)
    if not present.all():
        numbers, codes = numbers[present], codes[present]
    # Before pandas 3, a bare `max` or `np.median` brings a warning.
    summary = fun if isinstance(fun, str) else lambda group: fun(group)
    found = pd.Series(numbers, copy=False).groupby(codes, sort=False).agg(summary)
    summaries = np.full(len(factor.array.categories), np.nan)
    summaries[found.index] = found
    return _reorder(factor, np.argsort(-summaries if desc else summaries, kind="stable"))


def fct_collapse(
    values: pd.Series, groups: Mapping[Any, Any], other_level: str | None = None
) -> pd.Series:
    """Merge levels. Each group takes the place of its earliest member.

    With `other_level`, the levels in no group become that one, placed last.

    >>> fct_collapse(pd.Series(["a", "b", "c"]), {"bc": ["b", "c"]}).tolist()
    ['a', 'bc', 'bc']
    """
    if not isinstance(groups, Mapping):
        raise FuncformError("groups must map new levels to old ones, as in {'ab': ['a', 'b']}.")
    factor = _factor_series(values)
    renamed: dict[Hashable, Hashable] = {}
    for group, members in groups.items():
        for level in _find(factor, _listed(members)):
            if renamed.setdefault(level, group) != group:
                raise FuncformError(
                    f"level {level!r} is in both {renamed[level]!r} and {group!r}. "
                    "Put it in one group."
                )
    if other_level is not None:
        renamed = dict.fromkeys(factor.cat.categories, other_level) | renamed
    return _rename(factor, renamed, last=other_level)


def fct_lump(
    values: pd.Series, n: int | None = None, prop: float | None = None, other_level: str = "Other"
) -> pd.Series:
    """Lump rare levels into one, placed last.

    Keeps the `n` commonest levels, ties included, or those with more than `prop` of the rows; a
    negative value keeps the rarest. With neither, it lumps as many levels as it can while the
    lump stays the smallest.

    >>> fct_lump(pd.Series(list("aaabbcd")), n=2).cat.categories.tolist()
    ['a', 'b', 'Other']
    """
    if n is not None and prop is not None:
        raise FuncformError("fct_lump takes n or prop, not both. Drop one.")
    factor = _factor_series(values)
    counts = factor.value_counts(sort=False)
    if n is not None:
        kept = counts.rank(method="min", ascending=n < 0) <= abs(n)
    elif prop is not None:
        shares = counts / len(factor)
        kept = shares <= -prop if prop < 0 else shares > prop
    else:
        ranked = counts.sort_values(ascending=False, kind="stable")
        outweighs_rest = ranked > ranked.sum() - ranked.cumsum()
        kept = ~outweighs_rest.cummax().shift(fill_value=False)
    return _rename(factor, dict.fromkeys(kept.index[~kept], other_level), last=other_level)


def _factor_series(values: Any) -> pd.Series:
    column = as_series(values, "values")
    return pd.Series(as_factor(column), index=column.index, name=getattr(values, "name", None))


def _listed(levels: Any) -> Iterable[Hashable]:
    return levels if pd.api.types.is_list_like(levels) else [levels]


def _find(factor: pd.Series, wanted: Iterable[Hashable]) -> Sequence[Hashable]:
    """The factor's own levels for `wanted`, each given as a value or as its text."""
    by_name = {level_name(level): level for level in factor.array.categories.tolist()}
    try:
        return [by_name[level_name(level)] for level in wanted]
    except KeyError as error:
        name = error.args[0]
        raise FuncformError(
            f"{factor.name or 'the factor'} has no level {name!r}. {did_you_mean(name, by_name)}"
        ) from None


def _rename(factor: pd.Series, renamed: Mapping[Any, Hashable], last: str | None) -> pd.Series:
    names = [renamed.get(level, level) for level in factor.array.categories.tolist()]
    if len({type(name) for name in names}) > 1:
        names = [level_name(name) for name in names]
    levels = list(dict.fromkeys(names))
    if renamed and last in levels:
        levels.append(levels.pop(levels.index(last)))
    places = {level: place for place, level in enumerate(levels)}
    new_codes = np.array([places[name] for name in names], dtype=np.intp)
    return _recode(factor, new_codes, pd.Index(levels, tupleize_cols=False))


def _reorder(factor: pd.Series, order: Ints) -> pd.Series:
    return _recode(factor, np.argsort(order), factor.array.categories[order])


def _recode(factor: pd.Series, new_codes: Ints, levels: pd.Index) -> pd.Series:
    values = recoded(factor.array.codes, new_codes, levels, factor.array.ordered)
    return pd.Series(values, index=factor.index, name=factor.name, copy=False)
