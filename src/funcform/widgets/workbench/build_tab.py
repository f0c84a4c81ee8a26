"""The Build tab: step through the candidates, strongest first, and add or drop terms."""

from functools import lru_cache

import ipywidgets

from funcform.errors import FuncformError
from funcform.formula.parsing import term_text
from funcform.session.editor import Editor
from funcform.session.history import State
from funcform.session.steps import Collapse
from funcform.views.candidates import candidate_terms, ranked_views, with_powers
from funcform.views.view import View
from funcform.views.workspace import Workspace
from funcform.widgets import controls
from funcform.widgets.workbench.candidate import CandidateExplorer
from funcform.widgets.workbench.tab import Host, Tab, matching


class BuildTab(Tab):
    """Its buttons stand above the picture, near the formula and the line with their result."""

    def __init__(self, editor: Editor, host: Host) -> None:
        super().__init__(editor, host)
        self._spaces = lru_cache(1)(
            lambda prepared, *model: Workspace.for_model(prepared.table, *model)
        )
        self._rankings = lru_cache(1)(lambda fit: ranked_views(fit, editor.show_progress))
        self._shown = State()
        self.explorer: CandidateExplorer | None = None
        self._predictor = self._redraw_on(controls.predictor_slider())
        self._search = self._redraw_on(controls.field("Search", "search", "short", "unlabelled"))
        self._gain = controls.text("grow", "two-lines")
        self._first = controls.menu("Term", [""], "term", "grow")
        self._second = controls.menu("Second term", [""], "term", "grow", "unlabelled")
        self._holder = ipywidgets.VBox()
        self._actions = [
            host.button(
                "Straighten",
                "Search the powers for both axes or, if none will do, the shapes",
                lambda: self.showing().straighten(),
            ),
            host.button(
                "Keep powers", "Put the model's own columns on the powers shown", self._keep_powers
            ),
            host.single_button(
                "Add", "Add this predictor, with the powers, shape and merges shown", self._add
            ),
        ]
        self._actions[-1].button_style = "primary"
        self.children = (
            controls.row(
                self._first,
                host.single_button(
                    "Drop", "Drop this term, and any interaction that holds it", self._drop
                ),
                host.single_button(
                    "Interact with", "Add the product of the two terms", self._interact
                ),
                self._second,
            ),
            controls.row(self._predictor, self._search, *self._actions),
            controls.row(self._gain),
            self._holder,
        )

    def show(self) -> None:
        state, fit = self.editor.current, self.editor.fit
        self._show_terms([term_text(term) for term in fit.parsed.terms])
        ranking = self._rankings(fit)
        names = matching(list(ranking), self._search.value)
        # Rows come and go under the same candidate. Another model starts from its strongest.
        is_kept = state.model == self._shown.model and self._predictor.value in names
        name = self._predictor.value if is_kept else next(iter(names), "")
        keeps_preview = is_kept and state.recodings == self._shown.recodings
        self._shown = state
        controls.offer(self._predictor, names or [""], name)
        controls.set_class(self._holder, "hidden", not names)
        self._predictor.disabled = len(names) < 2
        for button in self._actions:
            button.disabled = not names
        if not names:
            reason = "matches the search" if ranking else "is left to add"
            way_on = " Drop one to try its shapes." if fit.parsed.terms and not ranking else ""
            self._gain.value = controls.lines([f"No usable column {reason}.{way_on}"], "muted")
            return
        view, sentence = ranking[name]
        self._gain.value = controls.lines([f"{names.index(name) + 1} of {len(names)}: {sentence}"])
        assert state.model is not None
        space = self._spaces(self.editor.project.prepared(state), state.model.weights, fit.response)
        if self.explorer is None:
            self.explorer = CandidateExplorer(
                space, view, self.editor.leave_out, self._predictor, self._view_of
            )
            self._holder.children = (self.explorer,)
        self.explorer.show(space, view, keeps_preview)

    def showing(self) -> CandidateExplorer:
        if self.explorer is None or not self._predictor.value:
            raise FuncformError("no candidate is showing.")
        return self.explorer

    def _show_terms(self, terms: list[str]) -> None:
        for menu, default in ((self._first, terms[:1]), (self._second, terms[-1:])):
            menu.disabled = not terms
            if list(menu.options) != terms:
                controls.offer(menu, terms, next(iter(default), None))

    def _view_of(self, name: str) -> View:
        return self._rankings(self.editor.fit)[name].view

    def _keep_powers(self) -> None:
        explorer = self.showing()
        formula = with_powers(self.editor.fit.parsed, explorer.opened, explorer.chosen)
        self.editor.set_formula(f"Set the powers: {formula}", formula, family=self.editor.family)

    def _add(self) -> None:
        explorer = self.showing()
        view = explorer.chosen
        formula = with_powers(self.editor.fit.parsed, explorer.opened, view)
        formula = formula.plus(*candidate_terms(view))
        merges = [Collapse(view.grouping, view.merges)] if view.merges else []
        self.editor.set_formula(
            f"Add {view.grouping}: {formula}", formula, merges, family=self.editor.family
        )

    def _drop(self) -> None:
        if not self._first.value:
            raise FuncformError("the model has no term to drop.")
        self.editor.drop(self._first.value)

    def _interact(self) -> None:
        if self._first.value == self._second.value:
            raise FuncformError("an interaction takes two different terms. Add both first.")
        self.editor.add(f"{self._first.value}:{self._second.value}")
