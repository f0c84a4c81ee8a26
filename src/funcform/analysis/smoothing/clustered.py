"""How much wider a smooth's band must be when the rows of a cluster are alike."""

import numpy as np
from scipy import sparse, special

from funcform.data.aliases import Floats, Ints
from funcform.data.tables import spread_rows
from funcform.model.cross_products import inverse_roots

_BINS, _FEWEST_NEIGHBOURS = 60, 4


def band_widening(
    x: Floats,
    y: Floats,
    weights: Floats | None,
    clusters: Ints,
    at: Floats,
    span: float,
    equal_variance: bool = True,
) -> Floats:
    """The ratio of the clustered 95% band's width to the usual one's, at some values of x.

    Both are those of a local quadratic through bins of x: the ratio hardly depends on the smoother.
    It is NaN with too few clusters to tell.
    """
    weights = np.ones(len(x)) if weights is None else weights
    ordered = np.sort(x[spread_rows(len(x))])
    edges = np.unique(ordered[np.arange(_BINS) * len(ordered) // _BINS])
    bins = np.maximum(edges.searchsorted(x, "right") - 1, 0)
    totals = np.bincount(bins, weights).astype(float)
    centres = np.bincount(bins, weights * x) / totals
    shares = _shares(centres, totals, np.append(centres, at), span)
    own, shares = shares[: len(centres)], shares[len(centres) :]
    scores = weights * (y - np.interp(x, centres, own @ np.bincount(bins, weights * y)))

    sums = sparse.csr_array((scores, (clusters, bins)))
    present = sparse.csr_array((weights, (clusters, bins)))
    count = np.count_nonzero(np.diff(sums.indptr))
    if count < 3:
        return np.full(len(at), np.nan)
    clustered = np.vecdot(shares @ (sums.T @ sums).toarray(), shares)
    # A fit absorbs part of each cluster's error: all the more where few clusters carry it.
    loads = np.vecdot(shares @ (present.T @ present).toarray(), shares)
    df = np.clip(1 / loads, 2, count) - 1
    clustered *= (df + 1) / df
    spreads = np.bincount(bins, np.square(scores))
    if equal_variance:
        spreads = totals * (np.square(scores) / weights).mean()
    usual = np.square(shares) @ spreads
    ratios = np.sqrt(np.divide(clustered, usual, out=np.ones(len(at)), where=usual > 0))
    return ratios * special.stdtrit(df, 0.975) / special.stdtrit(len(x) - 1, 0.975)


def _shares(centres: Floats, totals: Floats, at: Floats, span: float) -> Floats:
    """What a unit of weight in each bin adds to a local quadratic's height at each place."""
    offsets = centres - at[:, None]
    order = np.argsort(np.abs(offsets), axis=1)
    reached = np.cumsum(totals[order], axis=1) < min(span, 1) * totals.sum()
    last = np.clip(reached.sum(axis=1), _FEWEST_NEIGHBOURS, None).clip(max=len(centres) - 1)
    radii = np.abs(offsets)[np.arange(len(at)), order[np.arange(len(at)), last]] * 1.05
    offsets /= np.where(radii > 0, radii, 1.0)[:, None]
    kernel = np.maximum(1 - np.abs(offsets) ** 3, 0) ** 3
    powers = offsets[:, None] ** np.arange(min(len(centres), 3))[:, None]
    grams = (powers * (kernel * totals)[:, None]) @ powers.mT
    roots = inverse_roots(grams / totals.sum(), 1e-12)
    return ((roots @ roots.mT)[:, :1] @ powers)[:, 0] * kernel / totals.sum()
