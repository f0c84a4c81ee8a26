"""Gather what a check needs from a fit: y, x on the fit's transform, levels and other terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcform.data.aliases import Bools, Floats, Ints
from funcform.data.columns import as_predictor_factor, column_kind, finite_numbers, level_name
from funcform.data.tables import get_column, spread_rows
from funcform.errors import FuncformError
from funcform.formula.evaluation import evaluate, settings_of
from funcform.formula.expression import Call, Column, Expression, is_call
from funcform.formula.frame import missing_note
from funcform.formula.matrix import Matrix
from funcform.formula.parsing import Term, term_columns
from funcform.formula.transforms import find_transform
from funcform.model.covariance import cluster_codes
from funcform.model.fit import Fit, require_fit
from funcform.text import listing

_SCREENED_ROWS = 16_000


@dataclass(frozen=True, eq=False)
class CheckRows:
    """A fit's rows, with a value of x and a level each. Without a factor, all share one level."""

    fit: Fit
    along: str | None
    by: str | None
    variable: Expression | None
    """x as a formula spells it. Without one, x is 0 in every row."""
    period: float | None
    """If given, x is the variable's place within this period."""
    curve: tuple[Expression, ...]
    """The fit's variables for x, unless they make a straight line."""
    x: Floats
    y: Floats
    weights: Floats | None
    eta: Floats | None
    """For a fit with a link, the point at which `y` and `weights` are the working ones."""
    codes: Ints
    levels: list[str]
    x_ends: Floats
    """The levels' least x, then their greatest."""
    clusters: Ints | None
    others: Matrix
    """The fit's columns, less those that the check fits for itself."""
    uses_x: Bools
    """For each column of `others`, whether its term involves x."""
    uses_factor: Bools

    @property
    def is_crossed(self) -> bool:
        """Whether the fit gives each level the whole of a line or curve of its own."""
        terms = [term for term in self.fit.parsed.terms if self.by in term_columns(term)]
        is_factor = len(self.levels) == 2 or bool(self.fit.design.factor_of(str(self.by)))
        forms = self.curve or (self.variable,)
        return is_factor and all(any(form in term for term in terms) for form in forms)

    @cached_property
    def screened(self) -> Ints | slice:
        """The rows on which knots are chosen."""
        n = len(self.y)
        return slice(None) if n <= _SCREENED_ROWS else spread_rows(n, _SCREENED_ROWS)


def gather_rows(
    fit: Fit, along: str | None, by: str | None = None, cycle: Call | None = None
) -> CheckRows:
    """The rows for checking `along`, within the levels of `by`, or within the period of `cycle`."""
    curve: tuple[Expression, ...] = ()
    variable, x, period = None, np.zeros(fit.n), None
    if along is not None:
        variable = cycle.arguments[0] if cycle else variable_along(fit, along)
        forms = fit.parsed.forms_of(along)
        curve = forms if cycle or set(forms) - {variable} else ()
        x = _numbers(fit, variable)
    if cycle:
        period = _period(fit, cycle)
        x = x % period
    codes, levels = _levels(fit, by)

    def is_refitted(term: Term) -> bool:
        return all(v.columns == (by,) or (v == variable and not curve) for v in term)

    terms = [term for term in fit.design.terms if not is_refitted(term.variables)]
    places = np.array([place for term in terms for place in term.span], dtype=np.intp)
    columns = [term_columns(term.variables) for term in terms for _ in term.span]
    return CheckRows(
        fit,
        along,
        by,
        variable,
        period,
        curve,
        x,
        fit.working_y,
        fit.working_weights,
        None if fit.fitted_family.is_gaussian else fit.eta,
        codes,
        levels,
        _ends(x, codes, len(levels)),
        _clusters(fit, codes),
        fit.matrix.select(places).centred(),
        np.array([along in names for names in columns], dtype=bool),
        np.array([by in names for names in columns], dtype=bool),
    )


def variable_along(fit: Fit, column: str) -> Expression:
    """A column on the fit's transform of it, such as `log(x)` for `ns(log(x), 4)`."""
    forms = fit.parsed.forms_of(column)
    if Column(column) in forms or column not in fit.ranges:
        return Column(column)
    for form in forms:
        node = form
        while isinstance(node, Call):
            found = find_transform(node, fit.coded.learned)
            is_scale = found and (node in forms or not found.is_linear)
            if found and is_scale and found.allows(np.array(fit.ranges[column])):
                return node
            node = next(argument for argument in node.arguments if argument.columns)
    return Column(column)


