"""Expand a formula's operators into terms, by formulaic, once it is known to be safe.

The text that arrives here has `v0`, `v1`, ... for variables and `n0`, `n1`, ... for numbers.
"""

import re
from collections.abc import Sequence
from typing import Any

from funcform.errors import FuncformError
from funcform.formula.expression import Expression

MAX_TERMS = 1_000
MAX_PRODUCTS = 20_000
MAX_CHAIN = 30


def stray_number(number: str) -> FuncformError:
    """The error for a number that is neither an intercept nor a power of crossed terms."""
    return FuncformError(
        f"the number {number} has no meaning there in a formula. Put arithmetic inside I(), as in "
        f"I(x/2) or I(x^2); if it is a column's name, write `{number}`."
    )


def expand_terms(skeleton: str, variables: Sequence[Expression]) -> tuple[list[list[int]], bool]:
    """Each term's variable numbers, in R's order, and whether there is an intercept."""
    from formulaic.parser import DefaultFormulaParser

    if len(variables) > MAX_TERMS:
        raise _too_many_terms()
    parser = DefaultFormulaParser(include_intercept=False)
    votes = [True]
    _survey(parser.get_ast(skeleton), variables, votes, adding=True)
    try:
        expanded = parser.get_terms(re.sub(r"(\^[ (]+)n", r"\1", skeleton)).root
    except TypeError:  # formulaic's way of failing on (a - a)/b
        raise FuncformError("no term is left before the /. Put one there to nest in.") from None
    aliases = ([factor.expr for factor in term.factors] for term in expanded)
    terms = [sorted(int(name[1:]) for name in names) for names in aliases if names[0][0] == "v"]
    if len(terms) > MAX_TERMS:
        raise _too_many_terms()
    return sorted(terms, key=len), votes[-1]


def _survey(
    node: Any,
    variables: Sequence[Expression],
    votes: list[bool] | None,
    adding: bool,
    depth: int = 0,
) -> int:
    """Check formulaic's tree, and count the products that expanding it would take.

    Each 0 or 1 adds a vote on the intercept: as in R, the last wins. Inside a product `votes` is
    None, and numbers are refused.
    """
    if not hasattr(node, "operator"):
        if node.token[0] == "v":
            return 1
        if votes is None or node.token not in ("n0", "n1"):
            raise stray_number(node.token[1:])
        votes.append((node.token == "n1") == adding)
        return 0
    if node.operator.symbol in "+-":
        # A long sum leans left; a loop keeps it clear of Python's recursion limit.
        summands = []
        while hasattr(node, "operator") and node.operator.symbol in "+-":
            summands.append((node.args[-1], adding == (node.operator.symbol == "+")))
            node = node.args[0] if len(node.args) == 2 else None
        summands += [] if node is None else [(node, adding)]
        return sum(
            _survey(part, variables, votes, sign, depth) for part, sign in reversed(summands)
        )
    if depth > MAX_CHAIN:
        raise FuncformError(
            f"the formula chains more than {MAX_CHAIN} of : * / and ^, which is the limit. "
            "List the interactions that you need."
        )
    left = _survey(node.args[0], variables, None, adding, depth + 1)
    if node.operator.symbol == "^":
        count = left ** _exponent(node, left, variables)
    else:
        right = _survey(node.args[1], variables, None, adding, depth + 1)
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
