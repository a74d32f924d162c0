"""Names for array types, and the tie rule."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[Any]
Int = Any
"""In a kernel: a Python integer or one of NumPy's."""
Flags = NDArray[np.bool_]

TIE = 1e-12
"""Of candidates this close to the best, the first wins."""
