"""Write the formula that would mend a failed check."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from funcform.analysis.checking.broken_lines import Cells, Shape
from funcform.analysis.checking.check_rows import CheckRows
from funcform.analysis.columns.screening import spread_rows
from funcform.data.aliases import Floats, Ints
from funcform.data.columns import as_numbers, column_kind
from funcform.formula.expression import Call, Expression, Number
from funcform.formula.parsing import Formula, Term, term_columns
from funcform.formula.powers import LADDER, power_of
from funcform.model.fit import Fit

_HIGHEST_DEGREE = 8
_ROWS = 2_000
_ROWS_A_LEVEL = 30


def drop_column(fit: Fit, column: str) -> str:
    """The fit's formula without a column, or "" if it has none."""
    if column not in fit.parsed.predictors:
        return ""
    rest = fit.parsed.without(column)
    return str(replace(rest, intercept=rest.intercept or not rest.terms))


def has_own_slopes(rows: CheckRows) -> bool:
    """Whether the fit already crosses x with the factor."""
    both = set(term_columns(_line(rows)))
    return any(set(term_columns(term)) == both for term in rows.fit.parsed.terms)


def free_slopes(rows: CheckRows) -> str:
    """The formula with a slope for each level, or "" if the fit has them."""
    return "" if has_own_slopes(rows) else str(_crossed(_with_lines(rows), rows))


def allow_bend(cells: Cells, bent: Shape, threshold: float) -> str:
    """The simplest power or polynomial in x that comes well within `threshold` of the bend."""
    rows = cells.rows
    picked = spread_rows(len(rows.y), max(_ROWS, _ROWS_A_LEVEL * len(rows.levels)))
    others, weights = rows.others.take(picked), cells.weighted(np.ones(len(rows.y)))[picked]
    y = cells.y[picked] - others.times(bent.coef * ~rows.uses_x)
    curve = cells.at_rows(bent.lines(cells.adjusted_sums(bent.coef)), picked)
    missed = cells.y[picked] - others.times(bent.coef) - curve
    variance = weights @ np.square(missed) / len(y) * len(rows.y) / max(len(rows.y) - bent.rank, 1)

    # Mallows' Cp, so that a form gains nothing from its number of coefficients alone.
    forms = list(_forms(rows, _Sample(rows.codes[picked], weights), rows.x[picked], y))
    scores = np.array([rss + 2 * variance * size for _, _, rss, size in forms])
    tolerance = (threshold / 2) ** 2 * cells.total * len(y) / len(rows.y) + 4 * variance
    variable, by_level, _, _ = forms[int(np.argmax(scores <= scores.min() + tolerance))]

    formula = _with_lines(rows)
    for old in _forms_of_x(formula, rows):
        formula = formula.substitute(old, variable)
    formula = _crossed(formula, rows) if by_level else formula
    return "" if formula == rows.fit.parsed else str(formula)


def _line(rows: CheckRows) -> Term:
    return (rows.variable,) if rows.factor is None else (rows.variable, rows.factor)


def _forms_of_x(formula: Formula, rows: CheckRows) -> list[Expression]:
    return [v for v in formula.variables if v.columns == rows.variable.columns]


def _with_lines(rows: CheckRows) -> Formula:
    """The fit's formula, holding x as a number and the factor as a factor."""
    formula = rows.fit.parsed
    for wanted in _line(rows):
        for old in [v for v in formula.variables if v.columns == wanted.columns]:
            if wanted == rows.factor or old in rows.fit.design.levels:
                formula = formula.substitute(old, wanted)
        held = [v for v in formula.variables if v.columns == wanted.columns] or [wanted]
        formula = formula.with_terms([*formula.terms, *((v,) for v in held)])
    return formula


def _crossed(formula: Formula, rows: CheckRows) -> Formula:
    crossed = ((v, *_line(rows)[1:]) for v in _forms_of_x(formula, rows))
    return formula.with_terms([*formula.terms, *crossed])


class _Sample:
    """Least squares by Gram and Schmidt, on a few rows."""

    def __init__(self, codes: Ints, weights: Floats) -> None:
        self.codes, self.weights, self.ones = codes, weights, np.ones(len(codes))

    def remove(self, values: Floats, column: Floats, by_level: bool = True) -> Floats:
        """What is left of `values` after a multiple of `column`, for each level or for all."""
        weighted = self.weights * column
        if not by_level:
            return values - column * (weighted @ values / (weighted @ column or 1.0))
        sizes = np.bincount(self.codes, weighted * column)
        sizes[sizes <= 1e-20 * sizes.max()] = np.inf
        return values - column * (np.bincount(self.codes, weighted * values) / sizes)[self.codes]

    def rss(self, residuals: Floats) -> float:
        return float(self.weights @ np.square(residuals))


def _forms(
    rows: CheckRows, sample: _Sample, x: Floats, y: Floats
) -> Iterator[tuple[Expression, bool, float, int]]:
    """Simplest first: a variable, whether each level needs its own, its RSS and its extra size."""
    y = sample.remove(y, sample.ones)
    powers = [
        (variable, sample.rss(sample.remove(y, sample.remove(values, sample.ones))))
        for variable, values in _other_powers(rows, x)
    ]
    if powers:
        variable, rss = min(powers, key=lambda each: each[1])
        yield variable, False, rss, 0

    x = (x - x.mean()) / (x.std() or 1.0)
    highest = max(min(_HIGHEST_DEGREE, len(np.unique(x)) - 1), 2)
    line = sample.remove(x, sample.ones)
    for by_level in (False, True)[: len(_line(rows))]:
        basis, left = [(sample.ones, True), (line, True)], sample.remove(y, line)
        raised = x
        for degree in range(2, highest + 1):
            column = raised = raised * x
            for earlier in basis:
                column = sample.remove(column, *earlier)
            basis.append((column, by_level))
            left = sample.remove(left, column, by_level)
            size = (degree - 1) * (len(rows.levels) if by_level else 1)
            variable = Call("poly", (rows.variable, Number(float(degree))))
            yield variable, by_level, sample.rss(left), size


def _other_powers(rows: CheckRows, x: Floats) -> Iterator[tuple[Expression, Floats]]:
    (name,), current = rows.variable.columns, power_of(rows.variable)
    column = rows.fit.table[name]
    if current is None or column_kind(column) == "date":
        return
    least = np.array([np.nanmin(as_numbers(column))])
    if current.allows(least).all():
        values = current.inverse(x)
        for power in LADDER:
            if power != current and power.allows(least).all():
                yield power.variable(name), power.forward(values)
