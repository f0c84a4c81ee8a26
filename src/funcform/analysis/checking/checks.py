"""Judge whether a relationship is straight, and whether a factor's lines are parallel and apart."""

from dataclasses import replace

import numpy as np

from funcform.analysis.checking import mends
from funcform.analysis.checking.broken_lines import Cells
from funcform.analysis.checking.check_levels import Levels
from funcform.analysis.checking.check_rows import gather_rows
from funcform.analysis.checking.departures import Departure, Noise, measure
from funcform.analysis.checking.verdicts import (
    DEFAULT_THRESHOLDS,
    ContinuousCheck,
    FactorCheck,
    Thresholds,
    Verdict,
)
from funcform.errors import FuncformError
from funcform.model.fit import Fit
from funcform.text import counted, listing, number, percent


def check_continuous(
    fit: Fit, column: str, thresholds: Thresholds = DEFAULT_THRESHOLDS
) -> ContinuousCheck:
    """Is a numeric column linear on the fit's transform of it, and does it matter?

    The fit's other terms are allowed for. `column` need not be among them yet.

    >>> from funcform import datasets, lm
    >>> check = check_continuous(lm("price ~ carat", datasets.diamonds(clean=True)), "carat")
    >>> check.linear.status, check.matters.status
    ('fail', 'pass')
    """
    judge = _Judge(fit, str(column), None, thresholds)
    linear = judge.linear()
    return ContinuousCheck(judge.title, (linear, judge.matters(linear)), judge.rows.notes)


def check_factor(
    fit: Fit, column: str, along: str, thresholds: Thresholds = DEFAULT_THRESHOLDS
) -> FactorCheck:
    """Along a numeric column, is each level linear, and are the levels parallel and separated?

    `along` is taken on the fit's transform of it. Neither column need be in the fit yet.

    >>> from funcform import datasets, lm
    >>> fit = lm("log(price) ~ log(carat)", datasets.diamonds(clean=True))
    >>> check = check_factor(fit, "cut", along="carat")
    >>> [verdict.status for verdict in check.verdicts], check.overlaps
    (['pass', 'pass', 'pass'], (('Very Good', 'Premium'),))
    """
    return _check_factor(fit, str(column), str(along), thresholds)


def _check_factor(fit: Fit, column: str, along: str | None, thresholds: Thresholds) -> FactorCheck:
    judge = _Judge(fit, along, column, thresholds)
    levels = Levels(judge.noise, judge.bend, thresholds)
    linear = levels.qualify(judge.linear())
    parallel = levels.qualify(judge.parallel(levels))
    verdicts = linear, parallel, levels.qualify(judge.separated(levels, parallel))
    return FactorCheck(judge.title, verdicts, judge.rows.notes, levels.table(), levels.overlaps)


def check_separation(fit: Fit, column: str) -> Verdict:
    """Whether a factor's levels are separated, where there is no numeric column to look along."""
    return _check_factor(fit, column, None, DEFAULT_THRESHOLDS).separated


