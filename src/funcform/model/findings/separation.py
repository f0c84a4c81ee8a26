"""Say when a fit has no finite estimates (Albert and Anderson, 1984), or did not reach them."""

import math
from collections.abc import Iterator

import numpy as np

from funcform.data.aliases import Bools
from funcform.formula.parsing import term_columns
from funcform.model.coded_rows import CodedRows
from funcform.model.estimation import MOST_STEPS
from funcform.model.findings.evidence import Evidence
from funcform.model.findings.finding import Finding
from funcform.text import counted, listing


def find_separation(evidence: Evidence) -> Iterator[Finding]:
    coded, rows = evidence.coded, evidence.estimation.separated
    if rows is None or (unbounded := evidence.solution.unbounded) is None:
        return
    is_lost = np.square(unbounded).sum(axis=1) > 1e-9 * np.square(evidence.solution.root).sum(
        axis=1
    )
    terms = [term for term in coded.design.terms if is_lost[term.span].any()]
    columns = term_columns(tuple(variable for term in terms for variable in term.variables))
    if not np.ptp(coded.y):
        column, way_out = None, "add rows in which it is not"
        cause = f"{coded.response.name} is {_outcome(coded, coded.y[0])} in every row"
    elif found := _levels(coded, rows, columns):
        column, cause = found
        way_out = "merge levels with fct_collapse, or leave those rows out"
    else:
        column = _dividing(coded, columns)
        named = [column] if column else columns
        column, way_out = named[0], "drop or simplify a term, or add rows"
        cause = (
            f"{listing(named, 4)} {'together predict' if named[1:] else 'predicts'} "
            f"{coded.response.name} perfectly in "
            f"{'every row' if rows.all() else counted(int(rows.sum()), 'row')}"
        )
    names = [coded.design.names[place] for place in np.flatnonzero(is_lost)]
    positions = np.flatnonzero(coded.used)[rows]
    yield Finding(
        "separation",
        f"Separation: {cause}, so {listing(names, 4)} {'have' if names[1:] else 'has'} no finite "
        f"estimate, error or test, and what is shown is where the search stopped: {way_out}.",
        math.inf,
        column,
        tuple(coded.spec.table.index[positions].tolist()),
        tuple(positions.tolist()),
    )


def _outcome(coded: CodedRows, value: float) -> str:
    if labels := coded.response.labels:
        return labels[int(value)]
    return ("no", "yes")[int(value)] if coded.spec.family.name == "binomial" else "0"


def _levels(coded: CodedRows, rows: Bools, columns: tuple[str, ...]) -> tuple[str, str] | None:
    """The factor with most separated rows in levels of one outcome, and a clause naming them."""
    found = []
    for variable in (v for v in coded.design.levels if v.columns[0] in columns):
        codes, column = coded.values[variable].codes, variable.columns[0]
        sizes, totals = np.bincount(codes), np.bincount(codes, coded.y)
        is_whole = np.bincount(codes, rows) == sizes
        clauses, count = [], 0
        for value in (0, 1):
            if len(levels := np.flatnonzero(is_whole & (totals == value * sizes))):
                names = (coded.design.level_names(variable)[level] for level in levels[:50])
                shown = listing([*names, *levels[50:]], 4, "or")
                clauses.append(f"always {_outcome(coded, value)} where {column} is {shown}")
                count += int(sizes[levels].sum())
        if 2 * count > rows.sum():
            cause = f"{coded.response.name} is {' and '.join(clauses)} ({counted(count, 'row')})"
            found.append((count, column, cause))
    return max(found)[1:] if found else None


def _dividing(coded: CodedRows, columns: tuple[str, ...]) -> str | None:
    """A numeric column that separates the outcomes by itself."""
    for name in (name for name in columns if name in coded.ranges):
        values = coded.numbers(name)
        yes, no = values[coded.y > 0], values[coded.y < coded.spec.family.limits[1]]
        if len(yes) and len(no) and (yes.min() >= no.max() or yes.max() <= no.min()):
            return name
    return None


def find_no_convergence(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.estimation.has_converged:
        yield Finding(
            "convergence",
            f"The fit did not converge in {MOST_STEPS} steps, so its estimates and errors may be "
            "wrong: drop terms, or look for extreme values.",
            math.inf,
        )
