"""What R's `summary` reports about a fit, as text and as HTML."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from funcform import display
from funcform.data.aliases import Floats
from funcform.data.row_names import name_rows
from funcform.model.coded_rows import CodedRows
from funcform.model.covariance import Covariance
from funcform.model.cross_products import total_squares
from funcform.model.estimation import Estimation
from funcform.model.family import NegativeBinomial
from funcform.model.inference import f_p_value, t_tests
from funcform.model.solution import Solution
from funcform.model.wald import wald_statistic
from funcform.text import counted, listing, number, p_value

_STARS = {0.001: "***", 0.01: "**", 0.05: "*", 0.1: "."}
_STARS_KEY = "Signif. codes: 0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"
_QUARTILES = ("Min", "1Q", "Median", "3Q", "Max")


def tidy(
    names: Sequence[str], solution: Solution, covariance: Covariance, level: float = 0.95
) -> pd.DataFrame:
    """One row for each coefficient."""
    estimates, errors = np.where(
        solution.is_redundant, np.nan, [solution.coef, covariance.std_errors]
    )
    table = t_tests(estimates, errors, covariance.df, level)
    table.insert(0, "term", names)
    return table


def glance(coded: CodedRows, estimation: Estimation, covariance: Covariance) -> dict[str, float]:
    """The statistics of the whole fit. The F test uses `covariance`."""
    solution, family = estimation.solution, estimation.family
    skip, share = int(coded.design.intercept), r_squared(coded, estimation)
    if not family.is_gaussian:
        return {
            "n": coded.n,
            "df_residual": solution.df_residual,
            "deviance": estimation.deviance,
            "df_null": coded.n - skip,
            "null_deviance": estimation.null_deviance,
            "r_squared": share,
            "dispersion": solution.variance,
        } | ({"theta": family.theta} if isinstance(family, NegativeBinomial) else {})
    df_model, f_statistic = solution.rank - skip, np.nan
    if df_model and solution.rss:
        slopes = solution.effects[skip:]
        f_statistic = float(slopes @ slopes) / df_model / solution.variance
        if not covariance.is_classical:
            directions = np.eye(solution.rank)[:, skip:]
            f_statistic = wald_statistic(solution, covariance, directions) / df_model
    return {
        "n": coded.n,
        "df_residual": solution.df_residual,
        "sigma": np.sqrt(solution.variance),
        "r_squared": share,
        "adj_r_squared": 1 - (1 - share) * (coded.n - skip) / max(solution.df_residual, 1),
        "f_statistic": f_statistic,
        "p_value": float(f_p_value(f_statistic, df_model, covariance.df)),
    }


def r_squared(coded: CodedRows, estimation: Estimation) -> float:
    solution = estimation.solution
    if not estimation.family.is_gaussian:
        null = estimation.null_deviance
        if not null > 1e-8:
            return np.nan
        return max(1 - estimation.deviance / null, 0.0) if coded.design.terms else 0.0
    if solution.robust and solution.rss:
        return _robust_r_squared(coded, estimation, solution.weighted(solution.robust.weights))
    explained = float(np.square(solution.effects[int(coded.design.intercept) :]).sum())
    if _is_constant(coded, solution) or not solution.df_residual or not explained + solution.rss:
        return np.nan
    return explained / (explained + solution.rss)


def _robust_r_squared(coded: CodedRows, estimation: Estimation, weights: Floats) -> float:
    """Renaud and Victoria-Feser's (2010), with the factor that makes it R² on normal errors."""
    residuals = estimation.solution.residuals
    explained = total_squares(estimation.working_y - residuals, weights, coded.design.intercept)
    return explained / (explained + 1.207617 * total_squares(residuals, weights, intercept=False))


def robust_notes(coded: CodedRows, solution: Solution) -> list[str]:
    """That a fit is robust, and which rows it sets aside."""
    if not solution.robust:
        return []
    rows = np.flatnonzero(solution.robust.weights < 0.1 / coded.n)
    if not len(rows):
        return ["An MM fit, which gives some weight to every row."]
    names = name_rows(coded.spec.table, np.flatnonzero(coded.used)[rows])
    return [f"An MM fit, which gives no weight to {counted(len(rows), 'row')} ({names})."]


def _is_constant(coded: CodedRows, solution: Solution) -> bool:
    return solution.rss == 0 and coded.y.min() == coded.y.max()


