import matplotlib
import pandas as pd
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


@pytest.fixture
def six():
    """y ~ x gives 0.4 and 1.314286."""
    return pd.DataFrame({"x": [1, 2, 3, 4, 5, 6], "y": [2, 3, 5, 4, 7, 9]})
