"""Typeset the fitted function, with each factor as a table of constants."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from html import escape
from itertools import product
from typing import Any

import numpy as np

from funcform import display
from funcform.data.aliases import Floats
from funcform.formula.design import CodedTerm
from funcform.formula.evaluation import settings_of
from funcform.formula.expression import (
    Call,
    Column,
    Date,
    Expression,
    is_call,
    is_comparison,
    unwrapped,
)
from funcform.formula.functions import FUNCTIONS, function_of, options_of
from funcform.model.coded_rows import CodedRows
from funcform.model.solution import Solution
from funcform.text import number, spoken

_LATEX_SPECIAL = re.compile(r"([\\{}$&#%_^~])")


@dataclass(frozen=True)
class _Notation:
    """How one output format writes users' text, powers, subscripts and tables."""

    word: Callable[[str], str]
    power: str
    subscript: str
    times: str
    table: Callable[[list[str], list[list[str]]], str]


def _latex_word(text: str) -> str:
    # Special characters go outside \text, where LaTeX and MathJax agree on how to escape them.
    special = {"\\": r"\backslash ", "^": r"\hat{}", "~": r"\sim "}
    return "".join(
        special.get(part, "\\" + part) if index % 2 else rf"\text{{{part}}}" if part else ""
        for index, part in enumerate(_LATEX_SPECIAL.split(text))
    )


def _latex_table(header: list[str], rows: list[list[str]]) -> str:
    head, *body = (" & ".join(map(_latex_word, row)) for row in [header, *rows])
    lines = r" \\ ".join(body)
    return rf"\begin{{array}}{{{'l' * (len(header) - 1)}r}} {head} \\ \hline {lines} \end{{array}}"


def _html_table(header: list[str], rows: list[list[str]]) -> str:
    table = display.html_table(header, rows, len(header) - 1)
    return f'<div style="display:inline-block;vertical-align:top;margin-right:2em">{table}</div>'


_TEXT = _Notation(str, "{}^{}", "{}_{}", " · ", display.text_table)
_HTML = _Notation(escape, "{}<sup>{}</sup>", "{}<sub>{}</sub>", " · ", _html_table)
_LATEX = _Notation(_latex_word, "{{{}}}^{{{}}}", "{}_{{{}}}", r" \cdot ", _latex_table)


@dataclass(frozen=True)
class Equation:
    """The fitted function as text, as HTML and as LaTeX."""

    text: str
    html: str
    latex: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html

    def _repr_latex_(self) -> str:
        return f"$${self.latex}$$"


def write_equation(coded: CodedRows, solution: Solution, notes: list[str]) -> Equation:
    """The fit's equation; for a log-log fit, its power law too."""
    digits = _digits_needed(solution)
    dates = filter(coded.is_date, coded.ranges)
    notes = [
        *(f"{name} is in days since 1970-01-01." for name in dates),
        *_function_notes(coded),
        *notes,
    ]
    lines, tables = _Writer(coded, solution, _TEXT, digits).write()
    text = "\n\n".join(["\n".join(lines), *tables, *notes])
    lines, tables = _Writer(coded, solution, _HTML, digits).write()
    style = "font:1.25em/1.7 Georgia,'Times New Roman',serif"
    typeset = (f'<div style="{style}">{line}</div>' for line in lines)
    html = display.html_block(*typeset, *tables, display.html_lines(notes))
    lines, tables = _Writer(coded, solution, _LATEX, digits).write()
    body = r" \\ ".join([*lines, r" \quad ".join(tables)] if tables else lines)
    return Equation(text, html, rf"\begin{{gathered}} {body} \end{{gathered}}")


def _function_notes(coded: CodedRows) -> Iterator[str]:
    for node in coded.formula.variables:
        if isinstance(node, Call) and (note := function_of(node).note):
            inner = node.arguments[0]
            show = partial(coded.show_value, inner.name) if isinstance(inner, Column) else spoken
            yield f"{node} {note(show, **settings_of(node, coded.learned))}."


def _digits_needed(solution: Solution) -> int:
    """Four, and one more for each digit that cancels between the terms, as with dates."""
    largest = (np.abs(solution.coef) * np.linalg.norm(solution.triangle, axis=0)).max()
    cancelled = largest / (np.linalg.norm(solution.effects) or np.inf)
    return min(4 + int(np.log10(max(cancelled, 1))), 15)


