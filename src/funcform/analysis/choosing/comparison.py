"""Put models of one response side by side, on the same rows and in the same units."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from funcform.analysis.choosing.common_rows import fit_on_common_rows
from funcform.analysis.noted import noted_frame
from funcform.analysis.progress import progress_or_bar, stage
from funcform.data.aliases import Bools, Floats, Progress, Table
from funcform.errors import FuncformError
from funcform.model.cross_validation import held_out_predictions, split_fit
from funcform.model.errors_choice import Errors
from funcform.model.family import BINOMIAL, POISSON, Family
from funcform.model.fit import Fit, require_fit
from funcform.text import counted

# A model that cannot predict more of the rows than this gets no error, and spares the others'.
_MOST_UNPREDICTED = 0.2
_SURE = 1e-15


@dataclass(frozen=True)
class _Judged:
    """A fit, with what it takes to judge it in the response's own units."""

    fit: Fit
    errors: Floats
    """Each row's cross-validated error; NaN where the other folds cannot predict it."""
    is_outsider: bool = False
    """Whether it is an `lm` among models of yes and no, or of counts."""

    @property
    def is_validated(self) -> bool:
        return bool(np.isnan(self.errors).mean() <= _MOST_UNPREDICTED)

    def criterion(self, penalty: float | None) -> float:
        has_likelihood = self.fit.fitted_family.has_likelihood
        if self.is_outsider or not has_likelihood or not np.isfinite(self.fit.scale.log_jacobian):
            return np.nan
        return self.fit.criterion(penalty) - 2 * self.fit.scale.log_jacobian

    def mean_error(self, rows: Bools, power: int) -> float:
        if not self.is_validated or not rows.any():
            return np.nan
        weights = None if self.fit.weights is None else self.fit.weights[rows]
        with np.errstate(over="ignore"):
            return np.average(np.abs(self.errors[rows]) ** power, weights=weights) ** (1 / power)

    def mean_loss(self, rows: Bools, yardstick: Family) -> float:
        """Log loss for each trial, or Poisson deviance for each row. NaN beyond the range."""
        if not self.is_validated or not rows.any():
            return np.nan
        y, weights = self.fit.scale.original[rows], self.fit.weights
        means, (low, high) = y - self.errors[rows], yardstick.limits
        if means.min() < low or means.max() > high:
            return np.nan
        eta = yardstick.link(means.clip(low + _SURE, high - _SURE))
        losses = (
            np.logaddexp(0, eta) - y * eta
            if yardstick == BINOMIAL
            else yardstick.unit_deviances(y, eta)
        )
        return float(np.average(losses, weights=None if weights is None else weights[rows]))

    @property
    def notes(self) -> list[str]:
        notes, response = list(self.fit.problems), self.fit.parsed.response
        if self.is_outsider:
            notes.append("No AIC or BIC: lm's is of a density, and the others' of probabilities.")
        elif not self.fit.fitted_family.has_likelihood:
            notes.append(f"No AIC or BIC: {self.fit.fitted_family.title} has no likelihood.")
        elif not np.isfinite(self.fit.scale.log_jacobian):
            notes.append(f"No AIC or BIC: {response} has no likelihood in original units at 0.")
        if self.fit.fitted_family.is_gaussian and not self.fit.scale.transform.has_mean:
            notes.append(f"Predicts the median, since undoing {response} has no mean.")
        if infinite := int(np.isinf(self.errors).sum()):
            notes.append(f"Predicts infinity in {counted(infinite, 'row')}.")
        if unknown := int(np.isnan(self.errors).sum()):
            outcome = "no model's error counts those" if self.is_validated else "it gets no error"
            notes.append(
                f"Cannot predict {counted(unknown, 'row')} with a level or value that the other "
                f"folds lack, so {outcome}."
            )
        return notes


