"""The report's still figures, each over its notes."""

from collections.abc import Iterable
from html import escape

from funcform.analysis.regions.ellipse import find_region
from funcform.display import html_lines
from funcform.errors import FuncformError
from funcform.model.fit import Fit
from funcform.plots.svg import Figure, to_html
from funcform.text import listing
from funcform.views.diagnostics import diagnose
from funcform.views.effect_curves import Drawing
from funcform.views.response_axis import response_axis
from funcform.views.scene import Scene
from funcform.views.scenes.diagnostics import diagnostic_scenes
from funcform.views.scenes.effect import effect_scene
from funcform.views.scenes.parameters import lines_scene, region_scene
from funcform.views.slices import slice_for_terms

_MOST_EFFECT_PANELS = 24
_PANEL = (440, 300)


def captioned(scene: Scene, size: tuple[int, int], said: Iterable[str] = ()) -> str:
    """A scene over its notes, less those that the page has `said` already."""
    notes = escape(" ".join(note for note in scene.notes if note not in said))
    return f"<figure>{to_html(Figure(scene, size))}<figcaption>{notes}</figcaption></figure>"


def effect_panels(fit: Fit) -> str:
    columns, scenes, notes = fit.parsed.predictors, [], []
    drawing = Drawing(fit, fit.covariance(), 0.95, response_axis(fit))
    for column in columns[:_MOST_EFFECT_PANELS]:
        try:
            scenes.append(effect_scene(drawing, column))
        except FuncformError as error:
            notes.append(f"No panel for {column}: {error}")
    if others := columns[_MOST_EFFECT_PANELS:]:
        notes.append(f"No panels for {listing(others)}: only the first {len(scenes)} are drawn.")
    return _grid(scenes, fit) + html_lines(notes) if columns else ""


def diagnostics(fit: Fit) -> str:
    found = diagnose(fit)
    return _grid(diagnostic_scenes(found), fit) + html_lines(found.notes)


def parameter_space(fit: Fit) -> str:
    if fit.rank < 2:
        return ""
    region = find_region(fit, None, 0.95, fit.covariance())
    lines = lines_scene(slice_for_terms(fit, region.terms), region)
    return _grid([lines, region_scene(fit, region)], fit)


def _grid(scenes: Iterable[Scene], fit: Fit) -> str:
    said = [*fit.notes, *map(str, fit.findings)]
    return f'<div class="grid">{"".join(captioned(s, _PANEL, said) for s in scenes)}</div>'
