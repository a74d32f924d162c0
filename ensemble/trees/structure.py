"""The flat format of a fitted tree."""

from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Flags, Floats, Ints

MASK_BITS = 63

NODE = np.dtype(
    [
        ("threshold", "<f8"),  # A numeric test sends values up to this left. NaN in a nominal test, ∞ in a leaf.
        ("column", "<u4"),
        ("left", "<u4"),  # The right child is the next node. Children follow their parent; a leaf points to itself.
        ("missing", "<u4"),  # The child for a missing value: the left, the right or, in a stump, a third.
        ("prediction", "<u2"),  # The most probable class.
        ("saw_missing", "<u2"),  # 1 if training rows decided where missing values go, and not just the sides' weights.
        ("labels_start", "<u4"),  # A nominal test sends labels[labels_start:labels_end] left.
        ("labels_end", "<u4"),
        ("label_mask", "<i8"),  # A bit for each of those labels that is below MASK_BITS.
        ("weight", "<f8"),  # Of the training rows that came here.
    ]
)


class Tree(NamedTuple):
    nodes: np.ndarray
    """Records of type NODE, with the root first."""
    distribution: Floats
    """[node, class]: probabilities."""
    labels: Ints
    """The label positions of all nominal tests, ascending within each."""
    depth: int

    @property
    def is_leaf(self) -> Flags:
        return self.nodes["left"] == np.arange(len(self.nodes))

    @property
    def predictions(self) -> Ints:
        """Each node's most probable class."""
        return self.nodes["prediction"].astype(np.int32)

    def children(self, node: int) -> range:
        left, missing = int(self.nodes["left"][node]), int(self.nodes["missing"][node])
        return range(0) if left == node else range(left, max(left + 2, missing + 1))

    def left_labels(self, node: int) -> Ints:
        return self.labels[self.nodes["labels_start"][node] : self.nodes["labels_end"][node]]

    def parents(self) -> Ints:
        """Each node's parent. The root is its own."""
        parent = np.zeros(len(self.nodes), dtype=np.intp)
        splits = np.flatnonzero(~self.is_leaf)
        left = self.nodes["left"][splits]
        parent[left] = parent[left + 1] = parent[self.nodes["missing"][splits]] = splits
        return parent
