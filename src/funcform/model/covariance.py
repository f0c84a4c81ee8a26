"""The coefficients' covariance: classical, robust to unequal variance, clustered or HAC."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from funcform.data.aliases import Bools, Floats, Ints
from funcform.data.columns import factorized
from funcform.data.tables import describe_rows
from funcform.errors import FuncformError, require_level
from funcform.model.autocorrelation import autocorrelated_meat
from funcform.model.coded_rows import CodedRows
from funcform.model.cross_products import NEGLIGIBLE, find_basis
from funcform.model.errors_choice import CLASSICAL, Errors
from funcform.model.solution import Solution
from funcform.model.timeline import Timeline, timeline_of
from funcform.text import counted, listing

FEW_CLUSTERS = 30
_ON_ONE_ROW = "rests on a row with leverage 1. Merge rare levels with fct_lump"
_NO_TIME = (
    "No column is a time with one row at each value, so the HAC errors take the rows in the "
    "table's order. If that is not their order in time, name the column with time= when fitting."
)


@dataclass(frozen=True, eq=False)
class Covariance:
    """A covariance as root @ root.T, with the degrees of freedom that its intervals use."""

    root: Floats
    """A row for each coefficient, of zeros for a redundant one."""
    df: float
    label: str
    n_clusters: int | None = None
    unseen: Floats | None = None
    """A root for the part of the classical covariance of which the residuals show nothing."""
    unseen_note: str = ""
    errors: Errors = CLASSICAL
    """The choice that it follows from."""
    caution: str = ""

    @property
    def is_classical(self) -> bool:
        return self.label == "classical"

    @property
    def std_errors(self) -> Floats:
        return np.sqrt(self.variances(lambda root: np.square(root).sum(axis=1)))

    def errors_of(self, contrasts: Floats) -> Floats:
        """The standard error of each row of `contrasts` times the coefficients."""
        return np.sqrt(self.variances(lambda root: np.square(contrasts @ root).sum(axis=1)))

    def variances(self, under: Callable[[Floats], Floats]) -> Floats:
        """Variances, given how they follow from a root. NaN where they would leave a part out."""
        found = under(self.root)
        return (
            found
            if self.unseen is None
            else np.where(under(self.unseen) > 1e-9 * found, np.nan, found)
        )

    @property
    def notes(self) -> list[str]:
        few = [] if self.n_clusters is None else few_clusters_notes(self.n_clusters)
        return [*filter(None, [self.unseen_note, self.caution]), *few]

    def joint_radius(self, level: float, n_dimensions: int) -> float:
        """How many standard errors a joint region of that many coefficients reaches."""
        require_level(level)
        if np.isinf(self.df):
            return float(np.sqrt(special.chdtri(n_dimensions, 1 - level)))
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


def estimate_covariance(coded: CodedRows, solution: Solution, errors: Errors) -> Covariance:
    """The covariance as R's `vcov`, or sandwich's `vcovHC`, `vcovCL` and `NeweyWest` give it."""
    found = replace(_of_kind(coded, solution, errors), errors=errors)
    if solution.unbounded is None:
        return found
    known = [] if found.unseen is None else [found.unseen]
    return replace(found, unseen=np.hstack([solution.unbounded, *known]))


def _of_kind(coded: CodedRows, solution: Solution, errors: Errors) -> Covariance:
    kind = errors.kind
    if errors.cluster is not None:
        return clustered(coded, solution, errors, *cluster_codes(coded, errors.cluster))
    if kind == "classical" and solution.robust and solution.rss:
        root = solution.for_sandwich.root @ square_root(solution.robust.meat)
        found = Covariance(root, solution.df_tests, "MM sandwich")
        return _with_unseen(found, coded, solution, solution.robust.meat, None, _ON_ONE_ROW)
    if kind == "classical" or not solution.rss or not solution.rank:
        return Covariance(solution.root * np.sqrt(solution.variance), solution.df_tests, kind)
    if kind == "HAC":
        return autocorrelated(coded, solution, timeline_of(coded, errors.time))
    solution, power = solution.for_sandwich, {"HC2": 1, "HC3": 2}.get(kind, 0)
    if power and (alone := solution.leverage == 1).any():
        raise FuncformError(
            f"{kind} divides by 1 − leverage, and leverage is 1 in "
            f"{describe_rows(alone, coded.data.index)}: such a row fixes a coefficient by itself. "
            "Merge its level with another, leave it out, or use HC1."
        )
    meat = solution.meat(solution.row_variances(power))
    if kind == "HC1":
        meat *= coded.n / solution.df_residual
    found = Covariance(solution.root @ square_root(meat), solution.df_tests, kind)
    return _with_unseen(found, coded, solution, meat, None, _ON_ONE_ROW)


def autocorrelated(coded: CodedRows, solution: Solution, timeline: Timeline | None) -> Covariance:
    """HAC errors along a timeline or, with none, along the rows as they stand."""
    solution = solution.for_sandwich
    order = np.arange(coded.n) if timeline is None else timeline.order
    meat, lag = autocorrelated_meat(solution, order, coded.design.intercept)
    label = f"HAC along {timeline.name if timeline else 'the rows'}, with {counted(lag, 'lag')}"
    caution = "" if timeline else _NO_TIME
    root = solution.root @ square_root(meat)
    found = Covariance(root, solution.df_tests, label, caution=caution)
    return _with_unseen(found, coded, solution, meat, None, _ON_ONE_ROW)


def cluster_codes(coded: CodedRows, cluster: str) -> tuple[Ints, int]:
    """Each fitted row's cluster, and how many there are."""
    codes, labels = factorized(coded.column(cluster))
    if (missing := codes < 0).any():
        raise FuncformError(
            f"the cluster label {cluster} is missing in {describe_rows(missing, coded.data.index)}."
            " Fill those in, or filter the rows before fitting."
        )
    if len(labels) < 2:
        raise FuncformError(
            f"{cluster} puts every row in one cluster, and it takes at least two. "
            "Cluster by a column that varies."
        )
    return codes, len(labels)


