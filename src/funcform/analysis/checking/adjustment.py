"""Show a relationship after allowing for the table's other predictors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from funcform.analysis.checking.overturn import describe_overturn
from funcform.data.aliases import Floats
from funcform.formula.parsing import Term, term_columns
from funcform.model.fit import Fit


@dataclass(frozen=True, eq=False)
class Adjustment:
    """A raw view with more terms allowed for."""

    fit: Fit
    y: Floats
    """A partial residual for each row of the table, NaN where the fit does not use the row."""
    overturn: str
    """A sentence, if adjusting overturns the raw picture."""
    keep: tuple[str, ...]

    @cached_property
    def removed(self) -> Floats:
        """What `y` has had taken from it, on the model's scale, for each row of the table."""
        removed = np.full(len(self.y), np.nan)
        removed[self.fit.used] = _others_part(self.fit, self.keep)
        return removed


def adjust(base: Fit, terms: tuple[Term, ...], x: str | None, by: str | None) -> Adjustment:
    """Add `terms` to the fit of a raw view of `x`, of the levels of `by`, or of both.

    >>> from funcform import datasets, lm
    >>> from funcform.analysis.choosing.plausible import plausible_terms
    >>> base = lm("log(price) ~ log(carat) + color", datasets.diamonds(clean=True))
    >>> adjust(base, plausible_terms(base, "carat", "color"), "carat", "color").overturn
    'Levels that overlap come apart: price is 5.61% higher for color D than for G here, but 17.4...'
    """
    formula = base.parsed.plus(*terms)
    fit = base if formula == base.parsed else base.update(formula)
    y = np.full(len(base.spec.table), np.nan)
    keep = tuple(name for name in (x, by) if name is not None)
    y[fit.used] = partial_residuals(fit, keep)
    # Losing rows to missing values can change the picture too, and that is not the terms' doing.
    raw = base if base.n == fit.n else base.update(rows=fit.used)
    return Adjustment(fit, y, describe_overturn(raw, fit, x, by), keep)


def partial_residuals(fit: Fit, keep: Sequence[str]) -> Floats:
    """The response on the fit's rows, less the centred part of each term not wholly in `keep`.

    With a link, that is the working response, whose weights are `fit.working_weights`.

    >>> from funcform import lm
    >>> fit = lm("y ~ x + z", {"x": [1, 2, 3, 4], "z": [0, 1, 1, 0], "y": [2, 11, 14, 3]})
    >>> partial_residuals(fit, ["x"]).round(9).tolist()
    [7.0, 6.0, 9.0, 8.0]
    """
    response = fit.working_y if fit.offset is None else fit.working_y + fit.offset
    removed = _others_part(fit, keep)
    return np.subtract(response, removed, out=removed)


def _others_part(fit: Fit, keep: Sequence[str]) -> Floats:
    coef = np.zeros(fit.matrix.n_columns)
    for term in fit.design.terms:
        if not set(term_columns(term.variables)) <= set(keep):
            coef[term.span] = fit.estimates[term.span]
    removed = fit.matrix.centred().times(coef)
    removed -= np.average(removed, weights=fit.working_weights)
    if fit.offset is not None:
        # A count's working weights grow with its exposure, and would hold that far above typical.
        removed += fit.offset - np.average(fit.offset, weights=fit.weights)
    return removed
