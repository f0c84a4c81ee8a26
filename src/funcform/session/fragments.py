"""Pieces of HTML that the widgets and the report share."""

from collections.abc import Iterable
from html import escape

import pandas as pd

from funcform.analysis.checking.verdicts import Verdict
from funcform.analysis.columns.profile import ColumnProfile
from funcform.display import html_lines, html_table
from funcform.text import number, percent
from funcform.views import palette

_MARKS = {
    "pass": ("✓", palette.GREEN),
    "fail": ("✗", palette.VERMILION),
    "unsure": ("?", "#a07800"),
}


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


def comparison_table(comparison: pd.DataFrame) -> str:
    """The scores from `compare` that a reader chooses by, and its notes."""
    header = ("formula", "coefficients", "AIC behind best", "BIC behind best", "validation RMSE")
    rows = [
        (
            row.formula,
            str(row.n_coef),
            f"{row.delta_aic:,.1f}",
            f"{row.delta_bic:,.1f}",
            number(row.cv_rmse),
        )
        for row in comparison.itertuples()
    ]
    own = [f"{row.formula}: {row.note}" for row in comparison.itertuples() if row.note]
    return html_table(header, rows) + html_lines([*own, *comparison.attrs["notes"]])


def _histogram(counts: tuple[int, ...]) -> str:
    tallest = max(counts, default=0) or 1
    bars = "".join(
        f"M{6 * index} 16h5v{-max(16 * count / tallest, 1):.1f}h-5z"
        for index, count in enumerate(counts)
        if count
    )
    return f'<svg width="96" height="16" role="img"><path d="{bars}" fill="#6f8aa8"/></svg>'
