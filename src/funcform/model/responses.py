"""How a response is taken: as a number, yes or no, or a count; and the sentence that says so."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from funcform.data.aliases import Floats
from funcform.data.columns import (
    as_numbers,
    as_predictor_factor,
    column_kind,
    factorized,
    is_boolean,
    level_name,
    require_values,
)
from funcform.data.tables import describe_rows, get_column
from funcform.errors import FuncformError
from funcform.formula.evaluation import evaluate
from funcform.formula.expression import Call, Column, Expression
from funcform.formula.functions import counts_trials
from funcform.formula.spellings import no_such_column
from funcform.model.family import BINOMIAL, FAMILIES, GAUSSIAN, NEGBIN, Family, as_family
from funcform.text import listing, number

MOST_COUNT = 100
"""Unless a family is asked for, whole numbers are counts only if nearly all are at most this."""
_NEARLY_ALL = 0.99


@dataclass(frozen=True)
class Response:
    """A formula's response, with its family."""

    variable: Expression
    family: Family = GAUSSIAN
    labels: tuple[str, str] | None = None
    """For a column of two values, the one that counts as no and the one that counts as yes."""

    @property
    def name(self) -> str:
        return self.variable.name if isinstance(self.variable, Column) else str(self.variable)

    @property
    def event(self) -> str:
        """What a binomial model gives the chance of, such as "default = Yes"."""
        if isinstance(self.variable, Call) and counts_trials(self.variable):
            return str(self.variable.arguments[0])
        is_plain = self.labels is None or self.labels[1] in ("1", "True")
        return self.name if is_plain or not self.labels else f"{self.name} = {self.labels[1]}"

    @property
    def linked_name(self) -> str:
        """What the terms add up to."""
        if self.family.is_gaussian:
            return str(self.variable)
        return f"log-odds({self.event})" if self.family == BINOMIAL else f"log(mean {self.name})"

    @property
    def sentence(self) -> str:
        if self.family.is_gaussian:
            return f"{self.name} is taken as a number."
        how = f"({self.family.title}, {self.family.link_name} link)"
        if self.family != BINOMIAL:
            return f"{self.name} is taken as a count {how}."
        if self.labels:
            return f"{self.name} is taken as yes or no {how}, and {self.labels[1]} counts as yes."
        kind = "counts of yes and no" if counts_trials(self.variable) else "a share of yeses"
        return f"{self.name} is taken as {kind} {how}."

    def columns(self, table: pd.DataFrame) -> dict[str, Floats]:
        """The columns that the response uses, as numbers: two labels become 0 and 1."""
        if self.labels is None or not isinstance(self.variable, Column):
            return {name: as_numbers(get_column(table, name)) for name in self.variable.columns}
        column = get_column(table, self.name)
        if self.labels in (("0", "1"), ("False", "True")) and _holds_numbers(column):
            return {self.name: as_numbers(column)}
        if isinstance(column.dtype, pd.StringDtype):
            values = (column == self.labels[1]).to_numpy(float, na_value=np.nan)
            return {
                self.name: np.where(column.isna(), np.nan, values) if column.hasnans else values
            }
        factor = as_predictor_factor(column)
        is_yes = [level_name(level) == self.labels[1] for level in factor.categories.tolist()]
        return {self.name: np.array([*is_yes, np.nan])[factor.codes]}

    def values(self, table: pd.DataFrame) -> Floats:
        """The response for each row: NaN where it is missing."""
        return evaluate(self.variable, self.columns(table), {})

    def trials(self, table: pd.DataFrame) -> Floats | None:
        """For counts of yes and no, their sum; 1 where either is missing."""
        if not (isinstance(self.variable, Call) and counts_trials(self.variable)):
            return None
        columns = self.columns(table)
        yes, no = (evaluate(part, columns, {}) for part in self.variable.arguments)
        if (negative := (yes < 0) | (no < 0)).any():
            raise FuncformError(
                f"{self.name} needs counts of 0 or more, but one is negative in "
                f"{describe_rows(negative, table.index)}. Give the yeses, then the noes."
            )
        return np.where(np.isfinite(yes + no), yes + no, 1.0)

    def require_possible(self, y: Floats, labels: pd.Index) -> None:
        """Refuse values that the family cannot give."""
        low, high = self.family.limits
        if (beyond := (y < low) | (y > high)).any():
            wanted, way_out = "0 or more", "Filter those rows, or use lm"
            if self.family == BINOMIAL:
                wanted = "two values, or shares from 0 to 1"
                way_out = "For counts of yes and no write cbind(yes, no); for a number use lm"
            raise FuncformError(
                f"a {self.family.title} response must be {wanted}, but {self.name} is not in "
                f"{describe_rows(beyond, labels)}. {way_out}."
            )
        is_counted = self.family.has_likelihood and self.family != BINOMIAL
        if is_counted and (broken := np.floor(y) < y).any():
            raise FuncformError(
                f"a {self.family.title} response must be whole, but {self.name} is not in "
                f"{describe_rows(broken, labels)}. For a rate, model the count with "
                'offset(log(exposure)); or use family="quasipoisson".'
            )