def clustered(
    coded: CodedRows, solution: Solution, errors: Errors, codes: Ints, count: int
) -> Covariance:
    """Clustered errors, given each row's cluster and how many there are."""
    kind, cluster, solution = errors.kind, errors.cluster, solution.for_sandwich
    scale = count / (count - 1) if solution.df_residual else np.nan
    if kind == "HC1":
        scale *= (coded.n - 1) / max(solution.df_residual, 1)
    meat = solution.clustered_meat(codes, count)
    root = solution.root @ square_root(meat) * np.sqrt(scale)
    found = Covariance(root, count - 1, f"{kind}, clustered by {cluster}", count)
    reason = f"rests on a single cluster of {cluster}, which cannot show how clusters vary. "
    has_others = coded.design.factor_of(str(cluster)) and len(coded.formula.terms) > 1
    reason += (
        "The other errors stand" if has_others else "Drop the term, or cluster by a finer column"
    )
    return _with_unseen(found, coded, solution, meat, codes, reason)


def _with_unseen(
    covariance: Covariance,
    coded: CodedRows,
    solution: Solution,
    meat: Floats,
    clusters: Ints | None,
    reason: str,
) -> Covariance:
    """Mark what the model fits from one cluster alone, or with no `clusters` from one row.

    Such a blend of its columns stays in their span when each cluster is rescaled at random.
    """
    rank = solution.rank
    if not solution.rss or find_basis(meat, np.full(rank, solution.variance)).rank == rank:
        return covariance
    escaping = np.zeros((rank, rank))
    for scales in np.random.default_rng(0).uniform(1, 2, (2, coded.n)):
        scales = scales if clusters is None else scales[clusters]
        kept = solution.meat(scales)
        escaping += solution.meat(scales * scales) - kept @ kept
    sizes, directions = np.linalg.eigh(escaping)
    unseen = solution.root @ directions[:, sizes < NEGLIGIBLE] * np.sqrt(solution.variance)
    marked = replace(covariance, unseen=unseen)
    if not len(lost := np.flatnonzero(np.isnan(marked.std_errors))):
        return covariance
    names = listing((coded.design.names[place] for place in lost), 4)
    subject = "it" if len(lost) == 1 else "each"
    return replace(marked, unseen_note=f"No error or test for {names}: {subject} {reason}.")


def square_root(matrix: Floats) -> Floats:
    """A root with root @ root.T equal to a covariance matrix, which may be singular."""
    scale = np.sqrt(np.maximum(matrix.diagonal(), 0))
    scale[scale == 0] = 1.0
    variances, directions = np.linalg.eigh(matrix / np.outer(scale, scale))
    return scale[:, None] * directions * np.sqrt(np.maximum(variances, 0))


def as_table(covariance: Covariance, names: Sequence[str], is_redundant: Bools) -> pd.DataFrame:
    """The covariance as a frame, which remembers its degrees of freedom for `from_table`."""
    matrix = covariance.root @ covariance.root.T
    unknown = is_redundant | np.isnan(covariance.std_errors)
    matrix[unknown] = matrix[:, unknown] = np.nan
    table = pd.DataFrame(matrix, index=names, columns=names)
    table.attrs = {name: getattr(covariance, name) for name in ("df", "label", "n_clusters")}
    table.attrs["errors"] = astuple(covariance.errors)
    return table


def from_table(table: Any, names: Sequence[str], df: float) -> Covariance:
    """Take back a frame from `Fit.vcov`, or any covariance matrix of the fit's coefficients."""
    names, labelled = list(names), isinstance(table, pd.DataFrame)
    if np.shape(table) != (len(names),) * 2 or (labelled and set(table.columns) != set(names)):
        raise FuncformError(
            "vcov must be 'classical', 'HC0' to 'HC3', 'HAC', or a covariance matrix with a row "
            "and a column for each of this fit's coefficients, as fit.vcov() gives."
        )
    matrix = np.asarray(table.loc[names, names] if labelled else table, dtype=float)
    about = {"df": df, "label": "as given", "n_clusters": None}
    about = {name: getattr(table, "attrs", {}).get(name, value) for name, value in about.items()}
    about["errors"] = Errors(*getattr(table, "attrs", {}).get("errors", ["as given"]))
    return Covariance(square_root(np.nan_to_num(matrix)), **about)  # type: ignore[arg-type]
