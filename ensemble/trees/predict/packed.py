"""Many trees in one set of arrays, so that one call of a kernel goes through them all."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Array, Floats, Ints
from ensemble.jit.decorators import inlined
from ensemble.trees.leaf_values import LeafValues
from ensemble.trees.predict.traverse import Routes
from ensemble.trees.structure import NUMERIC_TEST, SPLIT, Tree

NODES, SPLITS, LABELS, LEAVES, NOMINAL_SPLITS = range(5)


class Packed(NamedTuple):
    nodes: Ints
    splits: Array
    labels: Ints
    starts: Ints
    """[tree]: how many NODES, SPLITS, LABELS, LEAVES and NOMINAL_SPLITS come before it. A last row has all."""


def pack(trees: Sequence[Tree]) -> Packed:
    sizes = [(len(tree.nodes), len(tree.splits), len(tree.labels), len(tree.predictions)) for tree in trees]
    joined = bytearray().join(np.frombuffer(tree.splits, np.uint8).data for tree in trees)  # Records are slow to copy.
    nodes, labels = np.concatenate([tree.nodes for tree in trees]), np.concatenate([tree.labels for tree in trees])
    splits, starts = np.frombuffer(joined, SPLIT), np.cumsum([(0, 0, 0, 0), *sizes], axis=0)
    n_nominal = np.searchsorted(np.flatnonzero(splits["kind"] != NUMERIC_TEST), starts[:, SPLITS])
    return Packed(nodes, splits, labels, np.column_stack([starts, n_nominal]))


def votes_by_tree(trees: Sequence[Tree], votes: LeafValues) -> Iterator[Floats]:
    """Each tree's part of them, as [leaf, output]."""
    ends = itertools.accumulate((len(tree.predictions) for tree in trees), initial=0)
    return (votes.take(np.arange(first, end, dtype=np.int32)) for first, end in itertools.pairwise(ends))


@inlined
def routes_of(packed: Packed, tree: int) -> Routes:
    start, end = packed.starts[tree], packed.starts[tree + 1]
    nodes, splits = packed.nodes[start[NODES] : end[NODES]], packed.splits[start[SPLITS] : end[SPLITS]]
    return Routes(
        nodes, splits, packed.labels[start[LABELS] : end[LABELS]], end[NOMINAL_SPLITS] > start[NOMINAL_SPLITS]
    )
