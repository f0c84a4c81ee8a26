"""A pair of coefficients' region, and the curves that it stands for, as shapes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcform.analysis.regions.contour import likelihood_contour
from funcform.analysis.regions.ellipse import Region, find_region
from funcform.data.aliases import Floats
from funcform.data.tables import get_column
from funcform.errors import FuncformError
from funcform.model.findings.finding import Finding
from funcform.model.fit import Fit
from funcform.text import counted, percent, spoken
from funcform.views import palette
from funcform.views.axes import Axis
from funcform.views.density import count_points, finite_range
from funcform.views.measures import Measure
from funcform.views.parameter_space import ParameterSpace, ParameterView
from funcform.views.scene import (
    Area,
    Dots,
    Path,
    Scene,
    Text,
    band_areas,
    keys_of,
    left_out_dots,
)
from funcform.views.slices import Slice

# With more coefficients, room for the simultaneous band would flatten the rest.
_MOST_FRAMED_JOINTLY = 12
# Where the intercept's label may stand, as shares of the axis, best first.
_LABEL_HEIGHTS = (0.96, 0.04, 0.8, 0.2, 0.65, 0.35, 0.5)
_LABEL_WIDTH = 0.35


@dataclass(frozen=True, eq=False)
class ParameterScenes:
    region: Region
    lines: Scene
    space: Scene
    about_overlay: str


def parameter_scenes(
    space: ParameterSpace, view: ParameterView, findings: Sequence[Finding], is_complete: bool
) -> ParameterScenes:
    """An explorer's view: the data with its curves, and the region with any overlay."""
    found, region = space.refitted(view), space.region(view)
    cloud, about_cloud = space.overlay(view)
    lines = lines_scene(found.section, region, left_out=found.left_out)
    shown = region_scene(found.fit, region, cloud, findings, is_complete)
    return ParameterScenes(region, lines, shown, about_cloud)


def region_scene(
    fit: Fit,
    region: Region,
    cloud: pd.DataFrame | None = None,
    findings: Sequence[Finding] | None = None,
    is_complete: bool = True,
) -> Scene:
    """The region with the single intervals, any rival region, and any cloud of estimates.

    Until it `is_complete`, the likelihood's contour has only its place in the legend.
    """
    regions, notes = _regions_to_show(fit, region, findings)
    paths = []
    for (name, each), color in zip(regions.items(), (palette.BLUE, palette.ORANGE), strict=False):
        across, up = each.outline(120).T
        paths.append(Path(across, up, color, key=name))
    across, up = region.intervals[[0, 1, 1, 0, 0], 0], region.intervals[[0, 0, 1, 1, 0], 1]
    paths.append(Path(across, up, palette.MUTED, "dashed", "single intervals"))

    extent, estimates = [each.box(_frame_reach(each)) for each in regions.values()], None
    if not fit.fitted_family.is_gaussian and not fit.is_separated:
        classical, outline = regions.get("classical", region), np.empty((0, 2))
        if is_complete:
            contour = likelihood_contour(fit, classical)
            outline = contour.outline
            if contour.sentence and classical is region:
                notes.append(contour.sentence)
        paths.append(Path(outline[:, 0], outline[:, 1], palette.GREEN, key="likelihood"))
        extent.append(outline)
    if cloud is not None:
        points = np.column_stack([get_column(cloud, term) for term in region.terms])
        points = points[~np.isnan(points).any(axis=1)]
        estimates = count_points(*points.T) if len(points) else None
        extent.append(points)
        if failed := cloud.attrs.get("n_failed"):
            fates = "or singular" if fit.fitted_family.is_gaussian else "singular or separated"
            notes.append(f"{counted(failed, 'resample')} left out: a level was lost, {fates}.")
    x, y = (
        Axis.around(Measure(term), finite_range(values))
        for term, values in zip(region.terms, np.vstack(extent).T, strict=True)
    )
    rho = spoken(region.correlation, decimals=3)
    return Scene(
        x,
        y,
        estimates,
        areas=(Area(paths[0].x, paths[0].y, palette.BLUE, 0.12),),
        paths=tuple(paths),
        dots=(Dots(region.centre[:1], region.centre[1:], palette.INK, 2.0, 1.0),),
        legend=keys_of(*paths),
        title=f"Parameter space: ρ = {rho}",
        notes=tuple(notes),
    )


