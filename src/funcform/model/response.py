"""The way back from a transformed response to its original units."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from funcform.data.aliases import Bools, Floats
from funcform.errors import FuncformError
from funcform.formula.expression import Call, Column, Expression
from funcform.formula.powers import LOG, Power
from funcform.formula.variables import Learned, constant

_SMEARING_POINTS = 24


@dataclass(frozen=True)
class Line:
    """Multiplying by a constant, then adding one."""

    slope: float = 1.0
    shift: float = 0.0

    @property
    def increasing(self) -> bool:
        return self.slope > 0

    def allows(self, values: Floats) -> Bools:
        return ~np.isnan(values) & (self.slope != 0)

    reaches = allows

    def forward(self, values: Floats) -> Floats:
        return values * self.slope + self.shift

    def inverse(self, transformed: Floats) -> Floats:
        return (transformed - self.shift) / self.slope

    def log_slope(self, values: Floats) -> Floats:
        return np.full_like(values, np.log(abs(self.slope)))


@dataclass(frozen=True)
class Exponential:
    """The logarithm's rung, taken backwards."""

    increasing = True

    def allows(self, values: Floats) -> Bools:
        return LOG.reaches(values)

    def reaches(self, transformed: Floats) -> Bools:
        return LOG.allows(transformed)

    def forward(self, values: Floats) -> Floats:
        return LOG.inverse(values)

    def inverse(self, transformed: Floats) -> Floats:
        return LOG.forward(np.maximum(transformed, 0.0))

    def log_slope(self, values: Floats) -> Floats:
        return values


Step: TypeAlias = Power | Line | Exponential


@dataclass(frozen=True)
class Transform:
    """A one-to-one function of one column, as the steps that compute it."""

    column: str
    steps: tuple[Step, ...]

    @property
    def increasing(self) -> bool:
        return sum(not step.increasing for step in self.steps) % 2 == 0

    @property
    def is_linear(self) -> bool:
        return all(isinstance(step, Line) for step in self.steps)

    @property
    def log_unit(self) -> float | None:
        """For a plain logarithm in any base, the natural log of that base; otherwise None."""
        if self.steps[:1] != (LOG,) or not all(isinstance(s, Line) for s in self.steps[1:]):
            return None
        return 1 / float(np.prod([s.slope for s in self.steps if isinstance(s, Line)]))

    @property
    def has_mean(self) -> bool:
        """False where undoing has a pole, near which an average of predictions means nothing."""
        return all(
            isinstance(step, Line) or (isinstance(step, Power) and step.increasing)
            for step in self.steps
        )

    def forward(self, values: Floats) -> Floats:
        for step in self.steps:
            values = step.forward(values)
        return values

    def inverse(self, transformed: Floats) -> Floats:
        """Values in original units. One past the transform's range gives its limit."""
        for step in reversed(self.steps):
            transformed = step.inverse(transformed)
        return transformed

    def reaches(self, transformed: Floats) -> Bools:
        """Where a transformed value stands for some value in original units."""
        reached = np.ones(np.shape(transformed), dtype=bool)
        for step in reversed(self.steps):
            reached &= step.reaches(transformed)
            transformed = step.inverse(transformed)
        return reached

    def log_jacobian(self, values: Floats) -> float:
        """What a log-likelihood of the transformed values gains to be one of `values`."""
        total = 0.0
        for step in self.steps:
            total += float(step.log_slope(values).sum())
            values = step.forward(values)
        return total

    def smearing(self, residuals: Floats, weights: Floats | None = None) -> "Smearing":
        """Duan's estimate of the mean in original units, for a fit with these residuals."""
        shares = np.ones(len(residuals)) if weights is None else weights
        shares = shares / shares.sum()
        if self.is_linear:
            return Smearing(self, np.zeros(1), np.ones(1))
        if unit := self.log_unit:
            # The mean of exp(fit + residual) factors, so one offset stands for every residual.
            offset = np.log(shares @ np.exp(residuals * unit)) / unit
            return Smearing(self, np.array([offset]), np.ones(1))
        return Smearing(self, *_gauss_rule(residuals, shares))


@dataclass(frozen=True)
class Smearing:
    """Averages the undone transform over a few offsets that stand for all the residuals."""

    transform: Transform
    offsets: Floats
    shares: Floats

    def __call__(self, transformed: Floats) -> Floats:
        mean = np.zeros(np.shape(transformed))
        for offset, share in zip(self.offsets, self.shares, strict=True):
            mean += share * self.transform.inverse(transformed + offset)
        return mean


def _gauss_rule(values: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """A few weighted points with the same first 47 moments as the values, by Lanczos' method."""
    if len(values) <= 4 * _SMEARING_POINTS:
        return values, shares
    previous, current = np.zeros(len(values)), np.sqrt(shares)
    diagonal, beside = [], [0.0]
    negligible = 1e-12 * np.abs(values).max()
    for _ in range(_SMEARING_POINTS):
        following = values * current - beside[-1] * previous
        diagonal.append(following @ current)
        following -= diagonal[-1] * current
        beside.append(float(np.linalg.norm(following)))
        if beside[-1] <= negligible:
            break
        previous, current = current, following / beside[-1]
    points, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(beside[1:-1], -1))
    return points, vectors[0] ** 2


def find_transform(variable: Expression, learned: Learned, values: Floats) -> Transform:
    """The steps of a variable, refused unless they can be undone on its column's `values`."""
    steps = _steps(variable, learned)
    one_to_one = steps is not None
    for step in steps or ():
        one_to_one = one_to_one and bool(step.allows(values).all())
        values = step.forward(values)
    if steps is None or not one_to_one:
        raise FuncformError(
            f"{variable} cannot be undone: it is not a one-to-one function of one column on these "
            "rows. Work on the model's scale, or compute it as a column and model that."
        )
    return Transform(variable.columns[0], tuple(steps))


def _steps(node: Expression, learned: Learned) -> list[Step] | None:
    if isinstance(node, Column):
        return []
    if not isinstance(node, Call):
        return None
    varying = [argument for argument in node.arguments if argument.columns]
    inner = _steps(varying[0], learned) if len(varying) == 1 else None
    outer = None if inner is None else _outer_steps(node, learned)
    return None if inner is None or outer is None else inner + outer


def _outer_steps(node: Call, learned: Learned) -> list[Step] | None:
    if node.function in ("center", "scale"):
        mean, spread = learned[node]
        return [Line(1 / spread, -mean / spread)]
    if "base" in node.options:
        return [LOG, Line(1 / np.log(constant(node.options["base"])))]
    steps: dict[str, list[Step]]
    if len(node.arguments) == 1:
        steps = {
            **{name: [] for name in ("", "I", "+")},
            "-": [Line(-1)],
            "log": [LOG],
            "log2": [LOG, Line(1 / np.log(2))],
            "log10": [LOG, Line(1 / np.log(10))],
            "log1p": [Line(shift=1), LOG],
            "sqrt": [Power(0.5)],
            "exp": [Exponential()],
        }
    elif node.arguments[0].columns:
        c = constant(node.arguments[1])
        steps = {"+": [Line(shift=c)], "-": [Line(shift=-c)], "*": [Line(c)]}
        steps |= {"/": [Line(1 / c)], "^": [Power(c)]} if c else {}
    else:
        c = constant(node.arguments[0])
        steps = {"+": [Line(shift=c)], "-": [Line(-1, c)], "*": [Line(c)]}
        steps |= {"/": [Power(-1), Line(c)]}
        steps |= {"^": [Line(np.log(c)), Exponential()]} if c > 0 else {}
    return steps.get(node.function)
