"""Type names that every layer shares."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

Table: TypeAlias = Any
"""A pandas, Polars or PyArrow table."""

Progress: TypeAlias = Callable[[float], None]
"""Called with the share of a long computation that is done, from 0 to 1."""
