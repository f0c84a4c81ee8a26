"""Search the ladder of powers for the response and the predictors together."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from funcform import display
from funcform.analysis.progress import progress_or_bar, stage
from funcform.analysis.shapes.power_scores import Form, PowerScores, RefittedScores
from funcform.analysis.shapes.power_search import explore
from funcform.analysis.shapes.rungs import COST, TIE, predictor_rungs, response_rungs
from funcform.data.aliases import Floats, Progress, Table
from funcform.errors import FuncformError
from funcform.formula.expression import Expression
from funcform.formula.matrix import Matrix, ones
from funcform.formula.parsing import Formula
from funcform.formula.powers import IDENTITY, LADDER, LOG, LOG1P, Power
from funcform.formula.transforms import power_of
from funcform.model.cross_products import NEGLIGIBLE
from funcform.model.family import BINOMIAL
from funcform.model.fit import Fit
from funcform.model.least_squares import solve
from funcform.model.responses import take_response
from funcform.model.spec import Spec
from funcform.text import counted, listing, number

_MOST_LISTED = 100
_MOST_SHOWN = 8


@dataclass(frozen=True, eq=False, repr=False)
class PowerChoice:
    """The simplest of the forms that fit best, and its rivals."""

    given: Formula
    forms: tuple[dict[Expression, Power], ...]
    """The best forms' powers for the variables that were searched, lowest AIC first."""
    aics: Floats
    chosen: int
    """The chosen form's place in `forms`."""
    powers: dict[str, float]
    """Each column's exponent in the chosen form, where 0 is the logarithm."""
    notes: list[str]

    @cached_property
    def parsed(self) -> Formula:
        return _raised(self.given, self.forms[self.chosen])

    @property
    def formula(self) -> str:
        return str(self.parsed)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The best forms, lowest AIC first. AIC is that of the untransformed response."""
        behind = self.aics - self.aics[0]
        columns = {
            "formula": [str(_raised(self.given, form)) for form in self.forms],
            "aic": self.aics,
            "delta_aic": behind,
            "tie": behind <= max(TIE, behind[self.chosen]),
            "chosen": np.arange(len(behind)) == self.chosen,
        }
        for variable in self.forms[0]:
            columns[f"{variable.columns[0]}_power"] = [f[variable].exponent for f in self.forms]
        return pd.DataFrame(columns)

    def _headline(self) -> str:
        rivals = int(self.table["tie"].sum()) - 1
        if rivals:
            count = f"{'at least ' if self.table['tie'].all() else ''}{rivals}"
            forms = "form fits" if rivals == 1 else "forms fit"
            return f"{self.formula} is the simplest of a tie: {count} other {forms} about as well."
        if len(self.aics) == 1:
            return f"{self.formula} is the only form that these columns allow."
        lead = number(self.aics[1] - self.aics[0], 3)
        return f"{self.formula} fits best, by {lead} in AIC."

    def _cells(self) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
        count = np.clip(self.table["tie"].sum() + 1, 3, _MOST_SHOWN)
        shown = self.table[(self.table.index < count) | self.table["chosen"]]
        marks = np.where(shown["chosen"], "chosen", np.where(shown["tie"], "tie", ""))
        return ("formula", "AIC", "behind by", ""), [
            (row.formula, f"{row.aic:,.2f}", f"{row.delta_aic:,.2f}", str(mark))
            for row, mark in zip(shown.itertuples(), marks, strict=True)
        ]

    def __repr__(self) -> str:
        return "\n".join([self._headline(), display.text_table(*self._cells()), *self.notes])

    def _repr_html_(self) -> str:
        lines, table = display.html_lines, display.html_table(*self._cells())
        return display.html_block(lines([self._headline()]), table, lines(self.notes))


def find_powers(
    formula: str,
    data: Table,
    weights: Any = None,
    progress: Progress | None = None,
    *,
    family: str | None = None,
) -> PowerChoice:
    """Choose a power for the response and each numeric predictor, preferring simple ones in a tie.

    With a `family`, as for `glm`, or a response of two values, only the predictors get powers.

    >>> from funcform import datasets
    >>> find_powers("dist ~ speed", datasets.cars()).formula
    'sqrt(dist) ~ speed'
    """
    spec = Spec.read(formula, data, weights)
    taken = take_response(spec.formula.response, spec.table, family).family
    fit = Fit(replace(spec, family=taken) if family or taken == BINOMIAL else spec)
    with progress_or_bar(progress, "Trying powers") as report:
        return search_powers(fit, progress=report, ladder=(*LADDER, LOG1P))


def search_powers(
    fit: Fit,
    fixed: Collection[str] = (),
    progress: Progress | None = None,
    ladder: tuple[Power, ...] = LADDER,
) -> PowerChoice:
    """As `find_powers`, on a fit's rows and weights. The `fixed` columns stay as they are."""
    _require_something_to_fit(fit)
    response, notes = fit.parsed.response, list(fit.notes)
    if not (is_gaussian := fit.fitted_family.is_gaussian) or fit.parsed.offsets:
        fixed = {*fixed, *response.columns}
    rungs = {v: predictor_rungs(*_ends(fit, v), ladder) for v in _searchable(fit, fixed, notes)}
    jacobians = _response_choices(fit, rungs.pop(response, []), notes)
    responses = list(jacobians)
    searched = rungs if responses == [None] else {response: responses} | rungs
    notes += [
        _skipped(fit, v, each) for v, each in searched.items() if not set(LADDER) <= set(each)
    ]

    def powers_in(form: Form) -> dict[Expression, Power]:
        return {v: rungs[v][at] for v, at in zip(rungs, form, strict=True)}

    scores = (
        PowerScores(fit, rungs, jacobians, stage(progress, 0, 0.9))
        if is_gaussian
        else RefittedScores(fit, lambda form: _raised(fit.parsed, powers_in(form)))
    )
    ladders = list(rungs.values())
    costs = [[COST[power] for power in ladder] for ladder in ladders]
    response_costs = np.array([COST[power or IDENTITY] for power in responses])

    def with_costs(form: Form) -> Floats:
        return scores.aic[form] + response_costs + sum(map(list.__getitem__, costs, form))

    starts = [
        tuple(each.index(start if start in each else IDENTITY) for each in ladders)
        for start in (IDENTITY, LOG)
    ]
    losses = (lambda form: scores.aic[form].min(), lambda form: with_costs(form).min())
    if not explore(scores, [len(ladder) for ladder in ladders], starts, losses):
        notes.append(
            "The search moved one or two powers at a time, so it did not score every form."
        )

    forms = list(scores.aic)
    aics = np.concatenate([scores.aic[form] for form in forms])
    chosen = int(np.argmin(np.concatenate([with_costs(form) for form in forms])))
    listed = list(dict.fromkeys([*np.argsort(aics, kind="stable")[:_MOST_LISTED].tolist(), chosen]))

    def powers_at(place: int) -> dict[Expression, Power]:
        form, power = forms[place // len(responses)], responses[place % len(responses)]
        own = {response: power} if power else {}
        return own | powers_in(form)

    final = {v: power_of(v) for v in _lone_numbers(fit)} | powers_at(chosen)
    exponents = {v.columns[0]: power.exponent for v, power in final.items() if power}
    stage(progress)(1.0)
    return PowerChoice(
        fit.parsed, tuple(map(powers_at, listed)), aics[listed], listed.index(chosen), exponents,
        notes,
    )  # fmt: skip


def _require_something_to_fit(fit: Fit) -> None:
    if not np.ptp(fit.working_y if fit.is_exact else fit.y):
        raise FuncformError(f"{fit.parsed.response} is constant, so every power fits it alike.")
    if not fit.df_residual:
        raise FuncformError(
            f"{fit.formula} has as many coefficients as rows ({fit.n}), so every power fits "
            "exactly. Drop a term, or add rows."
        )


def _lone_numbers(fit: Fit) -> list[Expression]:
    """The numeric variables that are the formula's only use of their one column."""
    variables = (fit.parsed.response, *fit.parsed.variables)
    uses = Counter(name for variable in variables for name in variable.columns)
    return [
        v for v in variables if v not in fit.design.levels and [uses[c] for c in v.columns] == [1]
    ]


def _searchable(fit: Fit, fixed: Collection[str], notes: list[str]) -> list[Expression]:
    """The variables to search. A note gives the reason for each other one that is not `fixed`."""
    lone, found = set(_lone_numbers(fit)), []
    passed: dict[str, list[Expression]] = {}
    for variable in (fit.parsed.response, *fit.parsed.variables):
        if variable in fit.design.levels or variable.columns[0] in fixed:
            continue
        if variable not in lone or not power_of(variable):
            passed.setdefault("not the one plain power of a column", []).append(variable)
        elif fit.coded.is_date(variable.columns[0]):
            passed.setdefault("a date has no natural zero", []).append(variable)
        else:
            found.append(variable)
    notes += [f"Left as written ({why}): {listing(names)}." for why, names in passed.items()]
    return found


def _ends(fit: Fit, variable: Expression) -> tuple[float, float]:
    values = fit.coded.numbers(variable.columns[0])
    return values.min(), values.max()


def _response_choices(
    fit: Fit, searched: list[Power], notes: list[str]
) -> dict[Power | None, float]:
    """The log Jacobian of each power that the response can take. None leaves it as it is."""
    if searched:
        return dict(response_rungs(fit.coded.numbers(fit.parsed.columns[0]), searched).items())
    if fit.scale.is_undone and np.isfinite(fit.scale.log_jacobian):
        return {None: fit.scale.log_jacobian}
    notes.append(f"AIC is on the scale of {fit.parsed.response}.")
    return {None: 0.0}


def _skipped(fit: Fit, variable: Expression, allowed: Collection[Power | None]) -> str:
    name = variable.columns[0]
    values = fit.coded.numbers(name)
    count = np.count_nonzero(values <= 0)
    why = f"0 or less in {counted(int(count), 'row')}" if count else "too extreme to raise"
    labels = listing((power.label for power in LADDER if power not in allowed), 9)
    return f"Powers skipped for {name}, which is {why}: {labels}."


def _raised(formula: Formula, powers: dict[Expression, Power]) -> Formula:
    new = {v: power.variable(v.columns[0]) for v, power in powers.items() if power != power_of(v)}
    terms = tuple(tuple(new.get(v, v) for v in term) for term in formula.terms)
    return replace(formula, response=new.get(formula.response, formula.response), terms=terms)


def straighter_in_logs(x: Floats, y: Floats, weights: Floats | None = None) -> bool:
    """Whether a line fits log y and log x clearly better than y and x, by their likelihoods.

    Rows with a missing value are ignored. It is False if a log would lose any other row.

    >>> straighter_in_logs(np.arange(1.0, 30), np.arange(1.0, 30) ** 3)
    True
    """
    usable = np.isfinite(x) & np.isfinite(y) & (True if weights is None else weights > 0)
    if not usable.all():
        x, y, weights = x[usable], y[usable], None if weights is None else weights[usable]
    if len(x) < 3 or not (0 < x.min() < x.max() and 0 < y.min() < y.max()):
        return False
    log_y = np.log(y)
    ratio = _line_rss(x, y, weights) / _line_rss(np.log(x), log_y, weights)
    return bool(len(x) * np.log(ratio) - 2 * log_y.sum() > 2 * TIE)


def _line_rss(x: Floats, y: Floats, weights: Floats | None) -> float:
    line = solve(Matrix(len(x), 2, {0: ones(len(x)), 1: x}), y, weights)
    return max(line.rss, NEGLIGIBLE * float(line.effects[1:] @ line.effects[1:]))
