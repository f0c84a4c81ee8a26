"""What R's `summary` reports about a fit, as text and as HTML."""

from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from funcform import display
from funcform.model.covariance import Covariance
from funcform.model.inference import f_p_value, t_tests
from funcform.text import number, p_value

if TYPE_CHECKING:
    from funcform.model.fit import Fit

_STARS = {0.001: "***", 0.01: "**", 0.05: "*", 0.1: "."}
_STARS_KEY = "Signif. codes: 0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"
_QUARTILES = ("Min", "1Q", "Median", "3Q", "Max")
_HEADER = ("", "Estimate", "Std. Error", "t value", "Pr(>|t|)", "")


def tidy(fit: "Fit", covariance: Covariance, level: float) -> pd.DataFrame:
    """One row for each coefficient."""
    std_errors = np.where(fit.is_redundant, np.nan, covariance.std_errors)
    estimates = np.where(fit.is_redundant, np.nan, fit.solution.coef)
    table = t_tests(estimates, std_errors, covariance.df, level)
    table.insert(0, "term", fit.design.names)
    return table


def glance(fit: "Fit", covariance: Covariance) -> pd.Series:
    """The statistics of the whole fit. The F test uses `covariance`."""
    solution, skip = fit.solution, int(fit.design.intercept)
    df_model = solution.rank - skip
    f_statistic, df_test = np.nan, covariance.df
    if df_model and solution.rss:
        f_statistic = fit.explained_squares / df_model / solution.variance
        if not covariance.is_classical:
            f_statistic, df_test = _wald(fit, covariance)
    return pd.Series(
        {
            "n": fit.n,
            "df_residual": solution.df_residual,
            "sigma": np.sqrt(solution.variance),
            "r_squared": fit.r_squared,
            "adj_r_squared": 1
            - (1 - fit.r_squared) * (fit.n - skip) / max(solution.df_residual, 1),
            "f_statistic": f_statistic,
            "p_value": float(f_p_value(f_statistic, df_model, df_test)),
            "aic": fit.information_criterion(2),
            "bic": fit.information_criterion(np.log(fit.n)),
        }
    )


def _wald(fit: "Fit", covariance: Covariance) -> tuple[float, int]:
    """The test that every slope is 0, or NaN where the covariance is too singular for one."""
    skip = int(fit.design.intercept)
    rotated = (fit.solution.triangle @ covariance.root)[skip:]
    scaled, _, rank, _ = np.linalg.lstsq(rotated, fit.solution.effects[skip:], rcond=1e-6)
    return (float(scaled @ scaled / rank) if rank == len(rotated) else np.nan), covariance.df


@dataclass(frozen=True, eq=False)
class Summary:
    """Prints as text, and shows as a table in a notebook."""

    formula: str
    residuals: pd.Series
    """The quartiles of the residuals, weighted in a weighted fit."""
    coefficients: pd.DataFrame
    statistics: pd.Series
    df_test: tuple[int, int]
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

    def _closing_lines(self) -> list[str]:
        s = self.statistics.to_dict()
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
        return lines + ([] if self.errors == "classical" else [f"Standard errors: {self.errors}"])

    def _residual_row(self) -> list[str]:
        return [f"{self.residuals.name}:", *(number(value, 5) for value in self.residuals)]

    def __repr__(self) -> str:
        parts = [
            f"Formula: {self.formula}",
            display.text_table(("", *_QUARTILES), [self._residual_row()]),
            f"Coefficients:\n{display.text_table(_HEADER, self._rows())}\n{_STARS_KEY}",
            "\n".join(self._closing_lines()),
            "\n".join(self.notes),
        ]
        return "\n\n".join(filter(None, parts))

    def _repr_html_(self) -> str:
        return display.html_block(
            f"<code>{escape(self.formula)}</code>",
            display.html_table(("", *_QUARTILES), [self._residual_row()]),
            display.html_table(_HEADER, self._rows()),
            f'<div style="font-size:smaller">{escape(_STARS_KEY)}</div>',
            display.html_lines(self._closing_lines()),
            f"<strong>{display.html_lines(self.notes)}</strong>",
        )


def summarise(fit: "Fit", covariance: Covariance) -> Summary:
    """Gather the summary, with a notice if the classical errors that it shows would mislead."""
    notes = [*fit.notes, *covariance.notes]
    if covariance.is_classical and fit.variance_notice:
        notes.append(fit.variance_notice)
    # Sorting is vectorised, and faster than the selection that quantile would otherwise run.
    ordered = np.sort(fit.solution.weighted_residuals)
    at = np.linspace(0, len(ordered) - 1, 5)
    low, high = ordered[np.floor(at).astype(int)], ordered[np.ceil(at).astype(int)]
    name = "Residuals" if fit.weights is None else "Weighted residuals"
    return Summary(
        fit.formula,
        pd.Series(low + (high - low) * (at % 1), index=_QUARTILES, name=name),
        tidy(fit, covariance, 0.95),
        glance(fit, covariance),
        (fit.solution.rank - fit.design.intercept, covariance.df),
        covariance.label,
        tuple(notes),
    )
