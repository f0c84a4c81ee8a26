"""Refit a model on resamples of its rows or clusters."""

import numpy as np
import pandas as pd

from funcform.analysis.noted import NotedFrame
from funcform.analysis.regions.simulation import (
    batches,
    seeded_generator,
)
from funcform.data.aliases import Floats, Progress
from funcform.errors import FuncformError
from funcform.model.covariance import cluster_codes
from funcform.model.fit import Fit, require_fit
from funcform.model.resampling import Resampler


def bootstrap(
    fit: Fit,
    n: int = 1000,
    seed: int = 0,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The coefficients on `n` resamples of the rows, or of the groups in the column `cluster`.

    Resamples that lose a level, turn singular or separate are left out, and counted
    in `.attrs["n_failed"]`.

    >>> from funcform import datasets, lm
    >>> estimates = bootstrap(lm("dist ~ speed", datasets.cars()))
    >>> print(estimates.speed.std().round(1), estimates.attrs["n_failed"])
    0.4 0
    """
    require_fit(fit, "bootstrap")
    generator = seeded_generator(n, seed)
    if not fit.df_residual or not fit.rank:
        raise FuncformError(f"there is nothing to resample. {fit.problems[-1]}")
    if fit.is_separated:
        raise FuncformError(f"there is nothing finite to resample. {fit.problems[-1]}")
    cluster = fit.spec.cluster if cluster is None else cluster
    clusters, n_units = (None, fit.n) if cluster is None else cluster_codes(fit.coded, str(cluster))
    resampler = Resampler(fit, clusters, n_units)
    estimates = np.concatenate(
        [
            resampler.estimates(_draw_counts(generator, size, n_units))
            for size in batches(n, n_units + fit.rank**2, progress, "Resampling")
        ]
    )
    estimates = estimates[~np.isnan(estimates[:, 0])]
    covariance = fit.covariance("classical", cluster)
    estimates[:, fit.is_redundant | np.isnan(covariance.std_errors)] = np.nan
    fates = "lost a level or turned singular"
    if not fit.fitted_family.is_gaussian:
        fates = "lost a level, turned singular or separated"
    if not len(estimates):
        raise FuncformError(
            f"all {n:,} resamples {fates}. Merge rare levels with "
            "fct_lump, or drop any term that has a coefficient for each cluster."
        )
    table = NotedFrame(estimates, columns=fit.design.names, copy=False)
    notes = covariance.notes
    if n_failed := n - len(table):
        notes.append(f"{n_failed:,} of {n:,} resamples left out: {fates}.")
    table.attrs = {"n_failed": n_failed, "notes": notes}
    return table


def _draw_counts(generator: np.random.Generator, size: int, n_units: int) -> Floats:
    """How often each unit is drawn, with a row for each resample."""
    drawn = generator.integers(n_units, size=(size, n_units))
    drawn += np.arange(size)[:, None] * n_units
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)
