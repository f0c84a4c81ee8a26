"""The coefficients' covariance: classical, robust to unequal variance, or clustered."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from funcform.data.aliases import Floats, Ints
from funcform.data.tables import describe_rows
from funcform.errors import FuncformError, require_choice, require_level
from funcform.text import counted

if TYPE_CHECKING:
    from funcform.model.fit import Fit

KINDS = ("classical", "HC0", "HC1", "HC2", "HC3")
FEW_CLUSTERS = 30


@dataclass(frozen=True, eq=False)
class Covariance:
    """A covariance as root @ root.T, with the degrees of freedom that its intervals use."""

    root: Floats
    """A row for each coefficient, of zeros for a redundant one."""
    df: int
    label: str
    n_clusters: int | None = None

    @property
    def is_classical(self) -> bool:
        return self.label == "classical"

    @property
    def std_errors(self) -> Floats:
        return np.linalg.norm(self.root, axis=1)

    @property
    def notes(self) -> list[str]:
        return [] if self.n_clusters is None else few_clusters_notes(self.n_clusters)

    def joint_radius(self, level: float, n_dimensions: int) -> float:
        """How many standard errors a joint region of that many coefficients reaches."""
        require_level(level)
        if self.n_clusters is None:
            return float(np.sqrt(n_dimensions * special.fdtri(n_dimensions, self.df, level)))
        spare = self.n_clusters - n_dimensions
        if spare < 1:
            raise FuncformError(
                f"a joint region of {n_dimensions} coefficients needs more clusters than that, "
                f"and there are {self.n_clusters}. Cluster by a finer column."
            )
        quantile = special.fdtri(n_dimensions, spare, level)
        return float(np.sqrt(n_dimensions * self.df / spare * quantile))


def few_clusters_notes(n_clusters: int) -> list[str]:
    """A caution, if there are too few clusters to trust."""
    note = (
        f"With only {counted(n_clusters, 'cluster')} (below {FEW_CLUSTERS}), clustered errors are "
        "rough, and tend to be too small."
    )
    return [note] if n_clusters < FEW_CLUSTERS else []


def estimate_covariance(fit: "Fit", kind: str, cluster: str | None) -> Covariance:
    """The covariance as R's `vcov`, or sandwich's `vcovHC` and `vcovCL`, give it."""
    kind = {name.casefold(): name for name in KINDS}.get(kind.casefold(), kind)
    require_choice("the kind of covariance", kind, KINDS)
    solution = fit.solution
    if cluster is not None:
        return _clustered(fit, "HC1" if kind == "classical" else kind, str(cluster))
    if kind == "classical" or solution.rss == 0:
        return Covariance(solution.root * np.sqrt(solution.variance), solution.df_residual, kind)
    power = {"HC2": 1, "HC3": 2}.get(kind, 0)
    if power and (alone := solution.leverage == 1).any():
        raise FuncformError(
            f"{kind} divides by 1 − leverage, and leverage is 1 in "
            f"{describe_rows(alone, fit.data.index)}: such a row fixes a coefficient by itself. "
            "Merge its level with another, leave it out, or use HC1."
        )
    meat = solution.meat(solution.row_variances(power))
    if kind == "HC1":
        meat *= fit.n / solution.df_residual
    return Covariance(solution.root @ square_root(meat), solution.df_residual, kind)


def cluster_codes(fit: "Fit", cluster: str) -> tuple[Ints, int]:
    """Each fitted row's cluster, and how many there are."""
    codes, labels = pd.factorize(fit.column(cluster))
    if (missing := codes < 0).any():
        raise FuncformError(
            f"the cluster label {cluster} is missing in {describe_rows(missing, fit.data.index)}. "
            "Fill those in, or filter the rows before fitting."
        )
    if len(labels) < 2:
        raise FuncformError(
            f"{cluster} puts every row in one cluster, and it takes at least two. "
            "Cluster by a column that varies."
        )
    return codes, len(labels)


def _clustered(fit: "Fit", kind: str, cluster: str) -> Covariance:
    require_choice("with clusters, the kind of covariance", kind, ("HC0", "HC1"))
    solution, (codes, count) = fit.solution, cluster_codes(fit, cluster)
    scale = count / (count - 1) if solution.df_residual else np.nan
    if kind == "HC1":
        scale *= (fit.n - 1) / max(solution.df_residual, 1)
    root = solution.root @ square_root(solution.clustered_meat(codes, count)) * np.sqrt(scale)
    return Covariance(root, count - 1, f"{kind}, clustered by {cluster}", count)


def square_root(matrix: Floats) -> Floats:
    """A root with root @ root.T equal to a covariance matrix, which may be singular."""
    scale = np.sqrt(np.maximum(matrix.diagonal(), 0))
    scale[scale == 0] = 1.0
    variances, directions = np.linalg.eigh(matrix / np.outer(scale, scale))
    return scale[:, None] * directions * np.sqrt(np.maximum(variances, 0))


def as_table(fit: "Fit", covariance: Covariance) -> pd.DataFrame:
    """The covariance as a frame, which remembers its degrees of freedom for `from_table`."""
    matrix = covariance.root @ covariance.root.T
    matrix[fit.is_redundant] = matrix[:, fit.is_redundant] = np.nan
    table = pd.DataFrame(matrix, index=fit.design.names, columns=fit.design.names)
    table.attrs = {name: getattr(covariance, name) for name in ("df", "label", "n_clusters")}
    return table


def from_table(fit: "Fit", table: Any) -> Covariance:
    """Take back a frame from `Fit.vcov`, or any covariance matrix of the fit's coefficients."""
    names = list(fit.design.names)
    labelled = isinstance(table, pd.DataFrame)
    if np.shape(table) != (len(names),) * 2 or (labelled and set(table.columns) != set(names)):
        raise FuncformError(
            "vcov must be 'classical', 'HC0' to 'HC3', or a covariance matrix with a row and a "
            "column for each of this fit's coefficients, as fit.vcov() gives."
        )
    matrix = np.asarray(table.loc[names, names] if labelled else table, dtype=float)
    about = {"df": fit.solution.df_residual, "label": "as given", "n_clusters": None}
    about = {name: getattr(table, "attrs", {}).get(name, value) for name, value in about.items()}
    return Covariance(square_root(np.nan_to_num(matrix)), **about)  # type: ignore[arg-type]
