"""Read an R formula into its response and terms."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TypeAlias

from funcform.errors import FuncformError
from funcform.formula.expansion import expand_terms, stray_number
from funcform.formula.expression import COMPARISONS, Column, Expression
from funcform.formula.functions import counts_trials, is_offset, is_whole_term
from funcform.formula.grammar import parse_expression
from funcform.formula.spellings import no_such_column, refuse_other_syntax
from funcform.formula.tokens import Token, tokenize

Term: TypeAlias = tuple[Expression, ...]
"""The variables that a term multiplies: one, or several for an interaction."""

_DOT = Token("name", ".")


def term_text(term: Term) -> str:
    """A term as a formula spells it, such as `log(carat):cut`."""
    return ":".join(map(str, term))


def term_columns(term: Term) -> tuple[str, ...]:
    """The table's columns that a term uses."""
    return tuple(dict.fromkeys(name for variable in term for name in variable.columns))


@dataclass(frozen=True)
class Formula:
    """A formula with every shorthand expanded. `str` gives text that reads back the same."""

    response: Expression
    terms: tuple[Term, ...] = ()
    intercept: bool = True
    offsets: tuple[Expression, ...] = ()
    """The calls of `offset`, which are in no term."""

    @cached_property
    def variables(self) -> tuple[Expression, ...]:
        """The distinct variables on the right-hand side."""
        return tuple(dict.fromkeys(variable for term in self.terms for variable in term))

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns that the terms use."""
        return term_columns(self.variables)

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column used, the response's first."""
        return term_columns((self.response, *self.variables, *self.offsets))

    def with_terms(self, terms: Iterable[Term]) -> "Formula":
        """This response on other terms, without repeats and with interactions last.

        An offset among them joins those that the formula has.
        """
        terms, offsets = _without_offsets(tuple(terms))
        distinct = sorted({frozenset(term): term for term in terms}.values(), key=len)
        place = {v: i for i, v in enumerate(dict.fromkeys(v for term in distinct for v in term))}
        ordered = tuple(tuple(sorted(term, key=place.__getitem__)) for term in distinct)
        return replace(self, terms=ordered, offsets=tuple(dict.fromkeys(self.offsets + offsets)))

    @property
    def parts(self) -> tuple[Term, ...]:
        """The terms, then each offset as one."""
        return (*self.terms, *((offset,) for offset in self.offsets))

    def plus(self, *terms: Term) -> "Formula":
        """The formula with more terms."""
        return self.with_terms([*self.terms, *terms])

    def forms_of(self, column: str) -> tuple[Expression, ...]:
        """The variables that use this column and no other."""
        return tuple(variable for variable in self.variables if variable.columns == (column,))

    def using(self, column: str) -> list[Expression]:
        """The variables on the right-hand side that use `column`."""
        return [variable for variable in self.variables if column in variable.columns]

    def without(self, column: str) -> "Formula":
        """The formula less every term that uses `column`."""
        return self.with_terms(term for term in self.terms if column not in term_columns(term))

    def substitute(self, old: Expression, new: Expression) -> "Formula":
        """The formula with one variable, or the response, swapped for another."""
        swapped = (tuple(dict.fromkeys(new if v == old else v for v in t)) for t in self.terms)
        response = new if self.response == old else self.response
        return replace(self.with_terms(swapped), response=response)

    @property
    def right_side(self) -> str:
        parts = ([] if self.intercept else ["0"]) + [term_text(term) for term in self.terms]
        return " + ".join([*parts, *map(str, self.offsets)]) or "1"

    def __str__(self) -> str:
        return f"{self.response} ~ {self.right_side}"


def require_formula(formula: object) -> None:
    """Refuse anything but text, such as a table given in the formula's place."""
    if not isinstance(formula, str):
        raise FuncformError(
            f"formula must be text such as 'y ~ x', not {type(formula).__name__}. "
            "The formula comes first, then the data."
        )


def parse_formula(
    formula: str, columns: Iterable[str] = (), previous: Formula | None = None
) -> Formula:
    """Read a formula. A `.` stands for the other `columns`, or for that side of `previous`.

    >>> print(parse_formula("log(y) ~ a*b - 1"))
    log(y) ~ 0 + a + b + a:b
    """
    require_formula(formula)
    return _parse(formula, tuple(columns) if "." in formula or "-" in formula else (), previous)


