"""The forms on the way to the latest suggestion, for as long as the model is one of them."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from funcform.session.history import Edit, Session, State


class Walk(NamedTuple):
    suggested: State
    """The suggested model, on the table as `suggest` was given it."""
    has_merges: bool
    """Whether the suggestion merged levels too."""


def current_walk(session: Session) -> Walk | None:
    """None once the rows, the levels or the model have been changed in another way."""
    for place in reversed(range(len(session.edits))):
        edit = session.edits[place]
        if edit.is_suggestion:
            before = Session(session.table, start=session.start, edits=session.edits[:place]).state
            return Walk(replace(before, model=edit.model, pins=()), bool(edit.steps))
        if not _keeps_walk(edit):
            break
    return None


def _keeps_walk(edit: Edit) -> bool:
    return edit.is_form or not (edit.model or edit.steps or edit.recodings is not None)


def error_column(forms: pd.DataFrame) -> str:
    """The leading measure of cross-validated error, which depends on the family."""
    return next(name for name in forms.columns if name.startswith("cv_"))