@dataclass(frozen=True)
class _Writer:
    coded: CodedRows
    solution: Solution
    notation: _Notation
    digits: int

    def write(self) -> tuple[list[str], list[str]]:
        """The equations, and a table for each function of factors."""
        design, coef = self.coded.design, self.solution.coef
        parts = [(coef[0], "")] if design.intercept else []
        functions, tables = [], []
        letters: dict[str, int] = {}
        for term in design.terms:
            factors = [variable for variable in term.variables if variable in design.levels]
            for numeric, constants in self._numeric_parts(term):
                if factors:
                    names = ",".join(variable.columns[0] for variable in factors)
                    letters[names] = letters.get(names, -1) + 1
                    letter = chr(ord("f") + letters[names] % 21)
                    word = self.notation.word(names)
                    functions.append(f"{self.notation.subscript.format(letter, word)}({word})")
                    tables.append(self._table(factors, f"{letter}_{names}", constants))
                    parts.append((np.nan, self.notation.times.join([functions[-1], *numeric])))
                elif not np.isnan(constants):
                    parts.append((constants, self.notation.times.join(numeric)))
        offsets = self.coded.formula.offsets
        parts += [
            (np.nan, self._variable(each.arguments[0]))
            for each in offsets
            if isinstance(each, Call)
        ]
        lines = [f"{self._left_side()} = {self._sum(parts)}"]
        return lines + ([] if offsets else self._power_law(functions)), tables

    def _left_side(self) -> str:
        response = self.coded.response
        if response.family.is_gaussian:
            return self._variable(response.variable)
        return self.notation.word(response.linked_name)

    def _numeric_parts(self, term: CodedTerm) -> list[tuple[list[str], Floats]]:
        """Each product of numeric columns in a term, with its coefficients by level."""
        axes = [i for i, v in enumerate(term.variables) if v not in self.coded.design.levels]
        coef = np.where(self.solution.is_redundant, np.nan, self.solution.coef)
        constants = np.moveaxis(term.by_level(coef), axes, range(len(axes)))
        places = np.moveaxis(term.places, axes, range(len(axes)))
        return [
            (
                [self._variable(term.variables[a], d) for a, d in zip(axes, degrees, strict=True)],
                constants[degrees],
            )
            for degrees in np.ndindex(constants.shape[: len(axes)])
            if places[degrees].max() >= 0
        ]

    def _table(self, factors: list[Expression], title: str, constants: Floats) -> str:
        cells = product(*map(self.coded.design.level_names, factors))
        rows = [
            [*cell, number(value, self.digits)]
            for cell, value in zip(cells, constants.ravel(), strict=True)
        ]
        return self.notation.table([*(variable.columns[0] for variable in factors), title], rows)

    def _sum(self, parts: list[tuple[float, str]]) -> str:
        written = ""
        for value, symbol in parts:
            size = [] if np.isnan(value) else [self.notation.word(number(abs(value), self.digits))]
            sign = (" - " if value < 0 else " + ") if written else "-" if value < 0 else ""
            written += sign.replace("-", "−") if self.notation is _HTML else sign
            written += self.notation.times.join(filter(None, [*size, symbol]))
        return written or "0"

    def _variable(self, node: Expression, degree: int | None = None) -> str:
        word = self.notation.word
        if not isinstance(node, Call):
            return word(node.name if isinstance(node, Column) else str(node))
        parts = [self._variable(argument) for argument in node.arguments]
        if is_comparison(node):
            return self._comparison(unwrapped(node), holds=degree != 0)
        if node.function == "I":
            return f"({parts[0]})" if is_call(node.arguments[0], "+", "-") else parts[0]
        if function := FUNCTIONS.get(node.function):
            settings = settings_of(node, self.coded.learned)
            has_date = any(isinstance(each, Date) for each in options_of(node).values())
            if not has_date and (
                plainer := function.label(node.arguments[0], degree or 0, **settings)
            ):
                return self._variable(plainer)
            if function.width:
                name = self.notation.subscript.format(word(node.function), (degree or 0) + 1)
                return f"{name}({parts[0]})"
        if node.function == "^":
            return self.notation.power.format(*parts)
        if node.function in ("+", "-", "*", "/"):
            joint = {"*": self.notation.times, "/": "/"}.get(node.function, f" {node.function} ")
            return joint.join(parts) if len(parts) == 2 else node.function + parts[0]
        options = [word(f"{name} = {value}") for name, value in node.keywords]
        return f"{word(node.function)}({', '.join(parts + options)})"

    def _comparison(self, node: Any, holds: bool) -> str:
        """Iverson's bracket, which is 1 where the comparison holds and 0 elsewhere."""
        left, right = map(self._variable, node.arguments)
        word = self.notation.word
        return (
            f"{word('[' if holds else '[not ')}{left}{word(f' {node.function} ')}{right}{word(']')}"
        )

    def _power_law(self, functions: list[str]) -> list[str]:
        design, coef, notation = self.coded.design, self.solution.coef, self.notation
        numeric = [t for t in design.terms if any(v not in design.levels for v in t.variables)]
        variables = [self.coded.formula.response, *(v for term in numeric for v in term.variables)]
        logs = [found for v in variables if (found := self.coded.transform(v)) and found.log_unit]
        if not numeric or not len(logs) == len(variables) == len(numeric) + 1:
            return []
        response, *predictors = logs
        unit, slopes = 1 / response.line.slope, [coef[term.span[0]] for term in numeric]
        height = coef[0] * design.intercept + np.dot(slopes, [p.line.shift for p in predictors])
        factor = float(response.inverse(height))
        parts = [notation.word(number(factor))] if design.intercept or factor != 1 else []
        for predictor, slope in zip(predictors, slopes, strict=True):
            exponent = number(slope * unit * predictor.line.slope)
            parts.append(notation.power.format(notation.word(predictor.column), exponent))
        if functions:
            base = "e" if unit == 1 else number(np.exp(unit))
            parts.append(notation.power.format(base, f"({' + '.join(functions)})"))
        return [f"{notation.word(response.column)} = {notation.times.join(parts)}"]
