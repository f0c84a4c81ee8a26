"""What to do about a verdict that is not a pass."""

from funcform.analysis.checking import mends
from funcform.analysis.checking.verdicts import Advice
from funcform.model.fit import Fit


def for_bend(fit: Fit, along: str, by: str | None) -> Advice:
    return _proposing(mends.allow_bend(fit, along, by))


def for_tilt(fit: Fit, along: str, by: str) -> Advice:
    return _proposing(mends.free_slopes(fit, along, by))


def for_no_effect(fit: Fit, column: str) -> Advice:
    return _proposing(mends.drop_column(fit, column))


def _proposing(mend: str) -> Advice:
    return Advice(f"Try {mend}.", mend) if mend else Advice()
