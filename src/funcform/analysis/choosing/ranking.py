"""Rank candidate predictors by what each would add to a fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from funcform.analysis.columns.profile import unusable_reason
from funcform.analysis.noted import noted_frame
from funcform.analysis.progress import progress_or_bar, stage
from funcform.analysis.shapes.rungs import COST, SIMPLE, predictor_rungs
from funcform.data.aliases import Floats, Progress
from funcform.data.columns import as_predictor_factor, column_kind, finite_numbers
from funcform.data.tables import get_column
from funcform.errors import FuncformError
from funcform.formula.expression import Column
from funcform.formula.parsing import Term, parse_formula, term_columns, term_text
from funcform.formula.powers import IDENTITY, Power
from funcform.model.fit import Fit, require_fit
from funcform.model.gains import Gain, Gains, gain_between
from funcform.text import counted, listing

# Numeric columns are scored together, so that the design is written out once for all of them.
_BATCH = 12
# A column with gaps needs this many rows to spare, or chance alone could make it look perfect.
_FEWEST_SPARE_ROWS = 5


@dataclass(frozen=True)
class Candidate:
    """Something to add to a fit and, once it is scored, its gain or the reason that it has none."""

    name: str
    terms: tuple[Term, ...]
    gain: Gain | None = None
    power: Power | None = None
    note: str = ""

    @property
    def text(self) -> str:
        """What to add to the formula."""
        if self.power:
            return self.power.text(self.name)
        return " + ".join(map(term_text, self.terms))


def rank_predictors(
    fit: Fit,
    candidates: Iterable[str] | None = None,
    straighten: bool = False,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """What each candidate would add to a fit, strongest first.

    Candidates are columns or terms such as "log(carat)"; by default, every other usable column.
    With `straighten`, each numeric column is scored on its best simple power.

    >>> from funcform import datasets, lm
    >>> fit = lm("log(price) ~ log(carat)", datasets.diamonds(clean=True))
    >>> rank_predictors(fit, ["cut", "color", "clarity"])["predictor"].tolist()
    ['clarity', 'color', 'cut']
    """
    require_fit(fit, "rank_predictors")
    notes = [f"What each adds to {fit.formula}. A negative bic_change is better.", *fit.notes]
    if candidates is None:
        taken = {*fit.parsed.columns, fit.spec.weights_column}
        others = [name for name in fit.spec.table.columns if name not in taken]
        reasons = {name: unusable_reason(fit.column(name)) for name in others}
        candidates = [name for name in others if not reasons[name]]
        if skipped := [f"{name} ({why.rstrip('.')})" for name, why in reasons.items() if why]:
            notes.append(f"Not ranked: {listing(skipped)}.")
    names = [candidates] if isinstance(candidates, str) else map(str, candidates)
    with progress_or_bar(progress, "Ranking") as report:
        ranked = rank_candidates(fit, list(dict.fromkeys(names)), straighten, report)

    def measure(name: str, absent: float = np.nan) -> Floats:
        return np.array([getattr(c.gain, name) if c.gain else absent for c in ranked], type(absent))

    table = {
        "predictor": [each.name for each in ranked],
        "df": measure("df", 0),
        **{name: measure(name) for name in ("r_squared_gain", "partial_r_squared", "bic_change")},
        "n": measure("n", 0),
    }
    if straighten:
        table["power"] = np.array([c.power.exponent if c.power else np.nan for c in ranked])
        table["term"] = [each.text for each in ranked]
    return noted_frame(table | {"note": [each.note for each in ranked]}, notes)


def rank_candidates(
    fit: Fit, names: Sequence[str], straighten: bool, progress: Progress | None = None
) -> list[Candidate]:
    """The named candidates, scored, strongest first."""
    candidates = [_read_candidate(fit, name) for name in names]
    gains, report, scored = Gains(fit), stage(progress), []
    for start in range(0, len(candidates), _BATCH):
        scored += _score(fit, gains, candidates[start : start + _BATCH], straighten)
        report(len(scored) / len(candidates))
    report(1.0)
    return sorted((_annotated(fit, each) for each in scored), key=lambda c: _weakness(fit, c.gain))


def _read_candidate(fit: Fit, name: str) -> Candidate:
    """A misspelt name is refused, since a note on it would be easy to miss."""
    if name in fit.spec.table.columns:
        return Candidate(name, ((Column(name),),))
    try:
        terms = parse_formula(f"{fit.parsed.response} ~ {name}").terms
    except FuncformError:
        if "(" not in name:
            get_column(fit.spec.table, name)
        raise
    for term in terms:
        for column in term_columns(term):
            get_column(fit.spec.table, column)
    return Candidate(name, terms)


def _score(fit: Fit, gains: Gains, batch: list[Candidate], straighten: bool) -> list[Candidate]:
    """Plain columns are scored from the residuals. Other terms are rare enough to fit outright."""
    scored, numeric = dict(enumerate(batch)), {}
    for place, candidate in enumerate(batch):
        try:
            if set(fit.parsed.response.columns) == {candidate.name}:
                raise FuncformError("it is the response.")
            if candidate.name not in fit.spec.table.columns:
                scored[place] = replace(candidate, gain=_by_refitting(fit, candidate.terms))
            elif (kind := column_kind(column := fit.column(candidate.name))) == "factor":
                scored[place] = replace(
                    candidate, gain=gains.of_factor(as_predictor_factor(column))
                )
            else:
                values, powers = finite_numbers(column), [IDENTITY]
                if straighten and kind == "numeric":
                    powers = predictor_rungs(
                        float(np.fmin.reduce(values)), float(np.fmax.reduce(values)), SIMPLE
                    )
                numeric[place] = values, powers
        except FuncformError as error:
            scored[place] = replace(candidate, note=f"Cannot be fitted: {error}")
    if numeric:
        for place, (gain, power) in zip(
            numeric, gains.of_numbers([*numeric.values()], COST), strict=True
        ):
            scored[place] = replace(batch[place], gain=gain, power=power)
    return list(scored.values())


def _by_refitting(fit: Fit, terms: tuple[Term, ...]) -> Gain:
    large = fit.update(fit.parsed.plus(*terms))
    return gain_between(fit if large.n == fit.n else fit.update(rows=large.used), large)


def _annotated(fit: Fit, candidate: Candidate) -> Candidate:
    if (gain := candidate.gain) is None:
        return candidate
    lost = fit.n - gain.n
    if gain.df_residual < (_FEWEST_SPARE_ROWS if lost else 1):
        note = f"Cannot be judged: {counted(gain.n, 'row')} for "
        note += f"{counted(gain.n - gain.df_residual, 'coefficient')}."
        return replace(candidate, gain=None, note=note)
    notes = []
    if lost:
        notes.append(f"Missing in {counted(lost, 'row')}; judged on the rest, with and without it.")
    if not gain.df:
        notes.append("Adds nothing: it is constant, or the model already holds it.")
    return replace(candidate, note=" ".join(notes))


def _weakness(fit: Fit, gain: Gain | None) -> tuple[int, float]:
    """BIC's change for each row, so that having fewer rows is neither a help nor a handicap.

    Chance does more with fewer rows, so their coefficients are charged more.
    """
    if gain is None or not gain.df:
        return (2 if gain is None else 1), 0.0
    return 0, (gain.bic_change + 2 * gain.df * float(np.log(fit.n / gain.n))) / gain.n
