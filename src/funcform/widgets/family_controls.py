"""The menus for how a response is taken, and for its axis. They show only where they apply."""

from collections.abc import Callable
from typing import Any

from funcform.model.responses import Response
from funcform.views.response_axis import SCALES
from funcform.widgets import controls
from funcform.widgets.binding import Setting, State
from funcform.widgets.explorer import Explorer

_LABELS = {
    "gaussian": "a number",
    "binomial": "yes or no",
    "negbin": "negative binomial",
    "poisson": "Poisson",
    "quasipoisson": "quasi-Poisson",
}


def family_menu() -> Any:
    return controls.menu("Taken as", [("", "")])


def family_options(names: list[str]) -> list[tuple[str, str]]:
    return [(label, name) for name, label in _LABELS.items() if name in names]


def axis_menu(explorer: Explorer, response_of: Callable[[State], Response]) -> Any:
    def setting(chosen: State) -> Setting:
        family = response_of(chosen).family
        labels = ("probability", "log-odds") if family.name == "binomial" else ("plain", "log")
        options = list(zip(labels, SCALES, strict=True))
        return Setting(chosen["scale"], options, not family.is_gaussian, not family.is_gaussian)

    return explorer.bind(controls.menu("Y axis"), "scale", setting)
