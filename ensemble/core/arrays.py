"""Names for array types, and arrays laid out for the cache."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[Any]
Int = Any
"""In a kernel: a Python integer or one of NumPy's."""
Flags = NDArray[np.bool_]

CACHE_LINE = 64


def aligned_empty(shape: tuple[int, ...], kind: DTypeLike = np.float64) -> Array:
    """As `np.empty`, starting on a cache line. A vector that straddles two lines takes twice as long to move."""
    size = math.prod(shape) * np.dtype(kind).itemsize
    buffer = np.empty(size + CACHE_LINE, np.uint8)
    return np.ndarray(shape, kind, buffer, -buffer.ctypes.data % CACHE_LINE)
