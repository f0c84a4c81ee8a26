"""Cut a formula into tokens."""

import re
from dataclasses import dataclass
from typing import Literal

from funcform.errors import FuncformError

MAX_LENGTH = 20_000
MAX_NESTING = 30

_NAME = r"(?:[^\W\d_]|\.(?!\d)|_)[\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)L?(?![\w.])
      | `(?P<quoted>(?:[^`\\]|\\.)*)`
      | (?P<name>{_NAME})
      | ["'](?P<date>[0-9]{{4}}-[0-9][0-9]-[0-9][0-9](?:[ T][0-9:]+)?)["']
      | (?P<other>%[^%]*%|:::?|<-|&&|\|\||'[^']*'|"[^"]*")
      | (?P<symbol>\*\*|[<>=!]=|[-+*/^:~(),=<>])
      | (?P<stray>\d[\w.]*|\S)
    )""",
    re.VERBOSE | re.DOTALL,
)
_RESERVED = {".", "TRUE", "FALSE"}


@dataclass(frozen=True)
class Token:
    """A number, a date, a name, a name in backticks, an operator or bracket, or anything else."""

    kind: Literal["number", "date", "name", "quoted", "symbol", "other"]
    text: str

    def is_symbol(self, symbols: str) -> bool:
        return self.kind == "symbol" and len(self.text) == 1 and self.text in symbols


def quote_name(name: str) -> str:
    """A column's name as a formula spells it.

    >>> quote_name("carat"), quote_name("unit price")
    ('carat', '`unit price`')
    """
    if re.fullmatch(_NAME, name) and name not in _RESERVED:
        return name
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def tokenize(formula: str) -> list[Token]:
    """The formula's tokens, with brackets known to balance."""
    if len(formula) > MAX_LENGTH:
        raise FuncformError(
            f"the formula has {len(formula):,} characters, and the limit is {MAX_LENGTH:,}. "
            "Write . for all other columns."
        )
    tokens = [_token(match) for match in _TOKEN.finditer(formula.rstrip())]
    depth = 0
    for token in tokens:
        depth += token.is_symbol("(") - token.is_symbol(")")
        if depth > MAX_NESTING:
            raise FuncformError(
                f"the formula nests brackets more than {MAX_NESTING} deep, which is the limit. "
                "Compute the inner part as a column first."
            )
        if depth < 0:
            break
    if depth:
        missing = "closing" if depth > 0 else "opening"
        raise FuncformError(f"the formula lacks a bracket. Add the {missing} one.")
    return tokens


def _token(match: re.Match[str]) -> Token:
    if match["number"]:
        return Token("number", match["number"])
    if match["date"]:
        return Token("date", match["date"])
    if match["quoted"] is not None:
        return Token("quoted", re.sub(r"\\([`\\])", r"\1", match["quoted"]))
    if match["name"]:
        return Token("name", match["name"])
    if match["symbol"]:
        return Token("symbol", match["symbol"].replace("**", "^"))
    return Token("other", match["other"] or match["stray"])
