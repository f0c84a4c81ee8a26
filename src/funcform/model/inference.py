"""Tests and intervals from estimates and their standard errors, by statsmodels."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from funcform.data.aliases import Floats
from funcform.errors import require_level


def _contrast_results(**statistics: Any) -> Any:
    # statsmodels takes a second to import, so only what reports a test pays for it.
    from statsmodels.stats.contrast import ContrastResults

    return ContrastResults(**statistics)


def t_tests(estimate: Floats, std_error: Floats, df: float, level: float = 0.95) -> pd.DataFrame:
    """broom's columns for each estimate. With a standard error of 0 there is no test."""
    require_level(level)
    statistic = estimate / np.where(std_error > 0, std_error, np.nan)
    tests = _contrast_results(t=statistic, effect=estimate, sd=std_error, df_denom=df)
    low, high = tests.conf_int(1 - level).T
    return pd.DataFrame(
        {
            "estimate": estimate,
            "std_error": std_error,
            "statistic": statistic,
            "p_value": np.atleast_1d(tests.pvalue),
            "conf_low": low,
            "conf_high": high,
        }
    )


def f_p_value(statistic: Any, df_tested: Any, df_residual: float) -> Floats:
    """The upper tail of F or, with infinite `df_residual`, of χ² over its degrees of freedom."""
    if np.isinf(df_residual):
        return special.chdtrc(df_tested, np.maximum(statistic * df_tested, 0))
    return _contrast_results(F=statistic, df_num=df_tested, df_denom=df_residual).pvalue


def t_quantile(level: float, df: float) -> float:
    """How many standard errors a two-sided interval reaches."""
    require_level(level)
    return float(special.stdtrit(df, (1 + level) / 2))
