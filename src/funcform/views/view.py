"""A choice of columns, powers and smooth: what a relationship plot or explorer is showing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from funcform.analysis.shapes.shape import Shape
from funcform.data.columns import level_name
from funcform.errors import FuncformError
from funcform.formula.parsing import Term
from funcform.formula.powers import IDENTITY, Power
from funcform.model.errors_choice import CLASSICAL, Errors

Merges: TypeAlias = tuple[tuple[str, tuple[str, ...]], ...]
"""Groups of levels with their new names: a mapping for `fct_collapse`, in a form that hashes."""


def as_merges(groups: Mapping[str, Sequence[Any]]) -> Merges:
    """Freeze groups of levels, each level by its name."""
    if not isinstance(groups, Mapping) or any(isinstance(g, str) for g in groups.values()):
        raise FuncformError(
            'groups must map new names to lists of levels, like {"DE": ["D", "E"]}.'
        )
    return tuple((str(name), tuple(map(level_name, levels))) for name, levels in groups.items())


@dataclass(frozen=True)
class View:
    """`y` against `x`, perhaps one smooth for each level of `by`. `x` may be a factor itself."""

    x: str
    y: str
    by: str | None = None
    x_power: Power = IDENTITY
    y_power: Power = IDENTITY
    method: str = "loess"
    span: float | None = None
    """None is 0.75, or less where that misses the shape."""
    points: bool = True
    adjust: tuple[Term, ...] = ()
    merges: Merges = ()
    """Applied to `by` or, without one, to `x`."""
    left_out: tuple[int, ...] = ()
    """Positions of rows."""
    shape: Shape | None = None
    """How x enters the model. None is on `x_power`, which with a shape only sets the axis."""
    family: str | None = None
    """None leaves it to `take_response`, or with a `y_power` means a number."""
    errors: Errors = CLASSICAL
    robust: bool = False
    """Whether `rlm`'s line is drawn beside the straight fit."""
    scale: str = "original"
    """For yes or no and counts, whether y's axis is that or the "model"'s."""

    @property
    def grouping(self) -> str:
        """The column that `merges` applies to."""
        return self.x if self.by is None else self.by

    @property
    def model_part(self) -> "View":
        """The view less the choices that change only the picture."""
        drawing = ("method", "span", "points", "robust", "scale")
        return replace(self, **{name: getattr(View, name) for name in drawing})
