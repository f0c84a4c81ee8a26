"""Say why a suggested model has what it has, lacks what it lacks, and may still be wrong."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from funcform.analysis.checking.checks import check_continuous, check_factor
from funcform.analysis.checking.far_values import name_far_rows
from funcform.analysis.checking.verdicts import DEFAULT_THRESHOLDS
from funcform.analysis.choosing.selection import MOST_COLUMNS, Selection
from funcform.analysis.choosing.sketch import Sketch
from funcform.analysis.columns.screening import far_rows
from funcform.analysis.shapes.ground import MOST_LEVELS, MOST_ROWS
from funcform.data.tables import spread_rows
from funcform.errors import FuncformError
from funcform.formula.expression import Column, is_call
from funcform.formula.parsing import term_columns
from funcform.formula.powers import IDENTITY, LOG
from funcform.model.anova import loss_without
from funcform.model.cross_products import between_squares, weighted
from funcform.model.fit import Fit
from funcform.model.responses import could_be_count
from funcform.text import counted, listing, percent, quoted

_RUNS = 16
_NEAR_PROPORTIONAL = 0.3
_AS_IF_INDEPENDENT = "These terms were chosen as if rows were independent, so some may be luck."


def for_terms(fit: Fit, search: Selection) -> Iterator[str]:
    fit = _on_fewer_rows(fit)
    if search.power != IDENTITY:
        yield f"Take {fit.parsed.response}: it fits better than plain {fit.scale.name} does."
    for name in search.sketch.columns:
        shape, share = search.sketch.shapes[name], _share(fit, {name})
        form = "" if shape.text == name else f", as {shape.text}"
        does = (
            "has two values"
            if shape.kind == "line" and len(search.sketch.menus[name].source.counts) == 2
            else shape.describe()
        )
        yield f"{name} {does}{form}: it explains {share} of what the rest leave."
    for first, second in search.sketch.pairs:
        yield (
            f"What {first.name} does depends on {second.name}: that explains "
            f"{_share(fit, {first.name, second.name})} of what the rest leave."
        )


def _share(fit: Fit, columns: set[str]) -> str:
    """The partial R² of the terms that use all these columns."""
    spans = [term.span for term in fit.design.terms if columns <= set(term_columns(term.variables))]
    loss = loss_without(fit, np.concatenate(spans))[0]
    return percent(loss / (loss + fit.deviance or 1.0), 3 if loss > 100 * fit.deviance else 2)


def _on_fewer_rows(fit: Fit) -> Fit:
    """Under a link each share takes a refit, and some of the rows give its two digits."""
    if fit.fitted_family.is_gaussian or fit.n <= MOST_ROWS:
        return fit
    rows = np.zeros(len(fit.used), dtype=bool)
    rows[np.flatnonzero(fit.used)[spread_rows(fit.n, MOST_ROWS)]] = True
    # A factor whose other levels are very rare may be constant on these rows.
    with suppress(FuncformError):
        return fit.update(rows=rows)
    return fit


def for_counts(fit: Fit) -> Iterator[str]:
    """What only the user can know: whether the response counts events, and over what exposure."""
    y = Column(fit.parsed.response.columns[0])
    if fit.fitted_family.is_gaussian:
        is_raised = fit.parsed.response != y
        if is_raised and could_be_count(y, fit.spec.table) and not fit.scale.original.all():
            yield f'{y.name} is taken as a number. If it counts events, give family="negbin".'
    elif fit.family != "binomial" and not fit.parsed.offsets:
        for term in fit.design.terms:
            is_log = len(term.variables) == 1 and is_call(term.variables[0], "log", "log1p")
            if is_log and abs(fit.estimates[term.span[0]] - 1) < _NEAR_PROPORTIONAL:
                (name,) = term_columns(term.variables)
                yield (
                    f"{y.name} grows nearly in step with {name}. If that is its exposure, search "
                    f"again with offset={quoted(LOG.text(name))}, for a model of the rate."
                )


def for_rest(fit: Fit, search: Selection, usable: Sequence[str]) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    among = f" among {len(usable):,} candidates" if len(usable) > 1 else ""
    for name in (name for name in usable if name not in search.sketch.shapes):
        reason = f"too little gain to matter, or to tell from luck{among}"
        if (kind := search.reasons.get(name)) == "fixed":
            reason = "the other terms already account for every difference that it could show"
        elif kind == "groups":
            reason = "its values mark groups of rows, and follow no shape"
        elif kind == "wide":
            reason = f"it helps, but the search takes only one factor of over {MOST_LEVELS} levels"
        elif kind == "gaps":
            reason = (
                f"it helps, but is missing in {counted(int(fit.column(name).isna().sum()), 'row')}"
            )
        elif twins := search.twins(name) if kind == "twin" else []:
            reason = f"too close to {twins[0]} to add much"
        by_reason.setdefault(reason, []).append(name)
    if len(search.sketch.columns) == MOST_COLUMNS:
        yield f"Stop at {MOST_COLUMNS} columns, the most that the search takes."
    else:
        yield from (f"Leave out {listing(names)}: {why}." for why, names in by_reason.items())


def for_caution(fit: Fit, search: Selection) -> Iterator[str]:
    """The checks that the model still fails, and the findings that bear on how it was chosen."""
    if not fit.deviance:
        return
    along, sketch = next(iter(fit.ranges), None), search.sketch
    for name in fit.parsed.predictors:
        if name in fit.ranges and (is_far := far_rows(fit.coded.numbers(name))).any():
            named = name_far_rows(fit, name, is_far)
            yield f"{named}. If that is a code or a slip, filter it out and search again."
            continue
        with suppress(FuncformError):
            if name in fit.ranges and _leaves_pattern(sketch, name):
                verdict = check_continuous(fit, name).linear
            elif name not in fit.ranges and along and _leaves_pattern(sketch, along, name):
                verdict = check_factor(fit, name, along).parallel
            else:
                continue
            if verdict.status == "fail" and not _is_allowed_for(fit, name, along):
                yield f"A check of {name} still fails. {verdict.headline} {verdict.finding}"
    if fit.parsed.terms:
        for finding in fit.find("clusters", "serial", "influence"):
            if finding.kind == "influence":
                yield finding.sentence
            elif not (finding.cure and finding.cure.formula):
                yield f"{finding.sentence} {_AS_IF_INDEPENDENT}"


def _leaves_pattern(sketch: Sketch, along: str, by: str | None = None) -> bool:
    """Whether runs of a column's values hold enough of the residuals that a check could fail."""
    draft, source = sketch.draft, sketch.menus[along].source
    runs = source.runs(_RUNS if by is None else _RUNS // 4)
    if by is not None:
        runs = runs + (_RUNS // 4) * sketch.menus[by].source.cells
    weights = np.bincount(runs, None if draft.roots is None else np.square(draft.roots))
    explained = between_squares(np.bincount(runs, weighted(draft.residuals, draft.roots)), weights)
    beyond_chance = explained - np.count_nonzero(weights) / 2 * draft.rss / draft.n
    return bool(
        beyond_chance > (DEFAULT_THRESHOLDS.linear**2 * draft.total + 8 * draft.rss / draft.n) / 2
    )


def _is_allowed_for(fit: Fit, name: str, along: str | None) -> bool:
    """Whether a factor's slopes, which do differ, are each their own in the model."""
    return name not in fit.ranges and any(
        {name, along} == set(term_columns(t)) for t in fit.parsed.terms
    )
