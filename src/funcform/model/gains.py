"""What adding a variable would do to a fit, worked out from the fit's residuals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcform.data.aliases import Bools, Floats
from funcform.model.cross_products import (
    NEGLIGIBLE,
    Basis,
    find_basis,
    total_squares,
    weighted,
)
from funcform.model.family import GAUSSIAN
from funcform.model.fit import Fit

# Past this many coefficients, sums by level beat writing the design out for BLAS.
_MOST_DENSE = 150


@dataclass(frozen=True)
class Gain:
    """A fit with and without a candidate, both on the rows that have the candidate."""

    n: int
    df: int
    df_residual: int
    partial_r_squared: float
    unexplained: float
    """The share of the response's variation that the fit leaves without the candidate."""
    likelihood_ratio: float | None = None
    """For a family other than the Gaussian, how far −2 log-likelihood falls."""

    @property
    def r_squared_gain(self) -> float:
        return self.partial_r_squared * self.unexplained

    @property
    def bic_change(self) -> float:
        if self.likelihood_ratio is not None:
            return float(np.log(self.n) * self.df - self.likelihood_ratio)
        left = max(1 - self.partial_r_squared, NEGLIGIBLE)
        before, after = GAUSSIAN.criterion(
            np.array([1, left]), np.array([0, self.df]), self.n, None
        )
        return float(after - before)


@dataclass(frozen=True)
class _Baseline:
    """The fit, as it would be on some of its rows."""

    n: int
    rank: int
    rss: float
    total: float
    dispersion: float | None = None
    """For a family other than the Gaussian, whose `rss` and `total` are deviances."""
    basis: Basis | None = None
    score: Floats | None = None
    """How the fit moves on losing the other rows, in `basis`."""

    def given_fit(self, along: Floats, with_residuals: Floats) -> tuple[Floats, Floats]:
        """Columns' coordinates and products with the residuals, for the fit on these rows."""
        if self.basis is None or self.score is None:
            return along, with_residuals
        along = self.basis.coordinates(along)
        return along, with_residuals - self.score @ along

    def gain(self, explained: float, df: int) -> Gain:
        left = self.rss / self.total if self.total else 0.0
        share = min(explained / self.rss, 1.0) if self.rss else 0.0
        ratio = self.dispersion and share * self.rss / self.dispersion
        return Gain(self.n, df, self.n - self.rank - df, share, left, ratio)


def _whole(fit: Fit, dispersion: float) -> _Baseline:
    scaling = None if fit.fitted_family.is_gaussian else dispersion
    return _Baseline(fit.n, fit.rank, fit.deviance, fit.null_deviance, scaling)


class Gains:
    """Scores variables that are given on the fit's rows, with missing values allowed.

    For `lm` the gains are exact. For `glm` they are score tests, which weak candidates bear out.
    """

    def __init__(self, fit: Fit) -> None:
        self._fit, self._solution = fit, fit._solution
        self._weighted_residuals = weighted(fit._solution.residuals, fit.working_weights)
        self._whole = _whole(fit, fit.dispersion)

    def of_factor(self, factor: pd.Categorical) -> Gain:
        fit, count = self._fit, len(factor.categories) + 1
        # Missing values go to a first group, which is then dropped.
        groups = factor.codes.astype(np.intp) + 1
        weights = np.ones(fit.n) if fit.working_weights is None else fit.working_weights
        sizes = np.bincount(groups, weights, count)[1:].astype(float)
        products = self._solution.centred.sums_by(groups, count, weights)[:, 1:]
        baseline = self._baseline(groups == 0)
        scores = np.bincount(groups, self._weighted_residuals, count)[1:].astype(float)
        along, scores = baseline.given_fit(self._solution.centred_root.T @ products, scores)
        basis = find_basis(np.diag(sizes) - along.T @ along, sizes)
        return baseline.gain(float(basis.explained(scores)), basis.rank)

    def of_numbers(self, columns: Sequence[Floats]) -> list[Gain]:
        gaps = [np.isnan(values) for values in columns]
        products, sizes = self._products(columns, gaps)
        found = []
        for own, size, missing in zip(products.T, sizes, gaps, strict=True):
            baseline = self._baseline(missing)
            along, score = baseline.given_fit(self._solution.centred_root.T @ own[:-1], own[-1])
            is_new = (left := size - along @ along) > NEGLIGIBLE * size
            found.append(
                baseline.gain(float(score**2 / left), 1) if is_new else baseline.gain(0, 0)
            )
        return found

    def _products(self, columns: Sequence[Floats], gaps: Sequence[Bools]) -> tuple[Floats, Floats]:
        """The columns' products with the design, then the residuals; and their sums of squares."""
        fit, design = self._fit, self._solution.centred
        # Measuring from one of its own values keeps the digits of a column such as a timestamp.
        origins = [
            v[missing.argmin()] * fit.parsed.intercept
            for v, missing in zip(columns, gaps, strict=True)
        ]
        gappy = [place for place, missing in enumerate(gaps) if missing.any()]
        products, sizes = np.zeros((design.n_columns + 1, len(columns))), np.zeros(len(columns))
        for rows in design.chunks(len(columns) + 1) if columns else ():
            block = np.empty((len(columns), rows.stop - rows.start))
            for out, values, origin in zip(block, columns, origins, strict=True):
                np.subtract(values[rows], origin, out=out)
            for place in gappy:
                np.putmask(block[place], gaps[place][rows], 0.0)
            heavy = block if fit.working_weights is None else block * fit.working_weights[rows]
            sizes += np.matmul(heavy[:, None, :], block[:, :, None]).ravel()
            products[-1] += block @ self._weighted_residuals[rows]
            if design.n_columns <= _MOST_DENSE:
                products[:-1] += design.dense(rows) @ heavy.T
            else:
                part = design.take(np.arange(rows.start, rows.stop))
                for place, column in enumerate(heavy):
                    products[:-1, place] += part.transposed_times(column)
        return products, sizes

    def _baseline(self, missing: Bools) -> _Baseline:
        if not missing.any():
            return self._whole
        fit, present = self._fit, ~missing
        if 2 * np.count_nonzero(missing) < fit.n:
            gram, score = self._solution.share_of(np.flatnonzero(missing))
            gram, score = np.eye(len(gram)) - gram, -score
        else:
            gram, score = self._solution.share_of(np.flatnonzero(present))
        basis = find_basis(gram, np.ones(len(gram)))
        score = basis.coordinates(score)
        if dispersion := self._whole.dispersion:
            deviance = float(np.square(fit._estimation.residuals[present]).sum() - score @ score)
            total = self._whole.total * present.mean()
            return _Baseline(
                int(present.sum()), basis.rank, deviance, total, dispersion, basis, score
            )
        before = float((self._weighted_residuals * present) @ self._solution.residuals)
        rss = before - float(score @ score)
        y, weights = fit.working_y[present], None if fit.weights is None else fit.weights[present]
        total = total_squares(y, weights, fit.parsed.intercept)
        rss = rss if rss > NEGLIGIBLE * before else 0.0
        return _Baseline(len(y), basis.rank, rss, total, None, basis, score)


def gain_between(small: Fit, large: Fit) -> Gain:
    """The gain from one fit to a larger one of the same rows."""
    df, fall = large.rank - small.rank, small.deviance - large.deviance
    if large._solution.dispersion:
        # Each negative binomial fit has its own θ, and so its own scale of deviance.
        fall = small.criterion(0) - large.criterion(0)
    return _whole(small, large.dispersion).gain(max(fall, 0.0) if df else 0.0, df)
