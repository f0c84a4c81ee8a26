"""Merge a factor's levels two at a time, closest first, given a model's other terms."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np

from funcform.analysis.choosing.merge_steps import closest_merges, level_effects
from funcform.analysis.columns.screening import natural_order
from funcform.analysis.progress import progress_or_bar
from funcform.data.aliases import Floats, Ints, Progress
from funcform.data.columns import column_kind, level_name
from funcform.data.tables import get_column
from funcform.errors import FuncformError
from funcform.formula.evaluation import factor_variable
from funcform.formula.expression import Expression
from funcform.formula.parsing import term_columns, term_text
from funcform.model.fit import Fit, require_fit

_LONGEST_NAME = 40


def group_name(members: Iterable[Hashable], taken: Collection[Hashable] = ()) -> str:
    """A readable name for merged levels, which is none of the `taken` ones.

    >>> group_name("GFED"), group_name(["Very Good", "Premium"]), group_name("AB", ["AB"])
    ('DEFG', 'Very Good+Premium', 'A+B')
    """
    names, used = [level_name(each) for each in members], {level_name(each) for each in taken}
    if are_letters := all(len(name) == 1 and name.isalpha() for name in names):
        # Letters run together into a name, which reads best in the alphabet's order.
        names.sort(key=str.casefold)
    joined = "+".join(names)
    if len(joined) > _LONGEST_NAME and len(names) > 3:
        joined = f"{names[0]}+{names[1]}+{len(names) - 2} more"
    elif are_letters and "".join(names) not in used:
        return "".join(names)
    numbered = (joined if number == 1 else f"{joined} ({number})" for number in count(1))
    return next(name for name in numbered if name not in used)


@dataclass(frozen=True, eq=False, repr=False)
class MergeOrder:
    """Every step from all of a factor's levels down to one."""

    column: str
    levels: tuple[Hashable, ...]
    names: tuple[str, ...]
    """The levels' names, then that of the group made at each step."""
    membership: Ints
    """For each step and level, the place of its group in `names`."""
    constants: Floats
    merged: list[str]
    """The two groups that each step joins."""
    walds: Floats
    """For each step, Wald's statistic for all the merges so far."""
    keeps_order: bool

    def groups(self, k: int) -> dict[str, list[Hashable]]:
        """The merges that leave `k` levels, ready for `fct_collapse`."""
        most = len(self.levels)
        if not isinstance(k, int | np.integer) or not 1 <= k <= most:
            raise FuncformError(
                f"k must be a whole number from 1 to {most}, the levels of {self.column}, "
                f"not {k!r}."
            )
        groups: dict[str, list[Hashable]] = {}
        for level, group in zip(self.levels, self.membership[most - k].tolist(), strict=True):
            if group >= most:
                groups.setdefault(self.names[group], []).append(level)
        return groups


def merge_order(fit: Fit, column: str, progress: Progress | None = None) -> MergeOrder:
    """The steps of `merge_path`, without the scores that a `glm` is refitted for."""
    full, variable = with_factor(fit, column)
    factor = full.values(variable)
    ordered = bool(factor.ordered) or column_kind(get_column(fit.spec.table, column)) != "factor"
    levels = factor.categories.tolist()
    most, names = len(levels), [level_name(level) for level in levels]
    effects, root = level_effects(full, variable)
    line = list(range(most)) if ordered else natural_order(names)

    membership, constants = np.empty((most, most), dtype=np.int32), np.empty((most, most))
    membership[0], constants[0] = np.arange(most), effects
    places = np.array(line or range(most))
    merged, costs, taken = [""], [0.0], set(names)
    steps = closest_merges(effects, root, line)
    with progress_or_bar(progress, "Merging") as report:
        for step, (first, second, cost, moved) in enumerate(steps, 1):
            pair = membership[step - 1, [first, second]]
            inside = (membership[step - 1] == pair[0]) | (membership[step - 1] == pair[1])
            membership[step] = np.where(inside, len(names), membership[step - 1])
            constants[step] = moved
            merged.append(f"{names[pair[0]]} with {names[pair[1]]}")
            names.append(_unused_name([names[i] for i in places[inside[places]].tolist()], taken))
            costs.append(cost)
            report(step / (most - 1))
    return MergeOrder(
        column, tuple(levels), tuple(names), membership, constants, merged, np.cumsum(costs),
        bool(line),
    )  # fmt: skip


def _unused_name(members: list[str], taken: set[str]) -> str:
    name = group_name(members)
    name = group_name(members, taken) if name in taken else name
    taken.add(name)
    return name


def with_factor(fit: Fit, column: str) -> tuple[Fit, Expression]:
    """The fit with a constant for each level of the column, and the variable that gives them."""
    require_fit(fit, "merge_path")
    if column in fit.parsed.response.columns:
        raise FuncformError(f"{column} is the response. Name a factor whose levels to merge.")
    uses = [term for term in fit.parsed.terms if column in term_columns(term)]
    for term in uses:
        if len(term) > 1 or term[0] not in fit.design.levels:
            raise FuncformError(
                f"merge_path compares one constant for each level of {column}, but the model has "
                f"{term_text(term)}. Give it the fit of {fit.parsed.without(column)}."
            )
    if uses:
        return fit, uses[0][0]
    variable = factor_variable(fit.spec.table, column)
    return fit.update(fit.parsed.plus((variable,))), variable
