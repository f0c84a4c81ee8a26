"""The report's sections, from the model to the code that rebuilds it."""

from collections.abc import Callable, Iterable
from functools import partial
from html import escape
from importlib import resources

from funcform.analysis.columns.profile import profile_columns
from funcform.analysis.progress import stage
from funcform.data.aliases import Progress
from funcform.display import html_lines
from funcform.errors import FuncformError
from funcform.model.fit import Fit
from funcform.plots.svg import POINTING_STYLE
from funcform.session.fragments import comparison_table, profile_table, summary_without
from funcform.session.history import Session
from funcform.session.pins import compare_pins
from funcform.session.project import Project
from funcform.session.report import figures
from funcform.session.report.predictors import predictor_slider
from funcform.session.script import session_script
from funcform.session.story import story_list
from funcform.text import counted

# The browser is told to fetch nothing, so a page that is sent on can call nobody.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


def report_page(project: Project, session: Session, progress: Progress) -> str:
    state = session.state
    fit = project.fit(state)
    sections: dict[str, Callable[[], str]] = {
        "Findings": lambda: _notices(map(str, fit.findings)),
        "Model": lambda: _wide(fit.equation().html) + _wide(_summary(fit)),
        "Effects": lambda: _or_reason(partial(_effects, fit)) + figures.effect_panels(fit),
        "Checks": lambda: predictor_slider(project, state, stage(progress, 0.1, 0.8)),
        "Comparison": lambda: (
            _wide(comparison_table(compare_pins(project, state, stage(progress, 0.8, 0.9))))
            if state.pins
            else ""
        ),
        "Diagnostics": partial(figures.diagnostics, fit),
        "Parameter space": partial(figures.parameter_space, fit),
        "Data": lambda: _wide(profile_table(profile_columns(project.prepared(state).table))),
        "Steps": partial(story_list, project, session),
        "Code": lambda: f"<pre>{escape(session_script(project, session))}</pre>",
    }
    written = {title: _or_reason(write) for title, write in sections.items()}
    body = "\n".join(f"<h2>{title}</h2>\n{html}" for title, html in written.items() if html)
    progress(1.0)
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>{escape(fit.formula)}</title>"
        f"<style>{_read('style.css')}{POINTING_STYLE}</style></head>\n"
        f"<body><h1>{escape(fit.formula)}</h1>\n{_about_the_rows(project, session, fit)}\n{body}\n"
        f"<script>{_read('slider.js')}</script></body></html>\n"
    )


def _about_the_rows(project: Project, session: Session, fit: Fit) -> str:
    """Where the table came from, and all that a reader should know before trusting its rows."""
    (n_rows, n_columns), prepared = project.given.shape, project.prepared(session.state)
    size = f"{counted(n_rows, 'row')} and {counted(n_columns, 'column')}"
    lines = [f"Data: {project.name}, with {size}." if project.name else f"Data: {size}."]
    if lost := n_rows - len(prepared.table):
        lines.append(f"{counted(lost, 'row')} left out by the steps below.")
    warnings = [*project.reading_notes, *prepared.skipped]
    return html_lines([*lines, *fit.notes]) + _notices(warnings)


def _notices(sentences: Iterable[str]) -> str:
    return "".join(f"<div class='notice'>{escape(each)}</div>" for each in sentences)


def _summary(fit: Fit) -> str:
    """Without the findings and the equation's notes, which stand above it."""
    return summary_without(fit, [*map(str, fit.findings), *fit.notes])


def _effects(fit: Fit) -> str:
    effects = fit.effects()
    sentences = "".join(f"<li>{escape(each)}</li>" for _, each in effects.lines)
    return f"<ul>{sentences}</ul>{html_lines(effects.attrs.get('notes', ()))}" if sentences else ""


def _wide(html: str) -> str:
    """A table scrolls by itself on a narrow screen, and leaves the page still."""
    return f'<div class="wide">{html}</div>'


def _or_reason(write: Callable[[], str]) -> str:
    try:
        return write()
    except FuncformError as error:
        return html_lines([f"Not shown: {error}"])


def _read(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")
