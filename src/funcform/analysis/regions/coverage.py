"""Count how often confidence regions hold the truth, on samples drawn from a fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcform.analysis.regions.ellipse import choose_terms, find_region
from funcform.analysis.regions.simulation import (
    batches,
    seeded_generator,
)
from funcform.data.aliases import Progress
from funcform.errors import FuncformError
from funcform.model.fit import Fit, require_fit
from funcform.model.new_samples import FamilySampler, PairSampler
from funcform.text import percent

MAX_UNEQUAL = 2


@dataclass(frozen=True, eq=False)
class Coverage:
    """Each sample's two estimates, and whether its classical and robust regions held the truth."""

    estimates: pd.DataFrame
    level: float
    unequal: float
    clusters: str = ""
    """Any clusters that were drawn, in words."""
    family: str = ""
    """The title of a family other than the Gaussian."""

    @property
    def classical(self) -> float:
        """The share of classical regions that held the truth."""
        return float(self.estimates.iloc[:, -2].mean())

    @property
    def robust(self) -> float:
        """The share of HC3 regions, or of clustered HC1 ones, that held the truth."""
        return float(self.estimates.iloc[:, -1].mean())

    def __repr__(self) -> str:
        drawn, robust = f"with {'unequal' if self.unequal else 'equal'} variance", "robust"
        if self.clusters:
            drawn = f"of {self.clusters}" + (" with more unequal variance" if self.unequal else "")
            robust = "clustered"
        if self.family:
            drawn = f"from the {self.family} model"
            if failed := int(self.estimates.iloc[:, 0].isna().sum()):
                drawn += f" ({failed:,} of which separated, and count as misses)"
        return (
            f"In {len(self.estimates):,} samples {drawn}, the classical {percent(self.level)} "
            f"region held the truth {percent(self.classical)} of the time, and the {robust} one "
            f"{percent(self.robust)}."
        )


def simulate_coverage(
    fit: Fit,
    terms: Sequence[str] | None = None,
    n: int = 500,
    level: float = 0.95,
    unequal: float = 0.0,
    seed: int = 0,
    progress: Progress | None = None,
    cluster: str | None = None,
) -> Coverage:
    """Take the fit as the truth, draw `n` new responses, and try each one's joint regions.

    `unequal`, from 0 to 2, moves the errors' variance towards the rows with most leverage on the
    two `terms`. The average variance stays the fit's. With `cluster`, the errors of a cluster
    move together as its residuals do, and the robust region is the clustered one.

    >>> from funcform import datasets, lm
    >>> coverage = simulate_coverage(lm("dist ~ speed", datasets.cars()), unequal=1)
    >>> coverage.classical < 0.85 < coverage.robust
    True
    """
    require_fit(fit, "simulate_coverage")
    if not (isinstance(unequal, int | float | np.number) and 0 <= unequal <= MAX_UNEQUAL):
        raise FuncformError(f"unequal must be from 0 (equal) to {MAX_UNEQUAL}, not {unequal!r}.")
    generator = seeded_generator(n, seed)
    region = find_region(fit, terms, level, fit.covariance("classical"))
    cluster = fit.spec.cluster if cluster is None else cluster
    family = "" if fit.fitted_family.is_gaussian else fit.fitted_family.title
    if family and (unequal or cluster is not None):
        raise FuncformError(
            f"a {family} model fixes each row's variance and draws rows independently, so "
            f"simulate_coverage takes no {'unequal' if unequal else 'cluster'} for it. "
            "Use bootstrap, which assumes neither."
        )
    if fit.is_separated:
        raise FuncformError(f"there is no finite truth to draw from. {fit.problems[-1]}")
    radii, clusters = (region.radius, region.radius), ""
    if cluster is not None:
        covariance = fit.covariance("HC1", cluster := str(cluster))
        radii = region.radius, find_region(fit, terms, level, covariance).radius
        clusters = f"the {covariance.n_clusters:,} clusters of {cluster}"
    places = choose_terms(fit, terms)
    sampler = FamilySampler(fit, places) if family else PairSampler(fit, places, unequal, cluster)
    sizes = batches(n, fit.n, progress, "Simulating")
    draws = [sampler.draw(generator, size, radii) for size in sizes]
    errors, classical, robust = map(np.concatenate, zip(*draws, strict=True))
    table = pd.DataFrame(region.centre + errors, columns=region.terms)
    verdicts = pd.DataFrame({"classical": classical, "robust": robust})
    return Coverage(pd.concat([table, verdicts], axis=1), level, unequal, clusters, family)
