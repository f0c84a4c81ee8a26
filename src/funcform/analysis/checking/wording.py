"""Turn a measured departure into a verdict, in words that need no manual."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from funcform.analysis.checking.curves import Curves
from funcform.analysis.checking.departures import Departure
from funcform.analysis.checking.verdicts import NEAR_MISS, Status, Verdict
from funcform.text import listing, percent

_ANSWERS = {"pass": "yes", "fail": "no", "unsure": "unsure"}
_MOST_ROWS_NAMED = 5
_SLIGHT = ", which is too little to matter"


@dataclass(frozen=True)
class Question:
    """The words that differ from one verdict to another."""

    name: str
    subject: str
    """The departure, such as "bend"."""
    simpler: str
    """The simpler fit, such as "a straight line in x"."""
    obstacle: str
    """Why there is no size, if there is none."""
    opening: str = ""
    """A clause to come first."""
    title: str = ""

    @property
    def wants_none(self) -> bool:
        """Whether it is the lack of a departure that passes."""
        return self.name in ("linear", "parallel")


def answer(question: Question, departure: Departure, curves: Curves) -> Verdict:
    sizes, threshold = departure.overall, getattr(curves.thresholds, question.name)
    outcomes = ("fail", "pass") if question.wants_none else ("pass", "fail")
    status = sizes.status(threshold, *outcomes).item()
    is_real = bool(sizes.is_real) or status == outcomes[0]
    size, lower, upper = float(sizes.size), float(sizes.lower), float(sizes.upper)
    if not curves.cells.total:
        finding = "The response is constant."
    elif curves.errors.df <= 0:
        finding = "There are too few rows to tell a pattern from noise."
    elif np.isnan(size):
        finding = question.obstacle
    elif status == "unsure":
        finding = _unsure(question, departure, threshold)
    elif question.wants_none:
        finding = _misfit(question, departure, status)
    else:
        finding = _effect(question, departure, status)
    is_near_miss = question.wants_none and status == "unsure" and is_real
    word = NEAR_MISS if is_near_miss else _ANSWERS[status]
    title = question.title or question.name.capitalize()
    return Verdict(
        question.name, status, size, lower, upper, threshold, is_real, title, word, finding
    )


def _misfit(question: Question, departure: Departure, status: Status) -> str:
    rows = departure.small.cells.rows
    if not departure.typical:
        return _sentence(question.opening, f"{question.simpler} misses nothing")
    if status == "pass" and not departure.overall.is_real:
        chance = f"{question.simpler} fits: any {question.subject} is too small to matter"
        return _sentence(question.opening, chance)
    misses = f"{question.simpler} is typically off by {rows.fit.scale.gap(departure.typical).named}"
    if status == "pass":
        return _sentence(question.opening, misses + _SLIGHT)
    # On a link's scale, the worst gap is where the rows say least.
    if rows.eta is None:
        misses += f" (at worst by {rows.fit.scale.gap(departure.worst)})"
    return _sentence(question.opening, misses)


def _effect(question: Question, departure: Departure, status: Status) -> str:
    rows, sizes = departure.small.cells.rows, departure.overall
    moves = f"{question.simpler} typically moves the fit by"
    if status == "fail" and not sizes.is_real:
        most = rows.fit.scale.gap(float(sizes.upper) * departure.small.cells.sd_y).named
        return _sentence(f"{moves} at most {most}{_SLIGHT}")
    cost = f"{moves} {rows.fit.scale.gap(departure.typical).named}"
    if rows.eta is None:
        lost = float(sizes.size) ** 2
        share = "under 0.01%" if lost < 1e-4 else percent(lost, 3 if lost > 0.99 else 2)
        cost += f", and loses {share} of the variance"
    return _sentence(question.opening, cost + (_SLIGHT if status == "fail" else ""))


def _unsure(question: Question, departure: Departure, threshold: float) -> str:
    cells, sizes = departure.small.cells, departure.overall
    lower, upper, limit = (
        cells.rows.fit.scale.gap(float(size) * cells.sd_y)
        for size in (sizes.lower, sizes.upper, threshold)
    )
    is_borderline = limit.amount == upper.amount
    matters = "which would just matter" if is_borderline else f"where {limit.amount} would matter"
    if sizes.is_real:
        verb = "is typically off" if question.wants_none else "typically moves the fit"
        extent = f"{question.simpler} {verb} by {lower.amount} to {upper.named}, {matters}"
        real = f"the {question.subject} is real, but its size is in doubt: {extent}"
        return _sentence(real) + (f" {_sentence(question.opening)}" if question.opening else "")
    verb = "could typically be off" if question.wants_none else "could typically move the fit"
    return (
        f"No {question.subject} is clear, but these rows cannot rule one out: {question.simpler} "
        f"{verb} by up to {upper.named}, {matters}."
    )


def named_rows(labels: Sequence[Hashable]) -> str:
    """Some rows, by the labels of the table's index.

    >>> named_rows([7]), named_rows(["a", "b"])
    ('row 7', 'rows a and b')
    """
    return f"{'row' if len(labels) == 1 else 'rows'} {listing(labels, _MOST_ROWS_NAMED)}"


def _sentence(*clauses: str) -> str:
    """Each clause must begin with a word of ours, since a column's name keeps its case."""
    text = "; ".join(filter(None, clauses))
    return f"{text[0].upper()}{text[1:]}."
