import pandas as pd
import pytest

from funcform.model import least_squares
from tests.reference import from_r


@pytest.fixture(scope="session")
def table():
    """The table that R fitted."""
    return pd.DataFrame(from_r("model")["data"])


@pytest.fixture(scope="session")
def new_rows():
    return pd.DataFrame(from_r("model")["new"])


@pytest.fixture(params=["QR", "cross-products"])
def route(request, monkeypatch):
    """Send small tables down the route for large ones too."""
    if request.param == "cross-products":
        monkeypatch.setattr(least_squares, "_SMALL", 0)
