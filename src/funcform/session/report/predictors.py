"""The report's Predictor slider: a frame for each column of the model, then for the candidates."""

from collections.abc import Callable
from functools import partial
from html import escape

from msgspec.structs import replace

from funcform.analysis.progress import stage
from funcform.data.aliases import Progress
from funcform.display import html_lines
from funcform.errors import FuncformError
from funcform.formula.parsing import Formula, term_columns, term_text
from funcform.session.fragments import verdict_lines
from funcform.session.history import State
from funcform.session.project import Project
from funcform.session.report.figures import captioned
from funcform.text import counted, listing
from funcform.views.candidates import Candidate, candidate_view, ranked_views
from funcform.views.judgement import Judgement, judge_model
from funcform.views.remembered import RememberedViews
from funcform.views.shapes import shape_of
from funcform.views.view import View
from funcform.views.workspace import Workspace

_MOST_DRAWN = 24
_MOST_CANDIDATES = 12
_SIZE = (600, 360)


def predictor_slider(project: Project, state: State, progress: Progress) -> str:
    """Where scripts do not run, as in a mail program's preview, the frames stand in a column."""
    fit, table, model = project.fit(state), project.prepared(state).table, state.model
    assert model is not None
    views = RememberedViews(
        Workspace.for_model(table, model.weights, fit.response), look_further=False
    )

    def picture(view: Callable[[], View]) -> str:
        try:
            return captioned(views.scene(view()), _SIZE)
        except FuncformError as error:
            return html_lines([f"Not drawn: {error}"])

    def own_view(column: str) -> View:
        others = Formula(fit.parsed.response).with_terms(fit.parsed.without(column).parts)
        own = (term[0] for term in fit.parsed.terms if len(term) == 1)
        shape = shape_of(variable for variable in own if variable.columns == (column,))
        return candidate_view(replace(model, formula=str(others)).fit(table), column, shape)

    def candidate_frame(candidate: Candidate) -> str:
        about = html_lines([f"Not in the model. {candidate.sentence}"])
        return picture(lambda: candidate.view) + about + _findings(views.judgement(candidate.view))

    ranked = list(ranked_views(fit, stage(progress, 0, 0.3)).items())
    judged = judge_model(fit)
    frames: dict[str, str] = {}
    drawing, n_frames = stage(progress, 0.3, 1), len(judged) + len(ranked[:_MOST_CANDIDATES])
    for column, found in judged.items():
        drawn = picture(partial(own_view, column)) if len(frames) < _MOST_DRAWN else ""
        terms = listing(term_text(t) for t in fit.parsed.terms if column in term_columns(t))
        about = f"In the model as {terms}. The verdicts judge the model as it stands."
        frames[column] = drawn + html_lines([about]) + _findings(found)
        drawing(len(frames) / n_frames)
    for column, candidate in ranked[:_MOST_CANDIDATES]:
        frames[column] = candidate_frame(candidate)
        drawing(len(frames) / n_frames)
    return _slider(frames, len(ranked[_MOST_CANDIDATES:])) if frames else ""


def _findings(found: Judgement) -> str:
    return html_lines(found.notices) + verdict_lines(found.verdicts)


def _slider(frames: dict[str, str], n_unshown: int) -> str:
    about = (
        "Each column is adjusted for the model's other terms. Those in the model come first, and "
        "then the others, strongest first."
    )
    if n_unshown:
        about += f" It leaves out the {counted(n_unshown, 'column')} that would add least."
    sections = "".join(
        f"<section><h3>{escape(name)}</h3>{html}</section>" for name, html in frames.items()
    )
    return (
        f'<p>{about}</p><div class="control" hidden><label for="predictor">Predictor</label>'
        f'<input id="predictor" type="range" min="0" max="{len(frames) - 1}" value="0">'
        f'<output for="predictor"></output></div><div class="frames">{sections}</div>'
    )
