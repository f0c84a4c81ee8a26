"""What a term must do to earn its place. All is in units of deviance."""

import numpy as np

from funcform.analysis.shapes.draft import Draft
from funcform.data.aliases import Ints

LEAST_BAR = 1.0
"""The merit that any term needs."""
INTERACTION_PRICE = 1.5
"""How many times the usual price a coefficient costs in an interaction."""

# What a term must explain, as a share of what is left or of the whole, whichever is easier.
_TERM_PARTIAL, _TERM_SHARE = 0.01, 0.001
# The same for a curve or an interaction. On few rows its price does that job, so the share is less.
_CURVE_PARTIAL, _CURVE_SHARE, _ROWS_FOR_HALF_SHARE = 0.25, 0.005, 4000
# How far chance alone may move those two corrections. That much of each is forgiven.
_HELD_OUT_NOISE, _EFFECT_NOISE = 2.0, 0.3
_WILD_SDS, _MOST_WILD, _MOST_WILD_SHARE, _LIGHT_LEVERAGE = 4.0, 12, 0.06, 0.05


def coefficient_price(n_rows: int) -> float:
    """The deviance that a coefficient must save. On many rows, a fixed price admits trifles."""
    return max(3.0, float(np.log(n_rows)) / 2, n_rows / 1000)


def merit_of(
    rest: Draft, larger: Draft, price: float, clusters: Ints | None, excess: float = 1.0
) -> float:
    """The fall in deviance between nested drafts, less a price that grows with what luck can do.

    The fall counts only as far as it holds with each row left out. The price is multiplied by the
    mean design effect (Rao and Scott, 1981) of unequal variance, or of clusters.
    """
    df = larger.rank - rest.rank
    if not 0 < df <= larger.n - larger.rank:
        return -np.inf
    fall = (
        min(
            float(rest.fall_in_deviance(larger.rss, df)),
            rest.held_out_fall(larger) + _HELD_OUT_NOISE,
        )
        / excess
    )
    scores, units = larger.newest * larger.residuals, larger.n
    if clusters is not None:
        scores = np.array([np.bincount(clusters, each) for each in scores])
        units = scores.shape[1]
    by_chance = df * larger.rss / larger.n * max(units - df - 1, 1) / units
    effect = max(float(np.vdot(scores, scores)) / by_chance - _EFFECT_NOISE, 1.0)
    return fall - effect * price - (effect - 1) * LEAST_BAR


def is_worth_a_term(rest: Draft, larger: Draft) -> bool:
    return rest.rss - larger.rss >= min(_TERM_PARTIAL * rest.rss, _TERM_SHARE * rest.total)


def noticeable_fall(draft: Draft) -> float:
    """The merit that a curve or an interaction must add to a draft, for a reader to notice it."""
    least = _CURVE_SHARE * draft.n / (draft.n + _ROWS_FOR_HALF_SHARE) * draft.total
    return -draft.n * float(np.log1p(-min(least / draft.rss, _CURVE_PARTIAL)))


def rests_on_few_rows(simpler: Draft, richer: Draft, surcharge: float) -> bool:
    """Whether a richer draft's gain goes once a few rows that the simpler misses by far are gone.

    Leaving out one row at a time does not show this, where those rows lie together.
    """
    most = int(np.clip(_MOST_WILD_SHARE * richer.n, 3, _MOST_WILD))
    if richer.n - richer.rank < 3 * most:
        return False
    worst = np.argpartition(np.abs(simpler.residuals), -most)[-most:]
    before, after = (
        each.rss - each.residuals[worst] @ each.residuals[worst] for each in (simpler, richer)
    )
    needed = coefficient_price(richer.n) * max(richer.rank - simpler.rank, 0.5) + surcharge
    # Rows of little leverage leave the others' residuals as they are, so no refit is needed.
    is_light = (1 - simpler.slack[worst]).max() < _LIGHT_LEVERAGE
    if is_light and (before - after) * (richer.n - richer.rank) > 3 * needed * before:
        return False
    rss, misses = simpler.leaving_out(worst)
    wild = worst[np.abs(misses) > _WILD_SDS * np.sqrt(rss / (simpler.n - simpler.rank - most))]
    if not len(wild):
        return False
    ratio = simpler.leaving_out(wild)[0] / richer.leaving_out(wild)[0]
    fall = (richer.n - richer.rank) * np.log(ratio)
    return bool(fall < needed)
