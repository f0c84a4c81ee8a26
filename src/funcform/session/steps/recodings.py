"""Steps that change how one column enters a model: its kind, its baseline, its merges."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import pandas as pd

from funcform.data.columns import as_factor, column_kind, level_name
from funcform.data.factors import fct_collapse, fct_relevel
from funcform.errors import FuncformError, did_you_mean
from funcform.session.code import literal
from funcform.session.record import Record
from funcform.session.steps.coded import Coded, column_code
from funcform.text import listing
from funcform.views.view import Merges, as_merges


def level_names(column: pd.Series) -> list[str]:
    return [level_name(level) for level in as_factor(column).categories.tolist()]


def checked_levels(column: pd.Series, levels: Any) -> tuple[str, ...]:
    """The names of one level or of several, each of which the column must have."""
    known = dict.fromkeys(level_names(column))
    names = tuple(map(level_name, levels if pd.api.types.is_list_like(levels) else [levels]))
    for name in names:
        if name not in known:
            raise FuncformError(f"{column.name} has no level {name!r}. {did_you_mean(name, known)}")
    return tuple(dict.fromkeys(names))


class SetKind(Record, frozen=True, tag="kind", tag_field="step"):
    """Treat a column as a factor, or as numbers."""

    column: str
    kind: Literal["factor", "numeric"]

    def recode(self, column: Coded) -> Coded:
        values, code = column
        if self.kind == "factor":
            return Coded(values.astype("category"), f'{code}.astype("category")')
        # Going by the rows, and not the categories, passes over a word that was filtered out.
        try:
            numbers = pd.to_numeric(values.astype(object)).astype(float)
        except (TypeError, ValueError):
            present = values.dropna().astype(str)
            words = present[pd.to_numeric(present, errors="coerce").isna()].unique()
            raise FuncformError(
                f"{self.column} cannot be numeric, because it holds "
                f"{listing(map(repr, words), most=3)}. Drop those levels first."
            ) from None
        return Coded(numbers, f"pd.to_numeric({code}.astype(object)).astype(float)")

    def __str__(self) -> str:
        return f"Treat {self.column} as {'a factor' if self.kind == 'factor' else 'numbers'}"


class Relevel(Record, frozen=True, tag="relevel", tag_field="step"):
    """Put some levels first. The first is the baseline. Those that no row has are passed over."""

    column: str
    levels: tuple[str, ...]

    def recode(self, column: Coded) -> Coded:
        known = set(level_names(column.value))
        levels = [level for level in self.levels if level in known]
        code = f"ff.fct_relevel({column.code}, {literal(levels)})"
        return Coded(fct_relevel(column.value, levels), code)

    def __str__(self) -> str:
        return f"Order {self.column} from {listing(self.levels)}"


class Collapse(Record, frozen=True, tag="merge", tag_field="step"):
    """Merge levels. Those that no row has are passed over."""

    column: str
    groups: Merges

    @staticmethod
    def checked(column: pd.Series, groups: Mapping[str, Sequence[Any]]) -> "Collapse":
        merges = as_merges(groups)
        checked_levels(column, [level for _, levels in merges for level in levels])
        return Collapse(str(column.name), merges)

    def recode(self, column: Coded) -> Coded:
        known = set(level_names(column.value))
        present = {name: [each for each in levels if each in known] for name, levels in self.groups}
        groups = {name: levels for name, levels in present.items() if levels}
        return Coded(fct_collapse(column.value, groups), _collapse_code(column.code, groups))

    def code(self) -> str:
        """The line that makes these merges in `data`, which has all their levels."""
        column = column_code(self.column)
        return f"{column} = {_collapse_code(column, dict(self.groups))}"

    def __str__(self) -> str:
        return f"In {self.column}, merge " + "; ".join(listing(levels) for _, levels in self.groups)


def _collapse_code(column: str, groups: Mapping[str, Sequence[str]]) -> str:
    return f"ff.fct_collapse({column}, {literal(groups)})"


Recoding: TypeAlias = SetKind | Relevel | Collapse


def followed_by(recodings: tuple[Recoding, ...], step: Recoding) -> tuple[Recoding, ...]:
    """Add a step. Two orderings of a column in a row become one, so they never pile up."""
    own = [place for place, each in enumerate(recodings) if each.column == step.column]
    if own and isinstance(step, Relevel) and isinstance(last := recodings[own[-1]], Relevel):
        joined = Relevel(step.column, tuple(dict.fromkeys(step.levels + last.levels)))
        return (*recodings[: own[-1]], joined, *recodings[own[-1] + 1 :])
    return (*recodings, step)


def without_columns(recodings: Iterable[Recoding], names: Iterable[str]) -> tuple[Recoding, ...]:
    left_out = set(names)
    return tuple(step for step in recodings if step.column not in left_out)


def changes_values(step: Recoding) -> bool:
    """Whether the column's cells read differently afterwards."""
    return isinstance(step, Collapse) or step == SetKind(step.column, "numeric")


def is_as_given(column: pd.Series, kind: str, recodings: Iterable[Recoding]) -> bool:
    """Whether the column as it was given has this kind, and no merge stands in the way back."""
    merged = any(isinstance(s, Collapse) and s.column == column.name for s in recodings)
    return column_kind(column) == kind and not merged
