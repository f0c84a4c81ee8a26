"""Find the rows that lie apart from the fit to all the others, even if they mask one another.

A trimmed fit shows the suspects. Those that stand clear of the tail of the rest stay out, and the
others are given back, as in Hadi and Simonoff (1993).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from funcform.data.aliases import Floats, Ints
from funcform.data.tables import spread_rows
from funcform.model.cross_products import find_basis
from funcform.model.solution import Solution, row_variances
from funcform.model.trimming import trimmed_step

_FEWEST_ROWS, _MOST_STARTS, _MOST_SEARCHED, _MOST_TRIMMED = 200, 200, 16, 300
_MOST_SHARE, _FEWEST_SPARE, _MOST_ROUNDS = 0.3, 5, 5
_MOST_LEVERAGES = 5_000
_CHANCE = 0.02
FAR = 10.0
"""A residual of this many standard errors has no innocent cause."""
# Several rows need each reach only this share of what one row alone must.
_IN_COMPANY = 0.85
# The least gap to the rest: as a ratio, and in mean spacings of an exponential tail like theirs.
_GAP_RATIO, _WIDE_RATIO, _GAP_SPACINGS, _TAIL = 1.25, 2.0, 6.0, 30


@dataclass(frozen=True, eq=False)
class Deletion:
    """The fit without some rows."""

    rows: Ints
    step: Floats
    """What the orthonormal coordinates of the coefficients gain."""
    root: Floats
    """Of those coordinates' covariance, for a variance of 1."""
    sigma: float
    residuals: Floats
    """Weighted, for every row."""
    spreads: Floats
    """For each row left out, how many times as widely its residual varies as a row's error."""

    @staticmethod
    def of(solution: Solution, rows: Ints) -> "Deletion":
        gram, score = solution.share_of(rows)
        identity, taken = np.eye(solution.rank), solution.centred.take(rows)
        basis = find_basis(identity - gram, identity.diagonal())
        step, root = -basis.coefficients(score), np.zeros((solution.rank, basis.rank))
        root[basis.kept] = basis.inverse.T
        residuals = solution.weighted_residuals - solution.column_along(step)
        others = np.delete(residuals, rows)
        variance = max(
            float(others @ others) / (len(others) - basis.rank), 1e-20 * solution.variance
        )
        forms = row_variances(taken, solution.centred_root @ root)
        forms *= 1.0 if solution.weights is None else solution.weights[rows]
        if basis.rank < solution.rank:
            # A row that nothing else could predict, such as a level's last, cannot be judged.
            unseen = np.linalg.eigh(gram)[1][:, basis.rank :]
            parts = row_variances(taken, solution.centred_root @ unseen)
            forms[parts > 1e-8 * parts.max()] = np.inf
        return Deletion(rows, step, root, np.sqrt(variance), residuals, np.sqrt(1 + forms))

    @cached_property
    def sizes(self) -> Floats:
        """Each row's residual without its sign, in standard errors."""
        sizes = np.abs(self.residuals)
        sizes /= self.sigma
        sizes[self.rows] /= self.spreads
        return sizes


def find_outliers(solution: Solution) -> Iterator[Deletion]:
    """Rows apart from the rest by their residuals; then, by their DFFITS."""
    n = len(solution.residuals)
    most = min(max(int(_MOST_SHARE * n), 1), solution.df_residual - _FEWEST_SPARE)
    if most < 1:
        return
    suspects = _suspects(solution, most)
    if not len(suspects) or _are_harmless(solution, suspects):
        return
    cutoff = -special.stdtrit(solution.df_residual - 1, _CHANCE / (2 * n))
    first = Deletion.of(solution, suspects)
    for choose in _apart_by_size, _apart_by_dffits:
        deletion = first
        for _ in range(_MOST_ROUNDS):
            rows = choose(solution, deletion, cutoff, most)
            if np.array_equal(rows, deletion.rows):
                if _chance_of_best(solution, deletion) < 3 * _CHANCE:
                    yield deletion
                break
            if not len(rows):
                break
            deletion = Deletion.of(solution, rows)


