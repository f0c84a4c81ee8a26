"""Run the walk-throughs and save their outputs: python tools/refresh_notebooks.py [NOTEBOOK ...]

An explorer is saved as its picture alone, since the widget means nothing without its kernel.
"""

import io
import sys
from base64 import b64decode, b64encode
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from PIL import Image

from funcform.widgets.still import WIDGET_TYPE

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"


def shrink(encoded: str) -> str:
    """A plot has few colours, so a palette makes it a third of the size."""
    picture = Image.open(io.BytesIO(b64decode(encoded))).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(
        buffer := io.BytesIO(), "png", optimize=True
    )
    return b64encode(buffer.getvalue()).decode()


def refresh(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, record_timing=False, store_widget_state=False).execute()
    notebook.metadata.language_info = {"name": "python"}
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        cell.outputs = [each for each in cell.outputs if WIDGET_TYPE not in each.get("data", {})]
        for data in (output.get("data", {}) for output in cell.outputs):
            if "image/png" in data:
                data["image/png"] = shrink(data["image/png"])
    nbformat.write(notebook, path)
    print(f"{path.name}: {path.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    for each in sys.argv[1:] or sorted(NOTEBOOKS.glob("*.ipynb")):
        refresh(Path(each))
