"""Score the columns that a model leaves out by how alike the residuals are within their values."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from funcform.data.aliases import Floats, Ints
from funcform.data.columns import as_numbers, column_kind
from funcform.model.findings.evidence import Evidence

FEW_LEVELS = 12


@dataclass(frozen=True, eq=False)
class Grouping:
    """A column's groups, on some rows."""

    column: str
    codes: Ints
    """0 where the value is missing, and from 1 for the groups."""
    values: Any

    @staticmethod
    def of(column: str, values: Any) -> "Grouping":
        codes, found = values.factorize()
        return Grouping(column, codes + 1, found)

    @property
    def count(self) -> int:
        return len(self.values)

    @cached_property
    def sizes(self) -> Floats:
        return self.sums(None)

    def sums(self, values: Floats | None) -> Floats:
        return np.bincount(self.codes, values, self.count + 1)[1:].astype(float, copy=False)

    def less_means(self, values: Floats) -> Floats:
        means = self.sums(values) / np.maximum(self.sizes, 1)
        return values - np.append(0.0, means)[self.codes]

    @cached_property
    def numbers(self) -> Floats | None:
        """The groups' values, if they are numbers or dates."""
        values = pd.Series(self.values)
        return None if column_kind(values) == "factor" else as_numbers(values)


@dataclass(frozen=True)
class Likeness:
    """A one-way analysis of variance."""

    between: float
    within: float
    """Mean squares, as multiples of the whole variance."""
    df_between: int
    df_within: int
    size: float
    """The size of the average row's group."""

    @staticmethod
    def of(grouping: Grouping, residuals: Floats) -> "Likeness | None":
        sizes, sums = grouping.sizes, grouping.sums(residuals)
        n, count = int(sizes.sum()), int(np.count_nonzero(sizes))
        if count < 2 or n - count < 5:
            return None
        present = residuals if n == len(residuals) else residuals[grouping.codes > 0]
        level = float(sums.sum()) ** 2 / n
        if (total := float(present @ present) - level) <= 0:
            return None
        share = min(max((float(sums @ (sums / np.maximum(sizes, 1))) - level) / total, 0), 1 - 1e-9)
        between, within = share * (n - 1) / (count - 1), (1 - share) * (n - 1) / (n - count)
        return Likeness(between, within, count - 1, n - count, float(sizes @ sizes) / n)

    @property
    def share(self) -> float:
        """Of the variance, adjusted for the number of groups: about the intraclass correlation."""
        return 1 - self.within

    @property
    def gain(self) -> float:
        """The fall in deviance from a random constant for each group."""
        return -self.df_within * np.log(self.within) - self.df_between * np.log(self.between)

    def chance(self, design_effect: float = 1.0) -> float:
        ratio = self.between / self.within / design_effect
        return float(special.fdtrc(self.df_between, self.df_within, ratio))


def clipped(residuals: Floats) -> Floats:
    """Centred, and winsorised near three standard deviations so a wild row counts for little."""
    residuals = residuals - residuals.mean()
    reach = 3.5 * np.abs(residuals).mean()
    return np.clip(residuals, -reach, reach, out=residuals)


def other_groupings(evidence: Evidence) -> Iterator[Grouping]:
    """On the sample, each column outside the model that holds labels, dates or whole numbers."""
    spec, rows = evidence.spec, evidence.in_table(evidence.sample.rows)
    table, taken = spec.table, {*spec.formula.columns, spec.weights_column, evidence.errors.cluster}
    if not table.columns.is_unique:
        table = table.loc[:, ~table.columns.duplicated(keep=False)]
    few = rows[:: len(rows) // 8 + 1]
    for name in (name for name in table.columns.tolist() if name not in taken):
        values = table[name].array
        if values.dtype.kind == "c" or (values.dtype.kind == "f" and has_fractions(values[few])):
            continue
        try:
            grouping = Grouping.of(name, values if len(rows) == len(table) else values.take(rows))
        except (TypeError, NotImplementedError):  # It holds lists or other containers.
            continue
        if 1 < grouping.count < len(rows):
            yield grouping


def has_fractions(values: Any) -> bool:
    numbers = values.to_numpy(float, na_value=np.nan)
    return bool((numbers > np.floor(numbers)).any())
