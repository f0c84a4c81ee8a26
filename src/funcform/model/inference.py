"""Tests and intervals from estimates and their standard errors."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from funcform.data.aliases import Floats
from funcform.errors import require_level


def t_tests(estimate: Floats, std_error: Floats, df: float, level: float = 0.95) -> pd.DataFrame:
    """broom's columns for each estimate. With a standard error of 0 there is no test."""
    reach = t_quantile(level, df) * std_error
    statistic = estimate / np.where(std_error > 0, std_error, np.nan)
    return pd.DataFrame(
        {
            "estimate": estimate,
            "std_error": std_error,
            "statistic": statistic,
            "p_value": 2 * special.stdtr(df, -np.abs(statistic)),
            "conf_low": estimate - reach,
            "conf_high": estimate + reach,
        }
    )


def f_p_value(statistic: Any, df_tested: Any, df_residual: float) -> Floats:
    """The upper tail of F or, with infinite `df_residual`, of χ² over its degrees of freedom."""
    if np.isinf(df_residual):
        return special.chdtrc(df_tested, np.maximum(statistic * df_tested, 0))
    return special.fdtrc(df_tested, df_residual, np.maximum(statistic, 0))


def t_quantile(level: float, df: float) -> float:
    """How many standard errors a two-sided interval reaches."""
    require_level(level)
    return float(special.stdtrit(df, (1 + level) / 2))
