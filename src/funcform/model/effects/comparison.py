"""Every effect is the difference between the predictions for two rows that differ in one column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from funcform.data.aliases import Bools, Floats
from funcform.formula.matrix import Matrix
from funcform.model.covariance import Covariance
from funcform.model.inference import t_quantile
from funcform.model.link_scale import ChanceScale, LinkScale
from funcform.model.prediction import Predictor

_LOG_OF_NO_COUNT = -15.0
_AROUND = np.linspace(0, 2 * np.pi, 128, endpoint=False)[:, None]


@dataclass(frozen=True, eq=False)
class Comparison:
    term: str
    column: str
    context: Mapping[str, Any]
    """The values of the columns that it interacts with."""
    start: Any
    end: Any
    kind: Literal["step", "values", "level", "stretch", "jump", "spike", "flat"]
    subject: str
    """What changes, as a sentence names it."""
    baseline: str = ""
    """For a level, the one that it is compared with."""
    scope: str = ""
    """Where it holds, if not everywhere: "up to x 40"."""
    part: Bools | None = None
    """The coefficients that count, where a cycle and a trend are told apart."""


@dataclass(frozen=True, eq=False)
class Measured:
    comparison: Comparison
    change: tuple[float, float, float]
    """The estimate and its bounds, in the response's units. NaN if the data cannot tell."""
    difference: tuple[float, float, float]
    """The same on the model's scale."""
    height: float
    """The prediction that it starts from, on the model's scale."""


def measure(
    comparisons: Sequence[Comparison],
    held: Mapping[str, Any],
    predictor: Predictor,
    covariance: Covariance,
    level: float,
) -> list[Measured]:
    if not comparisons:
        return []
    scale, reach = predictor.scale, t_quantile(level, covariance.df)
    rows = [{**held, **c.context, c.column: end} for c in comparisons for end in (c.start, c.end)]
    frame = pd.DataFrame(rows)
    new = predictor.coded.code(frame, strict=False)
    offsets = np.broadcast_to(predictor.coded.offset_in(frame), len(rows))
    block = new.matrix.dense().T
    starts, contrasts = block[::2], block[1::2] - block[::2]
    for contrast, comparison in zip(contrasts, comparisons, strict=True):
        if comparison.part is not None:
            contrast[~comparison.part] = 0.0
    # A difference can be determined though neither of its rows is.
    unknown = new.missing | (predictor.undetermined(new.matrix) & (not scale.is_uniform))
    unknown = unknown[::2] | unknown[1::2] | predictor.undetermined(Matrix.of_rows(contrasts))
    difference = np.where(unknown, np.nan, contrasts @ predictor.estimates + np.diff(offsets)[::2])
    margin = reach * covariance.errors_of(contrasts)
    if isinstance(scale, LinkScale):
        # Under separation a slope is only where the search stopped.
        difference[np.isnan(margin) & np.array([c.kind == "step" for c in comparisons])] = np.nan
    heights = starts @ predictor.estimates + offsets[::2]
    if isinstance(scale, LinkScale) and not isinstance(scale, ChanceScale):
        # So is the ratio to a mean count of 0.
        from_zero = np.isnan(margin) & (heights < _LOG_OF_NO_COUNT)
        ends = (heights + difference)[from_zero]
        difference[from_zero] = np.where(ends > _LOG_OF_NO_COUNT, np.inf, np.nan)
    # The bounds are the extremes over the ellipse of the start and the difference, whose radius is
    # that of one interval. So they take in 0 exactly when the difference's own interval does.
    moves = 0.0 if scale.is_uniform else reach * _start_moves(starts, contrasts, covariance)
    around = scale.change(heights + moves, difference + margin * np.cos(_AROUND))
    changes = np.c_[scale.change(heights, difference), around.min(axis=0), around.max(axis=0)]
    differences = np.c_[difference, difference - margin, difference + margin]
    found = zip(comparisons, changes.tolist(), differences.tolist(), heights.tolist(), strict=True)
    return [Measured(c, tuple(change), tuple(gap), height) for c, change, gap, height in found]


def _start_moves(starts: Floats, contrasts: Floats, covariance: Covariance) -> Floats:
    """How far each start is from its estimate, at each angle around a unit ellipse."""
    start, contrast = starts @ covariance.root, contrasts @ covariance.root
    lengths = np.linalg.norm(contrast, axis=1)
    shared = (start * contrast).sum(axis=1) / np.where(lengths > 0, lengths, 1.0)
    own = np.sqrt(np.maximum(covariance.errors_of(starts) ** 2 - shared**2, 0))
    return shared * np.cos(_AROUND) + own * np.sin(_AROUND)
