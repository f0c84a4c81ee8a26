"""F tests of one fit's terms, and of nested fits."""

from itertools import pairwise

import numpy as np
import pandas as pd

from funcform.data.aliases import Floats
from funcform.errors import FuncformError
from funcform.model.fit import Fit
from funcform.model.inference import f_p_value
from funcform.model.least_squares import independent_columns, solve
from funcform.model.solution import Solution


def anova(fit: Fit, *larger: Fit) -> pd.DataFrame:
    """Test each term of one fit, as `car::Anova` does, or nested fits, as R's `anova` does.

    >>> from funcform import datasets, lm
    >>> anova(lm("dist ~ speed", datasets.cars())).statistic.round(2).tolist()
    [89.57, nan]
    """
    if not all(isinstance(each, Fit) for each in (fit, *larger)):
        raise FuncformError("anova takes one or more fits from lm.")
    return _between([fit, *larger]) if larger else _by_term(fit)


def loss_without(solution: Solution, places: list[int]) -> tuple[float, int]:
    """What the residual sum of squares and its degrees of freedom gain without some columns."""
    if not places:
        return 0.0, 0
    if solution.rank == len(solution.coef):
        directions = np.linalg.qr(solution.root[places].T)[0]
        return float(np.square(solution.effects @ directions).sum()), len(places)
    rest = np.delete(solution.triangle, places, axis=1)
    basis, upper = np.linalg.qr(rest)
    kept, rotation = independent_columns(upper, np.linalg.norm(rest, axis=0))
    basis = basis if rotation is None else basis @ rotation.T
    lost = solution.effects - basis @ (solution.effects @ basis)
    return float(lost @ lost), solution.rank - len(kept)


def _by_term(fit: Fit) -> pd.DataFrame:
    """Type II: each term after every other that does not contain it."""
    terms, rows = fit.design.terms, []
    members = [set(term.variables) for term in terms]
    for term, own in zip(terms, members, strict=True):
        above = [p for t, m in zip(terms, members, strict=True) if own < m for p in t.span.tolist()]
        without_above = loss_without(fit.solution, above)
        without_both = loss_without(fit.solution, above + term.span.tolist())
        df = without_both[1] - without_above[1]
        rows.append((term.text, without_both[0] - without_above[0] if df else np.nan, df))
    rows.append(("Residuals", fit.solution.rss, fit.solution.df_residual))
    table = pd.DataFrame(rows, columns=["term", "sum_sq", "df"])
    tested = table.df.where(table.index < len(terms))
    return table.assign(**_f_tests(table.sum_sq.to_numpy(), tested.to_numpy(), fit.solution))


def _between(fits: list[Fit]) -> pd.DataFrame:
    for first, second in pairwise(fits):
        _require_nested(*sorted((first, second), key=lambda fit: fit.solution.rank))
    table = pd.DataFrame(
        [(fit.formula, fit.solution.df_residual, fit.solution.rss) for fit in fits],
        columns=["formula", "df_residual", "rss"],
    )
    table = table.assign(df=-table.df_residual.diff(), sum_sq=-table.rss.diff())
    largest = max(fits, key=lambda fit: fit.solution.rank).solution
    return table.assign(**_f_tests(table.sum_sq.to_numpy(), table.df.to_numpy(), largest))


def _f_tests(sum_sq: Floats, df: Floats, solution: Solution) -> dict[str, Floats]:
    statistic = sum_sq / np.where(df != 0, df, np.nan) / (solution.variance or np.nan)
    return {"statistic": statistic, "p_value": f_p_value(statistic, abs(df), solution.df_residual)}


def _require_nested(small: Fit, large: Fit) -> None:
    pair = f"{small.formula} and {large.formula}"
    if small.n != large.n:
        raise FuncformError(
            f"{pair} use different rows ({small.n:,} and {large.n:,}). Drop the rows with missing "
            "values before fitting both, or use compare."
        )
    if not np.array_equal(small.y, large.y):
        raise FuncformError(f"{pair} have different responses or rows, so F cannot compare them.")
    if not np.array_equal(small.weights, large.weights):  # type: ignore[arg-type]
        raise FuncformError(f"{pair} have different weights. Fit both with the same.")
    # A random blend of the small fit's columns lies in the large one's span only if all of them do.
    blend = np.random.default_rng(0).normal(size=small.solution.rank)
    probe = small.solution.centred.times(small.solution.centred_root @ blend)
    if solve(large.matrix, probe, large.weights, large.design.intercept).rss > 1e-10:
        raise FuncformError(
            f"{pair} are not nested: neither is a special case of the other. Use compare."
        )
