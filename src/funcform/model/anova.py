"""F and likelihood-ratio tests of one fit's terms, and of nested fits."""

from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

from funcform.data.aliases import Floats, Ints
from funcform.errors import FuncformError
from funcform.formula.design import CodedTerm
from funcform.model.covariance import Covariance
from funcform.model.fit import Fit
from funcform.model.inference import f_p_value
from funcform.model.least_squares import independent_columns, solve
from funcform.model.solution import Solution
from funcform.model.wald import directions_beyond, directions_of, wald_statistic


def anova(
    fit: Fit, *larger: Fit, vcov: str | None = None, cluster: str | None = None
) -> pd.DataFrame:
    """Test each term of one fit, as `car::Anova` does, or nested fits, as R's `anova` does.

    Unless the errors are classical, the tests are Wald's F. They default to the fits' own.

    >>> from funcform import datasets, lm
    >>> anova(lm("dist ~ speed", datasets.cars())).statistic.round(2).tolist()
    [89.57, nan]
    """
    if not all(isinstance(each, Fit) for each in (fit, *larger)):
        raise FuncformError("anova takes one or more fits from lm or glm.")
    fits = [fit, *larger]
    if len({(each.spec.errors.changed(vcov, cluster), each.spec.is_robust) for each in fits}) > 1:
        raise FuncformError(
            "the fits have different kinds of errors. Fit them alike, or give anova the vcov or "
            "cluster for them all."
        )
    covariance = max(fits, key=lambda each: each.rank).warned_covariance(vcov, cluster)
    table = _between(fits) if larger else _by_term(fit)
    if covariance.is_classical:
        return table
    walds = _walds_between(fits, covariance) if larger else _walds_by_term(fit, covariance)
    ratios = np.array(walds) / table.df.where(table.df != 0)
    table = table.assign(statistic=ratios, p_value=f_p_value(ratios, abs(table.df), covariance.df))
    # A robust fit has no sums of squares.
    return table.drop(columns=["rss", "sum_sq"], errors="ignore") if fit.spec.is_robust else table


def loss_without(fit: Fit, places: Ints) -> tuple[float, int]:
    """What the deviance and its degrees of freedom gain without some coefficients, at this θ."""
    if fit.fitted_family.is_gaussian or not len(places):
        return loss_from_ties(fit, places)
    deviance, rank = fit._estimation.restricted(np.delete(np.arange(len(fit.estimates)), places))
    return max(deviance - fit.deviance, 0.0), fit.rank - rank


def loss_from_ties(fit: Fit, places: Ints, others: Ints | None = None) -> tuple[float, int]:
    """What the deviance and its degrees of freedom gain when coefficients must equal others.

    With no `others`, or where one is -1, the coefficient must be 0.
    """
    solution, others = fit._solution, np.full(len(places), -1) if others is None else others
    if not len(places):
        return 0.0, 0
    if solution.rank == len(solution.coef):
        constraints = solution.root[places] - solution.root[others] * (others >= 0)[:, None]
        directions = np.linalg.qr(constraints.T)[0]
        return float(np.square(solution.effects @ directions).sum()), len(places)
    columns = solution.triangle.copy()
    np.add.at(columns.T, others[others >= 0], columns.T[places[others >= 0]])
    rest, tolerances = np.delete(columns, places, axis=1), np.delete(solution.tolerances, places)
    basis, upper = np.linalg.qr(rest)
    kept, rotation = independent_columns(upper, np.linalg.norm(rest, axis=0), tolerances)
    basis = basis if rotation is None else basis @ rotation.T
    lost = solution.effects - basis @ (solution.effects @ basis)
    return float(lost @ lost), solution.rank - len(kept)


def _by_term(fit: Fit) -> pd.DataFrame:
    """Type II: each term after every other that does not contain it."""
    terms, rows = fit.design.terms, []
    is_gaussian = fit.fitted_family.is_gaussian

    @cache
    def loss(*places: int) -> tuple[float, int]:
        return loss_without(fit, np.array(places, dtype=int))

    for term in terms:
        above = _places_above(fit, term)
        without_above, without_both = loss(*above), loss(*above, *term.span)
        df = without_both[1] - without_above[1]
        rows.append((term.text, without_both[0] - without_above[0] if df else np.nan, df))
    rows.append(("Residuals", fit.deviance, fit.df_residual))
    table = pd.DataFrame(
        rows, columns=["term", size := "sum_sq" if is_gaussian else "deviance", "df"]
    )
    tested = table.df.where(table.index < len(terms))
    return table.assign(**_tests(table[size].to_numpy(), tested.to_numpy(), fit._solution))


