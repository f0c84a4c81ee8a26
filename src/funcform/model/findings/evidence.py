"""What every kind of finding looks at."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from funcform.errors import require_choice
from funcform.model.coded_rows import CodedRows
from funcform.model.covariance import Covariance
from funcform.model.estimation import Estimation
from funcform.model.findings.finding import Finding, Findings

Finder: TypeAlias = Callable[["Evidence"], Iterable[Finding]]


class Evidence:
    """A fit's rows and solution. Each kind is looked for once, when it is first asked for."""

    def __init__(
        self, coded: CodedRows, estimation: Estimation, finders: Mapping[str, Finder]
    ) -> None:
        self.coded, self.spec, self.solution = coded, coded.spec, estimation.solution
        self.estimation = estimation
        self._finders, self._found = finders, dict[str, tuple[Finding, ...]]()

    def find(self, *kinds: str) -> Findings:
        """The findings of some kinds, or of all, worst first. One kind may ask about another."""
        wanted = dict.fromkeys(kinds or self._finders)
        for kind in wanted:
            if kind not in self._found:
                require_choice("the kind of finding", kind, self._finders)
                self._found[kind] = tuple(self._finders[kind](self))
        found = (finding for kind in wanted for finding in self._found[kind])
        return Findings(sorted(found, key=lambda finding: -finding.severity))

    def notes_under(self, covariance: Covariance) -> list[str]:
        """The findings that these errors do not already allow for."""
        return [f.sentence for f in self.find() if f.kind != "variance" or covariance.is_classical]

    @property
    def is_least_squares(self) -> bool:
        """Whether the fit is by `lm`, with residuals to look at."""
        has_residuals = bool(self.solution.rss and self.solution.rank)
        return has_residuals and self.spec.family.is_gaussian
