"""What stands above every tab: the response, the formula, undo, and a line about the fit."""

from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from html import escape
from pathlib import Path

from funcform.data.uploads import notebook_folder, numbered_paths
from funcform.errors import FuncformError
from funcform.formula.expression import Expression
from funcform.formula.transforms import without_power
from funcform.model.errors_choice import CLASSICAL
from funcform.model.family import GAUSSIAN
from funcform.model.responses import (
    can_be_response,
    could_be_count,
    possible_families,
    take_response,
)
from funcform.session.editor import Editor
from funcform.session.project import Prepared
from funcform.text import counted, listing, number, percent
from funcform.widgets import controls
from funcform.widgets.family_controls import family_menu, family_options
from funcform.widgets.workbench.findings_bar import FindingsBar
from funcform.widgets.workbench.forms_bar import FormsBar
from funcform.widgets.workbench.tab import Host, Tab


class Header(Tab):
    def __init__(
        self,
        editor: Editor,
        host: Host,
        announce: Callable[[str], None],
        toggle_files: Callable[[], None],
        show_terms: Callable[[tuple[str, ...]], None],
        show_reasons: Callable[[], None],
    ) -> None:
        super().__init__(editor, host)
        self._announce, self._show_reasons = announce, show_reasons
        self._responses = lru_cache(1)(_possible_responses)
        self._families = lru_cache(1)(_families_to_offer)
        self._family = host.on_change(family_menu(), partial(setattr, editor, "family"))
        self._response = host.on_change(
            controls.menu("Response"), partial(setattr, editor, "response")
        )
        self._formula = controls.field("Formula", "y ~ x", "grow", "kept", "unlabelled")
        self._formula.continuous_update = False
        host.on_change(self._formula, self._take_formula)
        self._refused = ""
        """Typed text that is no model. It stays, marked, so that a slip can be mended."""
        self._undo = host.button("Undo", "Take back the last step", editor.undo)
        self._redo = host.button("Redo", "Take the undone step again", editor.redo)
        self._summary = controls.text("grow", "headline")
        self._forms = FormsBar(editor, host)
        self._findings = FindingsBar(editor, host, show_terms)
        self._errors = host.button("", "Go back to classical errors", editor.set_errors)
        self.children = (
            controls.row(self._response, self._formula, self._undo, self._redo),
            controls.row(
                self._errors,
                self._family,
                self._summary,
                host.single_button(
                    "Suggest", "Propose predictors, shapes and merges", self._suggest
                ),
                host.single_button("Report", "Write one page to share", self._report),
                host.button("File", "Open another file, or show the reading options", toggle_files),
            ),
            self._forms,
            self._findings,
        )

    def forget_typing(self) -> None:
        self._refused = ""

    def show(self) -> None:
        editor = self.editor
        names = self._responses(editor.project.prepared(editor.current))
        names = list(dict.fromkeys([*names, *filter(None, [editor.response])]))
        controls.offer(self._response, names, editor.response)
        self._show_family()
        self._formula.value = self._refused or editor.formula
        controls.set_class(self._formula, "refused", bool(self._refused))
        self._undo.disabled = not editor.session.edits
        self._redo.disabled = not editor.session.undone
        still = f"The model is still {editor.formula}. " if self._refused and editor.formula else ""
        line = escape(still + self._headline())
        self._summary.value = f'<div class="ff-muted" title="{line}">{line}</div>'
        self._forms.show()
        self._findings.show()
        errors = editor.current.model.errors if editor.current.model else CLASSICAL
        self._errors.description = f"{errors.title} ×"
        controls.set_class(self._errors, "hidden", errors == CLASSICAL)

    def _show_family(self) -> None:
        """The menu is there only if the response is, or could be, other than a number."""
        editor, names = self.editor, []
        if model := editor.current.model:
            prepared, variable = (
                editor.project.prepared(editor.current),
                without_power(model.parsed.response),
            )
            with suppress(FuncformError):
                names = self._families(prepared, variable, bool(model.family))
            options = family_options([editor.family, *names])
            controls.offer(self._family, options, editor.family)
        controls.set_class(self._family, "hidden", len(names) < 2)

    def _headline(self) -> str:
        try:
            fit = self.editor.fit
        except FuncformError as error:
            return f"{counted(len(self.editor.data), 'row')}; {error}"
        size = f"{counted(fit.n, 'row')}, {counted(fit.rank, 'coefficient')}"
        share = f"R² {number(fit.r_squared)}"
        if not fit.fitted_family.is_gaussian:
            share = f"{percent(fit.r_squared, 3)} of deviance explained"
        # The tabs say how the response is taken, and this line has no room for it.
        notes = (note for note in fit.notes if note != fit.response.sentence)
        merged = [name for name in fit.parsed.predictors if name in self.editor.current.merged]
        merges = [f"Levels of {listing(merged)} are merged."] if merged else []
        return " ".join([f"{size}, {share}.", *merges, *notes])

    def _take_formula(self, text: str) -> None:
        self._refused = text
        self.editor.formula = text
        if self._refused:  # It was the same model, spelt another way.
            self.forget_typing()
            self.host.refresh()

    def _suggest(self) -> None:
        self.editor.suggest()
        self._show_reasons()

    def _report(self) -> None:
        name = Path(self.editor.project.name or "model").name.partition(".")[0]
        paths = numbered_paths(notebook_folder() / f"{name}-report.html")
        path = self.editor.report(next(path for path in paths if not path.exists()))
        # The link holds the page itself, since the kernel may be on another computer.
        link = f"data:text/html;base64,{b64encode(path.read_bytes()).decode()}"
        self._announce(
            f'<div class="ff-notice">Wrote {escape(path.name)} beside the notebook. '
            f'<a href="{link}" download="{escape(path.name)}">Download it</a></div>'
        )


def _families_to_offer(prepared: Prepared, y: Expression, is_linked: bool) -> list[str]:
    table = prepared.table
    if is_linked or could_be_count(y, table) or take_response(y, table).family != GAUSSIAN:
        return possible_families(y, table)
    return []


def _possible_responses(prepared: Prepared) -> list[str]:
    return [name for name, column in prepared.table.items() if can_be_response(column)]
