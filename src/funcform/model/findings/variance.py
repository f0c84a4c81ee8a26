"""Notice when unequal variance makes the classical standard errors misleading."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from funcform.data.aliases import Floats
from funcform.model.findings.evidence import Evidence
from funcform.model.findings.finding import Cure, Finding
from funcform.model.solution import Solution

# Errors this many times too small take a 95% region's coverage down to about 89%.
MATTERS = 1.15
# The false alarms allowed to each test of the residuals' sizes: for a trend along what fixes a
# coefficient, for a rise towards both its ends, and for a trend along the fitted values.
CHANCE_OF_TREND, CHANCE_AT_ENDS, CHANCE_ALONG_FIT = 0.04, 0.025, 0.02
_MOST_TESTED = 5


@dataclass(frozen=True)
class Disagreement:
    """A coefficient whose robust (HC3) standard error is `ratio` times its classical one."""

    place: int
    ratio: float


def find_unequal_variance(evidence: Evidence) -> Iterator[Finding]:
    is_classical = evidence.spec.errors.kind == "classical"
    if (
        is_classical
        and evidence.is_least_squares
        and (found := find_disagreement(evidence.solution))
    ):
        yield Finding(
            "variance",
            "The variance is unequal, so the classical errors mislead: for "
            f"{evidence.coded.design.names[found.place]} the robust error is {found.ratio:.2f} "
            'times the classical one. Use vcov="HC3".',
            max(found.ratio, 1 / found.ratio),
            cure=Cure("Use HC3 errors", vcov="HC3"),
        )


def find_disagreement(solution: Solution) -> Disagreement | None:
    """The worst gap between robust and classical errors that matters and is beyond chance."""
    if solution.rss == 0 or solution.rank == 0:
        return None
    root = solution.root[solution.kept]
    robust = np.einsum("ij,ij->i", root @ solution.meat(solution.row_variances(2)), root)
    ratios = np.sqrt(np.maximum(robust, 1e-300) / (np.square(root).sum(axis=1) * solution.variance))
    gaps = np.abs(np.log(ratios))
    suspects = [i for i in np.argsort(-gaps)[:_MOST_TESTED] if gaps[i] > np.log(MATTERS)]
    if not suspects:
        return None
    sizes, n_slopes = _Scores.of(_residual_sizes(solution)), max(solution.rank - 1, 1)
    for index in suspects:
        influences = solution.column_along(root[index])
        if (
            _chance_of_trend(influences, sizes) < CHANCE_OF_TREND / n_slopes
            or _chance_of_rise(np.abs(influences), sizes) < CHANCE_AT_ENDS / n_slopes
        ):
            return Disagreement(int(solution.kept[index]), float(ratios[index]))
    # With one slope, the fitted values are the direction that was just tested.
    if n_slopes > 1:
        fitted = solution.centred.times(solution.coef)
        if _chance_of_trend(fitted, sizes) < CHANCE_ALONG_FIT:
            return Disagreement(int(solution.kept[suspects[0]]), float(ratios[suspects[0]]))
    return None


def _residual_sizes(solution: Solution) -> Floats:
    """Glejser's absolute residuals, with Im's correction for skewed errors.

    Squares would hand the test to the few largest residuals, and miss much in small samples.
    """
    sizes, signs = np.sqrt(solution.row_variances(1)), np.sign(solution.residuals)
    signs *= -signs.mean()
    signs += 1
    sizes *= signs
    return sizes


@dataclass(frozen=True)
class _Scores:
    """Values moved to mean 0 and variance 1, or all 0 if they differ by rounding alone."""

    values: Floats
    skewness: float

    @staticmethod
    def of(values: Floats) -> "_Scores":
        mean = values.mean()
        scores = values - mean
        spread = np.sqrt(scores @ scores / len(scores))
        scores *= 1 / spread if spread > 1e-9 * abs(mean) else 0.0
        return _Scores(scores, float(np.einsum("i,i,i", scores, scores, scores)) / len(scores))


def _chance_of_trend(direction: Floats, sizes: _Scores) -> float:
    rising = _chance_of_rise(direction, sizes)
    return 2 * min(rising, 1 - rising)


def _chance_of_rise(direction: Floats, sizes: _Scores) -> float:
    """How often shuffled sizes would rise along `direction` as steeply as these do.

    Under shuffling the correlation's variance and skewness are known, and a gamma distribution
    with those supplies the tail.
    """
    along, n = _Scores.of(direction), len(direction)
    z = along.values @ sizes.values * np.sqrt(n - 1) / n
    skewness = along.skewness * sizes.skewness / np.sqrt(n)
    shape = 4 / max(skewness**2, 1e-6)
    if skewness > 0:
        return float(special.gammaincc(shape, max(shape + z * np.sqrt(shape), 0)))
    return float(special.gammainc(shape, max(shape - z * np.sqrt(shape), 0)))
