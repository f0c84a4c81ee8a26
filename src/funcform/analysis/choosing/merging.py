"""Score each step in the merging of a factor's levels, and say which is best."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from funcform import display
from funcform.analysis.choosing.merge_order import MergeOrder, merge_order, with_factor
from funcform.data.aliases import Floats, Ints, Progress
from funcform.formula.expression import Expression
from funcform.model.fit import Fit
from funcform.model.level_ties import design_effect_of, with_levels_tied
from funcform.text import counted

_MOST_SHOWN = 12
_MOST_REFITTED = 40


@dataclass(frozen=True, eq=False, repr=False)
class MergePath(MergeOrder):
    """The steps, with their scores."""

    formula: str
    """The model with every level apart."""
    table: pd.DataFrame
    """A row for each number of levels, most first, with the two groups that `merged` to give it."""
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
        return super().groups(self.best if k is None else k)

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
    full, variable = with_factor(fit, column)
    order = merge_order(full, column, progress)
    most, constants = len(order.levels), order.constants
    measures = _measures(full, variable, order.walds, order.membership, constants)
    allowance = _allow_for_errors(full, variable, measures)
    _centre(full, variable, constants)
    bic = measures["bic"]
    table = {
        "n_levels": np.arange(most, 0, -1),
        "merged": order.merged,
        "group": ["", *order.names[most:]],
        **measures,
        "delta_bic": bic - bic.min(),
    }
    notes = fit.notes + [note for note in full.notes if note not in fit.notes] + allowance
    if order.keeps_order:
        notes.append(f"{column} is ordered, so only neighbours merge.")
    if not full.fitted_family.is_gaussian and most > _MOST_REFITTED:
        notes.append(f"Above {_MOST_REFITTED} levels, the scores are Wald approximations.")
    if not full.fitted_family.is_gaussian:
        notes.append(f"The constants are on the scale of {full.scale.label}.")
    if not full.fitted_family.has_likelihood:
        notes.append("With no likelihood, AIC and BIC are of the deviance over the dispersion.")
    return MergePath(**vars(order), formula=full.formula, table=pd.DataFrame(table), notes=notes)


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
