"""Many trees in one set of arrays, so that one call of a kernel goes through them all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Array, Ints
from ensemble.jit.decorators import inlined
from ensemble.trees.predict.traverse import Routes
from ensemble.trees.structure import SPLIT, Tree

NODES, SPLITS, LABELS, LEAVES = range(4)


class Packed(NamedTuple):
    nodes: Ints
    splits: Array
    labels: Ints
    starts: Ints
    """[tree, NODES or SPLITS or LABELS or LEAVES]. A last row closes the last tree."""


def pack(trees: Sequence[Tree]) -> Packed:
    sizes = [(len(tree.nodes), len(tree.splits), len(tree.labels), len(tree.predictions)) for tree in trees]
    splits = bytearray().join(np.frombuffer(tree.splits, np.uint8).data for tree in trees)  # Records are slow to copy.
    nodes, labels = np.concatenate([tree.nodes for tree in trees]), np.concatenate([tree.labels for tree in trees])
    return Packed(nodes, np.frombuffer(splits, SPLIT), labels, np.cumsum([(0, 0, 0, 0), *sizes], axis=0))


@inlined
def routes_of(packed: Packed, tree: int, has_nominal: bool) -> Routes:
    start, end = packed.starts[tree], packed.starts[tree + 1]
    nodes, splits = packed.nodes[start[NODES] : end[NODES]], packed.splits[start[SPLITS] : end[SPLITS]]
    return Routes(nodes, splits, packed.labels[start[LABELS] : end[LABELS]], has_nominal)