def _regions_to_show(
    fit: Fit, region: Region, findings: Sequence[Finding] | None
) -> tuple[dict[str, Region], list[str]]:
    """A robust region comes with the classical; a classical one that misleads, with the robust."""
    name, covariance = f"{percent(region.level)} region", region.covariance
    notes = [*fit.notes, *covariance.notes]

    def rival(kind: str | None, cluster: str | None = None) -> Region:
        return find_region(fit, region.terms, region.level, fit.covariance(kind, cluster))

    if fit.spec.is_robust:
        return {name: region}, notes
    if not covariance.is_classical:
        kind = "clustered" if covariance.n_clusters else covariance.errors.kind
        return {f"{name}, {kind}": region, "classical": rival("classical")}, notes
    for finding in fit.find("variance", "clusters", "serial") if findings is None else findings:
        if (cure := finding.cure) and (cure.vcov or cure.cluster):
            label = "clustered" if cure.cluster else f"robust ({cure.vcov})"
            with suppress(FuncformError):
                return {name: region, label: rival(cure.vcov, cure.cluster)}, [*notes, str(finding)]
    return {name: region}, notes


def _frame_reach(region: Region) -> float:
    """Room for a 99% region, so that the ellipse is seen to grow as the level rises."""
    wide = region.covariance.joint_radius(0.99, 2)
    return max(region.radius, min(wide, 1.5 * region.covariance.joint_radius(0.95, 2)))


def lines_scene(
    section: Slice,
    region: Region,
    n: int = 50,
    left_out: tuple[Floats, Floats] = (np.empty(0),) * 2,
) -> Scene:
    """The data with the fit, its two bands, and a curve for each point around the region."""
    fit, grid, covariance = section.fit, section.grid, region.covariance
    curves = section.heights(region.completed(region.outline(n)))
    bends = section.corners
    # One path that breaks between the curves is far quicker to draw than one for each.
    across, up = np.append(grid[bends], np.nan), np.c_[curves[:, bends], np.full(n, np.nan)]
    paths = [Path(np.tile(across, n), up.ravel(), palette.GREY, "thin")]
    paths.append(
        Path(grid, section.heights(region.coef), palette.BLUE, key="fit and pointwise band")
    )
    notes = list(section.notes)
    if has_joint := (covariance.n_clusters or np.inf) > fit.rank:
        paths += [
            Path(grid, edge, palette.MUTED, "dashed", "simultaneous band")
            for edge in section.band(covariance, region.level, simultaneous=True)
        ]
    if fit.rank > 2:
        notes.append(
            "Along each grey curve the other coefficients take their best values given the pair, "
            "so the curves cover less than the simultaneous band."
        )
    lower, upper = section.band(covariance, region.level)
    # Among levels, a band that left the chart would seem to have one side only.
    holds_joint = has_joint and bool(section.x.levels) and fit.rank <= _MOST_FRAMED_JOINTLY
    frame = section.band(covariance, 0.99, simultaneous=holds_joint)
    x = Axis.around(section.x, finite_range(grid, left_out[0]))
    rows = np.array(section.cloud.y_range) if section.cloud else np.empty(0)
    if section.binned:
        rows = section.binned.values[0][np.isfinite(section.binned.values[0])]
    y = Axis.around(section.y, finite_range(rows, frame, left_out[1]))
    dots, texts = [left_out_dots(*left_out)], []
    if section.binned:
        bars, means = section.binned.shapes(y, palette.INK)
        paths.append(bars)
        dots.append(means)
    if section.intercept_at is not None:
        at, height = section.intercept_at, section.axis.place(region.coef[0])
        dots.append(Dots(np.array([at]), np.array([height]), palette.BLUE, 3.0, 1.0))
        paths.append(Path(np.array([at, at]), np.array([y.low, y.high]), palette.INK, "thin"))
        label = f"intercept {spoken(region.coef[0], 3)}"
        passed = [(grid, lower), (grid, upper), *((each.x, each.y) for each in dots)]
        texts.append(_label_beside(at, label, x, y, passed))
    return Scene(
        x,
        y,
        section.cloud,
        areas=tuple(band_areas(grid, lower, upper, palette.BLUE)),
        paths=tuple(paths),
        dots=tuple(dots),
        texts=tuple(texts),
        legend=keys_of(*paths),
        title=f"Curves from the {percent(region.level)} ellipse",
        notes=tuple(notes),
    )


def _label_beside(
    at: float, label: str, x: Axis, y: Axis, drawn: list[tuple[Floats, Floats]]
) -> Text:
    """A label beside an upright line, at a height where it covers none of some points."""
    across, up = (np.concatenate(each) for each in zip(*drawn, strict=True))
    share = float(x.shares(np.array(at)))
    side = 1 if share < 0.7 else -1
    is_under = np.abs(side * (x.shares(across) - share) - _LABEL_WIDTH / 2) < 0.55 * _LABEL_WIDTH
    taken = y.shares(up[is_under & ~np.isnan(up)])
    height = max(_LABEL_HEIGHTS, key=lambda each: np.abs(taken - each).min(initial=0.08))
    return Text(x.at(share + 0.012 * side), y.at(height), label, "left" if side > 0 else "right")
