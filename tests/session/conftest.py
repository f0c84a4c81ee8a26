import pytest
from plotnine.data import mpg as all_of_mpg


@pytest.fixture(autouse=True)
def _in_an_empty_folder(folder):
    pass


@pytest.fixture
def mpg():
    """With text columns as text, as a file gives them."""
    table = all_of_mpg.drop(columns=["cty", "model"])
    return table.astype(dict.fromkeys(table.select_dtypes("category"), str))
