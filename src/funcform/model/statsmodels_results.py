"""A fit as statsmodels' results."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.genmod import families, generalized_linear_model
from statsmodels.regression import linear_model

from funcform.data.tables import as_rows
from funcform.errors import FuncformError
from funcform.model.coded_rows import CodedRows
from funcform.model.estimation import Estimation
from funcform.model.family import BINOMIAL, GAUSSIAN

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
        if not transform or not _is_table(exog):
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


class _GLMResults(_CodesNewRows, generalized_linear_model.GLMResults):
    """A table brings its own offset."""

    def predict(self, exog: Any = None, transform: bool = True, *others: Any, **named: Any) -> Any:
        return super().predict(exog, transform, *others, **self._with_offset(exog, named))

    def get_prediction(self, exog: Any = None, *others: Any, **named: Any) -> Any:
        coded, named = (
            self._coded(exog, named.pop("transform", True)),
            self._with_offset(exog, named),
        )
        return generalized_linear_model.GLMResults.get_prediction(self, coded, *others, **named)

    def _with_offset(self, exog: Any, named: dict[str, Any]) -> dict[str, Any]:
        coded = self.model.coded_rows
        if coded.offset is None or named.get("offset") is not None or not _is_table(exog):
            return named
        return named | {"offset": coded.offset_in(as_rows(exog), strict=True)}


def _is_table(exog: Any) -> bool:
    return isinstance(exog, Mapping | pd.Series) or hasattr(exog, "columns")


class _KeepsCoding:
    """A model whose every `fit` gives such results."""

    results_kind: type

    def fit(self, *others: Any, **named: Any) -> Any:
        wrapper = super().fit(*others, **named)  # type: ignore[misc]
        wrapper._results.__class__ = self.results_kind
        return wrapper


class _OLS(_KeepsCoding, linear_model.OLS):
    results_kind = _OLSResults


class _WLS(_KeepsCoding, linear_model.WLS):
    results_kind = _Results


class _GLM(_KeepsCoding, generalized_linear_model.GLM):
    results_kind = _GLMResults


# statsmodels' summary prints the class's name.
_OLS.__name__, _WLS.__name__, _GLM.__name__ = "OLS", "WLS", "GLM"


def to_statsmodels(coded: CodedRows, estimation: Estimation) -> Any:
    """Results that carry our solution, since statsmodels' own loses badly scaled designs."""
    solution = estimation.solution
    if (cells := coded.n * len(solution.coef)) > MAX_DENSE_CELLS:
        raise FuncformError(
            f"statsmodels holds the design whole: {cells:,} numbers, where the limit is "
            f"{MAX_DENSE_CELLS:,}. Fit fewer rows or terms."
        )
    names, index = [coded.design.names[place] for place in solution.kept], coded.data.index
    exog = pd.DataFrame(coded.matrix.dense()[solution.kept].T, index, names, copy=False)
    endog = pd.Series(coded.y, index, name=str(coded.formula.response), copy=True)
    if not estimation.family.is_gaussian or coded.offset is not None:
        return _as_glm(coded, estimation, endog, exog)
    if coded.weights is None:
        model: Any = _OLS(endog, exog, hasconst=coded.design.intercept)
    else:
        model = _WLS(endog, exog, coded.weights.copy(), hasconst=coded.design.intercept)
    # These are what the model's own `fit` would work out, and what the results read from it.
    root = solution.root[solution.kept]
    model.pinv_wexog, model.normalized_cov_params = root @ (model.wexog @ root).T, root @ root.T
    model.rank, model.coded_rows = solution.rank, coded
    results = model.results_kind(model, solution.coef[solution.kept], model.normalized_cov_params)
    return linear_model.RegressionResultsWrapper(results)


def _as_glm(coded: CodedRows, estimation: Estimation, endog: Any, exog: pd.DataFrame) -> Any:
    """statsmodels takes its own last step from our estimates, and treats θ as known."""
    solution, weights = estimation.solution, coded.weights
    if not estimation.is_finite:
        raise FuncformError(
            "the fit has no finite estimates to hand over, and statsmodels would make up errors "
            "for them. See fit.findings."
        )
    family: Any = families.Gaussian() if coded.spec.family == GAUSSIAN else families.Poisson()
    if np.isfinite(theta := getattr(estimation.family, "theta", np.inf)):
        family = families.NegativeBinomial(alpha=1 / theta)
    if coded.spec.family == BINOMIAL:
        family = families.Binomial()
        if weights is not None and not coded.response.labels:
            trials = weights if coded.trials is None else coded.trials
            endog = pd.DataFrame({"yes": endog * trials, "no": (1 - endog) * trials})
            weights = weights / trials
    model = _GLM(endog, exog, family, offset=coded.offset, var_weights=weights)
    model.coded_rows = coded
    is_known = bool(solution.dispersion)
    return model.fit(
        solution.coef[solution.kept], scale=1.0 if is_known else "X2", use_t=not is_known
    )
