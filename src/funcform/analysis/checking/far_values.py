"""Set aside the few rows whose x is far from the rest, which would hide every shape."""

from dataclasses import dataclass, replace

import numpy as np

from funcform.analysis.checking.check_rows import CheckRows, gather_rows
from funcform.analysis.checking.verdicts import Advice, Verdict
from funcform.analysis.checking.wording import named_rows
from funcform.analysis.columns.screening import far_rows
from funcform.data.aliases import Bools
from funcform.data.columns import show_date
from funcform.errors import FuncformError
from funcform.model.cross_products import total_squares
from funcform.model.fit import Fit
from funcform.text import counted, spoken

# Twice the standard error of a change of slope, squared.
_CHANCE = 4


@dataclass(frozen=True)
class FarValues:
    rows: CheckRows
    is_far: Bools
    rest: CheckRows
    """The other rows, fitted again."""

    @property
    def note(self) -> str:
        count = counted(int(self.is_far.sum()), "row")
        return f"{count} left out: {self.rows.along} is far from the rest."

    def qualify(self, verdicts: tuple[Verdict, ...]) -> tuple[Verdict, ...]:
        """Verdicts on the other rows, of which the first names the far ones and never passes."""
        linear, *others = verdicts
        one = np.count_nonzero(self.is_far) == 1
        distorts = self._distorts(linear.threshold)
        harm = ", which throws the fit off" if distorts else ""
        advice = "Check that row. Without it" if one else "Check those rows. Without them"
        answer = "still no" if linear.status == "fail" else linear.answer
        named = name_far_rows(self.rows.fit, str(self.rows.along), self.is_far)
        finding = f"{named}{harm}. {advice} the answer is {answer}. {linear.finding}"
        if distorts:
            linear = replace(linear, status="fail", answer="no")
        elif linear.status == "pass":
            linear = replace(linear, status="unsure", answer="unsure")
        # Dropping a column would be wrong if the far rows are right.
        others = [
            each if each.name == "parallel" else replace(each, advise=Advice) for each in others
        ]
        return replace(linear, finding=finding), *others

    def _distorts(self, threshold: float) -> bool:
        """Whether the far rows move the fit to the others, beyond chance and enough to matter."""
        rest = self.rest.fit
        gaps = self.rows.fit.predictor.heights(rest.data) - rest.predictor.heights(rest.data)
        moved = total_squares(gaps, self.rest.weights, intercept=False)
        least = total_squares(np.full(rest.n, threshold * rest.scale.sd), self.rest.weights, False)
        return moved > least + _CHANCE * rest.deviance / max(rest.df_residual, 1)


def name_far_rows(fit: Fit, along: str, is_far: Bools) -> str:
    labels, values = fit.column(along).index[is_far], fit.coded.numbers(along)
    show = show_date if fit.coded.is_date(along) else spoken

    def extent(chosen: Bools) -> str:
        ends = dict.fromkeys([values[chosen].min(), values[chosen].max()])
        return " to ".join(show(end) for end in ends)

    far, rest = extent(is_far), extent(~is_far)
    return f"In {named_rows(labels.tolist())}, {along} is {far}, far from the rest ({rest})"


def find_far_values(rows: CheckRows) -> FarValues | None:
    x, fit = rows.x, rows.fit
    # Some rows with the two ends have every wide gap that all the rows have, and sort faster.
    if len(some := x[rows.screened]) < len(x) and not far_rows(np.r_[some, x.min(), x.max()]).any():
        return None
    if not (is_far := far_rows(x)).any() or fit.design.factor_of(str(rows.along)):
        return None
    # A level that lies far off as a whole has a line of its own there.
    is_far &= np.isin(rows.codes, rows.codes[~is_far])
    if not is_far.any():
        return None
    kept = fit.used.copy()
    kept[kept] = ~is_far
    try:
        return FarValues(rows, is_far, gather_rows(fit.update(rows=kept), rows.along, rows.by))
    except FuncformError:
        # The fit needs those rows, as it does when they make up a level of another factor.
        return None
