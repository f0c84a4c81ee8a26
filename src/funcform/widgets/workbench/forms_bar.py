"""The Form slider, which walks from the simplest form of a suggestion to the richest."""

import numpy as np
import pandas as pd

from funcform.session.editor import Editor
from funcform.session.forms import current_walk, error_column
from funcform.text import counted, number, percent
from funcform.widgets import controls
from funcform.widgets.workbench.tab import Host, Tab


class FormsBar(Tab):
    def __init__(self, editor: Editor, host: Host) -> None:
        super().__init__(editor, host)
        self._slider = host.on_change(controls.slider("Form", [0], "forms"), editor.take_form)
        # Its readout follows a drag. Only where that ends is an edit, so one Undo takes it back.
        self._slider.continuous_update = False
        self._standing = controls.text("muted")
        self.children = (controls.row(self._slider), self._standing)
        controls.styled(self, "hidden")

    def show(self) -> None:
        walk = current_walk(self.editor.session)
        forms = self.editor.forms if walk else pd.DataFrame({"formula": []})
        formulas = forms["formula"].tolist()
        is_shown = len(formulas) > 1 and self.editor.formula in formulas
        controls.set_class(self, "hidden", not is_shown)
        if walk and is_shown:
            place, errors = formulas.index(self.editor.formula), forms[error_column(forms)]
            labels = map(_label, forms["n_coef"], errors)
            controls.offer(self._slider, [(text, at) for at, text in enumerate(labels)], place)
            sentences = [_standing(place, errors.tolist())]
            if walk.has_merges:
                sentences.append("Sizes and errors are before the merges.")
            self._standing.value = controls.lines([" ".join(sentences)], "muted")


def _label(n_coef: int, error: float) -> str:
    judged = f"error {number(error, 4)}" if np.isfinite(error) else "error unknown"
    return f"{counted(n_coef, 'coefficient')}, {judged}"


def _standing(place: int, errors: list[float]) -> str:
    name, own, suggested = f"Form {place + 1} of {len(errors)}", errors[place], errors[-1]
    if place == len(errors) - 1:
        return f"{name} is the suggestion. Slide left for simpler ones; errors are cross-validated."
    if not (np.isfinite([own, suggested]).all() and suggested > 1e-9 * errors[0]):
        return f"{name}."
    gap = f"{percent(abs(own / suggested - 1), 2)} {'above' if own > suggested else 'below'}"
    return f"{name}: its cross-validated error is {gap} the suggestion's."
