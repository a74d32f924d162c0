"""Names for array types."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[Any]
Int = Any
"""In a kernel: a Python integer or one of NumPy's."""
Flags = NDArray[np.bool_]
