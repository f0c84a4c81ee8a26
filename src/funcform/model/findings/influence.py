"""Notice when a few rows that lie apart from the rest decide a coefficient, or all the errors."""

from collections.abc import Iterator

import numpy as np

from funcform.data.aliases import Floats, Ints
from funcform.data.row_names import name_rows
from funcform.formula.design import Design
from funcform.formula.parsing import term_columns
from funcform.model.findings.evidence import Evidence
from funcform.model.findings.finding import Cure, Finding
from funcform.model.findings.improbable import find_improbable
from funcform.model.findings.ordinary import are_ordinary
from funcform.model.findings.outliers import Deletion, find_outliers
from funcform.text import counted, digits_apart, number, spoken

# Rows matter if they move a coefficient by this many of its errors and this share of itself, or
# make every error this many times as large.
_LEAST_SHIFT, _LEAST_CHANGE, _LEAST_WIDENING = 1.0, 0.05, 1.2


def find_influential_rows(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.has_residuals or evidence.spec.is_robust:
        return
    found = _in_least_squares(evidence) if evidence.is_least_squares else _under_a_link(evidence)
    yield from [found] if found else _lone_values(evidence)


def _in_least_squares(evidence: Evidence) -> Finding | None:
    for deletion in find_outliers(evidence.solution):
        if (size := _size(evidence, deletion)) and not are_ordinary(evidence, deletion):
            worst_first = np.argsort(-np.abs(deletion.residuals[deletion.rows]), kind="stable")
            return _finding(evidence, deletion.rows[worst_first], *size)
    return None


def _under_a_link(evidence: Evidence) -> Finding | None:
    if not (found := find_improbable(evidence)):
        return None
    whole, rest = evidence.solution, found.without.solution
    errors, own = (np.linalg.norm(s.root, axis=1) * np.sqrt(s.variance) for s in (rest, whole))
    severity, moved = _moved(evidence, rest.coef, errors)
    widening = float(np.median(own[whole.kept] / errors[whole.kept]))
    if not moved and widening > _LEAST_WIDENING:
        moved = f"the standard errors to {number(widening, 2)} times their size"
    return _finding(evidence, found.rows, max(severity, widening), moved) if moved else None


def _lone_values(evidence: Evidence) -> Iterator[Finding]:
    """A number that differs in only one row, other than a dummy made to mark that row."""
    table, names = evidence.spec.table, evidence.coded.design.names
    for place, column in evidence.coded.matrix.plain.items():
        if not place or len(column) < 5 or len(set(column[:3].tolist())) > 2:
            continue
        usual = np.median(column[:3])
        rows = np.flatnonzero(column != usual)
        if len(rows) == 1 and {usual, column[rows[0]]} != {0, 1}:
            positions = evidence.in_table(rows)
            yield Finding(
                "influence",
                f"1 row ({name_rows(table, positions)}) alone fixes the slope of {names[place]}, "
                f"which is {spoken(usual)} in all the others; check it, or drop the term.",
                np.inf,
                rows=tuple(table.index[positions].tolist()),
                positions=tuple(positions.tolist()),
            )
            return


def _finding(evidence: Evidence, worst_first: Ints, severity: float, moved: str) -> Finding:
    table, positions = evidence.spec.table, evidence.in_table(worst_first)
    otherwise = ", or fit with rlm" if evidence.is_least_squares else ""
    lie, take, them = ("lies", "takes", "it") if len(positions) == 1 else ("lie", "take", "them")
    rows, places = counted(len(positions), "row"), tuple(positions.tolist())
    return Finding(
        "influence",
        f"{rows} ({name_rows(table, positions)}) {lie} far from the fit to the rest, and {take} "
        f"{moved}; check {them}{otherwise}.",
        severity,
        rows=tuple(table.index[positions].tolist()),
        positions=places,
        cure=Cure(f"Leave out {rows}", leave_out=places),
    )


def _size(evidence: Evidence, deletion: Deletion) -> tuple[float, str] | None:
    """The severity, and what the rows take from where to where, if that matters."""
    solution, sigma = evidence.solution, deletion.sigma
    whole, errors = (
        np.sqrt(solution.variance),
        np.linalg.norm(solution.root @ deletion.root, axis=1),
    )
    severity, moved = _moved(
        evidence, solution.coef + solution.root @ deletion.step, errors * sigma
    )
    if not moved and whole > _LEAST_WIDENING * sigma:
        moved = f"the residual standard error {_from_to(sigma, whole)}"
    return (max(severity, whole / sigma), moved) if moved else None


def _moved(evidence: Evidence, without: Floats, errors: Floats) -> tuple[float, str]:
    """The severity of the largest change in a coefficient and, if it matters, the words for it."""
    solution, design = evidence.solution, evidence.coded.design
    changes = np.abs(without - solution.coef)
    shifts = changes / np.where(errors > 0, errors, np.inf)
    shifts[changes < _LEAST_CHANGE * np.abs(without)] = 0.0
    shifts[: int(design.intercept and solution.rank > 1)] = 0.0
    place = int(shifts.argmax())
    what = f"the {'slope' if _is_slope(design, place) else 'coefficient'} of {design.names[place]}"
    moved = f"{what} {_from_to(without[place], solution.coef[place])}"
    return 1 + shifts[place] / 2, moved if shifts[place] > _LEAST_SHIFT else ""


def _is_slope(design: Design, place: int) -> bool:
    """Whether a coefficient is all that the model has of one number."""
    for term in design.terms:
        if term.span.tolist() == [place] and term.variables[0] not in design.levels:
            own = set(term_columns(term.variables))
            return sum(not own.isdisjoint(term_columns(t.variables)) for t in design.terms) == 1
    return False


def _from_to(start: float, end: float) -> str:
    start = start if abs(start) > 1e-8 * abs(end) else 0.0
    digits = digits_apart(start, end, least=2)
    # Two digits are shown as two, so that 0.50 does not read as a rounder number than 0.75.
    if 0.01 <= min(abs(start), abs(end)) <= max(abs(start), abs(end)) < 10:
        decimals = max(2, digits - 1 - int(np.floor(np.log10(min(abs(start), abs(end))))))
        return f"from {spoken(start, decimals=decimals)} to {spoken(end, decimals=decimals)}"
    return f"from {spoken(start, max(digits, 3))} to {spoken(end, max(digits, 3))}"
