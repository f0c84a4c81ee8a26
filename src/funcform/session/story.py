"""What was done, in order, as a numbered list."""

from collections.abc import Iterable
from html import escape

from funcform.session.history import Session
from funcform.session.project import Project
from funcform.session.steps import RowStep


def story_list(project: Project, session: Session) -> str:
    """A filter says how many of today's rows it lost, and a suggestion lists its reasons."""
    filters = iter(project.filtered(session.state.filters).outcomes)
    items = []
    for edit in session.edits:
        for step in edit.steps:
            items.append(escape(next(filters).sentence if isinstance(step, RowStep) else str(step)))
        if edit.sentence:
            items.append(escape(edit.sentence) + _listed("ul", map(escape, edit.reasons)))
    return _listed("ol", items)


def latest_reasons(session: Session) -> str:
    """Why the latest suggestion has what it has."""
    edit = next((edit for edit in reversed(session.edits) if edit.is_suggestion), None)
    if edit is None or edit.model is None:
        return "Press Suggest, and its reasons stand here."
    since = "" if edit.model == session.state.model else ". The model has changed since."
    opening = f"Suggest chose <code>{escape(edit.model.formula)}</code>{since}"
    return opening + _listed("ol", map(escape, edit.reasons))


def last_step(project: Project, session: Session) -> str:
    if not session.edits:
        return ""
    edit = session.edits[-1]
    if edit.sentence or not edit.steps:
        return f"Last step: {edit.sentence}"
    if isinstance(edit.steps[-1], RowStep):
        return f"Last step: {project.filtered(session.state.filters).outcomes[-1].sentence}"
    return f"Last step: {edit.steps[-1]}"


def _listed(tag: str, items: Iterable[str]) -> str:
    markup = "".join(f"<li>{item}</li>" for item in items)
    return markup and f"<{tag}>{markup}</{tag}>"
