"""Merge a factor's levels two at a time, closest first, given a model's other terms."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
import pandas as pd

from funcform import display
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
from funcform.model.level_ties import design_effect_of, with_levels_tied
from funcform.text import counted

_LONGEST_NAME = 40
_MOST_SHOWN = 12
_MOST_REFITTED = 40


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
class MergePath:
    """Every step from all of a factor's levels down to one."""

    column: str
    formula: str
    """The model with every level apart."""
    levels: tuple[Hashable, ...]
    table: pd.DataFrame
    """A row for each number of levels, most first, with the two groups that `merged` to give it."""
    names: tuple[str, ...]
    """The levels' names, then that of the group made at each step."""
    membership: Ints
    """For each step and level, the place of its group in `names`."""
    constants: Floats
    notes: list[str]

    @property
    def best(self) -> int:
        """The number of levels with the lowest BIC."""
        return len(self.levels) - int(np.argmin(self.table["bic"]))

    @property
    def saving(self) -> float:
        """How much lower BIC is with the best number of levels than with all."""
        return float(self.table["delta_bic"].iloc[0])

    def groups(self, k: int | None = None) -> dict[str, list[Hashable]]:
        """The merges that leave `k` levels, or the best number, ready for `fct_collapse`."""
        most, k = len(self.levels), self.best if k is None else k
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

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """Each level's constant at each step: the response, with the other terms at their mean."""
        most, names = len(self.levels), np.array(self.names, dtype=object)
        columns = {
            "n_levels": np.repeat(np.arange(most, 0, -1), most),
            "level": pd.Categorical.from_codes(np.tile(np.arange(most), most), names[:most]),
            "group": names[self.membership.ravel()],
            "estimate": self.constants.ravel(),
        }
        return pd.DataFrame(columns)

    def _headline(self) -> str:
        most = len(self.levels)
        kept = f"all {most} levels" if self.best == most else f"{self.best} of the {most} levels"
        return f"In {self.formula}, BIC is lowest with {kept} of {self.column}."

    def _cells(self) -> tuple[tuple[str, ...], list[tuple[str, ...]], list[str]]:
        near = (self.table["n_levels"] - self.best).abs().nsmallest(_MOST_SHOWN).index
        rows: list[tuple[str, ...]] = [
            (row.merged, str(row.n_levels), f"{row.r_squared:.4f}", f"{row.delta_bic:,.1f}")
            for row in self.table.loc[near.sort_values()].itertuples()
        ]
        hidden = len(self.table) - len(rows)
        more = [f"{counted(hidden, 'more step')} in .table."] if hidden else []
        return ("merged", "levels", "R²", "BIC above best"), rows, more + self.notes

    def __repr__(self) -> str:
        header, rows, notes = self._cells()
        return "\n".join([self._headline(), display.text_table(header, rows), *notes])

    def _repr_html_(self) -> str:
        (header, rows, notes), lines = self._cells(), display.html_lines
        table = display.html_table(header, rows)
        return display.html_block(lines([self._headline()]), table, lines(notes))


def merge_path(fit: Fit, column: str, progress: Progress | None = None) -> MergePath:
    """Merge the closest levels of `column` until one is left; only neighbours, if it is ordered.

    The column need not be in the fit yet.

    >>> from funcform import datasets, lm
    >>> fit = lm("log(price) ~ log(carat) + clarity", datasets.diamonds(clean=True))
    >>> merge_path(fit, "cut").groups(4)
    {'Very Good+Premium': ['Very Good', 'Premium']}
    """
    column = str(column)
    full, variable = _with_factor(fit, column)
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
    measures = _measures(full, variable, np.cumsum(costs), membership, constants)
    allowance = _allow_for_errors(full, variable, measures)
    _centre(full, variable, constants)
    bic = measures["bic"]
    table = {
        "n_levels": np.arange(most, 0, -1),
        "merged": merged,
        "group": ["", *names[most:]],
        **measures,
        "delta_bic": bic - bic.min(),
    }
    notes = fit.notes + [note for note in full.notes if note not in fit.notes] + allowance
    if line:
        notes.append(f"{column} is ordered, so only neighbours merge.")
    if not full.fitted_family.is_gaussian and most > _MOST_REFITTED:
        notes.append(f"Above {_MOST_REFITTED} levels, the scores are Wald approximations.")
    if not full.fitted_family.is_gaussian:
        notes.append(f"The constants are on the scale of {full.scale.label}.")
    if not full.fitted_family.has_likelihood:
        notes.append("With no likelihood, AIC and BIC are of the deviance over the dispersion.")
    return MergePath(
        column, full.formula, tuple(levels), pd.DataFrame(table), tuple(names), membership,
        constants, notes,
    )  # fmt: skip


def _measures(
    full: Fit, variable: Expression, walds: Floats, membership: Ints, constants: Floats
) -> dict[str, Floats]:
    """Each step's fit. Wald statistics give `lm`'s exactly; `glm` is refitted, with `constants`."""
    family, ranks = full.fitted_family, full.rank - np.arange(len(walds))
    deviances = full.deviance + walds * full.dispersion
    found = {
        "r_squared": 1 - deviances / full.null_deviance,
        "aic": full.criterion(2, deviances, ranks),
        "bic": full.criterion(None, deviances, ranks),
    }
    refitted = () if family.is_gaussian else range(len(walds))[1:][-_MOST_REFITTED:]
    for step in refitted:
        groups = np.unique(membership[step], return_inverse=True)[1]
        tied = with_levels_tied(full, variable, groups)
        found["r_squared"][step] = tied.r_squared
        found["aic"][step], found["bic"][step] = (full.criterion_of(tied, k) for k in (2, None))
        if not full.is_separated and (term := tied.design.main_term(variable)):
            constants[step] = term.by_level(tied.estimates)[groups]
    return found


def _allow_for_errors(full: Fit, variable: Expression, measures: dict[str, Floats]) -> list[str]:
    """Scale what each merge costs to errors that are not classical (Rao and Scott, 1981)."""
    covariance, steps = full.covariance(), np.arange(len(measures["aic"]))
    if covariance.is_classical or len(steps) < 2:
        return []
    if np.isnan(effect := design_effect_of(full, variable)):
        return [f"Some levels have no errors ({covariance.label}), so rows count as independent."]
    effect = max(effect, 1.0)
    losses = (measures["aic"] - measures["aic"][0] + 2 * steps) / effect
    for name, penalty in ("aic", 2), ("bic", max(np.log(full.n / effect), 2)):
        measures[name] = measures[name][0] + losses - penalty * steps
    return [
        f"AIC and BIC allow for the errors ({covariance.label}), under which "
        f"{full.n:,} rows tell the levels apart as {full.n / effect:,.0f} independent ones would."
    ]


def _centre(full: Fit, variable: Expression, constants: Floats) -> None:
    """Put the constants at the response's height, with the other terms at their mean."""
    shares = np.bincount(full.values(variable).codes, full.working_weights, constants.shape[1])
    height = np.average(full.eta, weights=full.working_weights)
    constants += height - constants @ shares[:, None] / shares.sum()


def _unused_name(members: list[str], taken: set[str]) -> str:
    name = group_name(members)
    name = group_name(members, taken) if name in taken else name
    taken.add(name)
    return name


def _with_factor(fit: Fit, column: str) -> tuple[Fit, Expression]:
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
