"""Choose the few other predictors that a raw view should allow for."""

import numpy as np
import pandas as pd

from funcform.analysis.checking.verdicts import DEFAULT_THRESHOLDS
from funcform.analysis.choosing.selection import Selection
from funcform.analysis.columns.duplicates import near_duplicates
from funcform.analysis.columns.profile import unusable_reason
from funcform.analysis.columns.restating import restates
from funcform.analysis.shapes.draft import Draft
from funcform.analysis.shapes.ground import Ground
from funcform.formula.parsing import Term, term_columns
from funcform.model.fit import Fit

MOST_TERMS = 5
MOST_MISSING = 0.1
LEAST_PARTIAL = 0.02
_ROWS = 10_000


def plausible_terms(base: Fit, x: str | None, by: str | None) -> tuple[Term, ...]:
    """The other columns that improve a raw view's fit or confound it, in the table's order.

    >>> from funcform import datasets, lm
    >>> base = lm("log(price) ~ log(carat) + color", datasets.diamonds(clean=True))
    >>> [str(variable) for (variable,) in plausible_terms(base, "carat", "color")]
    ['cut', 'clarity']
    """
    ground, shown = Ground(base, _ROWS), [name for name in (x, by) if name is not None]
    search = Selection(ground, _candidates(ground, shown), with_powers=False, most=MOST_TERMS)
    search.add_columns(lambda share: None)
    sketch, draft, chosen = search.sketch, ground.draft, dict[str, list[Term]]()
    for name in sketch.columns:
        source = sketch.menus[name].source
        blocks = source.blocks(sketch.shapes[name].variables)
        rest = draft if source.present is None else ground.settled(draft.on_rows(source.present))
        larger = ground.settled(rest.plus(blocks))
        # A term that fixes or removes a shown level, or leaves no error, would spoil the view.
        is_sound = larger.n > larger.rank == draft.rank + sum(map(len, blocks.values()))
        if (
            is_sound
            and _matters(ground, rest, larger, shown)
            and not unusable_reason(base.column(name))
        ):
            draft, chosen[name] = larger, list(blocks)
    return tuple(term for name in base.spec.table.columns for term in chosen.get(name, ()))


def _candidates(ground: Ground, shown: list[str]) -> list[str]:
    """The usable columns that repeat neither the response, a shown column nor an earlier one."""
    fit = ground.fit
    table, y = fit.spec.table.take(ground.taken(np.flatnonzero(fit.used))), ground.taken(fit.y)
    taken = {*fit.parsed.columns, fit.spec.weights_column}
    names = [
        name
        for name, column in table.loc[:, ~table.columns.duplicated(keep=False)].items()
        if name not in taken
        and pd.isna(column.array).mean() <= MOST_MISSING
        and not unusable_reason(column)
        and not restates(y, column)
    ]
    repeats = {name for group in near_duplicates(table, shown + names) for name in group[1:]}
    return [name for name in names if name not in repeats]


def _matters(ground: Ground, rest: Draft, larger: Draft, shown: list[str]) -> bool:
    """Whether a term explains enough, or visibly moves a slope or a gap that is on show."""
    base, left = ground.fit, ground.deviance(rest)
    least = DEFAULT_THRESHOLDS.matters**2 * base.null_deviance * rest.n / base.n
    if left - ground.deviance(larger) >= max(LEAST_PARTIAL * left, least):
        return True
    for name in shown:
        own = [term for term in rest.blocks if term_columns(term) == (name,)]
        shift = larger.part_of(own) - rest.part_of(own)
        size = np.ptp(shift) if base.design.factor_of(name) else shift.std()
        if size > DEFAULT_THRESHOLDS.parallel * base.scale.sd:
            return True
    return False
