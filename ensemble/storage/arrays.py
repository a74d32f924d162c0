"""A model file's arrays: raw bytes, to which its document refers."""

import math
from typing import Any

import attrs
import numpy as np

from ensemble.core.arrays import Array
from ensemble.storage.validation.requirements import require
from ensemble.trees.structure import SPLIT

DTYPES: dict[str, np.dtype] = {
    "float64": np.dtype("<f8"),
    "int32": np.dtype("<i4"),
    "int64": np.dtype("<i8"),
    "uint8": np.dtype("u1"),
    "split": SPLIT,
}
_NAMES = {dtype: name for name, dtype in DTYPES.items()}


@attrs.define
class ArrayStore:
    content: bytearray = attrs.field(factory=bytearray)
    dtypes: dict[str, np.dtype] = DTYPES
    _bytes_read: int = 0

    def add(self, array: Array) -> dict[str, Any]:
        reference = {"dtype": _NAMES[array.dtype], "shape": array.shape, "offset": len(self.content)}
        self.content += array.tobytes() + bytes(-array.nbytes % 8)
        return reference

    def read(self, reference: dict[str, Any]) -> Array:
        """A view, which copies nothing."""
        dtype, shape, offset = self.dtypes[reference["dtype"]], reference["shape"], reference["offset"]
        require(len(shape) in (1, 2) and min(*shape, offset) >= 0 and offset % 8 == 0, "an array is misplaced")
        self._bytes_read += math.prod(shape) * dtype.itemsize
        require(self._bytes_read <= len(self.content), "its arrays overlap")
        return np.ndarray(shape, dtype, self.content, offset)
