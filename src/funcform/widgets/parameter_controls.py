"""The rows of controls above a `ParameterExplorer`'s charts."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from funcform.errors import FuncformError
from funcform.model.errors_choice import CLUSTERED_KINDS, KINDS
from funcform.views.centres import centres
from funcform.views.parameter_space import OVERLAYS, ParameterSpace, ParameterView
from funcform.widgets import controls
from funcform.widgets.binding import Setting, State
from funcform.widgets.explorer import Explorer
from funcform.widgets.family_controls import axis_menu

# ipywidgets takes None to mean that nothing is selected, so empty text stands for it.
_NONE = ("none", "")
_LEVELS = [step / 100 for step in range(50, 100)]
_UNEQUAL = [step / 10 for step in range(21)]


def parameter_controls(
    explorer: Explorer, space: ParameterSpace, view_of: Callable[[State], ParameterView], copy: Any
) -> list[Any]:
    fit, bind = space.fit, explorer.bind
    names = fit.coef.dropna().index.tolist()
    columns = [_NONE, *((name, name) for name in fit.spec.table.columns.unique())]

    def number(label: str, name: str, usual: Any, enabled: Any = lambda chosen: True) -> Any:
        def setting(chosen: State) -> Setting:
            return Setting(chosen[name], controls.stops(usual, chosen[name]), enabled(chosen))

        return bind(controls.slider(label), name, setting)

    def term(label: str, side: int) -> Any:
        def setting(chosen: State) -> Setting:
            options = [(name, name) for name in names]
            with suppress(FuncformError):
                # A power renames coefficients, but with every row kept it keeps their places.
                renamed = space.refitted(replace(view_of(chosen), left_out=())).fit.design.names
                labels = dict(zip(fit.design.names, renamed, strict=True))
                options = [(labels[name], name) for name in names]
            return Setting(chosen["terms"][side], options)

        def changes(chosen: State, name: str) -> State:
            terms = list(chosen["terms"])
            terms[side] = name
            return {"terms": chosen["terms"][::-1] if terms[0] == terms[1] else terms}

        return bind(controls.menu(label, ("",), "grow"), "terms", setting, changes)

    def power(chosen: State) -> Setting:
        has_power = chosen["power"] is not None
        return Setting(chosen["power"] if has_power else 1.0, enabled=has_power)

    def centre(chosen: State) -> Setting:
        value, usual, balanced = chosen["center"], list[float](), None
        with suppress(FuncformError):
            usual, balanced = centres(space, view_of(chosen))
        stops = controls.stops(usual, value)
        options = [(f"{text} (ρ = 0)" if stop == balanced else text, stop) for text, stop in stops]
        return Setting("" if value is None else value, [_NONE, *options], bool(stops))

    def errors(chosen: State) -> Setting:
        kind = chosen["vcov"]
        if chosen["cluster"] is None:
            return Setting(kind, KINDS)
        kind = "HC1" if kind == "classical" else kind
        return Setting(kind, [(f"{k}, clustered", k) for k in sorted({*CLUSTERED_KINDS, kind})])

    def cluster_by(chosen: State, column: str) -> State:
        can_stay = not column or chosen["vcov"] in CLUSTERED_KINDS
        return {"cluster": column or None, "vcov": chosen["vcov"] if can_stay else "classical"}

    return [
        controls.row(
            number("Level", "level", _LEVELS),
            bind(controls.power_slider("Power"), "power", power),
            bind(
                controls.slider("Centre", (_NONE,), "long"),
                "center",
                centre,
                lambda chosen, value: {"center": None if value == "" else value},
            ),
        ),
        controls.row(
            term("Across", 0),
            term("Up", 1),
            bind(controls.menu("Errors"), "vcov", errors),
            bind(
                controls.menu("Cluster by", columns),
                "cluster",
                lambda chosen: Setting(chosen["cluster"] or ""),
                cluster_by,
                is_sent_ahead=False,
            ),
        ),
        controls.row(
            bind(controls.menu("Overlay", OVERLAYS), "overlay", is_sent_ahead=False),
            number("Unequal variance", "unequal", _UNEQUAL, lambda s: s["overlay"] == "new samples")
            if fit.fitted_family.is_gaussian
            else axis_menu(explorer, lambda chosen: fit.response),
            number("Turn", "turn", range(-180, 181, 5)),
            copy,
        ),
    ]
