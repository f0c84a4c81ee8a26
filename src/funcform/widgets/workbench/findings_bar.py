"""The current model's findings, above every tab, each with a button for its cure."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from funcform.errors import FuncformError
from funcform.model.findings.finding import Cure
from funcform.session.editor import Editor
from funcform.widgets import controls
from funcform.widgets.workbench.tab import Host, Tab

_MOST_SHOWN = 3


class FindingsBar(Tab):
    def __init__(
        self, editor: Editor, host: Host, show_terms: Callable[[tuple[str, ...]], None]
    ) -> None:
        super().__init__(editor, host)
        self._show_terms, self._cures = show_terms, list[Cure | None]()
        self._sentences = [controls.text("grow") for _ in range(_MOST_SHOWN)]
        self._buttons = [
            host.single_button("", "Deal with this finding", partial(self._apply, place))
            for place in range(_MOST_SHOWN)
        ]
        self.children = tuple(
            controls.styled(controls.row(*pair), "finding-row", "hidden")
            for pair in zip(self._sentences, self._buttons, strict=True)
        )

    def show(self) -> None:
        findings = []
        with suppress(FuncformError):
            # A model with no predictor yet lacks everything, which is no news.
            if (fit := self.editor.fit).parsed.predictors:
                findings = fit.findings[:_MOST_SHOWN]
        self._cures = [finding.cure for finding in findings]
        for place, row in enumerate(self.children):
            controls.set_class(row, "hidden", place >= len(findings))
        for finding, sentence, button in zip(
            findings, self._sentences, self._buttons, strict=False
        ):
            sentence.value = controls.lines([finding.sentence], "notice")
            button.description = finding.cure.label if finding.cure else ""
            controls.set_class(button, "hidden", finding.cure is None)

    def _apply(self, place: int) -> None:
        if cure := next(iter(self._cures[place:]), None):
            if cure.terms:
                self._show_terms(cure.terms)
            else:
                self.editor.apply(cure)