def take_response(
    variable: Expression | str,
    table: pd.DataFrame,
    family: str | Family | None = None,
    *,
    for_glm: bool = False,
) -> Response:
    """Settle a response's family and labels. `variable` may be a column's name.

    With no `family`, two values mean binomial. `for_glm`, any whole numbers from 0 up mean negative
    binomial, and the rest are refused. Otherwise a count must also include 0 and be small, and the
    rest, with every transform of a column, are numbers.

    >>> table = pd.DataFrame({"sold": ["no", "yes", "no"], "visits": [0, 3, 1], "age": [31, 4, 9]})
    >>> [take_response(name, table).family.name for name in table]
    ['binomial', 'negbin', 'gaussian']
    """
    variable = Column(variable) if isinstance(variable, str) else variable
    asked = None if family is None else as_family(family)
    for name in variable.columns:
        if name not in table.columns:
            raise no_such_column(name, table.columns)
    if counts_trials(variable):
        if asked not in (None, BINOMIAL):
            raise FuncformError(f'{variable} is a binomial response. Use glm(family="binomial").')
        return Response(variable, BINOMIAL)
    is_column = isinstance(variable, Column)
    column = get_column(table, variable.columns[0])
    if is_column and not _holds_numbers(column):
        return Response(variable, BINOMIAL, _two_labels(column, asked))
    if asked not in (None, BINOMIAL):
        return Response(variable, asked or GAUSSIAN)
    if asked is None and not for_glm and (not is_column or column_kind(column) == "date"):
        return Response(variable)
    require_values(column)
    values = Response(variable).values(table)
    if not (is_finite := np.isfinite(values)).all():
        values = values[is_finite]
    low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
    if np.count_nonzero(values == low) + np.count_nonzero(values == high) >= len(values):
        is_truth = is_boolean(column) if is_column else False
        if {low, high} <= {0, 1} and (low < high or asked or for_glm):
            return Response(variable, BINOMIAL, ("False", "True") if is_truth else ("0", "1"))
        if is_column and low < high and not 0 <= low < high <= 1:
            levels = as_predictor_factor(column[is_finite]).categories.tolist()
            return Response(variable, BINOMIAL, (level_name(levels[0]), level_name(levels[1])))
    if asked:
        return Response(variable, asked)
    is_count = low >= 0 and bool((values == np.rint(values)).all())
    if not for_glm:
        is_count = is_count and low == 0 < high and np.mean(values <= MOST_COUNT) >= _NEARLY_ALL
    elif not is_count:
        raise FuncformError(
            f"{variable} is neither yes-or-no nor a count: it runs from {number(low)} to "
            f"{number(high)}{', in fractions' if low >= 0 else ''}. Use lm; or, for shares, "
            'family="binomial" with the numbers of trials as weights.'
        )
    return Response(variable, NEGBIN if is_count else GAUSSIAN)


def possible_families(variable: Expression, table: pd.DataFrame) -> list[str]:
    """The names of the families that a response could be given."""
    found = []
    for name, family in FAMILIES.items():
        with suppress(FuncformError):
            response = take_response(variable, table, family)
            if not family.is_gaussian:
                response.require_possible(response.values(table), table.index)
            found.append(name)
    return found


def could_be_count(variable: Expression, table: pd.DataFrame) -> bool:
    """Whether it is a column of whole numbers from 0 up, however large."""
    column = get_column(table, variable.columns[0])
    if not isinstance(variable, Column) or column_kind(column) != "numeric":
        return False
    values = as_numbers(column)
    return not ((values < 0) | (np.floor(values) < values)).any()


def can_be_response(column: pd.Series) -> bool:
    """Whether it holds numbers, or two labels."""
    if column_kind(column) != "factor" or is_boolean(column):
        return column_kind(column) != "date"
    # Most factors show a third level within a few rows.
    with suppress(FuncformError):
        return len(factorized(column.iloc[:100])[1]) <= 2 and len(factorized(column)[1]) == 2
    return False


def _holds_numbers(column: pd.Series) -> bool:
    return column_kind(column) != "factor" or is_boolean(column)


def _two_labels(column: pd.Series, asked: Family | None) -> tuple[str, str]:
    """As in R, the second level counts as yes."""
    names = [level_name(level) for level in as_predictor_factor(column).categories.tolist()]
    if len(names) == 2 and asked in (None, BINOMIAL):
        return names[0], names[1]
    if len(names) == 2:
        raise FuncformError(
            f"{column.name} holds two labels, {names[0]!r} and {names[1]!r}, so it is a yes-or-no "
            'response. Use glm, with family="binomial".'
        )
    if len(names) == 1:
        raise FuncformError(
            f"{column.name} is {names[0]!r} in every row, so nothing can explain it."
        )
    raise FuncformError(
        f"{column.name} must be numeric or have two labels, but it has {len(names):,}: "
        f"{listing(map(repr, names), 4)}. If they stand for numbers, convert them with "
        "pandas.to_numeric; otherwise merge them into two with fct_collapse."
    )
