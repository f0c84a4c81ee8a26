"""What a check returns, and the thresholds that it judges by."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from numbers import Real
from typing import Any, Literal, TypeAlias

import pandas as pd

from funcform import display
from funcform.errors import FuncformError

Status: TypeAlias = Literal["pass", "fail", "unsure"]

NEAR_MISS = "not quite"
"""The answer when a bend or a tilt is real, but may be too small to matter."""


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


@dataclass(frozen=True)
class Advice:
    """What to do about a verdict: a sentence, and the formula that it proposes, if any."""

    sentence: str = ""
    mend: str = ""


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
    is_real: bool
    """Whether the departure is beyond chance, whatever its size."""
    question: str
    answer: str
    finding: str
    """The grounds for the answer, as sentences."""
    advise: Callable[[], Advice] = field(default=Advice, compare=False)
    """It may take a search, so it waits until `mend` or `sentence` is read."""

    @property
    def headline(self) -> str:
        return f"{self.question}: {self.answer}."

    @property
    def needs_mend(self) -> bool:
        return self.status == "fail" or self.answer == NEAR_MISS

    def adding(self, sentence: str) -> "Verdict":
        return replace(self, finding=f"{self.finding} {sentence}")

    def settled(self) -> "Verdict":
        """With its advice found, so that it no longer keeps the fit in memory."""
        advice = self._advice
        return replace(self, advise=lambda: advice)

    @cached_property
    def _advice(self) -> Advice:
        return self.advise()

    @property
    def mend(self) -> str:
        """A formula that would mend the departure, unless the fit needs no change."""
        return self._advice.mend

    @property
    def sentence(self) -> str:
        return f"{self.finding} {self._advice.sentence}".rstrip()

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

    _level_columns: dict[str, Any]
    overlaps: tuple[tuple[str, str], ...]
    """The levels, next to each other in height, that are not shown to be apart."""

    @cached_property
    def levels(self) -> pd.DataFrame:
        """A row for each level: its rows, slope and offset, and its own verdicts."""
        return pd.DataFrame(self._level_columns)

    @property
    def parallel(self) -> Verdict:
        return self.verdicts[1]

    @property
    def separated(self) -> Verdict:
        return self.verdicts[2]
