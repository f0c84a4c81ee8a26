"""What stands above every tab: the response, the formula, undo, and a line about the fit."""

from base64 import b64encode
from collections.abc import Callable
from functools import lru_cache, partial
from html import escape
from pathlib import Path

from funcform.data.columns import column_kind, is_boolean
from funcform.data.uploads import notebook_folder, numbered_paths
from funcform.errors import FuncformError
from funcform.session.editor import Editor
from funcform.session.project import Prepared
from funcform.text import counted, number
from funcform.widgets import controls
from funcform.widgets.workbench.forms_bar import FormsBar
from funcform.widgets.workbench.tab import Host, Tab


class Header(Tab):
    def __init__(
        self,
        editor: Editor,
        host: Host,
        announce: Callable[[str], None],
        toggle_files: Callable[[], None],
    ) -> None:
        super().__init__(editor, host)
        self._announce = announce
        self._responses = lru_cache(1)(_numeric_columns)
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
        self._summary = controls.text("grow", "one-line")
        self._forms = FormsBar(editor, host)
        self.children = (
            controls.row(self._response, self._formula, self._undo, self._redo),
            controls.row(
                self._summary,
                host.single_button(
                    "Suggest", "Propose predictors, shapes and merges", self._suggest
                ),
                host.single_button("Report", "Write one page to share", self._report),
                host.button("File", "Open another file, or show the reading options", toggle_files),
            ),
            self._forms,
        )

    def forget_typing(self) -> None:
        self._refused = ""

    def show(self) -> None:
        editor = self.editor
        names = self._responses(editor.project.prepared(editor.current))
        names = list(dict.fromkeys([*names, *filter(None, [editor.response])]))
        controls.offer(self._response, names, editor.response)
        self._formula.value = self._refused or editor.formula
        controls.set_class(self._formula, "refused", bool(self._refused))
        self._undo.disabled = not editor.session.edits
        self._redo.disabled = not editor.session.undone
        still = f"The model is still {editor.formula}. " if self._refused and editor.formula else ""
        line = escape(still + self._headline())
        self._summary.value = f'<div class="ff-muted" title="{line}">{line}</div>'
        self._forms.show()

    def _headline(self) -> str:
        try:
            fit = self.editor.fit
        except FuncformError as error:
            return f"{counted(len(self.editor.data), 'row')}; {error}"
        size = f"{counted(fit.n, 'row')}, {counted(fit.rank, 'coefficient')}"
        return " ".join([f"{size}, R² {number(fit.r_squared)}.", *fit.notes])

    def _take_formula(self, text: str) -> None:
        self._refused = text
        self.editor.formula = text
        if self._refused:  # It was the same model, spelt another way.
            self.forget_typing()
            self.host.refresh()

    def _suggest(self) -> None:
        self._announce(self.editor.suggest()._repr_html_())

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


def _numeric_columns(prepared: Prepared) -> list[str]:
    columns = prepared.table.items()
    return [name for name, c in columns if column_kind(c) == "numeric" or is_boolean(c)]
