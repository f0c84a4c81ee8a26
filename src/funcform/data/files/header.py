"""Find the column names among a file's first rows."""

import re
from collections import Counter

from funcform.data.files.options import Options
from funcform.errors import FuncformError

HEAD_LINES = 60
MOST_COLUMNS = 20_000

is_figure = re.compile(r"[-+−$€£(]*\.?\d[-\d.,:/ ]*([eE][-+]?\d+)?[%)*#]?").fullmatch
_YEAR = re.compile(r"(18|19|20)\d\d")


def find_header(head: dict[int, list[str]], options: Options) -> tuple[int, list[str]]:
    """The line on which the table starts, given the row on each line, and any doubt about it."""
    rows = {line: row for line, row in head.items() if any(row) and not row[0].startswith("sep=")}
    if not rows:
        raise FuncformError(f"it is empty{f' after skip={options.skip}' if options.skip else ''}.")
    if (widest := max(map(len, head.values()))) > MOST_COLUMNS:
        raise FuncformError(
            f"it has {widest:,} columns, and the limit is {MOST_COLUMNS:,}. Save those you need."
        )
    top, last = min(rows), max(rows)
    if options.skip is not None or not options.header:
        return top, []
    start = _below_titles(rows)
    # Below a title, a row that holds figures is in doubt whatever stands beneath it.
    figures = has_figures(rows[start])
    if start == last or (_names_figures(rows, start) and (start == top or not figures)):
        return start, []
    if figures or (start > top and start - 1 in rows):
        return start, [
            f"line {start} was taken as the column names, but may be data. Pass header=False "
            "if there are no names, or the number of lines above them as skip=."
        ]
    return start, []


def has_figures(row: list[str]) -> bool:
    """Whether a row holds numbers or dates. Years do not count: they often name columns."""
    return any(is_figure(cell) and not _YEAR.fullmatch(cell) for cell in row)


def figure_columns(rows: list[list[str]]) -> set[int]:
    """The positions at which these rows mostly hold numbers or dates."""
    lead: Counter[int] = Counter()
    for row in rows:
        cells = {j: cell for j, cell in enumerate(row) if cell.strip("-.?") not in ("", "NA")}
        lead.update({j: 1 if is_figure(cell) else -1 for j, cell in cells.items()})
    return set(+lead)


def _below_titles(rows: dict[int, list[str]]) -> int:
    """The first row that is wide enough to name the columns."""
    top, *others = rows
    widest = max((len(rows[i]) for i in others), default=0)
    if len(rows[top]) == widest and all(rows[top]):
        return top
    # A title may hold more commas than the header below it.
    if len(rows[top]) > widest > 0 and all(rows[others[0]]) and _is_header(rows, others[0]):
        return _below_titles({i: rows[i] for i in others})
    filled = {i: {j for j, cell in enumerate(row) if cell} for i, row in rows.items()}
    uses = Counter(j for columns in filled.values() for j in columns)
    used = {j for j, count in uses.items() if count > 1}
    # A first column of row labels often has no name.
    full = (i for i in rows if used - {0} <= filled[i])
    wide = next((i for i in rows if 2 * len(filled[i]) > len(used)), min(rows))
    start = next(full, wide)
    if start <= wide:
        return start
    # A wider row further down is no header if data came before it: it heads another table.
    after_data = sum(has_figures(rows[i]) for i in rows if wide < i < start) > 1
    return start if _is_header(rows, start) and not after_data else wide


def _is_header(rows: dict[int, list[str]], line: int) -> bool:
    return _names_figures(rows, line) and not has_figures(rows[line])


def _names_figures(rows: dict[int, list[str]], start: int) -> bool:
    """Whether a word in this row stands above numbers or dates, as a name would."""
    figures = figure_columns([row for line, row in rows.items() if line > start][:5])
    names = (cell for j, cell in enumerate(rows[start]) if j in figures)
    return any(name not in ("", "NA", "?", "-") and not is_figure(name) for name in names)