def problems(coded: CodedRows, solution: Solution) -> list[str]:
    """What is degenerate about a fit."""
    found, plain = [], coded.matrix.plain
    redundant = np.flatnonzero(solution.is_redundant).tolist()
    flat = [place for place in redundant if place in plain and np.ptp(plain[place]) == 0]
    for places, reason in (
        (flat, "constant"),
        (sorted(set(redundant) - set(flat)), "fixed by the other terms in these rows"),
    ):
        if places:
            names = listing(coded.design.names[place] for place in places)
            found.append(f"Redundant, so not estimated: {names} ({reason}).")
    if solution.dispersion:
        return found
    if not solution.df_residual:
        found.append(
            "No residual degrees of freedom: there are as many coefficients as rows, so there "
            "are no errors, tests or R². Drop terms or add rows."
        )
    elif _is_constant(coded, solution):
        found.append(
            f"{coded.formula.response} is constant, so there is nothing to explain or test."
        )
    elif not solution.rss and solution.robust:
        found.append(
            "Half the rows or more lie exactly on this fit, so there are no errors or tests. "
            "For a response that is mostly one value, use glm."
        )
    elif not solution.rss:
        found.append("A perfect fit: every residual is 0, so there are no tests.")
    return found


def residual_quartiles(estimation: Estimation) -> pd.Series:
    name, residuals = "Deviance residuals", estimation.residuals
    if estimation.family.is_gaussian:
        name = "Residuals" if estimation.solution.weights is None else "Weighted residuals"
        residuals = estimation.solution.weighted_residuals
    # Sorting is vectorised, and faster than the selection that quantile would otherwise run.
    ordered = np.sort(residuals)
    at = np.linspace(0, len(ordered) - 1, 5)
    low, high = ordered[np.floor(at).astype(int)], ordered[np.ceil(at).astype(int)]
    return pd.Series(low + (high - low) * (at % 1), index=_QUARTILES, name=name)


@dataclass(frozen=True, eq=False)
class Summary:
    """Prints as text, and shows as a table in a notebook."""

    formula: str
    residuals: pd.Series
    """The quartiles of the residuals, weighted in a weighted fit."""
    coefficients: pd.DataFrame
    statistics: pd.Series
    df_test: tuple[int, float]
    errors: str
    """The kind of standard errors."""
    notes: tuple[str, ...]

    def _rows(self) -> list[tuple[str, ...]]:
        table = self.coefficients
        columns = (table[name].tolist() for name in table.columns[:5])
        return [
            (term, number(estimate, 6), number(error, 5), f"{t:.3f}".replace("nan", "NaN"),
             p_value(p), next((stars for cut, stars in _STARS.items() if p < cut), "").ljust(3))
            for term, estimate, error, t, p in zip(*columns, strict=True)
        ]  # fmt: skip

    @property
    def _header(self) -> tuple[str, ...]:
        letter = "z" if np.isinf(self.df_test[1]) else "t"
        return "", "Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)", ""

    def _closing_lines(self) -> list[str]:
        s = self.statistics.to_dict()
        lines = self._variance_lines(s) if "sigma" in s else self._deviance_lines(s)
        return lines + ([] if self.errors == "classical" else [f"Standard errors: {self.errors}"])

    def _deviance_lines(self, s: dict[str, float]) -> list[str]:
        others = {"Dispersion": s["dispersion"], "Theta": s.get("theta", np.nan), "AIC": s["aic"]}
        return [
            f"Null deviance: {number(s['null_deviance'], 5)} on {s['df_null']:,.0f} degrees of "
            f"freedom ({s['n']:,.0f} rows)",
            f"Residual deviance: {number(s['deviance'], 5)} on {s['df_residual']:,.0f} degrees of "
            f"freedom",
            f"Share of deviance explained: {number(s['r_squared'])}",
            ", ".join(f"{name}: {number(v, 5)}" for name, v in others.items() if pd.notna(v)),
        ]

    def _variance_lines(self, s: dict[str, float]) -> list[str]:
        lines = [
            f"Residual standard error: {number(s['sigma'])} on {s['df_residual']:,.0f} degrees "
            f"of freedom ({s['n']:,.0f} rows)",
            f"Multiple R-squared: {number(s['r_squared'])}, "
            f"Adjusted R-squared: {number(s['adj_r_squared'])}",
        ]
        if self.df_test[0]:
            lines.append(
                f"F-statistic: {number(s['f_statistic'])} on {self.df_test[0]} and "
                f"{self.df_test[1]:,} DF, p-value: {p_value(s['p_value'])}"
            )
        return lines

    def _residual_row(self) -> list[str]:
        return [f"{self.residuals.name}:", *(number(value, 5) for value in self.residuals)]

    def __repr__(self) -> str:
        parts = [
            f"Formula: {self.formula}",
            display.text_table(("", *_QUARTILES), [self._residual_row()]),
            f"Coefficients:\n{display.text_table(self._header, self._rows())}\n{_STARS_KEY}",
            "\n".join(self._closing_lines()),
            "\n".join(self.notes),
        ]
        return "\n\n".join(filter(None, parts))

    def _repr_html_(self) -> str:
        return display.html_block(
            f"<code>{escape(self.formula)}</code>",
            display.html_table(("", *_QUARTILES), [self._residual_row()]),
            display.html_table(self._header, self._rows()),
            f'<div style="font-size:smaller">{escape(_STARS_KEY)}</div>',
            display.html_lines(self._closing_lines()),
            f"<strong>{display.html_lines(self.notes)}</strong>",
        )
