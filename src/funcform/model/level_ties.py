"""What merging a factor's levels does to a fit by `glm`, whose deviance is not quadratic."""

from dataclasses import replace

import numpy as np
import pandas as pd

from funcform.data.aliases import Floats, Ints
from funcform.formula.expression import Expression
from funcform.model.estimation import estimate
from funcform.model.fit import Fit
from funcform.model.wald import design_effect


def finite_estimates(fit: Fit, variable: Expression) -> tuple[Floats, Floats]:
    """The coefficients and a root of their classical covariance, finite even under separation.

    Each separated level is given half a case of the outcome that it lacks (Haldane's correction).
    """
    if (rows := fit._estimation.separated) is None:
        return fit.estimates, fit.covariance("classical").root
    codes = fit.values(variable).codes
    nudges = 0.5 / (np.bincount(codes, fit.weights)[codes] + 1)
    y = np.where(rows, np.abs(fit.y - nudges), fit.y)
    problem = replace(fit.problem, y=y, family=fit.fitted_family)
    solution = estimate(problem, refit_family=False).solution
    return solution.coef, solution.root * np.sqrt(fit._solution.variance)


def design_effect_of(fit: Fit, variable: Expression) -> float:
    """How many times the classical variance the fit's own errors give the gaps between levels."""
    term = fit.design.main_term(variable)
    assert term is not None
    roots = term.by_level(fit._solution.root)
    directions = np.linalg.qr((roots[1:] - roots[0]).T)[0]
    return design_effect(fit._solution, fit.covariance(), directions)


def with_levels_tied(fit: Fit, variable: Expression, groups: Ints) -> Fit:
    """The fit with one constant for each group of levels. Its groups are numbered from 0."""
    column, spec = variable.columns[0], replace(fit.spec, rows=fit.used, text=None)
    if not groups.any():
        return Fit(replace(spec, formula=replace(fit.parsed.without(column), intercept=True)))
    codes, table = np.full(len(fit.used), -1), spec.table.copy(deep=False)
    codes[fit.used] = groups[fit.values(variable).codes]
    table[column] = pd.Categorical.from_codes(codes, range(groups.max() + 1))
    return Fit(replace(spec, table=table))
