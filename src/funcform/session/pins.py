"""Compare the pinned models and the current one, each with its own merges and kinds."""

from contextlib import suppress

import pandas as pd

from funcform.analysis.choosing.comparison import compare
from funcform.analysis.noted import noted_frame
from funcform.data.aliases import Progress
from funcform.errors import FuncformError
from funcform.model.fit import Fit
from funcform.session.history import State
from funcform.session.models import Pin
from funcform.session.project import Project
from funcform.session.steps import Relevel


def compare_pins(project: Project, state: State, progress: Progress | None) -> pd.DataFrame:
    """A row for each pin in order, then for the current model unless it is one of them.

    To the columns of `compare` it adds `recoded`, `pinned` and `current`. A model that cannot take
    part has no scores, and a note that says why.
    """
    listed = list(dict.fromkeys(filter(None, [*state.pins, state.as_pin])))
    fits: dict[Pin, Fit] = {}
    problems: dict[Pin, str] = {}
    # The current model goes first, so that of two that cannot be compared it is the one to stay.
    for pin in sorted(listed, key=lambda each: each != state.as_pin):
        try:
            fits[pin] = project.fit_pin(state, pin)
        except FuncformError as error:
            problems[pin] = f"Cannot be fitted to these rows: {error}"
    if not fits:
        project.fit(state)
    scores, refused = _compare_as_many_as_can_be(fits, progress)
    problems |= refused
    notes = scores.attrs["notes"]
    scores.index = pd.Index([listed.index(pin) for pin in fits if pin not in refused])
    table = scores.reindex(range(len(listed)))
    table["formula"] = [pin.model.formula for pin in listed]
    table["note"] = [
        problems.get(pin, note) for pin, note in zip(listed, table["note"], strict=True)
    ]
    table["recoded"] = [
        ". ".join(str(step) for step in pin.recodings if not isinstance(step, Relevel))
        for pin in listed
    ]
    table["pinned"] = [pin in state.pins for pin in listed]
    table["current"] = [pin == state.as_pin for pin in listed]
    return noted_frame(table, notes)


def _compare_as_many_as_can_be(
    fits: dict[Pin, Fit], progress: Progress | None
) -> tuple[pd.DataFrame, dict[Pin, str]]:
    with suppress(FuncformError):
        return compare(list(fits.values()), progress=progress), {}
    (_, first), *others = fits.items()
    taken, scores, refused = [first], compare([first], progress=progress), {}
    for pin, fit in others:
        try:
            scores = compare([*taken, fit], progress=progress)
        except FuncformError as error:
            refused[pin] = _why_not(first, fit, error)
        else:
            taken.append(fit)
    return scores, refused


def _why_not(first: Fit, other: Fit, error: FuncformError) -> str:
    own, theirs = (fit.parsed.response.columns for fit in (first, other))
    if own != theirs:
        return f"Not compared: its response is {other.parsed.response}."
    return f"Not compared: {error}"
