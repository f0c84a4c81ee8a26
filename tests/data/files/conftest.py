import io

import pytest

import funcform as ff


@pytest.fixture
def read():
    """Read text as a CSV file would be read, into a dict of lists with None for a missing value."""

    def read(content, **options):
        frame = ff.read_table(io.BytesIO(content.encode()), **options)
        return frame.astype(object).where(frame.notna(), None).to_dict("list")

    return read


@pytest.fixture
def read_cells(read):
    """Read cells as one column of a file with the given separator."""

    def read_cells(*cells, sep=",", **options):
        rows = [f'row{sep}"{cell}"' for cell in cells]
        return read("\n".join([f"label{sep}x", *rows]), **options)["x"]

    return read_cells
