"""A fitted tree. As in LightGBM, a *node* is a number: the position of a split, or `~leaf`, which is negative."""

from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Array, Floats, Ints
from ensemble.jit.decorators import kernel
from ensemble.trees.leaf_values import LeafValues

NUMERIC_TEST, LABEL_MASK, LABEL_LIST, MULTIWAY = range(4)
"""The kinds of split, by what `threshold` holds.

- NUMERIC_TEST: values up to it take branch 0, and the others branch 1.
- LABEL_MASK: as a whole number, it has a bit for each label that takes branch 0.
- LABEL_LIST: it is a position in `Tree.labels`. There stands how many labels take branch 0, and then they, ascending.
- MULTIWAY: nothing. Each label takes the branch of its own position.
"""
MASK_BITS = 53
"""As many as a float64 holds."""

SPLIT = np.dtype(
    [
        ("threshold", "<f8"),
        ("column", "<u4"),
        ("first_child", "<u4"),  # Its children are in `Tree.nodes`, from here to where the next split's begin.
        ("missing", "<u2"),  # The branch for a missing value. It may be one more than the test has, as in a stump.
        ("kind", "u1"),
        ("saw_missing", "u1"),  # 1 if training rows decided where missing values go, and not just the sides' weights.
    ]
)


class Tree(NamedTuple):
    nodes: Ints
    """The root, and then each split's children. Leaves that are alike may be one leaf, which then recurs."""
    splits: Array
    """Records of type SPLIT. A split comes after its parent."""
    labels: Ints
    leaf_values: LeafValues
    leaf_weights: Floats
    """Of the training rows that came there."""
    predictions: Ints
    """[leaf]: the output with the highest value."""
    total_weight: float
    depth: int

    @property
    def root(self) -> int:
        return int(self.nodes[0])

    def children(self, node: int) -> list[int]:
        if node < 0:
            return []
        first, end = [*self.splits["first_child"][node : node + 2].tolist(), len(self.nodes)][:2]
        return self.nodes[first:end].tolist()

    def left_labels(self, split: int) -> list[int]:
        """Those that a LABEL_MASK or LABEL_LIST gives to branch 0."""
        held = int(self.splits["threshold"][split])
        if self.splits["kind"][split] == LABEL_MASK:
            return [label for label in range(held.bit_length()) if held >> label & 1]
        return self.labels[held + 1 :][: self.labels[held]].tolist()

    def node_means(self, by_leaf: Floats) -> tuple[Floats, Floats]:
        """Each node's training weight, and its mean of `by_leaf[leaf, output]`. A node indexes both, even a leaf."""
        weights = np.concatenate([np.zeros(len(self.splits)), self.leaf_weights[::-1]])
        means = np.concatenate([np.zeros((len(self.splits), by_leaf.shape[1])), by_leaf[::-1]])
        _average_upwards(self.nodes, self.splits, weights, means)
        return weights, means


@kernel
def _average_upwards(nodes: Ints, splits: Array, weights: Floats, means: Floats) -> None:
    end = len(nodes)
    for split in range(len(splits) - 1, -1, -1):
        children = nodes[splits[split].first_child : end]
        for child in children:
            weights[split] += weights[child]
        for child in children:
            share = weights[child] / max(weights[split], 5e-324)
            for k in range(means.shape[1]):
                means[split, k] += share * means[child, k]
        end -= len(children)
