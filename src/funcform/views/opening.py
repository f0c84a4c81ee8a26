"""The factor that a `LevelExplorer` opens on."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from funcform.errors import FuncformError
from funcform.views.view import View
from funcform.views.workspace import Workspace

_MOST_LEVELS_TOLD_APART = 8
_MOST_TRIED = 10


def opening_factor(space: Workspace, view: View, factors: Sequence[str]) -> str:
    """The first that is readable and improves BIC, or failing that the first that is readable.

    If none is, the one with fewest levels. An identifier or a constant is the last resort.
    """
    usable = [name for name in factors if space.is_usable(name)] or factors
    sizes = {name: len(space.factor(name, ()).categories) for name in usable}
    readable = [name for name in usable if sizes[name] <= _MOST_LEVELS_TOLD_APART]
    for name in readable[:_MOST_TRIED] if len(readable) > 1 else ():
        with suppress(FuncformError):
            fit = space.fit(replace(view, by=name))
            if fit.criterion() < space.fit(view).criterion():
                return name
    return next(iter(readable), min(usable, key=sizes.__getitem__))
