"""Write the Python that rebuilds a view or a model from the user's table, `df`."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from funcform.data.aliases import Floats, Table
from funcform.session.steps import Step, literal

_LINE_LENGTH = 88
_MOST_WEIGHTS_WRITTEN = 2_000


class Name(str):
    """Code to pass as it stands, where any other text is passed as a string."""

    def __repr__(self) -> str:
        return str(self)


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


def write_script(
    steps: Sequence[Step],
    lines: Sequence[str],
    plain: bool = True,
    setup: Sequence[str] = (),
    source: str = "",
) -> str:
    """The imports, a copy of `df` called `data`, the steps, and then `lines`.

    `source` is the call that loads `df`, shown as a comment.
    """
    prepared = [*setup, *(step.code() for step in steps)]
    imports = ["import pandas as pd"] * any("pd." in line for line in prepared)
    opening = [f"# df = {source}"] * bool(source)
    opening.append("data = df.copy()" if plain else "data = ff.as_frame(df)")
    blocks = ([*imports, "import funcform as ff"], [*opening, *prepared], lines)
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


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