def _places_above(fit: Fit, term: CodedTerm) -> list[int]:
    own = set(term.variables)
    return [at for other in fit.design.terms if own < set(other.variables) for at in other.span]


def _walds_by_term(fit: Fit, covariance: Covariance) -> list[float]:
    def wald(places: list[int]) -> float:
        lost = np.array(places, dtype=int)
        directions = directions_of(fit._solution, lost, loss_from_ties(fit, lost)[1])
        return wald_statistic(fit._solution, covariance, directions)

    pairs = ((_places_above(fit, term), term.span.tolist()) for term in fit.design.terms)
    return [*(wald(above + own) - wald(above) for above, own in pairs), np.nan]


def _walds_between(fits: list[Fit], covariance: Covariance) -> Floats:
    """The fall from each fit to the next in its Wald statistic against the largest."""
    largest, walds = max(fits, key=lambda fit: fit.rank), []
    solution = largest._solution
    for fit in fits:
        own = fit._solution
        columns = [own.centred.times(each) for each in own.centred_root.T]
        *spanned, null = (
            solution.rotated(solution.weighted(each))
            for each in (*columns, _offset_gap(fit, largest))
        )
        directions = directions_beyond(np.array(spanned).T, solution.rank - own.rank)
        walds.append(wald_statistic(solution, covariance, directions, null))
    return -np.diff(walds, prepend=np.nan)


def _offset_gap(small: Fit, large: Fit) -> Floats:
    first, second = (
        np.zeros(fit.n) if fit.offset is None else fit.offset for fit in (small, large)
    )
    return first - second


def _between(fits: list[Fit]) -> pd.DataFrame:
    for first, second in pairwise(fits):
        _require_nested(*sorted((first, second), key=lambda fit: fit.rank))
    largest = max(fits, key=lambda fit: fit.rank)._solution
    left, fall = ("rss", "sum_sq") if fits[0].fitted_family.is_gaussian else ("deviance", "change")
    table = pd.DataFrame(
        [(fit.formula, fit.df_residual, fit.deviance) for fit in fits],
        columns=["formula", "df_residual", left],
    )
    # Negative binomial fits each have their own θ, so only their likelihoods can be compared.
    misfits = pd.Series([fit.criterion(0) for fit in fits]) if largest.dispersion else table[left]
    table = table.assign(df=-table.df_residual.diff(), **{fall: -misfits.diff()})
    return table.assign(**_tests(table[fall].to_numpy(), table.df.to_numpy(), largest))


def _tests(falls: Floats, df: Floats, solution: Solution) -> dict[str, Floats]:
    """F or, where the dispersion is known, χ²."""
    ratio = falls / np.where(df != 0, df, np.nan) / (solution.variance or np.nan)
    return {
        "statistic": ratio * abs(df) if solution.dispersion else ratio,
        "p_value": f_p_value(ratio, abs(df), solution.df_tests),
    }


def _require_nested(small: Fit, large: Fit) -> None:
    pair = f"{small.formula} and {large.formula}"
    if small.n != large.n:
        raise FuncformError(
            f"{pair} use different rows ({small.n:,} and {large.n:,}). Drop the rows with missing "
            "values before fitting both, or use compare."
        )
    if small.family != large.family:
        raise FuncformError(
            f"{pair} have different families ({small.family} and {large.family}). Use compare."
        )
    if not np.array_equal(small.y, large.y):
        raise FuncformError(
            f"{pair} have different responses or rows, so no test can compare them."
        )
    if not np.array_equal(small.weights, large.weights):  # type: ignore[arg-type]
        raise FuncformError(f"{pair} have different weights. Fit both with the same.")
    # A random blend of the small fit's columns lies in the large one's span only if all of them do.
    blend = np.random.default_rng(0).normal(size=small.rank)
    probe = small._solution.centred.times(small._solution.centred_root @ blend)
    gap = _offset_gap(small, large)
    probe += gap / (np.linalg.norm(gap) or 1.0)
    if solve(large.matrix, probe, large.weights, large.design.intercept).rss > 1e-10:
        raise FuncformError(
            f"{pair} are not nested: neither is a special case of the other. Use compare."
        )
