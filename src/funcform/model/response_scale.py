"""The way back from a model's scale to the response's own units, in numbers and in words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcform.data.aliases import Floats
from funcform.errors import FuncformError
from funcform.formula.transforms import Transform
from funcform.model.coded_rows import CodedRows
from funcform.model.cross_products import total_squares
from funcform.text import number, percent, with_minus

# Past this ratio a percentage is harder to read than a multiple.
_LARGEST_PERCENTAGE = 11


@dataclass(frozen=True)
class Gap:
    """A difference in words, such as "17.4%" or "3.2 dist"."""

    amount: str
    response: str
    is_plain: bool
    """Whether the amount is in the response's own units."""
    is_rise: bool
    is_relative: bool = False
    """Whether the amount is a percentage or a multiple, and so reads without the name."""

    @property
    def named(self) -> str:
        """The amount with the response's name."""
        return f"{self.amount} {'' if self.is_plain else 'in '}{self.response}"

    def __str__(self) -> str:
        return self.amount if self.is_relative else self.named


class ResponseScale:
    """Where the response's transform cannot be undone, the model's scale stands in for its own."""

    def __init__(self, rows: CodedRows) -> None:
        self._rows, found = rows, rows.transform(rows.formula.response)
        self.is_undone = found is not None
        self.transform = found or Transform(str(rows.formula.response))

    @property
    def label(self) -> str:
        """What the model's scale measures, such as "log(price)" or "log-odds(sold)"."""
        return self._rows.response.linked_name

    def mean_at(self, heights: Floats) -> Floats:
        """Values on the model's scale, in the response's own units."""
        return self.transform.inverse(heights)

    @cached_property
    def middle(self) -> float:
        """The response's mean, on the model's scale."""
        return float(np.average(self._rows.y, weights=self._rows.weights))

    @property
    def title(self) -> str:
        """For an axis."""
        return self.transform.column

    @property
    def name(self) -> str:
        """For a sentence."""
        return self.title

    @property
    def unit(self) -> str:
        """What a change is measured in."""
        return "%" if self.transform.log_unit else self.name

    @property
    def is_uniform(self) -> bool:
        """Whether a difference on the model's scale means the same wherever it is taken."""
        return bool(self.transform.log_unit) or self.transform.is_linear

    @property
    def original(self) -> Floats:
        """The response in its own units, on the rows used."""
        return self._rows.numbers(self.name) if self.transform.steps else self._rows.y

    @cached_property
    def sd(self) -> float:
        """The response's standard deviation on the model's scale, by which sizes are judged."""
        return float(np.sqrt(self._variance_of(self._rows.y)))

    def _variance_of(self, values: Floats) -> float:
        weights = self._rows.weights
        return total_squares(values, weights) / (len(values) if weights is None else weights.sum())

    @cached_property
    def log_jacobian(self) -> float:
        """What the log-likelihood gains in the response's own units."""
        return self.transform.log_jacobian(self.original)

    def require_undone(self) -> None:
        if not self.is_undone:
            raise FuncformError(
                f"{self.name} cannot be undone: it is not a one-to-one function of one column on "
                "these rows. Work on the model's scale, or compute it as a column and model that."
            )

    def change(self, starts: Floats, differences: Floats) -> Floats:
        """Differences on the model's scale, each from its start, in `unit`."""
        with np.errstate(over="ignore", invalid="ignore"):
            if unit := self.transform.log_unit:
                return 100 * np.expm1(differences * unit)
            if self.transform.is_linear:
                return differences / self.transform.line.slope
            return self.transform.inverse(starts + differences) - self.transform.inverse(starts)

    def amount(self, change: float, digits: int = 3) -> str:
        """A value from `change`, as text."""
        size = percent(change / 100, digits) if self.unit == "%" else number(change, digits)
        return with_minus(size)

    def gap(self, difference: float, directed: bool = False) -> Gap:
        """How far the higher of two values is above the lower or, if `directed`, either from 0.

        Unless the scale is uniform, the gap is taken at the response's mean.

        >>> from funcform import datasets, lm
        >>> cars = datasets.cars()
        >>> print(lm("log(dist) ~ 1", cars).scale.gap(0.16), lm("dist ~ 1", cars).scale.gap(-3.2))
        17.4% 3.2 dist
        """
        is_rise = (difference > 0) == self.transform.increasing
        rising = np.asarray(difference if is_rise else -difference)
        middle = 0.0 if self.is_uniform else self.middle
        if not self.transform.reaches(middle + np.array([-rising, rising]) / 2).all():
            return Gap(number(abs(difference), 3), str(self._rows.formula.response), False, is_rise)
        size = float(self.change(middle - rising / 2, rising))
        if self.unit != "%":
            return Gap(self.amount(size), self.name, self.is_undone, is_rise)
        ratio = 1 + size / 100
        amount = self.amount(size / ratio if directed and not is_rise else size)
        amount = amount if ratio < _LARGEST_PERCENTAGE else f"{number(ratio, 3)}-fold"
        return Gap(amount, self.name, False, is_rise, is_relative=True)
