"""What an empty workbench offers: the bundled data, and an upload button."""

from typing import TYPE_CHECKING, Any

import ipywidgets

from funcform.data.reading import SUFFIXES
from funcform.data.uploads import save_upload, upload_limit_mb
from funcform.errors import FuncformError
from funcform.session.code import literal
from funcform.session.sources import BundledSource, FileSource
from funcform.widgets import controls

if TYPE_CHECKING:
    from funcform.widgets.workbench.bench import Workbench


def start_page(bench: "Workbench") -> Any:
    upload = ipywidgets.FileUpload(accept=",".join(SUFFIXES), description="Upload a file")
    bench.on_change(upload, lambda files: _load_upload(bench, files[-1]) if files else None)

    def bundled(name: Any, response: str) -> Any:
        def load() -> None:
            bench.open_source(BundledSource(name), response)

        return bench.button(name.capitalize(), f"Open the bundled {name} data", load)

    about = controls.text()
    about.value = controls.lines(
        [
            "Choose a table. Upload a CSV, TSV, Excel or Parquet file of up to "
            f"{upload_limit_mb()} MB; open a larger one with ff.explore(ff.read_table(path))."
        ]
    )
    return ipywidgets.VBox(
        [about, controls.row(upload, bundled("diamonds", "price"), bundled("cars", "dist"))]
    )


def _load_upload(bench: "Workbench", file: Any) -> None:
    source = f"ff.read_table({literal(file['name'])})"
    if file["size"] > upload_limit_mb() * 10**6:
        raise FuncformError(
            f"{file['name']} is over {upload_limit_mb()} MB. Use ff.explore({source})."
        )
    path = save_upload(file["name"], bytes(file["content"]))
    bench.open_source(FileSource(str(path)))
    bench.announce(bench.project.reading_notes)
