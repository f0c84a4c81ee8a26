"""What a relationship gains to allow for dependent or wild rows: wider bands, and a robust line."""

from dataclasses import replace

import numpy as np

from funcform.analysis.smoothing.clustered import band_widening
from funcform.analysis.smoothing.curves import Curve
from funcform.data.aliases import Bools, Floats
from funcform.errors import FuncformError
from funcform.formula.matrix import Matrix, ones
from funcform.model.covariance import cluster_codes, few_clusters_notes
from funcform.model.family import GAUSSIAN, Family
from funcform.model.problem import Problem
from funcform.model.robust import estimate_robustly
from funcform.views.relationship import Relationship
from funcform.views.view import View
from funcform.views.workspace import Workspace


def with_allowances(found: Relationship, space: Workspace, view: View) -> Relationship:
    if view.errors.cluster is not None:
        found = _with_clustered_bands(found, space, view)
    elif view.errors.kind != "classical":
        note = f"The model has {view.errors.kind} errors, which the bands do not allow for."
        found = replace(found, notes=(*found.notes, note))
    if view.robust and found.line is not None and space.response(view).family.is_gaussian:
        found = _with_robust_line(found, space, view)
    return found


def _placed(space: Workspace, view: View) -> tuple[Floats, Floats, Bools]:
    x, y = space.points(view)
    return x, y, space.base_fit(view).used & np.isfinite(y)


def _with_clustered_bands(found: Relationship, space: Workspace, view: View) -> Relationship:
    (x, y, shown), fit, name = _placed(space, view), space.base_fit(view), str(view.errors.cluster)
    clusters, family = np.zeros(len(x), dtype=np.intp), space.response(view).family
    clusters[fit.used], count = cluster_codes(fit.coded, name)
    codes = space.shown_levels(view).codes if view.by or found.x.levels else np.zeros(len(x))
    x, groups, n_bare = np.zeros(len(x)) if found.x.levels else x, list(found.groups), 0
    for code, group in enumerate(groups):
        if len(at := group.curve.x):
            rows = np.flatnonzero(shown & (codes == code))
            weights = None if space.weights is None else space.weights[rows]
            at = np.zeros(len(at)) if found.x.levels else at
            ratios = band_widening(
                x[rows], y[rows], weights, clusters[rows], at, found.span, family.is_gaussian
            )
            n_bare += bool(np.isnan(ratios).all())
            link = family if view.scale == "original" else GAUSSIAN
            groups[code] = replace(group, curve=_widened(group.curve, ratios, link))
    notes = [f"The bands allow for the {count:,} clusters of {name}.", *few_clusters_notes(count)]
    if n_bare:
        notes.append("A smooth through fewer than 3 clusters has no band.")
    return replace(found, groups=tuple(groups), notes=(*found.notes, *notes))


def _widened(curve: Curve, ratios: Floats, family: Family) -> Curve:
    """On the link's scale, so that the band stays within the response's range."""
    with np.errstate(divide="ignore", invalid="ignore"):
        middle, *edges = map(family.link, (curve.fit, curve.lower, curve.upper))
        lower, upper = (family.inverse(middle + ratios * (edge - middle)) for edge in edges)
    return replace(curve, lower=lower, upper=upper)


def _with_robust_line(found: Relationship, space: Workspace, view: View) -> Relationship:
    x, y, shown = _placed(space, view)
    x, weights = x[shown], None if space.weights is None else space.weights[shown]
    problem = Problem(Matrix(len(x), 2, {0: ones(len(x)), 1: x}), y[shown], weights, None, GAUSSIAN)
    try:
        intercept, slope = estimate_robustly(problem).solution.coef
    except FuncformError as error:
        return replace(found, notes=(*found.notes, f"No robust fit: {error}"))
    ends = np.array(found.x_range)
    return replace(found, robust_line=(ends, intercept + slope * ends))
