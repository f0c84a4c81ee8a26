"""Write the formula that would mend a failed check."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from funcform.analysis.checking.check_rows import CheckRows, gather_rows
from funcform.analysis.checking.curves import fit_curves
from funcform.analysis.checking.verdicts import DEFAULT_THRESHOLDS
from funcform.data.aliases import Floats, Ints
from funcform.data.columns import as_numbers, column_kind
from funcform.data.tables import spread_rows
from funcform.formula.evaluation import factor_variable
from funcform.formula.expression import Expression, call
from funcform.formula.matrix import Dummies, Matrix
from funcform.formula.parsing import Formula, Term
from funcform.formula.powers import LADDER
from funcform.formula.transforms import power_of
from funcform.model.fit import Fit
from funcform.model.least_squares import solve

_HIGHEST_DEGREE = 8
_ROWS = 2_000
_ROWS_A_LEVEL = 30


def drop_column(fit: Fit, column: str) -> str:
    """The fit's formula without a column, or "" if it has none."""
    if column not in fit.parsed.predictors:
        return ""
    rest = fit.parsed.without(column)
    return str(replace(rest, intercept=rest.intercept or not rest.terms))


def free_slopes(fit: Fit, along: str, by: str) -> str:
    """The formula with a slope for each level, or "" if the fit has them."""
    rows = gather_rows(fit, along, by)
    return "" if rows.is_crossed else str(_crossed(_with_lines(rows), rows))


def allow_bend(fit: Fit, along: str, by: str | None) -> str:
    """The simplest power or polynomial in x that comes well within the threshold of the bend."""
    rows, threshold = gather_rows(fit, along, by), DEFAULT_THRESHOLDS.linear
    bent = fit_curves(rows, DEFAULT_THRESHOLDS).flexible
    cells = bent.cells
    picked = spread_rows(len(rows.y), max(_ROWS, _ROWS_A_LEVEL * len(rows.levels)))
    others, weights = rows.others.take(picked), cells.weighted(np.ones(len(rows.y)))[picked]
    y = cells.y[picked] - others.times(bent.coef * ~rows.uses_x)
    missed = bent.residuals[picked]
    variance = weights @ np.square(missed) / len(y) * len(rows.y) / max(len(rows.y) - bent.rank, 1)

    # Mallows' Cp, so that a form gains nothing from its number of coefficients alone.
    forms = list(_forms(rows, picked, weights, y))
    scores = np.array([rss + 2 * variance * size for _, _, rss, size in forms])
    tolerance = (threshold / 2) ** 2 * cells.total * len(y) / len(rows.y) + 4 * variance
    variable, by_level, _, _ = forms[int(np.argmax(scores <= scores.min() + tolerance))]

    formula = _with_lines(rows)
    for old in _forms_of_x(formula, rows):
        formula = formula.substitute(old, variable)
    formula = _crossed(formula, rows) if by_level else formula
    return "" if formula == rows.fit.parsed else str(formula)


def _x(rows: CheckRows) -> Expression:
    assert rows.variable is not None, "only a check along a number can find a bend or a tilt"
    return rows.variable


def _line(rows: CheckRows) -> Term:
    if rows.by is None:
        return (_x(rows),)
    fit = rows.fit
    return _x(rows), fit.design.factor_of(rows.by) or factor_variable(fit.spec.table, rows.by)


def _forms_of_x(formula: Formula, rows: CheckRows) -> list[Expression]:
    return [v for v in formula.variables if v.columns == _x(rows).columns]


def _with_lines(rows: CheckRows) -> Formula:
    """The fit's formula, holding x as a number and the factor as a factor."""
    formula = rows.fit.parsed
    for wanted in _line(rows):
        for old in [v for v in formula.variables if v.columns == wanted.columns]:
            if wanted != rows.variable or old in rows.fit.design.levels:
                formula = formula.substitute(old, wanted)
        held = [v for v in formula.variables if v.columns == wanted.columns] or [wanted]
        formula = formula.with_terms([*formula.terms, *((v,) for v in held)])
    return formula


def _crossed(formula: Formula, rows: CheckRows) -> Formula:
    crossed = ((v, *_line(rows)[1:]) for v in _forms_of_x(formula, rows))
    return formula.with_terms([*formula.terms, *crossed])


def _forms(
    rows: CheckRows, picked: Ints, weights: Floats, y: Floats
) -> Iterator[tuple[Expression, bool, float, int]]:
    """Simplest first: a variable, whether each level needs its own, its RSS and its extra size."""
    x, codes, places = rows.x[picked], rows.codes[picked], np.arange(len(rows.levels))

    def rss(own: list[Floats | None], shared: Sequence[Floats] = ()) -> float:
        dummies = [Dummies(codes, places + i * len(places), v) for i, v in enumerate(own)]
        plain = dict(enumerate(shared, len(own) * len(places)))
        matrix = Matrix(len(y), len(own) * len(places) + len(plain), plain, tuple(dummies))
        return solve(matrix, y, weights, intercept=False).rss

    if powers := [(v, rss([None, values])) for v, values in _other_powers(rows, picked)]:
        variable, least = min(powers, key=lambda each: each[1])
        yield variable, False, least, 0
    x = (x - x.mean()) / (x.std() or 1.0)
    for by_level in (False, True)[: len(_line(rows))]:
        for degree in range(2, max(min(_HIGHEST_DEGREE, len(np.unique(x)) - 1), 2) + 1):
            higher = [x**power for power in range(2, degree + 1)]
            left = rss([None, x, *higher]) if by_level else rss([None, x], higher)
            size = (degree - 1) * (len(places) if by_level else 1)
            yield call("poly", _x(rows), degree), by_level, left, size


def _other_powers(rows: CheckRows, picked: Ints) -> Iterator[tuple[Expression, Floats]]:
    (name,), current = _x(rows).columns, power_of(_x(rows))
    column = rows.fit.spec.table[name]
    if current is None or column_kind(column) == "date":
        return
    least = np.array([np.nanmin(as_numbers(column))])
    if current.allows(least).all():
        values = as_numbers(column)[rows.fit.used][picked]
        for power in LADDER:
            if power != current and power.allows(least).all():
                yield power.variable(name), power.forward(values)
