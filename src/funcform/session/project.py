"""Carry out a session's steps on its table, remembering the latest results."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from funcform.analysis.choosing.forms import simpler_forms
from funcform.data.aliases import Table
from funcform.data.tables import as_frame
from funcform.errors import FuncformError
from funcform.model.fit import Fit
from funcform.session.history import State
from funcform.session.marks import Signature
from funcform.session.models import Pin
from funcform.session.sources import Source, file_name, reading_notes
from funcform.session.steps import LeaveOut, Recoding, RowStep, Step
from funcform.session.steps.coded import coded_column, column_code
from funcform.text import counted, listing

_KEPT = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Outcome:
    """What became of a step. One that does not apply to today's rows is skipped, and stays."""

    step: Step
    sentence: str
    code: str = ""
    problem: str = ""

    @staticmethod
    def skipped(step: Step, problem: object) -> "Outcome":
        return Outcome(step, f"{step} (skipped: {problem})", problem=str(problem))


@dataclass(frozen=True, eq=False)
class Prepared:
    table: pd.DataFrame
    outcomes: tuple[Outcome, ...]

    @property
    def skipped(self) -> list[str]:
        return [outcome.sentence for outcome in self.outcomes if outcome.problem]


class Project:
    """One table, with the `source` that it was loaded from, if any.

    For a fit's weights and rows, `setup` is the code that made the table from `origin`.
    """

    def __init__(
        self,
        data: Table,
        source: Source | None = None,
        setup: tuple[str, ...] = (),
        origin: Table = None,
    ) -> None:
        self.given, self.source, self.setup = as_frame(data), source, setup
        self.origin = self.given if origin is None else origin
        if self.given.empty:
            raise FuncformError("the table has no rows or no columns. Check how it was made.")
        if (repeated := self.given.columns[self.given.columns.duplicated()]).size:
            raise FuncformError(f"several columns are named {repeated[0]!r}. Rename all but one.")
        self.name = source.name if source else file_name(self.given)
        """That of the file or data set that the table came from, if it is known."""
        self.reading_notes = reading_notes(self.given)
        self.given.attrs = {}  # pandas would copy them for every column that is looked at.
        self.signature = Signature.of(self.given)
        self._outcomes: list[Outcome] = []
        self._left = self.given
        self._dropped_by = np.full(len(self.given), _KEPT, dtype=np.int32)
        """For each row, the place in `_outcomes` of the filter that dropped it."""
        self.filtered = lru_cache(2)(self._filter)
        self._prepared = lru_cache(3)(self._prepare)
        self.forms = lru_cache(2)(lambda state: simpler_forms(self.fit(state)))
        self._fits = lru_cache(2)(
            lambda table_of, model: model.fit(self._prepared(*table_of).table)
        )

    def prepared(self, state: State) -> Prepared:
        """The table after the filters and the recodings."""
        return self._prepared(state.filters, state.recodings)

    def fit(self, state: State) -> Fit:
        if state.model is None:
            raise FuncformError("there is no model yet. Choose a response.")
        return self._fits((state.filters, state.recodings), state.model)

    def fit_pin(self, state: State, pin: Pin) -> Fit:
        """A pinned model on the state's rows, with its own recodings, all of which must apply."""
        if pin == state.as_pin:
            return self.fit(state)
        own = recode(self.filtered(state.filters).table, pin.recodings)
        for outcome in own.outcomes:
            if outcome.problem:
                raise FuncformError(outcome.problem)
        return pin.model.fit(own.table)

    def _prepare(self, filters: tuple[RowStep, ...], recodings: tuple[Recoding, ...]) -> Prepared:
        filtered = self.filtered(filters)
        recoded = recode(filtered.table, recodings)
        return Prepared(recoded.table, filtered.outcomes + recoded.outcomes)

    def _filter(self, filters: tuple[RowStep, ...]) -> Prepared:
        """Only the filters that the last call did not have are run, however long the history."""
        pairs = zip(filters, self._outcomes, strict=False)
        shared = next(
            (place for place, (step, done) in enumerate(pairs) if step != done.step),
            min(len(filters), len(self._outcomes)),
        )
        if shared < len(self._outcomes):
            del self._outcomes[shared:]
            self._dropped_by[self._dropped_by >= shared] = _KEPT
            kept = self._dropped_by == _KEPT
            self._left = self.given if kept.all() else self.given[kept]
        for step in filters[shared:]:
            self._outcomes.append(self._run(step))
        return Prepared(self._left, tuple(self._outcomes))

    def _run(self, step: RowStep) -> Outcome:
        try:
            kept, code = step.select(self._left)
        except FuncformError as error:
            return Outcome.skipped(step, error)
        if not kept.any():
            return Outcome.skipped(step, "no row would be left. Widen the filter.")
        lost, self._left = self._left.index[~kept], self._left[kept]
        self._dropped_by[np.flatnonzero(self._dropped_by == _KEPT)[~kept]] = len(self._outcomes)
        if isinstance(step, LeaveOut):
            sentence = f"Leave out {'row' if len(lost) == 1 else 'rows'} {listing(lost)}"
        else:
            sentence = f"{step} ({counted(len(lost), 'row')} lost)" if len(lost) else str(step)
        return Outcome(step, sentence, code)


def recode(table: pd.DataFrame, steps: tuple[Recoding, ...], variable: str = "data") -> Prepared:
    """Recode a copy of the table that a script calls `variable`."""
    table, outcomes = table.copy(deep=False), []
    for step in steps:
        try:
            table[step.column], code = step.recode(coded_column(table, step.column, variable))
        except FuncformError as error:
            outcomes.append(Outcome.skipped(step, error))
        else:
            line = f"{column_code(step.column, variable)} = {code}"
            outcomes.append(Outcome(step, str(step), line))
    return Prepared(table, tuple(outcomes))
