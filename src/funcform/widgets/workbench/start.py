"""What an empty workbench offers: the bundled data, and an upload button."""

import io
import warnings
from typing import TYPE_CHECKING, Any

import ipywidgets

from funcform.data import datasets
from funcform.data.reading import SUFFIXES, read_table
from funcform.data.uploads import upload_limit_mb
from funcform.errors import FuncformError, FuncformWarning
from funcform.session.steps import literal
from funcform.widgets import controls

if TYPE_CHECKING:
    from funcform.widgets.workbench.bench import Workbench


def start_page(bench: "Workbench") -> Any:
    upload = ipywidgets.FileUpload(accept=",".join(SUFFIXES), description="Upload a file")
    bench.on_change(upload, lambda files: _load_upload(bench, files[-1]) if files else None)

    def bundled(name: str, response: str) -> Any:
        def load() -> None:
            bench.load(getattr(datasets, name)(), response, source=f"ff.datasets.{name}()")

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
