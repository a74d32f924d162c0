"""The values of a tree's leaves. Most of a deep tree's leaves hold one class of many, so the matrix is sparse."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.jit.decorators import device_function, kernel


class LeafValues(NamedTuple):
    """[leaf, output], as compressed sparse rows."""

    start: Ints
    """[leaf]: where its entries start. A last element closes the last leaf."""
    outputs: Ints
    values: Floats
    width: int

    @classmethod
    def of(cls, dense: Floats) -> LeafValues:
        leaves, outputs = dense.nonzero()
        start = np.searchsorted(leaves, np.arange(len(dense) + 1))
        return cls(start.astype(np.int32), outputs.astype(np.int32), dense[leaves, outputs], dense.shape[1])

    @classmethod
    def one_hot(cls, outputs: Ints, width: int) -> LeafValues:
        return cls(np.arange(len(outputs) + 1, dtype=np.int32), outputs, np.ones(len(outputs)), width)

    @classmethod
    def stacked(cls, parts: Sequence[LeafValues]) -> LeafValues:
        starts, outputs, values, widths = zip(*parts, strict=True)
        offsets = np.cumsum([0, *map(len, values)]).repeat([*(len(own) - 1 for own in starts), 1])
        start = (offsets + np.concatenate([*(own[:-1] for own in starts), [0]])).astype(np.int32)
        return cls(start, np.concatenate(outputs), np.concatenate(values), widths[0])

    @property
    def n_leaves(self) -> int:
        return len(self.start) - 1

    def times(self, by_leaf: Floats) -> LeafValues:
        return self._replace(values=by_leaf.repeat(self.start[1:] - self.start[:-1]) * self.values)

    def dense(self) -> Floats:
        if len(self.values) == self.n_leaves * self.width:
            return self.values.reshape(-1, self.width)
        return self.take(np.arange(self.n_leaves, dtype=np.int32))

    def take(self, leaves: Ints) -> Floats:
        """[row, output]"""
        if len(leaves) > self.n_leaves:
            return self.dense().take(leaves, axis=0)
        found = np.zeros((len(leaves), self.width))
        _take(*self, leaves, found.reshape(-1))
        return found


@kernel
def _take(start: Ints, outputs: Ints, values: Floats, width: int, leaves: Ints, found: Floats) -> None:
    add_entries(start, outputs, values, width, leaves, found)


@device_function
def add_entries(start: Ints, outputs: Ints, values: Floats, width: int, leaves: Ints, totals: Floats) -> None:
    """Add each row's leaf to `totals[row, output]`, which is laid flat."""
    for row in range(len(leaves)):
        leaf = np.uint32(leaves[row])
        entry, end = np.uint64(start[leaf]), np.uint64(start[leaf + np.uint32(1)])
        while entry < end:  # Setting a `for` loop up takes longer than adding the usual one entry.
            totals[np.uint64(row * width + outputs[entry])] += values[entry]
            entry += np.uint64(1)
