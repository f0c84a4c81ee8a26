"""Choose a table: the bundled data, or an upload with its first rows beside the reading options."""

from functools import partial
from typing import Any

import ipywidgets
import pandas as pd

from funcform.data.reading import SUFFIXES
from funcform.data.uploads import upload_limit_mb
from funcform.errors import FuncformError
from funcform.session.editor import Editor
from funcform.session.sources import BundledSource, reading_notes
from funcform.session.upload import Upload, first_rows
from funcform.text import counted
from funcform.widgets import controls
from funcform.widgets.workbench.reading_form import ReadingForm
from funcform.widgets.workbench.tab import Host, Tab

_BUNDLED = {BundledSource("diamonds"): "price", BundledSource("cars"): "dist"}


class FilePage(Tab):
    def __init__(self, editor: Editor, host: Host) -> None:
        super().__init__(editor, host)
        self._upload: Upload | None = None
        self._table: pd.DataFrame | None = None
        self.is_wanted = False
        """Whether it shows although a table is open."""
        self._chooser = ipywidgets.FileUpload(
            accept=",".join(SUFFIXES), description="Upload a file"
        )
        host.on_change(self._chooser, self._receive)
        bundled = [
            host.single_button(
                source.name.capitalize(),
                f"Open the bundled {source.name} data",
                partial(self._open_bundled, source),
            )
            for source in _BUNDLED
        ]
        about = controls.text("hint")
        about.value = controls.lines(
            [
                f"Upload a CSV, TSV, Excel or Parquet file of up to {upload_limit_mb()} MB. It is "
                "saved beside the notebook. Open a larger one with ff.explore(ff.read_table(path))."
            ]
        )
        self._open_button = host.single_button("Open", "Open the table as shown", self._open)
        self._open_button.button_style = "primary"
        self._about_rows, self._rows = controls.text("grow"), controls.text("columns", "hint")
        self._form = ReadingForm(host, self._read)
        panes = controls.styled(ipywidgets.Box([self._rows, self._form]), "panes")
        self._preview = ipywidgets.VBox([controls.row(self._about_rows, self._open_button), panes])
        self.children = (about, controls.row(self._chooser, *bundled), self._preview)

    def show(self) -> None:
        controls.set_class(self._preview, "hidden", self._upload is None)

    def _receive(self, files: Any) -> None:
        if not files:
            return
        if isinstance(files, dict):  # As ipywidgets 7 gives them.
            files = [{"name": name, **file} for name, file in files.items()]
        else:
            self._chooser.value = ()  # So that the same file can be chosen again.
        self._upload = Upload(files[-1]["name"], bytes(files[-1]["content"]))
        self._form.reset(self._upload.sheets)
        self.is_wanted = True
        self._read()
        # One that reads with a doubt opens too, and keeps its options in view.
        assert self._table is not None
        self._open(stays=bool(reading_notes(self._table)))

    def _read(self) -> None:
        """Show the first rows under the options or, if they fail, as they stand in the file."""
        assert self._upload is not None
        upload, options, self._table = self._upload, self._form.options, None
        try:
            self._table = table = upload.read(options)
        except FuncformError:
            self._rows.value = upload.as_it_stands(options)
            about = f"{upload.name}, as it stands. Choose the option that the message names."
            self._about_rows.value = controls.lines([about])
            raise
        else:
            size = f"{counted(len(table), 'row')} and {counted(table.shape[1], 'column')}"
            self._rows.value = first_rows(table)
            self._about_rows.value = controls.lines([f"{upload.name}: {size}."])
            self._about_rows.value += controls.lines(reading_notes(table), "notice")
        finally:
            self._open_button.disabled = self._table is None
            self.host.refresh()

    def _open(self, stays: bool = False) -> None:
        if self._upload is None or self._table is None:
            raise FuncformError("the file cannot be read yet. Choose its options first.")
        source = self._upload.save(self._form.options)
        self.is_wanted = stays
        self.editor.open_source(source, table=self._table)

    def _open_bundled(self, source: BundledSource) -> None:
        self.is_wanted, self._upload, self._table = False, None, None
        self.editor.open_source(source, _BUNDLED[source])
