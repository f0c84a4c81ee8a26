"""`lm`, `glm` and `rlm`."""

from dataclasses import replace
from typing import Any

from funcform.data.aliases import Table
from funcform.model.errors_choice import Errors
from funcform.model.fit import Fit, warn_of
from funcform.model.responses import take_response
from funcform.model.spec import Spec


def lm(
    formula: str,
    data: Table,
    weights: Any = None,
    *,
    vcov: str | None = None,
    cluster: str | None = None,
    time: str | None = None,
) -> Fit:
    """Fit a linear model from an R formula. `weights` is a column's name or one number a row.

    The errors are classical, or of the kind `vcov`. `cluster` names a column whose groups of rows
    are not independent; `time`, one along which neighbouring rows are not.

    >>> from funcform import datasets
    >>> lm("dist ~ speed", datasets.cars()).coef.round(4).to_dict()
    {'(Intercept)': -17.5791, 'speed': 3.9324}
    """
    fit = Fit(Spec.read(formula, data, weights, Errors.read(vcov, cluster, time)))
    warn_of(fit.problems)
    return fit


def glm(
    formula: str,
    data: Table,
    family: str | None = None,
    weights: Any = None,
    *,
    vcov: str | None = None,
    cluster: str | None = None,
    time: str | None = None,
) -> Fit:
    """Fit a yes-or-no response, or a count. The other arguments are `lm`'s.

    `family` is "binomial", "poisson", "quasipoisson" or "negbin". With none, two values mean
    binomial, and whole numbers from 0 up mean negative binomial.

    >>> from funcform import datasets
    >>> glm("I(dist > 40) ~ speed", datasets.cars()).family
    'binomial'
    """
    spec = Spec.read(formula, data, weights, Errors.read(vcov, cluster, time))
    response = take_response(spec.formula.response, spec.table, family, for_glm=True)
    fit = Fit(replace(spec, family=response.family, taken=response))
    warn_of(fit.problems)
    return fit


def rlm(
    formula: str,
    data: Table,
    weights: Any = None,
    *,
    vcov: str | None = None,
    cluster: str | None = None,
    time: str | None = None,
) -> Fit:
    """Fit a linear model that wild rows cannot sway, by MM estimation. The arguments are `lm`'s.

    >>> data = {"x": range(10), "y": [0.1, 0.9, 2.1, 2.9, 4.1, 4.9, 6.1, 6.9, 8.1, 90]}
    >>> print(rlm("y ~ x", data).coef["x"].round(2))
    1.0
    """
    spec = Spec.read(formula, data, weights, Errors.read(vcov, cluster, time))
    fit = Fit(replace(spec, is_robust=True))
    warn_of(fit.problems)
    return fit
