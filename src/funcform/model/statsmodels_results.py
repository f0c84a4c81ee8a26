"""A fit as statsmodels' results."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.regression import linear_model

from funcform.data.tables import as_rows
from funcform.errors import FuncformError
from funcform.model.coded_rows import CodedRows
from funcform.model.solution import Solution

MAX_DENSE_CELLS = 250_000_000


class _CodesNewRows:
    """Results that take a table, as those of a formula do. statsmodels would just multiply it."""

    model: Any

    def predict(self, exog: Any = None, transform: bool = True, *others: Any, **named: Any) -> Any:
        return super().predict(self._coded(exog, transform), False, *others, **named)  # type: ignore[misc]

    def get_prediction(
        self, exog: Any = None, transform: bool = True, *others: Any, **named: Any
    ) -> Any:
        return super().get_prediction(self._coded(exog, transform), False, *others, **named)  # type: ignore[misc]

    def _coded(self, exog: Any, transform: bool) -> Any:
        if not transform or not (isinstance(exog, Mapping | pd.Series) or hasattr(exog, "columns")):
            return exog
        coded, names, frame = self.model.coded_rows, self.model.exog_names, as_rows(exog)
        if not set(coded.formula.predictors) <= set(frame) and set(names) <= set(frame):
            return frame[names]
        new = coded.code(coded.with_fitted_kinds(frame))
        rows = np.where(new.missing, np.nan, new.matrix.dense()).T
        return pd.DataFrame(rows, frame.index, coded.design.names)[names]


class _Results(_CodesNewRows, linear_model.RegressionResults):
    pass


class _OLSResults(_CodesNewRows, linear_model.OLSResults):
    pass


class _KeepsCoding:
    """A model whose every `fit` gives such results."""

    def fit(self, *others: Any, **named: Any) -> Any:
        wrapper = super().fit(*others, **named)  # type: ignore[misc]
        wrapper._results.__class__ = _OLSResults if isinstance(self, _OLS) else _Results
        return wrapper


class _OLS(_KeepsCoding, linear_model.OLS):
    pass


class _WLS(_KeepsCoding, linear_model.WLS):
    pass


# statsmodels' summary prints the class's name.
_OLS.__name__, _WLS.__name__ = "OLS", "WLS"


def to_statsmodels(coded: CodedRows, solution: Solution) -> Any:
    """Results that carry our solution, since statsmodels' own loses badly scaled designs."""
    if (cells := coded.n * len(solution.coef)) > MAX_DENSE_CELLS:
        raise FuncformError(
            f"statsmodels holds the design whole: {cells:,} numbers, where the limit is "
            f"{MAX_DENSE_CELLS:,}. Fit fewer rows or terms."
        )
    names, index = [coded.design.names[place] for place in solution.kept], coded.data.index
    exog = pd.DataFrame(coded.matrix.dense()[solution.kept].T, index, names, copy=False)
    endog = pd.Series(coded.y, index, name=str(coded.formula.response), copy=True)
    if coded.weights is None:
        model: Any = _OLS(endog, exog, hasconst=coded.design.intercept)
    else:
        model = _WLS(endog, exog, coded.weights.copy(), hasconst=coded.design.intercept)
    # These are what the model's own `fit` would work out, and what the results read from it.
    root = solution.root[solution.kept]
    model.pinv_wexog, model.normalized_cov_params = root @ (model.wexog @ root).T, root @ root.T
    model.rank, model.coded_rows = solution.rank, coded
    kind = _OLSResults if coded.weights is None else _Results
    results = kind(model, solution.coef[solution.kept], model.normalized_cov_params)
    return linear_model.RegressionResultsWrapper(results)
