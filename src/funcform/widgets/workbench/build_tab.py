"""The Build tab: step through the candidates, strongest first, and add or drop terms."""

import math
from functools import lru_cache
from typing import TYPE_CHECKING

import ipywidgets

from funcform.analysis.choosing.ranking import rank_predictors
from funcform.analysis.columns.profile import restates
from funcform.errors import FuncformError
from funcform.formula.parsing import term_text
from funcform.formula.powers import as_power
from funcform.model.fit import Fit
from funcform.session.steps import Collapse
from funcform.text import number
from funcform.views.candidates import candidate_variable, candidate_view, with_powers
from funcform.views.view import View
from funcform.views.workspace import Workspace
from funcform.widgets import controls
from funcform.widgets.workbench.candidate import CandidateExplorer
from funcform.widgets.workbench.tab import Tab, matching

if TYPE_CHECKING:
    from funcform.widgets.workbench.bench import Workbench

_MOST_SUSPECTS = 5


class BuildTab(Tab):
    def __init__(self, bench: "Workbench") -> None:
        super().__init__(bench)
        self._spaces = lru_cache(1)(lambda _prepared, weights: Workspace(bench.data, weights))
        self._rankings = lru_cache(1)(self._rank)
        self._ranked_fit: Fit | None = None
        self.explorer: CandidateExplorer | None = None
        self._predictor = self._redraw_on(controls.predictor_slider([""]))
        self._search = self._redraw_on(
            ipywidgets.Text(placeholder="search", layout={"flex": "0 1 120px"})
        )
        self._gain = controls.text("grow", "one-line")
        self._first, self._second = ipywidgets.Dropdown(description="Term"), ipywidgets.Dropdown()
        self._holder = ipywidgets.VBox()
        self._actions = [
            bench.button(
                "Straighten", "Search the powers for both axes", lambda: self.showing().straighten()
            ),
            bench.button(
                "Keep powers", "Put the model's own columns on the powers shown", self._keep_powers
            ),
            bench.button("Add", "Add this predictor, with the powers and merges shown", self._add),
        ]
        self._actions[-1].button_style = "primary"
        self.children = (
            controls.row(self._predictor, self._search, *self._actions),
            controls.row(self._gain),
            self._holder,
            controls.row(
                controls.styled(self._first, "grow"),
                bench.button(
                    "Drop", "Drop this term, and any interaction that holds it", self._drop
                ),
                bench.button("Interact with", "Add the product of the two terms", self._interact),
                controls.styled(self._second, "grow"),
            ),
        )

    def show(self) -> None:
        fit = self.bench.fit
        terms = [term_text(term) for term in fit.parsed.terms]
        for dropdown, default in ((self._first, terms[:1]), (self._second, terms[-1:])):
            kept = dropdown.value if list(dropdown.options) == terms else next(iter(default), None)
            controls.offer(dropdown, terms, kept)
        ranking = self._rankings(fit)
        names = matching(list(ranking), self._search.value)
        is_same = fit is self._ranked_fit and self._predictor.value in names
        name = self._predictor.value if is_same else next(iter(names), "")
        self._ranked_fit = fit
        controls.offer(self._predictor, names or [""], name)
        controls.set_class(self._holder, "hidden", not names)
        for control in (self._predictor, *self._actions):
            control.disabled = not names
        if not names:
            reason = "matches the search" if ranking else "is left to add"
            self._gain.value = controls.lines([f"No usable column {reason}."], "muted")
            return
        view, sentence = ranking[name]
        self._gain.value = controls.lines([f"{names.index(name) + 1} of {len(names)}: {sentence}"])
        space = self._spaces(
            self.bench.project.prepared(self.bench.current), fit.spec.weights_column
        )
        if self.explorer is None:
            self.explorer = CandidateExplorer(
                space, view, self._leave_out, self._predictor, self._view_of
            )
            self._holder.children = (self.explorer,)
        self.explorer.show(space, view)

    def _view_of(self, name: str) -> View:
        return self._rankings(self.bench.fit)[name][0]

    def _rank(self, fit: Fit) -> dict[str, tuple[View, str]]:
        """Each candidate's opening view, and a sentence on what it would add."""
        ranking = rank_predictors(fit, straighten=True, progress=self.bench.show_progress)
        ranked = {}
        for row in ranking[ranking["bic_change"].notna()].itertuples():
            power = None if math.isnan(row.power) else as_power(row.power)
            verb = "improves" if row.bic_change < 0 else "worsens"
            ranked[row.predictor] = (
                candidate_view(fit, row.predictor, power),
                f"{row.predictor} adds {number(row.r_squared_gain, 3)} to R² and {verb} BIC by "
                f"{number(abs(row.bic_change), 3)}. {row.note}",
            )
        # A copy of the response tops any ranking, and is no predictor.
        for name in list(ranked)[:_MOST_SUSPECTS]:
            if restates(fit.spec.table, fit.parsed.columns[0], name):
                warning = f"{name} restates the response, so it explains nothing."
                ranked[name] = (ranked.pop(name)[0], warning)
        return ranked

    def showing(self) -> CandidateExplorer:
        if self.explorer is None:
            raise FuncformError("no candidate is showing.")
        return self.explorer

    def _keep_powers(self) -> None:
        explorer = self.showing()
        formula = with_powers(self.bench.fit.parsed, explorer.opened, explorer.chosen)
        self.bench.set_formula(f"Set the powers: {formula}", formula)

    def _add(self) -> None:
        explorer = self.showing()
        view = explorer.chosen
        formula = with_powers(self.bench.fit.parsed, explorer.opened, view)
        formula = formula.with_terms([*formula.terms, (candidate_variable(view),)])
        merges = [Collapse(view.grouping, view.merges)] if view.merges else []
        self.bench.set_formula(f"Add {view.grouping}: {formula}", formula, merges)

    def _drop(self) -> None:
        if self._first.value is None:
            raise FuncformError("the model has no term to drop.")
        self.bench.drop(self._first.value)

    def _interact(self) -> None:
        if self._first.value == self._second.value:
            raise FuncformError("an interaction takes two different terms. Add both first.")
        self.bench.add(f"{self._first.value}:{self._second.value}")

    def _leave_out(self, row: int) -> None:
        self.bench.leave_out(row)
