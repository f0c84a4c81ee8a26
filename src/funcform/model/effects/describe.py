"""`Fit.effects`: choose each column's comparisons, measure them, and keep the telling short."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby, product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from funcform import display
from funcform.data.names import is_named_as_group, is_named_as_label
from funcform.errors import FuncformError, require_level
from funcform.formula.parsing import term_columns
from funcform.model.along import as_said
from funcform.model.chosen_values import read_choices
from funcform.model.covariance import Covariance
from funcform.model.effects.comparison import Comparison, Measured, measure
from funcform.model.effects.stories import tell_story
from funcform.model.effects.subject import Context, Subject
from funcform.model.effects.wording import (
    name_values,
    ratio_name,
    ratios,
    response_name,
    where,
    write_sentence,
)
from funcform.model.link_scale import POINTS
from funcform.model.prediction import Predictor
from funcform.text import listing

MAX_EFFECTS = 20_000
_COLUMNS = ["term", "sentence", "estimate", "conf_low", "conf_high", "unit"]
_MOST_LINES, _MOST_LINES_IN_CONTEXTS = 12, 8
"""A column with more rows than this is summed up in print."""
_MOST_VALUES_REPEATED = 3
_LEAST_POINTS, _LEAST_CHANGE = 0.1, 1e-4


class Effects(pd.DataFrame):
    """A frame that shows its sentences whole, and sums up a column that has very many."""

    @property
    def lines(self) -> list[tuple[str, str]]:
        """The terms and sentences that are printed."""
        return list(self.attrs.get("lines", zip(self["term"], self["sentence"], strict=True)))

    def __repr__(self) -> str:
        sentences = [sentence for _, sentence in self.lines] or ["The model has no terms."]
        return "\n".join([*sentences, *self.attrs.get("notes", ())])

    def _repr_html_(self) -> str:
        table = display.html_table(("term", "what it says"), self.lines, n_left=2)
        return display.html_block(table, display.html_lines(self.attrs.get("notes", ())))


def describe_effects(
    predictor: Predictor, covariance: Covariance, level: float, at: Mapping[str, Any] | None
) -> Effects:
    """See `Fit.effects`. A column in an interaction is described at values of its partners."""
    require_level(level)
    coded, scale = predictor.coded, predictor.scale
    chosen = read_choices(coded, at)
    held = coded.typical | {name: values[0] for name, values in chosen.items() if len(values) == 1}
    subjects = {
        name: Subject(name, predictor, covariance, held) for name in coded.formula.predictors
    }
    reader = _Reader(predictor, covariance, level, held)
    found = reader.measure([c for s in subjects.values() for c in _compare(s, subjects, chosen)])
    stated = {} if scale.is_uniform else held
    table = [(m.comparison.term, reader.say(m, stated), *m.change, scale.unit) for m in found]
    effects = Effects(table, columns=_COLUMNS)
    if called := ratio_name(scale):
        names = [called.replace(" ", "_"), "ratio_low", "ratio_high"]
        effects[names] = np.reshape([ratios(each) for each in found], (-1, 3))

    notes, shortened, lines = [], [], []
    if len(stated) > _MOST_VALUES_REPEATED:
        notes.append(f"Unless a sentence says otherwise, {name_values(coded, stated)}.")
        stated = {}
    for column, group in groupby(found, lambda each: each.comparison.column):
        rows = list(group)
        most = _MOST_LINES_IN_CONTEXTS if rows[0].comparison.context else _MOST_LINES
        is_long = len(rows) > most and len(chosen.get(column, ())) < 2
        if is_long and len(short := list(reader.sum_up(subjects[column], rows, stated))) < len(
            rows
        ):
            lines += short
            shortened.append(column)
        else:
            rows += reader.measure(list(_whole_range(subjects[column], rows)))
            lines += [(each.comparison.term, reader.say(each, stated)) for each in rows]
    if shortened:
        notes.append(
            f"Only the extremes of {listing(shortened)} are told here. The frame has all "
            f"{len(table):,} comparisons, and effects(at=...) picks some."
        )
    if notes or len(lines) > len(table):
        effects.attrs = {"lines": lines, "notes": notes}
    return effects


def _compare(
    subject: Subject, subjects: Mapping[str, Subject], chosen: Mapping[str, list[Any]]
) -> Iterator[Comparison]:
    """At each combination of values of the columns that share a term with the subject."""
    column = subject.column
    terms = map(term_columns, subject.coded.formula.terms)
    names = dict.fromkeys(n for term in terms if column in term for n in term if n != column)
    partners = {name: chosen.get(name) or subjects[name].usual_values for name in names}
    own = chosen[column] if len(chosen.get(column, ())) > 1 else None
    own = own or (subject.usual_values if subject.factor else None)
    if (len(own) - 1 if own else 2) * prod(map(len, partners.values())) > MAX_EFFECTS:
        raise FuncformError(
            f"{column} interacts with {listing(partners)}, which would take more than "
            f"{MAX_EFFECTS:,} sentences. Pick some of their values with at=, or use plot_effect."
        )
    for values in product(*partners.values()):
        context = dict(zip(partners, values, strict=True))
        yield from subject.among(own, context) if own else tell_story(subject, context)


@dataclass(frozen=True, eq=False)
class _Reader:
    predictor: Predictor
    covariance: Covariance
    level: float
    held: Mapping[str, Any]

    def measure(self, comparisons: list[Comparison]) -> list[Measured]:
        return measure(comparisons, self.held, self.predictor, self.covariance, self.level)

    def say(self, measured: Measured, stated: Mapping[str, Any]) -> str:
        coded, scale = self.predictor.coded, self.predictor.scale
        column, start = measured.comparison.column, measured.comparison.start
        others = {name: value for name, value in stated.items() if name != column}
        is_noted = not stated and start == self.held[column]
        if measured.comparison.kind == "step" and not scale.is_uniform and not is_noted:
            others = {column: as_said(coded, column, start)} | others
        return write_sentence(measured, coded, scale, self.level, others)

    def sum_up(
        self, subject: Subject, rows: list[Measured], stated: Mapping[str, Any]
    ) -> Iterator[tuple[str, str]]:
        """Of many levels, the highest and lowest; of many contexts, those at the extremes."""
        groups = [list(group) for _, group in groupby(rows, lambda m: m.comparison.context)]
        has_many_levels = subject.factor is not None and len(groups[0]) > 2
        if has_many_levels:
            groups = [[m] for m in self.measure([_extremes(subject, each) for each in groups])]
        if sum(map(len, groups)) > _MOST_LINES_IN_CONTEXTS and len(groups) > 2:
            groups = _outermost(groups)
        for group in groups:
            if has_many_levels:
                yield from self._turns_among_codes(subject, group[0].comparison.context)
            yield from ((subject.term, self.say(each, stated)) for each in group)

    def _turns_among_codes(self, subject: Subject, context: Context) -> Iterator[tuple[str, str]]:
        """Levels that are numbers, such as hours, make a curve, unless they only name things."""
        if is_named_as_label(subject.column) or is_named_as_group(subject.column):
            return
        codes = np.array(subject.usual_values, dtype=object)
        if not all(isinstance(code, int | float) for code in codes) or (np.diff(codes) < 0).any():
            return
        turns = subject.curve(codes, context).turns
        told = [
            f"{verb} at {subject.column} {listing(subject.show(codes[at]) for at in places)}"
            for verb, kind in (("peaks", "peak"), ("bottoms out", "trough"))
            if (places := [at for at in turns if turns[at] == kind])
        ]
        if told:
            name, coded = response_name(self.predictor.scale), self.predictor.coded
            yield subject.term, f"{name} {', and '.join(told)}{where(coded, context)}."


def _whole_range(subject: Subject, rows: list[Measured]) -> Iterator[Comparison]:
    """Where one step hardly moves the response, the whole range shows whether the column does."""
    (only, *others), scale = rows, subject.predictor.scale
    is_slight = not abs(only.change[0]) >= (
        _LEAST_POINTS if scale.unit == POINTS else _LEAST_CHANGE
    )
    is_lone_step = not others and only.comparison.kind == "step" and not only.comparison.scope
    if is_slight and is_lone_step and (scale.unit == POINTS or abs(only.change[0]) > 0):
        start, end = subject.round_values[[0, -1]].tolist()
        words = f"from {subject.column} {subject.show(start)} to {subject.show(end)}"
        yield replace(only.comparison, start=start, end=end, kind="stretch", subject=words)


def _extremes(subject: Subject, group: list[Measured]) -> Comparison:
    first = group[0].comparison
    heights = {m.comparison.end: m.change[0] for m in group if not np.isnan(m.change[0])}
    if not heights:
        return first
    order = sorted((heights := {first.start: 0.0} | heights), key=heights.__getitem__)
    found = subject.between_levels(order[0], order[-1], first.context)
    return replace(
        found, subject=f"{found.subject}, the highest,", baseline=f"{found.baseline}, the lowest,"
    )


def _outermost(groups: list[list[Measured]]) -> list[list[Measured]]:
    """The contexts in which the largest change is least and greatest."""
    largest = [max(np.nan_to_num([m.change[0] for m in group]), key=abs) for group in groups]
    return [groups[at] for at in sorted({int(np.argmin(largest)), int(np.argmax(largest))})]
