"""Each of these raises ValueError, with a clause that says what is wrong."""

from typing import Any

import numpy as np

from ensemble.core.arrays import Array


def require(condition: Any, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)


def require_numbers(array: Array, *shape: int) -> None:
    require(array.dtype == np.float64 and array.shape == shape, "an array has the wrong shape")
    require(np.isfinite(array).all(), "a number is not finite")
