"""Judge whether a relationship is straight, and whether a factor's lines are parallel and apart."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from funcform.analysis.checking import advice
from funcform.analysis.checking.broken_lines import flat
from funcform.analysis.checking.check_levels import Levels
from funcform.analysis.checking.check_rows import (
    CheckRows,
    crossed_factors,
    gather_rows,
    repeating_cycles,
    require_predictors,
    where_present,
)
from funcform.analysis.checking.curves import Curves, fit_curves
from funcform.analysis.checking.departures import measure
from funcform.analysis.checking.far_values import FarValues, find_far_values
from funcform.analysis.checking.seasons import missed_seasons
from funcform.analysis.checking.verdicts import (
    DEFAULT_THRESHOLDS,
    Advice,
    ContinuousCheck,
    FactorCheck,
    Thresholds,
    Verdict,
)
from funcform.analysis.checking.wording import Question, answer
from funcform.errors import FuncformError
from funcform.model.covariance import few_clusters_notes
from funcform.model.fit import Fit
from funcform.text import counted, listing


def check_continuous(
    fit: Fit, column: str, thresholds: Thresholds = DEFAULT_THRESHOLDS
) -> ContinuousCheck:
    """Does a numeric column have the shape that the fit gives it, and does it matter?

    The fit's other terms are allowed for. A column that is not among them is taken as a line.

    >>> from funcform import datasets, lm
    >>> check = check_continuous(lm("price ~ carat", datasets.diamonds(clean=True)), "carat")
    >>> check.linear.status, check.matters.status
    ('fail', 'pass')
    """
    rows, far, notes = _prepare(fit, str(column), None, thresholds)
    curves = fit_curves(rows, thresholds)
    closer = (_linear(fit_curves(each, thresholds)) for each in _closer_looks(rows))
    verdicts = _with_seasons(_worst(_linear(curves), closer), rows, thresholds), _matters(curves)
    return ContinuousCheck(_title(fit, rows), far.qualify(verdicts) if far else verdicts, notes)


def check_factor(
    fit: Fit, column: str, along: str, thresholds: Thresholds = DEFAULT_THRESHOLDS
) -> FactorCheck:
    """Along a numeric column, is each level linear, and are the levels parallel and separated?

    `along` is taken on the fit's transform of it. Neither column need be in the fit yet.

    >>> from funcform import datasets, lm
    >>> fit = lm("log(price) ~ log(carat)", datasets.diamonds(clean=True))
    >>> check = check_factor(fit, "cut", along="carat")
    >>> [verdict.status for verdict in check.verdicts], check.overlaps
    (['pass', 'pass', 'pass'], (('Very Good', 'Premium'),))
    """
    rows, far, notes = _prepare(fit, str(along), str(column), thresholds)
    curves = fit_curves(rows, thresholds)
    levels = Levels(curves)
    closer = [fit_curves(each, thresholds) for each in _closer_looks(rows)]
    linear = _worst(levels.qualify(_linear(curves)), map(_linear, closer))
    verdicts = (
        _with_seasons(linear, rows, thresholds),
        _worst(_parallel(levels), (_parallel(Levels(each)) for each in closer)),
        _separated(levels),
    )
    return FactorCheck(
        _title(fit, rows),
        far.qualify(verdicts) if far else verdicts,
        notes,
        levels.columns(),
        levels.overlaps,
    )


def check_separation(fit: Fit, column: str) -> Verdict:
    """Whether a factor's levels are separated, where there is no numeric column to look along."""
    rows, _, _ = _prepare(fit, None, column, DEFAULT_THRESHOLDS)
    return _separated(Levels(fit_curves(rows, DEFAULT_THRESHOLDS)))


def _prepare(
    fit: Fit, along: str | None, by: str | None, thresholds: Thresholds
) -> tuple[CheckRows, FarValues | None, tuple[str, ...]]:
    """The rows to judge, any that were set aside for a far x, and a note on all those left out."""
    if not isinstance(thresholds, Thresholds):
        raise FuncformError(f"thresholds must be like Thresholds(linear=0.05), not {thresholds!r}.")
    require_predictors(fit, along, by)
    fit, notes = where_present(fit, along, by)
    rows = gather_rows(fit, along, by)
    if rows.clusters is not None:
        notes = [*notes, *few_clusters_notes(int(rows.clusters.max()) + 1)]
    if far := find_far_values(rows):
        return far.rest, far, (*notes, far.note)
    return rows, None, tuple(notes)


def _title(fit: Fit, rows: CheckRows) -> str:
    subject = f"{rows.by} along {rows.variable}" if rows.by else rows.variable
    clustered = "" if rows.clusters is None else f", clustered by {fit.spec.cluster}"
    return f"{subject}, for {fit.formula}, on {counted(len(rows.y), 'row')}{clustered}"


