"""Rank candidate predictors by what each would add to a fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from funcform.analysis.columns.profile import unusable_reason
from funcform.analysis.noted import noted_frame
from funcform.analysis.progress import progress_or_bar, stage
from funcform.analysis.shapes.ground import Ground
from funcform.analysis.shapes.shape import Shape
from funcform.data.aliases import Floats, Progress
from funcform.data.columns import as_predictor_factor, column_kind, finite_numbers
from funcform.data.tables import get_column
from funcform.errors import FuncformError
from funcform.formula.expression import Column
from funcform.formula.parsing import Term, parse_formula, term_columns, term_text
from funcform.formula.transforms import power_of
from funcform.model.fit import Fit, require_fit
from funcform.model.gains import Gain, Gains, gain_between
from funcform.text import counted, listing

# Numeric columns are scored together, so that the design is written out once for all of them.
_BATCH = 12
# A column with gaps needs this many rows to spare, or chance alone could make it look perfect.
_FEWEST_SPARE_ROWS = 5
# For glm, score tests order the candidates, and the strongest are then fitted outright.
_FEWEST_REFITTED, _REFITTED_ROWS = 5, 300_000


@dataclass(frozen=True)
class Candidate:
    """Something to add to a fit and, once it is scored, its gain or the reason that it has none."""

    name: str
    terms: tuple[Term, ...]
    gain: Gain | None = None
    shape: Shape | None = None
    note: str = ""

    @property
    def text(self) -> str:
        """What to add to the formula."""
        return " + ".join(map(term_text, self.terms))

    @property
    def exponent(self) -> float:
        power = power_of(self.terms[0][0]) if self.shape and self.shape.is_simple else None
        return power.exponent if power else np.nan


def rank_predictors(
    fit: Fit,
    candidates: Iterable[str] | None = None,
    straighten: bool = False,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """What each candidate would add to a fit, strongest first.

    Candidates are columns or terms such as "log(carat)"; by default, every other usable column.
    With `straighten`, each numeric column is scored in the shape that `find_shape` gives it.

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
        table["shape"] = [each.shape.kind if each.shape else "" for each in ranked]
        table["power"] = [each.exponent for each in ranked]
        table["term"] = [each.text for each in ranked]
    return noted_frame(table | {"note": [each.note for each in ranked]}, notes)


def rank_candidates(
    fit: Fit, names: Sequence[str], straighten: bool, progress: Progress | None = None
) -> list[Candidate]:
    """The named candidates, scored, strongest first."""
    candidates = [_read_candidate(fit, name) for name in names]
    gains, report, scored = Gains(fit), stage(progress), []
    ground = Ground(fit) if straighten else None
    for start in range(0, len(candidates), _BATCH):
        scored += _score(fit, gains, candidates[start : start + _BATCH], ground)
        report(len(scored) / len(candidates))
    if not fit.fitted_family.is_gaussian:
        scored.sort(key=lambda each: _weakness(fit, each.gain))
        count = max(_FEWEST_REFITTED, _REFITTED_ROWS // fit.n)
        scored[:count] = [_refitted(fit, each) for each in scored[:count]]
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


def _score(
    fit: Fit, gains: Gains, batch: list[Candidate], ground: Ground | None
) -> list[Candidate]:
    """Plain columns are scored from the residuals. Other terms are rare enough to fit outright."""
    scored, numeric = dict(enumerate(batch)), {}
    for place, candidate in enumerate(batch):
        try:
            if set(fit.parsed.response.columns) == {candidate.name}:
                raise FuncformError("it is the response.")
            column = (
                fit.column(candidate.name) if candidate.name in fit.spec.table.columns else None
            )
            if column is not None and column_kind(column) == "factor":
                gain, shape = gains.of_factor(as_predictor_factor(column)), Shape("levels")
                scored[place] = replace(candidate, gain=gain, shape=shape)
                continue
            values = None if column is None else finite_numbers(column)
            if ground and values is not None:
                scored[place] = candidate = _shaped(candidate, ground)
            if values is None or candidate.terms != batch[place].terms:
                scored[place] = replace(candidate, gain=_by_refitting(fit, candidate.terms))
            else:
                numeric[place] = values
        except FuncformError as error:
            scored[place] = replace(candidate, note=f"Cannot be fitted: {error}")
    for place, gain in zip(numeric, gains.of_numbers([*numeric.values()]), strict=True):
        scored[place] = replace(scored[place], gain=gain)
    return list(scored.values())


def _shaped(candidate: Candidate, ground: Ground) -> Candidate:
    """A column with no shape worth having is scored as a line."""
    shape = ground.choose(candidate.name)[1].shape
    terms = tuple((variable,) for variable in shape.variables) or candidate.terms
    return replace(candidate, terms=terms, shape=shape)


def _by_refitting(fit: Fit, terms: tuple[Term, ...]) -> Gain:
    large = fit.update(fit.parsed.plus(*terms))
    return gain_between(fit if large.n == fit.n else fit.update(rows=large.used), large)


def _refitted(fit: Fit, candidate: Candidate) -> Candidate:
    if (
        not candidate.gain
        or not candidate.gain.df
        or candidate.terms != ((Column(candidate.name),),)
    ):
        return candidate
    return replace(candidate, gain=_by_refitting(fit, candidate.terms))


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
