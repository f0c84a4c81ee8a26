"""Propose a model, with a reason for each part of it."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from typing import Any

import pandas as pd

from funcform import display
from funcform.analysis.choosing import reasons
from funcform.analysis.choosing.forms import simpler_forms
from funcform.analysis.choosing.merging import merge_path
from funcform.analysis.choosing.selection import Selection
from funcform.analysis.columns.profile import unusable_reason
from funcform.analysis.columns.restating import restates
from funcform.analysis.progress import progress_or_bar, stage
from funcform.analysis.shapes.ground import Ground
from funcform.data.aliases import Progress, Table
from funcform.data.columns import column_kind
from funcform.errors import FuncformError
from funcform.formula.expression import Column
from funcform.formula.parsing import Formula, term_columns
from funcform.formula.powers import LOG1P
from funcform.formula.tokens import quote_name
from funcform.formula.transforms import power_of
from funcform.model.errors_choice import Errors
from funcform.model.fit import Fit
from funcform.model.responses import could_be_count, take_response
from funcform.model.spec import Spec
from funcform.text import listing, number

# Among more levels than this, some always lie close by chance, and the groups mean nothing.
_MOST_MERGED, _LEAST_SAVING = 12, 2.0
_CAUTION = (
    "The same rows chose this model, so its p-values and intervals are optimistic. "
    "Confirm it on new data."
)


@dataclass(frozen=True, eq=False, repr=False)
class Suggestion:
    """A proposed model. Its formula and `fit` are for the table as given, with levels unmerged."""

    fit: Fit
    merges: dict[str, dict[str, list[Hashable]]]
    """For each factor with levels worth merging, the groups for `fct_collapse`."""
    steps: tuple[str, ...]

    @property
    def parsed(self) -> Formula:
        return self.fit.parsed

    @property
    def formula(self) -> str:
        return self.fit.formula

    @property
    def powers(self) -> dict[str, float]:
        """The exponent of the response and of each predictor that is a power, with 0 for a log."""
        found = {}
        for variable in (self.parsed.response, *self.parsed.variables):
            (name,) = variable.columns
            power = LOG1P if variable == LOG1P.variable(name) else power_of(variable)
            if (
                power
                and variable not in self.fit.design.levels
                and len(self.parsed.using(name)) < 2
            ):
                found[name] = power.exponent
        return found

    @cached_property
    def forms(self) -> pd.DataFrame:
        """The way from the simplest form to this one, with each one's cross-validated error."""
        return simpler_forms(self.fit)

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
    *,
    cluster: str | None = None,
    family: str | None = None,
    offset: str | None = None,
) -> Suggestion:
    """Search `candidates`, by default every other column, for a model of `response`.

    It chooses the response's power, each column's shape and the interactions. With a `cluster`,
    terms are judged between its groups of rows. A response of two values is taken as yes or no,
    and small counts as counts, unless `family` says otherwise: "gaussian" takes it as a number.
    An `offset` such as "log(holders)" makes any count a rate.

    >>> from funcform import datasets
    >>> suggest(datasets.cars(), "dist").formula
    'sqrt(dist) ~ speed'
    """
    formula = f"{quote_name(str(response))} ~ {1 if offset is None else f'offset({offset})'}"
    spec = Spec.read(formula, data, weights, Errors.read(cluster=cluster))
    if spec.formula.terms:
        raise FuncformError(f'offset must be one term, such as "log(holders)", not {offset!r}.')
    y = spec.formula.response
    is_rate = offset is not None and could_be_count(y, spec.table)
    empty = Fit(replace(spec, family=take_response(y, spec.table, family, for_glm=is_rate).family))
    return suggest_from(empty, candidates, progress)


def suggest_from(
    empty: Fit, candidates: Iterable[str] | None, progress: Progress | None
) -> Suggestion:
    """Search from a fit with no terms. Any offset stays, and holds the response to its scale."""
    (response,) = empty.parsed.response.columns
    if empty.y.min() == empty.y.max():
        raise FuncformError(f"{response} is constant, so there is nothing to explain.")
    with progress_or_bar(progress, "Searching") as report:
        usable, steps = _screen(empty, candidates, stage(report, 0, 0.2))
        is_plain = empty.fitted_family.is_gaussian and not empty.parsed.offsets
        with_powers = is_plain and not empty.coded.is_date(response)
        search = Selection(ground := Ground(empty), usable, with_powers)
        search.add_columns(stage(report, 0.2, 0.5))
        if wide := next((name for name, why in search.reasons.items() if why == "wide"), None):
            search = Selection(ground := Ground(empty, wide=wide), usable, with_powers)
            search.add_columns(stage(report, 0.5, 0.7))
        search.add_interactions()
        report(0.8)
        formula = empty.parsed.substitute(Column(response), search.power.variable(response))
        fit = empty.update(formula.with_terms(search.sketch.terms))
        merges, on_merges = _merges(fit)
        steps += [*reasons.for_terms(fit, search), *reasons.for_rest(fit, search, usable)]
        steps += [
            *on_merges,
            *reasons.for_counts(fit),
            *reasons.for_caution(fit, search),
            *ground.notes,
            *fit.notes,
            _CAUTION,
        ]
        report(1.0)
    return Suggestion(fit, merges, tuple(steps))


def _screen(
    empty: Fit, candidates: Iterable[str] | None, progress: Progress
) -> tuple[list[str], list[str]]:
    """The columns that could be predictors, and a sentence for each reason to leave others out."""
    spec, (response,) = empty.spec, empty.parsed.response.columns
    if candidates is None:
        taken = (spec.weights_column, spec.cluster, *empty.parsed.columns)
        names = [name for name in spec.table.columns if name not in taken]
    else:
        names = [candidates] if isinstance(candidates, str) else list(map(str, candidates))
    by_reason: dict[str, list[str]] = {"": []}
    for done, name in enumerate(dict.fromkeys(name for name in names if name != response), 1):
        reason = unusable_reason(column := empty.column(name))
        if reason == "identifier" and candidates is not None and column_kind(column) != "factor":
            reason = ""
        if not reason and restates(empty.y, column):
            reason = f"restates {response}"
        by_reason.setdefault(reason, []).append(name)
        progress(done / len(names))
    usable = by_reason.pop("")
    return usable, [f"Leave out {listing(left)}: {reason}." for reason, left in by_reason.items()]


def _merges(fit: Fit) -> tuple[dict[str, dict[str, list[Hashable]]], list[str]]:
    merges, sentences = {}, []
    crossed = term_columns(tuple(v for term in fit.parsed.terms if len(term) > 1 for v in term))
    for factor, levels in fit.design.levels.items():
        is_open = isinstance(factor, Column) and factor.name not in crossed
        if (
            is_open
            and 2 < len(levels.categories) <= _MOST_MERGED
            and fit.deviance
            and not fit.is_redundant.any()
        ):
            path = merge_path(fit, factor.columns[0], lambda share: None)
            if path.best > 1 and path.saving > _LEAST_SAVING:
                merges[path.column] = groups = path.groups()
                sentences.append(
                    f"Merge {path.column} from {len(path.levels)} levels to {path.best}, as "
                    f"{listing(groups)}: it improves BIC by {number(path.saving, 3)}."
                )
    return merges, sentences
