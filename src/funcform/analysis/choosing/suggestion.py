"""Propose a model: its powers, predictors and merges, with a reason for each step."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd

from funcform import display
from funcform.analysis.choosing.merging import merge_path
from funcform.analysis.choosing.selection import Selection
from funcform.analysis.columns.profile import near_duplicates, restates, unusable_reason
from funcform.analysis.progress import progress_or_bar, stage
from funcform.data.aliases import Progress, Table
from funcform.data.columns import as_numbers, as_weights, weights_name
from funcform.data.tables import as_frame, get_column
from funcform.errors import FuncformError
from funcform.formula.parsing import Formula
from funcform.formula.transforms import power_of
from funcform.model.fit import Fit
from funcform.text import listing, number

_CAUTION = (
    "The same rows chose this model, so its p-values and intervals are optimistic. "
    "Confirm it on new data."
)


@dataclass(frozen=True, eq=False, repr=False)
class Suggestion:
    """A proposed model, whose formula runs on the table as given, with its levels unmerged."""

    parsed: Formula
    powers: dict[str, float]
    """The exponent of the response and of each numeric predictor, where 0 is the logarithm."""
    merges: dict[str, dict[str, list[Hashable]]]
    """For each factor with levels worth merging, the groups for `fct_collapse`."""
    steps: tuple[str, ...]

    @property
    def formula(self) -> str:
        return str(self.parsed)

    def __repr__(self) -> str:
        return "\n".join([self.formula, *(f"- {step}" for step in self.steps)])

    def _repr_html_(self) -> str:
        steps = "".join(f"<li>{escape(step)}</li>" for step in self.steps)
        return display.html_block(f"<code>{escape(self.formula)}</code><ol>{steps}</ol>")


def suggest(
    data: Table,
    response: str,
    candidates: Iterable[str] | None = None,
    weights: Any = None,
    progress: Progress | None = None,
) -> Suggestion:
    """Search `candidates`, by default every other column, for a model of `response`.

    >>> from funcform import datasets
    >>> suggest(datasets.cars(), "dist").formula
    'sqrt(dist) ~ speed'
    """
    table, response = as_frame(data), str(response)
    if (weighting := as_weights(weights, table)) is not None:
        table, weighting = table[weighting > 0], weighting[weighting > 0]
    values = pd.Series(as_numbers(get_column(table, response)))
    if values.nunique() == 1:
        raise FuncformError(f"{response} is constant, so there is nothing to explain.")
    if candidates is None:
        candidates = [name for name in table.columns if name != weights_name(weights)]
    names = [candidates] if isinstance(candidates, str) else map(str, candidates)
    others = [name for name in dict.fromkeys(names) if name != response]
    with progress_or_bar(progress, "Searching") as report:
        usable, steps = _screen(table, response, others, stage(report, 0, 0.2))
        groups = near_duplicates(table, usable)
        search = Selection(table, response, weighting, usable, groups)
        search.run(stage(report, 0.2, 0.9))
        fit = search.fit
        merges, reasons = _merges(fit, stage(report, 0.9, 1))
        report(1.0)
    numeric = (
        v for v in (fit.parsed.response, *fit.parsed.variables) if v not in fit.design.levels
    )
    powers = {v.columns[0]: power.exponent for v in numeric if (power := power_of(v))}
    if any(exponent != 1 for exponent in powers.values()):
        reasons.insert(0, "The powers are the simplest of those that fit best, as in find_powers.")
    steps += [*search.steps, *reasons, *fit.notes, _CAUTION]
    return Suggestion(fit.parsed, powers, merges, tuple(steps))


def _screen(
    table: pd.DataFrame, response: str, names: list[str], progress: Progress
) -> tuple[list[str], list[str]]:
    """The columns that could be predictors, and a sentence for each reason to leave others out."""
    by_reason: dict[str, list[str]] = {"": []}
    for done, name in enumerate(names, 1):
        reason = unusable_reason(get_column(table, name))
        if not reason and restates(table, response, name):
            reason = f"restates {response}"
        by_reason.setdefault(reason, []).append(name)
        progress(done / len(names))
    usable = by_reason.pop("")
    return usable, [f"Leave out {listing(left)}: {reason}." for reason, left in by_reason.items()]


def _merges(fit: Fit, progress: Progress) -> tuple[dict[str, dict[str, list[Hashable]]], list[str]]:
    merges, reasons = {}, []
    for factor in fit.design.levels if fit.deviance else ():
        path = merge_path(fit, factor.columns[0], progress)
        if 1 < path.best < len(path.levels):
            merges[path.column] = groups = path.groups()
            saved = number(path.table["delta_bic"].iloc[0], 3)
            reasons.append(
                f"Merge {path.column} from {len(path.levels)} levels to {path.best}, as "
                f"{listing(groups)}: it improves BIC by {saved}."
            )
    return merges, reasons
