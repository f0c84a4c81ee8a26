"""Notice when another family would suit the response better."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from funcform.data.aliases import Floats
from funcform.formula.expression import Call, Column, is_call
from funcform.model.estimation import Estimation, estimate
from funcform.model.family import BINOMIAL, NEGBIN, POISSON
from funcform.model.findings.evidence import Evidence
from funcform.model.findings.finding import Cure, Finding
from funcform.model.responses import could_be_count, take_response
from funcform.text import number, percent

# This much more variance makes errors 15% too small.
_MATTERS = 1.3
_CHANCE = 0.01


def find_other_response(evidence: Evidence) -> Iterator[Finding]:
    """`lm` on a column of yes and no, or of small counts."""
    spec, variable = evidence.spec, evidence.spec.formula.response
    if not spec.family.is_gaussian or not isinstance(variable, Column):
        return
    # Most responses give themselves away within a few rows.
    first = evidence.coded.y[:200]
    if len(np.unique(first)) > 2 and (first.min() < 0 or (first != np.rint(first)).any()):
        return
    response = take_response(variable, evidence.coded.column(variable.name).to_frame())
    if response.family.is_gaussian:
        yield from _count_with_exposure(evidence, variable)
        return
    y, fitted = evidence.coded.y, evidence.estimation.means
    slack = 1e-9 * np.ptp(y)
    if response.family == BINOMIAL:
        kind, where = "has only two values", f"outside {number(y.min())} to {number(y.max())}"
        share = np.mean((fitted < y.min() - slack) | (fitted > y.max() + slack))
    else:
        kind, where, share = "is a small count", "below 0", np.mean(fitted < -slack)
    evidence_text = f", and {percent(share, 2)} of the fitted values are {where}" if share else ""
    yield Finding(
        "response",
        f"{variable.name} {kind}{evidence_text}: use glm in place of lm, for a "
        f"{response.family.title} model.",
        math.inf,
        variable.name,
        cure=Cure(f"Fit it as {response.family.title}", family=response.family.name),
    )


def _count_with_exposure(evidence: Evidence, y: Column) -> Iterator[Finding]:
    """`offset(log(t))` makes a rate only where the terms add up to a log."""
    logs = [
        offset
        for offset in evidence.spec.formula.offsets
        if isinstance(offset, Call) and is_call(offset.arguments[0], "log")
    ]
    if logs and could_be_count(y, evidence.coded.column(y.name).to_frame()):
        yield Finding(
            "response",
            f"lm adds {logs[0]} to {y.name} itself, which makes no rate: use glm in place of lm, "
            f"for a {NEGBIN.title} model.",
            math.inf,
            y.name,
            cure=Cure(f"Fit it as {NEGBIN.title}", family=NEGBIN.name),
        )


def find_dispersion(evidence: Evidence) -> Iterator[Finding]:
    """Counts, or counts of yes and no, that vary more than their family allows."""
    coded, family, whole = evidence.coded, evidence.spec.family, evidence.estimation
    # Case weights repeat a row, and do not make it more exact; trials do.
    is_grouped = (sizes := coded.binomial_trials) is not None
    if not (family == POISSON or is_grouped) or evidence.spec.errors.kind != "classical":
        return
    sizes = np.ones(coded.n) if sizes is None else sizes
    if not (ratio := _excess_variance(whole, sizes)):
        return
    if len(wild := evidence.influential_rows):
        others = np.delete(np.arange(coded.n), wild)
        if not _excess_variance(estimate(whole.problem.take(others)), sizes[others]):
            return
    way_out, cure = 'vcov="HC3"', Cure("Use robust errors", vcov="HC3")
    if not is_grouped:
        way_out, cure = 'family="negbin"', Cure("Fit it as negative binomial", family="negbin")
    advice, severity = f"use {way_out}", math.sqrt(ratio)
    # A missing predictor leaves just such variance, and another family would only hide it.
    if lacking := [each for each in evidence.find("clusters") if each.cure and each.cure.formula]:
        advice = f"add {lacking[0].column} and, if that is not enough, {advice}"
        severity = min(severity, lacking[0].severity)
    yield Finding(
        "dispersion",
        f"{coded.response.name} has {number(ratio, 2)} times the variance that a {family.title} "
        f"model assumes, so the errors should be about {number(math.sqrt(ratio), 2)} times as "
        f"large: {advice}.",
        severity,
        coded.formula.response.columns[0],
        cure=cure,
    )


def _excess_variance(fitted: Estimation, sizes: Floats) -> float:
    """Pearson's ratio of the variance to the family's, or 0 unless it is real and matters."""
    family, y, means = fitted.family, fitted.problem.y, fitted.means
    kept = np.ones(len(y), dtype=bool) if fitted.separated is None else ~fitted.separated
    variances, sizes = family.variance(means[kept]), sizes[kept]
    if (df := len(sizes) - fitted.solution.rank) < 1:
        return 0.0
    squares = sizes * np.square(y[kept] - means[kept]) / np.maximum(variances, 1e-300)
    ratio = float(squares.sum() / df)
    # Pearson's statistic varies more than χ² does where counts are small: by their kurtosis.
    kurtosis = 1 - 6 * variances if family == BINOMIAL else 1
    scatter = float(np.mean(2 + kurtosis / np.maximum(sizes * variances, 1e-300)))
    df_matched = 2 * df / max(scatter, 1e-9)
    is_real = special.chdtrc(df_matched, ratio * df_matched) <= _CHANCE
    return ratio if is_real and ratio >= _MATTERS else 0.0
