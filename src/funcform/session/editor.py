"""Every edit of the workbench, as a method. It has no widgets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from funcform.analysis.choosing.suggestion import Suggestion, suggest_from
from funcform.data.columns import column_kind
from funcform.data.tables import as_frame, get_column
from funcform.errors import FuncformError, did_you_mean, require_choice
from funcform.formula.expression import Column
from funcform.formula.parsing import Formula, Term, parse_formula, term_text
from funcform.formula.tokens import quote_name
from funcform.formula.transforms import without_power
from funcform.model.errors_choice import Errors
from funcform.model.family import as_family
from funcform.model.findings.finding import Cure
from funcform.model.fit import Fit
from funcform.session.forms import current_walk
from funcform.session.history import Edit, State
from funcform.session.keeper import Keeper
from funcform.session.models import Model, Pin
from funcform.session.pins import compare_pins
from funcform.session.report import write_report
from funcform.session.script import session_script
from funcform.session.steps import Collapse, Filter, LeaveOut, Relevel, SetKind, Step
from funcform.session.steps.recodings import checked_levels, is_as_given, without_columns
from funcform.session.turns import in_turn


class Editor(Keeper):
    """An edit that cannot be carried out raises an error, and changes nothing."""

    @property
    def current(self) -> State:
        return self.session.state

    @property
    def data(self) -> pd.DataFrame:
        """The table after the filters and merges."""
        return as_frame(self.project.prepared(self.current).table)

    @property
    def fit(self) -> Fit:
        """The current model."""
        return self.project.fit(self.current)

    @property
    def formula(self) -> str:
        """The current model's formula, which can be set."""
        model = self._session and self.current.model
        return model.formula if model else ""

    @formula.setter
    def formula(self, text: str) -> None:
        parsed = parse_formula(text, self.data.columns)
        self.set_formula(f"Set the formula to {parsed}", parsed)

    @property
    def response(self) -> str | None:
        """The response's column. Setting it starts again from `response ~ 1`."""
        return self._model.parsed.response.columns[0] if self.formula else None

    @response.setter
    def response(self, name: str) -> None:
        self.set_formula(f"Choose {name} as the response", Formula(Column(str(name))))

    @property
    def family(self) -> str:
        """How the response is taken, which can be set: "gaussian", or a family of `glm`'s."""
        return self._model.family or "gaussian"

    @family.setter
    def family(self, name: str) -> None:
        family, formula = as_family(name), self._model.parsed
        if not family.is_gaussian:
            # The link takes the place of any power.
            formula = replace(formula, response=without_power(formula.response))
        self.set_formula(f"Take {formula.response} as {family.title}", formula, family=family.name)

    @property
    def skipped(self) -> list[str]:
        """A sentence for each saved step that does not apply to the table as it now is."""
        return self.project.prepared(self.current).skipped

    @in_turn()
    def commit(self, edit: Edit) -> None:
        """Make an edit, as one thing to undo."""
        before, session = self.current, self.session.after(edit)
        # A suggestion that changes nothing still brings its forms.
        if session.state == before and (not edit.is_suggestion or current_walk(self.session)):
            return
        for outcome in self.project.prepared(session.state).outcomes:
            if outcome.problem and any(outcome.step is step for step in edit.steps):
                raise FuncformError(outcome.problem)
        # New rows may have broken the model, and mending it can take several steps.
        if edit.model or self._can_fit(before):
            self.project.fit(session.state)
        self._keep(session)

    @in_turn()
    def set_formula(
        self,
        sentence: str,
        formula: Formula,
        steps: Sequence[Step] = (),
        reasons: Sequence[str] = (),
        family: str | None = None,
    ) -> None:
        """Take some steps and change the formula, keeping the model's other settings.

        Without a `family`, a new response is taken as its values suggest.
        """
        before = self.current.model
        model = before or Model(str(formula), self._default_weights)
        model = msgspec.structs.replace(model, formula=str(formula))
        if family:
            model = model.taken_as(family)
        elif before is None or before.parsed.response != formula.response:
            model = model.taken_from(self.data)
        self.commit(Edit(sentence, tuple(reasons), tuple(steps), model))

    @in_turn()
    def undo(self) -> None:
        """Take back the last edit."""
        if self.session.edits:
            self._keep(self.session.undo())

    @in_turn()
    def redo(self) -> None:
        """Make the last edit that was undone."""
        if self.session.undone:
            self._keep(self.session.redo())

    @in_turn()
    def filter(self, column: str, rule: str, value: Any = None) -> None:
        """Keep some rows, by a rule such as ">", "<= quantile", "in", "not in" or "present"."""
        step = Filter.checked(get_column(self.data, column), rule, value, self.current.recodings)
        self.commit(Edit(steps=(step,)))

    @in_turn()
    def leave_out(self, *positions: int) -> None:
        """Drop the rows at these positions in `data`."""
        rows = self.project.filtered(self.current.filters).table
        for position in positions or [None]:
            if not pd.api.types.is_integer(position) or position not in range(len(rows)):
                raise FuncformError(
                    f"a row's position is from 0 to {len(rows) - 1:,}, not {position!r}."
                )
        self.commit(Edit(steps=(LeaveOut.of(rows, sorted(set(positions))),)))

    @in_turn()
    def set_errors(
        self, vcov: str | None = None, cluster: str | None = None, time: str | None = None
    ) -> None:
        """Choose the model's errors, as `lm` does. With no argument they are classical."""
        errors = Errors.read(vcov, cluster, time)
        sentence = f"Cluster by {cluster}" if errors.cluster else f"Use {errors.kind} errors"
        self.commit(Edit(sentence, model=self._model.with_errors(errors)))

    @in_turn()
    def apply(self, cure: Cure | None) -> None:
        """Take the `cure` of one of the findings of `fit`."""
        if not isinstance(cure, Cure) or cure.terms:
            raise FuncformError("that is no change to the model. Give a finding's cure.")
        if cure.leave_out:
            self.leave_out(*cure.leave_out)
        elif cure.family:
            self.family = cure.family
        elif cure.formula:
            self.set_formula(f"{cure.label}: {cure.formula}", cure.formula)
        else:
            self.set_errors(cure.vcov, cure.cluster, cure.time)

    @in_turn()
    def set_kind(self, column: str, kind: str) -> None:
        """Treat a column as a "factor" or as "numeric", or give it back the kind that it had."""
        given, recodings = get_column(self.project.given, column), self.current.recodings
        name = str(given.name)
        require_choice("kind", kind, dict.fromkeys(["factor", "numeric", column_kind(given)]))
        if column_kind(self.data[name]) == kind:
            return
        if is_as_given(given, kind, recodings):
            sentence = f"Treat {name} as it was given"
            self.commit(Edit(sentence, recodings=without_columns(recodings, [name])))
        elif kind == "factor" or column_kind(given) != "date":
            self.commit(Edit(steps=(SetKind(name, "factor" if kind == "factor" else "numeric"),)))
        elif kind == "date":
            raise FuncformError(f"{name} has merged levels, which are no dates. Undo the merge.")
        else:
            raise FuncformError(f"{name} holds dates, which a model already counts in days.")

    @in_turn()
    def relevel(self, column: str, levels: Any) -> None:
        """Put one of a factor's levels first, or several."""
        values = get_column(self.data, column)
        self.commit(Edit(steps=(Relevel(str(column), checked_levels(values, levels)),)))

    @in_turn()
    def merge(self, column: str, groups: Mapping[str, Sequence[Any]]) -> None:
        """Merge levels, given as for `fct_collapse`."""
        self.commit(Edit(steps=(Collapse.checked(get_column(self.data, column), groups),)))

    @in_turn()
    def unmerge(self, column: str) -> None:
        """Give a column its levels back, as they were before its first merge."""
        name, recodings = str(get_column(self.data, column).name), self.current.recodings
        if name not in self.current.merged:
            raise FuncformError(f"{name} has no merged levels.")
        first = next(
            i for i, s in enumerate(recodings) if isinstance(s, Collapse) and s.column == name
        )
        kept = recodings[:first] + without_columns(recodings[first:], [name])
        self.commit(Edit(f"Unmerge the levels of {name}", recodings=kept))

    @in_turn()
    def add(self, terms: str) -> None:
        """Add a column, or terms such as "log(carat)" and "log(carat):cut"."""
        formula, added = self._model.parsed, self._read_terms(terms)
        sentence = f"Add {' + '.join(map(term_text, added))}"
        self.set_formula(sentence, formula.with_terms([*formula.terms, *added]))

    @in_turn()
    def drop(self, term: str) -> None:
        """Drop a term, and any interaction that holds it."""
        formula, dropped = self._model.parsed, [set(each) for each in self._read_terms(term)]
        if not any(set(each) in dropped for each in formula.parts):
            hint = did_you_mean(term, map(term_text, formula.parts))
            raise FuncformError(f"the model has no term {term!r}. {hint}")
        kept = [each for each in formula.parts if not any(gone <= set(each) for gone in dropped)]
        smaller = replace(formula, offsets=()).with_terms(kept)
        smaller = replace(smaller, intercept=formula.intercept or not smaller.terms)
        self.set_formula(f"Drop {term}", smaller)

    @in_turn()
    def suggest(self) -> Suggestion:
        """Load what `suggest` proposes, as one edit, and return the proposal with its reasons."""
        data, model = self.data, self._model
        response = model.parsed.response.columns[0]
        if model.family and not isinstance(model.parsed.response, Column):
            raise FuncformError(
                f"Suggest needs a response of one column, which {model.parsed.response} is not. "
                "Add terms in the Build tab."
            )
        # An offset is on the response's scale, so the search may not choose another.
        offsets = model.parsed.offsets
        start = Formula(model.parsed.response if offsets else Column(response), offsets=offsets)
        empty = Model(str(start), model.weights, model.family, cluster=model.cluster).fit(data)
        proposal = suggest_from(empty, None, self.show_progress)
        merges = [
            Collapse.checked(data[name], each) for name, each in proposal.merges.items() if each
        ]
        sentence = f"Take the suggestion {proposal.formula}"
        self.set_formula(sentence, proposal.parsed, merges, proposal.steps, proposal.fit.family)
        return proposal

    @property
    def forms(self) -> pd.DataFrame:
        """The latest suggestion's `forms`, until the rows or the model change in another way."""
        if (walk := current_walk(self.session)) is None:
            raise FuncformError("the model is not from a suggestion. Press Suggest first.")
        return self.project.forms(walk.suggested)

    @in_turn()
    def take_form(self, place: int) -> None:
        """Make a row of `forms` the current model."""
        formulas = self.forms["formula"].tolist()
        if not pd.api.types.is_integer(place) or not 0 <= place < len(formulas):
            raise FuncformError(f"a form's row is from 0 to {len(formulas) - 1}, not {place!r}.")
        model = msgspec.structs.replace(self._model, formula=formulas[place])
        sentence = f"Take form {place + 1} of {len(formulas)}: {model.formula}"
        self.commit(Edit(sentence, model=model, is_form=True))

    @in_turn()
    def pin(self) -> None:
        """Keep the current model, with its merges and kinds, for `comparison`."""
        pins = dict.fromkeys([*self.current.pins, Pin.of(self._model, self.current.recodings)])
        self.commit(Edit(f"Pin {self.formula}", pins=tuple(pins)))

    @in_turn()
    def unpin(self, which: int | str) -> None:
        """Remove a pin, given by its row in `comparison` or by its formula."""
        pin = self._find_pin(which)
        others = tuple(each for each in self.current.pins if each != pin)
        self.commit(Edit(f"Remove the pin {pin.model.formula}", pins=others))

    @in_turn()
    def restore(self, which: int | str) -> None:
        """Make a pin the current model again, with its merges and kinds. The filters stay."""
        pin = self._find_pin(which)
        if pin != self.current.as_pin:
            others = without_columns(self.current.recodings, pin.model.columns)
            sentence = f"Restore the pin {pin.model.formula}"
            self.commit(Edit(sentence, model=pin.model, recodings=others + pin.recodings))

    def comparison(self) -> pd.DataFrame:
        """The pinned models and the current one, on the rows that the filters now leave."""
        return compare_pins(self.project, self.current, self.show_progress)

    def code(self) -> str:
        """Python that rebuilds the filters, merges, pins, model and plot from `df`."""
        return session_script(self.project, self.session)

    def report(self, path: str | PathLike[str], overwrite: bool = False) -> Path:
        """Write one self-contained HTML page about the data, the steps and the model."""
        return write_report(path, self.project, self.session, overwrite, self.show_progress)

    def show_progress(self, done: float) -> None:
        """Called during long computations."""

    @property
    def _model(self) -> Model:
        if self.current.model is None:
            raise FuncformError("there is no model yet. Choose a response.")
        return self.current.model

    def _can_fit(self, state: State) -> bool:
        try:
            self.project.fit(state)
        except FuncformError:
            return False
        return True

    def _find_pin(self, which: int | str) -> Pin:
        pins = self.current.pins
        if isinstance(which, str):
            formula = str(parse_formula(which, self.data.columns))
            found = [pin for pin in pins if pin.model.formula == formula]
        else:
            found = [pin for place, pin in enumerate(pins) if place == which]
        if len(found) != 1:
            cause = "several pins are" if found else "there is no pin"
            raise FuncformError(f"{cause} {which!r}. Give the pin's row in comparison(), from 0.")
        return found[0]

    def _read_terms(self, text: str) -> tuple[Term, ...]:
        if pd.api.types.is_list_like(text):
            return tuple(term for each in text for term in self._read_terms(each))
        data, text = self.data, str(text)
        text = quote_name(str(get_column(data, text).name)) if text in data else text
        return parse_formula(f"{self._model.parsed.response} ~ {text}", data.columns).parts
