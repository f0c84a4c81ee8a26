"""Notice when unequal variance makes the classical standard errors misleading."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from funcform.data.aliases import Floats
from funcform.model.covariance import estimate_covariance
from funcform.model.errors_choice import Errors
from funcform.model.findings.evidence import MATTERS, Evidence
from funcform.model.findings.finding import Cure, Finding
from funcform.model.findings.outliers import FAR, Deletion
from funcform.model.solution import Solution

# The false alarms allowed to each test of the residuals' sizes: for a trend along what fixes a
# coefficient, for a rise towards both its ends, and for a trend along the fitted values.
CHANCE_OF_TREND, CHANCE_AT_ENDS, CHANCE_ALONG_FIT = 0.04, 0.025, 0.02
_MOST_TESTED, _ROWS_FOR_HC0 = 5, 200


@dataclass(frozen=True)
class Disagreement:
    """A coefficient whose robust (HC3) standard error is `ratio` times its classical one."""

    place: int
    ratio: float


def find_unequal_variance(evidence: Evidence) -> Iterator[Finding]:
    solution = evidence.solution
    if evidence.errors.kind != "classical" or not evidence.is_least_squares:
        return
    others = evidence.find("response", "clusters", "serial")
    # Another family, or errors for dependent rows, would deal with the variance too.
    if any(not (other.cure and other.cure.formula) for other in others):
        return
    if _is_plainly_equal(solution):
        return
    if not (found := find_disagreement(solution)) or _is_explained(evidence, found):
        return
    kind, place, ratio = "HC3", found.place, found.ratio
    if (solution.leverage == 1).any():
        kind = "HC1"
        robust = estimate_covariance(evidence.coded, solution, Errors(kind)).std_errors[place]
        ratio = robust / np.linalg.norm(solution.root[place]) / np.sqrt(solution.variance)
    if (severity := max(ratio, 1 / ratio)) > MATTERS:
        yield Finding(
            "variance",
            "The variance is unequal, so the classical errors mislead: for "
            f"{evidence.coded.design.names[place]} the robust error is {ratio:.2f} times the "
            f'classical one. Use vcov="{kind}".',
            severity,
            cure=Cure(f"Use {kind} errors", vcov=kind),
        )


def _is_plainly_equal(solution: Solution) -> bool:
    """A first look by HC0, which needs no leverages, and on many rows is close to HC3."""
    if solution.centred.dummies or len(solution.residuals) < _ROWS_FOR_HC0 * solution.rank:
        return False
    return bool(np.abs(np.log(_ratios(solution, 0))).max() < np.log(MATTERS) / 2)


def _ratios(solution: Solution, power: int) -> Floats:
    """Each kept coefficient's robust error over its classical one."""
    root = solution.root[solution.kept]
    robust = np.einsum("ij,ij->i", root @ solution.meat(solution.row_variances(power)), root)
    return np.sqrt(np.maximum(robust, 1e-300) / (np.square(root).sum(axis=1) * solution.variance))


def _is_explained(evidence: Evidence, found: Disagreement) -> bool:
    """Whether it goes with a few rows, a bend or a missing factor."""
    sample = evidence.straightened
    if len(evidence.influential_rows):
        if _are_plainly_wild(evidence) and not _spread_changes(evidence, sample.solution):
            return True
        sample = evidence.sample.straightened(evidence.directions)
    for finding in evidence.find("clusters"):
        sample = sample.plus_factor(evidence.coded.column(str(finding.column)))
    if sample is evidence.sample:
        return False
    left = find_disagreement(sample.solution)
    return not left or abs(np.log(left.ratio)) < abs(np.log(found.ratio)) / 3


def _spread_changes(evidence: Evidence, rest: Solution) -> bool:
    """Whether the residuals of `evidence.straightened` widen along any direction."""
    sizes, rows = _Scores.of(_residual_sizes(rest)), evidence.straightened.rows
    chances = [_chance_of_trend(each[rows], sizes) for each in evidence.directions]
    return (
        bool(find_disagreement(rest)) or min(chances, default=1) * len(chances) < CHANCE_ALONG_FIT
    )


def _are_plainly_wild(evidence: Evidence) -> bool:
    """Whether the influential rows are too far out, or too much alike, for a wider variance."""
    deletion = Deletion.of(evidence.solution, evidence.influential_rows)
    sizes, signs = deletion.sizes[deletion.rows], np.sign(deletion.residuals[deletion.rows])
    are_alike = len(signs) > 2 and abs(signs.mean()) == 1 and sizes.min() > FAR / 2
    return bool(are_alike or sizes.max() > FAR)


def find_disagreement(solution: Solution) -> Disagreement | None:
    """The worst gap between robust and classical errors that matters and is beyond chance."""
    if solution.rss == 0 or solution.rank == 0:
        return None
    root, ratios = solution.root[solution.kept], _ratios(solution, 2)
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
