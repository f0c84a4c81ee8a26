"""Write Python: values, calls, and a script that starts from the user's table, `df`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from funcform.data.aliases import Floats, Table

_LINE_LENGTH = 88
_MOST_WEIGHTS_WRITTEN = 2_000


class Name(str):
    """Code to pass as it stands, where any other text is passed as a string."""

    def __repr__(self) -> str:
        return str(self)


def literal(value: Any) -> str:
    """Python that gives `value` back, with double quotes where they need no escape.

    >>> print(literal({"DE": ["D", "E"], 'say "hi"': 1.5}))
    {"DE": ["D", "E"], 'say "hi"': 1.5}
    """
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, float) and not np.isfinite(value):
        return f'float("{value}")'
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return f'"{text[1:-1]}"' if text[0] == "'" and '"' not in text else text


def call(function: str, *arguments: Any, **options: Any) -> str:
    """A call, with the options that are not None, on one line if it fits.

    >>> call("ff.lm", "y ~ x", Name("data"), weights=None)
    'ff.lm("y ~ x", data)'
    """
    parts = [literal(argument) for argument in arguments]
    parts += [f"{name}={literal(value)}" for name, value in options.items() if value is not None]
    if len(line := f"{function}({', '.join(parts)})") <= _LINE_LENGTH:
        return line
    return f"{function}(\n" + "".join(f"    {part},\n" for part in parts) + ")"


def is_plain_frame(data: Table) -> bool:
    """Whether generated code can index `data` as it is: pandas, with text for column names."""
    return isinstance(data, pd.DataFrame) and all(isinstance(name, str) for name in data.columns)


def write_script(steps: Sequence[str], lines: Sequence[str]) -> str:
    """The imports, the `steps` that make the table ready, and then `lines`."""
    imports = ["import pandas as pd"] if any("pd." in line for line in steps) else []
    blocks = ([*imports, "import funcform as ff"], steps, lines)
    return "\n\n".join("\n".join(block).strip() for block in blocks if block) + "\n"


def weights_code(
    table: pd.DataFrame, weights: Floats | None, column: str | None
) -> tuple[str | None, list[str]]:
    """The column that holds the weights, and any line that it takes to put them there."""
    if weights is None or column is not None:
        return column, []
    name = "weight"
    while name in table.columns:
        name += "_"
    if len(weights) <= _MOST_WEIGHTS_WRITTEN:
        return name, [f"data[{literal(name)}] = {literal(weights.tolist())}"]
    return name, [f"data[{literal(name)}] = weights  # the weights that you fitted with"]


def fit_call(variable: str, formula: str, data: Name, family: str | None, **options: Any) -> str:
    """The statement that fits a model, by `lm` unless its family needs `glm`."""
    if family in (None, "gaussian"):
        return call(f"{variable} = ff.lm", formula, data, **options)
    return call(f"{variable} = ff.glm", formula, data, family=family, **options)