def _suspects(solution: Solution, most: int) -> Ints:
    """The rows that are far from a trimmed fit to some of them."""
    n, matrix = len(solution.residuals), solution.centred
    # A few rows cannot fix many levels, which therefore stay as least squares has them.
    places = solution.kept
    if len(places) > _MOST_SEARCHED:
        places = places[np.isin(places, list(matrix.plain))][:_MOST_TRIMMED]
    residuals, rows = (
        solution.weighted_residuals,
        spread_rows(n, max(_FEWEST_ROWS, 5 * len(places))),
    )
    columns = (matrix if len(rows) == n else matrix.take(rows)).dense()[places]
    roots = 1.0 if solution.weights is None else np.sqrt(solution.weights)
    columns *= 1.0 if solution.weights is None else np.sqrt(solution.weights[rows])
    basis, change = find_basis(columns @ columns.T), np.zeros(matrix.n_columns)
    scale = np.sqrt(solution.variance)
    if basis.rank:
        n_random = (
            min(12 + (3 << basis.rank), _MOST_STARTS) if basis.rank <= _MOST_SEARCHED // 2 else 0
        )
        step, scale = trimmed_step(basis.coordinates(columns), residuals[rows], n_random)
        change[places[basis.kept]] = basis.inverse.T @ step
    sizes = matrix.times(change)
    sizes *= roots
    np.abs(np.subtract(sizes, residuals, out=sizes), out=sizes)
    if len(rows) < n:
        # The trimmed fit is closer to its own rows than to the others.
        scale = max(scale, np.sort(sizes[:: n // 999 + 1])[n // (n // 999 + 1) // 2] / 0.6745)
    rows = np.flatnonzero(sizes > _IN_COMPANY * -special.ndtri(_CHANCE / (2 * n)) * scale)
    return np.sort(rows[np.argsort(-sizes[rows])[:most]]) if len(rows) > most else rows


def _are_harmless(solution: Solution, rows: Ints) -> bool:
    """A quick bound: whether they can move no coefficient by half its error, nor widen it much."""
    gram, score = solution.share_of(rows)
    slack, residuals = 1 - np.trace(gram), solution.weighted_residuals[rows]
    is_small = residuals @ residuals < 0.15 * solution.rss
    return bool(is_small and slack > 0 and score @ score < solution.variance * (slack / 2) ** 2)


def _chance_of_best(solution: Solution, deletion: Deletion) -> float:
    """Bonferroni's bound on the chance that leaving out so many rows would gain as much.

    It is needed where there are few rows for each coefficient, and some subset always fits well.
    """
    n, k = len(solution.residuals), len(deletion.rows)
    if k > _TAIL or n > 8 * solution.rank or deletion.sizes.max() > FAR:
        return 0.0
    spare = solution.df_residual - k
    left = min(deletion.sigma**2 * spare / solution.rss, 1.0)
    return float(special.comb(n, k) * special.betainc(spare / 2, k / 2, left))


def _apart_by_size(solution: Solution, deletion: Deletion, cutoff: float, most: int) -> Ints:
    sizes, rows = deletion.sizes, deletion.rows
    # Rows that lie together are judged with one error, which would otherwise count against each.
    least = _IN_COMPANY * cutoff if sizes.max() < 2 * cutoff else cutoff
    count = min(int(np.count_nonzero(sizes > least)), most)
    apart = _above_gap(sizes, count, solution.rank, _GAP_RATIO)
    if len(apart) or len(rows) > _TAIL:
        return apart if sizes.max() > cutoff else apart[:0]
    # Good rows among the suspects widen the errors of the bad ones, so give them back first.
    worst = rows[sizes[rows] > 0.6 * max(sizes.max(), cutoff)]
    return worst if len(worst) < len(rows) else apart


def _apart_by_dffits(solution: Solution, deletion: Deletion, cutoff: float, most: int) -> Ints:
    """Of many large residuals, a few may be far out among the predictors."""
    sizes, rows = deletion.sizes, deletion.rows
    # Among many rows, those that are left in have no leverage to speak of.
    is_small = len(sizes) <= _MOST_LEVERAGES
    dffits = sizes * np.sqrt(solution.leverage if is_small else solution.rank / len(sizes))
    dffits[rows] = sizes[rows] * np.sqrt(np.nan_to_num(deletion.spreads**2 - 1, posinf=0.0))
    least = np.max(dffits, where=sizes < _IN_COMPANY * cutoff, initial=1.0)
    count = min(int(np.count_nonzero(dffits > least)), most)
    return _above_gap(dffits, count, solution.rank, _WIDE_RATIO)


def _above_gap(sizes: Floats, most: int, rank: int, ratio: float) -> Ints:
    """As many of the `most` largest as stand clear of the tail below them."""
    if not most:
        return np.zeros(0, dtype=np.intp)
    tail = max(min(_TAIL, (len(sizes) - most - rank) // 3), 2)
    # The same rank among every 16th row is a floor that spares sorting the rest.
    thinned = np.sort(sizes[::16])
    floor = thinned[-most - tail - 1] if len(thinned) > most + tail else 0.0
    top = np.sort(sizes[sizes >= floor])[::-1][: most + tail + 1]
    k, totals = np.arange(1, most + 1), np.cumsum(top)
    spacing = (totals[k + tail - 1] - totals[k - 1]) / tail - top[k + tail]
    # A large share of the rows is more often a second kind of row than a mistake.
    is_apart = top[k - 1] > np.where(k > max(0.1 * len(sizes), 5), _WIDE_RATIO, ratio) * top[k]
    is_apart &= k * (top[k - 1] - top[k]) > (_GAP_SPACINGS + np.log(k)) * spacing
    return np.flatnonzero(sizes >= (top[k[is_apart][-1] - 1] if is_apart.any() else np.inf))
