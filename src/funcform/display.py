"""Lay out tables and notes as text and as HTML, with users' text kept as text."""

from collections.abc import Iterable, Sequence
from html import escape

# MathJax would otherwise read a level such as "$5-$9" as mathematics.
NO_MATH = "tex2jax_ignore mathjax_ignore"


def text_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Columns padded to line up: the first to the left, the rest to the right."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]).rstrip()
        for line in lines
    )


def html_table(header: Sequence[str], rows: Iterable[Sequence[str]], n_left: int = 1) -> str:
    """A table of text cells, with the first `n_left` columns aligned left and the rest right."""

    def line(cells: Sequence[str], tag: str) -> str:
        return "".join(
            f'<{tag} style="text-align:{"left" if index < n_left else "right"}">'
            f"{escape(cell)}</{tag}>"
            for index, cell in enumerate(cells)
        )

    body = "".join(f"<tr>{line(row, 'td')}</tr>" for row in rows)
    return (
        f'<table style="margin:0.4em 0"><thead><tr>{line(header, "th")}</tr></thead>'
        f"<tbody>{body}</tbody></table>"
    )


def html_lines(lines: Iterable[str]) -> str:
    """Each line of text as its own block."""
    return "".join(f"<div>{escape(line)}</div>" for line in lines)


def html_block(*parts: str) -> str:
    """Wrap pieces of HTML for display in a notebook."""
    return f'<div class="{NO_MATH}">{"".join(parts)}</div>'
