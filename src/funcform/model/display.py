"""Write numbers, tables and notes as text and as HTML, with users' text kept as text."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

# MathJax would otherwise read a level such as "$5-$9" as mathematics.
NO_MATH = "tex2jax_ignore mathjax_ignore"


def number(value: float, digits: int = 4) -> str:
    """A number to a few significant digits, in full unless it is very large or very small.

    >>> number(4706.7), number(0.12897), number(1234567), number(1.5e-12)
    ('4,707', '0.129', '1,234,567', '1.5e-12')
    """
    if np.isnan(value):
        return "NaN"
    if 10 ** min(digits, 3) <= abs(value) < 1e12:
        return f"{value:,.{max(digits - len(str(int(abs(value)))), 0)}f}"
    return f"{value + 0.0:.{digits}g}"


def percent(share: float, digits: int = 3) -> str:
    """A share as a percentage.

    >>> percent(0.01281), percent(0.174, 2)
    ('1.28%', '17%')
    """
    return f"{number(100 * share, digits)}%"


def digits_apart(*values: float, least: int = 3) -> int:
    """The fewest digits, from `least` up, at which values that differ also read differently.

    >>> digits_apart(1.8812, 1.8843), digits_apart(1.9, 1.9)
    (4, 3)
    """
    distinct = {f"{value:.10g}" for value in values}
    enough = (d for d in range(least, 10) if len({number(v, d) for v in values}) >= len(distinct))
    return next(enough, 10)


def p_value(value: float) -> str:
    """A p-value, cut off where R's are."""
    return "< 2.2e-16" if value < 2.2e-16 else number(value, 3)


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
