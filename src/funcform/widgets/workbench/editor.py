"""The workbench's model and history, with every edit as a method. It has no widgets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from funcform.analysis.choosing.comparison import compare
from funcform.analysis.choosing.suggestion import suggest
from funcform.data.aliases import Table
from funcform.data.columns import level_name
from funcform.data.tables import get_column
from funcform.errors import FuncformError, did_you_mean
from funcform.formula.expression import Column
from funcform.formula.parsing import Formula, Term, parse_formula, term_text
from funcform.formula.tokens import quote_name
from funcform.model.fit import Fit
from funcform.session.recipe import Project, Recipe
from funcform.session.report import write_report
from funcform.session.steps import Collapse, Filter, Relevel, SetKind, Step
from funcform.views.candidates import likely_response


class Editor:
    """An edit that cannot be carried out raises an error, and changes nothing."""

    _project: Project | None = None
    _past: tuple[Recipe, ...] = (Recipe(),)
    _undone: tuple[Recipe, ...] = ()

    @property
    def project(self) -> Project:
        if self._project is None:
            raise FuncformError("there is no table yet. Choose or upload one.")
        return self._project

    @property
    def recipe(self) -> Recipe:
        return self._past[-1]

    @property
    def data(self) -> pd.DataFrame:
        """The table after the filters and merges."""
        return self.project.table(self.recipe.steps).copy(deep=False)

    @property
    def fit(self) -> Fit:
        """The current model."""
        return self.project.fit(self.recipe)

    @property
    def formula(self) -> str:
        """The current model's formula, which can be set."""
        return str(self.recipe.formula or "")

    @formula.setter
    def formula(self, text: str) -> None:
        parsed = parse_formula(text, self.data.columns)
        self.commit(f"Set the formula to {parsed}", formula=parsed)

    @property
    def response(self) -> str | None:
        """The response's column. Setting it starts again from `response ~ 1`."""
        return self.recipe.formula.response.columns[0] if self.recipe.formula else None

    @response.setter
    def response(self, name: str) -> None:
        self.commit(f"Choose {name} as the response", formula=Formula(Column(str(name))))

    def load(
        self, data: Table, response: str | None = None, weights: str | None = None, source: str = ""
    ) -> None:
        """Start afresh on a table. `source` is the call that loads it, for `code` to mention."""
        project = Project(data, weights, source)
        name = likely_response(project.table(())) if response is None else str(response)
        recipe = Recipe(formula=None if name is None else Formula(Column(name)))
        if recipe.formula:
            project.fit(recipe)
        self._project, self._past, self._undone = project, (recipe,), ()
        self._changed(is_new_table=True)

    def commit(self, sentence: str = "", steps: Sequence[Step] = (), **changes: Any) -> None:
        """Take some steps and change the recipe, as one thing to undo."""
        before = self.recipe
        recipe, story = replace(before, **changes), []
        for step in steps:
            recipe = replace(recipe, steps=(*recipe.steps, step))
            story.append(self.project.describe(recipe.steps))
        if recipe == before:
            return
        if recipe.formula:
            self.project.fit(recipe)
        recipe = replace(recipe, story=(*before.story, *story, *filter(None, [sentence])))
        self._past, self._undone = (*self._past, recipe), ()
        self._changed()

    def undo(self) -> None:
        """Take back the last edit."""
        if len(self._past) > 1:
            self._past, self._undone = self._past[:-1], (*self._undone, self.recipe)
            self._changed()

    def redo(self) -> None:
        """Make the last edit that was undone."""
        if self._undone:
            self._past, self._undone = (*self._past, self._undone[-1]), self._undone[:-1]
            self._changed()

    def filter(self, column: str, rule: str, value: Any = None) -> None:
        """Keep some rows, by a rule such as ">", "<= quantile", "in", "not in" or "present"."""
        self.commit(steps=[Filter.checked(self.data, str(column), rule, value)])

    def set_kind(self, column: str, kind: str) -> None:
        """Treat a column as a "factor" or as "numeric"."""
        self.commit(steps=[SetKind(str(column), kind)])

    def relevel(self, column: str, levels: Sequence[Any]) -> None:
        """Put some of a factor's levels first."""
        self.commit(steps=[Relevel(str(column), tuple(map(level_name, levels)))])

    def merge(self, column: str, groups: Mapping[str, Sequence[Any]]) -> None:
        """Merge levels, given as for `fct_collapse`."""
        self.commit(steps=[Collapse.of(column, groups)])

    def add(self, terms: str) -> None:
        """Add a column, or terms such as "log(carat)" and "log(carat):cut"."""
        formula, added = self.fit.parsed, self._read_terms(terms)
        sentence = f"Add {' + '.join(map(term_text, added))}"
        self.commit(sentence, formula=formula.with_terms([*formula.terms, *added]))

    def drop(self, term: str) -> None:
        """Drop a term, and any interaction that holds it."""
        formula, dropped = self.fit.parsed, [set(each) for each in self._read_terms(term)]
        if not any(set(each) in dropped for each in formula.terms):
            hint = did_you_mean(term, map(term_text, formula.terms))
            raise FuncformError(f"the model has no term {term!r}. {hint}")
        kept = [each for each in formula.terms if not any(gone <= set(each) for gone in dropped)]
        self.commit(
            f"Drop {term}",
            formula=replace(formula.with_terms(kept), intercept=formula.intercept or not kept),
        )

    def pin(self) -> None:
        """Keep the current model for `comparison`."""
        pinned = dict.fromkeys([*self.recipe.pinned, self.fit.parsed])
        self.commit(f"Pin {self.formula}", pinned=tuple(pinned))

    def comparison(self) -> pd.DataFrame:
        """The pinned models of this response and the current one, on the table as it now is."""
        current = self.fit.parsed
        rivals = [f for f in self.recipe.pinned if f.response.columns == current.response.columns]
        formulas = [str(formula) for formula in dict.fromkeys([*rivals, current])]
        return compare(
            formulas, self.data, self.project.weights_column, progress=self.show_progress
        )

    def suggest(self) -> Any:
        """Load what `suggest` proposes, as one edit, and return the proposal with its reasons."""
        response, weights = self.fit.parsed.response.columns[0], self.project.weights_column
        proposal = suggest(self.data, response, weights=weights, progress=self.show_progress)
        merges = [
            Collapse.of(column, groups) for column, groups in proposal.merges.items() if groups
        ]
        story = " ".join([f"Take the suggestion {proposal.formula}.", *proposal.steps])
        self.commit(story, merges, formula=proposal.parsed)
        return proposal

    def code(self) -> str:
        """Python that rebuilds the filters, merges, model and plot from `df`."""
        return self.project.code(self.recipe)

    def report(self, path: str | PathLike[str], overwrite: bool = False) -> Path:
        """Write one self-contained HTML page about the data, the steps and the model."""
        return write_report(path, self.fit, self.recipe.story, self.code(), overwrite)

    def _read_terms(self, text: str) -> tuple[Term, ...]:
        if pd.api.types.is_list_like(text):
            return tuple(term for each in text for term in self._read_terms(each))
        data, text = self.data, str(text)
        text = quote_name(str(get_column(data, text).name)) if text in data else text
        return parse_formula(f"{self.fit.parsed.response} ~ {text}", data.columns).terms

    def _changed(self, is_new_table: bool = False) -> None:
        raise NotImplementedError

    def show_progress(self, done: float) -> None:
        raise NotImplementedError
