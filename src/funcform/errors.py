"""The error and the warning that funcform raises, and the phrases that their messages share."""

from collections.abc import Hashable, Iterable
from difflib import get_close_matches
from itertools import islice

from funcform.text import listing


class FuncformError(ValueError):
    """Input that funcform cannot use. The message names the cause and the way out."""


class FuncformWarning(UserWarning):
    """A result that stands, with something about it that the user should know."""


def did_you_mean(name: object, choices: Iterable[object]) -> str:
    """A sentence that offers the nearest choice or, when none is near, lists them."""
    choices = list(choices)
    by_folded = {str(choice).casefold(): choice for choice in islice(choices, 5000)}
    if nearest := get_close_matches(str(name).casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    if not choices:
        return "There are none to choose from."
    return f"Choose from {listing(map(repr, choices), last='or')}."


def require_choice(argument: str, value: object, choices: Iterable[object]) -> None:
    """Refuse an argument that is not one of a few fixed values."""
    choices = list(choices)
    if not isinstance(value, Hashable) or not any(value == choice for choice in choices):
        wanted = listing(map(repr, choices), most=12, last="or")
        raise FuncformError(f"{argument} must be {wanted}, not {value!r}.")


def require_level(level: float) -> None:
    """Refuse a confidence level outside (0, 1)."""
    if not (isinstance(level, float | int) and 0 < level < 1):
        raise FuncformError(f"level must be between 0 and 1, such as 0.95 for 95%, not {level!r}.")
