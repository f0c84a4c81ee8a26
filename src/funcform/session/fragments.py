"""Pieces of HTML that the widgets and the report share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape

import pandas as pd

from funcform.analysis.checking.verdicts import Verdict
from funcform.analysis.columns.profile import ColumnProfile
from funcform.display import html_lines
from funcform.model.family import FAMILIES
from funcform.model.fit import Fit
from funcform.session.forms import error_column
from funcform.text import number, percent
from funcform.views import palette

_ERRORS = {"cv_rmse": "RMSE", "cv_log_loss": "log loss", "cv_deviance": "deviance"}
_SCORE = "text-align:right"
_MARKS = {
    "pass": ("✓", palette.GREEN),
    "fail": ("✗", palette.VERMILION),
    "unsure": ("?", "#a07800"),
}


def summary_without(fit: Fit, said: Sequence[str]) -> str:
    """A fit's summary, less the notes that the page has given already."""
    summary = fit.summary()
    return replace(summary, notes=tuple(n for n in summary.notes if n not in said))._repr_html_()


def verdict_lines(verdicts: Iterable[Verdict]) -> str:
    """Each verdict's sentence, behind a mark that does not rest on colour alone."""
    return "".join(
        f'<div style="padding-left:1.2em;text-indent:-1.2em"><b style="color:{color};'
        f'display:inline-block;width:1.2em;text-indent:0">{mark}</b>{escape(str(verdict))}</div>'
        for verdict in verdicts
        for mark, color in [_MARKS[verdict.status]]
    )


def profile_table(profiles: Iterable[ColumnProfile]) -> str:
    """A row for each column, with a small histogram."""
    titles = ("column", "kind", "missing", "distinct", "values", "flag")
    rows = "".join(
        f"<tr><td>{escape(p.name)}</td><td>{p.kind}</td><td>{percent(p.missing_share, 2)}</td>"
        f"<td>{p.n_distinct:,}</td><td>{_histogram(p.counts)}</td><td>{escape(p.flag)}</td></tr>"
        for p in profiles
    )
    head = "".join(f"<th>{title}</th>" for title in titles)
    return f'<table style="text-align:left"><tr>{head}</tr>{rows}</table>'


def comparison_table(comparison: pd.DataFrame, has_buttons: bool = False) -> str:
    """The scores from `compare_pins` that a reader chooses by. Each model has its own notes."""
    error = error_column(comparison)
    titles = ("coefficients", "AIC behind best", "BIC behind best", f"validation {_ERRORS[error]}")
    head = "".join(f'<th style="{_SCORE};white-space:normal">{title}</th>' for title in titles)
    rows = []
    for place, row in enumerate(comparison.itertuples()):
        scores = [
            (row.n_coef, f"{row.n_coef:.0f}"),
            (row.delta_aic, f"{row.delta_aic:,.1f}"),
            (row.delta_bic, f"{row.delta_bic:,.1f}"),
            (loss := getattr(row, error), number(loss)),
        ]
        cells = [f'<td style="{_SCORE}">{"" if pd.isna(v) else text}</td>' for v, text in scores]
        if has_buttons and row.pinned:
            actions = ["remove"] if row.current else ["restore", "remove"]
            buttons = " ".join(_button(action, place, row.formula) for action in actions)
            cells.append(f'<td style="{_SCORE}">{buttons}</td>')
        name = f"<b>{escape(row.formula)}</b> (current)" if row.current else escape(row.formula)
        family = FAMILIES.get(getattr(row, "family", ""))
        notes = html_lines(filter(None, [family.title if family else "", row.recoded, row.note]))
        rows.append(
            f'<tr><td style="min-width:11em">{name}<div class="ff-muted">{notes}</div></td>'
            f"{''.join(cells)}</tr>"
        )
    body = f"<tr><th>model</th>{head}</tr>{''.join(rows)}"
    table = f'<table class="ff-comparison" style="text-align:left">{body}</table>'
    return table + html_lines(comparison.attrs["notes"])


def _button(action: str, row: int, formula: str) -> str:
    return (
        f'<button class="ff-single" data-action="{action}" data-row="{row}" '
        f'aria-label="{action.capitalize()} {escape(formula)}">{action.capitalize()}</button>'
    )


def _histogram(counts: tuple[int, ...]) -> str:
    tallest = max(counts, default=0) or 1
    bars = "".join(
        f"M{6 * index} 16h5v{-max(16 * count / tallest, 1):.1f}h-5z"
        for index, count in enumerate(counts)
        if count
    )
    return f'<svg width="96" height="16" role="img"><path d="{bars}" fill="#6f8aa8"/></svg>'
