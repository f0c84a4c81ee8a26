"""Notice when rows are alike within the values of a column that the model leaves out.

With many values the column is a grouping, which the errors should allow for. With a few, it is a
missing predictor.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from funcform.data.aliases import Floats
from funcform.data.names import is_named_as_label
from funcform.formula.expression import Column, Expression, call
from funcform.model.covariance import clustered
from funcform.model.cross_products import find_basis
from funcform.model.errors_choice import Errors
from funcform.model.findings.evidence import Evidence
from funcform.model.findings.finding import Cure, Finding
from funcform.model.findings.groupings import (
    FEW_LEVELS,
    Grouping,
    Likeness,
    clipped,
    other_groupings,
)
from funcform.model.findings.rivals import has_another_cause
from funcform.model.findings.subjects import find_likeness_in_subjects
from funcform.model.findings.understated import understatement
from funcform.text import counted, percent, quoted

# With fewer groups than this there is nothing to estimate clustered errors from.
_FEWEST_GROUPS = 6
_CHANCE = 0.01
_LEAST_SHARE, _LEAST_DESIGN_EFFECT = 0.1, 1.3
_MOST_TRIED = 3


def find_clusters(evidence: Evidence) -> Iterator[Finding]:
    found = list(_outside_the_model(evidence))
    yield from found
    if not any(each.cure and each.cure.cluster for each in found):
        yield from find_likeness_in_subjects(evidence)


def _outside_the_model(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.has_residuals or not (groupings := list(other_groupings(evidence))):
        return
    sample, chance = evidence.sample, _CHANCE / len(groupings)
    residuals = clipped(sample.weighted_residuals)
    if not (groupings := _ranked(groupings, residuals, chance)):
        return
    # What a bend or a few rows explain is not the groups' doing.
    if (mended := evidence.straightened) is not sample:
        kept = np.isin(sample.rows, mended.rows)
        groupings = [replace(grouping, codes=grouping.codes[kept]) for grouping in groupings]
        residuals = clipped(mended.solution.weighted_residuals)
    within = None
    if own := evidence.errors.cluster:
        within = Grouping.of(own, evidence.coded.column(own).array.take(mended.rows))
    groupings = _ranked(groupings, residuals, chance, within)
    groupings = [each for each in groupings if not has_another_cause(evidence, each, residuals)]
    few = [each for each in groupings if _is_predictor(evidence, each)]
    many = [each for each in groupings if each not in few and evidence.errors.kind != "HAC"]

    rest = few[0].less_means(residuals) if few else residuals
    for grouping in _ranked(many, rest, chance, within)[:_MOST_TRIED]:
        if found := _grouping_finding(evidence, grouping.column):
            yield found
            within = grouping
            break
    for grouping in _ranked(few, residuals, chance, within)[:_MOST_TRIED]:
        if found := _predictor_finding(evidence, grouping.column):
            yield found
            break


def _ranked(
    groupings: list[Grouping], residuals: Floats, chance: float, within: Grouping | None = None
) -> list[Grouping]:
    """Those that are alike beyond chance, and beyond the likeness `within` others; best first."""
    gains = {
        grouping: likeness.gain * _preference(grouping)
        for grouping in groupings
        if (likeness := Likeness.of(grouping, residuals))
        and likeness.between > likeness.within
        and likeness.chance(_design_effect(grouping, within, residuals)) < chance
    }
    return sorted(gains, key=lambda grouping: -gains[grouping])


def _preference(grouping: Grouping) -> float:
    """A number that describes each group, such as its size, should yield to the groups' names."""
    return 0.95 if grouping.numbers is not None and not is_named_as_label(grouping.column) else 1.0


