"""A control for each option of `read_table`, labelled with the name that its messages use."""

import csv
from collections.abc import Callable
from typing import Any

import ipywidgets

from funcform.session.sources import ReadingOptions
from funcform.widgets import controls
from funcform.widgets.workbench.tab import Host

_FOUND = ("as the file shows", None)
_MENUS: dict[str, tuple[str, list[tuple[str, Any]]]] = {
    "encoding": (
        "Encoding",
        [
            ("utf-8", None),
            ("cp1252 (Western)", "cp1252"),
            ("utf-16", "utf-16"),
            ("cp1250 (Central European)", "cp1250"),
            ("cp1251 (Cyrillic)", "cp1251"),
            ("cp1253 (Greek)", "cp1253"),
            ("cp1254 (Turkish)", "cp1254"),
            ("cp1255 (Hebrew)", "cp1255"),
            ("cp1256 (Arabic)", "cp1256"),
            ("cp1257 (Baltic)", "cp1257"),
            ("cp874 (Thai)", "cp874"),
            ("cp932 (Japanese)", "cp932"),
            ("cp949 (Korean)", "cp949"),
            ("gb18030 (Chinese)", "gb18030"),
            ("big5 (Chinese)", "big5"),
            ("latin-1", "latin-1"),
            ("mac-roman", "mac-roman"),
        ],
    ),
    "sep": (
        "Separator",
        [_FOUND, ("comma", ","), ("semicolon", ";"), ("tab", "\t"), ("spaces", " "), ("|", "|")],
    ),
    "decimal": ("Decimal", [_FOUND, ("point: 1,234.5", "."), ("comma: 1.234,5", ",")]),
    "dayfirst": ("Date order", [_FOUND, ("day first", True), ("month first", False)]),
    "sheet": ("Sheet", [_FOUND]),
    "skip": ("Skip", [_FOUND, *((str(n), n) for n in range(101))]),
    "header": ("Header", [("the first row has names", None), ("the first row is data", False)]),
    "all_rows": ("All rows", [("leave out totals and notes", None), ("keep every row", True)]),
}
_LISTS = {"missing": ("Missing", "words, such as -999, none"), "text": ("Text", "column names")}


class ReadingForm(ipywidgets.VBox):
    def __init__(self, host: Host, on_change: Callable[[], object]) -> None:
        self._controls = {name: controls.menu(*menu) for name, menu in _MENUS.items()}
        for name, (label, example) in _LISTS.items():
            self._controls[name] = controls.field(label, example)
            self._controls[name].continuous_update = False
        self._is_resetting = False
        for control in self._controls.values():
            host.on_change(control, lambda _: self._is_resetting or on_change())
        super().__init__(list(self._controls.values()))
        controls.styled(self, "form", "hint")

    @property
    def options(self) -> ReadingOptions:
        values = {name: control.value for name, control in self._controls.items()}
        for name in _LISTS:
            words = next(csv.reader([values[name]], skipinitialspace=True))
            values[name] = tuple(filter(None, map(str.strip, words))) or None
        return ReadingOptions(**values)

    def reset(self, sheets: list[str]) -> None:
        """Start again, for a workbook with these sheets or for a text file with none."""
        self._is_resetting = True
        controls.offer(self._controls["sheet"], [_FOUND, *((name, name) for name in sheets)], None)
        for name, control in self._controls.items():
            control.set_trait(*(("value", "") if name in _LISTS else ("index", 0)))
        self._is_resetting = False
        for name in ("sheet", "encoding", "sep"):
            controls.set_class(self._controls[name], "hidden", (name == "sheet") != bool(sheets))
