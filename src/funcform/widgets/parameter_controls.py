"""The rows of controls above a `ParameterExplorer`'s charts."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import ipywidgets

from funcform.model.covariance import KINDS
from funcform.model.fit import Fit
from funcform.text import number
from funcform.views.parameter_space import OVERLAYS
from funcform.widgets import controls

if TYPE_CHECKING:
    from funcform.widgets.parameters import ParameterExplorer

# ipywidgets takes None to mean that nothing is selected, so empty text stands for it.
_NONE = ("none", "")


class ParameterControls(ipywidgets.VBox):
    def __init__(self, explorer: "ParameterExplorer", fit: Fit) -> None:
        self._explorer = explorer
        names = [fit.design.names[place] for place in fit.solution.kept]
        clusters = [_NONE, *((name, name) for name in fit.table.columns.unique())]
        self._axes = [ipywidgets.Dropdown(description=s, options=names) for s in ("Across", "Up")]
        for side, dropdown in enumerate(self._axes):
            explorer.on_change(controls.styled(dropdown, "grow"), partial(self._choose_term, side))
        self._named = named = {
            "level": ipywidgets.FloatSlider(description="Level", min=0.5, max=0.99, step=0.01),
            "power": controls.power_slider("Power"),
            "center": ipywidgets.SelectionSlider(description="Centre", options=[_NONE]),
            "vcov": ipywidgets.Dropdown(description="Errors", options=KINDS),
            "cluster": ipywidgets.Dropdown(description="Cluster by", options=clusters),
            "overlay": ipywidgets.Dropdown(description="Overlay", options=OVERLAYS),
            "unequal": ipywidgets.FloatSlider(description="Unequal variance", max=2.0, step=0.1),
        }
        for name, control in named.items():
            explorer.on_change(control, partial(self._choose, name))
        super().__init__(
            [
                controls.row(named["level"], named["power"], named["center"]),
                controls.row(*self._axes, named["vcov"], named["cluster"]),
                controls.row(named["overlay"], named["unequal"]),
            ]
        )

    def show(self, centers: Sequence[float]) -> None:
        """Bring the controls in line with the explorer's state."""
        explorer, named = self._explorer, self._named
        self._axes[0].value, self._axes[1].value = explorer.terms
        for name in ("level", "vcov", "overlay", "unequal"):
            named[name].value = getattr(explorer, name)
        named["cluster"].value = explorer.cluster or ""
        named["power"].value = 1.0 if explorer.power is None else explorer.power
        stops = sorted({*centers, explorer.center} - {None})
        options = [_NONE, *((number(stop).replace(",", ""), stop) for stop in stops)]
        controls.offer(named["center"], options, "" if explorer.center is None else explorer.center)
        named["power"].disabled = explorer.power is None
        named["center"].disabled = not stops
        named["unequal"].disabled = explorer.overlay != "new samples"

    def _choose(self, name: str, value: float | str) -> None:
        value = round(value, 2) if name == "level" and isinstance(value, float) else value
        self._explorer.set(**{name: None if value == "" else value})

    def _choose_term(self, side: int, name: str) -> None:
        terms = list(self._explorer.terms)
        terms[side] = name
        self._explorer.terms = self._explorer.terms[::-1] if terms[0] == terms[1] else terms