class _Judge:
    """Turns departures into verdicts."""

    def __init__(self, fit: Fit, along: str | None, by: str | None, thresholds: Thresholds) -> None:
        if not isinstance(thresholds, Thresholds):
            raise FuncformError(
                f"thresholds must be like Thresholds(linear=0.05), not {thresholds!r}."
            )
        self.rows = rows = gather_rows(fit, along, by)
        self.fit, self.along, self.by, self.thresholds = fit, along, by, thresholds
        self.cells = Cells(rows)
        self.every = np.ones(rows.others.n_columns, dtype=bool)
        self.straight, self.bent = self.cells.straight(self.every), self.cells.bent(self.every)
        self.noise, self.doubt = Noise(self.cells, self.bent), Noise(self.cells, self.straight)
        # A real bend often lies in a few far rows, which a straight line would put down to noise.
        self.bend = measure(
            self.straight, self.bent, self.noise, self.doubt, thresholds.confidence, lean=2 / 3
        )

    @property
    def title(self) -> str:
        subject = f"{self.by} along {self.rows.variable}" if self.by else self.rows.variable
        return f"{subject}, for {self.fit.formula}, on {counted(len(self.rows.y), 'row')}"

    def linear(self) -> Verdict:
        forms = [v for v in self.fit.parsed.variables if v.columns == (self.along,)]
        forms = [v for v in forms if v not in self.fit.design.levels]
        is_curved = any(form != self.rows.variable for form in forms)
        shape = f"The curve of {listing(forms)}" if is_curved else None
        shape = shape or f"A straight line in {self.rows.variable}"
        verdict = self._verdict(
            "linear",
            self.bend,
            "the bend",
            f"{shape}{' for each level' if self.by else ''} {self._off_by(self.bend)}",
            f"There are too few rows, or distinct values of {self.along}, to show a bend",
        )
        if verdict.status != "fail":
            return verdict
        return replace(verdict, mend=mends.allow_bend(self.cells, self.bent, verdict.threshold))

    def matters(self, linear: Verdict) -> Verdict:
        # A U shape has no slope, yet matters.
        large = self.bent if linear.lower > self.thresholds.matters else self.straight
        subject = f"the curve in {self.along}" if large is self.bent else self.along
        without = self.cells.flat(~self.rows.uses_x)
        effect = measure(without, large, self.noise, self.doubt, self.thresholds.confidence)
        verdict = self._verdict(
            "matters",
            effect,
            "the effect",
            f"Leaving out {subject} {self._costs(effect)}",
            f"In these rows {self.along} is constant, or is fixed by the other terms",
        )
        mend = mends.drop_column(self.fit, str(self.along)) if verdict.status == "fail" else ""
        return replace(verdict, mend=mend)

    def parallel(self, levels: Levels) -> Verdict:
        verdict = self._verdict(
            "parallel",
            levels.tilt,
            "the difference",
            f"{levels.slope_range()}; one shared slope {self._off_by(levels.tilt)}",
            levels.obstacle or f"Fewer than two levels have a slope of their own in {self.along}",
        )
        if verdict.status != "fail":
            return verdict
        if mend := mends.free_slopes(self.rows):
            return replace(verdict, mend=mend)
        return replace(verdict, finding=f"{verdict.finding}; the fit already allows for that")

    def separated(self, levels: Levels, parallel: Verdict) -> Verdict:
        # Lines that cross have the same height on average, yet are not one line.
        large = levels.straight if parallel.lower > self.thresholds.separated else levels.parallel
        single = self.cells.single(~self.rows.uses_factor, levels.compared)
        effect = measure(single, large, self.noise, levels.doubt, self.thresholds.confidence)
        verdict = self._verdict(
            "separated",
            effect,
            "the separation",
            f"{levels.offset_range()}; one line for all {self._costs(effect)}",
            levels.obstacle or f"The other terms already fix the levels of {self.by}",
        )
        droppable = verdict.status == "fail" and levels.compared.all()
        return replace(verdict, mend=mends.drop_column(self.fit, str(self.by)) if droppable else "")

    def _verdict(
        self, name: str, departure: Departure, subject: str, finding: str, obstacle: str
    ) -> Verdict:
        sizes, threshold = departure.overall, getattr(self.thresholds, name)
        outcomes = ("fail", "pass") if name in ("linear", "parallel") else ("pass", "fail")
        status = sizes.status(threshold, *outcomes).item()
        size, lower, upper = float(sizes.size), float(sizes.lower), float(sizes.upper)
        if not self.cells.total:
            finding = "The response is constant"
        elif self.noise.df <= 0:
            finding = "There are too few rows to tell a pattern from noise"
        elif np.isnan(size):
            finding = obstacle
        elif status == "unsure":
            finding = (
                f"The rows cannot tell: {subject} may be anything from {number(lower, 2)} to "
                f"{number(upper, 2)} standard deviations of {self.fit.parsed.response}, and "
                f"{number(threshold)} would matter"
            )
        return Verdict(name, status, size, lower, upper, threshold, finding)

    def _off_by(self, departure: Departure) -> str:
        if not departure.worst:
            return "misses nothing"
        typical = self.fit.scale.gap(departure.typical).named
        worst = self.fit.scale.gap(departure.worst)
        return f"is typically off by {typical}, and by at most {worst}"

    def _costs(self, departure: Departure) -> str:
        lost = float(departure.overall.size) ** 2
        share = "under 0.01%" if lost < 1e-4 else percent(lost, 3 if lost > 0.99 else 2)
        typical = self.fit.scale.gap(departure.typical).named
        return f"typically moves the fit by {typical}, and loses {share} of the variance"
