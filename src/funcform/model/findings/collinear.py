"""Notice when predictors move together so closely that their effects are hard to tell apart."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csgraph

from funcform.data.aliases import Bools, Floats, Ints
from funcform.formula.parsing import term_columns
from funcform.model.cross_products import find_basis
from funcform.model.findings.evidence import Evidence
from funcform.model.findings.finding import Cure, Finding
from funcform.text import listing, number, quoted

# Variance inflation counts from the first of these if it leaves the coefficient in doubt, and from
# the second in any case.
_INFLATED, _GROSSLY_INFLATED, _CLEAR_T = 10.0, 100.0, 3.0
_TRADE_OFF = 0.3
_MOST_FINDINGS, _MOST_MULTIPLIED = 3, 60


def find_collinear_terms(evidence: Evidence) -> Iterator[Finding]:
    solution, names = evidence.solution, evidence.coded.design.names
    if not evidence.has_residuals or len(evidence.coded.formula.predictors) < 2:
        return
    groups = _main_effects(evidence)
    inflations, trade_offs = _inflations(evidence, groups)
    if inflations.max(initial=0.0) < _INFLATED:
        return
    if products := _products(evidence, groups):
        groups = {name: places for name, places in groups.items() if name not in products}
        inflations, trade_offs = _inflations(evidence, groups)
    labels, places = list(groups), list(groups.values())
    errors = np.linalg.norm(solution.root, axis=1) * np.sqrt(solution.variance)
    is_unclear = np.abs(solution.coef) < _CLEAR_T * errors
    counts = inflations >= [
        _INFLATED if is_unclear[at].all() else _GROSSLY_INFLATED for at in places
    ]
    for members in _tangles(inflations, trade_offs, counts)[:_MOST_FINDINGS]:
        worst = members[np.argmax(inflations[members] * counts[members])]
        partner = members[np.argmax(trade_offs[worst, members])]
        pair = names[places[worst][0]], names[places[partner][0]]
        yield Finding(
            "collinear",
            f"{listing((labels[at] for at in members), 6)} move together so closely that the data "
            f"can hardly tell their effects apart, which makes the error of {labels[worst]} "
            f"{number(np.sqrt(inflations[worst]), 2 + (inflations[worst] > 9900))} times as large; "
            f"their ellipse shows it: plot_ellipse(fit, [{quoted(pair[0])}, {quoted(pair[1])}]).",
            1.0,
            labels[worst] if labels[worst] in evidence.coded.formula.predictors else None,
            cure=Cure("Show their ellipse", terms=pair),
        )


def _main_effects(evidence: Evidence) -> dict[str, Ints]:
    """Each predictor's own coefficients. A term of several columns counts if none has its own."""
    design, found = evidence.coded.design, dict[tuple[str, ...], list[int]]()
    is_redundant = evidence.solution.is_redundant.tolist()
    for term in design.terms:
        if len(term.variables) == 1:
            places = [at for at in term.places.tolist() if at >= 0 and not is_redundant[at]]
            found.setdefault(term_columns(term.variables), []).extend(places)
    return {
        columns[0] if len(columns) == 1 else design.names[places[0]]: np.array(places)
        for columns, places in found.items()
        if places and (len(columns) == 1 or not any((name,) in found for name in columns))
    }


def _inflations(evidence: Evidence, groups: dict[str, Ints]) -> tuple[Floats, Floats]:
    """Each group's variance inflation, and the strongest correlation of each pair's estimates.

    For a group of several coefficients it is Fox and Monette's (1992), per coefficient.
    """
    if len(groups) < 2:
        return np.ones(len(groups)), np.zeros((len(groups),) * 2)
    design, triangle = evidence.coded.design, evidence.solution.triangle
    places, sizes = np.concatenate(list(groups.values())), [len(at) for at in groups.values()]
    starts = np.cumsum([0, *sizes[:-1]])
    # Past its first row, the triangle holds the columns as measured from their means.
    columns = triangle[int(design.intercept) :, places]
    if not design.intercept and (constant := _constant(evidence)) is not None:
        columns = columns - np.outer(constant, constant @ columns)
    gram = columns.T @ columns
    gram += np.diag(gram.diagonal()) * 1e-9
    basis, inverse = find_basis(gram), np.zeros_like(gram)
    inverse[np.ix_(basis.kept, basis.kept)] = basis.inverse.T @ basis.inverse
    inflations = (gram.diagonal() * inverse.diagonal())[starts]
    for index, (start, size) in enumerate(zip(starts, sizes, strict=True)):
        if size > 1:
            own = slice(start, start + size)
            logs = np.linalg.slogdet(gram[own, own])[1] + np.linalg.slogdet(inverse[own, own])[1]
            inflations[index] = np.exp(logs / size)
    errors = np.sqrt(np.where(inverse.diagonal() > 0, inverse.diagonal(), np.inf))
    trade_offs = np.abs(inverse) / np.outer(errors, errors)
    trade_offs = np.maximum.reduceat(np.maximum.reduceat(trade_offs, starts), starts, axis=1)
    np.fill_diagonal(trade_offs, 0.0)
    return inflations, trade_offs


def _constant(evidence: Evidence) -> Floats | None:
    """The constant's direction in a model with no intercept, if a factor's levels span it."""
    design = evidence.coded.design
    terms = (design.main_term(variable) for variable in design.levels)
    whole = next((term for term in terms if term and term.places.min() >= 0), None)
    if whole is None:
        return None
    constant = evidence.solution.triangle[:, whole.span].sum(axis=1)
    return constant / np.linalg.norm(constant)


def _products(evidence: Evidence, groups: dict[str, Ints]) -> set[str]:
    """The columns that were made as a power or product of others, such as age2."""
    plain, rows, found = evidence.coded.matrix.plain, evidence.sample.rows, set[str]()
    names = [name for name, at in groups.items() if at[0] in plain][:_MOST_MULTIPLIED]
    if len(names) < 2:
        return found
    columns = np.array([plain[groups[name][0]][rows[:: len(rows) // 200 + 1]] for name in names])
    columns /= np.maximum(np.linalg.norm(columns, axis=1, keepdims=True), 1e-300)
    squares = np.maximum(np.square(columns) @ np.square(columns).T, 1e-300)
    for at, column in enumerate(columns):
        # What is left of it after each product of two, and after each other column alone.
        left = 1 - ((columns * column) @ columns.T) ** 2 / squares
        alone = 1 - (columns @ column) ** 2
        is_product = left < np.minimum(1e-4 * np.minimum.outer(alone, alone), 1e-5)
        is_product[at] = is_product[:, at] = False
        if is_product.any():
            found.add(names[at])
    return found


def _tangles(inflations: Floats, trade_offs: Floats, counts: Bools) -> list[Ints]:
    """The sets of inflated groups that trade off against one another, worst first."""
    if not counts.any():
        return []
    is_inflated = inflations >= _INFLATED / 2
    linked = (trade_offs > _TRADE_OFF) & np.outer(is_inflated, is_inflated)
    linked[counts, trade_offs[counts].argmax(axis=1)] = True
    sets = csgraph.connected_components(linked, directed=False)[1]
    order = np.argsort(-inflations)
    return [order[sets[order] == each] for each in dict.fromkeys(sets[order[counts[order]]])]