def _design_effect(grouping: Grouping, within: Grouping | None, residuals: Floats) -> float:
    """How much likeness within other groups inflates this one's F (Rao and Scott, 1981)."""
    if within is None:
        return 1.0
    cells = np.unique(grouping.codes * (within.count + 1) + within.codes, return_counts=True)[1]
    if len(cells) <= np.count_nonzero(grouping.sizes) + 1:
        return np.inf
    likeness = Likeness.of(within, grouping.less_means(residuals))
    share = max(likeness.share, 0.0) if likeness else 0.0
    # Removing this grouping's means took part of the other's variance with it.
    share = min(share * len(cells) / max(len(cells) - grouping.count, 1), 1.0)
    return 1 + (cells @ cells / len(residuals) - 1) * share


def _is_predictor(evidence: Evidence, grouping: Grouping) -> bool:
    """Whether a column has few levels, and would not take the place of a term that varies by it."""
    if not _FEWEST_GROUPS <= grouping.count <= FEW_LEVELS:
        return grouping.count < _FEWEST_GROUPS
    rows, coded = evidence.straightened.rows, evidence.coded
    leaders = np.zeros(grouping.count + 1, dtype=np.intp)
    leaders[grouping.codes] = rows
    columns = (coded.values[variable] for variable in coded.formula.variables)
    numbers = (np.atleast_2d(getattr(column, "codes", column))[0] for column in columns)
    return not any((each[rows] == each[leaders[grouping.codes]]).all() for each in numbers)


def _grouping_finding(evidence: Evidence, name: str) -> Finding | None:
    coded, solution = evidence.coded, evidence.solution
    grouping = Grouping.of(name, coded.column(name).array)
    likeness = Likeness.of(grouping, clipped(solution.weighted_residuals))
    if not likeness or 1 + (likeness.size - 1) * likeness.share < _LEAST_DESIGN_EFFECT:
        return None
    is_number = grouping.numbers is not None and not is_named_as_label(name)
    if is_number and grouping.count > coded.n / 1.7:
        return None
    missing, codes = grouping.codes == 0, grouping.codes - 1
    if (n_missing := int(np.count_nonzero(missing))) > coded.n / 5:
        return None
    codes[missing] = grouping.count + np.arange(n_missing)
    better = clustered(coded, solution, Errors("HC1", name), codes, grouping.count + n_missing)
    if not (size := understatement(evidence, better)):
        return None
    first = f"fill in its {counted(n_missing, 'missing value')} and " if n_missing else ""
    return Finding(
        "clusters",
        f"Rows are alike within {name}, whose {grouping.count:,} groups hold "
        f"{percent(likeness.share, 2 + (likeness.share > 0.99))} of the residual variance, so the "
        f"errors are too small: allowing for that, {size[1]}; {first}use cluster={quoted(name)}.",
        size[0],
        name,
        cure=None if n_missing else Cure(f"Cluster by {name}", cluster=name),
    )


def _predictor_finding(evidence: Evidence, name: str) -> Finding | None:
    coded, solution = evidence.coded, evidence.solution
    grouping = Grouping.of(name, coded.column(name).array)
    is_few = grouping.count <= min(2 * FEW_LEVELS, solution.df_residual / 3)
    if not is_few or np.count_nonzero(grouping.codes) < 0.8 * coded.n:
        return None
    solution = solution.for_sandwich
    weights = np.ones(coded.n) if solution.weights is None else solution.weights
    sizes, scores = grouping.sums(weights), grouping.sums(weights * solution.residuals)
    products = solution.centred.sums_by(grouping.codes, grouping.count + 1, weights)[:, 1:]
    along = solution.centred_root.T @ products
    basis = find_basis(np.diag(sizes) - along.T @ along, sizes)
    share = min(float(basis.explained(scores) / (weights @ np.square(solution.residuals))), 1.0)
    if share < _LEAST_SHARE:
        return None
    term: Expression = Column(name)
    if grouping.numbers is not None and grouping.count > 2:
        term = call("factor", term)
    return Finding(
        "clusters",
        f"The model lacks {name}, which explains {percent(share, 3 if share > 0.99 else 2)} of the "
        f"residual variance; add it with fit.update({quoted(f'. ~ . + {term}')}).",
        1 / np.sqrt(max(1 - share, 1e-4)),
        name,
        cure=Cure(f"Add {name}", formula=coded.formula.plus((term,))),
    )
