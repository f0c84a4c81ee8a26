"""What an empty workbench offers: the bundled data, and an upload button."""

import io
import warnings
from typing import TYPE_CHECKING, Any

import ipywidgets

from funcform.data import datasets
from funcform.data.reading import SUFFIXES, read_table
from funcform.errors import FuncformError, FuncformWarning
from funcform.export.steps import literal
from funcform.widgets import controls

if TYPE_CHECKING:
    from funcform.widgets.workbench.bench import Workbench

MOST_UPLOAD_BYTES = 200_000_000


def start_page(bench: "Workbench") -> Any:
    upload = ipywidgets.FileUpload(accept=",".join(SUFFIXES), description="Upload a file")
    bench.on_change(upload, lambda files: files and _load_upload(bench, files[-1]))

    def bundled(name: str, response: str) -> Any:
        def load() -> None:
            bench.load(getattr(datasets, name)(), response, source=f"ff.datasets.{name}()")

        return bench.button(name.capitalize(), f"Open the bundled {name} data", load)

    about = controls.text()
    about.value = controls.lines(
        [
            "Choose a table. Upload a CSV, TSV, Excel or Parquet file of up to "
            f"{MOST_UPLOAD_BYTES // 10**6} MB; open a larger one with ff.explore(ff.read_table(path))."
        ]
    )
    return ipywidgets.VBox(
        [about, controls.row(upload, bundled("diamonds", "price"), bundled("cars", "dist"))]
    )


def _load_upload(bench: "Workbench", file: Any) -> None:
    source = f"ff.read_table({literal(file['name'])})"
    if file["size"] > MOST_UPLOAD_BYTES:
        raise FuncformError(f"{file['name']} is too large to upload. Use ff.explore({source}).")
    content = io.BytesIO(file["content"])
    content.name = file["name"]
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", FuncformWarning)
            table = read_table(content)
    except FuncformError as error:
        raise FuncformError(f"{error} Options go to read_table, in ff.explore({source}).") from None
    bench.load(table, source=source)
    bench.announce([str(each.message) for each in caught if each.category is FuncformWarning])
