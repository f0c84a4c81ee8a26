"""The way from the simplest form of a model to the model itself."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from funcform.analysis.choosing.comparison import compare
from funcform.analysis.noted import noted_frame
from funcform.analysis.shapes.choice import with_shape
from funcform.analysis.shapes.ground import Ground
from funcform.formula.parsing import Formula, Term, term_columns
from funcform.model.anova import loss_from_ties
from funcform.model.fit import Fit


def simpler_forms(fit: Fit) -> pd.DataFrame:
    """Take the model apart, each time by the step that loses least for each coefficient saved."""
    fits = [fit]
    while fits[-1].parsed.terms:
        formula = min(_simplifications(fits[-1]), key=lambda each: each[0])[1]
        fits.append(fit.update(formula, rows=fit.used))
    fits.reverse()
    scores = compare(fits, progress=lambda share: None)
    scores.insert(2, "r_squared", [each.r_squared for each in fits])
    columns = ["formula", "n_coef", "r_squared", *(c for c in scores if c.startswith("cv_"))]
    notes = [
        scores.attrs["notes"][-1],
        "The search saw every row, so these errors are a little low.",
    ]
    return noted_frame(scores[columns], notes)


def _simplifications(fit: Fit) -> Iterator[tuple[float, Formula]]:
    """Each step down, with the share of the deviance that it adds for each coefficient saved."""
    groups: dict[frozenset[str], list[Term]] = {}
    for term in fit.parsed.terms:
        groups.setdefault(frozenset(term_columns(term)), []).append(term)
    ground = Ground(fit)
    for columns, terms in groups.items():
        if any(columns < other for other in groups):
            continue
        places = np.concatenate([each.span for each in fit.design.terms if each.variables in terms])
        name, *others = columns
        if not others and name in fit.ranges and len(places) > 1:
            _, simple = ground.choose(name, caution=np.inf)
            if simple.shape.variables:
                formula = with_shape(fit, name, simple.shape)
                loss = fit.update(formula, fit.used).deviance / (fit.deviance or 1.0) - 1
                yield loss / (len(places) - 1), formula
                continue
        loss = loss_from_ties(fit, places)[0] / (fit.deviance or 1.0)
        yield (
            loss / len(places),
            fit.parsed.with_terms(t for t in fit.parsed.terms if t not in terms),
        )
