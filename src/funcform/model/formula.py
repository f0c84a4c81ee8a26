"""Read an R formula into its response and terms. formulaic parses and expands the operators."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, TypeAlias

from funcform.errors import FuncformError
from funcform.model.expression import Column, Expression, is_call, parse_expression
from funcform.model.tokens import Token, tokenize

MAX_TERMS = 1_000
MAX_PRODUCTS = 20_000

Term: TypeAlias = tuple[Expression, ...]
"""The variables that a term multiplies: one, or several for an interaction."""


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

    @property
    def variables(self) -> tuple[Expression, ...]:
        """The distinct variables on the right-hand side."""
        return tuple(dict.fromkeys(variable for term in self.terms for variable in term))

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns on the right-hand side."""
        return term_columns(self.variables)

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column used, the response's first."""
        return term_columns((self.response, *self.variables))

    def with_terms(self, terms: Iterable[Term]) -> "Formula":
        """This response on other terms, without repeats and with interactions last."""
        distinct = sorted({frozenset(term): term for term in terms}.values(), key=len)
        place = {v: i for i, v in enumerate(dict.fromkeys(v for term in distinct for v in term))}
        return replace(self, terms=tuple(tuple(sorted(t, key=place.__getitem__)) for t in distinct))

    def without(self, column: str) -> "Formula":
        """The formula less every term that uses `column`."""
        return self.with_terms(term for term in self.terms if column not in term_columns(term))

    def substitute(self, old: Expression, new: Expression) -> "Formula":
        """The formula with one variable, or the response, swapped for another."""
        swapped = (tuple(dict.fromkeys(new if v == old else v for v in t)) for t in self.terms)
        response = new if self.response == old else self.response
        return replace(self.with_terms(swapped), response=response)

    def __str__(self) -> str:
        parts = ([] if self.intercept else ["0"]) + [term_text(term) for term in self.terms]
        return f"{self.response} ~ {' + '.join(parts) or '1'}"


def parse_formula(formula: str, columns: Iterable[str] = ()) -> Formula:
    """Read a formula. `columns` are the names that a `.` stands for.

    >>> print(parse_formula("log(y) ~ a*b - 1"))
    log(y) ~ 0 + a + b + a:b
    """
    if not isinstance(formula, str):
        raise FuncformError(
            f"formula must be text such as 'y ~ x', not {type(formula).__name__}. "
            "The formula comes first, then the data."
        )
    return _parse(formula, tuple(columns) if "." in formula else ())


@lru_cache(maxsize=256)
def _parse(formula: str, columns: tuple[str, ...]) -> Formula:
    tokens = tokenize(formula)
    tildes = [position for position, token in enumerate(tokens) if token.is_symbol("~")]
    if len(tildes) != 1 or tildes[0] in (0, len(tokens) - 1):
        raise FuncformError(
            f"a formula is a response, one ~, then its terms, like 'y ~ x', not {formula!r}."
        )
    response = parse_expression(tokens[: tildes[0]])
    if is_call(response, "poly", "factor"):
        raise FuncformError(f"the response must be one numeric column, which {response} is not.")
    others = [Column(name) for name in columns if name not in response.columns]
    numbered: dict[Expression, int] = {}
    skeleton = " ".join(_skeleton(tokens[tildes[0] + 1 :], others, numbered))
    variables = list(numbered)
    numbered_terms, intercept = _expand(skeleton, variables)
    terms = tuple(tuple(variables[number] for number in term) for term in numbered_terms)
    if any(response in term for term in terms):
        raise FuncformError(f"{response} is on both sides of the formula. Drop it from the right.")
    if not terms and not intercept:
        raise FuncformError("the formula has no terms and no intercept. Add a term, or write ~ 1.")
    return Formula(response, terms, intercept)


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
        elif token == Token("name", ".") and end == position + 1:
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
    if token.is_symbol(",=") or (wants_operand and not starts_operand and not is_sign):
        raise FuncformError(
            f"the formula has {token.text!r} where it has no meaning. Join terms with +, and put "
            "arithmetic inside I()."
        )


def _whole_number(token: Token) -> int:
    if not float(token.text).is_integer() or float(token.text) > 20:
        raise _stray_number(token.text)
    return int(float(token.text))


def _stray_number(number: str) -> FuncformError:
    return FuncformError(
        f"the number {number} has no meaning there in a formula. Put arithmetic inside I(), as in "
        f"I(x/2) or I(x^2); if it is a column's name, write `{number}`."
    )


def _expand(skeleton: str, variables: Sequence[Expression]) -> tuple[list[list[int]], bool]:
    """Each term's variable numbers, in R's order, and whether there is an intercept."""
    from formulaic.parser import DefaultFormulaParser

    if len(variables) > MAX_TERMS:
        raise _too_many_terms()
    parser = DefaultFormulaParser(include_intercept=False)
    votes = [True]
    _survey(parser.get_ast(skeleton), variables, votes, adding=True)
    expanded = parser.get_terms(skeleton.replace("^ n", "^ ")).root
    aliases = ([factor.expr for factor in term.factors] for term in expanded)
    terms = [sorted(int(name[1:]) for name in names) for names in aliases if names[0][0] == "v"]
    if len(terms) > MAX_TERMS:
        raise _too_many_terms()
    return sorted(terms, key=len), votes[-1]


def _survey(
    node: Any, variables: Sequence[Expression], votes: list[bool] | None, adding: bool
) -> int:
    """Check formulaic's tree, and count the products that expanding it would take.

    Each 0 or 1 adds a vote on the intercept: as in R, the last wins. Inside a product `votes` is
    None, and numbers are refused.
    """
    if not hasattr(node, "operator"):
        if node.token[0] == "v":
            return 1
        if votes is None or node.token not in ("n0", "n1"):
            raise _stray_number(node.token[1:])
        votes.append((node.token == "n1") == adding)
        return 0
    if node.operator.symbol in "+-":
        # A long sum leans left; a loop keeps it clear of Python's recursion limit.
        summands = []
        while hasattr(node, "operator") and node.operator.symbol in "+-":
            summands.append((node.args[-1], adding == (node.operator.symbol == "+")))
            node = node.args[0] if len(node.args) == 2 else None
        summands += [] if node is None else [(node, adding)]
        return sum(_survey(part, variables, votes, sign) for part, sign in reversed(summands))
    left = _survey(node.args[0], variables, None, adding)
    if node.operator.symbol == "^":
        count = left ** _exponent(node, left, variables)
    else:
        right = _survey(node.args[1], variables, None, adding)
        count = {":": left * right, "*": left * right + left + right}.get(
            node.operator.symbol, left + right
        )
    if count > MAX_PRODUCTS:
        raise _too_many_terms()
    return count


def _exponent(node: Any, n_terms: int, variables: Sequence[Expression]) -> int:
    base, power = (getattr(part, "token", "") for part in node.args)
    if n_terms == 1 or not power.startswith("n") or power == "n0":
        shown = (
            f"{variables[int(base[1:])] if base else 'x'}^{power[1:] if power[:1] == 'n' else 2}"
        )
        raise FuncformError(
            f"in a formula, ^ crosses terms, as in (a + b)^2; it does not raise a column to a "
            f"power. Write I({shown})."
        )
    return int(power[1:])


def _too_many_terms() -> FuncformError:
    return FuncformError(
        f"the formula expands past the limit of {MAX_TERMS:,} terms or {MAX_PRODUCTS:,} products. "
        "List the interactions that you need."
    )
