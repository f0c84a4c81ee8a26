"""The step that keeps the rows where a column meets a rule."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from funcform.data.columns import as_factor, column_kind, level_name
from funcform.errors import FuncformError, require_choice
from funcform.session.code import literal
from funcform.session.record import Record
from funcform.session.steps import bounds
from funcform.session.steps.coded import Coded, coded_column
from funcform.session.steps.recodings import (
    Recoding,
    Relevel,
    changes_values,
    checked_levels,
    level_names,
)
from funcform.text import listing

_QUANTILE_SIGNS = {">= quantile": ">=", "<= quantile": "<="}
_BY_LEVEL = ("in", "not in")
RULES = (*bounds.COMPARISONS, *_QUANTILE_SIGNS, *_BY_LEVEL, "present")


class Filter(Record, frozen=True, tag="filter", tag_field="step"):
    """Every model shares the filters, so each reads the column as it was given."""

    column: str
    rule: str
    bound: str = ""
    levels: tuple[str, ...] = ()
    read_as: tuple[Recoding, ...] = ()
    """The merges and kinds in whose terms the rule was stated."""

    def __post_init__(self) -> None:
        require_choice("rule", self.rule, RULES)

    @staticmethod
    def checked(
        column: pd.Series, rule: str, value: Any, recodings: Sequence[Recoding] = ()
    ) -> "Filter":
        """A filter on a column as it stands after `recodings`. `value` may be typed text."""
        require_choice("rule", rule, RULES)
        name = str(column.name)
        if rule == "present":
            return Filter(name, rule)
        own = tuple(s for s in recodings if s.column == name and not isinstance(s, Relevel))
        read_as = own if any(map(changes_values, own)) else ()
        if rule in _BY_LEVEL:
            return Filter(name, rule, levels=checked_levels(column, value), read_as=read_as)
        _require_range(column)
        is_quantile = rule in _QUANTILE_SIGNS
        bound = bounds.read_share(value) if is_quantile else bounds.read_bound(column, value)
        return Filter(name, rule, bound, read_as=read_as)

    def select(self, table: pd.DataFrame) -> Coded:
        """Which rows are kept, and the line that keeps them."""
        column = coded_column(table, self.column)
        for step in self.read_as:
            column = step.recode(column)
        kept, code = self._test(column)
        return Coded(kept.to_numpy(dtype=bool, na_value=False), f"data = data[{code}]")

    def _test(self, column: Coded) -> Coded:
        if self.rule == "present":
            return Coded(column.value.notna(), f"{column.code}.notna()")
        if self.rule in _BY_LEVEL:
            found = _has_level(column, self.levels)
            return found if self.rule == "in" else Coded(~found.value, f"~{found.code}")
        _require_range(column.value)
        if self.rule in _QUANTILE_SIGNS:
            share = bounds.read_share(self.bound)
            return bounds.compare_with_quantile(column, _QUANTILE_SIGNS[self.rule], share)
        return bounds.compare_with(column, self.rule, bounds.read_bound(column.value, self.bound))

    def __str__(self) -> str:
        return f"Keep {self.column} {self.rule} {self.bound or listing(self.levels)}".rstrip()


def _require_range(column: pd.Series) -> None:
    if column_kind(column) == "factor":
        raise FuncformError(f"{column.name} is a factor, so it has no range. Filter it by level.")
    if column.isna().all():
        raise FuncformError(f"{column.name} is missing in every row, so it has no range.")


def _has_level(column: Coded, levels: tuple[str, ...]) -> Coded:
    values, code = column
    factor, wanted = as_factor(values), set(levels)
    names = level_names(pd.Series(factor))
    found = pd.Series(factor.codes).isin([i for i, name in enumerate(names) if name in wanted])
    # One level may stand for several values, as for 1 and "1".
    cells = sorted(values[found.to_numpy()].drop_duplicates().tolist(), key=level_name)
    if all(isinstance(cell, str | int | float) for cell in cells):
        return Coded(found, f"{code}.isin({literal(cells)})")
    return Coded(found, f"{code}.map(str).isin({literal(list(map(str, cells)))})")
