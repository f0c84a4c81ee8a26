import matplotlib
import pytest
from hypothesis import settings

import funcform as ff

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def cars():
    return ff.datasets.cars()


@pytest.fixture(scope="session")
def diamonds():
    return ff.datasets.diamonds(clean=True)
