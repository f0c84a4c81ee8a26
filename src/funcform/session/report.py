"""One self-contained HTML page: the data, the steps, the checks, the model and its plots."""

from base64 import b64encode
from collections.abc import Callable, Iterator
from functools import partial
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

from funcform.analysis.columns.profile import profile_columns
from funcform.data.aliases import Progress
from funcform.display import html_lines
from funcform.errors import FuncformError
from funcform.model.fit import Fit
from funcform.plots.diagnostics import plot_diagnostics
from funcform.plots.effect import plot_effect
from funcform.plots.parameters import plot_parameter_space
from funcform.plots.render import to_png
from funcform.session.fragments import profile_table, verdict_lines
from funcform.session.history import Session
from funcform.session.project import Project
from funcform.session.script import session_script
from funcform.session.story import story_list
from funcform.text import counted
from funcform.views.judgement import judge_model

_MOST_EFFECT_PLOTS = 12
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 60em; margin: 2em auto;
  padding: 0 1em; }
h1 { font-size: 1.4em; overflow-wrap: anywhere; }
h2 { border-bottom: 1px solid #ddd; margin-top: 1.8em; }
table { border-collapse: collapse; }
td, th { padding: 0.15em 0.7em; border-bottom: 1px solid #eee; }
img { max-width: 100%; }
pre { background: #f5f5f5; padding: 1em; overflow-x: auto; }
"""


def write_report(
    path: str | PathLike[str],
    project: Project,
    session: Session,
    overwrite: bool,
    progress: Progress,
) -> Path:
    """Write the page. An existing file is replaced only with `overwrite`."""
    path = Path(path).expanduser()
    exists = FuncformError(f"{path} exists. Choose another name, or pass overwrite=True.")
    if path.exists() and not overwrite:
        raise exists
    page = _page(
        project.fit(session.state), story_list(project, session), session_script(project, session)
    )
    try:
        with path.open("w" if overwrite else "x", encoding="utf-8") as file:
            file.write(page)
    except FileExistsError:
        raise exists from None
    except OSError as error:
        raise FuncformError(
            f"cannot write {path}: {error.strerror}. Choose another place."
        ) from None
    return path


def _page(fit: Fit, steps: str, code: str) -> str:
    size = (
        f"{counted(len(fit.spec.table), 'row')} and {counted(fit.spec.table.shape[1], 'column')}."
    )
    sections = {
        "Data": html_lines([size, *fit.notes]) + profile_table(profile_columns(fit.spec.table)),
        "Steps": steps,
        "Checks": "".join(
            f"<h3>{escape(column)}</h3>{verdict_lines(found.verdicts)}{html_lines(found.notices)}"
            for column, found in judge_model(fit).items()
        ),
        "Model": fit.equation().html + fit.summary()._repr_html_(),
        "Effects": _or_reason(lambda: fit.effects()._repr_html_()),
        "Plots": "".join(_or_reason(partial(_picture, *each)) for each in _plots(fit)),
        "Code": f"<pre>{escape(code)}</pre>",
    }
    body = "\n".join(f"<h2>{title}</h2>\n{html}" for title, html in sections.items() if html)
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f"<title>{escape(fit.formula)}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{escape(fit.formula)}</h1>\n{body}\n</body></html>\n"
    )


def _plots(fit: Fit) -> Iterator[tuple[str, Callable[[], Any]]]:
    for column in fit.parsed.predictors[:_MOST_EFFECT_PLOTS]:
        yield f"Predictions along {column}", partial(plot_effect, fit, column)
    yield "Diagnostics", partial(plot_diagnostics, fit)
    if fit.rank > 1:
        yield "Parameter space", partial(plot_parameter_space, fit)


def _picture(title: str, make: Callable[[], Any]) -> str:
    source = f"data:image/png;base64,{b64encode(to_png(make())).decode()}"
    return f'<h3>{escape(title)}</h3><img alt="{escape(title)}" src="{source}">'


def _or_reason(write: Callable[[], str]) -> str:
    try:
        return write()
    except FuncformError as error:
        return html_lines([f"Not shown: {error}"])
