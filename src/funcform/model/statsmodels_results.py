"""Hand a fit to statsmodels."""

from typing import TYPE_CHECKING, Any

import pandas as pd
from statsmodels.regression import linear_model

from funcform.errors import FuncformError

if TYPE_CHECKING:
    from funcform.model.fit import Fit

MAX_DENSE_CELLS = 250_000_000


def to_statsmodels(fit: "Fit") -> Any:
    """Results that carry our solution, since statsmodels' own loses badly scaled designs."""
    solution, index = fit.solution, fit.data.index
    if not solution.rank:
        raise FuncformError(f"there is no coefficient to hand over. {fit.problems[0]}")
    if (cells := fit.n * len(solution.coef)) > MAX_DENSE_CELLS:
        raise FuncformError(
            f"statsmodels holds the design whole: {cells:,} numbers, where the limit is "
            f"{MAX_DENSE_CELLS:,}. Fit fewer rows or terms."
        )
    names = [fit.design.names[place] for place in solution.kept]
    exog = pd.DataFrame(fit.matrix.dense()[solution.kept].T, index, names, copy=False)
    endog = pd.Series(fit.y, index, name=str(fit.parsed.response), copy=True)
    if fit.weights is None:
        model = linear_model.OLS(endog, exog, hasconst=fit.design.intercept)
    else:
        model = linear_model.WLS(endog, exog, fit.weights.copy(), hasconst=fit.design.intercept)
    # These are what the model's own `fit` would work out, and what the results read from it.
    root = solution.root[solution.kept]
    model.pinv_wexog = root @ (model.wexog @ root).T
    model.normalized_cov_params = root @ root.T
    model.rank = solution.rank
    kind = linear_model.OLSResults if fit.weights is None else linear_model.RegressionResults
    results = kind(model, solution.coef[solution.kept], model.normalized_cov_params)
    return linear_model.RegressionResultsWrapper(results)
