"""What a check returns, and the thresholds that it judges by."""

from dataclasses import dataclass
from html import escape
from numbers import Real
from typing import Literal, TypeAlias

import pandas as pd

from funcform import display
from funcform.errors import FuncformError

Status: TypeAlias = Literal["pass", "fail", "unsure"]

_ANSWERS = {"pass": "yes", "fail": "no", "unsure": "unsure"}


@dataclass(frozen=True)
class Thresholds:
    """The sizes that matter, in standard deviations of the response, and how sure to be.

    `confidence` is the level of each one-sided bound.

    >>> Thresholds(linear=0.02).parallel
    0.08
    """

    linear: float = 0.08
    parallel: float = 0.08
    separated: float = 0.02
    matters: float = 0.02
    confidence: float = 0.95

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            least = 0.5 if name == "confidence" else 0
            if not (isinstance(value, Real) and least < float(value) < 1):
                raise FuncformError(
                    f"{name} must be a number between {least} and 1, such as "
                    f"{getattr(Thresholds, name)}, not {value!r}."
                )


DEFAULT_THRESHOLDS = Thresholds()


@dataclass(frozen=True, repr=False)
class Verdict:
    """The answer to one question, such as "linear"."""

    name: str
    status: Status
    size: float
    """The RMS departure over the rows, over sd(y). NaN where the rows cannot show one."""
    lower: float
    upper: float
    threshold: float
    finding: str
    """The grounds for the answer, as clauses."""
    mend: str = ""
    """After a failure, a formula that would mend it, unless the fit needs no change."""

    @property
    def headline(self) -> str:
        return f"{self.name.capitalize()}: {_ANSWERS[self.status]}."

    @property
    def sentence(self) -> str:
        advice = f"; try {self.mend}" if self.mend else ""
        return f"{self.finding}{advice}."

    def __repr__(self) -> str:
        return f"{self.headline} {self.sentence}"

    def _repr_html_(self) -> str:
        return display.html_block(f"<b>{self.headline}</b> {escape(self.sentence)}")


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """Several verdicts on one column."""

    title: str
    verdicts: tuple[Verdict, ...]
    notes: tuple[str, ...]
    """The rows left out, with the reasons."""

    @property
    def linear(self) -> Verdict:
        return self.verdicts[0]

    def __repr__(self) -> str:
        return "\n".join([self.title, *map(str, self.verdicts), *self.notes])

    def _repr_html_(self) -> str:
        verdicts = (verdict._repr_html_() for verdict in self.verdicts)
        title, notes = display.html_lines([self.title]), display.html_lines(self.notes)
        return display.html_block(title, *verdicts, notes)


@dataclass(frozen=True, eq=False, repr=False)
class ContinuousCheck(Check):
    """Whether a numeric column is `linear`, and whether it `matters`."""

    @property
    def matters(self) -> Verdict:
        return self.verdicts[1]


@dataclass(frozen=True, eq=False, repr=False)
class FactorCheck(Check):
    """Whether a factor's levels are each `linear`, and are `parallel` and `separated`."""

    levels: pd.DataFrame
    """A row for each level: its rows, slope and offset, and its own verdicts."""
    overlaps: tuple[tuple[str, str], ...]
    """The levels, next to each other in height, that are not shown to be apart."""

    @property
    def parallel(self) -> Verdict:
        return self.verdicts[1]

    @property
    def separated(self) -> Verdict:
        return self.verdicts[2]
