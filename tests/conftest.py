import os
import tempfile

import matplotlib
import pandas as pd
import pytest
from hypothesis import settings

import funcform as ff

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Workbenches save their work. That of tests must not push out a developer's own."""
    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    os.environ["JUPYTER_DATA_DIR"] = folder.name


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, and a Jupyter data folder with no earlier work in it."""
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)
    return work


@pytest.fixture(scope="session")
def cars():
    return ff.datasets.cars()


@pytest.fixture(scope="session")
def diamonds():
    return ff.datasets.diamonds(clean=True)


@pytest.fixture
def six():
    """y ~ x gives 0.4 and 1.314286."""
    return pd.DataFrame({"x": [1, 2, 3, 4, 5, 6], "y": [2, 3, 5, 4, 7, 9]})
