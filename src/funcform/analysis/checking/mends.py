"""Write the formula that would mend a failed check. A mend always improves the fit."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from funcform.analysis.shapes.choice import with_shape
from funcform.analysis.shapes.ground import Ground
from funcform.analysis.shapes.merit import INTERACTION_PRICE, coefficient_price
from funcform.analysis.shapes.response import ResponsePowers
from funcform.analysis.shapes.weighing import Weighed, Weighing
from funcform.errors import FuncformError
from funcform.formula.evaluation import factor_variable
from funcform.formula.expression import Column
from funcform.formula.parsing import Formula, term_columns
from funcform.formula.transforms import power_of
from funcform.model.fit import Fit

# A power of the response cures a bend if it leaves no more than this share of it.
_CURED = 0.3
# A curve for each level takes many columns, so it is sought on fewer rows.
_CROSSED_ROWS = 8_000


def drop_column(fit: Fit, column: str) -> str:
    """The fit's formula without a column, or "" if it has none."""
    if column not in fit.parsed.predictors:
        return ""
    rest = fit.parsed.without(column)
    return str(replace(rest, intercept=rest.intercept or not rest.terms))


def free_slopes(fit: Fit, along: str, by: str) -> str:
    """The formula with a slope or a curve for each level, or "" if the fit has them."""
    crossed = {v for t in fit.parsed.terms if {along, by} == set(term_columns(t)) for v in t}
    if crossed and crossed >= set(fit.parsed.forms_of(along)):
        return ""
    return _best(fit, _crossed_forms(_with_levels(fit, by), along, by))


def allow_bend(fit: Fit, along: str, by: str | None = None) -> str:
    """The formula with the shape that `find_shape` gives, or the response's power if that cures."""
    start = fit if by is None else _with_levels(fit, by)
    ground = Ground(start)
    weighing, best = ground.choose(along)
    formulas = [*_straightened(ground, weighing, best), with_shape(start, along, best.shape)]
    if by is not None:
        formulas += _crossed_forms(start, along, by)
    return _best(fit, (formula for formula in formulas if formula.using(along)))


def _with_levels(fit: Fit, by: str) -> Fit:
    if fit.design.factor_of(by):
        return fit
    formula, factor = fit.parsed, factor_variable(fit.spec.table, by)
    for variable in formula.using(by):
        formula = formula.substitute(variable, factor) if variable.columns == (by,) else formula
    return fit.update(formula.plus((factor,)))


def _crossed_forms(fit: Fit, along: str, by: str) -> Iterator[Formula]:
    """The fit's own form of a column for each level, and then the shape that suits them best."""
    own = fit.parsed.forms_of(along) or (Column(along),)
    factor = fit.design.factor_of(by) or Column(by)
    formula = fit.parsed.plus(*((v,) for v in own), *((v, factor) for v in own))
    yield formula
    with suppress(FuncformError):
        crossed = fit.update(formula)
        yield with_shape(crossed, along, Ground(crossed, _CROSSED_ROWS).choose(along)[1].shape)


def _straightened(ground: Ground, weighing: Weighing, curved: Weighed) -> Iterator[Formula]:
    """Another power of the response, if the column is then a line or a power."""
    fit, menu = ground.fit, weighing.menu
    name, along = fit.scale.name, menu.source.name
    if (
        not fit.fitted_family.is_gaussian
        or fit.offset is not None
        or not power_of(fit.parsed.response)
        or fit.coded.is_date(name)
    ):
        return
    y, bends = fit.scale.original, menu.bends() if menu.has_curves else {}
    flexible = curved.draft.plus(bends) if bends else curved.draft
    power = ResponsePowers(ground.taken(y), (y.min(), y.max())).best(flexible)
    if power != power_of(fit.parsed.response):
        raised = fit.update(replace(fit.parsed, response=power.variable(name)))
        after, best = Ground(raised).choose(along)
        simple = after.best(caution=np.inf)
        if best.merit - simple.merit <= _CURED * (curved.merit - weighing.fit(menu.line).merit):
            yield with_shape(raised, along, simple.shape)


def _best(fit: Fit, formulas: Iterator[Formula]) -> str:
    """The formula that does best at the search's price for a coefficient, if it lowers AIC."""
    price, scored = INTERACTION_PRICE * coefficient_price(fit.n), []
    for formula in dict.fromkeys(formulas):
        with suppress(FuncformError):
            if formula != fit.parsed:
                new = fit.update(formula)
                old = fit if new.n == fit.n else fit.update(rows=new.used)
                gain = _criterion(old) - _criterion(new)
                if gain > 0:
                    scored.append((gain - (price - 2) * new.rank, str(formula)))
    return max(scored, key=lambda each: each[0], default=(0, ""))[1]


def _criterion(fit: Fit) -> float:
    return float(fit.criterion(2) - 2 * fit.scale.log_jacobian)