@lru_cache(maxsize=256)
def _parse(formula: str, columns: tuple[str, ...], previous: Formula | None) -> Formula:
    tokens = tokenize(formula)
    refuse_other_syntax(tokens)
    tokens = tokens if previous is None else list(_with_dots_filled(tokens, previous))
    tildes = [position for position, token in enumerate(tokens) if token.is_symbol("~")]
    if len(tildes) != 1 or tildes[0] in (0, len(tokens) - 1):
        raise FuncformError(
            f"a formula is a response, one ~, then its terms, like 'y ~ x', not {formula!r}."
        )
    response = parse_expression(tokens[: tildes[0]])
    if is_whole_term(response):
        raise FuncformError(f"the response must be one numeric column, which {response} is not.")
    others = [Column(name) for name in columns if name not in response.columns]
    numbered: dict[Expression, int] = {}
    skeleton = " ".join(_skeleton(tokens[tildes[0] + 1 :], others, numbered))
    variables = list(numbered)
    numbered_terms, intercept = expand_terms(skeleton, variables)
    terms = tuple(tuple(variables[number] for number in term) for term in numbered_terms)
    terms, offsets = _without_offsets(terms)
    if any(response in term for term in terms):
        raise FuncformError(f"{response} is on both sides of the formula. Drop it from the right.")
    # A misspelt name after a minus would leave in the model the very column meant to be dropped.
    dropped = set(variables).difference(*terms) if columns else ()
    for name in term_columns(tuple(v for v in variables if v in dropped)):
        if name not in columns:
            raise no_such_column(name, columns)
    if not terms and not intercept:
        raise FuncformError("the formula has no terms and no intercept. Add a term, or write ~ 1.")
    return Formula(response, terms, intercept, offsets)


def _without_offsets(terms: tuple[Term, ...]) -> tuple[tuple[Term, ...], tuple[Expression, ...]]:
    """As in R, crossing a whole side with a column leaves its offset alone."""
    offsets = tuple(term[0] for term in terms if len(term) == 1 and is_offset(term[0]))
    for variable in (variable for term in terms for variable in term):
        if counts_trials(variable):
            raise FuncformError(f"{variable} can only be a response. Put it before the ~.")
        if is_offset(variable) and variable not in offsets:
            raise FuncformError(f"{variable} cannot be in an interaction. Add it with +.")
    return tuple(term for term in terms if not any(map(is_offset, term))), offsets


def _with_dots_filled(tokens: Iterable[Token], previous: Formula) -> Iterator[Token]:
    left, right = tokenize(str(previous.response)), tokenize(f"({previous.right_side})")
    side = left
    for token in tokens:
        side = right if token.is_symbol("~") else side
        yield from side if token == _DOT else [token]


def _skeleton(
    tokens: Sequence[Token], others: Sequence[Column], numbered: dict[Expression, int]
) -> Iterator[str]:
    """The right-hand side with an alias for each variable, since formulaic runs what it reads."""

    def alias(variable: Expression) -> str:
        return f"v{numbered.setdefault(variable, len(numbered))}"

    position, wants_operand = 0, True
    while position < len(tokens):
        token, end = tokens[position], _end_of_call(tokens, position)
        _check_order(tokens, position, wants_operand)
        if token.kind == "symbol":
            yield token.text
        elif token.kind == "number":
            yield f"n{_whole_number(token)}"
        elif token == _DOT and end == position + 1:
            if not others:
                raise FuncformError("the table has no other column for . to stand for. Write ~ 1.")
            yield f"({' + '.join(map(alias, others))})"
        else:
            yield alias(parse_expression(tokens[position:end]))
        position, wants_operand = end, token.kind == "symbol" and token.text != ")"
    if wants_operand:
        raise FuncformError(f"the formula ends in {tokens[-1].text!r}. Add a term after it.")


def _end_of_call(tokens: Sequence[Token], start: int) -> int:
    """Where the token at `start` ends, with its bracketed arguments if it is a function."""
    called = start + 1 < len(tokens) and tokens[start + 1].is_symbol("(")
    depth = 0
    if called and tokens[start].kind in ("name", "quoted"):
        for position in range(start + 1, len(tokens)):
            depth += tokens[position].is_symbol("(") - tokens[position].is_symbol(")")
            if depth == 0:
                return position + 1
    return start + 1


def _check_order(tokens: Sequence[Token], position: int, wants_operand: bool) -> None:
    token, before = tokens[position], tokens[position - 1] if position else Token("symbol", "(")
    starts_operand = token.kind != "symbol" or token.text == "("
    if starts_operand and not wants_operand:
        raise FuncformError(
            f"the formula has {token.text!r} straight after {before.text!r}. Join terms with +, "
            "and put a name with spaces in backticks."
        )
    before_number = position + 1 < len(tokens) and tokens[position + 1].kind == "number"
    is_sign = token.is_symbol("+-") and (
        before.is_symbol("(") or (before.is_symbol("+") and before_number)
    )
    if (token.kind == "symbol" and token.text in (",", "=", *COMPARISONS)) or (
        wants_operand and not starts_operand and not is_sign
    ):
        raise FuncformError(
            f"the formula has {token.text!r} where it has no meaning. Join terms with +, and put "
            "arithmetic and comparisons inside I()."
        )


def _whole_number(token: Token) -> int:
    if not float(token.text).is_integer() or float(token.text) > 20:
        raise stray_number(token.text)
    return int(float(token.text))