def _closer_looks(rows: CheckRows) -> Iterator[CheckRows]:
    """Where one curve along x would average a misfit away: in a cycle, or in an interaction."""
    fit, along = rows.fit, str(rows.along)
    for cycle in repeating_cycles(fit, along):
        yield gather_rows(fit, along, rows.by, cycle)
    if rows.by is None:
        for factor in crossed_factors(fit, along):
            yield gather_rows(fit, along, factor)


def _worst(verdict: Verdict, closer: Iterator[Verdict]) -> Verdict:
    """The verdict, unless a closer look is sure of more of a departure than it is."""
    found = [each for each in closer if each.is_real and each.status != "pass"]
    return max([verdict, *found], key=lambda each: np.nan_to_num(each.lower))


def _with_seasons(verdict: Verdict, rows: CheckRows, thresholds: Thresholds) -> Verdict:
    if verdict.status == "fail":
        return verdict
    missed = missed_seasons(rows.fit, str(rows.along), thresholds)
    return replace(_worst(verdict, missed), question=verdict.question)


def _linear(curves: Curves) -> Verdict:
    rows = curves.rows
    form, per_level = f"a straight line in {rows.variable}", f" for each level of {rows.by}"
    if rows.curve:
        form = f"the curve of {listing(rows.curve)}"
        per_level = "" if rows.is_crossed or rows.period else f", tilted{per_level},"
    if rows.period:
        form = f"within its period, {form}"
    question = Question(
        "linear",
        "misfit" if rows.curve else "bend",
        form + per_level if rows.by else form,
        f"There are too few rows, or distinct values of {rows.along}, to show a bend.",
        title="Right shape" if rows.curve else "",
    )
    verdict = answer(question, curves.bend, curves)
    if np.isnan(verdict.size) and curves.errors.df > 0 and curves.cells.total:
        return _with_no_room_to_bend(verdict, rows)
    if verdict.needs_mend and curves.is_fine_detail:
        verdict = verdict.adding(
            f"That lies in narrow stretches of {rows.along}, not one broad bend."
        )
    advise = partial(advice.for_bend, rows.fit, str(rows.along), rows.by, curves.thresholds)
    return _advised(verdict, advise)


def _with_no_room_to_bend(verdict: Verdict, rows: CheckRows) -> Verdict:
    n_values = len(np.unique(rows.x))
    # A column of 0 and 1 marks two groups, with nothing between them to bend.
    is_indicator = n_values == 2 and rows.fit.ranges.get(rows.along or "") == (0, 1)
    if is_indicator or (rows.curve and n_values <= rows.uses_x.sum() + 1):
        finding = f"The fit gives each value of {rows.along} its own height, so it misses no shape."
        exact = replace(verdict, size=0.0, lower=0.0, upper=0.0, finding=finding)
        return replace(exact, status="pass", answer="yes")
    if n_values < 3:
        values = counted(n_values, "value")
        return replace(verdict, finding=f"A bend needs 3 values, and {rows.along} has {values}.")
    return verdict


def _matters(curves: Curves) -> Verdict:
    rows, thresholds = curves.rows, curves.thresholds
    # A U shape has no slope, yet matters.
    bends = curves.bend.overall.counts(thresholds.matters, thresholds.linear)
    effect = measure(
        flat(curves.cells, ~rows.uses_x),
        curves.flexible if bends else curves.form,
        curves.errors,
        curves.form_errors,
        thresholds.confidence,
    )
    question = Question(
        "matters",
        "effect",
        f"leaving out {'a freely fitted curve in ' if bends else ''}{rows.along}",
        f"In these rows {rows.along} is constant, or is fixed by the other terms.",
    )
    verdict = answer(question, effect, curves)
    return _advised(verdict, partial(advice.for_no_effect, rows.fit, str(rows.along)))


def _parallel(levels: Levels) -> Verdict:
    rows, verdict = levels.rows, levels.parallel()
    if rows.is_crossed:
        return verdict.adding("The fit already allows for that.") if verdict.needs_mend else verdict
    return _advised(verdict, partial(advice.for_tilt, rows.fit, str(rows.along), str(rows.by)))


def _separated(levels: Levels) -> Verdict:
    rows, verdict = levels.rows, levels.separated()
    if not levels.cells.compared.all():
        return verdict
    return _advised(verdict, partial(advice.for_no_effect, rows.fit, str(rows.by)))


def _advised(verdict: Verdict, advise: Callable[[], Advice]) -> Verdict:
    return replace(verdict, advise=advise) if verdict.needs_mend else verdict
