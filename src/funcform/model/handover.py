"""Hand a fit to statsmodels."""

from typing import TYPE_CHECKING, Any

import pandas as pd
from statsmodels.regression import linear_model

if TYPE_CHECKING:
    from funcform.model.fit import Fit


def to_statsmodels(fit: "Fit") -> Any:
    """Results that carry our solution, since statsmodels' own loses badly scaled designs."""
    solution, index = fit.solution, fit.data.index
    names = [fit.design.names[place] for place in solution.kept]
    exog = pd.DataFrame(fit.matrix.dense()[solution.kept].T, index, names, copy=False)
    endog = pd.Series(fit.y, index, name=str(fit.parsed.response), copy=True)
    if fit.weights is None:
        model = linear_model.OLS(endog, exog, hasconst=fit.design.intercept)
    else:
        model = linear_model.WLS(endog, exog, fit.weights.copy(), hasconst=fit.design.intercept)
    # `fit` takes these attributes as its own cache, and solves nothing when they are there.
    root = solution.root[solution.kept]
    model.pinv_wexog = root @ (model.wexog @ root).T
    model.normalized_cov_params = root @ root.T
    model.rank = solution.rank
    results = model.fit()
    results._results.params = solution.coef[solution.kept]
    return results