def compare(
    formulas: Iterable[str | Fit],
    data: Table = None,
    weights: Any = None,
    folds: int = 10,
    seed: int = 0,
    progress: Progress | None = None,
    *,
    family: str | None = None,
    cluster: str | None = None,
) -> pd.DataFrame:
    """AIC, BIC and cross-validated error of formulas or fits, all for the untransformed response.

    Every model is fitted to the rows that all can use, and meets the same folds. Formulas
    for a yes-or-no response or a small count are fitted as by `glm`, unless `family` is given.
    The rows of a `cluster`, which defaults to that of the fits, stay in one fold.

    >>> from funcform import datasets
    >>> compare(["dist ~ speed", "sqrt(dist) ~ speed"], datasets.cars())["aic"].round(1).tolist()
    [419.2, 401.7]
    """
    if isinstance(formulas, pd.DataFrame):
        raise FuncformError("the formulas come first, then the data.")
    if isinstance(data, Fit):
        raise FuncformError("the fits go in one list, as in compare([first, second]).")
    models = [formulas] if isinstance(formulas, str | Fit) else list(formulas)
    if not models:
        raise FuncformError("there is nothing to compare. Give a list of formulas or fits.")
    for name, value, least in ("folds", folds, 2), ("seed", seed, 0):
        if not isinstance(value, int | np.integer) or value < least:
            raise FuncformError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    given = [model for model in models if isinstance(model, Fit)]
    for fit in given:
        require_fit(fit, "compare")
    dependence = _dependence(given, cluster)
    fits, row_notes = fit_on_common_rows(models, data, weights, family)
    # A response such as I(y/x) has no way back, and needs none if every model has it.
    if len({fit.parsed.response for fit in fits}) > 1:
        for fit in fits:
            fit.scale.require_undone()
    linked = [fit for fit in fits if not fit.fitted_family.is_gaussian]
    if len({fit.spec.family == BINOMIAL for fit in linked}) > 1:
        raise FuncformError(
            "some models take the response as yes or no and others as a count. Give one kind."
        )
    n, units = fits[0].n, (linked or fits)[0].scale.name
    holder = next((fit for fit in fits if set(dependence.columns) <= set(fit.spec.table)), fits[0])
    (split, units_kept), judged = split_fit(holder, dependence, folds, seed), []
    with progress_or_bar(progress, "Validating") as overall:
        for done, fit in enumerate(fits):
            report = stage(overall, done / len(fits), (done + 1) / len(fits))
            errors = fit.scale.original - held_out_predictions(fit, split, report)
            judged.append(_Judged(fit, errors, bool(linked) and fit not in linked))

    scored = np.ones(n, dtype=bool)
    for each in judged:
        scored &= ~np.isnan(each.errors) | (not each.is_validated)
    aic, bic = (np.array([each.criterion(cost) for each in judged]) for cost in (2, None))
    losses, families, notes = {}, {}, [each.notes for each in judged]
    if linked:
        is_chance = linked[0].spec.family == BINOMIAL
        name, yardstick = ("cv_log_loss", BINOMIAL) if is_chance else ("cv_deviance", POISSON)
        losses = {name: [each.mean_loss(scored, yardstick) for each in judged]}
        for own, each, loss in zip(notes, judged, losses[name], strict=True):
            if np.isnan(loss) and each.is_outsider and each.is_validated and scored.any():
                own.append(
                    "No log loss: it predicts chances outside 0 to 1."
                    if is_chance
                    else "No deviance: it predicts counts below 0."
                )
        families = {"family": [fit.family for fit in fits]}
        if len(set(families["family"])) == 1:
            row_notes.insert(0, linked[0].response.sentence)
    table = {
        "formula": [fit.formula for fit in fits],
        **families,
        "n": n,
        "n_coef": [fit.rank for fit in fits],
        "aic": aic,
        "bic": bic,
        **losses,
        "cv_rmse": [each.mean_error(scored, 2) for each in judged],
        "cv_mae": [each.mean_error(scored, 1) for each in judged],
        "delta_aic": _above_lowest(aic),
        "delta_bic": _above_lowest(bic),
        "note": [" ".join(own) for own in notes],
    }
    method = f"Lower is better. All are for {units}; errors are from {len(split)}-fold validation."
    if units_kept:
        method += f" The folds are {units_kept}. AIC and BIC take the rows to be independent."
    return noted_frame(table, [*row_notes, method])


def _dependence(fits: list[Fit], cluster: str | None) -> Errors:
    """The errors that say which rows depend on one another."""
    if cluster is not None:
        return Errors.read(cluster=cluster)
    chosen = [fit.spec.errors for fit in fits if fit.spec.cluster or fit.spec.errors.kind == "HAC"]
    if len({errors.cluster for errors in chosen}) > 1:
        raise FuncformError("the fits have different clusters. Give cluster= to use for them all.")
    return chosen[0] if chosen else Errors()


def _above_lowest(values: Floats) -> Floats:
    lowest = np.fmin.reduce(values)
    return np.subtract(values, lowest, out=np.zeros(len(values)), where=values != lowest)
