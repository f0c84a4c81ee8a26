"""Notice when allowing for more terms overturns a slope or the order of levels."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from funcform.analysis.checking.verdicts import DEFAULT_THRESHOLDS
from funcform.data.aliases import Bools, Floats
from funcform.formula.design import CodedTerm
from funcform.formula.parsing import term_columns
from funcform.model.fit import Fit
from funcform.text import listing

_CHANCE = 0.05
_SLOPE = ("The slope changes sign", "The slope appears", "The slope vanishes")
_LEVELS = ("Levels change order", "Levels that overlap come apart", "Levels come together")


@dataclass(frozen=True)
class Contrasts:
    """Differences on the model's scale, with their standard errors."""

    values: Floats
    errors: Floats


def describe_overturn(raw: Fit, adjusted: Fit, x: str | None, by: str | None) -> str:
    """A sentence on the greatest reversal between two fits of the same rows, or ""."""
    added = [name for name in adjusted.parsed.predictors if name not in raw.parsed.predictors]
    # Where terms overlap exactly, their order in the formula decides which gets the credit.
    if not added or adjusted.is_redundant.any() or not adjusted.df_residual:
        return ""
    found = []
    for name in (x, by):
        if name is None or not (term := _own_term(raw, name)):
            continue
        before, after = contrasts(raw, name), contrasts(adjusted, name)
        for kind, holds in enumerate(_reversals(before, after, raw.scale.sd)):
            if holds.any():
                at = int(np.argmax(np.abs(after.values - before.values) * holds))
                found.append((kind, term, at, before.values[at], after.values[at]))
    if not found:
        return ""
    kind, term, at, first, second = min(found, key=lambda each: each[0])
    (variable,) = term.variables
    if variable in raw.design.levels:
        names = raw.design.level_names(variable)
        pair = [names[side[at]] for side in np.triu_indices(len(names), 1)]
        if raw.scale.gap(first if kind == 2 else second).is_rise:
            pair.reverse()
        else:
            first, second = -first, -second
        headline, where = _LEVELS[kind], f"for {variable.columns[0]} {pair[0]} than for {pair[1]}"
    else:
        headline, where = _SLOPE[kind], f"for each standard deviation of {variable}"
    return (
        f"{headline}: {raw.scale.name} is {_signed(raw, first)} {where} here, but "
        f"{_signed(raw, second)} after allowing for {listing(added)}."
    )


def contrasts(fit: Fit, column: str) -> Contrasts:
    """A number's slope for one sd of it or, for a factor, each level less each earlier one."""
    if not (term := _own_term(fit, column)):
        return Contrasts(np.empty(0), np.empty(0))
    coef, root = term.by_level(fit.estimates), term.by_level(fit.covariance().root)
    covariance = root @ root.T
    if term.variables[0] not in fit.design.levels:
        spread = np.atleast_2d(fit.values(term.variables[0]))[0].std()
        return Contrasts(coef[:1] * spread, np.sqrt(covariance[0, :1]) * spread)
    earlier, later = np.triu_indices(len(coef), 1)
    own = covariance.diagonal()
    variances = own[earlier] + own[later] - 2 * covariance[earlier, later]
    return Contrasts(coef[later] - coef[earlier], np.sqrt(np.maximum(variances, 0.0)))


def _own_term(fit: Fit, column: str) -> CodedTerm | None:
    alone = (term for term in fit.design.terms if len(term.variables) == 1)
    return next((term for term in alone if term_columns(term.variables) == (column,)), None)


def _reversals(before: Contrasts, after: Contrasts, spread: float) -> tuple[Bools, Bools, Bools]:
    """Which contrasts change sign, appear and vanish, beyond chance and by enough to matter."""
    reach = -special.ndtri(_CHANCE / 2 / len(before.values))
    visible, real = DEFAULT_THRESHOLDS.parallel * spread, DEFAULT_THRESHOLDS.separated * spread
    chance = reach * np.maximum(before.errors, after.errors)
    moved = np.abs(after.values - before.values) > np.maximum(visible, chance)
    old, new = np.abs(before.values), np.abs(after.values)
    was_clear, is_clear = old - reach * before.errors > real, new - reach * after.errors > real
    was_slight = ~was_clear | (old < np.maximum(visible, new / 4))
    is_slight = ~is_clear | (new < np.maximum(visible, old / 4))
    return (
        moved & was_clear & is_clear & (before.values * after.values < 0),
        moved & is_clear & was_slight & (old < new / 2),
        moved & was_clear & is_slight & (new < old / 2),
    )


def _signed(fit: Fit, difference: float) -> str:
    gap = fit.scale.gap(difference, directed=True)
    return f"{gap.amount} {'higher' if gap.is_rise else 'lower'}"