def repeating_cycles(fit: Fit, column: str) -> list[Call]:
    """The fit's `cycle` terms in a column that covers more than one of their periods."""
    cycles = [v for v in fit.parsed.forms_of(column) if isinstance(v, Call) and is_call(v, "cycle")]
    return [v for v in cycles if np.ptp(_numbers(fit, v.arguments[0])) > _period(fit, v)]


def crossed_factors(fit: Fit, column: str) -> list[str]:
    """The factors, and numbers of two values, that the fit's interactions cross with a column."""
    terms = (term_columns(term) for term in fit.parsed.terms if len(term) > 1)
    partners = dict.fromkeys(name for names in terms if column in names for name in names)
    return [name for name in partners if name != column and acts_as_factor(fit, name)]


def acts_as_factor(fit: Fit, column: str) -> bool:
    """Whether a predictor is a factor in the fit, or a number with two values."""
    if fit.design.factor_of(column):
        return True
    return bool(np.isin(fit.coded.numbers(column), fit.ranges[column]).all())


def where_present(fit: Fit, along: str | None, by: str | None) -> tuple[Fit, list[str]]:
    """The fit on the rows that have these columns too, and a note on each row left out."""
    names = [name for name in (along, by) if name is not None]
    others = (name for name in names if name not in fit.parsed.predictors)
    gaps = {name: fit.spec.table[name].isna().to_numpy() & fit.used for name in others}
    if not (incomplete := tuple(name for name, rows in gaps.items() if rows.any())):
        return fit, fit.notes
    if not (kept := fit.used & ~np.any(list(gaps.values()), axis=0)).any():
        raise FuncformError(f"no row has both {listing(names)}. Check another column.")
    return fit.update(rows=kept), [*fit.notes, missing_note(fit.n - int(kept.sum()), incomplete)]


def require_predictors(fit: Fit, along: str | None, by: str | None) -> None:
    require_fit(fit, "a check")
    columns = {name: get_column(fit.spec.table, name) for name in (along, by) if name is not None}
    for name in columns:
        if name in fit.parsed.response.columns and name not in fit.parsed.predictors:
            raise FuncformError(f"{name} is the response. Check one of its predictors.")
    if along == by:
        raise FuncformError(f"{by} cannot be checked along itself. Name another numeric column.")
    if along is not None and column_kind(columns[along]) == "factor":
        raise FuncformError(
            f"{along} is a factor, and a numeric column is needed here. To check a factor, use "
            f"check_factor(fit, {along!r}, along=...) with a numeric column for along."
        )


def _period(fit: Fit, cycle: Call) -> float:
    return float(settings_of(cycle, fit.coded.learned)["period"])


def _numbers(fit: Fit, variable: Expression) -> Floats:
    if variable in fit.coded.values:
        return fit.values(variable)
    (name,) = variable.columns
    return evaluate(variable, {name: finite_numbers(fit.column(name))}, fit.coded.learned)


def _levels(fit: Fit, by: str | None) -> tuple[Ints, list[str]]:
    if by is None:
        return np.zeros(fit.n, dtype=np.intp), [""]
    factor = fit.design.factor_of(by)
    groups = fit.values(factor) if factor else as_predictor_factor(fit.column(by))
    levels = list(map(level_name, groups.categories.tolist()))
    if len(levels) < 2:
        raise FuncformError(
            f"{by} has only the level {levels[0]!r} in the rows used, so there is nothing to "
            "compare. Use check_continuous."
        )
    return groups.codes.astype(np.intp), levels


def _ends(x: Floats, codes: Ints, n_levels: int) -> Floats:
    if n_levels == 1:
        return np.array([[x.min()], [x.max()]])
    low, high = ends = np.outer([np.inf, -np.inf], np.ones(n_levels))
    np.minimum.at(low, codes, x)
    np.maximum.at(high, codes, x)
    return ends


def _clusters(fit: Fit, levels: Ints) -> Ints | None:
    if fit.spec.cluster is None:
        return None
    clusters, count = cluster_codes(fit.coded, fit.spec.cluster)
    # Where the levels are the clusters themselves, only their rows are left to judge them by.
    is_same = count == levels.max() + 1 == len(np.unique(levels * count + clusters))
    return None if is_same else clusters.astype(np.intp)
