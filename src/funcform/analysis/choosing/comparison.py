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
from funcform.model.cross_validation import held_out_predictions, split_rows
from funcform.model.fit import Fit
from funcform.text import counted

# A model that cannot predict more of the rows than this gets no error, and spares the others'.
_MOST_UNPREDICTED = 0.2


@dataclass(frozen=True)
class _Judged:
    """A fit, with what it takes to judge it in the response's own units."""

    fit: Fit
    errors: Floats
    """Each row's cross-validated error; NaN where the other folds cannot predict it."""

    @property
    def is_validated(self) -> bool:
        return bool(np.isnan(self.errors).mean() <= _MOST_UNPREDICTED)

    def criterion(self, penalty: float | None) -> float:
        if not np.isfinite(self.fit.scale.log_jacobian):
            return np.nan
        return self.fit.criterion(penalty) - 2 * self.fit.scale.log_jacobian

    def mean_error(self, rows: Bools, power: int) -> float:
        if not self.is_validated or not rows.any():
            return np.nan
        weights = None if self.fit.weights is None else self.fit.weights[rows]
        with np.errstate(over="ignore"):
            return np.average(np.abs(self.errors[rows]) ** power, weights=weights) ** (1 / power)

    @property
    def notes(self) -> list[str]:
        notes, response = list(self.fit.problems), self.fit.parsed.response
        if not np.isfinite(self.fit.scale.log_jacobian):
            notes.append(f"No AIC or BIC: {response} has no likelihood in original units at 0.")
        if not self.fit.scale.transform.has_mean:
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
) -> pd.DataFrame:
    """AIC, BIC and cross-validated error of formulas or fits, all for the untransformed response.

    Every model is fitted to the rows that all can use, and meets the same folds.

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
    fits, row_notes = fit_on_common_rows(models, data, weights)
    # A response such as I(y/x) has no way back, and needs none if every model has it.
    if len({fit.parsed.response for fit in fits}) > 1:
        for fit in fits:
            fit.scale.require_undone()
    n, y, units = fits[0].n, fits[0].scale.original, fits[0].scale.name
    split, judged = split_rows(n, min(folds, n), seed), []
    with progress_or_bar(progress, "Validating") as overall:
        for done, fit in enumerate(fits):
            report = stage(overall, done / len(fits), (done + 1) / len(fits))
            judged.append(_Judged(fit, y - held_out_predictions(fit, split, report)))

    scored = np.ones(n, dtype=bool)
    for each in judged:
        scored &= ~np.isnan(each.errors) | (not each.is_validated)
    aic, bic = (np.array([each.criterion(cost) for each in judged]) for cost in (2, None))
    table = {
        "formula": [fit.formula for fit in fits],
        "n": n,
        "n_coef": [fit.rank for fit in fits],
        "aic": aic,
        "bic": bic,
        "cv_rmse": [each.mean_error(scored, 2) for each in judged],
        "cv_mae": [each.mean_error(scored, 1) for each in judged],
        "delta_aic": _above_lowest(aic),
        "delta_bic": _above_lowest(bic),
        "note": [" ".join(each.notes) for each in judged],
    }
    method = f"Lower is better. All are for {units}; errors are from {len(split)}-fold validation."
    return noted_frame(table, [*row_notes, method])


def _above_lowest(values: Floats) -> Floats:
    lowest = np.fmin.reduce(values)
    return np.subtract(values, lowest, out=np.zeros(len(values)), where=values != lowest)
