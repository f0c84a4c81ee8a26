"""What every kind of finding looks at."""

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from functools import cached_property
from typing import TypeAlias

import numpy as np

from funcform.data.aliases import Floats, Ints
from funcform.errors import require_choice
from funcform.model.coded_rows import CodedRows
from funcform.model.errors_choice import Errors
from funcform.model.estimation import Estimation
from funcform.model.findings.finding import Finding, Findings
from funcform.model.findings.sample import Sample, screened_rows
from funcform.model.timeline import Timeline, find_timeline

Finder: TypeAlias = Callable[["Evidence"], Iterable[Finding]]

# Errors this many times too small take a 95% region's coverage down to about 89%.
MATTERS = 1.15
_MOST_DIRECTIONS = 12


class Evidence:
    """A fit's rows and solution. Each kind is looked for once, when it is first asked for."""

    def __init__(
        self, coded: CodedRows, estimation: Estimation, finders: Mapping[str, Finder]
    ) -> None:
        self.coded, self.spec, self.solution = coded, coded.spec, estimation.solution
        self.estimation, self.errors = estimation, coded.spec.errors
        self._finders, self._found = finders, dict[tuple[str, Errors], tuple[Finding, ...]]()

    def under(self, errors: Errors) -> "Evidence":
        """The evidence against the same fit with other errors, which may allow for more or less."""
        if errors == self.errors:
            return self
        other = copy(self)
        other.errors = errors
        return other

    def find(self, *kinds: str) -> Findings:
        """The findings of some kinds, or of all, worst first. One kind may ask about another."""
        found: list[Finding] = []
        for kind in kinds:
            require_choice("the kind of finding", kind, self._finders)
        for kind in dict.fromkeys(kinds or self._finders):
            if (kind, self.errors) not in self._found:
                self._found[kind, self.errors] = tuple(self._finders[kind](self))
            found += self._found[kind, self.errors]
        return Findings(sorted(found, key=lambda finding: -finding.severity))

    @property
    def has_residuals(self) -> bool:
        """Whether there are residuals to look at, about estimates that exist."""
        solution = self.solution
        return self.estimation.is_finite and bool(
            solution.rss and solution.rank and solution.df_residual
        )

    @property
    def is_least_squares(self) -> bool:
        """Whether the fit is by `lm`, with residuals to look at."""
        return self.has_residuals and self.spec.family.is_gaussian and not self.spec.is_robust

    def in_table(self, rows: Ints) -> Ints:
        """The positions in the table of some of the rows used."""
        used = self.coded.used
        return rows if self.coded.n == len(used) else np.flatnonzero(used)[rows]

    @cached_property
    def timeline(self) -> Timeline | None:
        return find_timeline(self.coded)

    @cached_property
    def sample(self) -> Sample:
        rows = screened_rows(self.coded.n, self.solution.rank)
        return Sample.of(self.solution, rows, self.coded.design.intercept)

    @cached_property
    def directions(self) -> list[Floats]:
        """What the residuals might bend along: the first numeric predictors, and the fit."""
        coded, found = self.coded, dict[tuple[str, ...], Floats]()
        for variable in coded.formula.variables:
            if variable not in coded.design.levels:
                found.setdefault(variable.columns, np.atleast_2d(coded.values[variable])[0])
        directions = list(found.values())[:_MOST_DIRECTIONS]
        return (
            [*directions, self.estimation.eta] if len(coded.formula.predictors) > 1 else directions
        )

    @cached_property
    def influential_rows(self) -> Ints:
        """Among the rows used."""
        if robust := self.solution.robust:
            return np.flatnonzero(robust.weights == 0)
        positions = [at for finding in self.find("influence") for at in finding.positions]
        return np.searchsorted(np.flatnonzero(self.coded.used) if positions else [], positions)

    @cached_property
    def straightened(self) -> Sample:
        """The sample less any influential rows, and with a curve for any plain bend."""
        return self.sample.without(self.influential_rows).straightened(self.directions)
