"""The choices that settle what a file leaves open."""

from dataclasses import dataclass

from funcform.errors import FuncformError, require_choice


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `read_table`, which describes them."""

    encoding: str
    sep: str | None
    decimal: str | None
    dayfirst: bool | None
    sheet: str | None
    skip: int | None
    header: bool
    missing: tuple[str, ...]
    text: tuple[str, ...]
    all_rows: bool

    def __post_init__(self) -> None:
        require_choice("decimal", self.decimal, [".", ",", None])
        require_choice("dayfirst", self.dayfirst, [True, False, None])
        sep = self.sep
        if sep is not None and not (len(sep) == 1 and sep.isascii() and sep not in '"\r\n\0'):
            raise FuncformError(f"sep must be one character, such as ';', not {sep!r}.")
        if self.skip is not None and not (isinstance(self.skip, int) and self.skip >= 0):
            raise FuncformError(f"skip must be a number of lines, 0 or more, not {self.skip!r}.")
        # To pandas, header=0 means the first line: it must not pass for False.
        if not isinstance(self.header, bool):
            raise FuncformError(
                f"header must be True or False, not {self.header!r}. To say where the header is, "
                "pass the number of lines above it as skip=."
            )
