"""The way back from a link's scale to chances and rates, in numbers and in words."""

from functools import cached_property

import numpy as np

from funcform.data.aliases import Floats
from funcform.formula.transforms import Transform
from funcform.model.coded_rows import CodedRows
from funcform.model.estimation import Estimation
from funcform.model.response_scale import Gap, ResponseScale
from funcform.text import number, with_minus

POINTS = "percentage points"


class LinkScale(ResponseScale):
    """For counts. Their link is a logarithm, so differences are percentages of the mean."""

    def __init__(self, rows: CodedRows, estimation: Estimation) -> None:
        self._rows, self._estimation, self._family = rows, estimation, estimation.family
        self.is_undone, self.log_jacobian = True, 0.0
        self.transform = Transform(rows.response.name, self._family.link_steps)

    @property
    def original(self) -> Floats:
        return self._rows.y

    def mean_at(self, heights: Floats) -> Floats:
        return self._family.inverse(heights)

    @cached_property
    def middle(self) -> float:
        mean = np.average(self._rows.y, weights=self._rows.weights)
        return float(np.clip(self._family.link(mean), -30, 30))

    @cached_property
    def sd(self) -> float:
        """That of a latent response: the terms' variance, plus a row's own."""
        estimation, separated = self._estimation, self._estimation.separated
        terms = estimation.problem.less_offset(estimation.eta)
        if separated is not None:
            # Their place on the link's scale is only where the search stopped.
            terms = np.where(separated, terms.clip(self.middle - 5, self.middle + 5), terms)
        leftover = self._family.leftover_variance(float(self.mean_at(np.asarray(self.middle))))
        return float(np.sqrt(self._variance_of(terms) + leftover))


class ChanceScale(LinkScale):
    """For yes or no. Differences are in percentage points, and so depend on where they start."""

    @property
    def title(self) -> str:
        return f"chance of {self._rows.response.event}"

    @property
    def name(self) -> str:
        return f"the {self.title}"

    @property
    def unit(self) -> str:
        return POINTS

    def change(self, starts: Floats, differences: Floats) -> Floats:
        return 100 * (self.mean_at(starts + differences) - self.mean_at(starts))

    def amount(self, change: float, digits: int = 3) -> str:
        size = with_minus(number(change, digits))
        return f"{size} {'percentage point' if size in ('1', '−1') else POINTS}"

    def gap(self, difference: float, directed: bool = False) -> Gap:
        """Taken about the share of yeses in all."""
        size = np.asarray(abs(difference))
        amount = self.amount(float(self.change(self.middle - size / 2, size)), 2)
        return Gap(amount, self.name, False, difference > 0, is_relative=True)


def scale_of(rows: CodedRows, estimation: Estimation) -> ResponseScale:
    if estimation.family.is_gaussian:
        return ResponseScale(rows)
    return (ChanceScale if estimation.family.name == "binomial" else LinkScale)(rows, estimation)
