"""What to do about a verdict that is not a pass."""

from collections.abc import Callable

from funcform.analysis.checking import mends
from funcform.analysis.checking.check_rows import gather_rows
from funcform.analysis.checking.curves import fit_curves
from funcform.analysis.checking.verdicts import Advice, Thresholds
from funcform.analysis.checking.wording import named_rows
from funcform.data.aliases import Bools
from funcform.errors import FuncformError
from funcform.model.fit import Fit


def for_bend(fit: Fit, along: str, by: str | None, thresholds: Thresholds) -> Advice:
    """A curve, unless the bend is the work of a few influential rows."""
    for finding in fit.find("influence"):
        kept = fit.used.copy()
        kept[list(finding.positions)] = False
        if not _bends_on(fit, kept, along, by, thresholds):
            them = "it" if len(finding.rows) == 1 else "them"
            return Advice(
                f"That comes from {named_rows(finding.rows)}, and does not show without {them}: "
                f"check {them} before trying a curve."
            )
    advice = _proposing(mends.allow_bend, fit, along, by)
    return advice if advice.mend else Advice("No other shape that was tried does clearly better.")


def _bends_on(fit: Fit, kept: Bools, along: str, by: str | None, thresholds: Thresholds) -> bool:
    try:
        bend = fit_curves(gather_rows(fit.update(rows=kept), along, by), thresholds).bend.overall
    except FuncformError:
        return True
    return bool(bend.is_real and bend.upper > thresholds.linear)


def for_tilt(fit: Fit, along: str, by: str) -> Advice:
    return _proposing(mends.free_slopes, fit, along, by)


def for_no_effect(fit: Fit, column: str) -> Advice:
    return _proposing(mends.drop_column, fit, column)


def _proposing(search: Callable[..., str], *arguments: object) -> Advice:
    try:
        mend = search(*arguments)
    except FuncformError:
        # A verdict must still print where no search can run, as on too few rows.
        mend = ""
    return Advice(f"Try {mend}.", mend) if mend else Advice()
